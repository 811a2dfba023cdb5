# A template for backfills, with the workers' settings: kubectl create job NAME --from=cronjob/atn-backfill
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - cron-job.yaml
# The rest of its pod is a worker's.
replacements:
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.securityContext}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.securityContext]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.volumes}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.volumes]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.containers.0.image}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.image]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.containers.0.env}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.env]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.containers.0.envFrom}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.envFrom]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.containers.0.securityContext}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.securityContext]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.containers.0.volumeMounts}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.volumeMounts]
        options: {create: true}
  - source: {kind: Deployment, name: atn-worker, fieldPath: spec.template.spec.containers.0.resources}
    targets:
      - select: {kind: CronJob, name: atn-backfill}
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.resources]
        options: {create: true}
