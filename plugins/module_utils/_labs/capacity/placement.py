"""Steps 5 and 6: a pod that the quota admits and no node can hold, and its recovery."""

from __future__ import annotations

from collections.abc import Iterator

from ..._io.api import Manifest
from ..._model.nested import dig
from ..action import Action, await_admission
from ..checks import Check, expect, same_amounts, status_of
from ..common import is_ready, lacks_cpu, uses_cpu
from ..judging import recorded_checks
from ..lab import Observation, Seen
from ..objects import pod_summary, quota_summary, resources_of, sized
from ..view import View
from .admission import keeps_security
from .setup import BASELINE_FILE, BEGIN_AGAIN, OVERSIZED_FILE, ROOMY_QUOTA, TOO_LARGE, oversized_pod, quota_untouched

PENDING_FILE, RECOVERY_FILE, RECOVERED_FILE = "pending.json", "recovery-pod.json", "recovered.json"
SMALL = sized(("25m", "32Mi"), ("25m", "64Mi"))


def solve_oversized(view: View) -> Manifest:
    return oversized_pod(view, view.evidence(BASELINE_FILE)["wanted_cpu"])


def check_oversized_file(view: View) -> Iterator[Check]:
    if _needs_no_file(view):
        return
    pod = view.manifest(OVERSIZED_FILE, TOO_LARGE)
    yield _asks_wanted_cpu(OVERSIZED_FILE, resources_of(pod), view.evidence(BASELINE_FILE)["wanted_cpu"])
    yield keeps_security(view, OVERSIZED_FILE, pod)


def _needs_no_file(view: View) -> bool:
    """The learner may create the pod with kubectl, and leave the starter as it is."""
    if not view.folder.is_untouched(OVERSIZED_FILE):
        return False
    cores = view.evidence(BASELINE_FILE)["wanted_cpu"]
    is_oversized = not _asks_wanted_cpu(TOO_LARGE.name, resources_of(view.get(TOO_LARGE)), cores).fault
    return is_oversized or status_of(recorded_checks(view, PENDING)) == "pass"


def _asks_wanted_cpu(what: str, resources: Seen, cores: int) -> Check:
    found = {side: dig(resources, side, "cpu") for side in ("requests", "limits")}
    hint = f"Set both to wanted_cpu from {BASELINE_FILE}. A pod that exists must be deleted and created again."
    return same_amounts(f"{what}: CPU", {"requests": cores, "limits": cores}, found, hint)


def create_oversized(action: Action) -> None:
    if _needs_no_file(action.view):
        return
    pod = action.view.manifest(OVERSIZED_FILE, TOO_LARGE)
    await_admission(action.view, pod, lambda answer: "status unknown for quota" not in answer.message)
    action.put(pod)


def check_quota(view: View) -> Iterator[Check]:
    yield from quota_untouched(view.evidence(BASELINE_FILE)["schedule_quota"], _quota(view))


def observe_pending(view: View) -> Seen:
    baseline = view.evidence(BASELINE_FILE)
    return {**_observe(view), "wanted_cpu": baseline["wanted_cpu"]}


def judge_pending(seen: Seen) -> Iterator[Check]:
    yield _asks_wanted_cpu(TOO_LARGE.name, seen["pod"], seen["wanted_cpu"])
    yield from lacks_cpu(seen["pod"])
    yield from quota_untouched(seen["first_quota"], seen["quota"])
    yield uses_cpu(seen["quota"], str(seen["wanted_cpu"]))


PENDING = Observation(PENDING_FILE, observe_pending, judge_pending)


def check_recovery_file(view: View) -> Iterator[Check]:
    pod = view.manifest(RECOVERY_FILE, TOO_LARGE)
    yield same_amounts(f"{RECOVERY_FILE}: resources", SMALL, resources_of(pod), "Use exactly these four values.")
    yield keeps_security(view, RECOVERY_FILE, pod)


def check_recovery(view: View) -> Iterator[Check]:
    yield from check_quota(view)
    seen = observe_recovery(view)
    yield from _is_recovered(seen)
    yield keeps_security(view, TOO_LARGE.name, view.need(TOO_LARGE))


def observe_recovery(view: View) -> Seen:
    return {**_observe(view), "pending_uid": view.evidence(PENDING_FILE)["pod"]["uid"]}


def judge_recovery(seen: Seen) -> Iterator[Check]:
    yield from _is_recovered(seen)
    yield from quota_untouched(seen["first_quota"], seen["quota"])
    yield uses_cpu(seen["quota"], SMALL["requests"]["cpu"])


def _is_recovered(seen: Seen) -> Iterator[Check]:
    pod = seen["pod"]
    is_new = pod["uid"] != seen["pending_uid"]
    hint = f"Run `{TOO_LARGE.delete_command}`, and create it from {RECOVERY_FILE}."
    yield expect(
        "too-large is recreated", is_new, "a new UID", pod["uid"] if is_new else "the same pod", hint, "missing"
    )
    if is_new:
        yield same_amounts("resources of too-large", SMALL, {side: pod[side] for side in SMALL}, hint)
        yield is_ready(pod)


def _observe(view: View) -> Seen:
    first_quota = view.evidence(BASELINE_FILE)["schedule_quota"]
    return {"pod": pod_summary(view.need(TOO_LARGE)), "quota": _quota(view), "first_quota": first_quota}


def _quota(view: View) -> Seen:
    return quota_summary(view.need(ROOMY_QUOTA, BEGIN_AGAIN))
