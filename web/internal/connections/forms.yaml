# The words of the forms for sources and sinks. Which options there are, of what kind and with what
# default, comes from the connectors; a test holds this file against them. Of two groups that
# describe a key, the first counts. `other` is for the types that are not named here.
sources:
  opcua:
    title: OPC UA
    about: PLCs and servers whose variables can be browsed
    finder: tree
    trusts: true
    steps: [network, certificate, login]
    groups: [opcua, login, opcua-security, source]
  sparkplug:
    title: Sparkplug B
    about: Edge nodes that announce their metrics on an MQTT broker
    finder: metrics
    steps: [network, certificate, login]
    groups: [broker, sparkplug, login, tls, source]
  mqtt:
    title: MQTT
    about: Devices that publish JSON, text or binary payloads
    finder: topics
    steps: [network, certificate, login]
    groups: [broker, mqtt, login, tls, payload, schema, records, delimited, binary, protobuf, source]
  modbus:
    title: Modbus
    about: Meters and drives, over TCP or a serial line
    finder: registers
    steps: [network]
    groups: [modbus, serial, source]
  nats:
    title: NATS
    about: A JetStream stream, or subjects as they pass
    finder: topics
    steps: [network, certificate, login]
    groups: [nats-server, nats-in, position, group, takeover, login, nats-login, tls, payload, schema, records, delimited, binary, protobuf, source]
  kafka:
    title: Kafka
    about: A topic, with a schema registry if you have one
    finder: topics
    steps: [network, certificate, login]
    groups: [kafka, kafka-in, position, group, takeover, login, registry, tls, payload, schema, records, delimited, binary, protobuf, source]
  redis:
    title: Redis
    about: A stream in Redis
    finder: topics
    steps: [network, certificate, login]
    groups: [redis, redis-in, position, group, takeover, login, tls, payload, schema, records, delimited, binary, protobuf, source]
  amqp:
    title: AMQP 0-9-1
    about: A queue or a stream on RabbitMQ
    finder: topics
    steps: [network, certificate, login]
    groups: [amqp-broker, amqp-in, position, group, login, tls, payload, schema, records, delimited, binary, protobuf, source]
  kinesis:
    title: Amazon Kinesis
    about: A data stream on AWS
    finder: topics
    steps: [network, login]
    groups: [kinesis, kinesis-in, position, aws-login, tls, payload, schema, records, delimited, binary, protobuf, source]
  http:
    title: HTTP
    about: Devices and programs that post their payloads to the gateway
    finder: topics
    steps: [network]
    groups: [http-in, login, payload, schema, records, delimited, binary, protobuf, source]
  file:
    title: File
    about: An RDF Message Log, or a payload on each line
    finder: topics
    groups: [file-in, position, payload, schema, records, delimited, binary, protobuf, source]
  stdin:
    title: Standard input
    about: What another program writes to the gateway's input
    groups: [payload, schema, records, delimited, binary, protobuf, source]
  health:
    title: Gateway health
    about: The gateway's own backlog, room and links, as tags
    groups: [health, source]
  other: {groups: [login, tls, source]}

sinks:
  nats:
    title: NATS
    about: A subject, kept in a JetStream stream if you name one
    steps: [network, certificate]
    groups: [nats-server, nats, nats-login, login, jetstream, tls, sink, batch]
  kinesis:
    title: Amazon Kinesis
    about: A data stream on AWS
    steps: [network, certificate]
    groups: [kinesis, kinesis-out, aws-login, tls, sink, batch]
  amqp:
    title: AMQP 0-9-1
    about: An exchange or a queue on RabbitMQ
    steps: [network, certificate]
    groups: [amqp-broker, amqp, login, tls, sink, batch]
  amqp1:
    title: AMQP 1.0
    about: An address on a broker that speaks AMQP 1.0
    steps: [network, certificate]
    groups: [amqp-broker, amqp1, login, tls, sink, batch]
  mqtt:
    title: MQTT
    about: A topic on an MQTT broker
    steps: [network, certificate]
    groups: [broker-out, mqtt-out, login, mqtt-properties, tls, sink, batch]
  redis:
    title: Redis
    about: A stream in Redis
    steps: [network, certificate]
    groups: [redis, redis-out, login, tls, sink, batch]
  kafka:
    title: Kafka
    about: A topic, with a schema registry if you have one
    steps: [network, certificate]
    groups: [kafka, kafka-out, login, registry, registry-out, tls, sink, batch]
  http:
    title: HTTP
    about: A web service that takes a POST
    steps: [network, certificate]
    groups: [http-out, login, web-out, tls, sink, batch]
  sparql:
    title: Triple store
    about: A database that speaks SPARQL, such as Virtuoso
    steps: [network, certificate]
    groups: [sparql, login, web-out, tls, sink]
    refuses: [batch, format, skolemize]
  central:
    title: Central tier
    about: Taglift's own workers, which compute streams over many sites
    steps: [network, certificate]
    groups: [nats-server, central, nats-login, login, tls, sink, batch]
    refuses: [format, envelope, skolemize, drain, batch.compression]
  file:
    title: File
    about: A log on the gateway's own disk
    groups: [file, sink]
    refuses: [batch]
  stdout:
    title: Standard output
    about: The gateway's own output, for a pipe or a container's log
    groups: [sink]
    refuses: [batch]
  other: {groups: [login, tls, sink, batch]}

