"""A `definition` as users give it: one workload, perhaps among the other objects of its file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._model.errors import InputError
from .._model.kinds import KIND_NAMED
from .._model.libraries import Record
from .._model.meta import KubeObject
from .._model.pods import Pod
from .._model.workloads import Workload
from .._rules.companions import COMPANION_KINDS
from .documents import parse_documents
from .manifests import kind_of, to_model

SOURCE = "The definition"
SUBJECT_KINDS = {name: kind for name, kind in KIND_NAMED.items() if issubclass(kind, Pod | Workload)}


class Definition(Record, frozen=True):
    manifest: dict[str, Any]
    others: list[dict[str, Any]]

    def companions(self) -> Iterator[KubeObject]:
        """Those of the others that the rules read."""
        for other in self.others:
            kind = kind_of(other.get("apiVersion"), other.get("kind"))
            if kind and kind in COMPANION_KINDS:
                yield to_model(_as_submitted(other, self.manifest["metadata"]["namespace"], kind.namespaced), SOURCE)

    def brings(self, kind: str, name: object) -> bool:
        named = (one.get("metadata") for one in self.others if one.get("kind") == kind)
        return any(isinstance(metadata, dict) and metadata.get("name") == name for metadata in named)


def read_definition(definition: Any, namespace: str | None) -> Definition:
    documents = parse_documents(definition, SOURCE) if isinstance(definition, str) else [definition]
    documents = [one for document in documents for one in _items(document)]
    objects = [one for one in documents if isinstance(one, dict)]
    found = [one for one in objects if str(one.get("kind")) in SUBJECT_KINDS]
    if len(found) != 1:
        kinds = ", ".join(str(one.get("kind")) if isinstance(one, dict) else "plain text" for one in documents)
        raise InputError(
            f"{SOURCE} must hold exactly one of {', '.join(SUBJECT_KINDS)}; it holds: {kinds or 'nothing'}."
        )
    manifest = _as_submitted(found[0], namespace or "default")
    if namespace and isinstance(metadata := manifest["metadata"], dict) and metadata["namespace"] != namespace:
        raise InputError(f"{SOURCE} is for the namespace {metadata['namespace']}, but `namespace` is {namespace}.")
    return Definition(manifest, [one for one in objects if one is not found[0]])


def _items(document: Any) -> list[Any]:
    items = document.get("items") if isinstance(document, dict) and document.get("kind") == "List" else document
    return items if isinstance(items, list) else [document]


def _as_submitted(manifest: dict[str, Any], namespace: str, namespaced: bool = True) -> dict[str, Any]:
    """What an exported object says of its past is no part of a new request."""
    metadata = manifest.get("metadata") or {}
    if not isinstance(metadata, dict):
        return manifest
    name = metadata.get("name") or (f"{metadata['generateName']}xxxxx" if metadata.get("generateName") else "")
    own = {key: metadata[key] for key in ("labels", "annotations") if key in metadata}
    own |= {"name": name, "namespace": (metadata.get("namespace") or namespace) if namespaced else ""}
    return {key: value for key, value in manifest.items() if key != "status"} | {"metadata": own}
