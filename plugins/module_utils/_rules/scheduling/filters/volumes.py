"""VolumeRestrictions, VolumeBinding and VolumeZone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...._model.cluster import Cluster
from ...._model.labels import NodeSelector, NodeSelectorTerm, Requirement
from ...._model.pods import Pod
from ...._model.resources import parse_resources
from ...._model.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from ..state import Placement
from .node_affinity import matching, meeting
from .protocol import Nodes, Rejected

NO_PROVISIONER = "kubernetes.io/no-provisioner"
_IN_USE = (
    "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
)
_ZONE_LABELS = {
    f"{prefix}/{level}": f"topology.kubernetes.io/{level}"
    for prefix in ("topology.kubernetes.io", "failure-domain.beta.kubernetes.io")
    for level in ("zone", "region")
}


def early(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    if pod.spec.volumes and (reason := next(_blockers(placement.cluster, pod), None)):
        yield reason, nodes


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    cluster = placement.cluster
    claims = claims_of(cluster, pod)
    if not claims or hidden_kinds(cluster, pod):
        return
    if _exclusive_claim_in_use(placement, pod, claims):
        yield _IN_USE, nodes
        return
    volumes = [volume for claim in claims if _is_bound(claim) and (volume := _volume_of(cluster, claim))]
    reachable = nodes
    for volume in volumes:
        reachable = _reaching(placement, volume, reachable)
    bindable = _bindable(placement, [claim for claim in claims if not _is_bound(claim)], nodes)
    yield "node(s) didn't match PersistentVolume's node affinity", nodes - reachable
    yield "node(s) didn't find available persistent volumes to bind", nodes - bindable
    yield "node(s) had no available volume zone", _outside_zones(placement, volumes, reachable & bindable)


def claim_names(pod: Pod) -> list[str]:
    return [volume.persistent_volume_claim.claim_name for volume in pod.spec.volumes if volume.persistent_volume_claim]


def claims_of(cluster: Cluster, pod: Pod) -> list[PersistentVolumeClaim]:
    """Those that exist, an ephemeral volume's too."""
    names = claim_names(pod) + [f"{pod.name}-{volume.name}" for volume in pod.spec.volumes if volume.ephemeral]
    return [
        claim for name in dict.fromkeys(names) if (claim := cluster.find(PersistentVolumeClaim, name, pod.namespace))
    ]


def hidden_kinds(cluster: Cluster, pod: Pod) -> list[str]:
    """What this filter would need to read for the pod, and may not."""
    if not claim_names(pod):
        return []
    kinds = (PersistentVolumeClaim, PersistentVolume, StorageClass)
    return [kind.kind for kind in kinds if cluster.hides(kind, pod.namespace)]


def is_exclusive(claim: PersistentVolumeClaim) -> bool:
    return "ReadWriteOncePod" in claim.spec.access_modes


def class_of(cluster: Cluster, claim: PersistentVolumeClaim) -> StorageClass | None:
    if claim.spec.storage_class_name is not None:
        return cluster.find(StorageClass, claim.spec.storage_class_name)
    defaults = (one for one in cluster.all(StorageClass) if one.metadata.annotations.default_storage_class == "true")
    return max(defaults, key=lambda one: one.metadata.creation_timestamp or cluster.taken_at, default=None)


def provisions(storage: StorageClass | None) -> bool:
    return storage is not None and storage.provisioner not in ("", NO_PROVISIONER)


def _blockers(cluster: Cluster, pod: Pod) -> Iterator[str]:
    if hidden_kinds(cluster, pod):
        return
    for name in claim_names(pod):
        if cluster.find(PersistentVolumeClaim, name, pod.namespace) is None:
            yield f'persistentvolumeclaim "{name}" not found'
    claims = claims_of(cluster, pod)
    for claim in claims:
        if claim.status.phase == "Lost":
            volume = claim.spec.volume_name
            yield f'persistentvolumeclaim "{claim.name}" bound to non-existent persistentvolume "{volume}"'
        elif claim.terminating:
            yield f'persistentvolumeclaim "{claim.name}" is being deleted'
    for claim in claims:
        storage = class_of(cluster, claim)
        waits = storage and storage.volume_binding_mode == "WaitForFirstConsumer" and not claim.spec.volume_name
        if not _is_bound(claim) and not waits:
            yield "pod has unbound immediate PersistentVolumeClaims"


