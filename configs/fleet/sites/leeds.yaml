site:
  base: "https://plant.example/leeds/"
sources:
  meter: {url: "tcp://127.0.0.1:5021"}
sinks:
  cloud: {username: leeds, inbox_prefix: _INBOX.leeds, subject: "rdf.leeds.{stream}"}
