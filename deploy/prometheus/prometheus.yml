# For docker-compose.yml. On Kubernetes, the PodMonitor finds the same targets.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: atn-worker
    # Docker's DNS answers with one address for each replica, so --scale needs no change here.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 6066
        refresh_interval: 10s
  - job_name: atn-lag
    static_configs:
      - targets: ["lag:6066"]
