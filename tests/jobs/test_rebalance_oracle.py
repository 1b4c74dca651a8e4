"""Predicted destinations against the real scheduler, on seeded random clusters. HEADROOM_LONG=1 runs many."""

import json
import os
import random
import statistics
from collections import Counter

from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from support import scaling as make
from support.scaling import HOST, PREFERRED, REQUIRED, ZONE

EVICTIONS = 600 if os.environ.get("HEADROOM_LONG") else 30
POLICY = make.policy(
    RemovePodsViolatingNodeTaints={"includePreferNoSchedule": True},
    RemovePodsViolatingNodeAffinity={"nodeAffinityType": [REQUIRED, PREFERRED]},
    RemovePodsViolatingInterPodAntiAffinity={},
    RemovePodsViolatingTopologySpreadConstraint={"constraints": ["DoNotSchedule", "ScheduleAnyway"]},
    RemoveDuplicates={},
    LowNodeUtilization={"thresholds": {"cpu": 20}, "targetThresholds": {"cpu": 35}},
)
# After the others LowNodeUtilization has little left to do, so every third cluster gets it alone.
UTILIZATION_ALONE = make.policy(
    LowNodeUtilization={"thresholds": {"cpu": 3}, "targetThresholds": {"cpu": 3}, "useDeviationThresholds": True}
)


def random_workload(draw, namespace, number):
    name, other = f"app-{number}", f"app-{draw.randrange(number + 1)}"
    weight = draw.randint(1, 100)
    rules = draw.choice(
        [
            {},
            {},
            {"topologySpreadConstraints": [make.spread(name, ZONE, "ScheduleAnyway", draw.randint(1, 2))]},
            {"topologySpreadConstraints": [make.spread(name, HOST, "ScheduleAnyway")]},
            {"topologySpreadConstraints": [make.spread(name, ZONE) | {"nodeTaintsPolicy": "Honor"}]},
            {"affinity": {"podAntiAffinity": {PREFERRED: [{"weight": weight, "podAffinityTerm": make.term(other)}]}}},
            {"affinity": {"podAffinity": {PREFERRED: [{"weight": weight, "podAffinityTerm": make.term(other, ZONE)}]}}},
            {"affinity": {"podAntiAffinity": {REQUIRED: [make.term(name, "rack")]}}},
            {"affinity": {"nodeAffinity": {PREFERRED: [{"weight": weight, "preference": make.labelled(ZONE, "b")}]}}},
            {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [make.labelled("disk", "ssd")]}}}},
            {"tolerations": [{"key": "reserved", "operator": "Exists"}]},
        ]
    )
    requests = {"cpu": f"{draw.randrange(20, 300, 10)}m", "memory": f"{draw.randrange(32, 700, 16)}Mi"}
    requests = draw.choice([requests] * 4 + [{"cpu": requests["cpu"]}, {}])
    containers = [make.container(name, **requests), *[make.container("proxy")] * (draw.random() < 0.2)]
    kind = draw.choice(["Deployment"] * 4 + ["StatefulSet"])
    yield make.workload(name, draw.randint(2, 9), kind=kind, namespace=namespace, containers=containers, **rules)
    if draw.random() < 0.3:
        yield make.budget(name, namespace, maxUnavailable=1)
    if draw.random() < 0.3:
        yield make.manifest("v1", "Service", name, namespace, spec={"selector": {"app": name}, "clusterIP": "None"})


def add_nodes(cluster, draw, names):
    for name in names:
        labels = {ZONE: draw.choice("abc"), "disk": "ssd"}
        cluster.add_node(name, cpu=draw.choice("468"), memory=draw.choice(["16Gi", "32Gi"]), labels=labels)
        images = [{"names": [f"app-{n}:1"], "sizeBytes": 600_000_000} for n in range(8) if draw.random() < 0.3]
        cluster.api.patch(f"/api/v1/nodes/{name}/status", {"status": {"images": images}})


def await_ready(cluster, namespace, count):
    def ready():
        return sum(pod.ready for pod in cluster.api.items(Pod, namespace)) == count

    wait_for(ready, timeout=120, what=f"{count} Ready pods")


def skew(cluster, seed):
    """The scheduler fills a few nodes. Then more come, and labels and taints change under the pods."""
    draw, namespace = random.Random(seed), cluster.add_namespace(f"round-{seed}")
    early = draw.randint(3, 4)
    names = [f"node-{seed}-{number}" for number in range(early + draw.randint(2, 7))]
    add_nodes(cluster, draw, names[:early])
    objects = [each for number in range(draw.randint(4, 8)) for each in random_workload(draw, namespace, number)]
    cluster.apply(*objects)
    pods = sum(each["spec"].get("replicas", 0) for each in objects)
    await_ready(cluster, namespace, pods)
    add_nodes(cluster, draw, names[early:])
    for name in names:
        labels = {"rack": name, "disk": draw.choice(["ssd", "ssd", "hdd"])}
        effect = draw.choice([None] * 6 + ["NoSchedule", "PreferNoSchedule"])
        taints = [{"key": "reserved", "effect": effect}] if effect else []
        cluster.api.patch(f"/api/v1/nodes/{name}", {"metadata": {"labels": labels}, "spec": {"taints": taints}})
    return namespace, pods


def clear(cluster, namespace):
    cluster.kubectl("delete", "deployments,statefulsets", "--all", "--namespace", namespace, "--wait=false")
    wait_for(lambda: not cluster.api.items(Pod, namespace), timeout=120, what="the pods to go")
    cluster.kubectl("delete", "nodes", "--all", "--wait=false")


def test_replacements_land_where_predicted(start_cluster, run_module, tmp_path):
    cluster, policy, moves = start_cluster(nodes=0), tmp_path / "policy.json", []
    for seed in range(200):
        namespace, pods = skew(cluster, seed)
        policy.write_text(json.dumps(UTILIZATION_ALONE if seed % 3 == 1 else POLICY))
        result = run_module("rebalance", {"kubeconfig": cluster.kubeconfig, "policy": policy, "apply": True})
        assert not result.get("failed"), result["msg"]
        placed = {pod.name: pod.spec.node_name for pod in cluster.api.items(Pod, namespace) if pod.ready}
        assert len(placed) == pods, "an eviction left a pod Pending"
        for move in result["moves"]:
            assert placed[move["replacement"]] == move["actual"]
        if result["surprise"]:
            print(f"seed {seed}: {result['surprise']}")
        moves += result["moves"]
        if len(moves) >= EVICTIONS:
            break
        clear(cluster, namespace)
    hits = sum(move["actual"] in move["ties"] for move in moves)
    returned = sum(move["actual"] == move["from"] for move in moves)
    mean = statistics.fmean(len(move["ties"]) for move in moves)
    print(f"\n{seed + 1} clusters, {len(moves)} evictions, {hits} on a predicted node, {returned} came back")
    print(f"mean predicted set {mean:.2f} nodes; {dict(Counter(move['strategy'] for move in moves))}")
    assert len(moves) >= EVICTIONS
    assert hits >= 0.95 * len(moves)
    assert mean < 2, "a prediction that names many nodes says little"
