apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: atn-kafka
spec:
  secretTargetRef:
    - {parameter: username, name: atn-kafka, key: username}
    - {parameter: password, name: atn-kafka, key: password}
    - {parameter: ca, name: atn-kafka, key: ca.crt}
