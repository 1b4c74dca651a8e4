"""NodeUnschedulable."""

from __future__ import annotations

from ...._model.placement import Taint
from ...._model.pods import Pod
from ..state import Placement
from .protocol import Nodes, Rejected

CORDON_TAINT = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    if not pod.spec.tolerates(CORDON_TAINT):
        yield "node(s) were unschedulable", nodes & placement.cordoned()
