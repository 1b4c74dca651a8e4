"""The claims that a definition's pods will have, before anything has made or bound them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._model.cluster import Cluster
from .._model.libraries import msgspec
from .._model.meta import Metadata
from .._model.pods import ClaimSource, Pod, Volume
from .._model.storage import ClaimSpec, PersistentVolumeClaim, Phase
from .._model.workloads import Workload
from .scheduling.filters.volumes import class_of, provisions


def with_class(cluster: Cluster, claim: PersistentVolumeClaim) -> PersistentVolumeClaim:
    """As admitted: one that names no class gets the default."""
    storage = class_of(cluster, claim)
    name = storage.name if storage else claim.spec.storage_class_name
    return msgspec.structs.replace(claim, spec=msgspec.structs.replace(claim.spec, storage_class_name=name))


def ordinal_claims(cluster: Cluster, subject: Pod | Workload) -> list[PersistentVolumeClaim]:
    """A StatefulSet's templates."""
    return [] if isinstance(subject, Pod) else [with_class(cluster, one) for one in subject.spec.volume_claim_templates]


def ephemeral_claims(cluster: Cluster, pod: Pod) -> Iterator[PersistentVolumeClaim]:
    """Each under its volume's name."""
    for volume in pod.spec.volumes:
        if volume.ephemeral:
            wanted = volume.ephemeral.volume_claim_template.spec
            spec = ClaimSpec(resources=wanted.resources, storage_class_name=wanted.storage_class_name)
            yield with_class(cluster, PersistentVolumeClaim(Metadata(name=volume.name), spec))


def ordinals_with_claims(cluster: Cluster, subject: Pod | Workload, pod: Pod) -> Iterator[Pod]:
    """A StatefulSet's pods whose claims exist already, each as `pod` with those claims."""
    if isinstance(subject, Pod) or not (templates := subject.spec.volume_claim_templates):
        return
    prefix, first = f"{templates[0].name}-{subject.name}-", subject.spec.ordinals.start
    for claim in cluster.within(PersistentVolumeClaim, subject.namespace):
        ordinal = claim.name.removeprefix(prefix)
        if claim.name.startswith(prefix) and ordinal.isdecimal() and 0 <= int(ordinal) - first < subject.wanted:
            names = (f"{one.name}-{subject.name}-{ordinal}" for one in templates)
            own = [name for name in names if cluster.find(PersistentVolumeClaim, name, subject.namespace)]
            volumes = (*pod.spec.volumes, *(Volume(name, ClaimSource(name)) for name in own))
            metadata = msgspec.structs.replace(pod.metadata, name=f"{subject.name}-{ordinal}")
            yield Pod(metadata, msgspec.structs.replace(pod.spec, volumes=volumes))


def once_provisioned(cluster: Cluster, claims: Sequence[PersistentVolumeClaim]) -> Cluster:
    """With these new claims. Those that bind at once are taken to be bound, to a volume that every node reaches."""

    def settled(claim: PersistentVolumeClaim) -> PersistentVolumeClaim:
        storage = class_of(cluster, claim)
        waits = storage and storage.volume_binding_mode == "WaitForFirstConsumer" and provisions(storage)
        return claim if waits else msgspec.structs.replace(claim, status=Phase("Bound"))

    kind = PersistentVolumeClaim
    return cluster.with_objects({kind: [*cluster.all(kind), *map(settled, claims)]}) if claims else cluster
