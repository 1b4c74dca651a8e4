"""What a workload still needs to have admitted and placed. Remedies are sized for all of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._model.libraries import Record, msgspec
from ..._model.pods import Pod
from ..admission.quota import Charge
from ..scheduling.replicas import place_replicas
from ..scheduling.state import Placement


class Batch(Record, frozen=True):
    """`count` copies of a pod as admitted. The rest of a rollout `replaces` old pods, once all else is placed."""

    pod: Pod
    count: int
    replaces: tuple[Pod, ...] = ()


@dataclass(slots=True)
class Demand:
    unplaced: list[Batch] = field(default_factory=list)  # every pod that needs a node
    uncreated: list[Batch] = field(default_factory=list)  # those that must pass the quotas first
    claims: list[Charge] = field(default_factory=list)
    outdated_refusal: bool = False


def fill(placement: Placement, batches: Sequence[Batch]) -> list[Batch]:
    """Place what fits, and return the rest."""
    left: list[Batch] = []
    for batch in batches:
        if batch.replaces and left:
            left.append(batch)
            continue
        for old in batch.replaces:
            placement.remove(old)
        if rest := batch.count - len(place_replicas(placement, batch.pod, batch.count)):
            left.append(msgspec.structs.replace(batch, count=rest))
    return left


def size(batches: Sequence[Batch]) -> int:
    return sum(batch.count for batch in batches)
