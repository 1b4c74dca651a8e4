"""The difference between the list and the cluster, as changes."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from ..._model.libraries import Record
from ..._model.meta import MANAGED_BY_LABEL, MANAGER
from .comparison import Fields, after_apply, as_manifest, fields_of, needs_replacing
from .declaration import Space
from .objects import PARTS, Declared, Manifest

Stored = Mapping[str, Mapping[str, Mapping[str, Manifest]]]  # by part, namespace and name; a namespace is in itself
Action = Literal["create", "update", "replace", "delete"]


class Change(Record, frozen=True):
    tenant: str
    namespace: str
    part: str
    name: str
    action: Action
    stored: Manifest | None
    desired: Manifest | None
    before: Fields
    after: Fields

    @property
    def kind(self) -> str:
        return PARTS[self.part].kind

    @property
    def outcome(self) -> Manifest:
        """The object as it will be stored, as far as we compare it."""
        namespace = "" if self.part == "namespaces" else self.namespace
        return as_manifest({**self.after, ("metadata", "name"): self.name, ("metadata", "namespace"): namespace})

    @property
    def moves_bounds(self) -> bool:
        """Whether more than labels and annotations change."""
        differing = (path for path in self.before | self.after if self.before.get(path) != self.after.get(path))
        return self.action != "update" or any(path[0] != "metadata" for path in differing)


class Failure(Record, frozen=True):
    tenant: str
    namespace: str
    msg: str


class Leftover(Record, frozen=True):
    """Ours, in a listed namespace, and no longer declared."""

    tenant: str
    namespace: str
    kind: str
    name: str


class Planner:
    def __init__(self, stored: Stored, parts: Collection[str], tenant_label: str, *, prune: bool) -> None:
        self._stored = stored
        self._parts = [part for part in PARTS if part in parts]
        self._tenant_label = tenant_label
        self._prune = prune

    def namespace(self, space: Space) -> Manifest | None:
        return self._in("namespaces", space).get(space.namespace)

    def lacks_namespace(self, space: Space) -> bool:
        """Whether it needs a namespace that is not ours to create, and is not there."""
        wanted = space.present and any(one.manifest and one.part in self._parts for one in space.objects)
        return wanted and "namespaces" not in self._parts and self.namespace(space) is None

    def obstacle(self, space: Space) -> str | None:
        namespace = self.namespace(space)
        if namespace is None:
            return None
        if _terminating(namespace):
            return "the namespace is being deleted; run again when it is gone" if space.present else None
        if not space.present and "namespaces" in self._parts and not self._belongs(namespace, space):
            return (
                f"not deleted, since it lacks the labels {self._tenant_label}={space.tenant} "
                f"and {MANAGED_BY_LABEL}={MANAGER} that this role gives its own namespaces"
            )
        return None

    def changes(self, space: Space) -> list[Change]:
        """In the order of writing. What goes is deleted last, so that a renamed quota leaves no gap."""
        if not space.present:
            return self._removal(space)
        found = [self._change(space, one) for one in space.objects if one.part in self._parts]
        if self._prune:
            found += [_deletion(space, part, stored) for part, stored in self._undeclared(space)]
        return sorted(filter(None, found), key=lambda change: change.action == "delete")

    def leftovers(self, space: Space) -> list[Leftover]:
        return [
            Leftover(space.tenant, space.namespace, PARTS[part].kind, stored["metadata"]["name"])
            for part, stored in (self._undeclared(space) if space.present and not self._prune else ())
        ]

    def unlisted_namespaces(self, spaces: Sequence[Space]) -> list[Leftover]:
        listed = {space.namespace for space in spaces}
        return [
            Leftover(_labels(stored)[self._tenant_label], name, "Namespace", name)
            for named in (self._stored["namespaces"].values() if "namespaces" in self._parts else ())
            for name, stored in named.items()
            if name not in listed and self._is_ours(stored) and not _terminating(stored)
        ]

    def _change(self, space: Space, declared: Declared) -> Change | None:
        stored, desired = self._in(declared.part, space).get(declared.name), declared.manifest
        if desired is None:
            return _deletion(space, declared.part, stored) if stored and self._is_ours(stored) else None
        where = space.tenant, space.namespace, declared.part, declared.name
        if stored is None:
            return Change(*where, "create", None, desired, {}, fields_of(desired))
        if declared.part == "namespaces" and _labels(stored).get(MANAGED_BY_LABEL, MANAGER) != MANAGER:
            labels = {key: value for key, value in _labels(desired).items() if key != MANAGED_BY_LABEL}
            desired = {**desired, "metadata": {**desired["metadata"], "labels": labels}}  # it stays Helm's, say
        before, after = fields_of(stored), after_apply(stored, desired)
        if before == after:
            return None
        return Change(*where, "replace" if needs_replacing(before, after) else "update", stored, desired, before, after)

    def _removal(self, space: Space) -> list[Change]:
        namespace = self.namespace(space)
        if namespace is None or _terminating(namespace):
            return []
        if "namespaces" in self._parts:
            return [_deletion(space, "namespaces", namespace)]
        return [
            _deletion(space, part, stored)
            for part in reversed(self._parts)
            for stored in self._in(part, space).values()
            if self._belongs(stored, space)
        ]

    def _undeclared(self, space: Space) -> Iterator[tuple[str, Manifest]]:
        declared = {(one.part, one.name) for one in space.objects}
        for part in self._parts:
            for name, stored in self._in(part, space).items():
                if (part, name) not in declared and name.startswith(f"{space.namespace}-") and self._is_ours(stored):
                    yield part, stored

    def _in(self, part: str, space: Space) -> Mapping[str, Manifest]:
        return self._stored[part].get(space.namespace, {})

    def _is_ours(self, stored: Manifest) -> bool:
        return _labels(stored).get(MANAGED_BY_LABEL) == MANAGER and self._tenant_label in _labels(stored)

    def _belongs(self, stored: Manifest, space: Space) -> bool:
        return self._is_ours(stored) and _labels(stored)[self._tenant_label] == space.tenant


def _deletion(space: Space, part: str, stored: Manifest) -> Change:
    name = stored["metadata"]["name"]
    return Change(space.tenant, space.namespace, part, name, "delete", stored, None, fields_of(stored), {})


def _labels(manifest: Manifest) -> dict[str, str]:
    return manifest["metadata"].get("labels") or {}


def _terminating(manifest: Manifest) -> bool:
    return bool(manifest["metadata"].get("deletionTimestamp"))
