"""Every overlay applies to a real API server, and its pods are admitted under the level `restricted`.

`make cluster` runs this, with the tools that it needs. No node joins, so no container runs.
"""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.support.kafka import HOST, free_port
from tests.support.worker import wait_for

KUBERNETES = Path(__file__).parents[2] / "deploy/kubernetes"
# They stand for the operators' own definitions, whose schemas validate_schemas.py applies.
CUSTOM_KINDS = {"ScaledObject": "keda.sh/v1alpha1", "TriggerAuthentication": "keda.sh/v1alpha1"}
CUSTOM_KINDS |= {"PodMonitor": "monitoring.coreos.com/v1"}
NAMESPACE = "moderation"


def definition(kind, api_version):
    group, version = api_version.split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    folder, token = tmp_path_factory.mktemp("cluster"), secrets.token_hex()
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", folder / "key"], check=True, capture_output=True)
    store, peers, port = f"http://{HOST}:{free_port()}", f"http://{HOST}:{free_port()}", free_port()
    servers = {
        "etcd": [
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peers}",
        ],
        "kube-apiserver": [
            *(f"--etcd-servers={store}", f"--bind-address={HOST}", f"--secure-port={port}"),
            *(f"--advertise-address={HOST}", "--endpoint-reconciler-type=none", "--cert-dir=."),
            *("--token-auth-file=tokens", "--service-cluster-ip-range=10.0.0.0/24"),
            *("--service-account-key-file=key", "--service-account-signing-key-file=key"),
            f"--service-account-issuer=https://{HOST}:{port}",
        ],
    }

    def kubectl(*arguments, given=(), check=True):
        login = [
            f"--server=https://{HOST}:{port}",
            f"--token={token}",
            "--certificate-authority=apiserver.crt",
        ]
        done = subprocess.run(
            ["kubectl", *login, f"--namespace={NAMESPACE}", "--warnings-as-errors", *arguments],
            # Nothing of the developer's, so that no cluster of theirs is ever reached.
            env={"PATH": os.environ["PATH"], "HOME": str(folder)},
            cwd=folder,
            input=yaml.safe_dump_all(given),
            capture_output=True,
            text=True,
        )
        assert not (check and done.returncode), done.stderr
        return done

    with ExitStack() as cleanup:
        for name, flags in servers.items():
            server = cleanup.enter_context(subprocess.Popen([name, *flags], cwd=folder))
            cleanup.callback(server.kill)
        wait_for(lambda: kubectl("get", "--raw=/readyz", check=False).returncode == 0, "the API server")
        kubectl("create", "-f-", given=[definition(*each) for each in CUSTOM_KINDS.items()])
        kubectl("wait", "--for=condition=established", "crd", "--all")
        kubectl("create", "namespace", NAMESPACE)
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        kubectl("label", "namespace", NAMESPACE, *levels)
        kubectl("create", "serviceaccount", "default")
        yield kubectl


def pod_of(template):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": template["spec"]}


@pytest.mark.parametrize("overlay", [".", "production", "production-static", "service"])
def test_an_overlay_applies_and_only_its_confinement_gets_its_pods_admitted(kubectl, overlay):
    applied = json.loads(kubectl("apply", "-k", KUBERNETES / overlay, "--output=json").stdout)["items"]
    specs = [each.get("spec", {}).get("jobTemplate", each).get("spec", {}) for each in applied]
    pods = [pod_of(spec["template"]) for spec in specs if "template" in spec]
    assert pods
    for pod in pods:
        kubectl("create", "--dry-run=server", "-f-", given=[pod])
        del pod["spec"]["securityContext"]
        refusal = kubectl("create", "--dry-run=server", "-f-", given=[pod], check=False).stderr
        assert 'violates PodSecurity "restricted' in refusal
    kubectl("delete", "-k", KUBERNETES / overlay)
