"""Manifests for triage's tests, as short as people write them by hand."""

from datetime import UTC, datetime, timedelta

from ansible_collections.headroom.k8s.plugins.module_utils._io.dumps import cluster_from_manifests
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.triage import Scope, triage

HOST = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
GROUPS = dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "apps/v1")
GROUPS |= dict.fromkeys(("Job", "CronJob"), "batch/v1")


def ago(seconds):
    return (datetime.now(UTC) - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def manifest(kind, name, *, namespace="red", owner=None, age=None, labels=None, meta=None, **body):
    metadata = {"name": name, "labels": labels or {}, **({"namespace": namespace} if namespace else {}), **(meta or {})}
    if owner:
        owner_kind, owner_name = owner.split("/")
        reference = {"apiVersion": GROUPS.get(owner_kind, "example.org/v1"), "kind": owner_kind, "name": owner_name}
        metadata["ownerReferences"] = [{**reference, "controller": True, "uid": owner_name}]
    if age is not None:
        metadata["creationTimestamp"] = ago(age)
    return {"apiVersion": GROUPS.get(kind, "v1"), "kind": kind, "metadata": metadata, **body}


def node(name, cpu=4, labels=None, *, taint=None, cordoned=False, ready="True", **more):
    spec = {"unschedulable": cordoned, "taints": [{"key": taint, "effect": "NoSchedule"}] if taint else []}
    if cordoned:
        spec["taints"].append({"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"})
    status = {"allocatable": {"cpu": cpu, "memory": "16Gi", "pods": 110}, "conditions": [condition("Ready", ready)]}
    return manifest(
        "Node", name, namespace=None, labels={HOST: name, **(labels or {})}, spec=spec, status=status, **more
    )


def condition(type_, status="True", reason="", message="", age=None):
    moment = {} if age is None else {"lastTransitionTime": ago(age)}
    return {"type": type_, "status": status, "reason": reason, "message": message, **moment}


def pod_spec(cpu=1, **spec):
    return {"containers": [{"name": "app", "image": "app:1", "resources": {"requests": {"cpu": cpu}}}], **spec}


def pod(name, status, cpu=1, spec=None, labels=None, **options):
    labels = labels or {"app": name.partition("-")[0]}
    return manifest("Pod", name, spec=pod_spec(cpu, **(spec or {})), status=status, labels=labels, **options)


def running(name, on, cpu=1, spec=None, **options):
    status = {"phase": "Running", "conditions": [condition("Ready")]}
    return pod(name, status, cpu, {"nodeName": on, **(spec or {})}, **options)


def pending(name, cpu=1, spec=None, *, said="0/1 nodes are available.", **options):
    conditions = [condition("PodScheduled", "False", "Unschedulable", said)] if said else []
    return pod(name, {"phase": "Pending", "conditions": conditions}, cpu, spec, **options)


def replicas(count, cpu=1, spec=None, **options):
    """Pending pods of a ReplicaSet `web` that is not in the input."""
    return [pending(f"web-{index}", cpu, spec, owner="ReplicaSet/web", **options) for index in range(count)]


def workload(kind, name, count=1, cpu=1, *, pod=None, spec=None, **options):
    labels = {"app": name.partition("-")[0]}
    template = {"metadata": {"labels": labels}, "spec": pod_spec(cpu, **(pod or {}))}
    sized = {} if kind in ("Job", "DaemonSet") else {"replicas": count}
    selector = {} if kind == "Job" else {"selector": {"matchLabels": labels}}
    return manifest(kind, name, spec={**sized, **selector, "template": template, **(spec or {})}, **options)


def quota(hard, **options):
    return manifest("ResourceQuota", "budget", spec={"hard": hard}, **options)


def event(about, reason, message, age=5, **more):
    kind, name = about.split("/")
    involved = {"kind": kind, "name": name, "namespace": "red"}
    body = {"type": "Warning", "reason": reason, "message": message, "lastTimestamp": ago(age), **more}
    return manifest("Event", f"{name}.{reason}.{age}".lower(), involvedObject=involved, **body)


def apart(key=HOST):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": "web"}}}
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


def spread(key=ZONE):
    rule = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [{**rule, "labelSelector": {"matchLabels": {"app": "web"}}}]}


def triaged(*objects, **scope):
    flat = [item for one in objects for item in (one if isinstance(one, list) else [one])]
    return triage(cluster_from_manifests(flat), Scope(**scope))


def only_finding(*objects):
    (finding,) = triaged(*objects).findings
    return finding


def rollout(*, new_cpu=1, **options):
    """Three old pods are Ready, and the new set wants its first."""

    def revision(number):
        return {"annotations": {"deployment.kubernetes.io/revision": number}}

    return [
        workload("Deployment", "web", 3, new_cpu, meta=revision("2"), **options),
        workload("ReplicaSet", "web-old", 3, owner="Deployment/web", meta=revision("1")),
        workload("ReplicaSet", "web-new", 1, new_cpu, owner="Deployment/web", meta=revision("2")),
        *(running(f"web-old-{n}", "a", owner="ReplicaSet/web-old") for n in range(3)),
    ]
