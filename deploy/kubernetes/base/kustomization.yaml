apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: adversarial-text-normalizer
    includeSelectors: true
resources:
  - worker.yaml
  - lag-exporter.yaml
  - disruption-budget.yaml
patches:
  - path: shared-pod.yaml
    target:
      kind: Deployment
# The map's name ends in a hash of its content, so a changed setting restarts the pods.
configMapGenerator:
  - name: atn-settings
    literals:
      - ATN_BROKERS=kafka:9092
      - ATN_INPUT_TOPIC=user-posts
      - ATN_OUTPUT_TOPIC=normalized-posts
      - ATN_DEAD_LETTER_TOPIC=user-posts-dead-letter
      - ATN_GROUP_ID=text-normalizer
      - ATN_LISTS=/etc/atn/lists
