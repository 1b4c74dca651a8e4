"""A definition beside the cluster that it is meant for, and the room that its pods would find there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .._model.cluster import Cluster
from .._model.pods import Pod
from .._model.storage import PersistentVolumeClaim
from .._model.workloads import DaemonSet, Job, Workload
from .admission.admit import admit
from .new_volumes import once_provisioned, ordinals_with_claims
from .quota_room import pod_of, room_in_quota
from .scheduling.replicas import count_replicas, daemon_pods, pinned_node, place_replicas
from .scheduling.scheduler import schedule
from .scheduling.state import Placement
from .triage.families import families


class Candidate:
    """`claims` are new ones that come with the definition."""

    def __init__(self, cluster: Cluster, subject: Pod | Workload, claims: Sequence[PersistentVolumeClaim] = ()) -> None:
        self.cluster, self.subject, self.claims = cluster, subject, claims
        self.placement = Placement(once_provisioned(cluster, claims))
        self.existing = (
            None if isinstance(subject, Pod) else cluster.find(type(subject), subject.name, subject.namespace)
        )
        self.replaced = _replaced_pods(cluster, self.existing)
        self.admission = admit(cluster, pod_of(subject), self.replaced)
        self.daemons = daemon_pods(self.placement, self.admission.pod) if isinstance(subject, DaemonSet) else None
        self.replicas = 1 if isinstance(subject, Pod) else subject.wanted if self.daemons is None else len(self.daemons)
        self.tied = list(ordinals_with_claims(cluster, subject, self.admission.pod))

    @contextmanager
    def without(self, pods: Sequence[Pod]) -> Iterator[None]:
        with self.placement.trial():
            for pod in pods:
                self.placement.remove(pod)
            yield

    def daemon_fits(self, pod: Pod) -> bool:
        return bool(schedule(self.placement, pod, among={pinned_node(pod) or ""}).feasible)

    def place_tied(self) -> list[Pod]:
        """Place the pods that their volumes tie down, and return those that find no node."""
        left = self.tied
        while True:  # under a spread rule, one may have to wait for another
            rest = [pod for pod in left if not place_replicas(self.placement, pod, 1)]
            if len(rest) == len(left):
                return rest
            left = rest

    def room_on_nodes(self) -> int:
        if self.daemons is not None:
            return sum(map(self.daemon_fits, self.daemons))
        with self.placement.trial():
            left = self.place_tied()
            return len(self.tied) + (-len(left) if left else count_replicas(self.placement, self.admission.pod))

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
