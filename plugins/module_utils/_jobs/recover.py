"""Plan a workload's recovery, or make it: change the platform, wait for the scheduler, and undo if that fails."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from .._io.api import Api
from .._io.changes import apply_change, prompt_controller, recount_quotas, undo_change, wait_until_enforced
from .._io.cluster import read_cluster
from .._io.interrupts import deferred_interrupts
from .._io.waiting import wait_for
from .._model.cluster import Cluster, Owner
from .._model.errors import HeadroomError, InputError
from .._model.libraries import Record
from .._model.meta import TENANT_LABEL
from .._model.pods import Pod
from .._model.text import counted, some
from .._rules.triage.examination import examine
from .._rules.triage.findings import Change, Finding, Remedy
from .._rules.triage.nodes import is_virtual
from .._rules.triage.progress import Progress, find_family, progress_of, short_controllers, specs_changed
from .._rules.triage.scene import Scene
from .._rules.triage.screen import gap_lines, remedy_lines, wrapped
from .._rules.triage.triage import PODS_AND_WORKLOADS, TRIAGE_KINDS, Scope, findings_of, in_scope

PROMPT_SECONDS = 2
READY_SECONDS = 10


class Recovery(Record, frozen=True):
    changed: bool
    findings: tuple[Finding, ...]
    plan: tuple[Remedy, ...]
    applied: str | None
    before: Progress
    after: Progress | None
    lines: list[str]


def plan_recovery(cluster: Cluster, owner: Owner) -> Recovery:
    scene = Scene(cluster)
    top = find_family(in_scope(cluster, Scope(namespace=owner.namespace)), owner)
    findings = tuple(findings_of(scene, top, examine(scene, top)))
    plan = next((finding.remedies for finding in findings if finding.remedies), ())
    before = progress_of(scene, top)
    lines = [f"{'/'.join(top.key)}: {before}."]
    for finding in findings:
        lines += wrapped(f"{finding.cause}, {counted(finding.pods, 'pod')}: {finding.detail}")
    for number, remedy in enumerate(plan, 1):
        lines += [f"Remedy {number}, {remedy.id}{'' if remedy.applicable else ' (not for recover to apply)'}:"]
        lines += remedy_lines(remedy, "  ")
    if not plan:
        lines.append("No platform-side remedy is known to work." if findings else "There is nothing to recover.")
    for text in dict.fromkeys(text for finding in findings for text in finding.owner_changes):
        lines += wrapped(text, "For its owner to decide: ")
    return Recovery(False, findings, plan, None, before, None, [*lines, *gap_lines(cluster.gaps)])


def recover(
    api: Api,
    owner: Owner,
    remedy: str | None = None,
    timeout: float = 60,
    *,
    tenant_label: str = TENANT_LABEL,
    check_mode: bool = False,
) -> Recovery:
    cluster = read_cluster(api, TRIAGE_KINDS, namespaces=[owner.namespace], tenant_label=tenant_label)
    planned = plan_recovery(cluster, owner)
    findings, plan, before = planned.findings, planned.plan, planned.before
    if all(finding.cause == "throttled" for finding in findings):
        return Recovery(False, findings, plan, None, before, before, planned.lines)
    chosen = _choose(planned, remedy)
    if check_mode:
        return Recovery(True, findings, plan, None, before, None, [*planned.lines, f"Would apply {chosen.id}."])
    made: list[Change] = []
    with deferred_interrupts() as check_interrupt:
        watch = _Watch(api, cluster, owner, chosen, check_interrupt)
        try:
            for change in chosen.changes:
                made.append(change)  # first: a write that got no answer may still have happened
                apply_change(api, change)
            wait_until_enforced(api, chosen.changes, timeout, check_interrupt)
            wait_for(watch.placed, timeout=timeout, what=lambda: f"the pods to be placed ({watch.latest})")
        except Exception as error:
            undone, outcome = _undo(api, made)
            result = {"plan": plan, "before": before, "after": watch.latest, "undone": undone, "changed": not undone}
            raise HeadroomError(f"The remedy {chosen.id} did not work. {error} {outcome}", **result) from error
        watch.settle(min(timeout, READY_SECONDS))
    after = watch.latest
    outcome = f"Applied {chosen.id}. Now {after}, on {some(after.nodes)}; its spec is unchanged."
    lines = [*planned.lines, outcome, _what_it_proves(cluster, after)]
    if after.waiting:
        lines.append("The pods that waited were placed, but later ones wait now: run triage again.")
    return Recovery(True, findings, plan, chosen.id, before, after, lines)


def _what_it_proves(cluster: Cluster, after: Progress) -> str:
    if any(node.name in after.nodes and is_virtual(node) for node in cluster.nodes):
        return "On a virtual node that proves placement, not that a process ran."
    return "That proves placement and readiness." if after.ready >= after.wanted else "That proves placement only."


def _choose(planned: Recovery, name: str | None) -> Remedy:
    plan, result = planned.plan, {"plan": planned.plan}
    if not plan:
        reasons = " ".join(f"{finding.cause}: {finding.detail}" for finding in planned.findings)
        raise HeadroomError(f"No platform-side remedy is known to work, so nothing was changed. {reasons}", **result)
    named = [one for number, one in enumerate(plan, 1) if name in (None, one.id, str(number))]
    ids = ", ".join(one.id for one in plan)
    if not named:
        raise InputError(f"The plan has no remedy {name}. It has: {ids}.", **result)
    applicable = [one for one in named if one.applicable]
    if not applicable:
        advice = " ".join((named[0].summary, *named[0].cautions))
        raise HeadroomError(f"This remedy is not for recover to apply, so nothing was changed. {advice}", **result)
    if len(applicable) > 1:
        raise InputError(f"The plan has several remedies. Choose one with `remedy`: {ids}.", **result)
    return applicable[0]


def _undo(api: Api, made: Sequence[Change]) -> tuple[bool, str]:
    """Whether all is as it was, and that in words."""
    failures, reverted = [], False
    for change in reversed(made):
        try:
            reverted |= undo_change(api, change)
        except HeadroomError as error:
            failures.append(f"{change.kind} {change.name} still needs the patch {change.undo}: {error}")
    if failures:
        return False, f"The change could not be undone. {' '.join(failures)}"
    return True, "The change was undone." if reverted else "There is no change to undo."


class _Watch:
    """Follows one workload in its namespace. Everything else stays as it was first read."""

    def __init__(self, api: Api, cluster: Cluster, owner: Owner, remedy: Remedy, check: Callable[[], None]) -> None:
        self._check_interrupt = check
        self._api, self._cluster, self._owner, self._remedy = api, cluster, owner, remedy
        self._first = self._top = find_family(in_scope(cluster, Scope(namespace=owner.namespace)), owner)
        self._prompted: float | None = None
        kinds = {member.key[1] for member in self._first.members()} | {Pod.kind, "ReplicaSet", "Job"}
        readable = [kind for kind in PODS_AND_WORKLOADS if not cluster.hides(kind, owner.namespace)]
        self._kinds = [kind for kind in readable if kind.kind in kinds]
        self.latest = progress_of(Scene(cluster), self._first)

    def placed(self) -> bool:
        waiting = self._look().waiting
        if specs_changed(self._first, self._top):
            raise HeadroomError("Someone changed the workload meanwhile, so its pods prove nothing about the remedy.")
        return not waiting

    def settle(self, timeout: float) -> None:
        """Readiness is the workload's own business: it is given a moment, and never undoes a placement."""
        with suppress(HeadroomError):
            wait_for(lambda: self._look().settled, timeout=timeout, what="readiness")

    def _look(self) -> Progress:
        self._check_interrupt()
        namespace = self._owner.namespace
        scene = Scene(self._cluster.with_objects({kind: self._api.items(kind, namespace) for kind in self._kinds}))
        self._top = find_family(in_scope(scene.cluster, Scope(namespace=namespace)), self._owner)
        self.latest = progress_of(scene, self._top)
        if self.latest.missing and self._remedy.id.startswith(("raise_quota", "retry")):
            self._prompt(scene)
        return self.latest

    def _prompt(self, scene: Scene) -> None:
        if self._prompted is not None:
            if time.monotonic() < self._prompted + PROMPT_SECONDS:
                return
            recount_quotas(self._api, self._remedy.changes)
        for workload in short_controllers(scene, self._top):
            prompt_controller(self._api, workload)
        self._prompted = time.monotonic()
