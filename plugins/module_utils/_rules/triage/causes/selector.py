"""The cause `node_selector`, and the typo that is often behind it."""

from __future__ import annotations

from collections.abc import Iterator

from ...._model.labels import Requirement
from ...._model.pods import Pod
from ...scheduling.filters.node_affinity import meeting
from ...scheduling.replicas import pinned_node
from ..nodes import label_choices, spelled
from ..scene import Scene
from ..symptoms import Diagnosis

_DIFFERENT_WORDS = frozenset({"cpu", "gpu", "tpu", "npu"})


def diagnose_selector(scene: Scene, pod: Pod) -> Diagnosis:
    choices = label_choices(pod)
    if not choices or not choices[0]:
        named = pod.spec.node_name or pinned_node(pod)
        return Diagnosis("node_selector", f"No node matches its node affinity{f' for {named}' if named else ''}.")
    placement = scene.placement
    unmet = [one for choice in choices for one in choice if not meeting(placement, [one], placement.nodes.keys())]
    wanted = " or ".join(",".join(map(spelled, choice)) for choice in choices)
    detail = f"No node has {wanted}" + ("." if unmet else " together.")
    for requirement in unmet:
        if near := next(near_misses(scene, requirement), None):
            fix = f"If {spelled(requirement)} is a typo, select {near}."
            return Diagnosis("node_selector", f"{detail} That is one typo from {near}, which exists.", "", (fix,))
    return Diagnosis("node_selector", detail)


def near_misses(scene: Scene, requirement: Requirement) -> Iterator[str]:
    if requirement.operator not in ("In", "Exists"):
        return
    key, labelled = requirement.key, scene.placement.labelled
    for value in sorted(labelled(key)):
        if any(is_typo(wanted, value) for wanted in requirement.values):
            yield f"{key}={value}"
    for other in scene.node_label_keys:
        if is_typo(key, other):
            yield from (f"{other}={value}" for value in requirement.values if value in labelled(other))
            if not requirement.values:
                yield other


def is_typo(written: str, real: str) -> bool:
    """Another letter case, or one character added, dropped, changed or swapped with its neighbour."""
    if written == real or abs(len(written) - len(real)) > 1 or {written, real} <= _DIFFERENT_WORDS:
        return False
    one, other = written.lower(), real.lower()
    at = next((index for index, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), None)
    if at is None:
        return True
    one, other = one[at:], other[at:]
    swapped = one[1::-1] + one[2:]
    return one[1:] in (other, other[1:]) or one == other[1:] or swapped == other
