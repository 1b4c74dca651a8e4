"""The Node objects that a sandbox declares, and their system pods."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from .._model.errors import InputError
from .._model.libraries import msgspec
from .._model.quantity import QuantityError, to_milli
from .client import Client, Manifest
from .settings import VIRTUAL_LABEL, NodeGroup

MAX_NODES = 5000
NAME = re.compile(r"[a-z0-9]([-.a-z0-9]{0,61}[a-z0-9])?")
SYSTEM_PODS = "/api/v1/namespaces/kube-system/pods"


def by_name(groups: Sequence[NodeGroup]) -> dict[str, NodeGroup]:
    """Groups with the same prefix number their nodes on from one another."""
    if any(group.count < 0 for group in groups) or sum(len(g.names) or g.count for g in groups) > MAX_NODES:
        raise InputError(f"A sandbox has from 0 to {MAX_NODES:,} nodes.")
    nodes: dict[str, NodeGroup] = {}
    numbered: Counter[str] = Counter()
    for group in groups:
        _check_amounts(group)
        names = group.names
        if not names:
            names = tuple(f"{group.prefix}-{numbered[group.prefix] + n}" for n in range(1, group.count + 1))
            numbered[group.prefix] += group.count
        for name in names:
            if not NAME.fullmatch(name):
                raise InputError(f"{name[:80]!r} cannot name a node. Use up to 63 of a-z, 0-9, '-' and '.'.")
            if name in nodes:
                raise InputError(f"Two of the sandbox's nodes are named {name}.")
            nodes[name] = msgspec.structs.replace(group, count=1, names=())
    return nodes


def _check_amounts(group: NodeGroup) -> None:
    amounts = {"cpu": group.cpu, "memory": group.memory, "pods": str(group.pods), "system_cpu": group.system_cpu or "0"}
    for resource, amount in (amounts | group.resources).items():
        try:
            if to_milli(amount) < 0:
                raise QuantityError(f"{amount} is negative")
        except QuantityError as error:
            raise InputError(f"The {resource} of the sandbox's nodes is wrong: {error}.") from error


def manifest(name: str, group: NodeGroup) -> Manifest:
    """It has no address, so that the API server has nothing to dial."""
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}
    room = {"cpu": group.cpu, "memory": group.memory, "pods": str(group.pods), "ephemeral-storage": "100Gi"}
    room |= group.resources
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {**labels, **group.labels, VIRTUAL_LABEL: "true"}},
        "spec": {"taints": msgspec.to_builtins(group.taints)} if group.taints else {},
        "status": {"capacity": room, "allocatable": room},
    }


def declare(client: Client, name: str, group: NodeGroup) -> None:
    wanted = manifest(name, group)
    node = client.apply(f"/api/v1/nodes/{name}", wanted)
    client.apply(f"/api/v1/nodes/{name}/status", wanted)
    client.delete(f"{SYSTEM_PODS}/system-{name}")
    if group.system_cpu:
        client.call("POST", SYSTEM_PODS, _system_pod(name, node["metadata"]["uid"], group.system_cpu))


def remove(client: Client, name: str) -> None:
    client.delete(f"/api/v1/nodes/{name}")


def unsettled(client: Client, nodes: dict[str, NodeGroup]) -> list[str]:
    """The nodes and system pods that the agent has yet to take up."""
    objects = client.call("GET", "/api/v1/nodes")["items"] + client.call("GET", SYSTEM_PODS)["items"]
    ours = {*nodes, *(f"system-{name}" for name in nodes)}
    waiting = (item["metadata"]["name"] for item in objects if not item["status"].get("conditions"))
    return [name for name in waiting if name in ours]


def _system_pod(node: str, node_uid: str, cpu: str) -> Manifest:
    """A mirror pod, as kube-proxy is on managed clusters: it takes room, and nothing moves it."""
    container = {"name": "system", "image": "virtual/system", "resources": {"requests": {"cpu": cpu}}}
    return {
        "metadata": {
            "name": f"system-{node}",
            "annotations": {"kubernetes.io/config.mirror": node_uid, "kubernetes.io/config.source": "file"},
            "ownerReferences": [
                {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node_uid, "controller": True}
            ],
        },
        "spec": {
            "nodeName": node,
            "priorityClassName": "system-node-critical",
            "tolerations": [{"operator": "Exists"}],
            "containers": [container],
        },
    }
