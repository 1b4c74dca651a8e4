"""InterPodAffinity's score: what the pod prefers of its neighbours, and what they prefer of it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...._model.placement import Affinity, PodAffinityTerm
from ...._model.pods import Pod
from ..filters.pod_affinity import pods_selected, term_selects
from ..filters.protocol import Nodes
from ..state import NodeState, Placement

_REQUIRED_AFFINITY_WEIGHT = 1


class InterPodAffinity:
    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        # By the namespace that a term reaches (None for any), then by node.
        self._wishes: dict[str | None, dict[str, list[tuple[int, PodAffinityTerm, Pod]]]] = defaultdict(dict)
        self._reach_of_node: dict[str, set[str | None]] = defaultdict(set)

    def update(self, state: NodeState) -> None:
        name = state.node.name
        for reach in self._reach_of_node.pop(name, ()):
            del self._wishes[reach][name]
        for pod in state.pods:
            affinity = pod.spec.affinity
            wants = affinity.pod_affinity
            if wants.required or wants.preferred or affinity.pod_anti_affinity.preferred:
                for weight, term in (*_preferred(affinity), *((_REQUIRED_AFFINITY_WEIGHT, t) for t in wants.required)):
                    reach = None if term.namespaces or term.namespace_selector is not None else pod.namespace
                    self._wishes[reach].setdefault(name, []).append((weight, term, pod))
                    self._reach_of_node[name].add(reach)

    def scores(self, pod: Pod, feasible: Nodes) -> dict[str, int]:
        placement = self._placement
        by_domain: Counter[tuple[str, str]] = Counter()
        for weight, key, node in self._pulls(pod):
            if (value := placement.nodes[node].node.labels.get(key)) is not None:
                by_domain[key, value] += weight
        if not by_domain:
            return {}
        raw = dict.fromkeys(feasible, 0)
        for (key, value), weight in by_domain.items():
            for node in placement.labelled(key)[value] & feasible:
                raw[node] += weight
        least, most = min(raw.values(), default=0), max(raw.values(), default=0)
        if least == most:
            return {}
        return {node: int(100 * ((value - least) / (most - least))) for node, value in raw.items()}

    def _pulls(self, pod: Pod) -> Iterator[tuple[int, str, str]]:
        """Each match between the pod and a neighbour: its weight, its topology key and the neighbour's node."""
        for weight, term in _preferred(pod.spec.affinity):
            for other in pods_selected(self._placement, term, pod):
                yield weight, term.topology_key, other.spec.node_name
        for reach in (pod.namespace, None):
            for node, wishes in self._wishes[reach].items():
                for weight, term, other in wishes:
                    if term_selects(self._placement.cluster, term, other, pod):
                        yield weight, term.topology_key, node


def _preferred(affinity: Affinity) -> Iterator[tuple[int, PodAffinityTerm]]:
    for sign, rules in ((1, affinity.pod_affinity), (-1, affinity.pod_anti_affinity)):
        for weighted in rules.preferred:
            yield sign * weighted.weight, weighted.pod_affinity_term
