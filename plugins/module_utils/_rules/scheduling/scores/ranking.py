"""kube-scheduler's default scores and weights: which of the feasible nodes it picks."""

from __future__ import annotations

from ...._model.pods import Pod
from ..filters.protocol import Nodes
from ..state import Placement
from .images import ImageLocality
from .pod_affinity import InterPodAffinity
from .preferences import NodePreferences
from .resources import ResourceScores
from .topology_spread import spread_scores

ALWAYS_SCORED = 100


class Ranking:
    """Follows a Placement as it changes, and works again only on the nodes that did."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._seen: dict[str, list[Pod]] = {}
        self._resources = ResourceScores()
        self._affinity = InterPodAffinity(placement)
        self._preferences = NodePreferences(placement)
        self._images = ImageLocality(placement)

    def best(self, pod: Pod, feasible: Nodes) -> list[str]:
        """The nodes that share the highest score, by name. The scheduler draws lots among them."""
        totals = self.scores(pod, feasible)
        highest = max(totals.values(), default=0)
        return sorted(node for node, total in totals.items() if total == highest)

    def scores(self, pod: Pod, feasible: Nodes) -> dict[str, int]:
        """A plugin that scores all nodes alike is left out, so only differences have meaning."""
        self._catch_up()
        by_resources = self._resources.scores(pod)
        totals = {node: by_resources[node] for node in feasible}
        for weight, scores in (
            (3, self._preferences.taint_scores(pod, feasible)),
            (2, self._preferences.affinity_scores(pod, feasible)),
            (2, spread_scores(self._placement, pod, feasible)),
            (2, self._affinity.scores(pod, feasible)),
            (1, self._images.scores(pod, feasible)),
        ):
            for node, score in scores.items():
                totals[node] += weight * score
        return totals

    def _catch_up(self) -> None:
        seen = self._seen
        for name, state in self._placement.nodes.items():
            if seen.get(name) != state.pods:
                seen[name] = list(state.pods)
                self._resources.update(state)
                self._affinity.update(state)


def scores_all(nodes: int, feasible: int) -> bool:
    """In a large cluster the scheduler stops at enough feasible nodes, and where it starts cannot be seen."""
    return feasible <= max(ALWAYS_SCORED, nodes * max(5, 50 - nodes // 125) // 100)
