"""Pods under their controllers, up to the top owner, also where a dump leaves out the links between them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._model.cluster import Cluster, Owner
from ..._model.meta import holds
from ..._model.pods import Pod
from ..._model.workloads import WORKLOAD_KINDS, CronJob, Deployment, Job, ReplicaSet, Workload

Key = tuple[str, str, str]  # namespace, kind, name
DEEPEST = 8  # owner references can form a loop
_BUILT_IN = frozenset((Pod.kind, *(kind.kind for kind in WORKLOAD_KINDS)))
_JOB_ENDINGS = ("Complete", "SuccessCriteriaMet", "Failed", "FailureTarget")


@dataclass(eq=False)
class Family:
    """A controller, or a bare pod. `workload` is None when its kind is not built in, or it was not read."""

    key: Key
    workload: Workload | None = None
    pods: list[Pod] = field(default_factory=list)  # those of its children too
    children: list[Family] = field(default_factory=list)
    parent: Family | None = None

    @property
    def owner(self) -> Owner:
        return Owner(*self.key)

    @property
    def is_custom(self) -> bool:
        return self.key[1] not in _BUILT_IN

    def members(self) -> Iterator[Family]:
        yield self
        for child in self.children:
            yield from child.members()

    @cached_property
    def live_pods(self) -> list[Pod]:
        return [pod for pod in self.pods if is_live(pod)]

    @property
    def at_rest(self) -> bool:
        """It wants no pods: it is being deleted, or is a Job that has ended or is suspended."""
        workload = self.workload
        if workload is None:
            return False
        if workload.terminating or not isinstance(workload, Job) or isinstance(workload, CronJob):
            return workload.terminating
        ended = any(holds(workload.status.conditions, ending) for ending in _JOB_ENDINGS)
        return ended or workload.spec.suspend or workload.status.completion_time is not None

    @property
    def wanted(self) -> int:
        workload = self.workload
        if self.at_rest:
            return 0
        if workload is None or isinstance(workload, CronJob):
            own = len(self.live_pods) - sum(len(child.live_pods) for child in self.children)
            return own + sum(child.wanted for child in self.children)
        if isinstance(workload, Job):  # its status lags behind its pods
            uncounted = max(0, sum(pod.status.phase == "Succeeded" for pod in self.pods) - workload.status.succeeded)
            if workload.spec.completions is None:
                return 0 if uncounted else workload.wanted
            return max(0, min(workload.wanted, workload.spec.completions - workload.status.succeeded - uncounted))
        return workload.wanted


def is_live(pod: Pod) -> bool:
    return pod.metadata.deletion_timestamp is None and pod.status.phase not in ("Succeeded", "Failed")


def families(cluster: Cluster, namespace: str | None = None) -> list[Family]:
    """One for each top owner."""
    everyone: dict[Key, Family] = {}

    def family(key: Key) -> Family:
        return everyone.get(key) or everyone.setdefault(key, Family(key))

    for key, pods in _by_controller(cluster.within(Pod, namespace) if namespace else cluster.pods).items():
        everyone[key] = Family(key, pods=pods)
    for workload in cluster.workloads:
        key = workload.metadata.namespace, workload.kind, workload.metadata.name
        past_revision = not workload.spec.replicas and key not in everyone and workload.controller
        if namespace in (None, key[0]) and not past_revision:
            family(key).workload = workload
    for member in list(everyone.values()):
        if parent := _parent_key(member):
            _attach(member, family(parent))
    _adopt_by_selector([member for member in everyone.values() if member.parent is None])
    return [member for member in everyone.values() if member.parent is None]


def _by_controller(pods: Sequence[Pod]) -> dict[Key, list[Pod]]:
    grouped: dict[Key, list[Pod]] = defaultdict(list)
    for pod in pods:
        metadata, controller = pod.metadata, pod.controller
        if controller is None or controller.kind == "Node":
            grouped[metadata.namespace, Pod.kind, metadata.name].append(pod)
        else:
            grouped[metadata.namespace, controller.kind, controller.name].append(pod)
    return grouped


def _parent_key(member: Family) -> Key | None:
    namespace, kind, name = member.key
    if member.workload:
        controller = member.workload.controller
        return (namespace, controller.kind, controller.name) if controller else None
    if kind == ReplicaSet.kind and member.pods:  # a Deployment names its sets after itself and this hash
        suffix = f"-{member.pods[0].labels.get('pod-template-hash')}"
        return (namespace, Deployment.kind, name.removesuffix(suffix)) if name.endswith(suffix) else None
    return None


def _attach(child: Family, parent: Family) -> None:
    ancestors = [parent]
    while above := ancestors[-1].parent:
        ancestors.append(above)
    if child in ancestors or len(ancestors) > DEEPEST:
        return
    child.parent = parent
    if child.key[1] != Pod.kind:
        parent.children.append(child)
    for ancestor in ancestors:
        ancestor.pods = ancestor.pods + child.pods


def _adopt_by_selector(tops: Sequence[Family]) -> None:
    """Written by hand, a pod or a ReplicaSet may lack its owner reference. What a server stored has a UID."""
    childless = defaultdict(list)
    for top in tops:
        if top.workload and not top.pods and not top.children:
            childless[top.key[0]].append((top, top.workload))
    for orphan in tops:
        namespace, kind, _ = orphan.key
        if kind not in (Pod.kind, ReplicaSet.kind) or namespace not in childless:
            continue
        item = orphan.workload or orphan.pods[0]
        labels = orphan.workload.spec.template.metadata.labels if orphan.workload else item.labels
        set_not_read = kind == ReplicaSet.kind and orphan.workload is None
        for top, workload in childless[namespace]:
            stored = item.metadata.uid and workload.metadata.uid and not set_not_read
            selector = workload.spec.selector
            may_own = kind == Pod.kind or isinstance(workload, Deployment)
            if may_own and not stored and selector and selector.requirements and selector.matches(labels):
                _attach(orphan, top)
                break
