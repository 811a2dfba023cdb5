apiVersion: 1
providers:
  - name: normalizer
    type: file
    options:
      path: /etc/grafana/dashboards
