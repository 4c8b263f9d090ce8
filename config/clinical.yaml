# yaml-language-server: $schema=quadmill.schema.json

# Clinical notes in JSON Lines, and a table of events. All of the data is made up.
#
#   quadmill ingest --config config/clinical.yaml
#   quadmill query --config config/clinical.yaml --file config/clinical/note-events.rq

sources:
  - name: ward
    input_path: clinical/data
    on_replaced: retract
    pipeline: clinical

pipelines:
  clinical:
    steps:
      - { id: notes, type: json, include: ["notes*"], params: { context: clinical/notes.jsonld } }
      - { id: events, type: table, include: ["events*"], params: { mapping: clinical/events.rq } }
