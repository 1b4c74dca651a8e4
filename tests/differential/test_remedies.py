"""Random incidents: triage never fails or stays silent, and the real scheduler bears out each remedy."""

import random
from collections import Counter

from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.recover import plan_recovery, recover
from ansible_collections.headroom.k8s.plugins.module_utils._model.cluster import Owner
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.screen import triage_lines
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.triage import TRIAGE_KINDS
from differential.draws import LONG, SEED
from differential.test_scheduling import draw_node, draw_pod
from support.incidents import HOST, ZONE, apart, quota, spread, triaged, workload


def test_every_unplaced_pod_of_any_shape_gets_a_finding():
    draw = random.Random(SEED)
    for _ in range(1500 if LONG else 60):
        names = [f"n{number}" for number in range(draw.randint(1, 5))]
        pods = [draw_pod(draw, f"p{number}", names, []) for number in range(12)]
        for pod in pods[:4]:
            pod["spec"]["nodeName"] = draw.choice(names)
        sets = [
            workload(
                draw.choice(["Deployment", "DaemonSet", "StatefulSet"]), pod["metadata"]["name"], 3, pod=pod["spec"]
            )
            for pod in pods[9:]
        ]
        result = triaged([draw_node(draw, name) for name in names], pods[:9], sets)
        silent = {item["metadata"]["name"] for item in pods[4:9] + sets if item["kind"] != "DaemonSet"}
        assert not silent - {finding.name for finding in result.findings}
        assert triage_lines(result)


def stage(cluster, draw, name):
    """Nodes and a Deployment that keep to each other, so that an earlier round's leftovers play no part."""
    own = {"node.kubernetes.io/instance-type": name}
    for number in range(5):
        labels = own | {ZONE: f"{name}-{draw.randrange(3)}"} | draw.choice([{}, {}, {"pool": "x"}, {"pool": "y"}])
        cluster.add_node(f"{name}-{number}", cpu=draw.choice("1248"), labels=labels)
        if draw.random() < 0.25:
            cluster.api.patch(f"/api/v1/nodes/{name}-{number}", {"spec": {"unschedulable": True}})
    cluster.add_namespace(name)
    if draw.random() < 0.3:
        cluster.apply(quota({"requests.cpu": draw.randint(0, 3)}, namespace=name))
        wait_for(lambda: cluster.get("quota", "budget", "-n", name)["status"].get("used"), timeout=60, what="use")
    rule = draw.choice([{}, apart(), apart(ZONE), spread(), spread(HOST)])
    pod = {"nodeSelector": own | {"pool": "x"}, **rule}
    cluster.apply(workload("Deployment", "web", draw.randint(2, 5), draw.choice("12"), pod=pod, namespace=name))


def settled_plan(cluster, owner):
    def probe():
        now = plan_recovery(read_cluster(cluster.api, TRIAGE_KINDS), owner)
        heard = all(finding.message and finding.cause != "unknown" for finding in now.findings)
        explained = sum(finding.pods for finding in now.findings) == now.before.waiting
        return now if heard and explained else None

    return wait_for(probe, timeout=60, what="the cluster to settle")


def test_each_remedy_that_recover_may_apply_works(start_cluster):
    cluster, draw, applied = start_cluster(nodes=0), random.Random(SEED), Counter()
    wanted = 40 if LONG else 3
    for number in range(10 * wanted):
        stage(cluster, draw, name := f"round{number}")
        owner = Owner(name, "Deployment", "web")
        if usable := [remedy.id for remedy in settled_plan(cluster, owner).plan if remedy.applicable]:
            result = recover(cluster.api, owner, draw.choice(usable))
            assert result.after.placed == result.after.wanted
            applied[result.applied] += 1
        if applied.total() == wanted:
            break
        cluster.api.call("DELETE", f"/apis/apps/v1/namespaces/{name}/deployments/web")
        cluster.api.call("DELETE", "/api/v1/nodes")
    print(f"Remedies that placed every pod, in {number + 1} incidents: {dict(applied)}")
    assert applied.total() == wanted
