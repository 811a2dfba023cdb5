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
        # Lag is near zero whenever workers keep up, so it cannot tell how many are spare.
        # Give them up one at a time.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: from-atn-settings
        # With no topic named, KEDA sums the lag of every topic that the group has offsets for.
        consumerGroup: from-atn-settings
        # Posts waiting for each worker: a few seconds of its work, and more than it holds between commits.
        lagThreshold: "100000"
        # As for the workers, a partition with no offset is behind by all that it holds.
        offsetResetPolicy: earliest
        # KEDA speaks the protocol of Kafka 1.0 unless told, and Kafka 4 needs that of 2.1 or later.
        version: 2.8.0
