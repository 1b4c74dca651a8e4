"""Seeded, varied clusters of any size, as full manifests or as a snapshot.

python benchmarks/synthetic.py large.json --nodes 5000 --pods 150000 --tenants 1000 --pending-workloads 500
"""

from __future__ import annotations

import argparse
import random
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from ansible_collections.headroom.k8s.plugins.module_utils._io.compaction import compacted
from ansible_collections.headroom.k8s.plugins.module_utils._io.snapshots import write_snapshot
from ansible_collections.headroom.k8s.plugins.module_utils._model.cluster import Cluster
from ansible_collections.headroom.k8s.plugins.module_utils._model.kinds import ALL_KINDS, KIND_NAMED

Manifest = dict[str, Any]
CREATED = "2026-01-01T00:00:00Z"
ZONE, HOST, POOL = "topology.kubernetes.io/zone", "kubernetes.io/hostname", "platform.labhub.io/pool"
CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")


class Size(NamedTuple):
    nodes: int
    pods: int
    tenants: int
    pending_workloads: int
    pending_pods: int


def manifests(size: Size, seed: int = 1) -> Iterator[Manifest]:
    """Owners come before what they own."""
    return _Generator(size, seed).everything()


def write(size: Size, dest: Path, seed: int = 1) -> None:
    objects: dict[Any, list[Any]] = {kind: [] for kind in ALL_KINDS}
    for manifest in manifests(size, seed):
        kind = KIND_NAMED[manifest["kind"]]
        objects[kind].append(msgspec.convert(manifest, kind))
    write_snapshot(
        Cluster({kind: compacted(items) for kind, items in objects.items()}, taken_at=datetime(2026, 1, 2, tzinfo=UTC)),
        dest,
    )


