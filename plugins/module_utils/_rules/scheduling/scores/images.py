"""ImageLocality: a node that holds a large image draws the pods that run it."""

from __future__ import annotations

from collections import Counter, defaultdict

from ...._model.pods import Pod
from ..filters.protocol import Nodes
from ..state import Placement

_SMALLEST = 23 * 2**20
_LARGEST_PER_CONTAINER = 1000 * 2**20


class ImageLocality:
    def __init__(self, placement: Placement) -> None:
        self._node_count = len(placement.nodes)
        self._sizes: dict[str, dict[str, int]] = defaultdict(dict)
        for node, state in placement.nodes.items():
            for image in state.node.status.images:
                for name in image.names or ():
                    self._sizes[name][node] = image.size_bytes

    def scores(self, pod: Pod, feasible: Nodes) -> dict[str, int]:
        held: Counter[str] = Counter()
        for container in pod.spec.all_containers:
            holders = self._sizes.get(_tagged(container.image), {})
            for node in holders.keys() & feasible:
                held[node] += int(holders[node] * (len(holders) / self._node_count))
        largest = _LARGEST_PER_CONTAINER * len(pod.spec.all_containers)
        return {
            node: 100 * (min(size, largest) - _SMALLEST) // (largest - _SMALLEST)
            for node, size in held.items()
            if size > _SMALLEST
        }


def _tagged(image: str) -> str:
    return image if image.rfind(":") > image.rfind("/") else f"{image}:latest"
