"""Node pools, and the part of the promises that falls to each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..._model.libraries import Record
from ..._model.nodes import Node
from ..._model.resources import Resources, add_to, total
from .promises import allocatable_of
from .tenants import Demand

POOL_LABELS = (
    "platform.labhub.io/pool",
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
)
NO_POOL = "(none)"


class Pool(Record, frozen=True):
    name: str
    nodes: tuple[Node, ...]
    allocatable: Resources
    requested: Resources
    promised: Resources


def node_pools(
    nodes: Sequence[Node], label: str | None, promises: Mapping[str, Resources], demand: Demand
) -> list[Pool]:
    """Without a label, each node's pool is named by the first well-known label that it has."""
    members: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        names = (node.labels.get(key) for key in ([label] if label else POOL_LABELS))
        members[next(filter(None, names), NO_POOL)].append(node)
    allocatable = {pool: allocatable_of(members[pool]) for pool in sorted(members)}
    requested: dict[str, Resources] = {pool: {} for pool in allocatable}
    spread: dict[str, dict[str, Resources]] = defaultdict(lambda: defaultdict(dict))
    for pool in allocatable:
        for node in members[pool]:
            for namespace, requests in demand.by_node.get(node.name, {}).items():
                add_to(requested[pool], requests)
                add_to(spread[namespace][pool], requests)
    promised = _share_promises(promises, spread, allocatable)
    return [
        Pool(pool, tuple(members[pool]), allocatable[pool], requested[pool], total(promised[pool]))
        for pool in allocatable
    ]


def _share_promises(
    promises: Mapping[str, Resources],
    spread: Mapping[str, Mapping[str, Resources]],
    allocatable: Mapping[str, Resources],
) -> dict[str, list[Resources]]:
    """A quota names no nodes. Its promise follows the namespace's requests; with none, the pools' sizes."""
    shares: dict[str, list[Resources]] = defaultdict(list)
    unplaced: Resources = {}

    def share(resource: str, milli: int, weights: Mapping[str, Resources]) -> bool:
        weight_left = sum(weight.get(resource, 0) for weight in weights.values())
        if not weight_left:
            return False
        step = 1 if resource == "cpu" else 1000  # whole bytes and devices
        for pool, weight in weights.items():
            if own := weight.get(resource):
                part = milli if own == weight_left else milli * own // weight_left // step * step
                shares[pool].append({resource: part})
                milli, weight_left = milli - part, weight_left - own
        return True

    for namespace, promise in promises.items():
        for resource, milli in promise.items():
            if not share(resource, milli, spread.get(namespace, {})):
                add_to(unplaced, {resource: milli})
    for resource, milli in unplaced.items():
        share(resource, milli, allocatable)
    return shares