class _Generator:
    def __init__(self, size: Size, seed: int) -> None:
        self.size, self.random = size, random.Random(seed)
        self.free_cpu: dict[str, int] = {}
        self.slots: Counter[str] = Counter()
        self.used: dict[str, Counter[str]] = defaultdict(Counter)

    def everything(self) -> Iterator[Manifest]:
        size = self.size
        namespaces = [f"tenant-{index:04}" for index in range(size.tenants)]
        for name in namespaces:
            yield self.object("v1", "Namespace", name, labels={"platform.labhub.io/tenant": name[7:]})
        yield from map(self.node, range(size.nodes))
        self.untainted = list(self.free_cpu)
        left, index = size.pods - size.pending_pods, 0
        while left:
            replicas = min(left, self.random.choice((1, 2, 2, 3, 3, 5, 8, 12, 20, 44)), size.nodes // 2 + 1)
            yield from self.workload(self.random.choice(namespaces), f"app-{index}", replicas, None)
            left, index = left - replicas, index + 1
        for index in range(size.pending_workloads):
            replicas = (size.pending_pods + index) // size.pending_workloads
            yield from self.workload(self.random.choice(namespaces), f"stuck-{index}", replicas, index)
        yield from map(self.quota, namespaces)

    def object(self, version: str, kind: str, name: str, namespace: str = "", **metadata: Any) -> Manifest:
        uid = str(uuid.UUID(int=self.random.getrandbits(128)))
        own = {"name": name, "uid": uid, "creationTimestamp": CREATED, **metadata}
        return {"apiVersion": version, "kind": kind, "metadata": own | ({"namespace": namespace} if namespace else {})}

    def node(self, index: int) -> Manifest:
        name, cores = f"node-{index:05}", self.random.choice((16, 16, 32))
        labels = {HOST: name, ZONE: f"zone-{index % 3}", "kubernetes.io/os": "linux"}
        batch = index % 25 == 24
        labels |= {POOL: "batch"} if batch else {POOL: "web"} if index % 2 else {}
        if not batch:
            self.free_cpu[name] = cores * 1000
        room = {"cpu": str(cores), "memory": f"{cores * 4}Gi", "pods": "110"}
        return self.object("v1", "Node", name, labels=labels) | {
            "spec": {"taints": [{"key": "dedicated", "value": "batch", "effect": "NoSchedule"}]} if batch else {},
            "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
        }

    def container(self, name: str, cpu: int, memory: int) -> Manifest:
        draw = self.random
        return {
            "name": name,
            "image": f"images.example.org/{name}:{draw.randrange(1, 9)}.{draw.randrange(40)}",
            "env": [{"name": f"SETTING_{n}", "value": f"{draw.getrandbits(64):x}"} for n in range(draw.randrange(8))],
            "ports": [{"containerPort": draw.randrange(1024, 9999), "protocol": "TCP"}],
            "resources": {
                "requests": {"cpu": f"{cpu}m", "memory": f"{memory}Mi"},
                "limits": {"memory": f"{memory * 2}Mi"},
            },
        }

    def pod_spec(self, name: str, stuck: int | None) -> tuple[Manifest, int, int]:
        draw, own = self.random, {"matchLabels": {"app": name}}
        cpu, memory = draw.randrange(20, 800, 10), draw.randrange(64, 2048, 16)
        spec: Manifest = {}
        match stuck if stuck is None else stuck % 5:
            case 0:
                spec["nodeSelector"] = {POOL: f"gpu-{stuck}"}
            case 1:
                cpu = draw.randrange(33_000, 64_000, 10)
            case 2:
                cpu = draw.randrange(31_000, 32_000, 10)
            case 3:
                spec["nodeSelector"] = {POOL: "batch"}
            case 4:
                memory = draw.randrange(127_000, 131_000)
        style = draw.random()
        if style < (0.1 if stuck is None else 0.3):
            term = {"topologyKey": HOST, "labelSelector": own}
            spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        elif style < (0.2 if stuck is None else 0.6):
            when = "ScheduleAnyway" if stuck is None else "DoNotSchedule"
            spec["topologySpreadConstraints"] = [
                {"maxSkew": 1, "topologyKey": ZONE, "whenUnsatisfiable": when, "labelSelector": own}
            ]
        spec["containers"] = [self.container(name, cpu, memory)]
        if stuck is None and draw.random() < 0.25:
            spec["containers"].append(self.container("proxy", 50, 64))
            cpu, memory = cpu + 50, memory + 64
        return spec, cpu, memory

    def workload(self, namespace: str, name: str, replicas: int, stuck: int | None) -> Iterator[Manifest]:
        spec, cpu, memory = self.pod_spec(name, stuck)
        labels = {"app": name, "app.kubernetes.io/part-of": f"product-{self.random.randrange(50)}"}
        ready = replicas if stuck is None else 0
        body = {
            "spec": {
                "replicas": replicas,
                "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": labels}, "spec": spec},
            },
            "status": {
                "replicas": replicas,
                "updatedReplicas": replicas,
                "readyReplicas": ready,
                "availableReplicas": ready,
            },
        }
        deployment = self.object("apps/v1", "Deployment", name, namespace, labels=labels) | body
        owned = {"labels": labels, "ownerReferences": _owned_by(deployment)}
        replica_set = (
            self.object("apps/v1", "ReplicaSet", f"{name}-{self.random.getrandbits(32):x}", namespace, **owned) | body
        )
        yield from (deployment, replica_set)
        if stuck is None and self.random.random() < 0.05:
            target = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}}
            yield self.object("autoscaling/v2", "HorizontalPodAutoscaler", name, namespace) | {
                "spec": target | {"maxReplicas": replicas * 3}
            }
        self.used[namespace].update(cpu=cpu * replicas, memory=memory * replicas)
        taken: set[str] = set()
        owned = {"labels": labels, "ownerReferences": _owned_by(replica_set)}
        for index in range(replicas):
            pod = self.object("v1", "Pod", f"{replica_set['metadata']['name']}-{index}", namespace, **owned)
            node = self.seat(cpu, taken) if stuck is None else None
            yield pod | {"spec": _stored(spec, node), "status": _running(spec) if node else _pending()}

    def seat(self, cpu: int, taken: set[str]) -> str:
        while True:
            node = max(self.random.choices(self.untainted, k=2), key=self.free_cpu.__getitem__)
            if node not in taken and self.free_cpu[node] >= cpu and self.slots[node] < 110:
                self.free_cpu[node] -= cpu
                self.slots[node] += 1
                taken.add(node)
                return node

    def quota(self, namespace: str) -> Manifest:
        cpu, memory = self.used[namespace]["cpu"], self.used[namespace]["memory"]
        hard = {"requests.cpu": str(cpu * 13 // 10_000 + 1), "requests.memory": f"{memory * 13 // 10_240 + 1}Gi"}
        used = {"requests.cpu": f"{cpu}m", "requests.memory": f"{memory}Mi"}
        return self.object("v1", "ResourceQuota", "quota", namespace) | {
            "spec": {"hard": hard},
            "status": {"hard": hard, "used": used},
        }


def _owned_by(owner: Manifest) -> list[Manifest]:
    metadata = owner["metadata"]
    return [
        {
            "apiVersion": "apps/v1",
            "kind": owner["kind"],
            "name": metadata["name"],
            "uid": metadata["uid"],
            "controller": True,
        }
    ]


def _stored(spec: Manifest, node: str | None) -> Manifest:
    tolerations = [
        {"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
        for key in ("not-ready", "unreachable")
    ]
    added = {"tolerations": tolerations, "priority": 0, "schedulerName": "default-scheduler", "restartPolicy": "Always"}
    return spec | added | ({"nodeName": node} if node else {})


def _running(spec: Manifest) -> Manifest:
    state = {"ready": True, "started": True, "restartCount": 0, "state": {"running": {"startedAt": CREATED}}}
    return {
        "phase": "Running",
        "qosClass": "Burstable",
        "startTime": CREATED,
        "conditions": [{"type": name, "status": "True", "lastTransitionTime": CREATED} for name in CONDITIONS],
        "containerStatuses": [
            {"name": one["name"], "image": one["image"], "imageID": "", **state} for one in spec["containers"]
        ],
    }


def _pending() -> Manifest:
    unplaced = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "lastTransitionTime": CREATED}
    return {"phase": "Pending", "qosClass": "Burstable", "conditions": [unplaced]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Write a snapshot of a synthetic cluster in which 5% of the pods are Pending."
    )
    parser.add_argument("dest", type=Path)
    for option, default in (("nodes", 500), ("pods", 15_000), ("tenants", 100), ("pending-workloads", 50), ("seed", 1)):
        parser.add_argument(f"--{option}", type=int, default=default)
    given = parser.parse_args()
    write(
        Size(given.nodes, given.pods, given.tenants, given.pending_workloads, given.pods // 20), given.dest, given.seed
    )
