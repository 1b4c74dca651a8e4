"""What server-side apply would make of a stored object, worked out without asking the server."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._model.meta import MANAGER
from ..._model.nested import dig
from ..._model.quantity import format_quantity, to_milli
from .objects import Manifest

# Its own, since an apply drops every field that the same manager applied before and now leaves out.
FIELD_MANAGER = f"{MANAGER}-tenants"

Path = tuple[str, ...]
Fields = dict[Path, Any]

# In these maps each key has its own owners. The other fields are owned whole.
_MAPS = (("metadata", "labels"), ("metadata", "annotations"), ("spec", "hard"))
# A quota's selector may be changed, but would not be taken from another owner by leaving it out.
_FIXED = (("roleRef",), ("spec", "scopes"), ("spec", "scopeSelector"))
_WHOLE = (
    *_FIXED,
    ("subjects",),
    *(("spec", name) for name in ("limits", "podSelector", "policyTypes", "ingress", "egress")),
)


def fields_of(manifest: Manifest) -> Fields:
    """The fields that we could declare, spelled so that equal values compare equal."""
    fields: Fields = {path: value for path in _WHOLE if (value := dig(manifest, *path))}
    for path in _MAPS:
        values = dig(manifest, *path) or {}
        fields |= {(*path, key): value for key, value in (_canonical(values) if "hard" in path else values).items()}
    if rules := fields.get(("spec", "limits")):
        fields["spec", "limits"] = [
            {key: value if key == "type" else _canonical(value) for key, value in rule.items()} for rule in rules
        ]
    if scopes := fields.get(("spec", "scopes")):
        fields["spec", "scopes"] = sorted(scopes)
    return fields


def after_apply(stored: Manifest, desired: Manifest) -> Fields:
    """What we declare, and of the rest the keys that are not ours alone."""
    kept = {path: value for path, value in fields_of(stored).items() if path[:2] in _MAPS}
    wanted = fields_of(desired)
    return {path: value for path, value in kept.items() if path in wanted or not _ours_alone(stored, path)} | wanted


def needs_replacing(before: Fields, after: Fields) -> bool:
    return any(before.get(path) != after.get(path) for path in _FIXED)


def as_manifest(fields: Mapping[Path, Any]) -> Manifest:
    manifest: Manifest = {}
    for path, value in fields.items():
        parent = manifest
        for key in path[:-1]:
            parent = parent.setdefault(key, {})
        parent[path[-1]] = value
    return manifest


def _canonical(quantities: Mapping[str, Any]) -> dict[str, str]:
    return {name: format_quantity(name, to_milli(quantity)) for name, quantity in quantities.items()}


def _ours_alone(stored: Manifest, path: Path) -> bool:
    return set(_owners(stored, path)) == {(FIELD_MANAGER, "Apply")}


def _owners(stored: Manifest, path: Path) -> Iterator[tuple[str, str]]:
    marked = ("fieldsV1", *(f"f:{key}" for key in path))
    for entry in stored["metadata"].get("managedFields") or ():
        if dig(entry, *marked) is not None:
            yield entry.get("manager"), entry.get("operation")
