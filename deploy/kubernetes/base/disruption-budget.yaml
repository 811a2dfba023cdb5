apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: atn-worker
spec:
  maxUnavailable: 1
  # While Kafka is down no worker is ready, and that must not block the drain of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/component: worker
