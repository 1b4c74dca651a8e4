import random
from decimal import Decimal

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from support.running import run, run_module
from support.usage import (
    GIB,
    TENANT,
    Trace,
    container,
    deployment,
    manifest,
    node,
    pod,
    pod_of,
    write_dump,
    write_usage,
)


def quarters(namespace, name, count, **more):
    """A pod that requests so many quarters of a node."""
    return pod(namespace, name, container(cpu=str(2 * count), memory=f"{8 * count}Gi"), **more)


CLUSTER = [
    node(),
    node("node-2"),
    manifest("Namespace", "shop", labels={TENANT: "red"}),
    manifest("Namespace", "stock", labels={TENANT: "red"}),
    quarters("shop", "web", 1),
    quarters("stock", "db", 1),
    quarters("shop", "guest", 1, labels={TENANT: "blue"}),
    quarters("kube-system", "dns", 1),
    quarters("kafka", "broker", 2, on="node-2"),
    quarters("shop", "waiting", 4, on="", phase="Pending"),
    quarters("shop", "done", 2, on="node-2", phase="Succeeded"),
]


@pytest.fixture
def cost(tmp_path):
    def cost(manifests=CLUSTER, traces=(), **options):
        if manifests:
            options["snapshot"] = write_dump(tmp_path / "dump.json", *manifests)
        if traces:
            options["usage"] = write_usage(tmp_path / "usage.csv", traces)
        return run_module("cost_info", options)

    return cost


def parts(result):
    assert not result.get("failed"), result["msg"]
    found = {one["tenant"]: one["cost"] for one in result["tenants"]}
    found |= {name: result[name] for name in ("idle", "shared", "unallocated") if result[name]}
    assert sum(Decimal(str(value)) for value in found.values()) == Decimal(str(result["total"]))
    return found


def test_one_moment_is_split_by_requests(cost):
    result = cost(total_cost=800)
    assert parts(result) == {"red": 200, "blue": 100, "kafka": 200, "shared": 100, "idle": 200}
    assert (result["method"], result["basis"], result["coverage"]) == ("requests", "snapshot", 1)
    assert "one moment's split" in result["notes"][0]
    assert next(one for one in result["tenants"] if one["tenant"] == "red")["namespaces"] == ["shop", "stock"]


def test_an_owner_is_that_of_the_tenants_own_namespace(cost):
    def home(name, tenant):
        namespace = manifest("Namespace", name, labels={TENANT: tenant})
        namespace["metadata"]["annotations"] = {"platform.labhub.io/owner": f"{tenant}@example.org"}
        return namespace

    guests = [quarters("shop", name, 1, labels={TENANT: name}) for name in ("red", "blue", "homeless")]
    result = cost([node(), home("shop", "red"), home("spare", "blue"), *guests], total_cost=100)
    owners = {one["tenant"]: one["owner"] for one in result["tenants"]}
    assert owners == {"red": "red@example.org", "blue": "blue@example.org", "homeless": None}


def test_a_dump_without_nodes_is_split_with_no_idle_cost(cost):
    result = cost(CLUSTER[2:], total_cost=600)
    assert parts(result) == {"red": 200, "blue": 100, "kafka": 200, "shared": 100}
    assert "nodes are unknown" in result["notes"][-1]


def test_what_a_dump_lacks_is_named_and_is_no_cost_of_zero(cost):
    assert "holds no Namespace" in cost([node(), quarters("shop", "web", 1)], total_cost=1)["notes"][-1]
    assert "neither nodes nor pods" in cost([STAYS], prices={"cpu": 1, "memory": 1})["msg"]


def test_idle_and_shared_cost_are_spread_on_request(cost):
    assert parts(cost(total_cost=800, spread_idle=True)) == {"red": 280, "blue": 140, "kafka": 280, "shared": 100}
    assert parts(cost(total_cost=800, spread_idle=True, spread_shared=True)) == {"red": 320, "blue": 160, "kafka": 320}


def test_activity_splits_one_service_or_all_pods_or_the_whole_bill(cost):
    activity = {"red": 1, "<script>": 3}
    service = cost(total_cost=800, activity=activity, activity_namespaces=["kafka"])
    assert parts(service) == {"red": 250, "blue": 100, "<script>": 150, "shared": 100, "idle": 200}
    everything = cost(total_cost=800, method="activity", activity=activity)
    assert parts(everything) == {"red": 125, "<script>": 375, "shared": 100, "idle": 200}
    assert "no activity paid nothing: blue, kafka" in everything["notes"][-1]
    assert parts(cost(None, total_cost=100, activity={"a": 1, "b": 1, "c": 1})) == {"a": 33.34, "b": 33.33, "c": 33.33}
    assert parts(cost(None, total_cost=100, activity={"a": 1, "a ": 2, "b": 1})) == {"a": 75, "b": 25}


