"""The answer of `capacity_info`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._model.cluster import Cluster
from .._model.errors import InputError
from .._model.kinds import SCHEDULING_KINDS, Kinds
from .._model.meta import Namespace
from .._model.nodes import Node
from .._model.pods import Pod
from .._model.policies import ResourceQuota
from .._model.quantity import approximately
from .._model.resources import Resources, amount, describe, is_extended, total
from .._model.text import counted, printable, some, table
from .._rules.capacity.pools import Pool, node_pools
from .._rules.capacity.promises import MAIN_RESOURCES, Overcommit, allocatable_of, overcommit
from .._rules.capacity.room import NodeLoss, Opening, largest_node_loss, largest_pods, takes_pods
from .._rules.capacity.tenants import Demand, TenantCapacity, tenant_capacities
from .._rules.scheduling.state import Placement

CAPACITY_KINDS: Kinds = (*SCHEDULING_KINDS, ResourceQuota)
MOST_POOL_LOSSES = 20  # each costs a scheduling of one node's pods across the cluster
ROWS_SHOWN = 30
CAPSULE_QUOTA_LABEL = "capsule.clastix.io/resource-quota"


def answer_capacity(cluster: Cluster, pool_label: str | None = None) -> dict[str, Any]:
    """`cluster` holds CAPACITY_KINDS."""
    cluster.require(Node, *(kind for kind in (Pod, Namespace, ResourceQuota) if cluster.hides(kind)))
    if pool_label and cluster.nodes and not any(pool_label in node.labels for node in cluster.nodes):
        keys = sorted({key for node in cluster.nodes for key in node.labels})
        raise InputError(f"No node has the pool_label {pool_label!r}. Their labels are {some(keys, 20)}.")
    whole, demand, placement = overcommit(cluster), Demand(cluster), Placement(cluster)
    tenants = tenant_capacities(cluster, whole.promises, demand)
    pools = node_pools(cluster.nodes, pool_label, whole.promises, demand)
    requested = total(demand.placed.values())
    openings, loss = largest_pods(placement, cluster.nodes), largest_node_loss(placement, cluster.nodes)
    unbounded = [one.tenant for one in tenants if not one.promised.keys() >= set(MAIN_RESOURCES)]
    notes = list(_notes(cluster, whole, unbounded))

    def loss_in(pool: Pool) -> NodeLoss | None:
        if len(pools) > MOST_POOL_LOSSES:
            return None
        return loss if len(pools) == 1 else largest_node_loss(placement, pool.nodes)

    return {
        **_balance(whole, requested),
        "nodes": len(cluster.nodes),
        "schedulable": _amount(allocatable_of([node for node in cluster.nodes if takes_pods(node)])),
        "pending": _amount(total(demand.pending.values())),
        "unbounded_tenants": unbounded,
        "largest_pod": _openings(openings),
        "node_loss": _loss(loss),
        "tenants": [_tenant(one, whole) for one in tenants],
        "pools": [
            {
                "pool": pool.name,
                "nodes": len(pool.nodes),
                **_balance(Overcommit(pool.promised, pool.allocatable), pool.requested),
                "largest_pod": _openings(largest_pods(placement, pool.nodes, tolerate_shared=True)),
                "node_loss": _loss(loss_in(pool)),
            }
            for pool in pools
        ],
        "notes": notes,
        "gaps": cluster.gaps,
        "lines": [
            *_cluster_lines(whole, requested),
            "",
            *_tenant_lines(tenants),
            "",
            *_pool_lines(pools, whole),
            "",
            *map(printable, (*_room_lines(openings, loss), *notes)),
        ],
    }


def _amount(resources: Resources) -> dict[str, int]:
    """Nodes list hugepages and devices that they do not have."""
    return amount({name: milli for name, milli in resources.items() if milli})


def _balance(whole: Overcommit, requested: Resources) -> dict[str, Any]:
    return {
        "allocatable": _amount(whole.allocatable),
        "promised": amount(whole.promised),
        "requested": _amount(requested),
        "overcommit": {name: whole.ratio(name) for name in (*MAIN_RESOURCES, *whole.promised)},
    }


def _tenant(one: TenantCapacity, whole: Overcommit) -> dict[str, Any]:
    unbounded = [name for name in _resources(whole) if name not in one.promised]
    keys = {"cpu": "cpu_m", "memory": "memory_bytes"}
    own = Overcommit(one.promised, whole.allocatable)
    return {
        "tenant": one.tenant,
        "owner": one.owner,
        "namespaces": one.namespaces,
        "guest_in": one.guest_in,
        "promised": {**amount(one.promised), **{keys.get(name, name): None for name in unbounded}},
        "unbounded": [name for name in unbounded if name in MAIN_RESOURCES or name in one.requested],
        "requested": _amount(one.requested),
        "pending": _amount(one.pending),
        "share_of_allocatable": {name: own.ratio(name) if name in one.promised else None for name in MAIN_RESOURCES},
    }


def _resources(whole: Overcommit) -> list[str]:
    """Those worth a row: CPU, memory, devices, and whatever else a quota bounds."""
    devices = (name for name, milli in whole.allocatable.items() if milli and is_extended(name))
    return [*MAIN_RESOURCES, *sorted({*devices, *whole.promised}.difference(MAIN_RESOURCES))]


def _openings(openings: Mapping[str, Opening]) -> dict[str, Any]:
    found = {name: {"node": opening.node, **amount(opening.free)} for name, opening in openings.items()}
    return {**dict.fromkeys(MAIN_RESOURCES), **found}


def _loss(loss: NodeLoss | None) -> dict[str, Any] | None:
    if loss is None:
        return None
    return {
        "node": loss.node.name,
        "leaves_room": loss.leaves_room,
        "displaced": _amount(loss.displaced),
        "stranded": [{"namespace": s.pod.namespace, "pod": s.pod.name, "reasons": s.reasons} for s in loss.stranded],
        "unknown": loss.unknown,
    }


def _notes(cluster: Cluster, whole: Overcommit, unbounded: Sequence[str]) -> Iterator[str]:
    if unbounded:
        yield (
            f"No quota bounds the CPU or memory of {counted(len(unbounded), 'tenant')} ({some(unbounded)}), "
            "so what is promised and the overcommit are lower bounds."
        )
    if closed := [node.name for node in cluster.nodes if not takes_pods(node)]:
        yield f"Allocatable includes {counted(len(closed), 'node')} cordoned or not Ready: {some(closed)}."
    if missing := [name for name, milli in whole.promised.items() if milli and not whole.allocatable.get(name)]:
        yield f"Quotas promise {some(missing)}, which no node has."
    if any(CAPSULE_QUOTA_LABEL in quota.labels for quota in cluster.all(ResourceQuota)):
        yield "Capsule can repeat a tenant's one budget in each of its namespaces; each is counted here."
    for gap in cluster.gaps:
        if gap.cause != "absent" or gap.kind in (Pod.kind, Namespace.kind, ResourceQuota.kind):
            yield f"{gap.kind}: {gap.detail}"


def _cluster_lines(whole: Overcommit, requested: Resources) -> list[str]:
    rows = []
    for name in _resources(whole):
        ratio, floor = whole.ratio(name), ">= " if whole.unbounded_in(name) else ""
        allocatable, promised, asked = (
            approximately(name, side.get(name, 0)) for side in (whole.allocatable, whole.promised, requested)
        )
        rows.append((name, allocatable, floor + promised, asked, "-" if ratio is None else f"{floor}{ratio:.2f}"))
    return table(("RESOURCE", "ALLOCATABLE", "PROMISED", "REQUESTED", "OVERCOMMIT"), rows)


def _tenant_lines(tenants: Sequence[TenantCapacity]) -> list[str]:
    def cells(one: TenantCapacity) -> Iterator[str]:
        for name in MAIN_RESOURCES:
            yield approximately(name, one.promised[name]) if name in one.promised else "unbounded"
            yield approximately(name, one.requested.get(name, 0))

    busiest = sorted(tenants, key=lambda one: -one.requested.get("cpu", 0))
    header = ("TENANT", "CPU PROMISED", "REQUESTED", "MEMORY PROMISED", "REQUESTED", "OWNER")
    return _first_rows(header, [(one.tenant, *cells(one), one.owner) for one in busiest], "tenant")


def _pool_lines(pools: Sequence[Pool], whole: Overcommit) -> list[str]:
    floors = {name: ">= " if whole.unbounded_in(name) else "" for name in MAIN_RESOURCES}

    def cells(pool: Pool) -> Iterator[str]:
        for name, floor in floors.items():
            for prefix, side in (("", pool.allocatable), (floor, pool.promised), ("", pool.requested)):
                yield prefix + approximately(name, side.get(name, 0))

    header = ("POOL", "NODES", "CPU", "PROMISED", "REQUESTED", "MEMORY", "PROMISED", "REQUESTED")
    return _first_rows(header, [(pool.name, len(pool.nodes), *cells(pool)) for pool in pools], "pool")


def _first_rows(header: Sequence[str], rows: Sequence[Sequence[object]], noun: str) -> list[str]:
    rest = [f"and {counted(len(rows) - ROWS_SHOWN, f'more {noun}')}"] if len(rows) > ROWS_SHOWN else []
    return [*table(header, rows[:ROWS_SHOWN]), *rest]


def _room_lines(openings: Mapping[str, Opening], loss: NodeLoss | None) -> Iterator[str]:
    distinct = {openings[name].node: openings[name].free for name in MAIN_RESOURCES if name in openings}
    shapes = [
        f"{describe({name: free.get(name, 0) for name in MAIN_RESOURCES})} (on {node})"
        for node, free in distinct.items()
    ]
    yield f"The largest pod that fits on the current nodes: {'; or '.join(shapes) or 'none without a toleration'}."
    if loss is None:
        return
    opening = f"Losing the largest node, {loss.node.name},"
    if loss.stranded:
        names = [f"{one.pod.namespace}/{one.pod.name}" for one in loss.stranded]
        yield f"{opening} leaves no place for {counted(len(names), 'pod')}: {some(names)}."
    elif loss.unknown:
        yield f"{opening} may leave room; that depends on: {'; '.join(loss.unknown)}"
    else:
        yield f"{opening} leaves room for its pods."
