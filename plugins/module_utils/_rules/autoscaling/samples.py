"""Sorting a workload's pods as the HPA controller does: measured, unready, or without metrics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from ..._model.autoscalers import MetricSource, PodMetrics
from ..._model.cluster import Cluster
from ..._model.durations import go_duration
from ..._model.meta import find_condition
from ..._model.pods import Container, Pod
from ..._model.quantity import to_milli
from ..._model.resources import is_pod_level, pod_requests
from .formula import Sample

CPU_INITIALIZATION = timedelta(minutes=5)
INITIAL_READINESS_DELAY = timedelta(seconds=30)


def counted_containers(pod: Pod, source: MetricSource) -> list[Container]:
    running = [*pod.spec.containers, *(each for each in pod.spec.init_containers if each.is_sidecar)]
    return [container for container in running if source.container in ("", container.name)]


def lacking_request(pod: Pod, source: MetricSource) -> list[str]:
    """The containers that leave a utilisation undefined."""
    if _has_pod_level_requests(pod, source):
        return [] if source.name in pod_requests(pod) else [container.name for container in pod.spec.containers]
    containers = counted_containers(pod, source)
    missing = [container.name for container in containers if source.name not in container.resources.requests]
    return missing or ([] if request_of(pod, source) else [each.name for each in containers] or [source.container])


def request_of(pod: Pod, source: MetricSource) -> int:
    if _has_pod_level_requests(pod, source):
        return pod_requests(pod).get(source.name, 0)
    return sum(to_milli(each.resources.requests.get(source.name, 0)) for each in counted_containers(pod, source))


def measure(cluster: Cluster, pods: Sequence[Pod], source: MetricSource, request: Callable[[Pod], int]) -> Sample:
    """From the metrics API's readings."""
    usage = 0
    measured, unready, missing = [], [], []
    for pod in filter(counts, pods):
        metrics = cluster.find(PodMetrics, pod.name, pod.namespace)
        used = metrics and _usage(metrics, source)
        if pod.status.phase == "Pending":
            unready.append(request(pod))
        elif metrics is None or not isinstance(used, int):
            missing.append(request(pod))
        elif source.name == "cpu" and _still_starting(pod, metrics, cluster.taken_at):
            unready.append(request(pod))
        else:
            usage += used
            measured.append(request(pod))
    return Sample(usage, tuple(measured), tuple(unready), tuple(missing))


def counts(pod: Pod) -> bool:
    return not pod.terminating and pod.status.phase != "Failed"


def _has_pod_level_requests(pod: Pod, source: MetricSource) -> bool:
    return not source.container and bool(pod.spec.resources and any(map(is_pod_level, pod.spec.resources.requests)))


def _usage(metrics: PodMetrics, source: MetricSource) -> int | None:
    readings = [each.usage.get(source.name) for each in metrics.containers if source.container in ("", each.name)]
    known = [to_milli(reading) for reading in readings if reading is not None]
    return sum(known) if known and len(known) == len(readings) else None


def _still_starting(pod: Pod, metrics: PodMetrics, now: datetime) -> bool:
    """The CPU that a pod burns while it starts is not load."""
    ready = find_condition(pod.status.conditions, "Ready")
    started, changed = pod.status.start_time, ready and ready.last_transition_time
    unready = ready is not None and ready.status == "False"
    if not started or not isinstance(changed, datetime):
        return unready
    if now < started + CPU_INITIALIZATION:
        return unready or (metrics.timestamp or now) < changed + go_duration(metrics.window)
    return unready and changed < started + INITIAL_READINESS_DELAY
