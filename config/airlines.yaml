# yaml-language-server: $schema=quadmill.schema.json

# Two tables and three news items become one graph. All of the data is made up.
# `link` ties the airlines in the news to their rows, a rule joins the tables, and shapes check the result.
#
#   quadmill ingest --config config/airlines.yaml
#   quadmill query --config config/airlines.yaml --file config/airlines/owners.rq

sources:
  - name: aviation
    input_path: airlines/data
    on_replaced: retract
    pipeline: aviation

pipelines:
  aviation:
    steps:
      - { id: airlines, type: table, include: ["airlines.csv"], params: { mapping: airlines/airline.rq } }
      - { id: countries, type: table, include: ["countries.csv"], params: { mapping: airlines/country.rq } }
      - { id: text, type: text, include: ["news/**"] }
      - { id: chunk, type: chunk, after: [text] }
      - { id: entities, type: entities, after: [chunk] }
      - { id: relations, type: relations, after: [entities] }
      - id: resolve
        type: resolve
        after: [relations]
        params: { link: airlines/link.rq, decisions: airlines/decisions.csv }

rules:
  - { name: home, construct: airlines/home.rq }
  - { name: checks, shacl: airlines/shapes.ttl }
