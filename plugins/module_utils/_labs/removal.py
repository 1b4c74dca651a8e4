"""Removing what a lab made, and only that."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path

from .._io.api import Api, Manifest, api_path
from .._io.transport import ApiError
from .._io.waiting import wait_for
from .._model.errors import InputError
from .._model.nested import dig
from .._model.text import counted, some
from .folder import Made, Memory
from .lab import Lab
from .stepping import present
from .view import View

_NAMESPACES = "/api/v1/namespaces/"
_METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
_VALUABLE = {
    "v1": ("pods", "replicationcontrollers", "persistentvolumeclaims", "configmaps", "secrets", "services"),
    "apps/v1": ("deployments", "replicasets", "statefulsets", "daemonsets"),
    "batch/v1": ("jobs", "cronjobs"),
    "monitoring.coreos.com/v1": ("prometheusrules",),
}


class Removal:
    """A namespace or a kind's definition takes all that it holds with it, so one that holds others' things stays."""

    def __init__(self, lab: Lab, api: Api, memory: Memory) -> None:
        self._api = api
        self._labs_own = {ref.path for step in lab.all_steps for ref in step.objects}
        self._memory = memory
        self._present = {path: stored for path, made in memory.made.items() if (stored := self._find(path, made))}
        holdings = {path: self._held_for_others(path, stored) for path, stored in self._present.items()}
        self.kept = {path: held for path, held in holdings.items() if held}
        self.doomed = [path for path in reversed(self._present) if path not in self.kept]

    @property
    def kept_lines(self) -> list[str]:
        return [
            f"{path.rpartition('/')[2]} stays: it holds {some(held)}, which the lab did not make."
            for path, held in self.kept.items()
        ]

    def carry_out(self, timeout: float) -> list[str]:
        for path in self.doomed:
            made = self._memory.made[path]
            if made.label:
                self._api.patch(path, {"metadata": {"uid": made.uid, "labels": {made.label: None}}})
            else:
                self._api.delete(path, uid=made.uid)
        left = list(self.doomed)

        def gone() -> bool:
            left[:] = [path for path in left if self._find(path, self._memory.made[path])]
            return not left

        wait_for(gone, timeout=timeout, what=lambda: f"{some(left)} to be gone")
        return [f"Removed {counted(len(self.doomed), 'object')} of the {self._memory.lab} lab.", *self.kept_lines]

    def _find(self, path: str, made: Made) -> Manifest | None:
        stored = self._api.get(path)
        is_there = not made.label or dig(stored, "metadata", "labels", made.label)
        return stored if is_there and dig(stored, "metadata", "uid") == made.uid else None

    def _held_for_others(self, path: str, stored: Manifest) -> list[str]:
        namespace = None
        if stored["kind"] == "Namespace":
            namespace = path.removeprefix(_NAMESPACES)
            kinds = [(version, plural) for version, plurals in _VALUABLE.items() for plural in plurals]
        elif stored["kind"] == "CustomResourceDefinition":
            spec = stored["spec"]
            kinds = [(f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]["plural"])]
        else:
            return []
        return [
            f"{plural}/{item['name']}"
            for version, plural in kinds
            for item in self._metadata(api_path(version, plural, None, namespace))
            if not self._goes_with_the_lab(api_path(version, plural, item["name"], item.get("namespace")), item)
        ]

    def _metadata(self, path: str) -> list[Manifest]:
        response = self._api.request("GET", path, headers=_METADATA_ONLY)
        if response.status == 404:
            return []
        if not response.ok:
            raise ApiError(f"GET {path}", response)
        return [item["metadata"] for item in response.json()["items"] or ()]

    def _goes_with_the_lab(self, path: str, metadata: Manifest) -> bool:
        if metadata["uid"] in self._memory.found:
            return False
        owners = metadata.get("ownerReferences", ())
        built_in_owner = any(owner["apiVersion"] in ("v1", "apps/v1", "batch/v1") for owner in owners)
        ours = path in self._labs_own or path in self._memory.made
        return ours or built_in_owner or metadata["name"] == "kube-root-ca.crt" or "deletionTimestamp" in metadata


def unrecorded_lines(view: View) -> list[str]:
    """What a learner made and never submitted outlives a removal, and would pass for a fresh start's own."""
    memory = view.folder.memory
    known = {*memory.found, *(made.uid for made in memory.made.values())}
    names = [
        (f"the label {made.label} on " if made.label else "") + "/".join(path.split("/")[-2:])
        for step in view.lab.steps
        for path, made in present(view, step).items()
        if made.uid not in known
    ]
    return (
        [f"No submit recorded these, so they stay until you remove them: {', '.join(dict.fromkeys(names))}."]
        if names
        else []
    )


def check_movable(path: Path, *needed: Path) -> None:
    for other in (Path.home(), *needed):
        if other.resolve().is_relative_to(path.resolve()):
            raise InputError(f"lab_reset would move {path} aside, and {other} with it. Nothing was changed.")
    # The working directory would move too, and every relative path would then lead into the old folder.
    if Path.cwd().is_relative_to(path.resolve()):
        raise InputError(
            f"lab_reset would move the current directory aside with {path}. Run it from outside. Nothing was changed."
        )


def move_aside(path: Path) -> Path:
    real = path.resolve()
    aside = real.rename(real.with_name(f"{real.name}.{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"))
    real.mkdir()
    return aside
