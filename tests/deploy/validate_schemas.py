"""Holds the manifests on standard input to the schemas of Kubernetes, KEDA and the Prometheus Operator.

.ci/check-deploy runs it in the environment of its tools. An unknown field is an error.
"""

import sys

import kubernetes_validate
import yaml
from cloudcoil.models.keda import v1alpha1 as keda
from cloudcoil.models.prometheus_operator import v1 as monitoring

KUBERNETES = "1.37"
CUSTOM_GROUPS = {"keda.sh/v1alpha1": keda, "monitoring.coreos.com/v1": monitoring}

manifests = list(yaml.safe_load_all(sys.stdin))
if not manifests:
    sys.exit("There are no manifests on standard input")
for manifest in manifests:
    if group := CUSTOM_GROUPS.get(manifest["apiVersion"]):
        getattr(group, manifest["kind"]).model_validate(manifest, extra="forbid")
    else:
        kubernetes_validate.validate(manifest, KUBERNETES, strict=True)
    print(f"valid: {manifest['kind']} {manifest['metadata']['name']}")
