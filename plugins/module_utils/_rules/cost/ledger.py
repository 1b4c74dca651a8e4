"""Who held what of which nodes: from one reading of a cluster, or from its history."""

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
from ..._model.usage import HOUR, History, NodeTime, Quantities
from ..sizing.workloads import Subjects

_INSTANCE_TYPE = "node.kubernetes.io/instance-type"
_NO_NODES = "The nodes are unknown, so idle cost cannot be told apart from the tenants' own."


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
    seconds = hours * HOUR
    pools = {node.name: Pool([_node_time(node, seconds)]) for node in cluster.nodes}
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
        pools[pod.spec.node_name].charge(holder, method, _units(pod_requests(pod), seconds), _units(used, seconds))
    notes = [
        f"This is one moment's split, of {cluster.taken_at:%Y-%m-%d %H:%M} UTC. With history, cost follows time.",
        *_about(unmeasured, "pod", "without metrics paid by requests"),
        *_about(homeless, "pod", "on nodes that are not known paid nothing"),
        *(["No pods were read, so everything counts as idle."] if cluster.gap(Pod) else []),
    ]
    return Ledger(list(dict.fromkeys(pools.values())), 1, notes if cluster.nodes else [*notes, _NO_NODES])


def ledger_of_history(history: History, cluster: Cluster | None, method: str) -> Ledger:
    if method == "usage" and not history.has_use:
        raise InputError(history.gaps[0])
    if method == "requests" and not history.has_requests and not cluster:
        raise InputError(
            "method `requests` needs kube-state-metrics' series, or a cluster: set kubeconfig or snapshot."
        )
    if cluster and not history.has_requests and cluster.hides(Pod):
        cluster.require(Pod)
    pools, notes = _daily_pools(history, cluster)
    subjects = Subjects(cluster)
    unknown = set()
    for container, days in history.containers.items():
        subject, tenant = subjects.find(container), subjects.tenant(container)
        now = subject.requests(container.container) if subject and not history.has_requests else None
        if now is None and not history.has_requests:
            unknown.add(f"{container.namespace}/{container.workload}")
        for day in (day for day in days if day.number in pools):
            used = day.used
            requested = (
                (day.requested or {}) if history.has_requests else used if now is None else _units(now, day.seconds)
            )
            pools[day.number].charge(Holder(day.tenant or tenant, container.namespace), method, requested, used)
    if not history.has_requests and cluster:
        notes += ["Past requests are unknown, so today's stand for them.", *_without_history(history, subjects)]
        notes += _about(sorted(unknown), "workload", "no longer in the cluster paid by use")
    elif not history.has_requests:
        notes.append("Requests and GPUs are unknown without a cluster, so tenants pay by their use of CPU and memory.")
    coverage = sum(history.covered[day] for day in pools) / (history.end - history.start)
    return Ledger(list(pools.values()), coverage, [*notes, *history.gaps])


def _daily_pools(history: History, cluster: Cluster | None) -> tuple[dict[int, Pool], list[str]]:
    """A day on which kube-state-metrics was silent has no pool, and so counts as time with no data."""
    days = set(history.covered)
    if history.has_requests:
        days &= {day.number for pod_days in history.containers.values() for day in pod_days if day.requested}
    if history.nodes:
        return {day: Pool(history.nodes[day]) for day in sorted(days & history.nodes.keys())}, []
    nodes = cluster.nodes if cluster and not cluster.gap(Node) else ()
    pools = {day: Pool([_node_time(node, history.covered[day]) for node in nodes]) for day in sorted(days)}
    if nodes:
        return pools, ["Past nodes are unknown, so today's stand for them."]
    return pools, [_NO_NODES]


def _without_history(history: History, subjects: Subjects) -> list[str]:
    measured = {subjects.find(container) for container in history.containers}
    names = [
        f"{owner.namespace}/{owner.name}"
        for owner, subject in subjects.by_owner.items()
        if subject not in measured and any(pod.holds_room for pod in subject.pods)
    ]
    return _about(sorted(names), "running workload", "with no history paid nothing; any room held counts as idle")


def _about(names: Iterable[str], noun: str, fate: str) -> list[str]:
    listed = list(names)
    return [f"{counted(len(listed), noun)} {fate}: {some(listed)}."] if listed else []


def _node_time(node: Node, seconds: float) -> NodeTime:
    return NodeTime(node.name, node.labels.get(_INSTANCE_TYPE, ""), seconds, _units(node.allocatable, 1))


def _units(resources: Mapping[str, int], seconds: float) -> Quantities:
    return {resource: milli / 1000 * seconds for resource, milli in resources.items()}
