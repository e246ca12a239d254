# Queries, a graph pattern and validation; docs/continuous.md explains them. To run
# them on `gateway demo`, copy the streams into its gateway.yaml, and the folder
# queries beside that.
version: 1
site: {id: line1, base: "https://plant.example/"}
rules:
  - match: "plant/{line}/{machine}#/{signal}"
    set: {name: "{machine}/{signal}", asset: "{line}/{machine}", property: "{signal}"}
sources:
  sensors: {type: mqtt, url: "mqtt://127.0.0.1:1883", topics: ["plant/#"], time: /ts}

streams:
  hot: {query: queries/hot.rq, per: reading}
  alarms: {query: queries/alarms.rq, data: [queries/limits.ttl], select: {properties: [temperature]}}
  means: {query: queries/means.rq}
  cooled:
    select: {properties: [temperature]}
    pattern: {type: graph, steps: [queries/peak.rq, queries/dip.rq], within: 1m}
  valid: {shapes: [sosa, queries/shapes.ttl], per: reading, on_fail: route}

sinks:
  cloud:
    type: nats
    url: nats://127.0.0.1:4222
    subject: rdf.plant
    jetstream: RDF
    from: [valid, hot, alarms, means, cooled, valid-reports]
