"""Who held what of which nodes, and the ledger of one moment."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..._model.autoscalers import PodMetrics
from ..._model.cluster import Cluster
from ..._model.errors import InputError
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.resources import parse_resources, pod_requests, total
from ..._model.text import counted, some
from ..._model.usage import HOUR, NodeTime, Quantities

INSTANCE_TYPE = "node.kubernetes.io/instance-type"
NO_NODES = "The nodes are unknown, so idle cost cannot be told apart from the tenants' own."


class Holder(NamedTuple):
    tenant: str
    namespace: str


class Pool:
    """Nodes over some time, and the unit-seconds of them that are charged. Without nodes, capacity is unknown."""

    def __init__(self, nodes: Sequence[NodeTime]) -> None:
        self.nodes = nodes
        self.charged: dict[str, dict[Holder, float]] = defaultdict(lambda: defaultdict(float))

    def charge(self, holder: Holder, method: str, requested: Quantities, used: Quantities) -> None:
        """What has no measure of use, such as a GPU, is charged as requested."""
        for resource in requested.keys() | used.keys():
            request = requested.get(resource, 0)
            use = used.get(resource, request)
            self.charged[resource][holder] += {"requests": request, "usage": use}.get(method, max(request, use))


class Ledger(NamedTuple):
    pools: Sequence[Pool]
    coverage: float
    notes: Sequence[str]


def ledger_of_moment(cluster: Cluster, method: str, hours: float) -> Ledger:
    if cluster.hides(Node) or cluster.hides(Pod):
        cluster.require(Node, Pod)
    if not cluster.nodes and not cluster.pods:
        raise InputError("There are neither nodes nor pods, so there is nothing to price or to split by.")
    seconds = hours * HOUR
    pools = {node.name: Pool([node_time(node, seconds)]) for node in cluster.nodes}
    if not pools:
        pools = dict.fromkeys((pod.spec.node_name for pod in cluster.pods), Pool(()))
    if method != "requests":
        cluster.require(PodMetrics)
    unmeasured, homeless = [], []
    for pod in (pod for pod in cluster.pods if pod.holds_room):
        metrics = None if method == "requests" else cluster.find(PodMetrics, pod.name, pod.namespace)
        if method != "requests" and not metrics:
            unmeasured.append(f"{pod.namespace}/{pod.name}")
        if pod.spec.node_name not in pools:
            homeless.append(f"{pod.namespace}/{pod.name}")
            continue
        used = total(parse_resources(container.usage) for container in metrics.containers) if metrics else {}
        holder = Holder(cluster.tenant_of(pod), pod.namespace)
        pools[pod.spec.node_name].charge(
            holder, method, unit_seconds_of(pod_requests(pod), seconds), unit_seconds_of(used, seconds)
        )
    notes = [
        f"This is one moment's split, of {cluster.taken_at:%Y-%m-%d %H:%M} UTC. With history, cost follows time.",
        *about(unmeasured, "pod", "without metrics paid by requests"),
        *about(homeless, "pod", "on nodes that are not known paid nothing"),
        *(["No pods were read, so everything counts as idle."] if cluster.gap(Pod) else []),
    ]
    return Ledger(list(dict.fromkeys(pools.values())), 1, notes if cluster.nodes else [*notes, NO_NODES])


def about(names: Iterable[str], noun: str, fate: str) -> list[str]:
    listed = list(names)
    return [f"{counted(len(listed), noun)} {fate}: {some(listed)}."] if listed else []


def node_time(node: Node, seconds: float) -> NodeTime:
    return NodeTime(node.name, node.labels.get(INSTANCE_TYPE, ""), seconds, unit_seconds_of(node.allocatable, 1))


def unit_seconds_of(resources: Mapping[str, int], seconds: float) -> Quantities:
    return {resource: milli / 1000 * seconds for resource, milli in resources.items()}
