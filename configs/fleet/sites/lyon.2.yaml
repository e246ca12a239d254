# This site has another kind of meter, so lyon.2/tags.csv takes the shared table's place.
site:
  base: "https://plant.example/lyon/2/"
sources:
  meter: {url: "tcp://127.0.0.1:5022", every: 10s}
sinks:
  cloud: {username: lyon.2, inbox_prefix: _INBOX.lyon=2, subject: "rdf.lyon=2.{stream}"}
remove: [sources.health]
