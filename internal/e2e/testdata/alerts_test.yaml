# For promtool: a sick gateway raises every alert, and one that is well raises none.
rule_files: [../../../configs/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="taglift",instance="sick"}', values: '0x120'}
      - {series: 'up{job="taglift",instance="well"}', values: '1x120'}
      - {series: 'process_start_time_seconds{job="taglift",instance="sick"}', values: '0+60x120'}
      - {series: 'process_start_time_seconds{job="taglift",instance="well"}', values: '5x120'}
      - {series: 'taglift_store_blocked{job="taglift",instance="sick"}', values: '1x120'}
      - {series: 'taglift_store_blocked{job="taglift",instance="well"}', values: '0x120'}
      - {series: 'taglift_store_room_bytes{job="taglift",instance="sick"}', values: '100000-100x120'}
      - {series: 'taglift_store_room_bytes{job="taglift",instance="well"}', values: '100000-1x120'}
      - {series: 'taglift_store_sync_duration_seconds_bucket{job="taglift",instance="sick",le="1.024"}', values: '0+50x120'}
      - {series: 'taglift_store_sync_duration_seconds_bucket{job="taglift",instance="well",le="1.024"}', values: '0+100x120'}
      - {series: 'taglift_store_sync_duration_seconds_bucket{job="taglift",instance="sick",le="0.016"}', values: '0+10x120'}
      - {series: 'taglift_store_sync_duration_seconds_bucket{job="taglift",instance="well",le="0.016"}', values: '0+99x120'}
      - {series: 'taglift_store_sync_duration_seconds_bucket{job="taglift",instance="sick",le="+Inf"}', values: '0+100x120'}
      - {series: 'taglift_store_sync_duration_seconds_bucket{job="taglift",instance="well",le="+Inf"}', values: '0+100x120'}
      - {series: 'taglift_sink_messages{job="taglift",instance="sick",state="dropped"}', values: '0x100 7x20'}
      - {series: 'taglift_sink_messages{job="taglift",instance="well",state="dropped"}', values: '7x120'}
      - {series: 'taglift_source_up{job="taglift",instance="sick"}', values: '0x120'}
      - {series: 'taglift_source_up{job="taglift",instance="well"}', values: '1x116 0x3'}
      - {series: 'taglift_source_gaps_total{job="taglift",instance="sick"}', values: '0+1x120'}
      - {series: 'taglift_source_gaps_total{job="taglift",instance="well"}', values: '0x100 1x20'}
      - {series: 'taglift_source_dead_letters_total{job="taglift",instance="sick"}', values: '0x100 1x20'}
      - {series: 'taglift_source_dead_letters_total{job="taglift",instance="well"}', values: '4x120'}
      - {series: 'taglift_sink_paused{job="taglift",instance="sick"}', values: '1x120'}
      - {series: 'taglift_sink_paused{job="taglift",instance="well"}', values: '0x120'}
      - {series: 'taglift_sink_backlog_age_seconds{job="taglift",instance="sick"}', values: '0+60x120'}
      - {series: 'taglift_sink_backlog_age_seconds{job="taglift",instance="well"}', values: '30x120'}
      - {series: 'taglift_orphaned_messages{job="taglift",instance="sick"}', values: '9x120'}
      - {series: 'taglift_orphaned_messages{job="taglift",instance="well"}', values: '0x120'}
      - {series: 'taglift_config_refused{job="taglift",instance="sick"}', values: '1x120'}
      - {series: 'taglift_config_refused{job="taglift",instance="well"}', values: '0x120'}
      - {series: 'taglift_clock_doubted{job="taglift",instance="sick"}', values: '1x120'}
      - {series: 'taglift_clock_doubted{job="taglift",instance="well"}', values: '0x110 1x10'}
      - {series: 'taglift_source_clock_offset_seconds{job="taglift",instance="sick"}', values: '-90x120'}
      - {series: 'taglift_source_clock_offset_seconds{job="taglift",instance="well"}', values: '2x120'}
      - {series: 'taglift_certificate_expiry_timestamp_seconds{job="taglift",instance="sick"}', values: '86400x120'}
      - {series: 'taglift_certificate_expiry_timestamp_seconds{job="taglift",instance="well"}', values: '8640000x120'}
    promql_expr_test:
      - expr: count by (instance, alertname) (ALERTS{alertstate="firing"})
        eval_time: 2h
        exp_samples:
          - {labels: '{instance="sick",alertname="TagliftDown"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftRestarting"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftStoreBlocked"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftStoreFilling"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftSlowDisk"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftDataLost"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftSourceDown"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftGaps"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftDeadLetters"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftSinkPaused"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftBacklogOld"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftOrphanedBacklog"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftConfigRefused"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftClockNotSynchronised"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftDeviceClockWrong"}', value: 1}
          - {labels: '{instance="sick",alertname="TagliftCertificateExpiring"}', value: 1}
