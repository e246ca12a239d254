# Alert rules for Prometheus. They expect the gateways in a job named taglift.
groups:
  - name: taglift
    rules:
      - alert: TagliftDown
        expr: up{job="taglift"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: "If only the network is down, it is still collecting. Otherwise see `journalctl -u taglift`."

      - alert: TagliftRestarting
        expr: changes(process_start_time_seconds{job="taglift"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting."
          description: "See `journalctl -u taglift` for a crash, the watchdog or a lack of memory."

      - alert: TagliftStoreBlocked
        expr: taglift_store_blocked == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not collecting, as its store is full or failing."
          description: "`gateway status` gives the reason."

      - alert: TagliftStoreFilling
        expr: predict_linear(taglift_store_room_bytes[1h], 24 * 3600) < 0 or taglift_store_room_bytes < 0.1 * taglift_store_max_bytes
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The store of {{ $labels.instance }} is nearly full, or will be within a day."
          description: "Mend the sink that is behind, or raise store.max_size."

      - alert: TagliftSlowDisk
        expr: histogram_quantile(0.9, rate(taglift_store_sync_duration_seconds_bucket[15m])) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One commit in ten on {{ $labels.instance }} takes more than a second."
          description: "Worn flash is often slow before it fails."

      - alert: TagliftDataLost
        expr: delta(taglift_sink_messages{state=~"dropped|damaged"}[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The sink {{ $labels.sink }} of {{ $labels.instance }} will never get some messages, which were {{ $labels.state }}."
          description: "They were dropped for room, or damaged on disk; see `gateway store verify`."

      - alert: TagliftSourceDown
        expr: taglift_source_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The source {{ $labels.source }} of {{ $labels.instance }} is down."
          description: "`gateway check --connect` names the step that fails."

      - alert: TagliftGaps
        expr: increase(taglift_source_gaps_total[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "The source {{ $labels.source }} of {{ $labels.instance }} keeps having gaps."
          description: "The log has the reason for each."

      - alert: TagliftDeadLetters
        expr: increase(taglift_source_dead_letters_total[1h]) > 0 or delta(taglift_sink_messages{state="dead_lettered"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has new dead letters from {{ $labels.source }}{{ $labels.sink }}."
          description: "See `gateway dead-letters list`."

      - alert: TagliftSinkPaused
        expr: taglift_sink_paused == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The sink {{ $labels.sink }} of {{ $labels.instance }} waits for a person."
          description: "Its broker refuses the login or every message. `gateway status` says which."

      - alert: TagliftBacklogOld
        expr: taglift_sink_backlog_age_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The sink {{ $labels.sink }} of {{ $labels.instance }} is {{ $value | humanizeDuration }} behind."
          description: "Its messages wait in the store."

      - alert: TagliftOrphanedBacklog
        expr: taglift_orphaned_messages > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps a backlog for {{ $labels.sink }}, which was removed."
          description: "It will fill the store. Put the sink back, or run `gateway forget {{ $labels.sink }}`."

      - alert: TagliftConfigRefused
        expr: taglift_config_refused == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has refused the configuration on its disk, and runs on with the old one."
          description: "See `gateway check`."

      - alert: TagliftClockNotSynchronised
        expr: taglift_clock_doubted == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.instance }} is not synchronised."
          description: "The readings that it stamps are Uncertain. Check its time server."

      - alert: TagliftDeviceClockWrong
        expr: abs(taglift_source_clock_offset_seconds) > 60
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A device of the source {{ $labels.source }} and {{ $labels.instance }} disagree about the time."
          description: "Set the clock that is wrong, or give the source `timestamps: receipt`."

      - alert: TagliftCertificateExpiring
        expr: taglift_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.role }} certificate of {{ $labels.kind }} {{ $labels.name }} on {{ $labels.instance }} has less than 30 days left."
          description: "`gateway status` gives its subject and date."
