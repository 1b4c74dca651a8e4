"""What all Kubernetes objects share.

The model declares only the fields that the rules read. Decoding drops the rest, so env values, commands
and unlisted annotations never enter the process's objects, a snapshot or a result.
"""

from __future__ import annotations

from datetime import datetime
from typing import ClassVar

from .libraries import Struct, field

POD_SECURITY_LABEL = "pod-security.kubernetes.io/enforce"
TENANT_LABEL = "platform.labhub.io/tenant"
OWNER_ANNOTATION = "platform.labhub.io/owner"
MANAGED_BY_LABEL = "app.kubernetes.io/managed-by"
MANAGER = "headroom"  # our field manager, and the managed-by value on what the tenants role applies


class Wire(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    """A part of an API object, named as the API names it. `msgspec.structs.replace` makes changed copies."""


class Annotations(Wire, frozen=True):
    """The only annotations that are kept."""

    owner: str | None = field(default=None, name=OWNER_ANNOTATION)
    revision: str | None = field(default=None, name="deployment.kubernetes.io/revision")
    mirror: str | None = field(default=None, name="kubernetes.io/config.mirror")
    config_source: str | None = field(default=None, name="kubernetes.io/config.source")
    safe_to_evict: str | None = field(default=None, name="cluster-autoscaler.kubernetes.io/safe-to-evict")
    scale_down_disabled: str | None = field(default=None, name="cluster-autoscaler.kubernetes.io/scale-down-disabled")
    do_not_disrupt: str | None = field(default=None, name="karpenter.sh/do-not-disrupt")
    do_not_evict: str | None = field(default=None, name="karpenter.sh/do-not-evict")
    descheduler_evict: str | None = field(default=None, name="descheduler.alpha.kubernetes.io/evict")
    prefer_no_eviction: str | None = field(default=None, name="descheduler.alpha.kubernetes.io/prefer-no-eviction")
    cluster_api_machine: str | None = field(default=None, name="cluster.x-k8s.io/machine")
    argo_tracking_id: str | None = field(default=None, name="argocd.argoproj.io/tracking-id")
    helm_release: str | None = field(default=None, name="meta.helm.sh/release-name")
    default_storage_class: str | None = field(default=None, name="storageclass.kubernetes.io/is-default-class")
    selected_node: str | None = field(default=None, name="volume.kubernetes.io/selected-node")


class OwnerReference(Wire, frozen=True):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    uid: str = ""
    controller: bool = False


class Metadata(Wire, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    generation: int = 0
    labels: dict[str, str] = {}
    annotations: Annotations = Annotations()
    owner_references: tuple[OwnerReference, ...] = ()
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    deletion_grace_period_seconds: int | None = None


class Condition(Wire, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: datetime | None = None


def find_condition(conditions: tuple[Condition, ...], type_: str) -> Condition | None:
    for condition in conditions:
        if condition.type == type_:
            return condition
    return None


def holds(conditions: tuple[Condition, ...], type_: str) -> bool:
    condition = find_condition(conditions, type_)
    return condition is not None and condition.status == "True"


class KubeObject(Wire, frozen=True):
    """An object of the API. Its class says where the API serves it."""

    kind: ClassVar[str]
    plural: ClassVar[str]
    api_version: ClassVar[str] = "v1"
    namespaced: ClassVar[bool] = True

    metadata: Metadata = Metadata()

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def namespace(self) -> str:
        return self.metadata.namespace

    @property
    def labels(self) -> dict[str, str]:
        return self.metadata.labels

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def controller(self) -> OwnerReference | None:
        for owner in self.metadata.owner_references:
            if owner.controller:
                return owner
        return None


class Namespace(KubeObject, frozen=True):
    kind = "Namespace"
    plural = "namespaces"
    namespaced = False
