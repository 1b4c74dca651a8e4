"""kube-scheduler's filters in its order: a node is counted under the first filter that rejects it."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator

from ..._model.cluster import Cluster
from ..._model.libraries import Record, msgspec
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.resources import Resources
from .filters import (
    cordon,
    host_ports,
    node_affinity,
    node_name,
    pod_affinity,
    resources,
    taints,
    topology_spread,
    volumes,
)
from .filters.protocol import Filter, Nodes
from .state import Placement, footprint

FILTERS = (
    Filter("cordon", cordon.reject),
    Filter("node_name", node_name.reject),
    Filter("taint", taints.reject),
    Filter("node_selector", node_affinity.reject, node_affinity.early),
    Filter("host_port", host_ports.reject),
    Filter("resources", resources.reject),
    Filter("volume", volumes.reject, volumes.early),
    Filter("topology_spread", topology_spread.reject),
    Filter("pod_affinity", pod_affinity.reject),
)
# A pod that names its node never meets the scheduler, and the kubelet does not check these.
_ONLY_THE_SCHEDULER_CHECKS = ("cordon", "volume", "topology_spread", "pod_affinity")
_EVICTION_CAN_CLEAR = ("host_port", "resources", "topology_spread", "pod_affinity")


class Rejection(Record, frozen=True):
    filter: str
    reason: str
    nodes: frozenset[str]


class Verdict(Record, frozen=True):
    feasible: frozenset[str]
    rejections: tuple[Rejection, ...]
    unknown: tuple[str, ...]  # what the model cannot see, and could change the answer
    schedulable: bool | None

    @property
    def reasons(self) -> dict[str, int]:
        """The scheduler's reasons, each with its number of nodes. It never looks at a gated pod."""
        return {one.reason: len(one.nodes) for one in self.rejections if one.filter != "scheduling_gate"}


class Shortfall(Record, frozen=True):
    node: str
    short: Resources


def schedule(placement: Placement, pod: Pod, skip: Collection[str] = (), among: Nodes | None = None) -> Verdict:
    """For a pod as admitted. `skip` leaves out filters by name; `among` narrows the nodes that are tried."""
    nodes = set(placement.nodes if among is None else among)
    if pod.spec.scheduling_gates and "scheduling_gate" not in skip:
        gates = ", ".join(gate.name for gate in pod.spec.scheduling_gates)
        gated = Rejection("scheduling_gate", f"waiting for scheduling gates: {gates}", frozenset(nodes))
        return Verdict(frozenset(), (gated,), (), schedulable=False)
    rejections = _run_filters(placement, pod, skipped_for(pod, skip), nodes)
    cluster = placement.cluster
    decides_alone = tuple(_decided_elsewhere(cluster, pod))
    may_reject = tuple(_may_also_reject(cluster, pod))
    may_accept = cluster.hides(Pod) and any(one.filter in ("pod_affinity", "topology_spread") for one in rejections)
    in_doubt = decides_alone or (may_reject if nodes else may_accept)
    return Verdict(frozenset(nodes), rejections, decides_alone + may_reject, None if in_doubt else bool(nodes))


def skipped_for(pod: Pod, skip: Collection[str] = ()) -> Collection[str]:
    return (*skip, *_ONLY_THE_SCHEDULER_CHECKS) if pod.spec.node_name else skip


def _run_filters(placement: Placement, pod: Pod, skip: Collection[str], nodes: set[str]) -> tuple[Rejection, ...]:
    """Takes the rejected ones out of `nodes`."""
    active = [one for one in FILTERS if one.name not in skip]
    rejections: list[Rejection] = []
    everywhere = frozenset(nodes)
    for one in active:
        for reason, rejected in one.early(placement, pod, everywhere) if one.early else ():
            if rejected and len(rejected) == len(everywhere):
                nodes.clear()
                return (Rejection(one.name, reason, everywhere),)
            if rejected:
                rejections.append(Rejection(one.name, reason, frozenset(rejected)))
                nodes -= rejected
    for one in active:
        if nodes:
            found = [
                Rejection(one.name, why, frozenset(some)) for why, some in one.reject(placement, pod, nodes) if some
            ]
            rejections += sorted(found, key=lambda rejection: rejection.reason)
            nodes.difference_update(*(rejection.nodes for rejection in found))
    return tuple(rejections)


def _decided_elsewhere(cluster: Cluster, pod: Pod) -> Iterator[str]:
    if pod.spec.scheduler_name not in ("", "default-scheduler") and not pod.spec.node_name:
        yield f"another scheduler, {pod.spec.scheduler_name}, places this pod"
    if gap := cluster.gap(Node):
        yield f"the nodes are not known: {gap.detail}"


def _may_also_reject(cluster: Cluster, pod: Pod) -> Iterator[str]:
    if pod.spec.resource_claims:
        yield "the pod has resource claims, which a device driver allocates"
    if cluster.hides(Pod):
        yield "other namespaces' pods could not be read, so the free room is not known"
    if kinds := volumes.hidden_kinds(cluster, pod):
        yield f"the pod's volumes cannot be checked without reading {', '.join(kinds)}"


def nearest_node(placement: Placement, pod: Pod, verdict: Verdict) -> Shortfall | None:
    """Of the nodes that lack room, the one that lacks the smallest share of the request."""
    crowded = set[str]().union(*(one.nodes for one in verdict.rejections if one.filter == "resources"))
    if not crowded:
        return None
    needs = [(name, milli, resources.free_for(placement, pod, name)) for name, milli in footprint(pod).items() if milli]
    lacking = dict.fromkeys(crowded, 0.0)
    for _, milli, free in needs:
        for node in crowded:
            if free[node] < milli:
                lacking[node] += 1 - free[node] / milli
    best = min(zip(lacking.values(), lacking, strict=True))[1]
    return Shortfall(best, {name: milli - free[best] for name, milli, free in needs if free[best] < milli})


def preemption_may_help(placement: Placement, pod: Pod) -> bool:
    """Whether some node would take the pod once its pods of lower priority were gone."""
    priority = pod.spec.priority or 0
    if pod.spec.preemption_policy == "Never" or pod.spec.node_name or priority <= placement.lowest_priority:
        return False
    needs = footprint(pod)
    for name in schedule(placement, pod, _EVICTION_CAN_CLEAR).feasible:
        state = placement.nodes[name]
        if any(state.allocatable.get(resource, 0) < milli for resource, milli in needs.items()):
            continue
        if victims := [other for other in state.pods if (other.spec.priority or 0) < priority]:
            with placement.trial():
                for victim in victims:
                    placement.remove(victim)
                if schedule(placement, pod, among={name}).feasible:
                    return True
    return False


def shape_of(pod: Pod) -> Hashable:
    """Pods of one shape get one verdict. Volumes that play no part, such as the token's, have random names."""
    claims = tuple(volume for volume in pod.spec.volumes if volume.persistent_volume_claim or volume.ephemeral)
    named_after_pod = pod.name if any(volume.ephemeral for volume in claims) else ""
    spec = msgspec.structs.replace(pod.spec, volumes=claims)
    return msgspec.json.encode((pod.namespace, named_after_pod, pod.labels, spec), order="deterministic")
