"""Random pods, LimitRanges and quotas, judged by the model and by the real API server."""

import random
import re
from collections import Counter

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.api import manifest_path
from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.fit import answer_fit
from ansible_collections.headroom.k8s.plugins.module_utils._model.kinds import ENGINE_KINDS
from ansible_collections.headroom.k8s.plugins.module_utils._model.libraries import msgspec
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._model.policies import QuotaStatus, ResourceQuota
from ansible_collections.headroom.k8s.plugins.module_utils._model.quantity import to_milli
from ansible_collections.headroom.k8s.plugins.module_utils._model.resources import amount, parse_resources, pod_requests
from ansible_collections.headroom.k8s.plugins.module_utils._rules.admission.quota import quota_used
from differential.draws import GPU, LONG, SEED, VALUES, container, manifest, maybe, some

NAMESPACES, PODS_EACH = (250, 40) if LONG else (20, 30)
ODD_QUANTITIES = [
    "1K",
    "1 Mi",
    "1e3Mi",
    "-1",
    "1.5.0",
    "",
    "1mi",
    "0x10",
    "1_000",
    "+.5",
    "5.",
    "1E",
    "1e",
    "2Ei",
    "1n",
]
REFUSALS = {
    "quota_exceeded": r"exceeded quota:",
    "quota_requires_value": r"failed quota: .* must specify",
    "limit_range": r"(usage|ratio) per (Container|Pod) is",
    "invalid": r"is invalid|cannot be handled|no PriorityClass|pod rejected",
}
HARD = {
    **dict.fromkeys(["cpu", "requests.cpu", "limits.cpu"], ("500m", "1", "2", "4")),
    **dict.fromkeys(["memory", "requests.memory", "limits.memory"], ("512Mi", "1Gi", "3G")),
    **dict.fromkeys(["pods", "count/pods"], ("1", "3", "10")),
}
UNSCOPED_HARD = {
    **dict.fromkeys(["ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage"], ("600Mi", "2Gi")),
    **dict.fromkeys(["hugepages-2Mi", "requests.hugepages-2Mi"], ("4Mi", "16Mi")),
    f"requests.{GPU}": ("0", "2"),
}


def draw_resources(draw, chances):
    requests, limits = {}, {}
    for name, chance in chances.items():
        if draw.random() < chance:
            low, high = sorted(draw.choices(VALUES[name], k=2), key=to_milli, reverse=draw.random() < 0.02)
            if name not in ("cpu", "memory", "ephemeral-storage") and draw.random() < 0.9:
                low = high
            shape = draw.choices(["both", "equal", "request", "limit"], [4, 2, 2, 1])[0]
            requests |= {} if shape == "limit" else {name: high if shape == "equal" else low}
            limits |= {} if shape == "request" else {name: high}
    if draw.random() < 0.015:
        name = draw.choice(["cpu", "memory", GPU, "gpu", "hugepages-2Mi"])
        limits[name] = draw.choice(ODD_QUANTITIES)
    return {"requests": requests, "limits": limits}


def draw_pod(draw, namespace, name):
    usual = draw.choice([0, 0.7, 1, 1])
    chances = {"cpu": usual, "memory": usual, "ephemeral-storage": 0.1, GPU: 0.05, "hugepages-2Mi": 0.04}
    inits = [
        container(f"init-{index}", draw_resources(draw, chances), **maybe(draw, 0.5, restartPolicy="Always"))
        for index in range(draw.choice([0, 0, 0, 1, 2, 3]))
    ]
    elsewhere = {"topologyKey": "zone", "labelSelector": {}, **maybe(draw, 0.7, namespaces=["other"])}
    spec = {
        "containers": [
            container(f"c{index}", draw_resources(draw, chances)) for index in range(draw.choice([1, 1, 2]))
        ],
        "initContainers": inits,
        **maybe(
            draw, 0.2, resources=draw_resources(draw, {"cpu": 0.7, "memory": 0.7, "hugepages-2Mi": 0.1, GPU: 0.02})
        ),
        **maybe(draw, 0.25, activeDeadlineSeconds=draw.choice([60] * 20 + [0])),
        **maybe(draw, 0.3, priorityClassName=draw.choice(["high", "low"] * 10 + ["missing"])),
        **maybe(draw, 0.15, runtimeClassName=draw.choice(["heavy", "plain"] * 10 + ["missing"])),
        **maybe(draw, 0.01, overhead={"cpu": "250m", "memory": "120Mi"}),
        **maybe(draw, 0.1, affinity={"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [elsewhere]}}),
    }
    return manifest("Pod", name, namespace, spec=spec)


def draw_limit_range(draw, namespace):
    rules = []
    for kind in some(draw, ["Container", "Pod"], 2):
        rule = {"type": kind}
        for name in some(draw, ["cpu", "memory", "ephemeral-storage"], 2):
            ordered = sorted(draw.choices(VALUES[name], k=4), key=to_milli)
            for field, value in zip(("min", "defaultRequest", "default", "max"), ordered, strict=True):
                if draw.random() < 0.4 and (kind == "Container" or field in ("min", "max")):
                    rule.setdefault(field, {})[name] = value
            if draw.random() < 0.15:
                rule.setdefault("maxLimitRequestRatio", {})[name] = draw.choice(["1", "2", "2.5", "10"])
        rules.append(rule)
    return manifest("LimitRange", "limits", namespace, spec={"limits": rules})


def draw_quota(draw, namespace, name):
    scope = draw.choice(
        [None] * 5 + ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "Priority", "Cross"]
    )
    choices = {"pods": HARD["pods"]} if scope == "BestEffort" else HARD if scope else HARD | UNSCOPED_HARD
    spec = {"hard": {key: draw.choice(choices[key]) for key in some(draw, choices, 4)}}
    if scope == "Priority":
        operator = draw.choice(["In", "NotIn", "Exists", "DoesNotExist"])
        values = some(draw, ["high", "low", "usual"], 2) if "In" in operator else []
        spec["scopeSelector"] = {
            "matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": values}]
        }
    elif scope:
        spec["scopes"] = ["CrossNamespacePodAffinity" if scope == "Cross" else scope]
    return manifest("ResourceQuota", name, namespace, spec=spec)


