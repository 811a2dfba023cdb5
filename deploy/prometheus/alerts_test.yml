# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 30s

tests:
  - name: workers that vanish alert after two minutes
    interval: 1m
    input_series:
      - {series: 'atn_assigned_partitions{instance="a"}', values: 12x4 stale}
      - {series: 'atn_assigned_partitions{instance="spare"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: AtnNoWorkers}
      - {eval_time: 6m, alertname: AtnNoWorkers}
      - eval_time: 8m
        alertname: AtnNoWorkers
        exp_alerts: &no-workers
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker holds a partition, so no post is normalized.
              runbook: docs/runbook.md#atnnoworkers

  - name: no series at all means no workers and no lag
    interval: 1m
    alert_rule_test:
      - {eval_time: 5m, alertname: AtnNoWorkers, exp_alerts: *no-workers}
      - eval_time: 5m
        alertname: AtnLagUnknown
        exp_alerts: &lag-unknown
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Nothing can read the lag from Kafka, so the lag alerts are blind.
              runbook: docs/runbook.md#atnlagunknown

  - name: lag is known while one reader works
    interval: 1m
    input_series:
      - {series: 'atn_lag_reader_up{instance="a"}', values: 0x20}
      - {series: 'atn_lag_reader_up{instance="lag"}', values: 1x9 0x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: AtnLagUnknown}
      - {eval_time: 14m, alertname: AtnLagUnknown, exp_alerts: *lag-unknown}

  - name: only the partition with waiting posts and a still offset is stalled
    interval: 30s
    input_series:
      # Stalled from the fifth minute.
      - {series: 'atn_consumer_lag{group="g",topic="t",partition="0"}', values: 5x10 5+10x20}
      - {series: 'atn_consumer_offset{group="g",topic="t",partition="0"}', values: 0+10x10 100x20}
      # Behind, but moving.
      - {series: 'atn_consumer_lag{group="g",topic="t",partition="1"}', values: 500x30}
      - {series: 'atn_consumer_offset{group="g",topic="t",partition="1"}', values: 0+10x30}
      # Idle.
      - {series: 'atn_consumer_lag{group="g",topic="t",partition="2"}', values: 0x30}
      - {series: 'atn_consumer_offset{group="g",topic="t",partition="2"}', values: 7x30}
      # Idle before a transaction's marker.
      - {series: 'atn_consumer_lag{group="g",topic="t",partition="3"}', values: 1x30}
      - {series: 'atn_consumer_lag_seconds{group="g",topic="t",partition="3"}', values: 0x30}
      - {series: 'atn_consumer_offset{group="g",topic="t",partition="3"}', values: 7x30}
    alert_rule_test:
      - {eval_time: 8m, alertname: AtnStalled}
      - eval_time: 10m
        alertname: AtnStalled
        exp_alerts:
          - exp_labels: {severity: critical, group: g, topic: t}
            exp_annotations:
              summary: 1 partition(s) of t have posts waiting and do not advance.
              runbook: docs/runbook.md#atnstalled

  - name: growing lag alerts, and a partition with two reporters counts once
    interval: 1m
    input_series:
      - {series: 'atn_consumer_lag{group="g",topic="t",partition="0",instance="a"}', values: 0+2000x30}
      - {series: 'atn_consumer_lag{group="g",topic="t",partition="0",instance="lag"}', values: 0+2000x30}
      - {series: 'atn_consumer_lag{group="small",topic="t",partition="0"}', values: 0+100x30}
      - {series: 'atn_consumer_lag{group="recovering",topic="t",partition="0"}', values: 900000-2000x30}
    alert_rule_test:
      - {eval_time: 12m, alertname: AtnLagGrowing}
      - eval_time: 20m
        alertname: AtnLagGrowing
        exp_alerts:
          - exp_labels: {severity: warning, group: g, topic: t}
            exp_annotations:
              summary: g is 40k posts behind, and falling further behind.
              runbook: docs/runbook.md#atnlaggrowing

  - name: one dead letter alerts for a quarter of an hour
    interval: 1m
    input_series:
      - {series: 'atn_dead_letters_total{reason="invalid_json"}', values: 0x5 1x30}
      - {series: 'atn_dead_letters_total{reason="not_an_object"}', values: 0x36}
    alert_rule_test:
      - {eval_time: 5m, alertname: AtnDeadLetters}
      - eval_time: 7m
        alertname: AtnDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, reason: invalid_json}
            exp_annotations:
              summary: Records went to the dead-letter topic as invalid_json.
              runbook: docs/runbook.md#atndeadletters
      - {eval_time: 25m, alertname: AtnDeadLetters}

  - name: a jump from 10 to 40 percent of posts is a surge, and a steady 10 is not
    interval: 1m
    input_series:
      - {series: 'atn_records_out_total{outcome="changed"}', values: 0+100x60 6400+400x20}
      - {series: 'atn_records_out_total{outcome="unchanged"}', values: 0+900x60 54600+600x20}
    alert_rule_test:
      - {eval_time: 59m, alertname: AtnAttackSurge}
      - eval_time: 75m
        alertname: AtnAttackSurge
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 40% of posts are disguised, over twice the usual share.
              runbook: docs/runbook.md#atnattacksurge

  - name: the same jump on a handful of posts is no surge
    interval: 1m
    input_series:
      - {series: 'atn_records_out_total{outcome="changed"}', values: 0+1x60 64+4x20}
      - {series: 'atn_records_out_total{outcome="unchanged"}', values: 0+9x60 546+6x20}
    alert_rule_test:
      - {eval_time: 75m, alertname: AtnAttackSurge}

  - name: model errors alert, and a fifth of posts without text does not
    interval: 1m
    input_series:
      - {series: 'atn_records_out_total{outcome="unchanged"}', values: 0+790x20}
      - {series: 'atn_records_out_total{outcome="no_text"}', values: 0+200x20}
      - {series: 'atn_records_out_total{outcome="error"}', values: 0+10x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: AtnPostsNotNormalized
        exp_alerts:
          - exp_labels: {severity: warning, outcome: error}
            exp_annotations:
              summary: 1% of posts are forwarded as error.
              runbook: docs/runbook.md#atnpostsnotnormalized

  - name: a wrong text field alerts
    interval: 1m
    input_series:
      - {series: 'atn_records_out_total{outcome="no_text"}', values: 0+200x20}
    alert_rule_test:
      - eval_time: 15m
        alertname: AtnPostsNotNormalized
        exp_alerts:
          - exp_labels: {severity: warning, outcome: no_text}
            exp_annotations:
              summary: 100% of posts are forwarded as no_text.
              runbook: docs/runbook.md#atnpostsnotnormalized

  - name: a refused model alerts, and a loaded one does not
    interval: 1m
    input_series:
      - {series: 'atn_model_reloads_total{result="loaded"}', values: 0x2 1x20}
      - {series: 'atn_model_reloads_total{result="refused"}', values: 0x10 1x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: AtnModelRefused}
      - eval_time: 12m
        alertname: AtnModelRefused
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A new model file was refused. Workers keep the old model, but cannot restart on this file.
              runbook: docs/runbook.md#atnmodelrefused

  - name: a share of disguised posts that goes from 0.2% to 1% alerts, and a steady one does not
    interval: 1m
    input_series:
      - {series: 'atn_posts_disguised_total', values: 0+20x60 1300+100x20}
      - {series: 'atn_records_out_total{outcome="unchanged"}', values: 0+10000x81}
    alert_rule_test:
      - {eval_time: 59m, alertname: AtnDisguiseSurge}
      - eval_time: 75m
        alertname: AtnDisguiseSurge
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: 1% of posts score as disguised, over three times the usual share.
              runbook: docs/runbook.md#atndisguisesurge

  - name: a few disguised posts in thin traffic do not alert
    interval: 1m
    input_series:
      - {series: 'atn_posts_disguised_total', values: 0x60 5+5x20}
      - {series: 'atn_records_out_total{outcome="unchanged"}', values: 0+100x81}
    alert_rule_test:
      - {eval_time: 75m, alertname: AtnDisguiseSurge}
