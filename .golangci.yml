version: "2"

run:
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - godox
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars

  exclusions:
    rules:
      - linters: [errcheck]
        text: 'Error return value of `(.*\.)?[cC]lose` is not checked'

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

    # misspell has no locale, so it accepts British and American spelling.
    misspell:
      ignore-rules: [mosquitto]

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming

    # Which way imports may point. Each layer is denied the whole project, then
    # allowed its own folder and the layers that it builds on. A path covers its
    # subfolders, and an import must pass every rule. Tests may import anything.
    depguard:
      rules:
        tag:
          files: ["${base-path}/tag/**", "!$test"]
          list-mode: lax
          deny: &project
            - pkg: github.com/taglift/taglift
              desc: imports point one way; see docs/development.md
          allow:
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/internal/

        rdf:
          files: ["${base-path}/rdf/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/internal/

        rdf-syntaxes:
          files: ["${base-path}/rdf/**", "!${base-path}/rdf/sparql/**", "!${base-path}/rdf/shacl/**", "!$test"]
          deny: &engines
            - pkg: github.com/taglift/taglift/rdf/sparql
              desc: only mapping, stream and the layers above them run queries
            - pkg: github.com/taglift/taglift/rdf/shacl
              desc: only stream and the layers above it validate

        no-engines:
          files: ["${base-path}/message/**", "${base-path}/southbound/**", "${base-path}/store/**", "${base-path}/northbound/**", "!$test"]
          deny: *engines

        message:
          files: ["${base-path}/message/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/internal/

        broker:
          files: ["${base-path}/broker/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/broker
            - github.com/taglift/taglift/internal/

        config:
          files: ["${base-path}/config/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/config
            - github.com/taglift/taglift/internal/

        southbound:
          files: ["${base-path}/southbound/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/southbound
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/broker
            - github.com/taglift/taglift/internal/

        mapping:
          files: ["${base-path}/mapping/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/mapping
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/internal/

        mapping-no-shacl:
          files: ["${base-path}/mapping/**", "!$test"]
          deny:
            - pkg: github.com/taglift/taglift/rdf/shacl
              desc: only stream and the layers above it validate

        store:
          files: ["${base-path}/store/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/store
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/internal/

        stream:
          files: ["${base-path}/stream/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/stream
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/internal/

        northbound:
          files: ["${base-path}/northbound/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/northbound
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/broker
            - github.com/taglift/taglift/internal/

        pipeline:
          files: ["${base-path}/pipeline/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/pipeline
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/broker
            - github.com/taglift/taglift/config
            - github.com/taglift/taglift/southbound
            - github.com/taglift/taglift/mapping
            - github.com/taglift/taglift/store
            - github.com/taglift/taglift/stream
            - github.com/taglift/taglift/northbound
            - github.com/taglift/taglift/internal/

        pipeline-no-connector:
          files: ["${base-path}/pipeline/**", "!$test"]
          deny:
            - {pkg: github.com/taglift/taglift/southbound/opcua, desc: &wired only the root package names connectors}
            - {pkg: github.com/taglift/taglift/southbound/sparkplug, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/mqtt, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/modbus, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/nats, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/kinesis, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/amqp, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/redis, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/kafka, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/http, desc: *wired}
            - {pkg: github.com/taglift/taglift/southbound/file, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/nats, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/file, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/kinesis, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/amqp, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/amqp1, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/mqtt, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/redis, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/kafka, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/http, desc: *wired}
            - {pkg: github.com/taglift/taglift/northbound/sparql, desc: *wired}

        fleet:
          files: ["${base-path}/fleet/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/fleet
            - github.com/taglift/taglift/pipeline
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/broker
            - github.com/taglift/taglift/config
            - github.com/taglift/taglift/southbound
            - github.com/taglift/taglift/mapping
            - github.com/taglift/taglift/store
            - github.com/taglift/taglift/stream
            - github.com/taglift/taglift/northbound
            - github.com/taglift/taglift/internal/

        web:
          files: ["${base-path}/web/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - github.com/taglift/taglift/web
            - github.com/taglift/taglift/fleet
            - github.com/taglift/taglift/pipeline
            - github.com/taglift/taglift/tag
            - github.com/taglift/taglift/rdf
            - github.com/taglift/taglift/message
            - github.com/taglift/taglift/broker
            - github.com/taglift/taglift/config
            - github.com/taglift/taglift/southbound
            - github.com/taglift/taglift/mapping
            - github.com/taglift/taglift/store
            - github.com/taglift/taglift/stream
            - github.com/taglift/taglift/northbound
            - github.com/taglift/taglift/internal/

        # Of internal/, the layers may use only the small helpers, which use only each other.
        only-helpers:
          files:
            - "${base-path}/{tag,rdf,message,broker,config,southbound,mapping,store,stream,northbound,pipeline}/**"
            - "!$test"
          list-mode: lax
          deny:
            - pkg: github.com/taglift/taglift/internal/
              desc: of internal/, a layer may import only the shared helpers
          allow: &helpers
            - github.com/taglift/taglift/internal/backoff
            - github.com/taglift/taglift/internal/box
            - github.com/taglift/taglift/internal/ddl
            - github.com/taglift/taglift/internal/fsutil
            - github.com/taglift/taglift/internal/protofile
            - github.com/taglift/taglift/internal/quantity
            - github.com/taglift/taglift/internal/sensitive
            - github.com/taglift/taglift/internal/suggest
            - github.com/taglift/taglift/internal/textfile

        # The fleet also shares with the pages what counts as a secret.
        fleet-helpers:
          files: ["${base-path}/fleet/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/taglift/taglift/internal/
              desc: of internal/, a layer may import only the shared helpers
          allow:
            - github.com/taglift/taglift/internal/backoff
            - github.com/taglift/taglift/internal/box
            - github.com/taglift/taglift/internal/ddl
            - github.com/taglift/taglift/internal/fsutil
            - github.com/taglift/taglift/internal/protofile
            - github.com/taglift/taglift/internal/quantity
            - github.com/taglift/taglift/internal/secret
            - github.com/taglift/taglift/internal/sensitive
            - github.com/taglift/taglift/internal/suggest
            - github.com/taglift/taglift/internal/textfile

        # The pages share with the commands what both do, but do not reach the commands.
        web-no-commands:
          files: ["${base-path}/web/**", "!$test"]
          deny:
            - {pkg: github.com/taglift/taglift/internal/cli, desc: &above the commands are above the pages}
            - {pkg: github.com/taglift/taglift/internal/daemon, desc: *above}
            - {pkg: github.com/taglift/taglift/internal/demo, desc: *above}

        helpers:
          files: ["${base-path}/internal/{backoff,box,ddl,fsutil,protofile,quantity,sensitive,suggest,textfile}/**", "!$test"]
          list-mode: lax
          deny: *project
          allow: *helpers

        command:
          files: ["${base-path}/cmd/**", "!$test"]
          deny:
            - pkg: github.com/taglift/taglift/
              desc: a command only calls the root package's Main
