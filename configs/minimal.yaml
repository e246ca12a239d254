# The least that does something: JSON from an MQTT broker, as RDF on standard output.
version: 1
site: {id: line1, base: "https://plant.example/"}
sources:
  sensors: {type: mqtt, url: "mqtt://127.0.0.1:1883", topics: ["plant/#"]}
sinks:
  screen: {type: stdout}
