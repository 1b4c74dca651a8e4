"""Checks and actions that several labs use."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from .._io.api import Manifest
from .._model.nested import dig
from .action import Action, exceeds_quota
from .checks import Check, equal, expect, meaning, same_amounts
from .lab import Checks, Seen
from .objects import Ref, resources_of
from .view import View, is_rbac_refusal


def holds_only(file: str, *refs: Ref) -> Checks:
    def check(view: View) -> Iterator[Check]:
        yield expect(file, True, list(map(str, refs)), list(map(str, view.manifests(file, refs))), "")

    return check


def applies(file: str, *refs: Ref) -> Callable[[Action], None]:
    def act(action: Action) -> None:
        for manifest in action.view.manifests(file, refs).values():
            action.put(manifest)

    return act


def is_ready(pod: Seen) -> Check:
    state = "Ready" if pod["ready"] else pod["waiting"] or pod["scheduled"]["message"] or f"{pod['phase']}, not Ready"
    hint = f"See `kubectl describe pod {pod['name']} -n {pod['namespace']}`."
    if "Image" in (pod["waiting"] or ""):
        hint += " If the node has the image but no registry, use lab_reset=true lab_image_pull_policy=IfNotPresent."
    return equal(f"{pod['name']} is Ready", "Ready", state, hint, "waiting")


def lacks_cpu(pod: Seen) -> Iterator[Check]:
    """The scheduler has looked at the pod, and found no node with enough CPU."""
    name, condition = pod["name"], pod["scheduled"]
    hint = "A pod is unplaced only while it requests more CPU than any node has free."
    yield equal(f"{name} has no node", None, pod["node"], hint)
    yield expect(
        f"{name} is Unschedulable",
        (condition["status"], condition["reason"]) == ("False", "Unschedulable")
        and "Insufficient cpu" in (condition["message"] or ""),
        "PodScheduled=False, Unschedulable, Insufficient cpu",
        condition,
        hint,
        "wrong" if condition["status"] else "waiting",
    )


def uses_cpu(quota: Seen, cpu: str) -> Check:
    hint = "Use is the sum over the namespace's pods. Remove any pod that is not part of the lab."
    return same_amounts(f"{quota['name']}: used requests.cpu", cpu, quota["used"].get("requests.cpu"), hint, "waiting")


def describe_answer(answer: Seen) -> str:
    status, message = answer.get("status"), dig(answer, "body", "message")
    source = " from RBAC" if status == 403 and is_rbac_refusal(403, str(message)) else ""
    return f"HTTP {status}{source}: {message}" if message else f"HTTP {status}"


def refused_for_cpu(answer: Seen, quota: str) -> Check:
    message = str(dig(answer, "body", "message"))
    return expect(
        "the quota refuses the pod",
        exceeds_quota(answer["status"], message) and f"quota: {quota}," in message and "requests.cpu" in message,
        f"HTTP 403 that names the quota {quota} and requests.cpu",
        describe_answer(answer),
        "The quota must be full, and the credentials must have the right to create pods.",
    )


def fills_in(view: View, namespace: str, resources: Manifest) -> bool:
    """Whether admission gives these defaults by now. A refusal is left for the real request to report."""
    answer = view.dry_run(view.lab_pod(Ref("Pod", "dry-run", namespace)))
    return not answer.ok or bool(meaning(resources_of(answer.json())) == meaning(resources))
