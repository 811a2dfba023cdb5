# Has the Prometheus Operator scrape the workers and the lag exporter.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pod-monitor.yaml