def post(api, given, **query):
    return api.request("POST", manifest_path(given, collection=True), given, query=query)


@pytest.fixture(scope="module")
def server(start_cluster):
    cluster = start_cluster(nodes=0, agent=False, scheduler=False, controllers="resourcequota-controller")
    for name, value, default in (("high", 100, False), ("low", -5, False), ("usual", 10, True)):
        cluster.api.create(
            manifest("PriorityClass", name, None, "scheduling.k8s.io/v1", value=value, globalDefault=default)
        )
    for name, extra in (("heavy", {"overhead": {"podFixed": {"cpu": "250m", "memory": "120Mi"}}}), ("plain", {})):
        cluster.api.create(manifest("RuntimeClass", name, None, "node.k8s.io/v1", handler=name, **extra))
    return cluster


def stage(server, draw):
    """All pods come before all policies. The server refuses some of what is drawn, which then does not exist."""
    api, names = server.api, [server.add_namespace(f"n{index}") for index in range(NAMESPACES)]
    for namespace in names:
        for index in range(draw.randint(0, 3)):
            pod = draw_pod(draw, namespace, f"old-{index}")
            if post(api, pod).ok and draw.random() < 0.25:
                api.patch(f"{manifest_path(pod)}/status", {"status": {"phase": "Succeeded"}})
    for namespace in names:
        if draw.random() < 0.6:
            post(api, draw_limit_range(draw, namespace))
        for index in range(draw.choice([0, 1, 1, 2])):
            post(api, draw_quota(draw, namespace, f"q{index}"))

    def counted():
        return all(quota.status.used.keys() == quota.spec.hard.keys() for quota in api.items(ResourceQuota))

    wait_for(counted, timeout=120, what="the quota controller")
    return names


def figures(message):
    return re.sub(r"=([^,]+)", lambda match: f"={to_milli(match[1])}", message[message.index("exceeded quota") :])


def disagreement(ours, response, quotas):
    if response.ok:
        stored = msgspec.convert(response.json(), Pod)
        theirs = (None, stored.status.qos_class, amount(pod_requests(stored)))
        return (ours["cause"], ours["qos_class"], ours["requests"]) != theirs
    (cause,) = [cause for cause, pattern in REFUSALS.items() if re.search(pattern, response.message)]
    if cause == ours["cause"] == "quota_exceeded" and quotas == 1:  # several are tried in no fixed order
        return figures(ours["message"]) != figures(response.message)
    return cause != ours["cause"]


def test_the_model_admits_what_the_server_admits(server):
    draw = random.Random(SEED)
    namespaces = stage(server, draw)
    cluster = read_cluster(server.api, ENGINE_KINDS)
    outcomes, wrong = Counter(), []
    for namespace in namespaces:
        for _ in range(PODS_EACH):
            pod = draw_pod(draw, namespace, "new")
            ours = answer_fit(pod, None, lambda _: cluster, None)
            response = post(server.api, pod, dryRun="All")
            outcomes[ours["cause"] or "admitted"] += 1
            if disagreement(ours, response, len(cluster.within(ResourceQuota, namespace))):
                theirs = response.json()["spec"].get("resources") if response.ok else response.message
                wrong.append(f"{pod['spec']}\n  model: {ours['message'] or ours['qos_class']}\n  server: {theirs}")
    print(f"\n{outcomes.total()} admission cases, {len(wrong)} disagreements: {dict(outcomes)}")
    assert not wrong, "\n".join(wrong[:8])
    assert outcomes.keys() == {"admitted", *REFUSALS}

    for quota in cluster.all(ResourceQuota):
        without_status = msgspec.structs.replace(quota, status=QuotaStatus())
        assert quota_used(cluster, without_status) == parse_resources(quota.status.used), quota
