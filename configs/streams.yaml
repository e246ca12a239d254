# One derived stream of each kind; docs/streams.md explains them.
version: 1
site: {id: line1, base: "https://plant.example/"}
rules:
  - match: "plant/{line}/{machine}#/{signal}"
    set: {name: "{machine}/{signal}", asset: "{line}/{machine}", property: "{signal}"}
sources:
  sensors: {type: mqtt, url: "mqtt://127.0.0.1:1883", topics: ["plant/#"]}

streams:
  checked:                      # marks doubtful readings, and hides none
    checks:
      - {properties: [temp], min: -40, max: 400, max_rate: 5, flat: 30m}
      - {silence: 5m}
  minute:
    from: [checked]
    window: {type: tumbling, size: 1m}
    aggregate: [avg, min, max, p95]
  shift:
    select: {properties: [parts]}
    window: {type: tumbling, shifts: ["06:00", "14:00", "22:00"], zone: Europe/Berlin}
    aggregate: [increase]
    rollover: 65536
  calc:
    calculate:
      power: {expr: volts * amps, unit: W}
  overheated:
    from: [checked]
    pattern: {type: held, when: temp > 200, for: 30s, until: temp < 195}
  unrouted:
    from: [checked]
    route:
      - {to: faults, select: {quality: [bad, stale]}}

sinks:
  cloud:
    type: nats
    url: nats://127.0.0.1:4222
    subject: rdf.plant
    jetstream: RDF
    from: [minute, shift, calc, overheated, faults]
