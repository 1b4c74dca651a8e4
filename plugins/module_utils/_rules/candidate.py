"""A definition beside the cluster that it is meant for, and the room that its pods would find there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .._model.cluster import Cluster
from .._model.pods import Pod
from .._model.workloads import DaemonSet, Job, Workload
from .admission.admit import admit
from .quota_room import pod_of, room_in_quota
from .scheduling.replicas import count_replicas, daemon_pods, pinned_node
from .scheduling.scheduler import schedule
from .scheduling.state import Placement
from .triage.families import families


class Candidate:
    def __init__(self, cluster: Cluster, subject: Pod | Workload) -> None:
        self.cluster, self.subject = cluster, subject
        self.placement = Placement(cluster)
        self.existing = (
            None if isinstance(subject, Pod) else cluster.find(type(subject), subject.name, subject.namespace)
        )
        self.replaced = _replaced_pods(cluster, self.existing)
        self.admission = admit(cluster, pod_of(subject), self.replaced)
        self.daemons = daemon_pods(self.placement, self.admission.pod) if isinstance(subject, DaemonSet) else None
        self.replicas = 1 if isinstance(subject, Pod) else subject.wanted if self.daemons is None else len(self.daemons)

    @contextmanager
    def without(self, pods: Sequence[Pod]) -> Iterator[None]:
        with self.placement.trial():
            for pod in pods:
                self.placement.remove(pod)
            yield

    def daemon_fits(self, pod: Pod) -> bool:
        return bool(schedule(self.placement, pod, among={pinned_node(pod) or ""}).feasible)

    def room_on_nodes(self) -> int:
        if self.daemons is None:
            return count_replicas(self.placement, self.admission.pod)
        return sum(map(self.daemon_fits, self.daemons))

    def room(self, released: Sequence[Pod]) -> int:
        """On the nodes and in the quotas, once these pods are gone."""
        with self.without(released):
            by_nodes = self.room_on_nodes()
        by_quota, _ = room_in_quota(self.cluster, self.subject, released)
        return by_nodes if by_quota is None else min(by_nodes, by_quota)


def _replaced_pods(cluster: Cluster, existing: Workload | None) -> list[Pod]:
    """An update takes the place of the workload's present pods. A job's next run does not."""
    if existing is None or isinstance(existing, Job):
        return []
    key = existing.namespace, existing.kind, existing.name
    members = (member for top in families(cluster, existing.namespace) for member in top.members())
    return [pod for member in members if member.key == key for pod in member.pods if not pod.finished]
