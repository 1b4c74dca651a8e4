"""NodeResourcesFit. A node is counted under every resource that it lacks."""

from __future__ import annotations

from ...._model.pods import Pod
from ..state import Placement, footprint
from .protocol import Nodes, Rejected


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    for resource, needed in footprint(pod).items():
        if needed > 0:
            free = free_for(placement, pod, resource)
            reason = "Too many pods" if resource == "pods" else f"Insufficient {resource}"
            yield reason, {node for node in nodes if free[node] < needed}


def free_for(placement: Placement, pod: Pod, resource: str) -> dict[str, int]:
    """By node, less the room that preemption has promised to other pods of this priority or higher."""
    free = placement.free(resource)
    promised = [
        other
        for other in placement.nominated
        if (other.spec.priority or 0) >= (pod.spec.priority or 0)
        and (other.namespace, other.name) != (pod.namespace, pod.name)
        and other.status.nominated_node_name in free
    ]
    if promised:
        free = dict(free)
        for other in promised:
            free[other.status.nominated_node_name] -= footprint(other).get(resource, 0)
    return free
