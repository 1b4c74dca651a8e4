"""Read what a tenant list is compared with, and write its changes."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .._model.cluster import Gap
from .._model.errors import HeadroomError
from .._model.meta import KubeObject
from .._rules.tenancy.comparison import FIELD_MANAGER, as_manifest, fields_of
from .._rules.tenancy.objects import PARTS, Manifest
from .._rules.tenancy.plan import Change, Failure, Stored
from .api import Api, api_path
from .transport import ApiError, UnreachableError

WORKERS = 12
MOST_SEPARATE_NAMESPACES = 8  # past this, one list across the cluster costs less
CARRYING_MANAGER = f"{FIELD_MANAGER}-carried"


def read_stored(api: Api, parts: Collection[str], optional: Collection[str]) -> Stored:
    """One list a kind. An `optional` part that is forbidden is left out."""

    def read(part: str) -> dict[str, dict[str, Manifest]] | None:
        try:
            items = api.list_path(api_path(PARTS[part].api_version, PARTS[part].plural))
        except ApiError as error:
            if error.status == 403 and part in optional:
                return None
            raise
        grouped: dict[str, dict[str, Manifest]] = defaultdict(dict)
        for item in items:
            name = item["metadata"]["name"]
            grouped[item["metadata"].get("namespace", name)][name] = item
        return grouped

    with ThreadPoolExecutor(WORKERS) as workers:
        return {part: found for part, found in zip(parts, workers.map(read, parts), strict=True) if found is not None}


def read_within(
    api: Api, kinds: Sequence[type[KubeObject]], namespaces: Collection[str]
) -> tuple[dict[type[KubeObject], list[Any]], list[Gap]]:
    """The objects of these namespaces only, so that changing one tenant does not read every pod of the cluster."""
    places = list[str | None](namespaces) if len(namespaces) <= MOST_SEPARATE_NAMESPACES else [None]
    objects: dict[type[KubeObject], list[Any]] = {kind: [] for kind in kinds}
    gaps = {}
    with ThreadPoolExecutor(WORKERS) as workers:
        readings = [
            (kind, workers.submit(api.items, kind, place))
            for kind in kinds
            for place in (places if kind.namespaced else [None])
        ]
        for kind, reading in readings:
            try:
                objects[kind] += (
                    item for item in reading.result() if not kind.namespaced or item.namespace in namespaces
                )
            except ApiError as error:
                if error.status != 403:
                    raise
                gaps[kind] = Gap(kind.kind, "unreadable", error.message)
    return objects, list(gaps.values())


def write_changes(
    api: Api, batches: Sequence[Sequence[Change]], obstacle: Callable[[Sequence[Change]], str | None]
) -> tuple[list[Change], list[Failure]]:
    """Namespaces side by side, each one's changes in order and up to its first failure."""
    lost = threading.Event()

    def write(batch: Sequence[Change]) -> tuple[Sequence[Change], str | None]:
        done = 0
        try:
            if problem := "not tried, since the API server stopped answering" if lost.is_set() else obstacle(batch):
                return (), problem
            for change in batch:
                _write(api, change)
                done += 1
        except HeadroomError as error:
            if isinstance(error, UnreachableError):
                lost.set()
            change, cause = batch[done], error.message if isinstance(error, ApiError) else error
            return batch[:done], f"could not {change.action} {change.kind} {change.name}: {cause}"
        return batch, None

    with ThreadPoolExecutor(WORKERS) as workers:
        outcomes = list(workers.map(write, batches))
    return [change for done, _ in outcomes for change in done], [
        Failure(batch[0].tenant, batch[0].namespace, problem)
        for batch, (_, problem) in zip(batches, outcomes, strict=True)
        if problem
    ]


def _write(api: Api, change: Change) -> None:
    if change.desired is None:
        _delete(api, change)
    elif change.action == "replace":
        _replace(api, change, change.desired)
    else:
        api.apply(change.desired, manager=FIELD_MANAGER)


def _delete(api: Api, change: Change) -> None:
    part, metadata = PARTS[change.part], (change.stored or {})["metadata"]
    api.delete(api_path(part.api_version, part.plural, change.name, metadata.get("namespace")), uid=metadata["uid"])


def _replace(api: Api, change: Change, desired: Manifest) -> None:
    """For a field that cannot be changed. The old object goes only once the server has accepted the new one."""
    try:
        api.create(desired, dry_run=True)
    except ApiError as error:
        if error.status != 409:  # the name is checked last
            raise
    _delete(api, change)
    api.apply(desired, manager=FIELD_MANAGER)
    ours = fields_of(desired)
    if others := {path: value for path, value in change.after.items() if path not in ours}:
        identity = {("metadata", "name"): change.name, ("metadata", "namespace"): change.namespace}
        head = {"apiVersion": desired["apiVersion"], "kind": desired["kind"]}
        api.apply(head | as_manifest(others | identity), manager=CARRYING_MANAGER)
