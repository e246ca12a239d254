# An example of a fleet's folder; see docs/fleet.md. The logins are those of ../nats-fleet.conf.
version: 1
url: nats://127.0.0.1:4222
username: operator
password: "${OPERATOR_PASSWORD}"
first: [leeds]
