"""Finding the descheduler's policy in a file: bare, in a ConfigMap, or among other manifests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.text import some
from .._rules.rebalancing.policy import Policy
from .._rules.rebalancing.policy_formats import KIND, policy_from
from .documents import parse_documents
from .files import MIB, read_text


def read_policy(path: Path) -> Policy:
    return parse_policy(read_text(path, limit=MIB), path)


def parse_policy(text: str, source: object) -> Policy:
    manifests = list(_manifests(parse_documents(text, source)))
    found = list(_policies(manifests, source))
    if len(found) != 1:
        kinds = some(f"{manifest.get('kind')!r:.60}" for manifest in manifests)
        held = len(found) or (f"none, only the kinds {kinds}" if kinds else "none")
        raise InputError(f"{source} must hold one document of kind {KIND}, bare or in a ConfigMap; it holds {held}.")
    try:
        return policy_from(found[0])
    except InputError as error:
        raise InputError(f"{source} is not a usable policy. {error}") from error


def _manifests(documents: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for document in documents:
        items = document.get("items", [document]) if isinstance(document, dict) else document
        if isinstance(items, list):
            yield from (item for item in items if isinstance(item, dict))


def _policies(manifests: Iterable[dict[str, Any]], source: object) -> Iterator[dict[str, Any]]:
    for manifest in manifests:
        if manifest.get("kind") == KIND:
            yield manifest
        elif manifest.get("kind") == "ConfigMap" and isinstance(manifest.get("data"), dict):
            for key, text in manifest["data"].items():
                if isinstance(text, str) and KIND in text:
                    inner = _manifests(parse_documents(text, f"{key} in {source}"))
                    yield from (document for document in inner if document.get("kind") == KIND)
