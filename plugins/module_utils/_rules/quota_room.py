"""What a namespace's quotas leave for a workload: its pods, their claims, and the objects above them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._model.cluster import Cluster
from .._model.libraries import msgspec
from .._model.meta import KubeObject
from .._model.pods import Pod
from .._model.policies import ResourceQuota
from .._model.quantity import format_quantity
from .._model.resources import total
from .._model.storage import PersistentVolumeClaim
from .._model.workloads import CronJob, Deployment, Job, ReplicaSet, Workload
from .admission.admit import admit
from .admission.quota import Charge, charges_of, check_room, object_charge
from .admission.refusal import Refusal
from .new_volumes import ephemeral_claims, ordinal_claims, with_class

_JOB_NAME_LABELS = ("job-name", "batch.kubernetes.io/job-name")
_JOB_LABELS = (*_JOB_NAME_LABELS, "controller-uid", "batch.kubernetes.io/controller-uid")
_CONTROLLER_LABELS = {
    "Deployment": ("pod-template-hash",),
    "StatefulSet": ("controller-revision-hash",),
    "DaemonSet": ("controller-revision-hash",),
    "Job": _JOB_LABELS,
    "CronJob": _JOB_LABELS,
}


def pod_of(subject: Pod | Workload) -> Pod:
    """With the labels that its controller adds, which spread and affinity rules often go by."""
    if isinstance(subject, Pod):
        return subject
    pod = subject.new_pod()
    labels = dict.fromkeys(_CONTROLLER_LABELS.get(subject.kind, ()), "next") | pod.labels
    if type(subject) is Job:
        labels |= dict.fromkeys(_JOB_NAME_LABELS, subject.name)
    return msgspec.structs.replace(pod, metadata=msgspec.structs.replace(pod.metadata, labels=labels))


def room_in_quota(
    cluster: Cluster, subject: Pod | Workload, released: Sequence[Pod]
) -> tuple[int | None, Charge | None]:
    """In replicas, with the charge that ends it. None when no quota bounds them."""
    pod, lasting = pod_of(subject), ordinal_claims(cluster, subject)
    rooms = [(charge.room, charge) for charge in admit(cluster, pod, released).charges]
    if claims := [*lasting, *ephemeral_claims(cluster, pod)]:
        prefixes = (
            [f"{lasting[0].name}-{subject.name}-"] if lasting else [f"{one.name}-{claims[0].name}" for one in released]
        )
        made = cluster.within(PersistentVolumeClaim, subject.namespace)
        kept = sum(one.name.startswith(tuple(prefixes)) for one in made)
        rooms += [(charge.room + kept, charge) for charge in _charges(cluster, subject.namespace, claims)]
    return min(rooms, key=lambda pair: pair[0], default=(None, None))


def check_objects(
    cluster: Cluster, subject: Pod | Workload, claims: Sequence[PersistentVolumeClaim], *, exists: bool, rolls: bool
) -> Refusal | None:
    """The objects above the pod count against quotas too, and so do the claims that come with it."""
    made: list[KubeObject] = [] if isinstance(subject, Pod) or exists else [subject]
    if isinstance(subject, Deployment) and rolls:
        made.append(ReplicaSet())
    if isinstance(subject, CronJob):
        made.append(Job())
    made += [with_class(cluster, claim) for claim in claims if claim.namespace == subject.namespace]
    return check_room(_charges(cluster, subject.namespace, made))


def describe_charge(charge: Charge, *, others: bool) -> str:
    """`others`: the workload's own pods were taken out of the use."""
    requested, used, hard = (format_quantity(charge.resource, m) for m in (charge.requested, charge.used, charge.hard))
    use = "in use by others" if others else "in use"
    return f"{charge.quota}: {charge.resource} has {used} of {hard} {use}, and each replica takes {requested}"


def _charges(cluster: Cluster, namespace: str, objects: Iterable[KubeObject]) -> tuple[Charge, ...]:
    quotas = (quota for quota in cluster.within(ResourceQuota, namespace) if not quota.scopes)
    return charges_of(cluster, quotas, total(map(object_charge, objects)))
