"""Pods that were never created: what the model says of the next one, weighed against what the controller heard."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...._model.meta import POD_SECURITY_LABEL, Namespace, find_condition
from ...._model.policies import LimitRange, ResourceQuota
from ...._model.quantity import format_quantity
from ...._model.text import counted
from ...admission.admit import Admission, admit
from ...admission.quota import Charge
from ..absences import Absence
from ..families import Family
from ..quota_needs import QUOTA_REFUSAL, claim_charges
from ..scene import Scene
from ..symptoms import STARTING, Diagnosis

_BY_SERVERS_WORDS = {
    "violates PodSecurity": "pod_security",
    "admission webhook": "webhook",
    "failed calling webhook": "webhook",
    "ValidatingAdmissionPolicy": "webhook",
    "exceeded quota": "quota_exceeded",
    "must specify": "quota_requires_value",
    " usage per ": "limit_range",
    "limit to request ratio per": "limit_range",
    " is invalid": "invalid",
    "no PriorityClass": "invalid",
    "RuntimeClass": "invalid",
}
_EXPLAINED = {
    "pod_security": ("The namespace's Pod Security level refuses the pod.", "Set the security context that it names."),
    "webhook": ("An admission webhook or policy refuses the pod, or cannot be reached.", None),
    "quota_exceeded": ("A quota refuses it.", None),
    "quota_requires_value": (
        "A quota needs a value that the pod does not state and no LimitRange fills in.",
        "State these requests and limits in every container.",
    ),
    "limit_range": ("A LimitRange refuses the pod.", "Bring its requests and limits within the range."),
    "invalid": ("The API server refuses the pod as invalid.", "Correct the pod template."),
    "unknown": ("The controller cannot create it.", None),
}
_CHARGED_TO_PODS = re.compile(
    r"(count/)?pods=|(requests\.|limits\.)?(cpu|memory|ephemeral-storage|hugepages-)|requests\..+/"
)
COMPLAINT_SECONDS = 1200  # a controller that is still refused has said so again by then
OUTDATED = "By the model the last refusal no longer holds; the controller waits up to 17 min before it tries again."


def diagnose_refusal(scene: Scene, absence: Absence, admission: Admission) -> tuple[Diagnosis, int] | None:
    """With the number of pods that it holds for. None when nothing refuses them."""
    complaint = complaint_of(scene, absence.family)
    heard = cause_in(complaint) if complaint else None
    outdated = complaint and _is_outdated(scene, absence, complaint)
    before_quotas = heard in ("pod_security", "webhook") and admission.cause not in ("invalid", "limit_range")
    if complaint and before_quotas and not outdated:
        return from_complaint(complaint), absence.count
    if admission.cause not in (None, "quota_exceeded"):
        return _explained(admission.cause, admission.message or "", complaint), absence.count
    if admission.room is not None and admission.room < absence.count:
        return _over_quota(scene, absence, admission, complaint), absence.count - admission.room
    if short := [charge for charge in claim_charges(scene, absence) if not charge.room]:
        return Diagnosis(
            "quota_exceeded", _figures(short, "its claims need"), complaint or "", quotes=False
        ), absence.count
    if complaint is None:
        return None
    return Diagnosis("unknown", OUTDATED, complaint) if outdated else from_complaint(complaint), absence.count


def cause_in(message: str) -> str:
    return next((cause for phrase, cause in _BY_SERVERS_WORDS.items() if phrase in message), "unknown")


def from_complaint(complaint: str) -> Diagnosis:
    return _explained(cause_in(complaint), "", complaint)


def complaint_of(scene: Scene, family: Family) -> str | None:
    """A condition keeps the first refusal's text, so a newer event goes before it."""
    return next(_complaints(scene, family), None)


def _complaints(scene: Scene, family: Family) -> Iterator[str]:
    workload = family.workload
    uid = workload.metadata.uid if workload else ""
    events = [one for one in scene.events_for(*family.key, uid) if one.reason == "FailedCreate"]
    if events:
        made = [pod.metadata.creation_timestamp for pod in family.pods]
        made += [child.workload.metadata.creation_timestamp for child in family.children if child.workload]
        if not events[0].last_seen or scene.age(events[0].last_seen) <= scene.since_latest(*made):
            yield events[0].message
    for member in (family, family.parent if len(family.parent.children if family.parent else ()) == 1 else None):
        conditions = member.workload.status.conditions if member and member.workload else ()
        if (failure := find_condition(conditions, "ReplicaFailure")) and failure.status == "True":
            yield failure.message or failure.reason
        if (progress := find_condition(conditions, "Progressing")) and progress.reason == "ReplicaSetCreateError":
            yield progress.message


def _explained(cause: str, predicted: str, complaint: str | None) -> Diagnosis:
    detail, change = _EXPLAINED[cause]
    agrees = complaint and cause_in(complaint) == cause
    detail = f"{detail.rstrip('.')}: {predicted.rstrip('.')}." if predicted else detail
    return Diagnosis(
        cause, detail, complaint if agrees and complaint else "", (change,) if change else (), quotes=not predicted
    )


def _over_quota(scene: Scene, absence: Absence, admission: Admission, complaint: str | None) -> Diagnosis:
    family = absence.family.parent or absence.family
    leaving = [pod for pod in family.pods if pod.terminating and scene.age(pod.metadata.deletion_timestamp) < 0]
    if leaving and (admit(scene.cluster, admission.pod, leaving).room or 0) >= absence.count:
        return STARTING
    short = [charge for charge in admission.charges if charge.room < absence.count]
    detail = _figures(short, f"{counted(absence.count, 'more pod')} would need", absence.count)
    return Diagnosis(
        "quota_exceeded", detail, complaint if complaint and "exceeded quota" in complaint else "", quotes=False
    )


def _figures(charges: list[Charge], needs: str, times: int = 1) -> str:
    return " ".join(
        f"Quota {one.quota} has {format_quantity(one.resource, one.used)} of "
        f"{format_quantity(one.resource, one.hard)} {one.resource} in use; "
        f"{needs} {format_quantity(one.resource, one.requested * times)}."
        for one in charges
    )


def _is_outdated(scene: Scene, absence: Absence, complaint: str) -> bool:
    """Whether the model has seen all that this refusal was about, so that it goes first where they differ."""
    cause, cluster = cause_in(complaint), scene.cluster
    if cause == "pod_security":
        namespace = cluster.find(Namespace, absence.workload.namespace)
        level = namespace and namespace.labels.get(POD_SECURITY_LABEL)
        return level == "privileged" or (level == "baseline" and '"restricted:' in complaint)
    kind = LimitRange if cause == "limit_range" else ResourceQuota
    gap = cluster.gap(kind)
    if cause not in ("quota_exceeded", "quota_requires_value", "limit_range"):
        return False
    if gap and absence.workload.namespace not in gap.namespaces:
        return False
    if cause != "quota_exceeded":
        return "PersistentVolumeClaim" not in complaint
    match = QUOTA_REFUSAL.search(complaint)
    return not match or bool(_CHARGED_TO_PODS.match(match[2]) or claim_charges(scene, absence))
