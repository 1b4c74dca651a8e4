"""capacity_info, on manifests whose right answers can be worked out by eye."""

import json

import pytest
from support.running import run_module

GIB = 2**30


def item(kind, name, namespace=None, labels=None, **body):
    metadata = {"name": name, "labels": labels or {}, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **body}


def node(name, cpu, pool="a", more=None, **spec):
    allocatable = {"cpu": cpu, "memory": "16Gi", "pods": 110, **(more or {})}
    return item("Node", name, labels={"pool": pool}, spec=spec, status={"allocatable": allocatable})


def pod(name, cpu, on, namespace="red", phase="Running"):
    spec = {"nodeName": on, "containers": [{"name": "c", "image": "i", "resources": {"requests": {"cpu": cpu}}}]}
    return item("Pod", name, namespace, spec=spec, status={"phase": phase})


def quotas(*specs):
    return [item("ResourceQuota", f"q{n}", "red", spec=spec) for n, spec in enumerate(specs)]


def cpu(cores, *scopes, **classes):
    terms = [{"scopeName": "PriorityClass", "operator": op, "values": values} for op, values in classes.items()]
    return {"hard": {"requests.cpu": cores}, "scopes": scopes, "scopeSelector": {"matchExpressions": terms}}


@pytest.fixture
def capacity(tmp_path):
    def run(*items, **options):
        (tmp_path / "dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
        return run_module("capacity_info", {"snapshot": tmp_path / "dump.json", **options})

    return run


@pytest.mark.parametrize(
    ("specs", "promised"),
    [
        ([], None),
        ([{"hard": {"pods": 5}}], None),
        ([{"hard": {"pods": 0}}], 0),
        ([cpu(9), {"hard": {"cpu": 4}}], 4000),
        ([{"hard": {"limits.cpu": 3}}], 3000),
        ([cpu(9), cpu(4, "Terminating")], 9000),
        ([cpu(4, "Terminating")], None),
        ([cpu(4, "NotBestEffort")], 4000),
        ([cpu(9), cpu(4, "Terminating"), cpu(2, "NotTerminating")], 6000),
        ([cpu(1, In=["high"]), cpu(2, In=["low"])], None),
        ([cpu(1, In=["high"]), cpu(2, NotIn=["high"])], 3000),
    ],
)
def test_a_promise_is_the_most_that_all_quotas_admit(capacity, specs, promised):
    result = capacity(node("n", 8), item("Namespace", "red"), *quotas(*specs))
    assert result["tenants"][0]["promised"]["cpu_m"] == promised
    assert result["promised"]["cpu_m"] == (promised or 0)


def test_the_cluster_its_tenants_and_its_pools(capacity):
    result = capacity(
        node("small", 4),
        node("gpu", 8, "b", {"nvidia.com/gpu": 2}, taints=[{"key": "gpu", "effect": "NoSchedule"}]),
        *quotas({"hard": {"requests.cpu": 15, "requests.memory": "8Gi", "requests.nvidia.com/gpu": 3}}),
        *(pod("a", 1, "small"), pod("b", 2, "gpu"), pod("done", 3, "gpu", phase="Succeeded")),
        *(pod("waits", 5, "", phase="Pending"), pod("free", 1, "small", "blue")),
        pool_label="pool",
    )
    assert result["overcommit"] == {"cpu": 1.25, "memory": 0.25, "nvidia.com/gpu": 1.5}
    assert (result["requested"]["cpu_m"], result["pending"]["cpu_m"]) == (4000, 5000)
    assert result["unbounded_tenants"] == ["blue"]
    assert "the dump holds no Namespace" in " ".join(result["notes"])
    assert result["largest_pod"]["cpu"] == {"node": "small", "cpu_m": 2000, "memory_bytes": 16 * GIB}
    assert [(pool["pool"], pool["promised"]["cpu_m"]) for pool in result["pools"]] == [("a", 5000), ("b", 10000)]
    assert sum(pool["promised"]["memory_bytes"] for pool in result["pools"]) == 8 * GIB
    assert result["pools"][1]["largest_pod"]["nvidia.com/gpu"]["nvidia.com/gpu"] == 2
    assert next(line for line in result["lines"] if line.startswith("a ")).split()[:5] == ["a", "1", "4", ">=", "5"]


@pytest.mark.parametrize(("sizes", "stranded"), [((2, 2), []), ((4,), ["p0"])])
def test_losing_a_node_needs_room_on_nodes_not_in_total(capacity, sizes, stranded):
    pods = [pod(f"p{n}", size, "big") for n, size in enumerate(sizes)]
    loss = capacity(node("big", 8), node("a", 3), node("b", 3), *pods)["node_loss"]
    assert (loss["node"], loss["leaves_room"]) == ("big", not stranded)
    assert [one["pod"] for one in loss["stranded"]] == stranded


def test_no_nodes_or_a_mistyped_pool_label_is_an_error(capacity):
    assert "Node" in capacity(item("Namespace", "red"))["msg"]
    assert "No node has the pool_label" in capacity(node("n", 1), pool_label="poool")["msg"]
