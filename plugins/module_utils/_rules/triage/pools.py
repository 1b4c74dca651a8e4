"""Sums over the nodes that a pod may use. Many workloads share a set of nodes, so each set is summed once."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from ..._model.cluster import Cluster
from ..._model.resources import Resources, add_to, amount, each_with
from ..scheduling.state import NodeState, Placement, footprint
from .findings import Holder

MOST_HOLDERS = 5


class Siblings(NamedTuple):
    """Placed pods of one tenant and one size."""

    tenant: str
    each: Resources
    nodes: list[str]


class Pools:
    """Free room is kept as first asked for, so ask for it outside a trial."""

    def __init__(self, cluster: Cluster, placement: Placement) -> None:
        self.cluster = cluster
        self.placement = placement
        self._pools: dict[frozenset[str], Pool] = {}

    def of(self, names: frozenset[str]) -> Pool:
        if names not in self._pools:
            self._pools[names] = Pool(self, names)
        return self._pools[names]

    @cached_property
    def siblings(self) -> list[Siblings]:
        """Lists are in the order of names, which keeps replicas together."""
        sized = each_with(footprint, (pod for pod in self.cluster.pods if pod.holds_room))
        runs = itertools.groupby(sized, lambda pair: (self.cluster.tenant_of(pair[0]), pair[1]))
        return [Siblings(tenant, each, [pod.spec.node_name for pod, _ in run]) for (tenant, each), run in runs]


class Pool:
    def __init__(self, pools: Pools, names: frozenset[str]) -> None:
        self.names = names
        self._pools = pools
        self._free: dict[str, int] = {}
        self._examples: dict[tuple[int, tuple[str, ...]], dict[object, NodeState]] = {}
        self._holders: dict[str, tuple[Holder, ...]] = {}

    def free(self, resource: str) -> int:
        if resource not in self._free:
            free = self._pools.placement.free(resource)
            self._free[resource] = sum(max(free[name], 0) for name in self.names)
        return self._free[resource]

    def holders(self, resource: str) -> tuple[Holder, ...]:
        """The tenants that request most of this resource here."""
        if resource not in self._holders:
            held = self._held
            top = heapq.nsmallest(MOST_HOLDERS, held, key=lambda tenant: (-held[tenant].get(resource, 0), tenant))
            self._holders[resource] = tuple(Holder(one, amount(held[one])) for one in top if held[one].get(resource))
        return self._holders[resource]

    def examples(self, size: int, keys: tuple[str, ...]) -> dict[object, NodeState]:
        """One node of `sizes[size]` for each combination of these labels' values."""
        if (size, keys) not in self._examples:
            states = reversed(self.sizes[size])
            self._examples[size, keys] = {tuple(map(state.node.labels.get, keys)): state for state in states}
        return self._examples[size, keys]

    @cached_property
    def sizes(self) -> list[list[NodeState]]:
        """The nodes, grouped by what they can hold; the commonest size first."""
        grouped = defaultdict(list)
        for name in sorted(self.names):
            state = self._pools.placement.nodes[name]
            grouped[frozenset(state.allocatable.items())].append(state)
        return sorted(grouped.values(), key=len, reverse=True)

    @cached_property
    def _held(self) -> dict[str, Resources]:
        held: dict[str, Resources] = defaultdict(dict)
        for tenant, each, nodes in self._pools.siblings:
            if count := sum(map(self.names.__contains__, nodes)):
                add_to(held[tenant], each, count)
        return held


def holds_when_empty(state: NodeState, needs: Resources) -> bool:
    return all(state.allocatable.get(resource, 0) >= milli for resource, milli in needs.items())
