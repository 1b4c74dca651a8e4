"""Stage a made-up multi-tenant cluster on a sandbox, and write its report. Usage: demo.py [FOLDER]"""

from __future__ import annotations

import csv
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from ansible_collections.headroom.k8s.plugins.module_utils._io.api import Api
from ansible_collections.headroom.k8s.plugins.module_utils._io.connection import connect
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.meta import OWNER_ANNOTATION, TENANT_LABEL
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import lifecycle
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.settings import NodeGroup

POOL = "platform.labhub.io/pool"
DAYS, SAMPLE_SECONDS = 14, 600


class App(NamedTuple):
    tenant: str
    name: str
    replicas: int
    cpu: float  # cores requested
    memory: float  # GiB requested
    cpu_use: float  # shares of the requests
    memory_use: float
    state: str = "running"
    pool: str = "general"
    exists: int | None = None  # pods, where the quota refuses some


QUOTAS = {
    "checkout": (18, 48),
    "search": (16, 64),
    "analytics": (24, 96),
    "ml": (16, 64),
    "media": (7, 24),
    "portal": (4, 8),
}
APPS = (
    App("checkout", "api", 6, 1.5, 3, 0.6, 0.7),
    App("checkout", "payments", 3, 1, 2, 0.3, 0.5),
    App("search", "query", 4, 1.5, 6, 0.7, 0.8),
    App("search", "indexer", 2, 1, 4, 0.8, 0.98, state="oom_killed"),
    App("analytics", "warehouse", 3, 4, 16, 0.12, 0.3, pool="highmem"),
    App("analytics", "dashboards", 3, 1, 2, 0.1, 0.35),
    App("ml", "features", 2, 2, 12, 0.4, 0.6, pool="highmem"),
    App("ml", "training", 2, 2, 8, 0, 0, pool="gpu"),
    App("media", "transcoder", 5, 2, 4, 0.7, 0.75, exists=3),
    App("portal", "web", 3, 0.25, 0.5, 1.6, 0.7),
)


def tenant_objects(tenant: str, cpu: int, memory: int) -> list[dict[str, Any]]:
    identity = {"labels": {TENANT_LABEL: tenant}, "annotations": {OWNER_ANNOTATION: f"{tenant}-team@example.org"}}
    hard = {"requests.cpu": str(cpu), "requests.memory": f"{memory}Gi"}
    metadata = {"name": f"{tenant}-quota", "namespace": tenant}
    return [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": tenant, **identity}},
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}},
    ]


def deployment(app: App) -> dict[str, Any]:
    memory, labels = f"{round(app.memory * 1024)}Mi", {"app": app.name}
    resources = {"requests": {"cpu": str(app.cpu), "memory": memory}, "limits": {"memory": memory}}
    staging = {"state": app.state, "cpu-usage": f"{app.cpu_use:.0%}", "memory-usage": f"{app.memory_use:.0%}"}
    template = {
        "metadata": {"labels": labels, "annotations": {f"headroom.k8s/{key}": it for key, it in staging.items()}},
        "spec": {
            "nodeSelector": {POOL: app.pool},
            "containers": [{"name": "app", "image": f"example.org/{app.name}:1", "resources": resources}],
        },
    }
    spec = {"replicas": app.replicas, "selector": {"matchLabels": labels}, "template": template}
    metadata = {"name": app.name, "namespace": app.tenant}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def autoscaler(app: App, most: int) -> dict[str, Any]:
    target = {"type": "Utilization", "averageUtilization": round(app.cpu_use * 100)}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": app.name},
        "minReplicas": app.replicas,
        "maxReplicas": most,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    }
    metadata = {"name": app.name, "namespace": app.tenant}
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": metadata, "spec": spec}


def stage(api: Api) -> None:
    for tenant, quota in QUOTAS.items():
        for manifest in tenant_objects(tenant, *quota):
            api.apply(manifest)

    def can_admit(tenant: str) -> bool:
        quota = api.get(f"/api/v1/namespaces/{tenant}/resourcequotas/{tenant}-quota") or {}
        return bool(quota["status"].get("used") and api.get(f"/api/v1/namespaces/{tenant}/serviceaccounts/default"))

    wait_for(lambda: all(map(can_admit, QUOTAS)), timeout=120, what="the namespaces")
    for app in APPS:
        api.apply(deployment(app))

    def settled() -> bool:
        pods = [pod for pod in api.items(Pod) if pod.namespace in QUOTAS]
        decided = (pod.status.container_statuses or (not pod.spec.node_name and pod.status.conditions) for pod in pods)
        return len(pods) == sum(app.exists or app.replicas for app in APPS) and all(decided)

    wait_for(settled, timeout=120, what="the pods")
    api.apply(autoscaler(APPS[0], 20))
    api.apply(autoscaler(APPS[2], 6))


def write_usage(path: Path) -> None:
    """A daily wave with noise, for each pod that runs."""
    noise, end = random.Random(1), int(time.time()) // 86400 * 86400
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("timestamp", "namespace", "workload", "container", "pod", "cpu_cores", "memory_bytes"))
        for moment in range(end - DAYS * 86400, end, SAMPLE_SECONDS):
            wave = math.sin(2 * math.pi * moment / 86400)
            for app in (app for app in APPS if app.cpu_use):
                for replica in range(app.exists or app.replicas):
                    cpu = app.cpu * app.cpu_use * (0.8 + 0.3 * wave) * noise.uniform(0.85, 1.15)
                    memory = app.memory * 2**30 * app.memory_use * (0.95 + 0.03 * wave) * noise.uniform(0.98, 1.02)
                    pod = f"{app.name}-{replica}"
                    writer.writerow((moment, app.tenant, app.name, "app", pod, round(cpu, 4), round(memory)))


def main(folder: Path) -> int:
    nodes = [
        NodeGroup(count=5, prefix="general", cpu="8", memory="32Gi", labels={POOL: "general"}, system_cpu="300m"),
        NodeGroup(count=2, prefix="highmem", cpu="16", memory="96Gi", labels={POOL: "highmem"}, system_cpu="300m"),
    ]
    with tempfile.TemporaryDirectory(prefix="headroom-demo-") as scratch:
        sandbox, usage = Path(scratch, "sandbox"), Path(scratch, "usage.csv")
        try:
            print("Staging a simulated cluster on a sandbox...", flush=True)
            kubeconfig = lifecycle.start(sandbox, nodes=nodes, bin_dir=None).kubeconfig
            stage(connect(kubeconfig))
            write_usage(usage)
            variables = {"kubeconfig": kubeconfig, "usage": usage, "report_dir": folder.absolute(), "pool_label": POOL}
            page = {"title": "Demo cluster", "simulated": True, "total_cost": 1850}
            command = [Path(sys.executable).with_name("ansible-playbook"), "headroom.k8s.report"]
            return subprocess.call([*command, "--extra-vars", json.dumps(variables | page, default=str)])
        finally:
            lifecycle.remove(sandbox)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else "demo")))
