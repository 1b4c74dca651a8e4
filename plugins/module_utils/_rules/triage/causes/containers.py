"""Runtime causes that a container's status shows: oom_killed, crash_loop, image_pull, container_config."""

from __future__ import annotations

from collections.abc import Callable

from ...._model.pods import Container, ContainerStatus, Pod, Terminated
from ...._model.text import counted
from ..scene import Scene
from ..symptoms import Diagnosis

RECENT_SECONDS = 600  # the kubelet forgets a crash after this long, too
LOOPING_RESTARTS = 2
_PULL_REASONS = frozenset(
    {
        "ErrImagePull",
        "ImagePullBackOff",
        "InvalidImageName",
        "ErrImageNeverPull",
        "ImageInspectError",
        "RegistryUnavailable",
        "SignatureValidationFailed",
    }
)
_CONFIG_REASONS = frozenset({"CreateContainerConfigError", "CreateContainerError", "RunContainerError"})


def failing_container(scene: Scene, pod: Pod) -> Diagnosis | None:
    """The first container that fails for a known cause, init containers first."""
    specs = {container.name: container for container in pod.spec.all_containers}
    for status in pod.status.init_container_statuses + pod.status.container_statuses:
        ended = status.state.terminated
        if ended and ended.exit_code == 0 and ended.reason != "OOMKilled":
            continue
        for cause in _CAUSES:
            if diagnosis := cause(scene, specs.get(status.name, Container(status.name)), status):
                return diagnosis
    return None


def _image_pull(scene: Scene, container: Container, status: ContainerStatus) -> Diagnosis | None:
    waiting = status.state.waiting
    if not waiting or waiting.reason not in _PULL_REASONS:
        return None
    return Diagnosis(
        "image_pull",
        f"Container {status.name} cannot get its image {container.image} ({waiting.reason}).",
        waiting.message,
        ("Check the image's name and tag, and the pull secret.",),
    )


def _container_config(scene: Scene, container: Container, status: ContainerStatus) -> Diagnosis | None:
    waiting = status.state.waiting
    if not waiting or waiting.reason not in _CONFIG_REASONS:
        return None
    return Diagnosis(
        "container_config",
        f"Container {status.name} cannot be set up ({waiting.reason}).",
        waiting.message,
        ("Create the Secret, ConfigMap or key that it refers to, or correct its command or security context.",),
    )


def _oom_killed(scene: Scene, container: Container, status: ContainerStatus) -> Diagnosis | None:
    ending = _unresolved_ending(scene, status, restarts=1)
    if not ending or ending.reason != "OOMKilled":
        return None
    limit = container.resources.limits.get("memory")
    where = f"at its memory limit of {limit}" if limit else "with no limit of its own, so its pod or node ran out"
    return Diagnosis(
        "oom_killed",
        f"The kernel killed container {status.name} {where} "
        f"(OOMKilled, exit {ending.exit_code}, {counted(status.restart_count, 'restart')}).",
        owner_changes=(f"Raise the memory {'limit' if limit else 'request'} of {status.name}, or make it use less.",),
    )


def _crash_loop(scene: Scene, container: Container, status: ContainerStatus) -> Diagnosis | None:
    ending = _unresolved_ending(scene, status, restarts=LOOPING_RESTARTS)
    waiting = status.state.waiting
    if not ending and not (waiting and waiting.reason == "CrashLoopBackOff"):
        return None
    how = f" with exit {ending.exit_code} ({ending.reason or 'Error'})" if ending else ""
    previous = " --previous" if status.restart_count else ""
    return Diagnosis(
        "crash_loop",
        f"Container {status.name} ends{how}, after {counted(status.restart_count, 'restart')}.",
        owner_changes=(f"Read why it ends: kubectl logs{previous} --container {status.name}",),
    )


def _unresolved_ending(scene: Scene, status: ContainerStatus, restarts: int) -> Terminated | None:
    """How it last ended, unless it has run well since."""
    last = status.last_state.terminated
    if status.state.terminated or status.state.waiting or not last:
        return status.state.terminated or last
    if status.restart_count < restarts:
        return None
    if not status.ready:
        return last if not last.finished_at or scene.age(last.finished_at) < RECENT_SECONDS else None
    # Ready between two crashes: its previous run was short, and this one is not yet much longer.
    running, before = scene.age(last.finished_at), scene.age(last.started_at)
    if running >= RECENT_SECONDS:
        return None
    if last.reason == "OOMKilled":
        return last
    return last if last.started_at and before - running < RECENT_SECONDS and running < before - running + 60 else None


_CAUSES: tuple[Callable[[Scene, Container, ContainerStatus], Diagnosis | None], ...] = (
    _image_pull,
    _container_config,
    _oom_killed,
    _crash_loop,
)
