"""The remedies of one workload. Each is offered only if, in the model, it gives every waiting pod a node."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence

from ...._model.pods import Pod
from ...._model.text import counted
from ...scheduling.filters.node_affinity import selected
from ...scheduling.replicas import pinned_node
from ..demand import Batch, Demand, fill, size
from ..findings import Remedy
from ..nodes import eligible_nodes
from ..scene import Scene
from .add_nodes import add_nodes
from .label import label_nodes
from .quota import raise_quota
from .steps import Step
from .uncordon import uncordon

Attempt = Callable[[Scene, Sequence[Batch]], Step | None]
MOST_BATCHES = 100
_RETRY = Step("retry", "prompt the controller to try again now")
_ROOM_UNSEEN = "The nodes' free room could not be seen, so only admission was tried."


def remedies_for(scene: Scene, namespace: str, demand: Demand, causes: Collection[str]) -> tuple[Remedy, ...]:
    quota = raise_quota(scene, namespace, demand) if demand.uncreated else None
    if quota is None and "quota_exceeded" in causes:
        return ()
    first = [quota] if quota else [_RETRY] if demand.outdated_refusal else []
    if not scene.sees_room:
        return (_remedy(first, size(demand.uncreated), _ROOM_UNSEEN),) if first else ()
    batches = demand.unplaced
    if len(batches) > MOST_BATCHES or any(_is_out_of_reach(batch.pod) for batch in batches):
        return ()
    routes = _routes(scene, batches)
    return tuple(
        _remedy([*first, *route], size(batches), *(_rivals(scene, demand) if route else ()))
        for route in routes
        if first or route
    )


def _rivals(scene: Scene, demand: Demand) -> Iterator[str]:
    """Each workload's remedy is sized for it alone."""
    own = size(demand.unplaced) - size(demand.uncreated)
    others = scene.pending_by_selector[frozenset(demand.unplaced[0].pod.spec.node_selector.items())] - own
    if others > 0:
        yield f"{counted(others, 'Pending pod')} of other workloads select the same nodes, and may take the room first."


def _is_out_of_reach(pod: Pod) -> bool:
    spec = pod.spec
    return bool(spec.scheduling_gates or spec.resource_claims) or spec.scheduler_name not in ("", "default-scheduler")


def _routes(scene: Scene, batches: Sequence[Batch]) -> list[list[Step]]:
    """The ways to find the room: each lever alone, else all that help, and new nodes for the rest."""
    placement = scene.placement
    with placement.trial():
        left = batches if all(batch.refused for batch in batches) else fill(placement, batches)
        if not left:
            return [[]]
        pod = left[0].pod
        if pinned_node(pod) or pod.spec.node_name:
            return []
        # Labelling other nodes would lead around a cordon or a taint that someone put on the whole pool.
        fenced = not eligible_nodes(placement, pod) and selected(placement, pod, placement.nodes.keys())
        levers: list[Attempt] = [uncordon] if fenced else [uncordon, label_nodes]
        alone = [_follow(scene, left, [lever]) for lever in levers]
        helping = [lever for lever, steps in zip(levers, alone, strict=True) if steps]
        routes = [steps for steps in alone if _is_whole(steps)]
        if not routes and len(helping) > 1:
            routes = list(filter(_is_whole, [_follow(scene, left, helping)]))
        if not routes:
            routes = list(filter(_is_whole, [_follow(scene, left, [*helping, add_nodes])]))
    return [steps for steps in routes if _holds_at_once(scene, batches, steps)]


def _follow(scene: Scene, batches: Sequence[Batch], attempts: Sequence[Attempt]) -> list[Step]:
    steps: list[Step] = []
    with scene.placement.trial():
        for attempt in attempts:
            if batches and (step := attempt(scene, batches)):
                steps.append(step)
                batches = step.left
    return steps


def _is_whole(steps: Sequence[Step]) -> bool:
    return bool(steps) and not steps[-1].left


def _holds_at_once(scene: Scene, batches: Sequence[Batch], steps: Sequence[Step]) -> bool:
    """Nodes were opened one by one. Opened together they may form a new, emptier domain that a spread waits for."""
    if steps[-1].new_nodes or not any(batch.pod.spec.topology_spread_constraints for batch in batches):
        return True
    with scene.placement.trial():
        for node in (node for step in steps for node in step.nodes):
            scene.placement.put_node(node)
        return not fill(scene.placement, batches)


def _remedy(steps: Sequence[Step], places: int, *cautions: str) -> Remedy:
    changes = tuple(change for step in steps for change in step.changes)
    new_nodes = tuple(nodes for step in steps for nodes in step.new_nodes)
    summary = ", and ".join(step.summary for step in steps)
    return Remedy(
        id="+".join(step.id for step in steps),
        summary=f"{summary[0].upper()}{summary[1:]}.",
        applicable=not new_nodes and not any(change.managed_by for change in changes),
        places=places,
        changes=changes,
        new_nodes=new_nodes,
        quota_increases=tuple(increase for step in steps for increase in step.quota_increases),
        cautions=(*(caution for step in steps for caution in step.cautions), *cautions),
    )
