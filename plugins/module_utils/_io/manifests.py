"""One manifest into the model, with errors that name the file, the object and the field."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from .._model.errors import InputError
from .._model.kinds import KIND_NAMED
from .._model.libraries import Struct, msgspec
from .._model.meta import KubeObject
from .._model.quantity import QuantityError, to_milli
from .documents import MAX_DEPTH

_QUANTITY_MAPS = {
    *("requests", "limits", "overhead", "podFixed", "usage", "hard", "used", "capacity", "allocatable"),
    *("min", "max", "default", "defaultRequest", "maxLimitRequestRatio"),
}
_COUNT_OR_PERCENT = re.compile(r"[0-9]{1,9}%?")
_KIND_BY_LETTERS = {name.lower(): kind for name, kind in KIND_NAMED.items()}
_WITHOUT_QUANTITIES = {"metadata", "affinity", "tolerations", "conditions", "volumes", "ports", "selector"}


class ManifestError(InputError):
    def __init__(self, source: object, manifest: Mapping[str, Any], field: str, problem: str) -> None:
        metadata = manifest.get("metadata")
        parts = (metadata.get("namespace"), metadata.get("name")) if isinstance(metadata, dict) else ()
        name = "/".join(str(part) for part in parts if part) or "without a name"
        super().__init__(f"{source}: {manifest.get('kind')} {name}: {field}: {problem}.")
        self.field = field
        self.problem = problem


def kind_of(api_version: object, kind: object) -> type[KubeObject] | None:
    """None for what the model does not hold, such as a custom kind that shares a built-in one's name."""
    known = KIND_NAMED.get(kind) if isinstance(kind, str) else None
    same_group = known and str(api_version).rpartition("/")[0] == known.api_version.rpartition("/")[0]
    return known if same_group or not api_version else None


def refuse_misspelt_kind(manifest: Mapping[str, Any], source: object) -> None:
    """Other kinds are passed over, but a slip must not make a Node vanish. A custom kind's group has a dot."""
    letters = re.sub(r"[^a-z]", "", unicodedata.normalize("NFKC", manifest["kind"]).lower())
    meant = _KIND_BY_LETTERS.get(letters)
    if meant and "." not in str(manifest.get("apiVersion")).partition("/")[0].strip(" ."):
        raise ManifestError(
            source, manifest, "kind", f"write `kind: {meant.kind}` and `apiVersion: {meant.api_version}`"
        )


def to_model(manifest: Mapping[str, Any], source: object) -> KubeObject:
    kind = kind_of(manifest.get("apiVersion"), manifest.get("kind"))
    if kind is None:
        raise ManifestError(source, manifest, "kind", f"not a known kind of {manifest.get('apiVersion')}")
    try:
        item = msgspec.convert(_without_nulls(manifest, MAX_DEPTH), kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at ")
        raise ManifestError(
            source, manifest, re.sub(r"[`$]", "", path).lstrip("."), problem.replace("`", "")
        ) from error
    except RecursionError as error:
        raise InputError(f"{source} nests deeper than {MAX_DEPTH} levels.") from error
    for field, problem in problems_in(item):
        raise ManifestError(source, manifest, field, problem)
    return item


def _without_nulls(value: Any, depth: int) -> Any:
    """The API server reads a null as a field that was left out."""
    if not isinstance(value, dict | list):
        return value
    if not depth:
        raise RecursionError
    if isinstance(value, list):
        return [_without_nulls(item, depth - 1) for item in value]
    return {str(key): _without_nulls(item, depth - 1) for key, item in value.items() if item is not None}


def problems_in(item: KubeObject) -> Iterator[tuple[str, str]]:
    """What the types alone let through, as (field, problem)."""
    if not item.name:
        yield "metadata.name", "Required value"
    for name, moment in (
        ("creation", item.metadata.creation_timestamp),
        ("deletion", item.metadata.deletion_timestamp),
    ):
        if moment and not moment.tzinfo:
            yield f"metadata.{name}Timestamp", "needs a time zone, as in 2030-01-31T12:00:00Z"
    yield from _bad_values(item, "")


def _bad_values(part: Any, path: str) -> Iterator[tuple[str, str]]:
    for name, value in zip(part.__struct_encode_fields__, msgspec.structs.astuple(part), strict=True):
        if name in ("maxSurge", "maxUnavailable") and type(value) is str and not _COUNT_OR_PERCENT.fullmatch(value):
            yield f"{path}{name}", "Invalid value: must be a count or a percentage"
        if not value or type(value) is str or name in _WITHOUT_QUANTITIES:
            continue
        if isinstance(value, Struct):
            yield from _bad_values(value, f"{path}{name}.")
        elif type(value) is tuple and isinstance(value[0], Struct):
            for index, element in enumerate(value):
                yield from _bad_values(element, f"{path}{name}[{index}].")
        elif isinstance(value, datetime) and not value.tzinfo:
            yield f"{path}{name}", "needs a time zone, as in 2030-01-31T12:00:00Z"
        elif type(value) is int and abs(value) >= 2**62:
            yield f"{path}{name}", "Invalid value: out of range"
        elif name in _QUANTITY_MAPS:
            for resource, quantity in value.items():
                try:
                    to_milli(quantity)
                except QuantityError as error:
                    yield f"{path}{name}[{resource}]", str(error)
