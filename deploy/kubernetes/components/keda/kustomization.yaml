# Scales the workers on lag. Needs KEDA in the cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - scaled-object.yaml
patches:
  # KEDA owns the number of replicas. A fixed one would undo its work at every apply.
  - target: {kind: Deployment, name: atn-worker}
    patch: |
      - {op: remove, path: /spec/replicas}
# KEDA watches the same brokers and group as the workers.
replacements:
  - source: {kind: ConfigMap, name: atn-settings, fieldPath: data.ATN_BROKERS}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.bootstrapServers]
  - source: {kind: ConfigMap, name: atn-settings, fieldPath: data.ATN_GROUP_ID}
    targets:
      - select: {kind: ScaledObject}
        fieldPaths: [spec.triggers.0.metadata.consumerGroup]
