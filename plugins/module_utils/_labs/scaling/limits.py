"""Steps 2 and 3: over its memory limit a container is killed, and over its CPU limit it only waits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.nested import dig
from ..action import Action
from ..checks import Check, equal, expect, same_amounts
from ..common import is_ready
from ..lab import Checks, Observation, Seen
from ..objects import Ref, pod_spec, pod_summary, sized
from ..view import View
from .setup import BUSY, NAMESPACE

OOM_INPUT, THROTTLE_INPUT = "oom-resources.json", "throttle-resources.json"
HUNGRY, SPINNER = Ref("Pod", "hungry", NAMESPACE), Ref("Pod", "spinner", NAMESPACE)
RIGHT = {
    OOM_INPUT: sized(("50m", "50Mi"), ("500m", "100Mi")),
    THROTTLE_INPUT: sized(("10m", "16Mi"), ("10m", "64Mi")),
}
_ALLOCATE = ("dd", "if=/dev/zero", "of=/dev/null", "bs=250M", "count=1")


def limits(file: str, resource: str) -> Checks:
    """Only the limit that the step is about is prescribed. The API server judges the rest."""

    def check(view: View) -> Iterator[Check]:
        given = view.json(file)
        yield equal(f"{file}: keys", ["limits", "requests"], sorted(given), "Use exactly these keys.")
        wanted, found = RIGHT[file]["limits"][resource], dig(given, "limits", resource)
        yield same_amounts(f"{file}: limits.{resource}", wanted, found, "Correct the file and submit again.")

    return check


def create_hungry(action: Action) -> None:
    _create(action, HUNGRY, OOM_INPUT, _ALLOCATE)


def create_spinner(action: Action) -> None:
    _create(action, SPINNER, THROTTLE_INPUT, BUSY)
    action.note(before=action.wait(_periods, f"the kubelet's first CFS counters of {SPINNER}"))


def _create(action: Action, ref: Ref, file: str, command: Sequence[str]) -> None:
    view = action.view
    pod = action.create(ref.manifest(spec=pod_spec(view.image, view.json(file), command)))
    action.note(uid=pod["metadata"]["uid"])


def _periods(view: View) -> Seen | None:
    from ..._io.cfs import read_node_counters
    from ..._rules.triage.throttling import ContainerKey

    pod = view.pod(SPINNER)
    if not pod or not pod["ready"]:
        return None
    found = read_node_counters(view.api, pod["node"]).get(ContainerKey(NAMESPACE, SPINNER.name, "app"))
    return {"periods": found.total, "throttled_periods": found.throttled} if found else None


def _observe_oom(view: View) -> Seen:
    created, pod = view.action("oom")["notes"]["uid"], view.need(HUNGRY)
    ended = dig(pod, "status", "containerStatuses", 0, "lastState", "terminated")
    last = {"reason": dig(ended, "reason"), "exit_code": dig(ended, "exitCode")}
    return {"created_uid": created, "pod": pod_summary(pod), "last_termination": last}


def _judge_oom(seen: Seen) -> Iterator[Check]:
    pod, hint = seen["pod"], f"See `kubectl describe pod {HUNGRY.name} -n {NAMESPACE}`."
    yield equal("it is the same pod", seen["created_uid"], pod["uid"], "The kubelet restarts a container, not a pod.")
    yield equal("its last end", {"reason": "OOMKilled", "exit_code": 137}, seen["last_termination"], hint, "waiting")
    yield expect("it was restarted", pod["restart_count"], "at least once", pod["restart_count"], hint, "waiting")
    yield equal("it waits to start again", "CrashLoopBackOff", pod["waiting"], hint, "waiting")


def _observe_throttle(view: View) -> Seen:
    notes = view.action("throttle")["notes"]
    pod = pod_summary(view.need(SPINNER))
    return {"created_uid": notes["uid"], "pod": pod, "before": notes["before"], "after": _periods(view)}


def _judge_throttle(seen: Seen) -> Iterator[Check]:
    pod, before, after = seen["pod"], seen["before"]["throttled_periods"], dig(seen, "after", "throttled_periods")
    yield equal("it is the same pod", seen["created_uid"], pod["uid"], "Begin again with lab_reset=true.")
    yield equal("restarts", 0, pod["restart_count"], "A CPU limit never kills. Is the memory limit too low?")
    yield is_ready(pod)
    hint = "The kubelet refreshes its counters about every 15 s."
    yield expect("throttled periods rise", (after or 0) > before, f"more than {before}", after, hint, "waiting")


OOM = Observation("oom.json", _observe_oom, _judge_oom)
THROTTLE = Observation("throttle.json", _observe_throttle, _judge_throttle)
