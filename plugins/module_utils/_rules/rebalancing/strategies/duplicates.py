"""RemoveDuplicates: no node holds more than its share of one controller's pods."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...._model.pods import Pod
from ...._model.quantity import ceil_div
from ...scheduling.filters.node_affinity import selected
from ...scheduling.filters.protocol import Nodes
from ...scheduling.filters.taints import untolerated
from ...scheduling.state import Placement
from ..policy import DuplicateArguments
from .base import Fault, Strategy, fullest_first, node_rules

Family = tuple[str, str, str]


class Duplicates(Strategy[DuplicateArguments]):
    content = "No node holds more than its share of any controller's pods."

    def __init__(self, placement: Placement, arguments: DuplicateArguments, nodes: Nodes) -> None:
        super().__init__(placement, arguments, nodes)
        self._sizes = Counter(map(_family, self.pods()))
        self._usable_nodes: dict[bytes, int] = {}

    def suspects(self) -> Iterator[Pod]:
        crowds: dict[Family, list[list[Pod]]] = defaultdict(list)
        for name in sorted(self.nodes):
            here: dict[Family | None, list[Pod]] = defaultdict(list)
            for pod in self.placement.nodes[name].pods:
                here[_family(pod)].append(pod)
            for family, pods in here.items():
                if family and len(pods) > 1 and len(pods) > self._share(pods[0]):
                    crowds[family].append(pods)
        for family in sorted(crowds):
            yield from fullest_first(crowds[family])

    def covers(self, pod: Pod) -> bool:
        kinds = {owner.kind for owner in pod.metadata.owner_references}
        return super().covers(pod) and kinds.isdisjoint(self.arguments.exclude_owner_kinds)

    def fault(self, pod: Pod) -> Fault:
        share = self._share(pod)
        return lambda node: max(0, self._count(pod, node) + 1 - share)

    def complaint(self, pod: Pod) -> str:
        here, total = self._count(pod, pod.spec.node_name), self._sizes[_family(pod)]
        return f"its node holds {here} of {total} replicas, and its share is {self._share(pod)}"

    def _count(self, pod: Pod, node: str) -> int:
        family = _family(pod)
        return sum(_family(other) == family for other in self.placement.nodes[node].pods)

    def _share(self, pod: Pod) -> int:
        key = node_rules(pod)
        if key not in self._usable_nodes:
            usable = selected(self.placement, pod, self.nodes) - untolerated(self.placement, pod)
            self._usable_nodes[key] = len(usable - self.placement.cordoned())
        return ceil_div(self._sizes[_family(pod)], max(1, self._usable_nodes[key]))


def _family(pod: Pod) -> Family | None:
    owner = pod.controller
    if owner is None or owner.kind == "Node" or pod.metadata.deletion_timestamp:
        return None
    return pod.metadata.namespace, owner.kind, owner.name
