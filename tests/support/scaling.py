"""Manifests for the tests of autoscaling and rebalancing."""

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def manifest(version, kind, name, namespace="default", metadata=None, **body):
    own = {"name": name, "namespace": namespace, **(metadata or {})}
    return {"apiVersion": version, "kind": kind, "metadata": own, **body}


def node(name, cpu="4", labels=None, taints=(), **status):
    room = {"cpu": cpu, "memory": "16Gi", "pods": "110"}
    metadata = {"labels": {HOST: name, **(labels or {})}}
    return manifest(
        "v1", "Node", name, "", metadata, spec={"taints": list(taints)}, status={"allocatable": room, **status}
    )


def container(name="app", **requests):
    return {"name": name, "image": f"{name}:1", "resources": {"requests": requests}}


def workload(name, replicas, cpu="100m", kind="Deployment", namespace="default", annotations=None, **pod_spec):
    labels = {"app": name}
    spec = {"containers": [container(cpu=cpu, memory="64Mi")], **pod_spec}
    template = {"metadata": {"labels": labels, "annotations": annotations or {}}, "spec": spec}
    body = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}
    return manifest("apps/v1", kind, name, namespace, spec=body)


def running(name, seats, kind="ReplicaSet", **options):
    """A controller and its Ready pods, as a dump has them. `seats` is {node: pods}; the node "" is Pending."""
    nodes = [seat for seat, count in seats.items() for _ in range(count)]
    owner = workload(name, len(nodes), kind=kind, **options)
    template, namespace = owner["spec"]["template"], owner["metadata"]["namespace"]
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True}
    metadata = {**template["metadata"], "ownerReferences": [reference]}
    return [
        owner,
        *(
            manifest("v1", "Pod", f"{name}-{index}", namespace, metadata, spec={**template["spec"], "nodeName": seat})
            | {"status": READY if seat else {"phase": "Pending"}}
            for index, seat in enumerate(nodes)
        ),
    ]


def utilization(percent, resource="cpu"):
    target = {"type": "Utilization", "averageUtilization": percent}
    return {"type": "Resource", "resource": {"name": resource, "target": target}}


def hpa(name, *metrics, most=10, kind="Deployment", namespace="default", **spec):
    body = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": kind, "name": name}, "maxReplicas": most, **spec}
    return manifest(
        "autoscaling/v2", "HorizontalPodAutoscaler", name, namespace, spec={"metrics": list(metrics), **body}
    )


def quota(hard, namespace="default"):
    return manifest("v1", "ResourceQuota", "budget", namespace, spec={"hard": hard})


def budget(name, namespace="default", **spec):
    body = {"selector": {"matchLabels": {"app": name}}, **spec}
    return manifest("policy/v1", "PodDisruptionBudget", name, namespace, spec=body)


def policy(evictor=None, top=None, **strategies):
    """v1alpha2, from strategy names and their arguments."""
    configs = [{"name": name, "args": args} for name, args in {"DefaultEvictor": evictor, **strategies}.items()]
    profile = {"name": "test", "pluginConfig": configs, "plugins": {"balance": {"enabled": list(strategies)}}}
    return {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [profile], **(top or {})}


def term(app, key=HOST):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}


def spread(app, key=ZONE, when="DoNotSchedule", skew=1):
    return {**term(app, key), "maxSkew": skew, "whenUnsatisfiable": when}


def labelled(key, *values):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": list(values)}]}
