# A worker of the central tier; docs/central.md explains it. Every worker has the same file.
version: 1
site: {id: hq, base: "https://plant.example/"}
web: {listen: "127.0.0.1:8081"}   # /healthz, /readyz and /metrics
central:
  url: nats://127.0.0.1:4222
  replicas: 1                     # 3 on a cluster
streams:                          # each runs over what every site sends, site by site
  minute:
    window: {type: tumbling, size: 1m}
    aggregate: [avg, min, max, count]
  overheated:
    pattern: {type: held, when: temp > 200, for: 30s}
