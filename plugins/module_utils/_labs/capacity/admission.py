"""Steps 1 to 4: defaults are filled in once, at admission, and a full quota refuses at the door."""

from __future__ import annotations

from collections.abc import Iterator

from ..._io.api import Manifest, manifest_path
from ..._model.nested import dig
from ..action import Action, answer_of, await_admission, exceeds_quota, remove
from ..checks import Check, Fault, Unmet, equal, expect, meaning, same_amounts, status_of
from ..common import fills_in, is_ready, refused_for_cpu, uses_cpu
from ..lab import Seen
from ..objects import Ref, pod_spec, pod_summary, quota_summary, resources_of, security_of, sized
from ..view import View
from . import setup
from .setup import BASELINE_FILE, LIMIT_RANGE, MEMORY_ONLY, NEW, NEW_POD_FILE, OLD, default_rule

NEW_DEFAULTS = sized(("50m", "48Mi"), ("100m", "64Mi"))
BUDGET = Ref("ResourceQuota", "budget", setup.QUOTA)
BUDGET_FILE = "quota-manifest.json"
HARD = {"requests.cpu": "100m", "requests.memory": "256Mi", "pods": "4"}
THIRD = Ref("Pod", "third", setup.QUOTA)
TEST_POD_SECONDS = 60


def count_before(view: View) -> Seen:
    return dict(view.evidence(BASELINE_FILE)["old"])


def change_defaults(action: Action) -> None:
    action.put(LIMIT_RANGE.manifest(spec={"limits": [default_rule(NEW_DEFAULTS)]}))


def check_defaults(view: View) -> Iterator[Check]:
    rules = dig(view.need(LIMIT_RANGE), "spec", "limits")
    fault: Fault = "missing" if meaning(rules) == meaning([default_rule(setup.FIRST_DEFAULTS)]) else "wrong"
    hint = f"kubectl edit limitrange {LIMIT_RANGE.name} -n {LIMIT_RANGE.namespace}"
    yield same_amounts(f"{LIMIT_RANGE}: its one rule", [default_rule(NEW_DEFAULTS)], rules, hint, fault)
    requests = resources_of(view.need(OLD, setup.BEGIN_AGAIN))["requests"]
    yield same_amounts("old keeps its requests", count_before(view)["requests"], requests, "Do not resize old.")


def check_new_pod_file(view: View) -> Iterator[Check]:
    pod = view.manifest(NEW_POD_FILE, NEW)
    given = {side: amounts for side, amounts in resources_of(pod).items() if amounts}
    yield equal(f"{NEW_POD_FILE}: resources", {}, given, "Leave them out, so that the LimitRange fills them in.")
    yield keeps_security(view, NEW_POD_FILE, pod)


def keeps_security(view: View, what: str, pod: Manifest) -> Check:
    wanted, found = security_of(pod_spec(view.image)), security_of(dig(pod, "spec"))
    differing = {key: value for key, value in found.items() if value != wanted[key]}
    hint = (
        "Keep the starter's one container, both securityContexts and automountServiceAccountToken. "
        "A pod that exists must be deleted and created again."
    )
    expected = {key: wanted[key] for key in differing} or "the starter's"
    return expect(f"{what}: security settings", not differing, expected, differing or "the same", hint)


def create_new_pod(action: Action) -> None:
    for check in check_defaults(action.view):
        if check.fault:
            raise Unmet(check)
    action.wait(lambda view: fills_in(view, NEW.namespace, NEW_DEFAULTS), f"the new defaults of {LIMIT_RANGE}")
    action.put(action.view.manifest(NEW_POD_FILE, NEW))


def check_new_pod(view: View) -> Iterator[Check]:
    stored = view.need(NEW)
    pod = pod_summary(stored)
    hint = f"It must be created after step 2, with no resources. Run `{NEW.delete_command}` and submit again."
    yield same_amounts("requests of new", NEW_DEFAULTS["requests"], pod["requests"], hint)
    defaulted = "cpu, memory request" in str(dig(stored, "metadata", "annotations", "kubernetes.io/limit-ranger"))
    source = "the LimitRange" if defaulted else "its own manifest"
    yield equal("new has its requests from", "the LimitRange", source, hint)
    yield is_ready(pod)


def count_qos(view: View) -> Seen:
    return {"new": qos_class(view, NEW), "memory_only": qos_class(view, MEMORY_ONLY)}


def qos_class(view: View, ref: Ref) -> str:
    return str(view.need(ref)["status"]["qosClass"])


def check_budget_file(view: View) -> Iterator[Check]:
    hard = dig(view.manifest(BUDGET_FILE, BUDGET), "spec", "hard")
    yield same_amounts(f"{BUDGET_FILE}: spec.hard", HARD, hard, "Use exactly these three limits.")


def check_budget(view: View) -> Iterator[Check]:
    yield from _budget_checks(quota_summary(view.need(BUDGET)))
    yield equal(f"{THIRD} is not there", None, dig(view.get(THIRD), "metadata", "uid"), THIRD.delete_command)


def _budget_checks(quota: Seen) -> Iterator[Check]:
    yield same_amounts(f"{BUDGET}: hard", HARD, quota["hard"], f"Apply {BUDGET_FILE}, and collect again.")
    yield uses_cpu(quota, HARD["requests.cpu"])


def request_third_pod(view: View) -> Seen:
    """The test request is sent once the quota's use has converged. A pod that gets in is removed again."""
    quota = quota_summary(view.need(BUDGET))
    limits, use = _budget_checks(quota)
    if use.fault:
        return {"quota": quota}
    pod = view.lab_pod(THIRD, setup.FIFTY)
    if status_of([limits]) == "pass":
        await_admission(view, pod, lambda answer: exceeds_quota(answer.status, answer.message))
    response = view.api.request("POST", manifest_path(pod, collection=True), pod)
    if response.ok:
        uid = response.json()["metadata"]["uid"]
        view.folder.record(THIRD.path, uid)
        remove(view, THIRD, uid, TEST_POD_SECONDS)
    return {"quota": quota, "request": answer_of(response), "exists": bool(view.again().get(THIRD))}


def judge_third_pod(seen: Seen) -> Iterator[Check]:
    yield from _budget_checks(seen["quota"])
    if "request" in seen:
        yield refused_for_cpu(seen["request"], BUDGET.name)
        yield equal("third exists after the request", False, seen["exists"], THIRD.delete_command)
