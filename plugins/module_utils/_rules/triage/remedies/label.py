"""Give the fewest nodes the labels that the pods select. No label is overwritten, so no node leaves a pool."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence

from ...._model.labels import Requirement
from ...._model.libraries import msgspec
from ...._model.nodes import Node
from ...._model.pods import Pod
from ...._model.text import some
from ...ownership import is_reserved_label
from ...scheduling.filters.node_affinity import meeting, selected
from ...scheduling.filters.protocol import Nodes
from ...scheduling.scheduler import schedule
from ..causes.selector import near_misses
from ..demand import Batch
from ..findings import Change
from ..nodes import ignoring_labels, label_choices, spelled
from ..scene import Scene
from .steps import Step, change, open_fewest, roomiest_first


def label_nodes(scene: Scene, batches: Sequence[Batch]) -> Step | None:
    doubts = list(_typo_cautions(scene, batches[0].pod))
    opened, left = open_fewest(scene, batches, functools.partial(_offers, scene))
    if not opened:
        return None
    drawn = {
        f"{pod.namespace}/{pod.name}" for old, new in opened for pod in scene.relabelling.arrivals(old, new.labels)
    }
    doubts += [
        f"The label also draws the DaemonSet {name}; these pods may take its room first." for name in sorted(drawn)
    ]
    labels = sorted({f"{key}={value}" for pair in opened for key, value in _added(*pair).items()})
    return Step(
        "label_nodes",
        f"label {some(node.name for node, _ in opened)} with {', '.join(labels)}",
        left,
        [node for _, node in opened],
        [_change(*pair) for pair in opened],
        cautions=[
            *doubts,
            "A label places the pods; it does not give a node the hardware that the label may stand for.",
        ],
    )


def wanted_labels(requirements: Sequence[Requirement]) -> dict[str, str]:
    return {one.key: (*one.values, "true")[0] for one in requirements if one.operator in ("In", "Exists")}


def _typo_cautions(scene: Scene, pod: Pod) -> Iterator[str]:
    placement = scene.placement
    for one in (one for choice in label_choices(pod) for one in choice):
        if not meeting(placement, [one], placement.nodes.keys()) and (near := next(near_misses(scene, one), None)):
            yield f"Ask the owner first: {spelled(one)} may be a typo for {near}, and the label would hide it."


def _offers(scene: Scene, pod: Pod) -> dict[str, Callable[[Node], Node]]:
    placement = scene.placement
    if label_choices(pod) == [()]:
        return {}
    everywhere = set(placement.nodes)
    pool = selected(placement, pod, everywhere)
    # A pool that an autoscaler keeps is the autoscaler's to grow, and an empty one may have scaled to zero.
    if not scene.managed_nodes.isdisjoint(pool) or (scene.autoscalers and not pool):
        return {}
    outside = everywhere - pool - scene.managed_nodes - scene.dead_nodes.keys()
    changes: dict[str, Callable[[Node], Node]] = {}
    for choice in reversed(label_choices(pod)):
        changes |= dict.fromkeys(_could_meet(scene, choice, outside), functools.partial(_labelled, choice))
    if not changes:
        return {}
    usable = schedule(placement, ignoring_labels(pod), ["topology_spread"], changes.keys()).feasible
    if scene.relabelling.may_displace:
        nodes = (placement.nodes[name].node for name in usable)
        usable = frozenset(
            one.name for one in nodes if not scene.relabelling.displaces(one, changes[one.name](one).labels)
        )
    return {name: changes[name] for name in roomiest_first(placement, pod, usable)}


def _could_meet(scene: Scene, requirements: Sequence[Requirement], nodes: Nodes) -> Nodes:
    """The nodes that meet each requirement, or lack its label where we may set it."""
    for one in requirements:
        met = meeting(scene.placement, [one], nodes)
        if one.operator in ("In", "Exists") and not is_reserved_label(one.key):
            met = met | meeting(scene.placement, [Requirement(one.key, "DoesNotExist")], nodes)
        nodes = met
    return nodes


def _labelled(requirements: Sequence[Requirement], node: Node) -> Node:
    labels = wanted_labels(requirements) | node.labels
    return msgspec.structs.replace(node, metadata=msgspec.structs.replace(node.metadata, labels=labels))


def _added(before: Node, after: Node) -> dict[str, str]:
    return {key: value for key, value in after.labels.items() if key not in before.labels}


def _change(before: Node, after: Node) -> Change:
    added = _added(before, after)
    command = ("label", "node", before.name, *(f"{key}={value}" for key, value in added.items()))
    return change(before, {"metadata": {"labels": added}}, {"metadata": {"labels": dict.fromkeys(added)}}, command)
