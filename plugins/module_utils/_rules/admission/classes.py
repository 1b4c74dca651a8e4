"""The Priority and RuntimeClass admission plugins."""

from __future__ import annotations

from ..._model.cluster import Cluster
from ..._model.libraries import msgspec
from ..._model.pods import Pod, PodSpec
from ..._model.policies import PriorityClass, RuntimeClass
from ..._model.resources import parse_resources
from .refusal import Refusal, invalid

_BUILT_IN_PRIORITIES = {"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}


def with_classes(cluster: Cluster, pod: Pod) -> Pod:
    return msgspec.structs.replace(pod, spec=_with_runtime(cluster, _with_priority(cluster, pod.spec)))


def _with_priority(cluster: Cluster, spec: PodSpec) -> PodSpec:
    if spec.priority_class_name:
        chosen = cluster.find(PriorityClass, spec.priority_class_name)
    else:
        defaults = (priority for priority in cluster.all(PriorityClass) if priority.global_default)
        chosen = min(defaults, key=lambda priority: priority.value, default=None)
    if chosen is None:
        return msgspec.structs.replace(spec, priority=_BUILT_IN_PRIORITIES.get(spec.priority_class_name, spec.priority))
    return msgspec.structs.replace(
        spec, priority_class_name=chosen.name, priority=chosen.value, preemption_policy=chosen.preemption_policy
    )


def _with_runtime(cluster: Cluster, spec: PodSpec) -> PodSpec:
    runtime = cluster.find(RuntimeClass, spec.runtime_class_name)
    if runtime is None:
        return spec
    return msgspec.structs.replace(
        spec,
        overhead=runtime.overhead.pod_fixed or spec.overhead,
        node_selector=runtime.scheduling.node_selector | spec.node_selector,
        tolerations=tuple(dict.fromkeys(spec.tolerations + runtime.scheduling.tolerations)),
    )


def check_classes(cluster: Cluster, spec: PodSpec) -> Refusal | None:
    """Of the spec as submitted. A class is missing only where all of its kind could be seen."""
    name = spec.priority_class_name
    known = not name or name in _BUILT_IN_PRIORITIES or cluster.find(PriorityClass, name)
    if not known and not cluster.gap(PriorityClass):
        return invalid("spec.priorityClassName", f"no PriorityClass with name {name} was found")
    runtime = cluster.find(RuntimeClass, spec.runtime_class_name)
    if spec.runtime_class_name and runtime is None:
        problem = f'RuntimeClass "{spec.runtime_class_name}" not found'
        return None if cluster.gap(RuntimeClass) else invalid("spec.runtimeClassName", problem)
    fixed = parse_resources(runtime.overhead.pod_fixed) if runtime else {}
    if fixed and spec.overhead and parse_resources(spec.overhead) != fixed:
        return invalid("spec.overhead", "it differs from the overhead of the pod's RuntimeClass")
    for key, value in runtime.scheduling.node_selector.items() if runtime else ():
        if spec.node_selector.get(key, value) != value:
            return invalid(f"spec.nodeSelector[{key}]", f"it conflicts with the RuntimeClass, which selects {value}")
    return None


def check_overhead(cluster: Cluster, spec: PodSpec) -> Refusal | None:
    runtime = cluster.find(RuntimeClass, spec.runtime_class_name)
    unseen = spec.runtime_class_name and runtime is None
    if spec.overhead and not unseen and not (runtime and runtime.overhead.pod_fixed):
        return invalid("spec.overhead", "only a RuntimeClass can give a pod overhead")
    return None
