"""Triage of a whole cluster: one finding a workload and cause, worst first."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..._model.cluster import Cluster
from ..._model.errors import HeadroomError, InputError
from ..._model.events import Event
from ..._model.kinds import ENGINE_KINDS, Kinds
from ..._model.libraries import Record
from ..._model.meta import Namespace
from ..._model.pods import Pod
from ..._model.resources import amount, pod_requests, scaled, total
from ..._model.text import counted, some
from ..._model.workloads import WORKLOAD_KINDS
from .absences import ready_pods
from .causes.endings import old_failures, recent_evictions
from .custom_owners import owners_without_pods
from .examination import Examination, examine
from .families import Family, families, is_live
from .findings import SEVERITIES, Finding, Remedy, Severity, Summary, Triage
from .remedies.plan import remedies_for
from .scene import Scene
from .symptoms import STARTING, Symptom
from .throttling import Periods, Throttling, diagnose_throttled

TRIAGE_KINDS: Kinds = (*ENGINE_KINDS, Event)
PODS_AND_WORKLOADS: Kinds = (Pod, *WORKLOAD_KINDS)
MOST_NAMES = 5
MOST_MESSAGE = 1000


class Scope(Record, frozen=True):
    tenant: str | None = None
    namespace: str | None = None


def triage(cluster: Cluster, scope: Scope | None = None, throttling: Throttling | None = None) -> Triage:
    scope, scene = scope or Scope(), Scene(cluster)
    throttled = throttling.worst_by_pod() if throttling else {}
    tops = in_scope(cluster, scope)
    findings: list[Finding] = []
    starting = 0
    for top in tops:
        found = examine(scene, top)
        if throttling and throttled:
            found.symptoms += _throttled(top, throttled, throttling.window)
        if found.symptoms:
            own = findings_of(scene, top, found)
            findings += own
            starting += not own
    findings.sort(key=_worst_first)
    complete = _saw_all_workloads(cluster, scope) and not _lacks_their_kind(cluster, tops)
    summary = Summary(
        findings=len(findings),
        pods=sum(finding.pods for finding in findings),
        tenants=len({finding.tenant for finding in findings}),
        workloads=len(tops),
        starting=starting,
        by_cause=dict(Counter(finding.cause for finding in findings).most_common()),
        complete=complete,
        all_clear=complete and not findings,
    )
    notes = (*recent_evictions(scene, tops), *old_failures(scene, tops), *(throttling.notes if throttling else ()))
    return Triage(summary, tuple(findings), cluster.gaps, notes)


def in_scope(cluster: Cluster, scope: Scope) -> list[Family]:
    """A name that matches nothing is an error, so that a typo never reads as an all-clear."""
    gap = cluster.gap(Pod)
    if (
        gap
        and gap.cause != "absent"
        and (scope.namespace not in gap.namespaces if scope.namespace else not gap.namespaces)
    ):
        hint = "" if scope.namespace else " With rights in one namespace only, name it with `namespace`."
        raise HeadroomError(f"Triage needs to list pods, but {gap.detail.rstrip('.')}.{hint}")
    leaving = {namespace.name for namespace in cluster.all(Namespace) if namespace.terminating}
    tops = families(cluster, scope.namespace)
    tops = [top for top in (*tops, *owners_without_pods(cluster, scope.namespace, tops)) if top.key[0] not in leaving]
    if scope.tenant:
        tops = [top for top in tops if _tenant_of(cluster, top) == scope.tenant]
    if not tops and (scope.tenant or scope.namespace):
        known = [one.name for one in cluster.all(Namespace) if scope.namespace in (None, one.name)]
        if scope.namespace and not known and not cluster.hides(Namespace, scope.namespace):
            raise InputError(f"There is no namespace {scope.namespace}.")
        if scope.namespace and not known and not gap:
            raise InputError(f"Nothing runs in a namespace {scope.namespace}, and whether it exists could not be read.")
        tenants = sorted(set(map(cluster.tenant_of_namespace, known)))
        if scope.tenant and scope.tenant not in tenants:
            raise InputError(f"Nothing belongs to tenant {scope.tenant}. Tenants: {some(tenants, 10) or 'none seen'}.")
    return tops


def findings_of(scene: Scene, top: Family, found: Examination) -> list[Finding]:
    by_cause: dict[str, list[Symptom]] = defaultdict(list)
    for symptom in found.symptoms:
        if symptom.diagnosis is not STARTING:
            by_cause[symptom.diagnosis.cause].append(symptom)
    waiting = {cause for cause, symptoms in by_cause.items() if _awaits_remedy(symptoms[0], found)}
    remedies = remedies_for(scene, top.key[0], found.demand, waiting) if waiting else ()
    return [
        _finding(scene, top, symptoms, remedies if cause in waiting else (), found.in_turn)
        for cause, symptoms in by_cause.items()
    ]


def _awaits_remedy(symptom: Symptom, found: Examination) -> bool:
    cause = symptom.diagnosis.cause
    if symptom.stage == "admission":
        return cause == "quota_exceeded" or (cause == "unknown" and found.demand.outdated_refusal)
    return symptom.stage == "scheduling" and cause != "unknown"


def _finding(
    scene: Scene, top: Family, symptoms: Sequence[Symptom], remedies: tuple[Remedy, ...], in_turn: int
) -> Finding:
    first = max(symptoms, key=lambda symptom: symptom.count)
    diagnosis, (namespace, kind, name) = first.diagnosis, top.key
    message = diagnosis.message[:MOST_MESSAGE]
    ready = ready_pods(scene, top)
    pods = sum(symptom.count for symptom in symptoms)
    lost = sum(not is_live(symptom.pod) for symptom in symptoms if symptom.names) if top.is_custom else 0
    wanted = top.wanted + lost or ready + pods
    severity: Severity = "at_risk" if ready >= wanted else "degraded" if ready else "down"
    behind = f" Behind it in the StatefulSet's order: {counted(in_turn, 'more pod')}." if in_turn else ""
    return Finding(
        tenant=_tenant_of(scene.cluster, top),
        namespace=namespace,
        kind=kind,
        name=name,
        stage=first.stage,
        cause=diagnosis.cause,
        severity=severity,
        pods=pods,
        required=amount(total(scaled(pod_requests(symptom.pod), symptom.count) for symptom in symptoms)),
        detail=diagnosis.detail + behind + (f" The cluster says: {message}" if message and diagnosis.quotes else ""),
        message=message,
        wanted=wanted,
        ready=ready,
        contact=scene.cluster.contact_for(namespace),
        selector=first.pod.spec.node_selector,
        pod_names=tuple(sorted(name for symptom in symptoms for name in symptom.names)[:MOST_NAMES]),
        holders=diagnosis.holders,
        remedies=remedies,
        owner_changes=diagnosis.owner_changes,
    )


def _tenant_of(cluster: Cluster, top: Family) -> str:
    workload = top.workload or next((one.workload for one in top.members() if one.workload), None)
    if top.pods and (not workload or cluster.tenant_label in top.pods[0].labels):  # a webhook may have added it
        return cluster.tenant_of(top.pods[0])
    return cluster.tenant_of(workload) if workload else cluster.tenant_of_namespace(top.key[0])


def _throttled(top: Family, throttled: Mapping[tuple[str, str], tuple[str, Periods]], window: int) -> Iterator[Symptom]:
    for pod in top.live_pods:
        if worst := throttled.get((pod.namespace, pod.name)):
            yield Symptom("runtime", diagnose_throttled(pod, *worst, window), pod, 1, (pod.name,))


def _worst_first(finding: Finding) -> tuple[object, ...]:
    where = finding.namespace, finding.kind, finding.name, finding.cause
    return (
        finding.cause == "throttled",
        SEVERITIES.index(finding.severity),
        -finding.pods,
        -finding.required["cpu_m"],
        where,
    )


def _saw_all_workloads(cluster: Cluster, scope: Scope) -> bool:
    gap = cluster.gap(Pod)
    hidden = any(cluster.hides(kind, scope.namespace) for kind in PODS_AND_WORKLOADS)
    return not hidden and not (gap and gap.cause == "absent")


def _lacks_their_kind(cluster: Cluster, tops: Sequence[Family]) -> bool:
    """A stored pod whose owner's kind is not in the dump proves it left out, and with it those that have no pod."""
    absent = {gap.kind for gap in cluster.gaps if gap.cause == "absent"}
    return any(top.key[1] in absent and any(pod.metadata.uid for pod in top.pods) for top in tops)
