"""Predicted replica counts against the real HPA controller, on seeded random loads. HEADROOM_LONG=1 runs many."""

import os
import random
import re
from collections import Counter

from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.autoscalers import HorizontalPodAutoscaler
from ansible_collections.headroom.k8s.plugins.module_utils._model.libraries import msgspec
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._rules.autoscaling.outlook import (
    AUTOSCALING_KINDS,
    autoscaling_outlook,
)
from ansible_collections.headroom.k8s.plugins.module_utils._rules.scheduling.state import Placement
from support import scaling as make

ROUNDS = 8 if os.environ.get("HEADROOM_LONG") else 1
CASES_A_ROUND = 40


def random_metric(draw):
    cpu = make.utilization(draw.choice([30, 50, 80, 120]))
    average = {"name": "cpu", "target": {"type": "AverageValue", "averageValue": f"{draw.randint(20, 150)}m"}}
    return draw.choice(
        [
            cpu,
            cpu,
            make.utilization(draw.randint(40, 90), "memory"),
            {"type": "Resource", "resource": average},
            {"type": "ContainerResource", "containerResource": cpu["resource"] | {"container": "app"}},
        ]
    )


def random_rules(draw):
    policies = [
        {"type": "Pods", "value": draw.randint(1, 5), "periodSeconds": 60},
        {"type": "Percent", "value": draw.randint(10, 90), "periodSeconds": 60},
    ]
    chosen = {"policies": draw.sample(policies, draw.randint(1, 2)), "selectPolicy": draw.choice(["Max", "Min"])}
    return draw.choice([{}, chosen, chosen, chosen, {"selectPolicy": "Disabled"}])


def random_case(draw, name, namespace):
    proxy = draw.choice(
        [[]] * 6 + [[make.container("proxy", cpu="15m", memory="8Mi")]] * 3 + [[make.container("proxy")]]
    )
    containers = [make.container(cpu=f"{draw.randint(5, 150)}m", memory="32Mi"), *proxy]
    deployment = make.workload(name, draw.randint(1, 7), namespace=namespace, containers=containers)
    behavior = draw.choice([None, {"scaleUp": random_rules(draw), "scaleDown": random_rules(draw)}])
    metrics = [random_metric(draw) for _ in range(draw.choice([1, 1, 2]))]
    bounds = {"minReplicas": draw.choice([1, 1, 1, 2]), "most": draw.randint(5, 14)}
    return deployment, make.hpa(name, *metrics, namespace=namespace, behavior=behavior, **bounds)


def load_pods(cluster, draw, namespace, count):
    """Each workload has its own level, and some pods are unready, Pending or without metrics."""

    def pods_if(ready):
        pods = cluster.api.items(Pod, namespace)
        return sum(pod.ready for pod in pods) == ready and sorted(pods, key=lambda pod: pod.labels["app"])

    levels, unready = {}, 0
    for pod in wait_for(lambda: pods_if(count), timeout=120, what="the pods"):
        level = levels.setdefault(pod.labels["app"], draw.choice([10, 25, 50, 80, 130, 250]))
        usage = {f"headroom.k8s/{name}-usage": f"{int(level * draw.uniform(0.7, 1.3))}%" for name in ("cpu", "memory")}
        fate = draw.choice([None] * 12 + ["none", "none", "not_ready", "container_creating"])
        if fate == "none":
            usage = dict.fromkeys(usage, "none")
        elif fate:
            usage["headroom.k8s/state"], unready = fate, unready + 1
        cluster.api.patch(f"/api/v1/namespaces/{namespace}/pods/{pod.name}", {"metadata": {"annotations": usage}})
    wait_for(lambda: pods_if(count - unready), timeout=120, what="the staged pods")


def first_decisions(cluster, namespace, before):
    """An HPA that holds goes on holding, since nothing changes. One that scales says so in its first event."""
    hpas = cluster.api.items(HorizontalPodAutoscaler, namespace)
    events = cluster.api.list_path(f"/api/v1/namespaces/{namespace}/events", fieldSelector="reason=SuccessfulRescale")
    sizes = {}
    for event in sorted(events, key=lambda event: event["metadata"]["name"]):
        sizes.setdefault(event["involvedObject"]["name"], int(re.search(r"New size: (\d+)", event["message"])[1]))
    decided = all(each.status.conditions and (each.name in sizes or not each.status.last_scale_time) for each in hpas)
    return decided and before | sizes


def test_the_controller_decides_as_predicted(start_cluster):
    flags = ["--horizontal-pod-autoscaler-downscale-stabilization=0s"]
    cluster = start_cluster(nodes=[{"count": 3, "cpu": "200", "memory": "500Gi", "pods": 500}], controller_flags=flags)
    directions = Counter()
    for seed in range(ROUNDS):
        draw, namespace = random.Random(seed), cluster.add_namespace(f"round-{seed}")
        deployments, hpas = zip(*(random_case(draw, f"app-{n}", namespace) for n in range(CASES_A_ROUND)), strict=True)
        cluster.apply(*deployments)
        before = {each["metadata"]["name"]: each["spec"]["replicas"] for each in deployments}
        load_pods(cluster, draw, namespace, sum(before.values()))
        # The prediction is made before the HPAs exist, so that it cannot lean on their status.
        future = [msgspec.convert(each, HorizontalPodAutoscaler) for each in hpas]
        seen = read_cluster(cluster.api, AUTOSCALING_KINDS).with_objects({HorizontalPodAutoscaler: future})
        predicted = {
            each.name: each.desired_replicas for each in autoscaling_outlook(seen, Placement(seen)).autoscalers
        }
        cluster.apply(*hpas)
        actual = wait_for(lambda n=namespace, b=before: first_decisions(cluster, n, b), timeout=120, what="decisions")
        assert predicted == actual, f"seed {seed}"
        directions.update(
            "up" if actual[n] > before[n] else "down" if actual[n] < before[n] else "hold" for n in before
        )
        cluster.kubectl("delete", "hpa,deployments", "--all", "--namespace", namespace, "--wait=false")
    print(f"\n{directions.total()} HPAs, all as predicted: {dict(directions)}")
    assert min(directions[each] for each in ("up", "down", "hold")) >= 3
