"""What new quotas and LimitRanges do to the workloads that are there."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from ..._model.cluster import Cluster, Owner
from ..._model.libraries import Record, msgspec
from ..._model.meta import KubeObject, Namespace
from ..._model.pods import Pod
from ..._model.policies import LimitRange, ResourceQuota
from ..._model.quantity import format_quantity
from ..._model.workloads import CronJob, Job, Workload
from ..admission.admit import Admission, admit
from ..admission.quota import quota_used
from ..rollout import rollout_bounds
from .plan import Change

MODELS: dict[str, type[KubeObject]] = {"namespaces": Namespace, "quotas": ResourceQuota, "limit_ranges": LimitRange}


class BelowUse(Record, frozen=True):
    tenant: str
    namespace: str
    quota: str
    resource: str
    hard: str
    used: str


class Refused(Record, frozen=True):
    """`refuses` holds what works now and would not: `replacement`, `rollout`, `next_pod`. The first is explained."""

    tenant: str
    namespace: str
    kind: str
    name: str
    refuses: tuple[str, ...]
    cause: str
    message: str


def after_changes(cluster: Cluster, changes: Sequence[Change]) -> Cluster:
    gone = {change.name for change in changes if change.part == "namespaces" and change.action == "delete"}
    replacements = {}
    for part, kind in MODELS.items():
        items = {(item.namespace or item.name, item.name): item for item in cluster.all(kind)}
        for change in changes:
            if change.part == part:
                items.pop((change.namespace, change.name), None)
                if change.action != "delete":
                    items[change.namespace, change.name] = _predicted(change, kind)
        replacements[kind] = [item for (namespace, _), item in items.items() if namespace not in gone]
    return cluster.with_objects(replacements)


def _predicted(change: Change, kind: type[KubeObject]) -> KubeObject:
    manifest = change.outcome
    if change.action == "update" and change.stored and kind is ResourceQuota:
        manifest["status"] = change.stored.get("status", {})
    return msgspec.convert(manifest, kind)


def below_use(before: Cluster, after: Cluster, changes: Sequence[Change]) -> Iterator[BelowUse]:
    for change in changes:
        quota = after.find(ResourceQuota, change.name, change.namespace) if change.part == "quotas" else None
        if quota is None:
            continue
        old = before.find(ResourceQuota, change.name, change.namespace) if change.action == "update" else None
        was, used = old.hard if old else {}, quota_used(after, quota)
        for name, hard in quota.hard.items():
            if hard < min(used[name], was.get(name, used[name])):
                figures = format_quantity(name, hard), format_quantity(name, used[name])
                yield BelowUse(change.tenant, change.namespace, change.name, name, *figures)


def newly_refused(before: Cluster, after: Cluster, namespaces: Collection[str]) -> Iterator[Refused]:
    for workload in before.workloads:
        if workload.namespace not in namespaces or not _makes_pods(before, workload):
            continue
        pods = [pod for pod in before.pods_by_owner.get(before.top_owner(workload), ()) if _counts(pod)]
        already = _refusals(before, workload, pods)
        fresh = {what: why for what, why in _refusals(after, workload, pods).items() if what not in already}
        if fresh:
            cause, message = next(iter(fresh.values()))
            where = workload.namespace, workload.kind, workload.name
            yield Refused(after.tenant_of(workload), *where, tuple(fresh), cause, message)


def _makes_pods(cluster: Cluster, workload: Workload) -> bool:
    """A Deployment speaks for its ReplicaSets, and a CronJob for its Jobs."""
    controller = workload.controller
    if workload.terminating or (
        controller and cluster.find_workload(Owner(workload.namespace, controller.kind, controller.name))
    ):
        return False
    if isinstance(workload, Job) and not isinstance(workload, CronJob):
        return not any(c.type in ("Complete", "Failed") and c.status == "True" for c in workload.status.conditions)
    # An old revision of a kind that we do not know stays at zero. Anything else at zero may be scaled up.
    return bool(workload.wanted) or controller is None


def _counts(pod: Pod) -> bool:
    return not pod.finished and not pod.terminating


def _refusals(cluster: Cluster, workload: Workload, pods: Sequence[Pod]) -> dict[str, tuple[str, str]]:
    """The gravest first, each with its cause and message."""
    pod = workload.new_pod()
    found = {
        "replacement": _why(admit(cluster, pod, pods[:1])) if pods else None,
        "rollout": _stalled_rollout(cluster, workload, pods),
        "next_pod": _why(admit(cluster, pod)),
    }
    return {what: why for what, why in found.items() if why}


def _why(admission: Admission) -> tuple[str, str] | None:
    return (admission.cause, admission.message or "") if admission.cause else None


def _stalled_rollout(cluster: Cluster, workload: Workload, pods: Sequence[Pod]) -> tuple[str, str] | None:
    """A rollout must make its first pod and its last. New defaults can make each larger than the one it replaces."""
    if isinstance(workload, Job) or workload.kind.startswith("Replica") or not workload.wanted:
        return None
    bounds = rollout_bounds(workload)
    taken_down = bounds[1] if bounds else len(pods)
    if why := _why(admit(cluster, workload.new_pod(), pods[:taken_down])):
        return why
    last = admit(cluster, workload.new_pod(), pods if taken_down else pods[1:])
    if last.tightest is None or last.tightest.room >= workload.wanted:
        return None
    charge = last.tightest
    return "quota_exceeded", (
        f"exceeded quota: {charge.quota} has room for {charge.room} of {workload.wanted} new pods, "
        f"at {charge.resource}={format_quantity(charge.resource, charge.requested)} each"
    )
