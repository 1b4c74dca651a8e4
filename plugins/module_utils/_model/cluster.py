"""One reading of a cluster, with what could not be read."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypeVar

from .errors import HeadroomError
from .libraries import Record
from .meta import TENANT_LABEL, KubeObject, Namespace
from .nodes import Node
from .pods import Pod
from .workloads import WORKLOAD_KINDS, Workload

K = TypeVar("K", bound=KubeObject)
_WORKLOAD_NAMED = {kind.kind: kind for kind in WORKLOAD_KINDS}


class Gap(Record, frozen=True):
    """A kind that was not seen whole.

    `unreadable`: forbidden or not served. `partial`: read in `namespaces` only. `absent`: a dump holds
    none, which may mean that there are none.
    """

    kind: str
    cause: Literal["unreadable", "partial", "absent"]
    detail: str
    namespaces: tuple[str, ...] = ()


class Owner(Record, frozen=True, order=True):
    namespace: str
    kind: str
    name: str


class Cluster:
    """Never changed after it is made; `with_objects` gives a what-if copy."""

    def __init__(
        self,
        objects: Mapping[type[KubeObject], Sequence[Any]],
        *,
        taken_at: datetime,
        gaps: Iterable[Gap] = (),
        tenant_label: str = TENANT_LABEL,
    ) -> None:
        self.objects = objects
        self.taken_at = taken_at
        self.gaps = tuple(gaps)
        self.tenant_label = tenant_label
        self._by_name: dict[type[KubeObject], dict[tuple[str, str], Any]] = {}
        self._by_namespace: dict[type[KubeObject], dict[str, list[Any]]] = {}

    def all(self, kind: type[K]) -> Sequence[K]:
        """Raises KeyError for a kind that the caller never asked to have read."""
        return self.objects[kind]

    @property
    def pods(self) -> Sequence[Pod]:
        return self.all(Pod)

    @property
    def nodes(self) -> Sequence[Node]:
        return self.all(Node)

    @property
    def workloads(self) -> list[Workload]:
        return [workload for kind in WORKLOAD_KINDS for workload in self.all(kind)]

    def find(self, kind: type[K], name: str, namespace: str = "") -> K | None:
        if kind not in self._by_name:
            self._by_name[kind] = {(item.metadata.namespace, item.metadata.name): item for item in self.all(kind)}
        return self._by_name[kind].get((namespace, name))

    def within(self, kind: type[K], namespace: str) -> Sequence[K]:
        if kind not in self._by_namespace:
            grouped = self._by_namespace[kind] = defaultdict(list)
            for item in self.all(kind):
                grouped[item.metadata.namespace].append(item)
        return self._by_namespace[kind].get(namespace, ())

    def with_objects(self, replacements: Mapping[type[KubeObject], Sequence[Any]]) -> Cluster:
        """A copy in which these kinds have these objects. Indexes of the other kinds are shared."""
        objects = {**self.objects, **replacements}
        gaps = [gap for gap in self.gaps if gap.cause != "absent" or gap.kind not in {k.kind for k in replacements}]
        copy = Cluster(objects, taken_at=self.taken_at, gaps=gaps, tenant_label=self.tenant_label)
        copy._by_name = {kind: index for kind, index in self._by_name.items() if kind not in replacements}
        copy._by_namespace = {kind: index for kind, index in self._by_namespace.items() if kind not in replacements}
        return copy

    def gap(self, kind: type[KubeObject]) -> Gap | None:
        return next((gap for gap in self.gaps if gap.kind == kind.kind), None)

    def hides(self, kind: type[KubeObject], namespace: str | None = None) -> bool:
        """Whether rights kept some of this kind from us, in the namespace or anywhere."""
        gap = self.gap(kind)
        return gap is not None and gap.cause != "absent" and namespace not in gap.namespaces

    def require(self, *kinds: type[KubeObject]) -> None:
        """For an answer that would be wrong without all of these."""
        for kind in kinds:
            if gap := self.gap(kind):
                raise HeadroomError(f"This answer needs every {kind.kind}, but {gap.detail}")

    def tenant_of(self, item: KubeObject) -> str:
        """A workload's tenant is that of its pods."""
        own = item.pod_source.template.metadata.labels if isinstance(item, Workload) else item.metadata.labels
        return own.get(self.tenant_label) or self.tenant_of_namespace(item.metadata.namespace)

    def tenant_of_namespace(self, name: str) -> str:
        return self._tenants.get(name) or name

    def contact_for(self, namespace: str) -> str | None:
        """Who can act: the `owner` that the tenants role recorded."""
        found = self.find(Namespace, namespace)
        return found.metadata.annotations.owner if found else None

    def find_workload(self, owner: Owner) -> Workload | None:
        kind = _WORKLOAD_NAMED.get(owner.kind)
        return self.find(kind, owner.name, owner.namespace) if kind else None

    def top_owner(self, item: KubeObject) -> Owner:
        """Follow controllers as far as they are known: a pod's Deployment, a Job's CronJob, a custom kind."""
        top = Owner(item.metadata.namespace, item.kind, item.metadata.name)
        below: KubeObject | None = item
        for _ in range(8):  # owner references can form a loop
            reference = below.controller if below else None
            if reference is None or reference.kind == "Node":
                break
            top = Owner(top.namespace, reference.kind, reference.name)
            below = self.find_workload(top)
        return top

    @functools.cached_property
    def pods_by_owner(self) -> Mapping[Owner, Sequence[Pod]]:
        """Every pod, under its top owner."""
        grouped: dict[Owner, list[Pod]] = defaultdict(list)
        tops: dict[object, Owner] = {}
        for pod in self.pods:
            key = pod.metadata.namespace, pod.metadata.owner_references
            top = tops.get(key) or self.top_owner(pod)
            if top.kind != Pod.kind:
                tops[key] = top
            grouped[top].append(pod)
        return dict(grouped)

    @functools.cached_property
    def _tenants(self) -> dict[str, str | None]:
        return {namespace.name: namespace.labels.get(self.tenant_label) for namespace in self.all(Namespace)}
