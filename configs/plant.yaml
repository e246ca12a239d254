# All four protocols, a tag table, rules, a window and JetStream.
# docs/configuration.md describes every key.
version: 1
site: {id: line1, base: "https://plant.example/"}
store:
  dir: data
  max_size: 4GiB
  when_full: block
web: {listen: "127.0.0.1:8080"}

tags: tags.csv
rules:
  - match: "plant/{line}/{machine}#/{signal}"
    source: sensors
    set: {name: "{machine}/{signal}", asset: "{line}/{machine}", property: "{signal}"}

sources:
  # Encrypted. Approve the server's certificate once, with `gateway trust`.
  press:
    type: opcua
    url: opc.tcp://127.0.0.1:4840
  cell:
    type: sparkplug
    url: mqtt://127.0.0.1:1883
  sensors:
    type: mqtt
    url: mqtt://127.0.0.1:1883
    topics: ["plant/#"]
    time: /ts
  kepware:
    type: mqtt
    url: mqtt://127.0.0.1:1883
    topics: [iotgateway]
    records: {path: /values, name: /id, value: /v, time: /t, quality: /q}
  meter:
    type: modbus
    url: tcp://127.0.0.1:502
    every: 1s

streams:
  minute:
    from: [plant]
    window: {type: tumbling, size: 1m}
    aggregate: [avg, min, max, count]

sinks:
  cloud:
    type: nats
    url: nats://127.0.0.1:4222
    subject: rdf.plant
    jetstream: RDF
    from: [plant, minute]
