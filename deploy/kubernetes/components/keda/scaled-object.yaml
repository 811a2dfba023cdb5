apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: atn-worker
spec:
  scaleTargetRef:
    name: atn-worker
  # Two, so that one can die. KEDA never goes above the number of partitions.
  minReplicaCount: 2
  maxReplicaCount: 12
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # KEDA counts a lag that stands still once, when it first sees it. That must add no workers.
        scaleUp:
          stabilizationWindowSeconds: 60
        # Lag is near zero whenever workers keep up, so it cannot tell how many are spare.
        # Give them up one at a time.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    - type: kafka
      # One reading every 30 seconds. Two within a second would find that no offset moves.
      useCachedMetrics: true
      metadata:
        bootstrapServers: from-atn-settings
        consumerGroup: from-atn-settings
        # KEDA takes one topic or none, and with none it sums every topic that the group has offsets for.
        # This leaves out offsets that do not move, as those of a topic that is no longer an input.
        excludePersistentLag: "true"
        # Posts waiting for each worker: a few seconds of its work, and more than it holds between commits.
        lagThreshold: "100000"
        # As for the workers, a partition with no offset is behind by all that it holds.
        offsetResetPolicy: earliest
        # KEDA speaks the protocol of Kafka 1.0 unless told, and Kafka 4 needs that of 2.1 or later.
        version: 2.8.0