groups:
  source:
    title: Storing
    fields:
      - {key: to, label: Stream, default: plant, hint: The stream that takes this source's values.}
      - {key: timestamps, label: Time of a value, default: device, choices: [device, receipt], hint: Choose receipt if the device's clock cannot be trusted.}
      - {key: when_full, label: When the store is full, default: as the store's setting, choices: [block, drop_oldest], hint: "With drop_oldest, its stream's undelivered messages are given up first."}
  login:
    title: Login
    fields:
      - {key: username, label: User name, usual: true, default: none}
      - {key: password, label: Password, usual: true}
  tls:
    title: Encryption
    fields:
      - {key: tls.ca, kind: file, label: Authorities to trust, default: the system's, hint: A PEM file.}
      - {key: tls.server_name, label: Name in the server's certificate, default: the host of the address}
      - {key: tls.cert, kind: file, label: Gateway's certificate, hint: "A PEM file, if the server asks for one."}
      - {key: tls.key, kind: file, label: Gateway's private key, hint: A PEM file.}

  opcua:
    title: Reading
    fields:
      - {key: url, label: Server address, usual: true, example: "opc.tcp://192.168.0.10:4840"}
      - key: security
        label: Security
        usual: true
        choices: [strongest, none, Aes256_Sha256_RsaPss, Aes128_Sha256_RsaOaep, Basic256Sha256, Basic256, Basic128Rsa15]
        hint: With any but none, you approve the server's certificate in the test.
      - {key: every, label: Read every, usual: true, hint: "Such as 250ms, 1s or 5m."}
      - {key: poll, label: Poll instead of subscribing}
      - {key: deadband, label: Deadband at the server, default: none, hint: "Such as 0.5, or 1% of each variable's range."}
      - {key: browse, label: Folders to read in full, hint: "A node ID or a path on each line. Their variables need no rows, and new ones join."}
      - {key: browse_every, label: Look for new variables every}
      - {key: queue_size, label: Values queued at the server, default: a minute's worth}
      - {key: history, label: Fetch missed values as far back as, hint: 0s for never.}
      - {key: timeout, label: Silence that counts as a lost link}
      - {key: session_timeout, label: Session lasts through a cut of}
  opcua-security:
    title: Certificates
    fields:
      - {key: cert, kind: file, label: Gateway's certificate, default: made by the gateway, hint: "PEM or DER, with an application URI."}
      - {key: key, kind: file, label: Gateway's private key, hint: An unencrypted RSA key.}
      - {key: user_cert, kind: file, label: User's certificate, hint: To log in with a certificate in place of a password.}
      - {key: user_key, kind: file, label: User's private key}
      - {key: security_mode, label: Security mode, default: encrypt if offered, choices: [encrypt, sign]}

  broker:
    title: Broker
    fields:
      - {key: url, label: Broker address, usual: true, example: "mqtt://192.168.0.10:1883", hint: "Or mqtts://, ws:// or wss://."}
      - {key: protocol, label: MQTT version, default: "5", choices: ["5", "3.1.1"], hint: The devices may use either.}
      - {key: client_id, label: Client ID, default: made by the gateway}
      - {key: keep_alive, label: Keep-alive, default: 10s}
  sparkplug:
    title: Sparkplug
    fields:
      - {key: groups, label: Groups, usual: true, default: all, hint: A group ID on each line.}
      - {key: host_id, label: Primary host ID, default: none, hint: Publishes STATE for nodes that wait for their host.}
      - {key: state_version, label: Form of STATE, choices: ["3.0", "2.2"]}
      - {key: rebirth, label: Ask nodes to repeat their births}
      - {key: rebirth_every, label: Ask a node at most every}
      - {key: reorder_timeout, label: Wait for a message that is out of order}
      - {key: keep_transient, label: Store transient metrics}
  mqtt:
    title: Broker
    fields:
      - {key: topics, label: Topics, usual: true, example: "plant/#", hint: "A filter on each line. + stands for one level, and # for all below."}
      - {key: qos, label: Quality of service, choices: ["0", "1"], hint: "With 0, the broker keeps nothing while the gateway is away."}
      - {key: session_expiry, label: Broker keeps messages for, default: 7d}
  payload:
    title: Payloads
    fields:
      - {key: format, label: Format, default: auto, choices: [auto, json, text, opcua, delimited, binary, protobuf, trig, turtle, nquads, ntriples, jsonld, ndjsonld, jelly]}
      - {key: max_payload, label: Largest payload, default: 4MiB}
      - {key: time.path, short: true, label: Field with the time, example: /ts, hint: "Or click it in a real payload, under Find tags."}
      - {key: time.layout, label: Layout of the time, default: by its looks, hint: "rfc3339, unix, unix_ms, or such as 02.01.2006 15:04:05."}
      - {key: time.zone, label: Time zone, default: UTC, hint: "For times that name none, such as Europe/Berlin."}
  schema:
    title: Schema
    fields:
      - {key: schema, kind: list, label: Columns to read, hint: "One on each line, such as: speed float default 0. With none, every value is read."}
      - {key: strict, label: Refuse records that break the schema}
      - {key: datetime.layout, label: Layout of datetime columns, default: by their looks}
      - {key: datetime.zone, label: Zone of datetime columns, default: UTC}
  records:
    title: Payloads that are lists of records
    fields:
      - {key: records.path, label: Field with the list, example: /values, hint: Empty if the payload itself is the list.}
      - {key: records.name, label: A record's name, example: /id}
      - {key: records.value, label: A record's value, example: /v}
      - {key: records.quality, label: A record's quality, example: /q}
      - {key: records.time.path, short: true, label: A record's time, example: /t}
      - {key: records.time.layout, label: Layout of a record's time, default: by its looks}
      - {key: records.time.zone, label: Zone of a record's time, default: UTC}
      - {key: records.good, label: Qualities that mean Good, hint: One on each line.}
  delimited:
    title: Payloads of separated values
    fields:
      - {key: delimited.separator, label: Separator, default: ","}
      - {key: delimited.decimal, label: Decimal mark, default: ".", choices: [".", ","]}
      - {key: delimited.header, label: The first line names the columns}
      - {key: delimited.columns, label: Columns, hint: A name on each line. An empty line leaves a column out.}
  binary:
    title: Binary payloads
    fields:
      - {key: binary.byte_order, label: Byte order, default: ABCD, choices: [ABCD, CDAB, BADC, DCBA]}
      - {key: binary.size, label: Exact length in bytes, default: any}
      - {key: binary.fields, label: Fields, hint: "Each needs a name and a datatype, such as uint16 or float32."}
  protobuf:
    title: Protobuf payloads
    fields:
      - {key: protobuf.file, kind: file, label: Schema, hint: A .proto file.}
      - {key: protobuf.message, label: Message, default: the file's only one}
      - {key: protobuf.imports, label: Folders with imported files, hint: One on each line.}

  position:
    title: Where to read
    fields:
      - {key: mode, label: After a restart, default: resume, choices: [resume, live, group], hint: "resume goes on where it was, and live does not. group shares the work with other gateways."}
      - {key: start, label: The first time start at, default: earliest, hint: "earliest, latest, an offset, or a time such as 2026-01-01T00:00:00Z. With live, the default is latest."}
  group:
    title: Where to read
    fields:
      - {key: group, label: Group, default: none, hint: Gateways with the same group share the messages.}
  takeover:
    title: Where to read
    fields:
      - {key: takeover, label: Take over from a silent member after, default: 10s}
  nats-in:
    title: Server
    fields:
      - {key: subject, label: Subject, usual: true, example: "plant.>", hint: "* stands for one part, and > for all that follow."}
      - {key: jetstream.name, short: true, label: JetStream stream, usual: true, default: the one with the subject}
      - {key: jetstream.domain, label: JetStream domain, default: the server's own}
  kafka-in:
    title: Brokers
    fields:
      - {key: topic, label: Topic, usual: true, example: plant}
  redis-in:
    title: Server
    fields:
      - {key: stream, label: Key of the stream, usual: true, example: plant}
      - {key: field, label: Field with the payload, hint: "In an entry without it, each field is a value."}
  amqp-in:
    title: Broker
    fields:
      - {key: queue, label: Queue, usual: true, hint: "One that exists. Or leave it empty, and name an exchange."}
      - {key: exchange, label: Exchange, usual: true, hint: The gateway binds a queue of its own to it.}
      - {key: routing_key, label: Routing key to bind, default: "#"}
      - {key: prefetch, label: Most messages not yet stored}
  kinesis-in:
    title: Stream
    fields:
      - {key: every, label: Ask an idle shard every}
  http-in:
    title: Listening
    fields:
      - {key: listen, label: Address and port, usual: true, example: "0.0.0.0:8090", hint: The path of a request starts its tags' addresses.}
      - {key: token, label: Bearer token, usual: true, hint: Senders need this or the password.}
      - {key: cert, kind: file, label: Certificate for HTTPS, default: none, hint: A PEM file.}
      - {key: key, kind: file, label: Its private key, hint: A PEM file.}
  file-in:
    title: File
    fields:
      - {key: path, label: File, usual: true, example: in/plant.trig}
      - {key: follow, label: Wait for more at its end, default: "true"}

  modbus:
    title: Requests
    fields:
      - {key: url, label: Device address, usual: true, example: "tcp://192.168.0.10:502", hint: "Or rtu:///dev/ttyUSB0, or rtuovertcp://HOST:PORT."}
      - {key: unit, label: Unit number, usual: true, hint: Also called the slave ID.}
      - {key: every, label: Read every, usual: true, hint: "Such as 250ms, 1s or 5m."}
      - {key: byte_order, label: Usual byte order, choices: [ABCD, CDAB, BADC, DCBA]}
      - {key: timeout, label: Wait for an answer}
      - {key: retries, label: Further tries}
      - {key: delay, label: Silence before a request, default: 0s}
      - {key: max_registers, label: Most registers in a request}
      - {key: max_bits, label: Most bits in a request}
      - {key: max_gap, label: Unlisted registers that a request may span, hint: Set 0 if reading a register can clear it.}
  serial:
    title: Serial line (rtu:// only)
    fields:
      - {key: baud, label: Baud rate}
      - {key: parity, label: Parity, choices: [even, odd, none]}
      - {key: stop_bits, label: Stop bits, choices: ["1", "2"]}
  health:
    title: Reading
    fields:
      - {key: every, label: Read every, usual: true, hint: Such as 10s or 5m.}

  sink:
    title: Sending
    fields:
      - {key: from, label: Streams to send, default: plant, hint: One on each line.}
      - {key: format, label: Format, default: trig, choices: [trig, turtle, nquads, ntriples, jsonld, ndjsonld, jelly]}
      - {key: envelope, label: Wrap each message with its ID and time, default: "false", hint: A triple store then keeps messages apart.}
      - {key: skolemize, label: Name every unnamed node, default: "false", hint: A message that is sent again then adds nothing to a triple store.}
      - {key: start, label: A new sink starts at, default: earliest, hint: "earliest, latest, or a time such as 2026-01-01T00:00:00Z."}
      - {key: drain, label: After an outage, choices: [in_order, live_first], hint: live_first sends new values ahead of the backlog.}
      - {key: hold, label: Keep its backlog when the store is full, default: "true"}
      - {key: max_rate, label: Most bytes a second, default: no cap, hint: Such as 100KiB.}
      - {key: max_in_flight, label: Most records awaiting an answer}
      - {key: max_in_flight_size, label: Most bytes awaiting an answer}
      - {key: renamed_from, label: Takes over the backlog of, hint: The name of a sink that was removed.}
  batch:
    title: Batching
    fields:
      - {key: batch.max_messages, short: true, label: Messages in a batch, example: "100", hint: Setting any of these turns batching on.}
      - {key: batch.compression, label: Compression, default: none, choices: [none, zstd, gzip]}
      - {key: batch.max_size, label: Largest batch, default: 1MiB}
      - {key: batch.wait, label: Wait for a batch to fill, default: 0s}

  nats-server:
    title: Server
    fields:
      - {key: url, label: Server address, usual: true, example: "nats://192.168.0.20:4222", hint: "For a cluster, one on each line."}
      - {key: tls_first, label: The server starts with TLS}
      - {key: inbox_prefix, label: Prefix for answers, default: _INBOX}
  nats:
    title: Server
    fields:
      - {key: subject, label: Subject, usual: true, example: rdf.plant, hint: "It may hold {site}, {stream}, {source} and {asset}."}
      - {key: jetstream.name, short: true, label: JetStream stream, usual: true, example: RDF, hint: "Created if missing. Without one, NATS keeps nothing."}
  central:
    title: Server
    fields:
      - {key: name, label: Name of the tier, default: taglift}
      - {key: domain, label: JetStream domain, default: the server's own}
      - {key: tick, label: "When quiet, send the time every", hint: The workers close a quiet site's windows by it.}
  nats-login:
    title: Other logins
    fields:
      - {key: token, label: Token}
      - {key: nkey, label: NKey seed}
      - {key: credentials, kind: file, label: Credentials file, hint: With a user's JWT and seed.}
  jetstream:
    title: JetStream
    fields:
      - {key: jetstream.domain, label: Domain, default: the server's own}
      - {key: jetstream.subjects, label: Subjects of a new stream, default: made from the subject, hint: One on each line.}
      - {key: jetstream.storage, label: Storage, default: file, choices: [file, memory]}
      - {key: jetstream.replicas, label: Replicas, default: "1"}
      - {key: jetstream.max_age, label: Keep messages for, default: no limit}
      - {key: jetstream.max_size, label: Keep at most, default: no limit, hint: Such as 10GiB.}
      - {key: jetstream.discard, label: "When full, discard", default: old, choices: [old, new], hint: "With new, messages wait in the gateway."}
      - {key: jetstream.duplicate_window, label: Remember IDs for, default: the server's default}

  kinesis:
    title: Stream
    fields:
      - {key: stream_name, label: Stream name, usual: true, example: plant, hint: "The name, not the ARN."}
      - {key: region, label: Region, usual: true, example: eu-west-1}
      - {key: endpoint, label: Endpoint, default: the region's}
  kinesis-out:
    title: Stream
    fields:
      - {key: partition_key, label: Partition key, hint: "It may hold {site}, {stream}, {source} and {asset}."}
      - {key: pack, label: Pack several messages into a record}
      - {key: allow_unordered, label: Accept a stream that ignores partition keys}
  aws-login:
    title: Login
    fields:
      - {key: access_key_id, label: Access key ID, usual: true, hint: Leave the keys empty to use the machine's own AWS login.}
      - {key: secret_access_key, label: Secret access key, usual: true}
      - {key: session_token, label: Session token}
      - {key: profile, label: Profile, hint: "Of the shared AWS files, in place of keys."}
      - {key: role_arn, label: Role to assume}
      - {key: external_id, label: External ID of the role}
      - {key: sts_endpoint, label: STS endpoint, default: the region's}

  amqp-broker:
    title: Broker
    fields:
      - {key: url, label: Broker address, usual: true, example: "amqp://192.168.0.20:5672", hint: "amqps:// for TLS."}
      - {key: sasl, label: Kind of login, default: by what is given, choices: [plain, external, anonymous]}
  amqp:
    title: Broker
    fields:
      - {key: exchange, label: Exchange, usual: true, default: the default exchange}
      - {key: routing_key, label: Routing key, usual: true, example: plant, hint: "With the default exchange, the queue's name."}
  amqp1:
    title: Broker
    fields:
      - {key: address, label: Target address, usual: true, example: /queues/plant}
      - {key: subject, label: Subject, default: none, hint: "It may hold {site}, {stream}, {source} and {asset}."}
      - {key: hostname, label: Host to ask for, default: the host of the address, hint: "vhost:NAME selects a virtual host on RabbitMQ."}

  broker-out:
    title: Broker
    fields:
      - {key: url, label: Broker address, usual: true, example: "mqtt://192.168.0.20:1883", hint: "Or mqtts://, ws:// or wss://."}
      - {key: protocol, label: MQTT version, default: "5", choices: ["5", "3.1.1"], hint: Only 5 carries a message's ID and type.}
      - {key: client_id, label: Client ID, default: made by the gateway}
      - {key: keep_alive, label: Keep-alive, default: 10s}
  mqtt-out:
    title: Broker
    fields:
      - {key: topic, label: Topic, usual: true, example: "rdf/{site}/{stream}", hint: "It may hold {site}, {stream}, {source} and {asset}."}
      - {key: qos, label: Quality of service, choices: ["0", "1"], hint: "With 0, a lost link loses messages."}
      - {key: retain, label: The broker keeps each topic's last message}
  mqtt-properties:
    title: Properties of each message
    fields:
      - {key: properties.expiry, label: Expires at the broker after, default: never}
      - {key: properties.response_topic, label: Response topic}
      - {key: properties.correlation_data, label: Correlation data}
      - {key: properties.user, label: User properties}
  redis:
    title: Server
    fields:
      - {key: url, label: Server address, usual: true, example: "redis://192.168.0.20:6379", hint: "rediss:// for TLS. Add /2 for database 2."}
  redis-out:
    title: Server
    fields:
      - {key: stream, label: Key of the stream, usual: true, example: "rdf:{site}", hint: "It may hold {site}, {stream}, {source} and {asset}."}
      - {key: max_len, label: Entries to keep, default: all, hint: "Older ones are deleted, read or not."}
      - {key: keep_alive, label: Check an idle link every, hint: 0s for never.}
  kafka:
    title: Brokers
    fields:
      - {key: url, label: Broker address, usual: true, example: "kafka://192.168.0.20:9092", hint: "kafkas:// for TLS. For a cluster, one on each line."}
      - {key: sasl, label: Kind of login, default: plain, choices: [plain, scram-sha-256, scram-sha-512]}
  kafka-out:
    title: Brokers
    fields:
      - {key: topic, label: Topic, usual: true, example: plant}
      - {key: partition_key, label: Partition key, hint: "It may hold {site}, {stream}, {source} and {asset}."}
      - {key: keep_alive, label: Check an idle link every, hint: 0s for never.}
  registry:
    title: Schema registry
    fields:
      - {key: registry.url, label: Registry address, example: "http://192.168.0.20:8081", hint: It needs the format jsonld or jelly.}
      - {key: registry.username, label: User name at the registry, default: none}
      - {key: registry.password, label: Password at the registry}
      - {key: registry.auth, label: Kind of login at the registry, default: basic, choices: [basic, digest]}
      - {key: registry.token, label: Bearer token for the registry}
      - {key: registry.headers, label: Headers for the registry}
      - {key: registry.tls.ca, kind: file, label: Authorities to trust for the registry, default: the system's, hint: A PEM file.}
      - {key: registry.tls.server_name, label: Name in the registry's certificate, default: the host of its address}
      - {key: registry.tls.cert, kind: file, label: Gateway's certificate for the registry, hint: A PEM file.}
      - {key: registry.tls.key, kind: file, label: Gateway's private key for the registry, hint: A PEM file.}
  registry-out:
    title: Schema registry
    fields:
      - {key: registry.subject, label: Subject, default: the topic with -value}
      - {key: registry.use, label: Schema to use, default: register, choices: [register, existing, latest], hint: Only register writes to the registry.}
      - {key: registry.schema_file, kind: file, label: Your own schema, default: the gateway's, hint: A .proto or .schema.json file.}
  http-out:
    title: Server
    fields:
      - {key: url, label: Address to post to, usual: true, example: "https://192.168.0.20/ingest"}
  sparql:
    title: Server
    fields:
      - {key: url, label: Address for writing, usual: true, example: "http://192.168.0.20:3030/plant/update"}
      - {key: protocol, label: Protocol, usual: true, choices: [update, graph_store], hint: "SPARQL Update, or the Graph Store Protocol."}
      - {key: graph, label: Graph for the readings, hint: "An IRI, or the word default. It may hold {site}, {stream}, {source} and {asset}."}
  web-out:
    title: Server
    fields:
      - {key: auth, label: Kind of login, default: basic, choices: [basic, digest]}
      - {key: token, label: Bearer token, hint: In place of a user name and password.}
      - {key: headers, label: Further headers}
      - {key: max_size, label: Largest message, default: no limit, hint: Such as 1MiB. Larger ones are split.}
      - {key: keep_alive, label: Check an idle link every, hint: 0s for never.}

  file:
    title: File
    fields:
      - {key: path, label: File, usual: true, example: out/plant.trig, hint: It and its folder are made if missing.}
      - {key: max_size, label: Start a new file at, usual: true, default: no limit, hint: Such as 100MiB.}
      - {key: keep, label: Old files to keep, usual: true, default: all}
