"""NodeName."""

from __future__ import annotations

from ...._model.pods import Pod
from ..state import Placement
from .protocol import Nodes, Rejected


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    if pod.spec.node_name:
        yield "node(s) didn't match the requested node name", nodes - {pod.spec.node_name}
