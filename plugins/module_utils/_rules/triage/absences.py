"""The pods that a controller wants and has not got."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.libraries import Record
from ..._model.meta import holds
from ..._model.pods import Pod
from ..._model.workloads import CronJob, DaemonSet, Deployment, Job, StatefulSet, Workload
from ..rollout import rollout_bounds
from ..scheduling.replicas import daemon_pods, pinned_node
from .families import Family
from .scene import Scene


class Absence(Record, frozen=True):
    """`in_turn`: a StatefulSet makes these only once an earlier pod is Ready."""

    family: Family
    workload: Workload
    count: int
    in_turn: bool = False


def absences(scene: Scene, top: Family) -> Iterator[Absence]:
    for family in top.members():
        workload = family.workload
        if workload is None or isinstance(workload, CronJob) or not _is_active(family):
            continue
        count = _missing(scene, family, workload)
        if isinstance(workload, Deployment):
            count = _beyond_its_sets(scene, family, workload, count)
        if count > 0:
            yield Absence(family, workload, count, _waits_its_turn(family, workload))


def unseen_unready(scene: Scene, family: Family) -> int:
    """Pods that a status counts as not Ready, and that are not in the input."""
    workload = family.workload
    if workload is None or not scene.cluster.gaps or isinstance(workload, Job) or not _is_active(family):
        return 0
    if family.parent and family.parent.workload:
        return 0
    unseen = _counted_by_status(workload) - sum(not pod.finished for pod in family.pods)
    if unseen <= 0:
        return 0
    unready = _counted_by_status(workload) - _ready_by_status(workload)
    return max(0, min(unseen, unready - sum(not is_up(pod) for pod in family.live_pods)))


def ready_pods(scene: Scene, top: Family) -> int:
    seen = sum(is_up(pod) and pod.spec.node_name not in scene.dead_nodes for pod in top.live_pods)
    if top.workload is None or not scene.cluster.gaps or len(top.pods) >= _counted_by_status(top.workload):
        return seen
    return max(seen, _ready_by_status(top.workload))


def free_daemon_pods(scene: Scene, family: Family, pod: Pod) -> list[Pod]:
    """A DaemonSet's pods for the nodes that have none."""
    served = {existing.spec.node_name or pinned_node(existing) for existing in family.live_pods}
    return [pinned for pinned in daemon_pods(scene.placement, pod) if pinned_node(pinned) not in served]


def _is_active(family: Family) -> bool:
    return not family.at_rest and not (family.parent and family.parent.at_rest)


def _missing(scene: Scene, family: Family, workload: Workload) -> int:
    wanted = family.wanted
    if isinstance(workload, DaemonSet) and not wanted and not workload.status.observed_generation and scene.sees_nodes:
        return len(free_daemon_pods(scene, family, workload.new_pod()))
    made = len(family.live_pods)
    if made < wanted and scene.cluster.gaps:  # a dump may hold a workload and only some of its pods
        leaving = sum(pod.terminating or pod.finished for pod in family.pods)
        made = max(made, _counted_by_status(workload) - leaving)
    return wanted - made


def _counted_by_status(workload: Workload) -> int:
    status = workload.status
    active = status.active if isinstance(status.active, int) else 0
    return max(status.replicas, status.current_number_scheduled, active, _ready_by_status(workload))


def _ready_by_status(workload: Workload) -> int:
    status = workload.status
    return max(status.ready_replicas, status.available_replicas, status.number_ready)


def _beyond_its_sets(scene: Scene, family: Family, deployment: Deployment, missing: int) -> int:
    sets = [(child, child.workload) for child in family.children if child.workload]
    if sets:
        return missing - sum(max(0, _missing(scene, child, workload)) for child, workload in sets)
    if missing <= 0 and deployment.wanted and holds(deployment.status.conditions, "ReplicaFailure"):
        surge, _ = rollout_bounds(deployment) or (0, 0)  # the old pods are all there, and the new set was not read
        return max(surge, 1)
    return missing


def _waits_its_turn(family: Family, workload: Workload) -> bool:
    ordered = isinstance(workload, StatefulSet) and workload.spec.pod_management_policy != "Parallel"
    return ordered and any(pod.status.phase and not is_up(pod) for pod in family.live_pods)


def is_up(pod: Pod) -> bool:
    """Ready; or, written by hand, placed with nothing that says otherwise."""
    status = pod.status
    for condition in status.conditions:
        if condition.type == "Ready":
            return condition.status == "True"
    running = status.phase == "Running" or (not status.phase and bool(pod.spec.node_name))
    return running and all(container.ready for container in status.container_statuses)