def test_prices_make_the_total_and_gpus_count(cost):
    gpu = {"nvidia.com/gpu": "2"}
    cluster = [node(**gpu), pod("ml", "train", container(cpu="1", memory="1Gi", limits={"nvidia.com/gpu": "1"}))]
    prices = {"cpu": 1, "memory": 0.5, "gpu": 10}
    assert parts(cost(cluster, prices=prices, start="2026-03-01", end="2026-03-01T10:00")) == {"ml": 115, "idle": 325}
    assert parts(cost(cluster, total_cost=100))["ml"] > 40
    assert "prices has no `gpu`" in cost(cluster, prices={"cpu": 1, "memory": 1})["msg"]


def test_a_device_without_a_price_is_named(cost):
    mig = "nvidia.com/mig-1g.5gb"
    cluster = [node(**{mig: "7"}), pod("ml", "train", container(cpu="1", limits={mig: "2"}))]
    free = cost(cluster, prices={"cpu": 1, "memory": 0})
    assert parts(free)["ml"] == 730
    assert f"Pods hold {mig} at no cost" in free["notes"][1]
    priced = cost(cluster, prices={"cpu": 1, "memory": 0, mig: 3})
    assert parts(priced)["ml"] == 7 * 730
    assert "at no cost" not in " ".join(priced["notes"])


def test_a_pod_pays_the_price_of_its_own_node(cost):
    cluster = [node(), node("node-2", {"node.kubernetes.io/instance-type": "spot"})]
    cluster += [quarters("a", "p", 2), quarters("b", "p", 2, on="node-2")]
    assert parts(cost(cluster, node_prices={"node-1": 1, "spot": 0.2})) == {"a": 365, "b": 73, "idle": 438}
    assert "neither the node node-2 nor its instance type spot" in cost(cluster, node_prices={"node-1": 1})["msg"]
    mistyped = cost(cluster, node_prices={"node-1": 1, "sopt": 0.2}, prices={"cpu": 1})
    assert "1 node not in node_prices went by prices: node-2." in mistyped["notes"]


def test_the_parts_add_up_to_the_cent(cost):
    draw = random.Random(6)
    for _ in range(25):
        namespaces = ["kube-system", *"abcdefg"]
        pods = [pod(draw.choice(namespaces), f"p{n}", container(cpu=f"{draw.randrange(1, 900)}m")) for n in range(30)]
        total = draw.randrange(10 ** draw.randrange(1, 12)) / 100
        result = cost(
            [node(), *pods], total_cost=total, spread_idle=draw.random() < 0.5, spread_shared=draw.random() < 0.5
        )
        assert result["total"] == total
        assert min(parts(result).values()) >= 0


WEEK = {"total_cost": 800, "start": "2026-03-01", "end": "2026-03-09"}
STAYS = deployment("shop", "web", container(cpu="4", memory="16Gi"))
HISTORY = [Trace("shop", "web", 2, 8 * GIB, last=6), Trace("gone", "batch", 2, 8 * GIB, last=2)]


def test_a_tenant_that_left_still_pays_and_time_without_data_is_unallocated(cost):
    result = cost([node(), STAYS, pod_of(STAYS)], HISTORY, **WEEK)
    assert parts(result) == {"shop": 300, "gone": 50, "idle": 250, "unallocated": 200}
    assert (result["method"], result["basis"], result["coverage"]) == ("max", "history", 0.75)
    by_use = cost([node(), STAYS, pod_of(STAYS)], HISTORY, method="usage", **WEEK)
    assert parts(by_use) == {"shop": 150, "gone": 50, "idle": 400, "unallocated": 200}


def test_without_nodes_no_idle_cost_is_claimed(cost):
    result = cost(None, HISTORY, **WEEK)
    assert parts(result) == {"shop": 450, "gone": 150, "unallocated": 200}
    assert "idle cost cannot be told apart" in " ".join(result["notes"])
    assert parts(cost(None, HISTORY, total_cost=90, start="2026-03-02", end="2026-03-04")) == {"shop": 60, "gone": 30}


BY_CORE = {"prices": {"cpu": 1, "memory": 0}, "method": "requests"}


def test_past_pods_of_a_shared_namespace_pay_under_their_own_label(cost):
    pods = [pod("mix", f"{name}-0", container(cpu="2"), labels={TENANT: name}) for name in ("red", "blue")]
    traces = [Trace("mix", "red", last=2), Trace("mix", "blue", last=1)]
    assert parts(cost([node(), *pods], traces, **BY_CORE)) == {"red": 96, "blue": 48, "idle": 240}


@pytest.mark.parametrize(
    ("more", "cores"),
    [
        ({"initContainers": [{**container("proxy", cpu="1"), "restartPolicy": "Always"}]}, 3),
        ({"initContainers": [container("setup", cpu="5")]}, 5),
        ({"initContainers": [container("setup", cpu="1")], "overhead": {"cpu": "500m"}}, 2.5),
    ],
)
def test_a_pod_pays_for_all_that_it_holds_and_not_only_for_its_measured_containers(cost, more, cores):
    web = pod("shop", "web-0", container(cpu="2"))
    web["spec"] |= more
    assert parts(cost([node(), web], [Trace("shop", "web", last=1)], **BY_CORE))["shop"] == 24 * cores


