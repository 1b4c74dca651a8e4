"""A real control plane for a test or a benchmark."""

import json
import subprocess
from contextlib import contextmanager
from functools import cached_property

import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.libraries import msgspec
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import access, lifecycle
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import folder as folders
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import nodes as virtual_nodes
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.client import Client
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.request import node_group
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.settings import NodeGroup, Tuning


class Cluster:
    def __init__(self, folder, kubectl_path):
        self.dir = folder
        self.kubeconfig = folder / "kubeconfig"
        self.kubectl_path = kubectl_path

    @property
    def port(self):
        return folders.load(self.dir).port

    @cached_property
    def api(self):
        from ansible_collections.headroom.k8s.plugins.module_utils._io.connection import connect

        return connect(kubeconfig=self.kubeconfig)

    def kubectl(self, *args, stdin=None, check=True):
        """Its output, asserting success. With `check=False`, the CompletedProcess."""
        command = [self.kubectl_path, "--kubeconfig", self.kubeconfig, "--cache-dir", self.dir / "run" / "kubectl"]
        done = subprocess.run(
            [*command, *map(str, args)], input=stdin or "", capture_output=True, text=True, timeout=300
        )
        if not check:
            return done
        assert done.returncode == 0, f"kubectl {' '.join(map(str, args))}: {done.stderr}"
        return done.stdout

    def get(self, *args):
        """`kubectl get ARGS -o json`, parsed."""
        return json.loads(self.kubectl("get", *args, "--output=json"))

    def apply(self, *manifests):
        """Dicts or YAML texts. Namespaces go first, so that the pods beside them are not refused."""
        documents = [d for m in manifests for d in (yaml.safe_load_all(m) if isinstance(m, str) else [m]) if d]
        for document in documents:
            if document["kind"] == "Namespace":
                self.add_namespace(document["metadata"]["name"])
        batch = json.dumps({"apiVersion": "v1", "kind": "List", "items": documents})
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename=-", stdin=batch)

    def add_namespace(self, name, labels=None):
        """With its default service account, without which pods are refused."""
        client, path = Client(self.dir, self.port), f"/api/v1/namespaces/{name}"
        client.apply(
            path, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}}
        )
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        client.apply(f"{path}/serviceaccounts/default", account)
        return name

    def add_node(self, name, *, wait=True, **options):
        """A virtual node with the options of `NodeGroup`. Pass `wait=False` where no agent runs."""
        client, group = Client(self.dir, self.port), node_group(options)
        virtual_nodes.declare(client, name, group)
        if wait:
            wait_for(lambda: not virtual_nodes.unsettled(client, {name: group}), timeout=60, what=f"node {name}")
        return name

    def kubeconfig_for(self, namespace, service_account):
        """Creates the account if it is missing, with no rights."""
        client, path = Client(self.dir, self.port), f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}"
        client.apply(path, {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": service_account}})
        token = client.call("POST", f"{path}/token", {"spec": {"expirationSeconds": 7200}})["status"]["token"]
        target = self.dir / "run" / f"{namespace}.{service_account}.kubeconfig"
        target.write_text(access.render(self.dir, self.port, service_account, token))
        return target

    def stop(self):
        lifecycle.stop(self.dir)


@contextmanager
def sandbox_cluster(folder, nodes=3, **tuning):
    """`nodes` is a count of 8-core nodes, or a list of dicts with the options of `NodeGroup`."""
    groups = [NodeGroup(count=nodes)] if isinstance(nodes, int) else [node_group(options) for options in nodes]
    try:
        sandbox = lifecycle.start(folder, nodes=groups, tuning=msgspec.convert({"fsync": False, **tuning}, Tuning))
        yield Cluster(sandbox.dir, sandbox.kubectl)
    finally:
        lifecycle.remove(folder)
