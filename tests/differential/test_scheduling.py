"""Random clusters, filled pod by pod, judged by the model and by the real scheduler."""

import random
import re
from collections import Counter

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.api import manifest_path, path_of
from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.manifests import to_model
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.kinds import ADMISSION_KINDS, SCHEDULING_KINDS
from ansible_collections.headroom.k8s.plugins.module_utils._model.meta import find_condition
from ansible_collections.headroom.k8s.plugins.module_utils._model.nodes import Node
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._model.storage import PersistentVolume, PersistentVolumeClaim
from ansible_collections.headroom.k8s.plugins.module_utils._rules.admission.admit import admit
from ansible_collections.headroom.k8s.plugins.module_utils._rules.scheduling.scheduler import FILTERS, schedule
from ansible_collections.headroom.k8s.plugins.module_utils._rules.scheduling.state import Placement
from differential.draws import GPU, LONG, SEED, VALUES, container, manifest, maybe, some

CLUSTERS, PODS_EACH = (100, 20) if LONG else (10, 20)
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
NODE_LABELS = {ZONE: ["a", "b", "c"], "pool": ["web", "batch"], "cores": ["4", "16", "many"]}
POD_LABELS = {"app": ["x", "y", "z"], "tier": ["front", "back"]}
EFFECTS = ["NoSchedule", "NoExecute", "PreferNoSchedule"]
NAMESPACES = {"red": {"team": "a"}, "green": {"team": "b"}}


def draw_labels(draw, choices, chance):
    return {key: draw.choice(values) for key, values in choices.items() if draw.random() < chance}


def draw_requirement(draw, choices, operators=("In", "In", "NotIn", "Exists", "DoesNotExist")):
    key, operator = draw.choice(list(choices)), draw.choice(operators)
    if operator in ("Gt", "Lt"):
        return {"key": "cores", "operator": operator, "values": [draw.choice(["4", "8"])]}
    return {"key": key, "operator": operator, "values": some(draw, choices[key], 2) if "In" in operator else []}


def draw_selector(draw):
    expression = {"matchExpressions": [draw_requirement(draw, POD_LABELS)]}
    return draw.choice([{"matchLabels": {"app": draw.choice(POD_LABELS["app"])}}] * 5 + [expression] * 3 + [{}, None])


def draw_node(draw, name):
    room = {
        "cpu": draw.choice(["1", "1900m", "4"]),
        "memory": draw.choice(["1Gi", "3G"]),
        "pods": draw.choice(["2", "30"]),
    }
    room |= maybe(draw, 0.4, **{GPU: "2"}) | maybe(draw, 0.7, **{"ephemeral-storage": "1Gi"})
    taints = [{"key": key, "value": draw.choice("pq"), "effect": draw.choice(EFFECTS)} for key in some(draw, "st", 2)]
    spec = maybe(draw, 0.25, taints=taints) | maybe(draw, 0.12, unschedulable=True)
    labels = {HOST: name} | draw_labels(draw, NODE_LABELS, 0.85)
    return manifest("Node", name, labels=labels, spec=spec, status={"capacity": room})


