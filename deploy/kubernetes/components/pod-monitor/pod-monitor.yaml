apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: atn
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: adversarial-text-normalizer
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [worker, lag-exporter]}
  jobLabel: app.kubernetes.io/component
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 15s}
