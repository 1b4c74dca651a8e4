"""What a workload still needs to have admitted and placed. Remedies are sized for all of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._model.libraries import Record
from ..._model.pods import Pod
from ..admission.quota import Charge
from ..scheduling.filters.protocol import Nodes
from ..scheduling.replicas import place_replicas
from ..scheduling.scheduler import schedule
from ..scheduling.state import Placement


class Batch(Record, frozen=True):
    """`count` copies of a pod as admitted. The rest of a rollout `replaces` old pods, once all else is placed."""

    pod: Pod
    count: int
    replaces: tuple[Pod, ...] = ()
    refused: bool = False  # no node takes even one, as things are


@dataclass(slots=True)
class Demand:
    unplaced: list[Batch] = field(default_factory=list)  # every pod that needs a node
    uncreated: list[Batch] = field(default_factory=list)  # those that must pass the quotas first
    claims: list[Charge] = field(default_factory=list)
    surplus: dict[tuple[str, str], int] = field(default_factory=dict)  # each pod's, by quota and resource
    outdated_refusal: bool = False


def fill(placement: Placement, batches: Sequence[Batch], among: Nodes | None = None) -> list[Batch]:
    """Place what fits, and return the rest. `among` spares a look at nodes that are known to be of no use."""
    left: list[Batch] = []
    for batch in batches:
        if batch.replaces and left:
            left.append(batch)
            continue
        for old in batch.replaces:
            placement.remove(old)
        if rest := batch.count - len(place_replicas(placement, batch.pod, batch.count, among)):
            left.append(Batch(batch.pod, rest))
    return left


def still_of_use(placement: Placement, batches: Sequence[Batch]) -> set[str]:
    """The nodes that refuse these pods now, and may take them once some of them are placed elsewhere."""
    if any(batch.replaces for batch in batches):
        return set(placement.nodes)
    waiting = [
        batch.pod
        for batch in batches
        if batch.pod.spec.topology_spread_constraints or batch.pod.spec.affinity.pod_affinity.required
    ]
    return set[str]().union(
        *(schedule(placement, pod, ("topology_spread", "pod_affinity")).feasible for pod in waiting)
    )


def size(batches: Sequence[Batch]) -> int:
    return sum(batch.count for batch in batches)
