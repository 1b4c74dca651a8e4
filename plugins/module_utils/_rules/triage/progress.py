"""How far one workload is from having all its pods: the state that a recovery is judged by."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.cluster import Owner
from ..._model.errors import InputError
from ..._model.libraries import Record
from ..._model.text import some
from ..._model.workloads import Workload
from .absences import absences, ready_pods
from .families import Family
from .scene import Scene

_SHORT_NAMES = {
    "po": "pod",
    "deploy": "deployment",
    "rs": "replicaset",
    "rc": "replicationcontroller",
    "sts": "statefulset",
    "ds": "daemonset",
    "cj": "cronjob",
}


class Progress(Record, frozen=True):
    wanted: int
    placed: int
    ready: int
    pending: int
    missing: int  # not created, apart from those that wait their turn in a StatefulSet
    nodes: tuple[str, ...]

    @property
    def waiting(self) -> int:
        return self.pending + self.missing

    @property
    def settled(self) -> bool:
        return not self.waiting and self.ready == self.placed == self.wanted

    def __str__(self) -> str:
        counts = {"placed": self.placed, "Ready": self.ready, "Pending": self.pending, "not created": self.missing}
        told = [f"{count} {name}" for name, count in counts.items() if count or name in ("placed", "Ready")]
        return ", ".join((f"{self.wanted} wanted", *told))


def progress_of(scene: Scene, top: Family) -> Progress:
    nodes = [pod.spec.node_name for pod in top.live_pods]
    return Progress(
        wanted=top.wanted,
        placed=len(nodes) - nodes.count(""),
        ready=ready_pods(scene, top),
        pending=nodes.count(""),
        missing=sum(absence.count for absence in absences(scene, top) if not absence.in_turn),
        nodes=tuple(sorted(set(nodes) - {""})),
    )


def short_controllers(scene: Scene, top: Family) -> list[Workload]:
    return [absence.workload for absence in absences(scene, top) if not absence.in_turn]


def find_family(tops: Sequence[Family], owner: Owner) -> Family:
    """The kind may be spelled as for kubectl. A pod or a ReplicaSet stands for its top owner."""
    given = owner.kind.lower().partition(".")[0]
    kinds = (_SHORT_NAMES.get(given, given), given.removesuffix("s"))
    for top in tops:
        keys = [member.key for member in top.members()] + [(pod.namespace, pod.kind, pod.name) for pod in top.pods]
        if any(kind.lower() in kinds and name == owner.name for _, kind, name in keys):
            return top
    known = some(sorted(f"{top.key[1]}/{top.key[2]}" for top in tops), 10) or "no workloads"
    raise InputError(f"There is no {owner.kind} {owner.name} in namespace {owner.namespace}. It has {known}.")


def specs_changed(before: Family, after: Family) -> bool:
    """The model holds only part of a spec; the generation counts changes to all of it."""
    if before.workload and after.workload:
        old, new = before.workload, after.workload
        return (old.metadata.uid, old.metadata.generation, old.spec) != (
            new.metadata.uid,
            new.metadata.generation,
            new.spec,
        )
    if before.key[1] == "Pod":
        return before.pods[0].metadata.uid != after.pods[0].metadata.uid or (
            before.pods[0].spec.tolerations != after.pods[0].spec.tolerations
        )
    later = {child.key: child for child in after.children}
    return any(child.key in later and specs_changed(child, later[child.key]) for child in before.children)
