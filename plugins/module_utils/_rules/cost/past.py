"""The ledger of a history. What the history lacks comes from the cluster as it is today."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ..._model.cluster import Cluster
from ..._model.errors import InputError
from ..._model.libraries import msgspec
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.resources import Resources, pod_requests, total
from ..._model.usage import DAY, ContainerId, History, NodeTime
from ..sizing.workloads import Subject, Subjects
from .ledger import INSTANCE_TYPE, NO_NODES, Holder, Ledger, Pool, about, node_time, unit_seconds_of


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
    subjects = Subjects(cluster, history)
    today = {} if history.has_requests else _requests_of_today(history, subjects)
    half_known = set()
    for container, days in history.containers.items():
        for day in (day for day in days if day.number in pools):
            if history.has_requests:
                requested = day.requested or {}
            else:
                requested = unit_seconds_of(today[container], day.seconds) if container in today else day.used
                if container not in today and not (day.cpu_samples and day.memory_samples):
                    half_known.add(f"{container.namespace}/{container.workload}")
            holder = Holder(subjects.tenant_on(container, day), container.namespace)
            pools[day.number].charge(holder, method, requested, day.used)
    if not history.has_requests and cluster:
        gone = {f"{key.namespace}/{key.workload}" for key in history.containers if key not in today}
        notes.append("Past requests are unknown, so today's stand for them.")
        notes += _charge_unmeasured(history, subjects, pools)
        notes += about(sorted(gone), "workload", "no longer in the cluster paid by use")
    elif not history.has_requests:
        notes.append(
            "Requests and GPUs are unknown without a cluster, so tenants pay by their use of CPU and memory. "
            "Set kubeconfig or snapshot; the ambient kubeconfig is not read."
        )
    notes += about(sorted(half_known), "workload", "with days without CPU or memory samples paid only for the other")
    coverage = sum(history.covered[day] for day in pools) / (history.end - history.start)
    return Ledger(list(pools.values()), coverage, [*notes, *history.gaps])


def _daily_pools(history: History, cluster: Cluster | None) -> tuple[dict[int, Pool], list[str]]:
    """A day on which kube-state-metrics was silent has no pool, and so counts as time with no data."""
    days = set(history.covered)
    if history.has_requests:
        days &= {day.number for pod_days in history.containers.values() for day in pod_days if day.requested}
    nodes = cluster.nodes if cluster and not cluster.gap(Node) else ()
    if history.nodes:
        types = {node.name: node.labels.get(INSTANCE_TYPE, "") for node in nodes}
        return {
            day: Pool([_with_type(node, types) for node in history.nodes[day]])
            for day in sorted(days & history.nodes.keys())
        }, []
    pools = {day: Pool([node_time(node, history.covered[day]) for node in nodes]) for day in sorted(days)}
    if nodes:
        return pools, ["Past nodes are unknown, so today's stand for them."]
    return pools, [NO_NODES]


def _with_type(node: NodeTime, types: Mapping[str, str]) -> NodeTime:
    """kube-state-metrics exports a node's labels only when told to."""
    return msgspec.structs.replace(node, instance_type=node.instance_type or types.get(node.name, ""))


def _requests_of_today(history: History, subjects: Subjects) -> dict[ContainerId, Resources]:
    """The container that ran longest also carries what its pod holds beyond the measured ones."""
    measured: dict[Subject, dict[ContainerId, Resources]] = defaultdict(dict)
    for key in history.containers:
        if (subject := subjects.find(key)) and (requests := subject.requests(key.container)) is not None:
            measured[subject][key] = requests
    for subject, containers in measured.items():
        longest = max(containers, key=lambda key: sum(day.seconds for day in history.containers[key]))
        containers[longest] = total(
            (containers[longest], subject.requests_beyond({key.container for key in containers}))
        )
    return {key: requests for containers in measured.values() for key, requests in containers.items()}


def _charge_unmeasured(history: History, subjects: Subjects, pools: Mapping[int, Pool]) -> list[str]:
    """No samples is not no cost: a pod that was there in the period held its requests."""
    measured: dict[Subject | None, set[int]] = defaultdict(set)
    for container, days in history.containers.items():
        measured[subjects.find(container)].update(day.number for day in days)
    paid, unpaid = set(), set()
    for owner, subject in subjects.by_owner.items():
        silent_days = pools.keys() - measured[subject]
        for pod in (pod for pod in subject.pods if pod.holds_room and silent_days):
            holder, name = Holder(subject.cluster.tenant_of(pod), pod.namespace), f"{owner.namespace}/{owner.name}"
            if not measured[subject]:
                unpaid.add(name)
            for day, seconds in _time_alive(pod, history, silent_days):
                pools[day].charge(holder, "requests", unit_seconds_of(pod_requests(pod), seconds), {})
                paid.add(name)
    return [
        *about(sorted(paid), "running workload", "paid by requests for days without samples, from each pod's start"),
        *about(sorted(unpaid - paid), "running workload", "with no sign of having run in the period paid nothing"),
    ]


def _time_alive(pod: Pod, history: History, days: Iterable[int]) -> Iterator[tuple[int, float]]:
    """By day, its part of the time that has data."""
    if since := pod.status.start_time or pod.metadata.creation_timestamp:
        for day in days:
            first, last = max(history.start, day * DAY), min(history.end, (day + 1) * DAY)
            if since.timestamp() < last:
                yield day, history.covered[day] * (last - max(first, since.timestamp())) / (last - first)
