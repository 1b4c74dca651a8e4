"""TaintToleration's PreferNoSchedule and NodeAffinity's preferred terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ...._model.pods import Pod
from ..filters.node_affinity import matching_term
from ..filters.protocol import Nodes
from ..state import Placement


class NodePreferences:
    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._soft_taints = {
            name: taints
            for name, state in placement.nodes.items()
            if (taints := [taint for taint in state.node.spec.taints if taint.effect == "PreferNoSchedule"])
        }

    def taint_scores(self, pod: Pod, feasible: Nodes) -> dict[str, int]:
        """As a penalty, so that the untainted nodes need no entry."""
        untolerated = {
            name: sum(not pod.spec.tolerates(taint) for taint in taints)
            for name, taints in self._soft_taints.items()
            if name in feasible
        }
        return {name: -score for name, score in _of_highest(untolerated).items()}

    def affinity_scores(self, pod: Pod, feasible: Nodes) -> dict[str, int]:
        return _of_highest(preferred_weights(self._placement, pod, feasible))


def preferred_weights(placement: Placement, pod: Pod, nodes: Nodes) -> Counter[str]:
    weights: Counter[str] = Counter()
    for term in pod.spec.affinity.node_affinity.preferred:
        for name in matching_term(placement, term.preference, nodes):
            weights[name] += term.weight
    return weights


def _of_highest(raw: Mapping[str, int]) -> dict[str, int]:
    highest = max(raw.values(), default=0)
    return {name: 100 * value // highest for name, value in raw.items()} if highest else {}