def _is_bound(claim: PersistentVolumeClaim) -> bool:
    if claim.status.phase:
        return claim.status.phase == "Bound"
    return bool(claim.spec.volume_name)


def _volume_of(cluster: Cluster, claim: PersistentVolumeClaim) -> PersistentVolume | None:
    if claim.spec.volume_name:
        return cluster.find(PersistentVolume, claim.spec.volume_name)
    return next(iter(_suitable_volumes(cluster, claim, ("", "Available", "Bound"))), None)


def _exclusive_claim_in_use(placement: Placement, pod: Pod, claims: Sequence[PersistentVolumeClaim]) -> bool:
    exclusive = {claim.name for claim in claims if is_exclusive(claim)}
    neighbours = placement.pods_matching([pod.namespace], ()) if exclusive else ()
    return any(not exclusive.isdisjoint(claim_names(other)) for other in neighbours)


def _reaching(placement: Placement, volume: PersistentVolume, nodes: Nodes) -> Nodes:
    required = volume.spec.node_affinity.required
    return matching(placement, required, nodes) if required else nodes


def _bindable(placement: Placement, claims: Sequence[PersistentVolumeClaim], nodes: Nodes) -> Nodes:
    """Smallest claim first, each takes the smallest volume that a node reaches, or has one provisioned."""
    taken_at: dict[str, set[str]] = {}
    for claim in sorted(claims, key=_size):
        waiting = set(nodes)
        if chosen := claim.metadata.annotations.selected_node:
            nodes = nodes & {chosen}
        else:
            for volume in _suitable_volumes(placement.cluster, claim, ("", "Available")):
                served = _reaching(placement, volume, waiting) - taken_at.setdefault(volume.name, set())
                taken_at[volume.name] |= served
                waiting -= served
        nodes = nodes - (waiting - provisionable(placement, claim, waiting))
    return nodes


def _size(claim: PersistentVolumeClaim) -> int:
    return parse_resources(claim.spec.resources.requests).get("storage", 0)


def _suitable_volumes(cluster: Cluster, claim: PersistentVolumeClaim, phases: Sequence[str]) -> list[PersistentVolume]:
    """Smallest first; a volume that is reserved for the claim is its only choice."""

    def capacity(volume: PersistentVolume) -> int:
        return parse_resources(volume.spec.capacity).get("storage", 0)

    storage, wanted = class_of(cluster, claim), claim.spec
    found = []
    for volume in cluster.all(PersistentVolume):
        spec, holder = volume.spec, volume.spec.claim_ref
        if spec.storage_class_name != (storage.name if storage else wanted.storage_class_name or ""):
            continue
        if volume.terminating or spec.volume_mode != wanted.volume_mode or capacity(volume) < _size(claim):
            continue
        if holder and (holder.namespace, holder.name) == (claim.namespace, claim.name):
            return [volume]
        selected = wanted.selector is None or wanted.selector.matches(volume.labels)
        if not holder and selected and volume.status.phase in phases and {*wanted.access_modes} <= {*spec.access_modes}:
            found.append(volume)
    return sorted(found, key=capacity)


def provisionable(placement: Placement, claim: PersistentVolumeClaim, nodes: Nodes) -> Nodes:
    storage = class_of(placement.cluster, claim)
    if storage is None or not provisions(storage):
        return set()
    terms = tuple(
        NodeSelectorTerm(tuple(Requirement(one.key, "In", one.values) for one in term.match_label_expressions))
        for term in storage.allowed_topologies
    )
    return matching(placement, NodeSelector(terms), nodes) if terms else nodes


def _outside_zones(placement: Placement, volumes: Sequence[PersistentVolume], nodes: Nodes) -> Nodes:
    """A node with no zone or region label at all passes."""
    outside: set[str] = set()
    for volume in volumes:
        for key in _ZONE_LABELS.keys() & volume.labels.keys():
            zones = tuple(volume.labels[key].split("__"))
            fallback = [Requirement(key, "DoesNotExist"), Requirement(_ZONE_LABELS[key], "In", zones)]
            outside |= (
                nodes - meeting(placement, [Requirement(key, "In", zones)], nodes) - meeting(placement, fallback, nodes)
            )
    return outside and outside - meeting(placement, [Requirement(key, "DoesNotExist") for key in _ZONE_LABELS], outside)
