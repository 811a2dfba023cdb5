# The HTTP service on its own. It needs no Kafka, and nothing from the other folders.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: adversarial-text-normalizer
      app.kubernetes.io/component: service
    includeSelectors: true
resources:
  - service.yaml
configMapGenerator:
  - name: atn-service-settings
    literals:
      - ATN_HTTP_HOST=0.0.0.0
      - ATN_TEXT_FIELDS=text
