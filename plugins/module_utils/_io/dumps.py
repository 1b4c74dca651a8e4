"""kubectl dumps and plain manifests as a cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from .._model.cluster import Cluster, Gap
from .._model.defaults import with_defaults, with_label_keys_merged
from .._model.errors import InputError
from .._model.events import Event
from .._model.kinds import ALL_KINDS
from .._model.libraries import msgspec
from .._model.meta import TENANT_LABEL, KubeObject, Namespace
from .._model.nodes import Node
from .._model.pods import Pod
from .._rules.admission.classes import with_classes
from .compaction import compacted
from .manifests import kind_of, refuse_misspelt_kind, to_model

Objects = dict[type[KubeObject], dict[tuple[str, str], Any]]
_KUBELET_MAX_PODS = "110"
_NAME_LABEL = "kubernetes.io/metadata.name"


class Dump:
    """Collects objects from any number of documents. An object that is given twice counts once."""

    def __init__(self) -> None:
        self.objects: Objects = {kind: {} for kind in ALL_KINDS}
        self.listed: set[type[KubeObject]] = set()
        self.seen = 0

    def add_document(self, document: Any, source: object) -> None:
        for manifest in self._manifests(document, source, depth=0):
            self.seen += 1
            if kind_of(manifest.get("apiVersion"), manifest["kind"]):
                self.add(to_model(manifest, source))
            else:
                refuse_misspelt_kind(manifest, source)

    def add(self, item: KubeObject) -> None:
        metadata = item.metadata
        if item.namespaced != bool(metadata.namespace):
            metadata = msgspec.structs.replace(metadata, namespace="default" if item.namespaced else "")
        elif isinstance(item, Namespace):
            metadata = msgspec.structs.replace(metadata, labels=metadata.labels | {_NAME_LABEL: metadata.name})
        kept = item if metadata is item.metadata else msgspec.structs.replace(item, metadata=metadata)
        self.objects[type(item)][metadata.namespace, metadata.name] = kept

    def _manifests(self, document: Any, source: object, depth: int) -> Iterator[Mapping[str, Any]]:
        kind = document.get("kind") if isinstance(document, dict) else None
        if isinstance(document, list) and depth < 3:
            for item in document:
                yield from self._manifests(item, source, depth + 1)
        elif not isinstance(kind, str) or not kind:
            raise InputError(f"{source}: item {self.seen + 1} is not a Kubernetes object: it has no `kind`.")
        elif kind.endswith("List") and "items" in document and depth < 3:
            items = document["items"] or []
            if not isinstance(items, list):
                raise InputError(f"{source}: {kind}: items: Expected a list.")
            if isinstance(metadata := document.get("metadata"), dict) and metadata.get("continue"):
                raise InputError(f"{source}: {kind}: metadata.continue: this is one page of a longer list.")
            # The API's own lists leave the kind off their items, and prove by being empty that there are none.
            inherited = {"kind": kind.removesuffix("List"), "apiVersion": document.get("apiVersion")}
            if listed := kind_of(inherited["apiVersion"], inherited["kind"]):
                self.listed.add(listed)
            for item in items:
                whole = inherited | item if isinstance(item, dict) and kind != "List" else item
                yield from self._manifests(whole, source, depth + 1)
        else:
            yield document

    def cluster(
        self, kinds: Iterable[type[KubeObject]], tenant_label: str, saved_at: datetime | None = None
    ) -> Cluster:
        objects = {kind: compacted(found[key] for key in sorted(found)) for kind, found in self.objects.items()}
        gaps = [
            Gap(kind.kind, "absent", f"the dump holds no {kind.kind}; if the cluster has any, add `{kind.plural}`.")
            for kind in dict.fromkeys(kinds)
            if not objects[kind] and kind not in self.listed
        ]
        taken_at = max(filter(None, [saved_at, *_moments(objects)]), default=datetime.now(UTC))
        objects[Node] = list(map(_with_pod_count, objects[Node]))
        given = Cluster(objects, taken_at=taken_at, gaps=gaps)
        objects[Pod] = [
            pod if pod.metadata.uid and pod.status.qos_class else _as_stored(given, pod) for pod in given.pods
        ]
        return Cluster(objects, taken_at=taken_at, gaps=gaps, tenant_label=tenant_label)


def cluster_from_manifests(manifests: Iterable[Mapping[str, Any]]) -> Cluster:
    dump = Dump()
    dump.add_document(list(manifests), "the manifests")
    return dump.cluster(ALL_KINDS, TENANT_LABEL, datetime.now(UTC))


def _as_stored(cluster: Cluster, pod: Pod) -> Pod:
    """A pod that no server has seen is taken to be older than the LimitRanges."""
    return with_label_keys_merged(with_classes(cluster, with_defaults(pod)))


def _with_pod_count(node: Node) -> Node:
    """Written by hand, a node often states only CPU and memory, and would hold no pod at all."""
    stated = node.status.allocatable or node.status.capacity
    if node.metadata.uid or not stated or "pods" in stated:
        return node
    status = msgspec.structs.replace(node.status, allocatable={**stated, "pods": _KUBELET_MAX_PODS})
    return msgspec.structs.replace(node, status=status)


def _moments(objects: Mapping[type[KubeObject], list[Any]]) -> Iterator[datetime | None]:
    """A dump has no time of its own, but it is no older than the newest thing in it."""
    for items in objects.values():
        yield max(filter(None, (item.metadata.creation_timestamp for item in items)), default=None)
    yield from (event.last_seen for event in objects[Event])
