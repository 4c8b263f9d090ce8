# yaml-language-server: $schema=quadmill.schema.json

# STIX 2 bundles. Objects are named by their STIX ids, so a reference leads into whichever bundle holds its target.
#
#   quadmill ingest --config config/stix.yaml
#   quadmill query --config config/stix.yaml --file config/stix/indicators.rq

sources:
  - name: threats
    input_path: stix/bundles
    on_replaced: retract
    pipeline: stix

pipelines:
  stix:
    steps:
      - { id: stix, type: json, params: { context: stix/context.jsonld } }
