"""Why a pod must stay, wherever its replacement would go."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.cluster import Cluster
from ..._model.durations import go_duration
from ..._model.errors import InputError
from ..._model.kinds import Kinds
from ..._model.meta import Namespace, find_condition
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.policies import LimitRange, PodDisruptionBudget, PriorityClass, ResourceQuota
from ..._model.text import some
from ..._model.workloads import Deployment, ReplicaSet, ReplicationController, StatefulSet
from ..successors import controller_of, is_serving
from .budgets import allows_disruption, budgets_of
from .policy import Evictor
from .records import Obstacle

SYSTEM_CRITICAL = 2_000_000_000
_CRITICAL_CLASSES = {"system-cluster-critical": SYSTEM_CRITICAL, "system-node-critical": SYSTEM_CRITICAL + 1000}
_REPLACING: Kinds = (ReplicaSet, ReplicationController, StatefulSet, Deployment)
_REPLACING_KINDS = [kind.kind for kind in _REPLACING]
_NEEDED: Kinds = (PodDisruptionBudget, ResourceQuota, LimitRange, *_REPLACING)


class Protections:
    def __init__(self, cluster: Cluster, evictor: Evictor) -> None:
        self._cluster, self._evictor = cluster, evictor
        self._enabled = evictor.protections
        self._threshold = self._priority_threshold()
        # These walk a whole workload, which may have thousands of pods to ask about.
        self._workloads: dict[object, list[tuple[str, str]]] = {}
        self._sibling_counts: dict[object, int] = {}
        self._open_budgets: dict[int, bool] = {}

    def obstacle(self, pod: Pod) -> Obstacle | None:
        """The descheduler's evict annotation lifts the policy's protections, and no others."""
        consented = pod.metadata.annotations.descheduler_evict is not None
        for check in (self._by_nature, *(() if consented else (self._by_policy,)), self._by_state, self._by_budget):
            if found := next(check(pod), None):
                return Obstacle(*found)
        return None

    def _by_nature(self, pod: Pod) -> Iterator[tuple[str, str]]:
        notes, owner = pod.metadata.annotations, pod.controller
        if notes.mirror is not None or notes.config_source not in (None, "api") or (owner and owner.kind == "Node"):
            yield "static_pod", "It is a static pod or its mirror, which belongs to its node."
        elif owner is None:
            yield "bare_pod", "It is a bare pod: it has no owner that would replace it."
        elif owner.kind == "DaemonSet":
            yield "daemon_set", "It is a DaemonSet's pod, which belongs to its node."
        elif owner.kind not in _REPLACING_KINDS and notes.descheduler_evict is None:
            yield "not_replaced", f"Its owner is a {owner.kind}, which may fail or go on without it."
        node = self._cluster.find(Node, pod.spec.node_name)
        for annotation, present in (
            ("karpenter.sh/do-not-disrupt", notes.do_not_disrupt not in (None, "false")),
            ("karpenter.sh/do-not-evict", notes.do_not_evict == "true"),
            ("cluster-autoscaler.kubernetes.io/safe-to-evict=false", notes.safe_to_evict == "false"),
            ("karpenter.sh/do-not-disrupt on its node", node and node.metadata.annotations.do_not_disrupt == "true"),
        ):
            if present:
                yield "do_not_disrupt", f"It has the annotation {annotation}."

    def _by_policy(self, pod: Pod) -> Iterator[tuple[str, str]]:
        cluster, evictor, spec = self._cluster, self._evictor, pod.spec
        if "SystemCriticalPods" in self._enabled:
            priority = spec.priority or _CRITICAL_CLASSES.get(spec.priority_class_name, 0)
            if priority >= SYSTEM_CRITICAL:
                yield "system_critical", "It has a system-critical priority."
            if priority >= self._threshold:
                yield "priority", f"Its priority, {priority}, is not below the policy's threshold of {self._threshold}."
        local = [volume.name for volume in spec.volumes if volume.empty_dir or volume.host_path]
        if local and "PodsWithLocalStorage" in self._enabled:
            yield "local_storage", f"It has local storage (emptyDir or hostPath), which would be lost: {some(local)}."
        if "PodsWithPVC" in self._enabled and any(volume.persistent_volume_claim for volume in spec.volumes):
            yield "pvc", "The policy protects pods with a PersistentVolumeClaim."
        if "PodsWithResourceClaims" in self._enabled and spec.resource_claims:
            yield "resource_claims", "The policy protects pods with resource claims."
        if "PodsWithoutPDB" in self._enabled and not budgets_of(cluster, pod):
            yield "no_budget", "The policy protects pods without a PodDisruptionBudget."
        if evictor.no_eviction_policy == "Mandatory" and pod.metadata.annotations.prefer_no_eviction is not None:
            yield "do_not_disrupt", "It has the annotation descheduler.alpha.kubernetes.io/prefer-no-eviction."
        namespace = cluster.find(Namespace, pod.namespace)
        if not evictor.label_selector.model.matches(pod.labels):
            yield "not_selected", "The evictor's labelSelector does not select it."
        if not evictor.namespace_label_selector.model.matches(namespace.labels if namespace else {}):
            yield "not_selected", "The evictor's namespaceLabelSelector does not select its namespace."
        if evictor.min_replicas > 1 and self._siblings(pod) < evictor.min_replicas:
            yield "min_replicas", f"Its owner has fewer pods than the policy's minReplicas, {evictor.min_replicas}."
        started = pod.status.start_time
        if evictor.min_pod_age and (not started or cluster.taken_at - started < go_duration(evictor.min_pod_age)):
            yield "min_pod_age", f"It is younger than the policy's minPodAge, {evictor.min_pod_age}."

    def _by_state(self, pod: Pod) -> Iterator[tuple[str, str]]:
        cluster = self._cluster
        for kind in _NEEDED:
            if cluster.hides(kind, pod.namespace):
                yield "unknown", f"The {kind.plural} of its namespace could not be read."
        if pod.terminating:
            yield "terminating", "It is terminating already."
        if not is_serving(pod):
            yield "not_ready", "It is not Ready, so its replacement may never be."
        key = pod.namespace, pod.controller
        if key not in self._workloads:
            self._workloads[key] = list(self._by_workload(pod))
        yield from self._workloads[key]

    def _by_workload(self, pod: Pod) -> Iterator[tuple[str, str]]:
        cluster = self._cluster
        family = [each for each in cluster.pods_by_owner[cluster.top_owner(pod)] if _is_live(each)]
        if not all(each.spec.node_name for each in family):
            yield "pending_replicas", "Its workload has Pending pods, and its replacement would queue with them."
        controller = controller_of(cluster, pod)
        if controller is None:
            return
        top = cluster.find_workload(cluster.top_owner(pod))
        revisions = (controller.status.current_revision, controller.status.update_revision)
        several = isinstance(controller, ReplicaSet) and top and len(family) > self._siblings(pod)
        if several or revisions[0] != revisions[1]:
            yield "rollout", "Its workload is in the middle of a rollout."
        if controller.terminating or (controller.status.replicas and controller.wanted < self._siblings(pod)):
            yield "not_replaced", "Its workload is scaling down, and would not replace it."
        failure = find_condition(controller.status.conditions, "ReplicaFailure")
        if failure and failure.status == "True":
            yield "not_admitted", f"Its controller already fails to create pods: {failure.message}"

    def _by_budget(self, pod: Pod) -> Iterator[tuple[str, str]]:
        budgets = budgets_of(self._cluster, pod)
        names = some(budget.name for budget in budgets)
        if len(budgets) > 1:
            yield "disruption_budget", f"The Eviction API refuses a pod with several PodDisruptionBudgets: {names}."
        for budget in budgets:
            if id(budget) not in self._open_budgets:
                self._open_budgets[id(budget)] = allows_disruption(self._cluster, budget)
            if not self._open_budgets[id(budget)]:
                yield "disruption_budget", f"The PodDisruptionBudget {budget.name} allows no disruption."

    def _siblings(self, pod: Pod) -> int:
        """How many live pods its controller has."""
        key = pod.namespace, pod.controller
        if key not in self._sibling_counts:
            family = self._cluster.pods_by_owner[self._cluster.top_owner(pod)]
            self._sibling_counts[key] = sum(_is_live(each) and each.controller == pod.controller for each in family)
        return self._sibling_counts[key]

    def _priority_threshold(self) -> int:
        given = self._evictor.priority_threshold
        if not given.name:
            return SYSTEM_CRITICAL if given.value is None else given.value
        found = self._cluster.find(PriorityClass, given.name)
        if found is None and given.name not in _CRITICAL_CLASSES:
            raise InputError(
                f"The policy's priority threshold names the PriorityClass {given.name}, which was not found."
            )
        return found.value if found else _CRITICAL_CLASSES[given.name]


def _is_live(pod: Pod) -> bool:
    return not pod.finished and not pod.terminating
