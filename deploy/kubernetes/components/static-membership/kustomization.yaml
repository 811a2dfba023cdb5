# Makes the workers a StatefulSet, whose pods keep their names and so their places in the group.
# A restart then moves no partition. List it after the component keda.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment, name: atn-worker}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: StatefulSet}
      - {op: remove, path: /spec/strategy}
      - {op: add, path: /spec/serviceName, value: atn-worker}
      # New pods start together. An update still replaces one at a time.
      - {op: add, path: /spec/podManagementPolicy, value: Parallel}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: ATN_GROUP_INSTANCE_ID, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      # A pod must be back within this, its drain and the pull of a new image included.
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: ATN_SESSION_TIMEOUT, value: "90"}
  - target: {kind: ScaledObject}
    patch: |
      - {op: add, path: /spec/scaleTargetRef/kind, value: StatefulSet}
