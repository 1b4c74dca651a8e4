"""TaintToleration."""

from __future__ import annotations

from ...._model.libraries import msgspec
from ...._model.placement import Toleration
from ...._model.pods import Pod
from ..state import Placement
from .protocol import Nodes, Rejected


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    if pod.spec.node_name:  # it never meets the scheduler, and the kubelet minds only NoExecute
        tolerations = (*pod.spec.tolerations, Toleration(operator="Exists", effect="NoSchedule"))
        pod = msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, tolerations=tolerations))
    yield "node(s) had untolerated taint(s)", nodes & untolerated(placement, pod)


def untolerated(placement: Placement, pod: Pod) -> set[str]:
    groups = (names for taints, names in placement.tainted().items() if not all(map(pod.spec.tolerates, taints)))
    return set().union(*groups)
