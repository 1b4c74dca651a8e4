"""Objects that are applied together with a workload, such as its claim, its quota or its namespace."""

from __future__ import annotations

from collections.abc import Sequence

from .._model.cluster import Cluster
from .._model.kinds import Kinds
from .._model.libraries import msgspec
from .._model.meta import KubeObject, Namespace
from .._model.policies import LimitRange, PriorityClass, QuotaStatus, ResourceQuota, RuntimeClass
from .._model.storage import PersistentVolume, PersistentVolumeClaim, StorageClass

COMPANION_KINDS: Kinds = (
    *(Namespace, ResourceQuota, LimitRange, PriorityClass, RuntimeClass),
    *(PersistentVolumeClaim, PersistentVolume, StorageClass),
)


def with_companions(cluster: Cluster, companions: Sequence[KubeObject]) -> Cluster:
    """As after they are applied, but for new claims: those have yet to pass the quotas."""
    for item in companions:
        kind = type(item)
        stored = cluster.find(kind, item.name, item.namespace)
        if not isinstance(item, PersistentVolumeClaim):
            others = [one for one in cluster.all(kind) if one is not stored]
            cluster = cluster.with_objects({kind: [*others, _applied(item, stored) if stored else item]})
    return cluster


def new_claims(cluster: Cluster, companions: Sequence[KubeObject]) -> list[PersistentVolumeClaim]:
    claims = (one for one in companions if isinstance(one, PersistentVolumeClaim))
    return [one for one in claims if cluster.find(PersistentVolumeClaim, one.name, one.namespace) is None]


def _applied(item: KubeObject, stored: KubeObject) -> KubeObject:
    if isinstance(item, ResourceQuota) and isinstance(stored, ResourceQuota):
        return msgspec.structs.replace(item, status=stored.status if item.scopes == stored.scopes else QuotaStatus())
    if isinstance(item, Namespace):
        return Namespace(msgspec.structs.replace(stored.metadata, labels=stored.labels | item.labels))
    return stored if isinstance(item, PersistentVolume) else item
