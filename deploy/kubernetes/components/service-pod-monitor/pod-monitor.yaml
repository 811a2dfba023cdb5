apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: atn-service
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: adversarial-text-normalizer
      app.kubernetes.io/component: service
  jobLabel: app.kubernetes.io/component
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 15s}
