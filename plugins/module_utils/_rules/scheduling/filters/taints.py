"""TaintToleration."""

from __future__ import annotations

from ...._model.pods import Pod
from ..state import Placement
from .protocol import Nodes, Rejected


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    yield "node(s) had untolerated taint(s)", nodes & untolerated(placement, pod)


def untolerated(placement: Placement, pod: Pod) -> set[str]:
    groups = (names for taints, names in placement.tainted().items() if not all(map(pod.spec.tolerates, taints)))
    return set().union(*groups)
