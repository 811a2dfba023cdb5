# Reports lag when the workers cannot, because they are all dead or frozen.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: atn-lag
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: lag-exporter
  template:
    metadata:
      labels:
        app.kubernetes.io/component: lag-exporter
    spec:
      containers:
        - name: atn
          image: adversarial-text-normalizer
          args: [lag, --serve]
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:
            requests: {cpu: 20m, memory: 96Mi}
            limits: {memory: 256Mi}
