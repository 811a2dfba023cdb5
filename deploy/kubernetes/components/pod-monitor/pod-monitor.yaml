apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: atn
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: adversarial-text-normalizer
  jobLabel: app.kubernetes.io/component
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 15s}
