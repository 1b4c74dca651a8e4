"""The statuses that virtual nodes and their pods report, in a real kubelet's shapes."""

from __future__ import annotations

import hashlib

from ..client import Manifest

STATE_ANNOTATION = "headroom.k8s/state"
STARTED = ("running", "not_ready")
CRASHES = {"crash_loop": ("Error", 1), "oom_killed": ("OOMKilled", 137)}
WAITS = {
    "image_pull": ("ImagePullBackOff", 'Back-off pulling image "{image}"'),
    "container_config": ("CreateContainerConfigError", 'secret "{name}" not found'),
    "container_creating": ("ContainerCreating", ""),
}
STATES = (*STARTED, *CRASHES, *WAITS, "succeeded")
RESTARTS = 5


def awaits_kubelet(node: Manifest) -> bool:
    """A Ready condition that somebody set by hand is a staged fault, and stays."""
    ready = [c for c in node["status"].get("conditions", ()) if c["type"] == "Ready"]
    return not ready or ready[0].get("reason") in ("NodeStatusUnknown", "NodeStatusNeverUpdated")


def node_status(node: Manifest, version: str, now: str) -> Manifest:
    states = [
        ("MemoryPressure", "False", "KubeletHasSufficientMemory"),
        ("DiskPressure", "False", "KubeletHasNoDiskPressure"),
        ("PIDPressure", "False", "KubeletHasSufficientPID"),
        ("Ready", "True", "KubeletReady"),
    ]
    times = {"lastHeartbeatTime": now, "lastTransitionTime": now}
    labels = node["metadata"]["labels"]
    return {
        "conditions": [{"type": kind, "status": status, "reason": reason, **times} for kind, status, reason in states],
        "nodeInfo": {
            "kubeletVersion": version,
            "containerRuntimeVersion": "virtual://1",
            "operatingSystem": labels.get("kubernetes.io/os", "linux"),
            "architecture": labels.get("kubernetes.io/arch", "amd64"),
        },
    }


def wanted_state(pod: Manifest) -> str:
    return str(pod["metadata"].get("annotations", {}).get(STATE_ANNOTATION, "running"))


def is_untouched(pod: Manifest) -> bool:
    status = pod["status"]
    return status["phase"] == "Pending" and not status.keys() & {
        "startTime",
        "containerStatuses",
        "initContainerStatuses",
    }


def has_ended(pod: Manifest) -> bool:
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def pod_status(pod: Manifest, now: str) -> Manifest:
    """The annotation is STATE, which stages the first container, or CONTAINER=STATE."""
    spec = pod["spec"]
    inits, containers = spec.get("initContainers", []), spec["containers"]
    target, _, state = wanted_state(pod).rpartition("=")
    target = target or containers[0]["name"]
    if state not in STATES or target not in [container["name"] for container in inits + containers]:
        message = (
            f"{STATE_ANNOTATION} is {wanted_state(pod)!r}. Use STATE or CONTAINER=STATE, with: {', '.join(STATES)}."
        )
        return {"startTime": now, "reason": "UnknownVirtualState", "message": message}
    states, initialized = _container_states(spec, target, state)
    init_statuses = [_container_status(pod, container, states[container["name"]], now) for container in inits]
    statuses = [_container_status(pod, container, states[container["name"]], now) for container in containers]
    phase = _phase(init_statuses, statuses)
    ready = phase == "Running" and all(status["ready"] for status in init_statuses + statuses)
    return {
        "phase": phase,
        "reason": None,
        "message": None,
        "startTime": pod["status"].get("startTime", now),
        "conditions": _conditions(pod, phase, initialized, ready, now),
        "initContainerStatuses": init_statuses or None,
        "containerStatuses": statuses,
    }


def _container_states(spec: Manifest, target: str, state: str) -> tuple[dict[str, str], bool]:
    """Each container's state, and whether initialisation is over. An init container at fault holds up all after it."""
    usual = state if state in ("succeeded", "container_creating") else "running"
    states, blocked = {}, False
    for container in spec.get("initContainers", ()):
        is_sidecar = container.get("restartPolicy") == "Always"
        if blocked or (state == "container_creating"):
            states[container["name"]], blocked = "initializing", True
        elif container["name"] == target and state != "succeeded":
            blocked = not (is_sidecar and state in STARTED)
            states[target] = "not_ready" if blocked and state == "running" else state
        else:
            states[container["name"]] = usual if is_sidecar else "initialized"
    for container in spec["containers"]:
        states[container["name"]] = "initializing" if blocked else state if container["name"] == target else usual
    return states, not blocked


def _container_status(pod: Manifest, container: Manifest, state: str, now: str) -> Manifest:
    name = container["name"]
    identity = "virtual://" + hashlib.sha256(f"{pod['metadata']['uid']}/{name}".encode()).hexdigest()
    status = {"name": name, "image": container["image"], "imageID": "", "restartCount": 0}
    status |= {"ready": state in ("running", "initialized"), "started": state in STARTED}
    if state in WAITS or state == "initializing":
        reason, message = WAITS.get(state, ("PodInitializing", ""))
        return status | {"state": {"waiting": {"reason": reason, "message": message.format_map(container)}}}
    status["containerID"] = identity
    if state in STARTED:
        return status | {"state": {"running": {"startedAt": now}}}
    reason, code = CRASHES.get(state, ("Completed", 0))
    ended = {"reason": reason, "exitCode": code, "startedAt": now, "finishedAt": now, "containerID": identity}
    if not code or container.get("restartPolicy", pod["spec"]["restartPolicy"]) == "Never":
        return status | {"state": {"terminated": ended}}
    message = f"back-off 2m40s restarting failed container={name} pod={pod['metadata']['name']}"
    waiting = {"reason": "CrashLoopBackOff", "message": message}
    return status | {"state": {"waiting": waiting}, "lastState": {"terminated": ended}, "restartCount": RESTARTS}


def _phase(init_statuses: list[Manifest], statuses: list[Manifest]) -> str:
    init_codes, codes = (
        [status["state"].get("terminated", {}).get("exitCode") for status in group]
        for group in (init_statuses, statuses)
    )
    if any(init_codes):
        return "Failed"
    if None not in codes:
        return "Failed" if any(codes) else "Succeeded"
    return "Running" if all("containerID" in status for status in statuses) else "Pending"


def _conditions(pod: Manifest, phase: str, initialized: bool, ready: bool, now: str) -> list[Manifest]:
    unready = {"Succeeded": "PodCompleted", "Failed": "PodFailed"}.get(phase, "ContainersNotReady")
    conditions = {condition["type"]: condition for condition in pod["status"].get("conditions", ())}
    for kind, holds, reason in (
        ("PodScheduled", True, ""),
        ("Initialized", initialized, "ContainersNotInitialized"),
        ("ContainersReady", ready, unready),
        ("Ready", ready, unready),
    ):
        if conditions.get(kind, {}).get("status") != str(holds):
            conditions[kind] = {
                "type": kind,
                "status": str(holds),
                "reason": "" if holds else reason,
                "lastTransitionTime": now,
            }
    return list(conditions.values())
