"""Sums over the nodes that a pod may use. Many workloads share a set of nodes, so each set is summed once."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from ..._model.cluster import Cluster
from ..._model.resources import Resources, add_to, amount
from ..scheduling.state import NodeState, Placement, footprint
from .findings import Holder

MOST_HOLDERS = 5


class Pools:
    """Ask only outside a trial: the answers are kept."""

    def __init__(self, cluster: Cluster, placement: Placement) -> None:
        self.cluster = cluster
        self.placement = placement
        self._pools: dict[frozenset[str], Pool] = {}
        self._held: dict[str, dict[str, Resources]] = {}

    def of(self, names: frozenset[str]) -> Pool:
        if names not in self._pools:
            self._pools[names] = Pool(self, names)
        return self._pools[names]

    def held_on(self, name: str) -> Mapping[str, Resources]:
        """By tenant."""
        if name not in self._held:
            held = self._held[name] = {}
            for pod in self.placement.nodes[name].pods:
                add_to(held.setdefault(self.cluster.tenant_of(pod), {}), footprint(pod))
        return self._held[name]


class Pool:
    def __init__(self, pools: Pools, names: frozenset[str]) -> None:
        self.names = names
        self._pools = pools
        self._free: dict[str, int] = {}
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
        for name in self.names:
            for tenant, resources in self._pools.held_on(name).items():
                add_to(held[tenant], resources)
        return held


def holds_when_empty(state: NodeState, needs: Resources) -> bool:
    return all(state.allocatable.get(resource, 0) >= milli for resource, milli in needs.items())
