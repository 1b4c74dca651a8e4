"""Uncordon the fewest nodes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...._model.libraries import msgspec
from ...._model.nodes import Node, NodeSpec
from ...._model.pods import Pod
from ...._model.text import some
from ...scheduling.filters.cordon import CORDON_TAINT
from ...scheduling.scheduler import schedule
from ..demand import Batch
from ..nodes import ignoring_cordons
from ..scene import Scene
from .steps import Step, change, open_fewest, roomiest_first


def uncordon(scene: Scene, batches: Sequence[Batch]) -> Step | None:
    placement = scene.placement

    def offers(pod: Pod) -> dict[str, Callable[[Node], Node]]:
        ours = placement.cordoned() - scene.managed_nodes - scene.dead_nodes.keys()
        usable = schedule(placement, ignoring_cordons(pod), ["topology_spread"], ours).feasible if ours else ()
        return dict.fromkeys(roomiest_first(placement, pod, usable), _uncordoned)

    opened, left = open_fewest(scene, batches, offers)
    if not opened:
        return None
    patch, undo = {"spec": {"unschedulable": None}}, {"spec": {"unschedulable": True}}
    return Step(
        "uncordon",
        f"uncordon {some(node.name for node, _ in opened)}",
        left,
        [node for _, node in opened],
        [change(node, patch, undo, ("uncordon", node.name)) for node, _ in opened],
        cautions=["Someone cordoned it: make sure that their work is done."],
    )


def _uncordoned(node: Node) -> Node:
    taints = tuple(taint for taint in node.spec.taints if taint.key != CORDON_TAINT.key)
    return msgspec.structs.replace(node, spec=NodeSpec(False, taints))