def test_a_pod_without_samples_pays_its_requests_from_its_start(cost):
    pods = [pod(name, "p", container(cpu="2")) for name in ("silent", "later", "undated")]
    pods[0]["metadata"]["creationTimestamp"] = "2026-03-01T12:00:00Z"
    pods[1]["metadata"]["creationTimestamp"] = "2026-03-05T00:00:00Z"
    result = cost([node(), *pods], [Trace("shop", "web", 1, last=2)], **BY_CORE)
    assert parts(result) == {"silent": 72, "shop": 48, "idle": 264}
    assert "paid nothing: later/p, undated/p" in " ".join(result["notes"])


def test_days_without_samples_of_a_pod_that_ran_are_not_idle(cost):
    web = pod("shop", "web-0", container(cpu="2"))
    web["metadata"]["creationTimestamp"] = "2026-02-01T00:00:00Z"
    traces = [Trace("shop", "web", last=1), Trace("shop", "web", first=2, last=3), Trace("other", "db", 1, last=3)]
    result = cost([node(), web], traces, **BY_CORE)
    assert parts(result) == {"shop": 144, "other": 72, "idle": 360}
    assert "days without samples, from each pod's start: shop/web" in " ".join(result["notes"])


def test_use_that_lacks_a_resource_is_named(cost):
    result = cost(None, [Trace("shop", "web", float("nan"), GIB, last=1)], prices={"cpu": 1, "memory": 1})
    assert parts(result) == {"shop": 24}
    assert "without CPU or memory samples paid only for the other: shop/web" in " ".join(result["notes"])


def test_use_beyond_capacity_never_makes_idle_negative(cost):
    traces = [Trace(name, "web", 8, 32 * GIB) for name in "ab"]
    assert parts(cost([node()], traces, total_cost=100)) == {"a": 50, "b": 50}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"total_cost": None}, "Set total_cost, prices or node_prices"),
        ({"total_cost": -5}, "total_cost is negative"),
        ({"total_cost": "1,200"}, "total_cost is '1,200', which is not a number"),
        ({"prices": {"ram": 1}}, "prices has `ram`"),
        ({"activity": {"red": -1, "blue": 2}}, "'red' is negative"),
        ({"activity": {"red": "NaN"}}, "'red' is NaN"),
        ({"activity": {"red": 0}}, "zero for every tenant"),
        ({"activity": "sum(up)"}, "PromQL with prometheus_url"),
        ({"method": "activity"}, "Set activity"),
        ({"method": "max", "activity": {"red": 1}}, "would not use it"),
        ({"activity": {"red": 1}, "activity_namespaces": ["kafak"]}, "names kafak"),
        ({"method": "usage"}, "needs every PodMetrics"),
        ({"start": "2026-03-02", "end": "2026-03-01"}, "start must come before end"),
        ({"start": "3/1/2026"}, "start is '3/1/2026'"),
        ({"end": "9999-12-31"}, "its year must be"),
        ({"activity": ""}, "activity must be a dictionary"),
    ],
)
def test_a_wrong_option_is_named(cost, options, message):
    assert message in cost(**{"total_cost": 100, **options})["msg"]


def test_a_live_cluster_is_split_by_its_metrics_and_not_with_partial_rights(start_cluster, tmp_path):
    cluster = start_cluster(nodes=1)
    cluster.add_namespace("shop")
    busy = quarters("shop", "web", 1)
    busy["metadata"]["annotations"] = {"headroom.k8s/cpu-usage": "4", "headroom.k8s/memory-usage": "16Gi"}
    cluster.apply(busy)
    options = {"kubeconfig": cluster.kubeconfig, "total_cost": 100}

    def measured():
        return [one["cost"] for one in run_module("cost_info", {**options, "method": "max"}).get("tenants", [])] == [50]

    wait_for(measured, timeout=60, what="the pod to pay for its use")
    arguments = f'kubeconfig={cluster.kubeconfig} total_cost=100 activity=\'{{"a": 1, "=1+1": 4}}\''
    output = run(["ansible", "localhost", "-m", "headroom.k8s.cost_info", "-a", arguments], cwd=tmp_path).stdout
    assert "=1+1     20.00" in output
    ambient = ["ansible", "localhost", "-m", "headroom.k8s.cost_info", "-a", "total_cost=100"]
    assert "shop     25.00" in run(ambient, cwd=tmp_path, env={"KUBECONFIG": cluster.kubeconfig}).stdout
    limited = run_module("cost_info", {**options, "kubeconfig": cluster.kubeconfig_for("shop", "default")})
    assert "This answer needs every" in limited["msg"]
