# Streams that statements define; docs/stream-definitions.md explains them.
version: 1
site: {id: line1, base: "https://plant.example/"}
sql:
  files: [streams.sql]
  schemas: [sql-schemas/pump.proto]
  conf:
    mqtt:
      default: {url: "mqtt://127.0.0.1:1883"}
      old_broker: {url: "mqtt://127.0.0.1:1884", protocol: 3.1.1}
streams:
  overheated:                   # checked against the columns of oven
    from: [oven]
    pattern: {type: held, when: temperature > 200 and not door_open, for: 30s}
sinks:
  out: {type: stdout, from: [oven, scale, pumps, camera, overheated]}
