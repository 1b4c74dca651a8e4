"""What `capture` records for each step, and how that is judged."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..._model.nested import dig
from ..checks import Check, equal, expect, same_amounts, unmet
from ..common import describe_answer, is_ready, lacks_cpu, refused_for_cpu, uses_cpu
from ..folder import action_file
from ..lab import Checks, Observation, Seen
from ..objects import pod_summary, quota_summary
from ..view import View
from . import control, inputs
from .actions import BUDGET
from .control import NAMESPACE


def _state(view: View) -> Seen:
    quota = view.get(BUDGET)
    return {
        **control.current(view),
        "pods": {pod["metadata"]["name"]: pod_summary(pod) for pod in view.items("pods", NAMESPACE)},
        "quota": quota_summary(quota) if quota else None,
    }


def _observe_baseline(view: View) -> Seen:
    policies = [
        f"{plural}/{item['metadata']['name']}"
        for plural in ("resourcequotas", "limitranges")
        for item in view.items(plural, NAMESPACE)
    ]
    return {**_state(view), "policies": policies}


def _after(step: str, previous: str) -> Callable[[View], Seen]:
    """The state, the server's answer to the step's request, and the pods as the step before left them."""

    def observe(view: View) -> Seen:
        action = view.action(step)
        earlier = view.evidence(f"{previous}.json")["pods"]
        return {
            "request": {"status": action["status"], "body": action["body"]},
            **_state(view),
            "earlier_pods": {name: _identity(pod) for name, pod in earlier.items()},
        }

    return observe


def same_answer(step: str) -> Checks:
    """The answer in action-N.json must stay the one that was observed."""

    def check(view: View) -> Iterator[Check]:
        number = view.lab.number(view.lab.step(step))
        action = view.folder.action(number)
        if action and view.folder.has(f"{step}.json"):
            recorded = view.evidence(f"{step}.json")["request"]
            same = all(action.get(key) == value for key, value in recorded.items())
            observed = "the same" if same else f"edited: {describe_answer(action)}"
            yield expect(action_file(number), same, f"the answer in {step}.json", observed, "Restore the file.")

    return check


def _observe_unschedulable(view: View) -> Seen:
    seen = _after("unschedulable", "baseline")(view)
    uid = dig(seen, "request", "body", "metadata", "uid")
    events = view.items("events", NAMESPACE, fieldSelector=f"involvedObject.uid={uid}")
    kept = [{"uid": e["involvedObject"]["uid"], "reason": e.get("reason"), "message": e.get("message")} for e in events]
    return {**seen, "events": kept}


def _judge_baseline(seen: Seen) -> Iterator[Check]:
    yield equal(f"{NAMESPACE} is empty", [], [*seen["pods"], *seen["policies"]], "Delete what is in it.")
    yield is_ready(seen["control"]) if seen["control"] else equal("control", "there", "deleted", control.BEGIN_AGAIN)


def _judge_unschedulable(seen: Seen) -> Iterator[Check]:
    yield from _holds_exactly(seen, "oversized")
    yield from _was_created(seen, "oversized")
    pod = seen["pods"]["oversized"]
    yield from lacks_cpu(pod)
    messages = [event["message"] or "" for event in seen["events"] if event["uid"] == pod["uid"]]
    found = any("Insufficient cpu" in message for message in messages)
    yield expect("an event of that UID", found, "Insufficient cpu", messages, "Is the scheduler running?", "waiting")


def _judge_fitted(seen: Seen) -> Iterator[Check]:
    yield from _holds_exactly(seen, "fit")
    yield from _runs(seen, "fit", "50m")


def _judge_defaults(seen: Seen) -> Iterator[Check]:
    yield from _holds_exactly(seen, "defaulted", "fit")
    yield from _runs(seen, "defaulted", "100m")
    yield from _undisturbed(seen, "fit")
    yield _requests(seen["pods"]["fit"], "50m")


def _judge_denied(seen: Seen) -> Iterator[Check]:
    yield refused_for_cpu(seen["request"], BUDGET.name)
    yield from _holds_exactly(seen, "defaulted", "fit")
    yield from _quota(seen, hard="200m", used="150m")


def _judge_admitted(seen: Seen) -> Iterator[Check]:
    yield from _holds_exactly(seen, "defaulted", "extra", "fit")
    yield from _runs(seen, "extra", "100m")
    yield from _undisturbed(seen, "defaulted", "fit")
    yield from _quota(seen, hard="300m", used="250m")


def _judge_lowered(seen: Seen) -> Iterator[Check]:
    yield refused_for_cpu(seen["request"], BUDGET.name)
    yield from _holds_exactly(seen, "defaulted", "extra", "fit")
    yield from _undisturbed(seen, "defaulted", "extra", "fit")
    yield from _quota(seen, hard="100m", used="250m")


def _judge_restored(seen: Seen) -> Iterator[Check]:
    yield from _holds_exactly(seen, "defaulted", "fit", "small")
    yield from _runs(seen, "small", "50m")
    yield from _undisturbed(seen, "defaulted", "fit")
    yield from _quota(seen, hard="200m", used="200m")


def _holds_exactly(seen: Seen, *names: str) -> Iterator[Check]:
    """The checks that follow rely on these pods."""
    name, found = f"pods in {NAMESPACE}", sorted(seen["pods"])
    if set(names) - set(found):
        raise unmet(name, names, found, "A pod of the lab was deleted. Begin again with lab_reset=true.")
    yield equal(name, list(names), found, "Delete the pods that are not part of the lab.")


def _was_created(seen: Seen, name: str) -> Iterator[Check]:
    request, uid = seen["request"], seen["pods"][name]["uid"]
    hint = "The pod is not the one that the lab created, and is not adopted. Begin again with lab_reset=true."
    yield equal(f"the answer to creating {name}", 201, request["status"], hint)
    yield equal(f"the UID of {name}", dig(request, "body", "metadata", "uid"), uid, hint)


def _runs(seen: Seen, name: str, cpu: str) -> Iterator[Check]:
    yield from _was_created(seen, name)
    yield _requests(seen["pods"][name], cpu)
    yield is_ready(seen["pods"][name])


def _requests(pod: Seen, cpu: str) -> Check:
    return same_amounts(f"CPU request of {pod['name']}", cpu, pod["requests"].get("cpu"), "Do not resize the pod.")


def _undisturbed(seen: Seen, *names: str) -> Iterator[Check]:
    hint = "A change of policy never restarts a pod, so something else did. Begin again with lab_reset=true."
    for name in names:
        yield equal(f"{name} is undisturbed", seen["earlier_pods"].get(name), _identity(seen["pods"][name]), hint)


def _identity(pod: Seen) -> Seen:
    return {key: pod[key] for key in ("uid", "container_id", "restart_count")}


def _quota(seen: Seen, *, hard: str, used: str) -> Iterator[Check]:
    wanted, hint = {**inputs.HARD, "requests.cpu": hard}, "Leave the quota to the lab, and set it back."
    yield same_amounts(f"{BUDGET.name}: hard", wanted, dig(seen, "quota", "hard"), hint)
    if seen["quota"]:
        yield uses_cpu(seen["quota"], used)


BASELINE = Observation("baseline.json", _observe_baseline, _judge_baseline)
UNSCHEDULABLE = Observation("unschedulable.json", _observe_unschedulable, _judge_unschedulable)
FITTED = Observation("fitted.json", _after("fitted", "unschedulable"), _judge_fitted)
DEFAULTS = Observation("defaults.json", _after("defaults", "fitted"), _judge_defaults)
DENIED = Observation("quota_denied.json", _after("quota_denied", "defaults"), _judge_denied)
ADMITTED = Observation("quota_admitted.json", _after("quota_admitted", "quota_denied"), _judge_admitted)
LOWERED = Observation("quota_lowered.json", _after("quota_lowered", "quota_admitted"), _judge_lowered)
RESTORED = Observation("budget_restored.json", _after("budget_restored", "quota_lowered"), _judge_restored)
