# yaml-language-server: $schema=quadmill.schema.json

# A timetable as GTFS feeds come: one ZIP of tables, which refer to each other by id. All of the data is made up.
#
#   quadmill ingest --config config/transit.yaml
#   quadmill query --config config/transit.yaml --file config/transit/departures.rq

sources:
  - name: timetable
    input_path: transit/feeds
    on_replaced: retract
    keep_last_good: true
    pipeline: gtfs

pipelines:
  gtfs:
    steps:
      - { id: unpack, type: unpack }
      - {
          id: agency,
          type: table,
          include: [agency.txt],
          params: { delimiter: ",", mapping: transit/agency.rq },
        }
      - {
          id: stops,
          type: table,
          include: [stops.txt],
          params: { delimiter: ",", mapping: transit/stops.rq },
        }
      - {
          id: routes,
          type: table,
          include: [routes.txt],
          params: { delimiter: ",", mapping: transit/routes.rq },
        }
      - {
          id: calendar,
          type: table,
          include: [calendar.txt],
          params: { delimiter: ",", mapping: transit/calendar.rq },
        }
      - {
          id: trips,
          type: table,
          include: [trips.txt],
          params: { delimiter: ",", mapping: transit/trips.rq },
        }
      - {
          id: stop_times,
          type: table,
          include: [stop_times.txt],
          params: { delimiter: ",", mapping: transit/stop_times.rq },
        }
