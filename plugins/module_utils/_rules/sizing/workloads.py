"""The cluster's workloads under the names that usage history gives them."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Sequence

from ..._model.cluster import Cluster, Owner
from ..._model.libraries import msgspec
from ..._model.meta import KubeObject
from ..._model.pods import Container, Pod
from ..._model.resources import Resources, parse_resources, pod_requests, total
from ..._model.usage import ContainerId, Day, History
from ..._model.workloads import Workload
from ..admission.admit import Admission, admit


class Subject:
    """A workload, or the pods of a kind that the model does not know."""

    def __init__(self, cluster: Cluster, owner: Owner) -> None:
        self.cluster, self.owner = cluster, owner
        self.workload: Workload | None = cluster.find_workload(owner)
        self.pods: list[Pod] = []

    @functools.cached_property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if not pod.finished]

    @property
    def replicas(self) -> int:
        return (self.workload and self.workload.wanted) or len(self.live_pods)

    @functools.cached_property
    def tenant(self) -> str:
        return self.cluster.tenant_of(self.workload or self.pods[0])

    @functools.cached_property
    def next_pod(self) -> Pod:
        if self.workload:
            return self.workload.new_pod()
        last = (self.live_pods or self.pods)[0]
        return Pod(last.metadata, msgspec.structs.replace(last.spec, node_name=""))

    @functools.cached_property
    def admission(self) -> Admission:
        return admit(self.cluster, self.next_pod, self.live_pods)

    def declared(self, name: str) -> Container | None:
        """With the defaults that admission gives it."""
        return _named(self.admission.pod.spec.all_containers, name)

    def container(self, name: str) -> Container | None:
        """Also one that a webhook injects."""
        found = (_named(pod.spec.all_containers, name) for pod in self.pods)
        return self.declared(name) or next(filter(None, found), None)

    def requests(self, name: str) -> Resources | None:
        container = self.container(name)
        return parse_resources(container.resources.requests) if container else None

    def requests_beyond(self, names: Collection[str]) -> Resources:
        """What a pod holds besides these containers: other ones, room for initialisation, and overhead."""
        pod = self.live_pods[0] if self.live_pods else self.admission.pod
        lasting = (*pod.spec.containers, *(one for one in pod.spec.init_containers if one.is_sidecar))
        named = total(parse_resources(one.resources.requests) for one in lasting if one.name in names)
        return {resource: max(0, milli - named.get(resource, 0)) for resource, milli in pod_requests(pod).items()}

    def oom_limit(self, name: str) -> int | None:
        """The highest memory limit at which the container was killed; 0 if it had none, None if it was not."""
        limits = [
            parse_resources(container.resources.limits).get("memory", 0)
            for pod in self.pods
            for status in pod.status.container_statuses + pod.status.init_container_statuses
            for state in (status.state, status.last_state)
            if status.name == name and state.terminated and state.terminated.reason == "OOMKilled"
            if (container := _named(pod.spec.all_containers, name))
        ]
        return max(limits, default=None)


class Subjects:
    def __init__(self, cluster: Cluster | None, history: History) -> None:
        self.cluster = cluster
        self.by_owner: dict[Owner, Subject] = {}
        self._by_name: dict[tuple[str, str], list[Subject]] = defaultdict(list)
        if cluster is None:
            return
        told = {(key.namespace, day.pod): key.workload for key, days in history.containers.items() for day in days}
        for item in (*cluster.workloads, *cluster.pods):
            owner = _sized_as(cluster, item)
            if isinstance(item, Pod) and not cluster.find_workload(owner):  # the history may know its workload
                owner = Owner(owner.namespace, owner.kind, told.get((item.namespace, item.name), owner.name))
            if owner not in self.by_owner:
                subject = Subject(cluster, owner)
                if not subject.workload and not isinstance(item, Pod):
                    continue
                self.by_owner[owner] = subject
                self._by_name[owner.namespace, owner.name].append(subject)
            if isinstance(item, Pod):
                self.by_owner[owner].pods.append(item)

    def find(self, container: ContainerId) -> Subject | None:
        """None also where two kinds share the name and the history does not say which it means."""
        named = self._by_name.get((container.namespace, container.workload), ())
        if len(named) > 1:
            exact = [one for one in named if one.owner.kind == container.kind]
            named = exact or [one for one in named if one.container(container.container)]
        return named[0] if len(named) == 1 else None

    def tenant(self, container: ContainerId) -> str:
        if subject := self.find(container):
            return subject.tenant
        return self.cluster.tenant_of_namespace(container.namespace) if self.cluster else container.namespace

    def tenant_on(self, container: ContainerId, day: Day) -> str:
        """A pod that is still there may have a label of its own."""
        if day.tenant:
            return day.tenant
        pod = self.cluster.find(Pod, day.pod, container.namespace) if self.cluster and day.pod else None
        return self.cluster.tenant_of(pod) if self.cluster and pod else self.tenant(container)


def _sized_as(cluster: Cluster, item: KubeObject) -> Owner:
    """As kube-state-metrics tells it: the controller of a pod, and above that of a ReplicaSet or a Job."""
    owner = Owner(item.namespace, item.kind, item.name)
    below: KubeObject | None = item
    for kinds in (("Pod",), ("ReplicaSet", "Job")):
        if owner.kind in kinds and below and (reference := below.controller) and reference.kind != "Node":
            owner = Owner(item.namespace, reference.kind, reference.name)
            below = cluster.find_workload(owner)
    suffix = f"-{item.labels.get('pod-template-hash')}"
    if below is None and owner.kind == "ReplicaSet" and owner.name.endswith(suffix):  # a dump without ReplicaSets
        return Owner(owner.namespace, "Deployment", owner.name.removesuffix(suffix))
    return owner


def _named(containers: Sequence[Container], name: str) -> Container | None:
    return next((container for container in containers if container.name == name), None)
