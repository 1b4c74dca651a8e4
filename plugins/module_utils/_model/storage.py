"""Claims, volumes and their classes."""

from __future__ import annotations

from .labels import LabelSelector, NodeSelector
from .meta import KubeObject, Wire
from .pods import Requirements, ResourceList


class ClaimSpec(Wire, frozen=True):
    access_modes: tuple[str, ...] = ()
    resources: Requirements = Requirements()
    selector: LabelSelector | None = None
    storage_class_name: str | None = None
    volume_attributes_class_name: str | None = None
    volume_mode: str = "Filesystem"
    volume_name: str = ""


class Phase(Wire, frozen=True):
    phase: str = ""


class PersistentVolumeClaim(KubeObject, frozen=True):
    kind = "PersistentVolumeClaim"
    plural = "persistentvolumeclaims"

    spec: ClaimSpec = ClaimSpec()
    status: Phase = Phase()


class ObjectReference(Wire, frozen=True):
    kind: str = ""
    namespace: str = ""
    name: str = ""
    uid: str = ""
    field_path: str = ""


class VolumeAffinity(Wire, frozen=True):
    required: NodeSelector | None = None


class VolumeSpec(Wire, frozen=True):
    access_modes: tuple[str, ...] = ()
    capacity: ResourceList = {}
    claim_ref: ObjectReference | None = None
    node_affinity: VolumeAffinity = VolumeAffinity()
    storage_class_name: str = ""
    volume_mode: str = "Filesystem"


class PersistentVolume(KubeObject, frozen=True):
    kind = "PersistentVolume"
    plural = "persistentvolumes"
    namespaced = False

    spec: VolumeSpec = VolumeSpec()
    status: Phase = Phase()


class TopologyRequirement(Wire, frozen=True):
    key: str = ""
    values: tuple[str, ...] = ()


class TopologyTerm(Wire, frozen=True):
    match_label_expressions: tuple[TopologyRequirement, ...] = ()


class StorageClass(KubeObject, frozen=True):
    kind = "StorageClass"
    plural = "storageclasses"
    api_version = "storage.k8s.io/v1"
    namespaced = False

    provisioner: str = ""
    volume_binding_mode: str = "Immediate"
    allowed_topologies: tuple[TopologyTerm, ...] = ()
