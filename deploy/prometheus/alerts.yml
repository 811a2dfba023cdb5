# The rules assume one group of workers. With several in one Prometheus, add a selector for each.
groups:
  - name: adversarial-text-normalizer
    rules:
      # A partition is reported by its worker and by the lag exporter: `max` counts it once.
      - record: partition:atn_consumer_lag:max
        expr: max by (group, topic, partition) (atn_consumer_lag)
      - record: partition:atn_consumer_offset:max
        expr: max by (group, topic, partition) (atn_consumer_offset)
      - record: topic:atn_consumer_lag:sum
        expr: sum by (group, topic) (partition:atn_consumer_lag:max)

      - alert: AtnNoWorkers
        expr: (sum(atn_assigned_partitions) or vector(0)) == 0
        # Longer than a restart and a session timeout together.
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No worker holds a partition, so no post is normalized.
          runbook: docs/runbook.md#atnnoworkers

      - alert: AtnStalled
        # A lag of 0 seconds is only a transaction's marker, which is no post.
        expr: |
          count by (group, topic) (
            partition:atn_consumer_lag:max > 0
            and changes(partition:atn_consumer_offset:max[1m]) == 0
            unless max by (group, topic, partition) (atn_consumer_lag_seconds) == 0
          )
        # A stalled worker ends itself after two minutes. This is for when that did not help.
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} partition(s) of {{ $labels.topic }} have posts waiting and do not advance."
          runbook: docs/runbook.md#atnstalled

      - alert: AtnLagGrowing
        # Below 10,000 posts, lag is what one worker clears in about a second.
        expr: topic:atn_consumer_lag:sum > 10000 and deriv(topic:atn_consumer_lag:sum[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.group }} is {{ $value | humanize }} posts behind, and falling further behind."
          runbook: docs/runbook.md#atnlaggrowing

      - alert: AtnLagUnknown
        expr: (max(atn_lag_reader_up) or vector(0)) == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: Nothing can read the lag from Kafka, so the lag alerts are blind.
          runbook: docs/runbook.md#atnlagunknown

      - alert: AtnDeadLetters
        # Each dead letter is a post that no classifier sees, so one is enough.
        expr: sum by (reason) (increase(atn_dead_letters_total[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Records went to the dead-letter topic as {{ $labels.reason }}."
          runbook: docs/runbook.md#atndeadletters

      - alert: AtnAttackSurge
        # The share of changed posts is twice that of the six hours before, is more than ordinary
        # typing explains, and rests on enough posts not to be chance.
        expr: |
          sum(rate(atn_records_out_total{outcome="changed"}[5m])) / sum(rate(atn_records_out_total[5m]))
            > 0.05
            > 2 * sum(rate(atn_records_out_total{outcome="changed"}[6h] offset 30m))
                / sum(rate(atn_records_out_total[6h] offset 30m))
          and sum(increase(atn_records_out_total{outcome="changed"}[5m])) > 100
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of posts are disguised, over twice the usual share."
          runbook: docs/runbook.md#atnattacksurge

      - alert: AtnDisguiseSurge
        # Needs ATN_INCLUDE_SIGNALS. Honest posts score near 0, so a much smaller share than above is news.
        expr: |
          sum(rate(atn_posts_disguised_total[5m])) / sum(rate(atn_records_out_total[5m]))
            > 0.001
            > 3 * sum(rate(atn_posts_disguised_total[6h] offset 30m))
                / sum(rate(atn_records_out_total[6h] offset 30m))
          and sum(increase(atn_posts_disguised_total[5m])) > 50
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of posts score as disguised, over three times the usual share."
          runbook: docs/runbook.md#atndisguisesurge

      - alert: AtnPostsNotNormalized
        # Posts with no text are ordinary (a photo), unless most are. The other outcomes should be rare.
        expr: |
          sum by (outcome) (rate(atn_records_out_total{outcome=~"error|too_long|too_large"}[5m]))
            / scalar(sum(rate(atn_records_out_total[5m]))) > 0.001
          or
          sum by (outcome) (rate(atn_records_out_total{outcome="no_text"}[5m]))
            / scalar(sum(rate(atn_records_out_total[5m]))) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of posts are forwarded as {{ $labels.outcome }}."
          runbook: docs/runbook.md#atnpostsnotnormalized

      - alert: AtnModelRefused
        expr: sum(increase(atn_model_reloads_total{result="refused"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: A new model file was refused. Workers keep the old model, but cannot restart on this file.
          runbook: docs/runbook.md#atnmodelrefused
