"""What the free room is good for: the largest pod that fits, and the loss of a node."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.libraries import Record, msgspec
from ..._model.nodes import Node
from ..._model.placement import Taint
from ..._model.pods import Pod
from ..._model.resources import Resources, pod_requests, total
from ..scheduling.scheduler import schedule
from ..scheduling.state import Placement
from .promises import MAIN_RESOURCES


class Opening(Record, frozen=True):
    node: str
    free: Resources


class Stranded(Record, frozen=True):
    pod: Pod
    reasons: dict[str, int]


class NodeLoss(Record, frozen=True):
    node: Node
    displaced: Resources
    stranded: tuple[Stranded, ...]
    unknown: tuple[str, ...]

    @property
    def leaves_room(self) -> bool | None:
        return False if self.stranded else None if self.unknown else True


def takes_pods(node: Node) -> bool:
    """A manifest without conditions is taken at its word."""
    return not node.spec.unschedulable and (node.ready or not node.status.conditions)


def largest_pods(placement: Placement, nodes: Sequence[Node], *, tolerate_shared: bool = False) -> dict[str, Opening]:
    """For each resource, the node with the most of it free, and all that is free there.

    The pod tolerates no taint or, with `tolerate_shared`, those that all these nodes have.
    """
    candidates = [node for node in nodes if takes_pods(node)]
    tolerated = set.intersection(*map(_barring, candidates)) if candidates and tolerate_shared else set()
    openings: dict[str, Opening] = {}
    for node in candidates:
        state = placement.nodes[node.name]
        if _barring(node) - tolerated or state.free("pods") <= 0:
            continue
        free = {name: max(0, state.free(name)) for name, milli in state.allocatable.items() if milli and name != "pods"}
        for name in free:
            if name not in openings or _rank(free, name) > _rank(openings[name].free, name):
                openings[name] = Opening(node.name, free)
    return openings


def _barring(node: Node) -> set[Taint]:
    return {taint for taint in node.spec.taints if taint.effect != "PreferNoSchedule"}


def _rank(resources: Resources, first: str) -> list[int]:
    return [resources.get(name, 0) for name in (first, *MAIN_RESOURCES)]


def largest_node_loss(placement: Placement, nodes: Sequence[Node]) -> NodeLoss | None:
    """The worse of losing the node with the most CPU and the one with the most memory; of equals, the fullest."""
    states = [placement.nodes[node.name] for node in nodes]
    if not states:
        return None
    largest = [
        max(states, key=lambda state: (_rank(state.allocatable, name), _rank(state.requested, name))).node.name
        for name in MAIN_RESOURCES
    ]
    losses = [_lose(placement, name) for name in dict.fromkeys(largest)]
    return max(losses, key=lambda loss: (len(loss.stranded), len(loss.unknown)))


def _lose(placement: Placement, name: str) -> NodeLoss:
    """Its pods go through the scheduler's filters, the largest first, each to the node that it leaves fullest."""
    state = placement.nodes[name]
    moving = [pod for pod in state.pods if not (pod.terminating or _belongs_to_node(pod))]
    moving.sort(key=lambda pod: _weight(pod_requests(pod), state.allocatable), reverse=True)
    stranded, unknown = [], set[str]()
    with placement.trial():
        placement.drop_node(name)
        for pod in moving:
            again = msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, node_name=""))
            verdict = schedule(placement, again)
            unknown.update(verdict.unknown)
            if verdict.feasible:
                free = map(placement.free("cpu").__getitem__, verdict.feasible)
                placement.place(again, min(zip(free, verdict.feasible, strict=True))[1])
            elif verdict.schedulable is False:
                stranded.append(Stranded(pod, dict(verdict.reasons)))
    return NodeLoss(state.node, total(map(pod_requests, moving)), tuple(stranded), tuple(sorted(unknown)))


def _belongs_to_node(pod: Pod) -> bool:
    controller = pod.controller
    return bool(pod.metadata.annotations.mirror) or (
        controller is not None and controller.kind in ("DaemonSet", "Node")
    )


def _weight(requests: Resources, allocatable: Resources) -> float:
    return max((milli / allocatable[name] for name, milli in requests.items() if allocatable.get(name)), default=0)
