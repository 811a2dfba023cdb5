apiVersion: batch/v1
kind: CronJob
metadata:
  name: atn-backfill
spec:
  # It never runs by itself.
  suspend: true
  schedule: "@yearly"
  jobTemplate:
    spec:
      template:
        spec:
          # The same command goes on where it was stopped.
          restartPolicy: OnFailure
          automountServiceAccountToken: false
          enableServiceLinks: false
          containers:
            - name: atn
              args: [backfill, --from, 1h]
