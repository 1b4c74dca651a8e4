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
from .scheduling.filters.volumes import class_of


def pod_of(subject: Pod | Workload) -> Pod:
    return subject if isinstance(subject, Pod) else subject.new_pod()


def room_in_quota(
    cluster: Cluster, subject: Pod | Workload, released: Sequence[Pod]
) -> tuple[int | None, Charge | None]:
    """In replicas, with the charge that ends it. None when no quota bounds them."""
    rooms = [(charge.room, charge) for charge in admit(cluster, pod_of(subject), released).charges]
    if claims := claim_templates(cluster, subject):
        prefix = f"{claims[0].name}-{subject.name}-"
        kept = sum(one.name.startswith(prefix) for one in cluster.within(PersistentVolumeClaim, subject.namespace))
        rooms += [(charge.room + kept, charge) for charge in _charges(cluster, subject.namespace, claims)]
    return min(rooms, key=lambda pair: pair[0], default=(None, None))


def claim_templates(cluster: Cluster, subject: Pod | Workload) -> list[PersistentVolumeClaim]:
    def with_class(claim: PersistentVolumeClaim) -> PersistentVolumeClaim:
        storage = class_of(cluster, claim)
        name = storage.name if storage else claim.spec.storage_class_name
        return msgspec.structs.replace(claim, spec=msgspec.structs.replace(claim.spec, storage_class_name=name))

    return [] if isinstance(subject, Pod) else list(map(with_class, subject.spec.volume_claim_templates))


def check_owners(cluster: Cluster, subject: Pod | Workload, existing: Workload | None) -> Refusal | None:
    """The objects above the pod count against quotas too."""
    made: list[Workload] = [] if isinstance(subject, Pod) or existing else [subject]
    unchanged = existing and existing.new_pod().spec == pod_of(subject).spec
    if isinstance(subject, Deployment) and not unchanged:
        made.append(ReplicaSet())
    if isinstance(subject, CronJob):
        made.append(Job())
    return check_room(_charges(cluster, subject.namespace, made))


def describe_charge(charge: Charge) -> str:
    requested, used, hard = (format_quantity(charge.resource, m) for m in (charge.requested, charge.used, charge.hard))
    return f"{charge.quota}: {charge.resource} has {used} of {hard} in use, and each replica takes {requested}"


def _charges(cluster: Cluster, namespace: str, objects: Iterable[KubeObject]) -> tuple[Charge, ...]:
    quotas = (quota for quota in cluster.within(ResourceQuota, namespace) if not quota.scopes)
    return charges_of(cluster, quotas, total(map(object_charge, objects)))
