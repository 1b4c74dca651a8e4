"""What each HPA scales: its workload, that workload's pods, and the pod that would be added."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from ..._model.autoscalers import HorizontalPodAutoscaler
from ..._model.cluster import Cluster, Owner
from ..._model.kinds import KIND_NAMED, Kinds
from ..._model.libraries import Record
from ..._model.pods import Pod
from ..._model.policies import LimitRange, ResourceQuota
from ..._model.workloads import Workload
from ..admission.admit import Admission, admit
from ..successors import copy_of


class Scaled(Record, frozen=True):
    hpa: HorizontalPodAutoscaler
    owner: Owner
    workload: Workload | None  # None for a custom kind, or one that is missing
    pods: Sequence[Pod]  # what its selector matches, which is what the controller measures
    admission: Admission | None  # of one more pod
    contested: bool  # another HPA measures the same pods

    @property
    def current(self) -> int:
        if self.workload:
            return self.workload.spec.replicas
        return self.hpa.status.current_replicas or sum(not (pod.finished or pod.terminating) for pod in self.pods)


def unreadable(cluster: Cluster, scaled: Scaled) -> str | None:
    """What rights hide of the target, its pods and the rules that admit them."""
    kinds: Kinds = (KIND_NAMED.get(scaled.owner.kind, Pod), Pod, ResourceQuota, LimitRange)
    hidden = [kind.plural for kind in dict.fromkeys(kinds) if cluster.hides(kind, scaled.owner.namespace)]
    return f"the {' and '.join(hidden)} of {scaled.owner.namespace} could not be read" if hidden else None


def scaled_targets(cluster: Cluster) -> list[Scaled]:
    index = _LabelIndex(cluster)
    found = []
    for hpa in sorted(cluster.all(HorizontalPodAutoscaler), key=lambda each: (each.namespace, each.name)):
        owner = Owner(hpa.namespace, hpa.spec.scale_target_ref.kind, hpa.spec.scale_target_ref.name)
        workload = cluster.find_workload(owner)
        found.append((hpa, owner, workload, index.pods_of(owner, workload)))
    watchers = Counter(id(pod) for *_, pods in found for pod in pods)
    return [
        Scaled(hpa, owner, workload, pods, _admit_next(cluster, workload, pods), any(watchers[id(p)] > 1 for p in pods))
        for hpa, owner, workload, pods in found
    ]


def _admit_next(cluster: Cluster, workload: Workload | None, pods: Sequence[Pod]) -> Admission | None:
    if workload:
        return admit(cluster, workload.new_pod())
    return admit(cluster, copy_of(pods[0])) if pods else None


class _LabelIndex:
    """So that many HPAs in one namespace do not each walk all its pods."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._by_value: dict[tuple[str, str], dict[str | None, list[Pod]]] = {}

    def pods_of(self, owner: Owner, workload: Workload | None) -> Sequence[Pod]:
        selector = workload and workload.spec.selector
        if not selector or not selector.requirements:
            return self._cluster.pods_by_owner.get(owner, ())
        narrowed = [self._labelled(owner.namespace, key, value) for key, value in selector.match_labels.items()]
        pods = min(narrowed, key=len, default=self._cluster.within(Pod, owner.namespace))
        return [pod for pod in pods if selector.matches(pod.metadata.labels)]

    def _labelled(self, namespace: str, key: str, value: str) -> Sequence[Pod]:
        if (namespace, key) not in self._by_value:
            grouped = self._by_value[namespace, key] = defaultdict(list)
            for pod in self._cluster.within(Pod, namespace):
                grouped[pod.metadata.labels.get(key)].append(pod)
        return self._by_value[namespace, key].get(value, ())
