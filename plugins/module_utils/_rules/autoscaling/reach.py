"""How many replicas an HPA can really have, alone and beside its tenant's other HPAs."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence

from ..._model.cluster import Cluster
from ..._model.libraries import Record
from ..._model.pods import Pod
from ..._model.quantity import approximately
from ..._model.text import counted
from ..admission.admit import Admission
from ..admission.quota import Charge
from ..scheduling.replicas import count_replicas, place_replicas
from ..scheduling.scheduler import schedule
from ..scheduling.state import Placement, footprint
from .targets import Scaled, unreadable

UNHINDERED = "max_replicas"
_NODES_TRIED_FIRST = 64


class Reach(Record, frozen=True):
    replicas: int | None
    limited_by: str | None
    detail: str


class _Growth(Record, frozen=True):
    """From the pods that exist to maxReplicas. A Pending pod is charged to the quota, and still needs a node."""

    admission: Admission
    created: int
    placed: int
    most: int


def reach_of(placement: Placement, scaled: Scaled) -> Reach:
    if hidden := unreadable(placement.cluster, scaled):
        return Reach(None, None, hidden)
    growth = _growth(placement.cluster, scaled)
    if growth is None:
        return Reach(None, None, f"{scaled.owner.kind} {scaled.owner.name} and its pods were not found")
    admission, most = growth.admission, growth.most
    by_quota = most if admission.room is None else growth.created + admission.room
    limited_by, detail = "quota", _describe(admission.tightest) if admission.tightest else ""
    if admission.cause not in (None, "quota_exceeded"):
        by_quota, detail = growth.created, admission.message or ""
        limited_by = "quota" if admission.cause == "quota_requires_value" else str(admission.cause)
    if unknown := schedule(placement, admission.pod, among=frozenset()).unknown:
        bound = f"admission allows at most {by_quota} of {most} ({detail}), and " if by_quota < most else ""
        return Reach(None, None, bound + unknown[0].removesuffix("."))
    by_nodes = growth.placed + _count(placement, admission.pod, max(0, min(most, by_quota) - growth.placed))
    if by_nodes < min(most, by_quota):
        return Reach(by_nodes, "cluster", _why_no_more(placement, admission.pod, by_nodes - growth.placed))
    return Reach(by_quota, limited_by, detail) if by_quota < most else Reach(most, UNHINDERED, "")


def joint_limit(placement: Placement, members: Sequence[Scaled]) -> tuple[str, str] | None:
    """What runs out when all of them stand at maxReplicas at once, and how. For HPAs that each can, alone."""
    growths = [growth for scaled in members if (growth := _growth(placement.cluster, scaled))]
    wanted: Counter[tuple[str, str, str]] = Counter()
    for growth in growths:
        for charge in growth.admission.charges:
            key = (growth.admission.pod.namespace, charge.quota, charge.resource)
            wanted[key] += charge.requested * max(0, growth.most - growth.created)
            if wanted[key] > max(0, charge.hard - charge.used):
                return "quota", _shortage(growths, growth.admission.pod.namespace, charge)
    with placement.trial():
        # The most constrained go first, so that the others do not take their only nodes.
        needs = sorted(((g.admission.pod, max(0, g.most - g.placed)) for g in growths), key=_freedom)
        short = sum(count - _place(placement, pod, count) for pod, count in needs)
    return ("cluster", f"{counted(short, 'pod')} would find no room on the current nodes") if short else None


def _growth(cluster: Cluster, scaled: Scaled) -> _Growth | None:
    if scaled.admission is None:
        return None
    live = [pod for pod in scaled.pods if not pod.finished and not pod.terminating]
    created = len(live)
    if not cluster.pods and scaled.workload:
        # In a dump without pods, a quota's status still counts the replicas that exist.
        status = scaled.workload.status
        replicas = status.replicas if status.observed_generation else status.replicas or scaled.current
        created = min([replicas, *(charge.used // charge.requested for charge in scaled.admission.charges)])
    return _Growth(scaled.admission, created, sum(pod.holds_room for pod in live), scaled.hpa.spec.max_replicas)


def _count(placement: Placement, pod: Pod, most: int) -> int:
    if not most or count_replicas(placement, pod, most, _some_nodes(placement, most)) == most:
        return most
    return count_replicas(placement, pod, most)


def _place(placement: Placement, pod: Pod, count: int) -> int:
    placed = count and len(place_replicas(placement, pod, count, _some_nodes(placement, count)))
    return placed if placed == count else placed + len(place_replicas(placement, pod, count - placed))


def _some_nodes(placement: Placement, replicas: int) -> set[str]:
    """In a large cluster a few nodes usually have the room, and then the others need no visit."""
    return set(itertools.islice(placement.nodes, _NODES_TRIED_FIRST + 4 * replicas))


def _why_no_more(placement: Placement, pod: Pod, count: int) -> str:
    with placement.trial():
        place_replicas(placement, pod, count)
        reasons = schedule(placement, pod).reasons
    return "on the current nodes: " + ", ".join(f"{nodes} {reason}" for reason, nodes in sorted(reasons.items()))


def _freedom(need: tuple[Pod, int]) -> tuple[bool, int]:
    spec = need[0].spec
    return not (spec.node_selector or spec.affinity.node_affinity.required), -footprint(need[0]).get("cpu", 0)


def _describe(charge: Charge) -> str:
    used, hard, each = (approximately(charge.resource, m) for m in (charge.used, charge.hard, charge.requested))
    return f"quota {charge.quota}: {charge.resource} {used} of {hard} used, {each} a pod"


def _shortage(growths: Sequence[_Growth], namespace: str, short: Charge) -> str:
    peak = short.used + sum(
        charge.requested * max(0, growth.most - growth.created)
        for growth in growths
        if growth.admission.pod.namespace == namespace
        for charge in growth.admission.charges
        if (charge.quota, charge.resource) == (short.quota, short.resource)
    )
    needed, hard = approximately(short.resource, peak), approximately(short.resource, short.hard)
    return f"quota {namespace}/{short.quota} would need {short.resource} {needed}, and has {hard}"
