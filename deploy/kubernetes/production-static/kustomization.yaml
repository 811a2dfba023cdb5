# The production example, with workers that restart without a rebalance.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../production
components:
  - ../components/static-membership
