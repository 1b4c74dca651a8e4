"""Many copies of one pod: how many fit, and where."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterator

from ..._model.labels import NodeSelector, NodeSelectorTerm, Requirement
from ..._model.libraries import msgspec
from ..._model.placement import NodeAffinity, Toleration
from ..._model.pods import Pod
from .filters import pod_affinity, topology_spread, volumes
from .filters.protocol import Nodes, ReplicaRule
from .filters.resources import free_for
from .scheduler import FILTERS, schedule, skipped_for
from .state import Placement, footprint, host_ports

_REPLICA_RULES = {"topology_spread": topology_spread.rule_for, "pod_affinity": pod_affinity.rule_for}
_DAEMON_TOLERATIONS = {
    "not-ready": "NoExecute",
    "unreachable": "NoExecute",
    "disk-pressure": "NoSchedule",
    "memory-pressure": "NoSchedule",
    "pid-pressure": "NoSchedule",
    "unschedulable": "NoSchedule",
}


def count_replicas(placement: Placement, pod: Pod, most: int | None = None, among: Nodes | None = None) -> int:
    """Exact, unless several spread or affinity rules interact: then it is what one order of placing reaches."""
    room, rules = _room_by_node(placement, pod, among), _rules_for(placement, pod)
    most = _limit(placement, pod, most)
    if rules:
        return sum(1 for _ in itertools.islice(_deal(room, rules), most))
    return sum(room.values()) if most is None else min(most, sum(room.values()))


def place_replicas(placement: Placement, pod: Pod, count: int, among: Nodes | None = None) -> list[str]:
    """Place as many of `count` as fit, spread over the nodes, and return the node of each."""
    dealt = _deal(_room_by_node(placement, pod, among), _rules_for(placement, pod))
    chosen = list(itertools.islice(dealt, _limit(placement, pod, count)))
    for node in chosen:
        placement.place(pod, node)
    return chosen


def _limit(placement: Placement, pod: Pod, most: int | None) -> int | None:
    exclusive = any(map(volumes.is_exclusive, volumes.claims_of(placement.cluster, pod)))
    return 1 if exclusive and most != 0 else most


def _rules_for(placement: Placement, pod: Pod) -> list[ReplicaRule]:
    rules = (rule_for(placement, pod) for name, rule_for in _REPLICA_RULES.items() if name not in skipped_for(pod))
    return [rule for rule in rules if rule]


def _room_by_node(placement: Placement, pod: Pod, among: Nodes | None) -> dict[str, int]:
    nodes = list(schedule(placement, pod, _REPLICA_RULES, among).feasible)
    if host_ports(pod.spec):
        return dict.fromkeys(nodes, 1)
    needs = [(milli, free_for(placement, pod, name)) for name, milli in footprint(pod).items() if milli > 0]
    copies = [[free[node] // milli for node in nodes] for milli, free in needs]
    return dict(zip(nodes, map(min, zip(*copies, strict=True)), strict=True))


def _deal(room: dict[str, int], rules: list[ReplicaRule]) -> Iterator[str]:
    """One replica to each node that may take it, round after round."""
    # Names often run zone by zone, and in that order a spread rule would allow only a few a round.
    order = sorted(room, key=lambda node: (-room[node], zlib.crc32(node.encode()), node))
    dealt = True
    while dealt:
        dealt = False
        for node in order:
            if not any(rule.reason_against(node) for rule in rules):
                yield node
                dealt = True
                room[node] -= 1
                for rule in rules:
                    rule.record_replica(node)
        order = [node for node in order if room[node]]


def daemon_pods(placement: Placement, pod: Pod) -> list[Pod]:
    """What a DaemonSet's controller makes of its template: one pod for each node that it selects and tolerates."""
    effects = _DAEMON_TOLERATIONS | ({"network-unavailable": "NoSchedule"} if pod.spec.host_network else {})
    added = tuple(Toleration(f"node.kubernetes.io/{key}", "Exists", "", effect) for key, effect in effects.items())
    spec = msgspec.structs.replace(pod.spec, tolerations=pod.spec.tolerations + added)
    others = {one.name for one in FILTERS} - {"node_name", "taint", "node_selector"} | {"scheduling_gate"}
    nodes = schedule(placement, msgspec.structs.replace(pod, spec=spec), skip=others).feasible

    def pinned(node: str) -> Pod:
        only = NodeSelector((NodeSelectorTerm(match_fields=(Requirement("metadata.name", "In", (node,)),)),))
        affinity = NodeAffinity(only, spec.affinity.node_affinity.preferred)
        own = msgspec.structs.replace(spec, affinity=msgspec.structs.replace(spec.affinity, node_affinity=affinity))
        return msgspec.structs.replace(pod, spec=own)

    return [pinned(node) for node in sorted(nodes)]


def pinned_node(pod: Pod) -> str | None:
    """The one node that a DaemonSet's pod is meant for."""
    required = pod.spec.affinity.node_affinity.required
    fields = required.terms[0].match_fields if required and len(required.terms) == 1 else ()
    return next((field.values[0] for field in fields if field.operator == "In" and field.values), None)
