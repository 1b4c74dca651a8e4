"""Pods that have a node: a dead node, a failing container, container_creating, not_ready, or only starting."""

from __future__ import annotations

from ...._model.meta import find_condition
from ...._model.pods import Container, ContainerStatus, Pod
from ..absences import is_up
from ..scene import Scene
from ..symptoms import STARTING, Diagnosis
from .containers import failing_container

CREATING_SECONDS = 300  # large images take minutes
COMPLAINT_SECONDS = 30  # a first mount often fails, and the second works
READY_SECONDS = 120
_SETUP_COMPLAINTS = (
    "FailedMount",
    "FailedAttachVolume",
    "FailedMapVolume",
    "FailedCreatePodSandBox",
    "NetworkNotReady",
)


def is_well(scene: Scene, pod: Pod) -> bool:
    """The one look that every healthy pod gets, so it is kept short."""
    if not is_up(pod) or pod.spec.node_name in scene.dead_nodes:
        return False
    for status in pod.status.container_statuses + pod.status.init_container_statuses:
        if status.restart_count or status.state.waiting:
            return False
    return True


def diagnose_placed(scene: Scene, pod: Pod) -> Diagnosis | None:
    """None for a pod that is fine."""
    if diagnosis := _dead_node(scene, pod) or failing_container(scene, pod):
        return diagnosis
    if is_up(pod) or _is_finishing(pod):
        return None
    if pod.status.phase == "Running" or any(status.state.running for status in pod.status.container_statuses):
        return _not_ready(scene, pod)
    return _not_started(scene, pod)


def _dead_node(scene: Scene, pod: Pod) -> Diagnosis | None:
    node = scene.dead_nodes.get(pod.spec.node_name)
    ready = node and find_condition(node.status.conditions, "Ready")
    if not ready:
        return None
    return Diagnosis(
        "not_ready", f"Its node {pod.spec.node_name} is not Ready; the pod is not at fault.", ready.message
    )


def _is_finishing(pod: Pod) -> bool:
    """A pod that runs to completion stops being Ready when its first container is done."""
    statuses = pod.status.container_statuses
    done = [status for status in statuses if status.state.terminated and not status.state.terminated.exit_code]
    others_ready = all(status.ready for status in statuses if status not in done)
    return pod.spec.restart_policy in ("Never", "OnFailure") and bool(done) and others_ready


def _not_started(scene: Scene, pod: Pod) -> Diagnosis:
    node = pod.spec.node_name
    # Such a pod is collected and made again within a minute or so, and would pass for starting forever.
    if scene.sees_nodes and node not in scene.placement.nodes and not pod.status.start_time:
        return Diagnosis("container_creating", f"It is bound to node {node}, which does not exist.")
    scheduled = find_condition(pod.status.conditions, "PodScheduled")
    steps = [
        status.state.terminated.finished_at for status in pod.status.init_container_statuses if status.state.terminated
    ]
    waited = scene.since_latest(
        pod.status.start_time or pod.metadata.creation_timestamp,
        scheduled.last_transition_time if scheduled else None,
        *steps,
    )
    running = [status.name for status in pod.status.init_container_statuses if status.state.running]
    events = [] if running else scene.events_about(pod)
    complaint = events[0] if events and events[0].reason in _SETUP_COMPLAINTS else None
    if waited < (COMPLAINT_SECONDS if complaint else CREATING_SECONDS):
        return STARTING
    if running:
        return Diagnosis("not_ready", f"Init container {running[-1]} has not finished.")
    warning = complaint or next((event for event in events if event.type == "Warning"), None)
    why = f" ({warning.reason})" if warning else ""
    return Diagnosis(
        "container_creating",
        f"The kubelet of {node} has not started its containers{why}.",
        warning.message if warning else "",
    )


def _not_ready(scene: Scene, pod: Pod) -> Diagnosis:
    specs = {container.name: container for container in pod.spec.containers}
    unready = [status for status in pod.status.container_statuses if not status.ready]
    if all(_may_be_starting(scene, pod, specs.get(one.name), one) for one in unready or [ContainerStatus()]):
        return STARTING
    probes = [event.message for event in scene.events_about(pod) if event.reason == "Unhealthy"]
    ready = find_condition(pod.status.conditions, "Ready")
    message = probes[0] if probes else ready.message if ready else ""
    if not unready:
        return Diagnosis("not_ready", "It runs, and is not Ready.", message)
    return Diagnosis(
        "not_ready",
        f"Container {unready[0].name} runs, and is not Ready.",
        message,
        (f"Check the probes of {unready[0].name}, and what it depends on.",),
    )


def _may_be_starting(scene: Scene, pod: Pod, container: Container | None, status: ContainerStatus) -> bool:
    started = status.state.running and status.state.running.started_at
    running = scene.age(started or pod.status.start_time or pod.metadata.creation_timestamp)
    ready = find_condition(pod.status.conditions, "Ready")
    if started and ready and scene.age(ready.last_transition_time) < running - 10:
        return False  # it has been Ready
    allowed = READY_SECONDS
    if container and container.readiness_probe:
        allowed += container.readiness_probe.initial_delay_seconds
    if container and (probe := container.startup_probe):
        allowed += probe.initial_delay_seconds + probe.period_seconds * probe.failure_threshold
    return running < allowed