def draw_node_term(draw, nodes):
    operators = ("In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
    expressions = [draw_requirement(draw, NODE_LABELS, operators) for _ in range(draw.randint(1, 2))]
    fields = [
        {
            "key": "metadata.name",
            "operator": draw.choice(["In", "In", "NotIn"]),
            "values": [draw.choice([*nodes, "gone"])],
        }
        for _ in range(draw.choice([1, 1, 2]))
    ]
    return maybe(draw, 0.75, matchExpressions=expressions) | maybe(draw, 0.3, matchFields=fields)


def draw_pod_terms(draw):
    def term():
        selector = draw_selector(draw)
        keyed = selector is not None and "matchExpressions" not in selector
        return (
            {"topologyKey": draw.choice([ZONE, HOST, "pool"]), "labelSelector": selector}
            | maybe(draw, 0.2, namespaces=some(draw, NAMESPACES, 2))
            | maybe(draw, 0.2, namespaceSelector=draw.choice([{}, {"matchLabels": {"team": "b"}}]))
            | maybe(draw, 0.2 * keyed, **{draw.choice(["matchLabelKeys", "mismatchLabelKeys"]): ["tier"]})
        )

    return {REQUIRED: [term() for _ in range(draw.choice([1, 1, 2]))]}


def draw_spread(draw, key):
    selector, hard = draw_selector(draw), draw.random() < 0.9
    return (
        {"topologyKey": key, "maxSkew": draw.choice([1, 1, 2]), "labelSelector": selector}
        | {"whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway"}
        | maybe(draw, 0.2 * hard, minDomains=draw.randint(2, 4))
        | maybe(draw, 0.3, nodeAffinityPolicy="Ignore")
        | maybe(draw, 0.3, nodeTaintsPolicy="Honor")
        | maybe(draw, 0.2 * (selector is not None and "matchExpressions" not in selector), matchLabelKeys=["tier"])
    )


def draw_toleration(draw):
    equal = {"key": draw.choice("st"), "value": draw.choice("pq")}
    exists = {"key": draw.choice(["s", "t", "", "node.kubernetes.io/unschedulable"]), "operator": "Exists"}
    return draw.choice([equal, exists]) | maybe(draw, 0.4, effect=draw.choice(EFFECTS))


def draw_container(draw, name, ports, **fields):
    requests = draw_labels(draw, {key: VALUES[key] for key in ("cpu", "memory")}, 0.5)
    limits = draw_labels(draw, {key: VALUES[key] for key in (GPU, "ephemeral-storage")}, 0.06)
    address = maybe(draw, 0.5, hostIP=draw.choice(["0.0.0.0", "127.0.0.1", "127.0.0.2"]))
    port = {"containerPort": 80, "hostPort": 80, "protocol": draw.choice(["TCP", "TCP", "UDP"])} | address
    return container(name, {"requests": requests, "limits": limits}, **maybe(draw, ports, ports=[port]), **fields)


def draw_pod(draw, name, nodes, claims):
    terms = {REQUIRED: {"nodeSelectorTerms": [draw_node_term(draw, nodes) for _ in range(draw.randint(1, 2))]}}
    init = draw_container(draw, "init", 0.3, **maybe(draw, 0.5, restartPolicy="Always"))
    volumes = [{"name": one, "persistentVolumeClaim": {"claimName": one}} for one in some(draw, [*claims, "none"], 2)]
    namespace = draw.choice(["red", "red", "red", "green"])
    spec = {
        "containers": [draw_container(draw, "app", 0.25)],
        "affinity": maybe(draw, 0.2, nodeAffinity=terms)
        | maybe(draw, 0.15, podAffinity=draw_pod_terms(draw))
        | maybe(draw, 0.25, podAntiAffinity=draw_pod_terms(draw)),
        **maybe(draw, 0.2, initContainers=[init]),
        **maybe(draw, 0.15, nodeSelector=draw_labels(draw, NODE_LABELS, 0.4)),
        **maybe(draw, 0.4, tolerations=[draw_toleration(draw) for _ in range(draw.randint(1, 2))]),
        **maybe(draw, 0.5, topologySpreadConstraints=[draw_spread(draw, key) for key in some(draw, [ZONE, HOST], 2)]),
        **maybe(draw, 0.25 * (namespace == "red"), volumes=volumes),
        **maybe(draw, 0.05, resources={"requests": {"cpu": "4", "memory": "2100Mi"}}),
        **maybe(draw, 0.01, schedulingGates=[{"name": "example.com/wait"}]),
    }
    return manifest("Pod", name, namespace, labels=draw_labels(draw, POD_LABELS, 0.9), spec=spec)


def stage_storage(api, draw, prefix):
    """Two bound claims, one that waits for its first pod, and now and then one that nothing will bind."""

    def volume(name, storage, modes, **extra):
        in_zone = {"nodeSelectorTerms": [{"matchExpressions": [draw_requirement(draw, {ZONE: NODE_LABELS[ZONE]})]}]}
        spec = {"storageClassName": storage, "accessModes": modes, "capacity": {"storage": draw.choice(["1Gi", "5Gi"])}}
        spec |= {
            "csi": {"driver": "disk.example.org", "volumeHandle": name},
            **maybe(draw, 0.6, nodeAffinity={"required": in_zone}),
        }
        api.create(
            manifest(
                "PersistentVolume",
                name,
                labels=maybe(draw, 0.3, **{ZONE: draw.choice(["a", "b__c"])}),
                spec=spec | extra,
            )
        )
        wait_for(lambda: api.find(PersistentVolume, name).status.phase == "Available", timeout=60, what=name)

    def claim(name, storage, modes, size="1Gi", **extra):
        spec = {
            "storageClassName": storage,
            "accessModes": modes,
            "resources": {"requests": {"storage": size}},
            **extra,
        }
        api.create(manifest("PersistentVolumeClaim", name, "red", spec=spec))
        return name

    names = []
    for name in (f"{prefix}-bound-0", f"{prefix}-bound-1"):
        modes = [draw.choice(["ReadWriteOnce", "ReadWriteOncePod"])]
        volume(name, "", modes)
        names.append(claim(name, "", modes, volumeName=name))
        wait_for(
            lambda n=name: api.find(PersistentVolumeClaim, n, "red").status.phase == "Bound", timeout=60, what=name
        )
    late = {"provisioner": "kubernetes.io/no-provisioner", "volumeBindingMode": "WaitForFirstConsumer"}
    api.create(manifest("StorageClass", prefix, None, "storage.k8s.io/v1", **late))
    for index in range(draw.randint(0, 2)):
        volume(f"{prefix}-free-{index}", prefix, [draw.choice(["ReadWriteOnce", "ReadWriteOnce", "ReadOnlyMany"])])
    names.append(claim(f"{prefix}-late", prefix, ["ReadWriteOnce"], draw.choice(["1Gi", "2Gi"])))
    if draw.random() < 0.3:
        names.append(claim(f"{prefix}-never", "missing", ["ReadWriteOnce"]))
    return names


def real_verdict(api, given):
    """(node, None) or (None, reasons). An unplaced pod is deleted, so that it does not take a node later."""
    created = api.create(given)["metadata"]

    def decided():
        pod = api.find(Pod, created["name"], created["namespace"])
        condition = find_condition(pod.status.conditions, "PodScheduled")
        return (pod, condition) if pod.spec.node_name or (condition and condition.reason != "SchedulerError") else None

    pod, condition = wait_for(decided, timeout=60, what=f"the scheduler's verdict on {given}")
    if pod.spec.node_name:
        return pod.spec.node_name, None
    remove(api, pod)
    summary = re.match(r"0/(\d+) nodes are available: (.*?)\.(?: |$)", condition.message)
    if not summary:
        return None, {}
    counted = re.findall(r"(?:^|, )(\d+) (.*?)(?=, \d+ |$)", summary[2])
    return None, {text: int(count) for count, text in counted} or {summary[2]: int(summary[1])}


def remove(api, item):
    api.delete(path_of(type(item), item.name, item.namespace), uid=item.metadata.uid, grace_seconds=0)


def await_scheduler(api, name):
    """It sees nodes in order, so once it uses this one it knows the others."""
    room = {"cpu": "1", "memory": "1Gi", "pods": "1"}
    api.create(
        manifest(
            "Node",
            name,
            labels={HOST: name},
            spec={"taints": [{"key": "probe", "effect": "NoSchedule"}]},
            status={"capacity": room},
        )
    )
    spec = {"containers": [container("app")], "nodeSelector": {HOST: name}, "tolerations": [{"key": "probe"}]}
    api.create(manifest("Pod", name, "red", spec=spec))
    wait_for(lambda: api.find(Pod, name, "red").spec.node_name, timeout=60, what="the probe pod")
    remove(api, api.find(Pod, name, "red"))


@pytest.fixture(scope="module")
def api(start_cluster):
    cluster = start_cluster(
        nodes=0,
        agent=False,
        controllers="persistentvolume-binder-controller",
        controller_flags=["--pvclaimbinder-sync-period=1s"],
    )
    for name, labels in NAMESPACES.items():
        cluster.add_namespace(name, labels)
    return cluster.api


def compare(api, pod):
    cluster = read_cluster(api, ADMISSION_KINDS + SCHEDULING_KINDS)
    verdict = schedule(Placement(cluster), admit(cluster, to_model(pod, "the drawn pod")).pod)
    node, reasons = real_verdict(api, pod)
    agrees = node in verdict.feasible if node else (verdict.schedulable, verdict.reasons) == (False, reasons)
    return verdict, None if agrees else f"{pod}\n  model: {verdict}\n  scheduler: {node or reasons}"


def test_the_model_filters_as_the_scheduler_does(api):
    draw = random.Random(SEED)
    outcomes, filters, wrong = Counter(), Counter(), []
    for round_ in range(CLUSTERS):
        for item in api.items(Pod) + api.items(Node):
            remove(api, item)
        claims = stage_storage(api, draw, f"c{round_}")
        nodes = [api.create(draw_node(draw, f"c{round_}-{n}"))["metadata"]["name"] for n in range(draw.randint(1, 6))]
        await_scheduler(api, f"c{round_}-probe")
        for index in range(PODS_EACH):
            pod = draw_pod(draw, f"c{round_}-{index}", nodes, claims)
            verdict, difference = compare(api, pod)
            wrong += [difference] if difference else []
            outcomes["placed" if verdict.feasible else "unplaced"] += 1
            filters.update(set() if verdict.feasible else {rejection.filter for rejection in verdict.rejections})
            if draw.random() < 0.1 and api.get(manifest_path(pod)):  # with no kubelet, it stays terminating
                api.request("DELETE", manifest_path(pod))
    print(f"\n{outcomes.total()} scheduling cases, {len(wrong)} disagreements: {dict(outcomes)}, {dict(filters)}")
    assert not wrong, "\n".join(wrong[:5])
    assert filters.keys() >= {one.name for one in FILTERS} - {"node_name"}
    assert min(outcomes.values()) > outcomes.total() / 4
