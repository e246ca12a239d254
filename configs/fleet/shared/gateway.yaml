# What every site gets. Each file in ../sites is merged over it.
version: 1

site:
  vocabulary: "https://plant.example/"

tags: tags.csv

sources:
  meter: {type: modbus, every: 1s}
  health: {type: health}

sinks:
  cloud:
    type: nats
    url: nats://127.0.0.1:4222
    password: "${file:nats.password}"
    jetstream: RDF
