"""What one metric of an HPA asks for, from the best reading at hand."""

from __future__ import annotations

import math
from typing import Literal

from ..._model.autoscalers import Metric, MetricSource, MetricValue, PodMetrics
from ..._model.cluster import Cluster
from ..._model.errors import InputError
from ..._model.libraries import Record, msgspec
from ..._model.quantity import approximately, to_milli
from ..._model.text import some
from ..successors import is_serving
from .formula import Sample, Target, replicas_for_ratio, replicas_for_sample, tolerance_of
from .load import Load
from .samples import counts, lacking_request, measure, request_of
from .targets import Scaled

Origin = Literal["metrics_api", "hpa_status", "load"]
Problem = Literal["no_request", "no_metrics", "unknown"]  # the first two stop the controller too


class MetricOutlook(Record, frozen=True):
    name: str
    target: str
    current: str | None = None
    replicas: int | None = None
    origin: Origin | None = None
    problem: Problem | None = None
    detail: str = ""


def name_of(metric: Metric) -> str:
    return metric.source.name or metric.source.metric.name


def judge_metric(cluster: Cluster, scaled: Scaled, position: int, load: Load | None) -> MetricOutlook:
    metric = scaled.hpa.spec.effective_metrics[position]
    source, target = metric.source, _target(metric.source.target)
    name = name_of(metric) + (f" of {source.container}" if source.container else "")
    blank = MetricOutlook(name, _shown(metric, target, target.value))
    if target.value <= 0:
        return _failed(blank, "unknown", f"{name} has no positive target")
    if target.is_utilization and (lacking := _lacking_requests(scaled, source)):
        return _failed(blank, "no_request", f"the container {some(lacking)} has no {source.name} request")
    reported = _reported(scaled, position)
    if metric.object or metric.external:
        return _judge_shared(scaled, metric, reported, load, blank)
    sample, origin = _sample(cluster, scaled, source, reported, load)
    if sample is None:
        return _failed(blank, "unknown", f"neither the metrics API nor the HPA's status has a reading of {name}")
    if not sample.measured:
        return _failed(blank, "no_metrics", f"no ready pod has a reading of {name}")
    replicas = replicas_for_sample(sample, target, scaled.current, tolerance_of(scaled.hpa.spec))
    detail = f"{len(sample.measured)} measured, {len(sample.unready)} unready, {len(sample.missing)} without metrics"
    level = _shown(metric, target, target.level(sample.usage, sample.measured))
    return MetricOutlook(name, blank.target, level, replicas, origin, None, detail)


def _sample(
    cluster: Cluster, scaled: Scaled, source: MetricSource, reported: MetricValue | None, load: Load | None
) -> tuple[Sample | None, Origin]:
    relative = _target(source.target).is_utilization
    if load and load.unit != "multiple":
        return _supposed(scaled, source, load), "load"
    sample: Sample | None = None
    origin: Origin = "hpa_status"
    if source.name and scaled.pods and _has_metrics(cluster, scaled.hpa.namespace, reported):
        sample = measure(cluster, scaled.pods, source, lambda pod: request_of(pod, source) if relative else 1)
        origin = "metrics_api"
    elif reported and (level := reported.average_utilization if relative else reported.average_value) is not None:
        sample = _from_status(scaled, int(level) if relative else to_milli(level))
    if sample and load:
        return msgspec.structs.replace(sample, usage=math.ceil(sample.usage * load.value)), "load"
    return sample, origin


def _has_metrics(cluster: Cluster, namespace: str, reported: MetricValue | None) -> bool:
    """A dump may hold the metrics of other namespaces only, while the controller had a reading of this one."""
    gap = cluster.gap(PodMetrics)
    if cluster.hides(PodMetrics, namespace) or (gap and gap.cause == "absent"):
        return False
    return reported is None or bool(cluster.within(PodMetrics, namespace))


def _from_status(scaled: Scaled, level: int) -> Sample:
    """The status holds an average over the replicas that there were. A request of 100 makes usage a percentage."""
    then = scaled.hpa.status.current_replicas or scaled.current
    pending = sum(pod.status.phase == "Pending" for pod in filter(counts, scaled.pods)) if then == scaled.current else 0
    measured = max(1, then - pending)
    return Sample(level * measured, (100,) * measured, (100,) * pending)


def _supposed(scaled: Scaled, source: MetricSource, load: Load) -> Sample | None:
    """As if the current replicas were all ready and shared the load."""
    count, relative = max(1, scaled.current), _target(source.target).is_utilization
    if load.unit == "percent" and relative:
        return Sample(int(load.value * count), (100,) * count)
    request = request_of(scaled.admission.pod, source) if scaled.admission else 0
    if load.unit == "percent" and not request:
        raise _no_percentage(scaled, source.name or source.metric.name)
    if relative and not request:
        return None
    usage = load.value if load.unit == "total" else load.value * request * count / 100
    return Sample(math.ceil(usage), (request,) * count)


def _judge_shared(
    scaled: Scaled, metric: Metric, reported: MetricValue | None, load: Load | None, blank: MetricOutlook
) -> MetricOutlook:
    """An Object or External metric is one number for the whole workload."""
    target, per_pod = _target(metric.source.target), metric.source.target.average_value is not None
    total: float | None = None
    if reported and reported.average_value is not None:
        total = to_milli(reported.average_value) * (scaled.hpa.status.current_replicas or scaled.current)
    elif reported and reported.value is not None:
        total = to_milli(reported.value)
    if load and load.unit == "percent":
        raise _no_percentage(scaled, blank.name)
    if load:
        total = float(load.value) if load.unit == "total" else total and total * float(load.value)
    if total is None:
        return _failed(blank, "unknown", f"the HPA's status has no reading of {blank.name}")
    tolerance, current = tolerance_of(scaled.hpa.spec), scaled.current
    if not current:
        replicas = math.ceil(total / target.value)
    elif per_pod:
        replicas = current if tolerance.covers(total / (target.value * current)) else math.ceil(total / target.value)
    else:
        ready = sum(map(is_serving, scaled.pods)) if scaled.pods else current
        replicas = replicas_for_ratio(total / target.value, ready, current, tolerance)
    level = _shown(metric, target, math.ceil(total / max(1, current) if per_pod else total))
    return MetricOutlook(blank.name, blank.target, level, replicas, "load" if load else "hpa_status")


def _reported(scaled: Scaled, position: int) -> MetricValue | None:
    """The controller lists its readings in the order of the spec, but the spec may have changed since."""
    wanted = scaled.hpa.spec.effective_metrics[position]
    readings = scaled.hpa.status.readings
    for reading in (*readings[position : position + 1], *readings):
        if (reading.type, name_of(reading), reading.source.container) == (
            wanted.type,
            name_of(wanted),
            wanted.source.container,
        ):
            return reading.source.current
    return None


def _lacking_requests(scaled: Scaled, source: MetricSource) -> list[str]:
    """The pods that exist decide, since a LimitRange or a webhook may have changed them."""
    pods = scaled.pods or ([scaled.admission.pod] if scaled.admission else [])
    return sorted({name for pod in pods for name in lacking_request(pod, source)})


def _target(given: MetricValue) -> Target:
    quantity = given.value if given.average_value is None else given.average_value
    return Target(given.average_utilization or 0, True) if quantity is None else Target(to_milli(quantity), False)


def _shown(metric: Metric, target: Target, level: int) -> str:
    return f"{level}%" if target.is_utilization else approximately(metric.source.name, level)


def _failed(blank: MetricOutlook, problem: Problem, detail: str) -> MetricOutlook:
    return msgspec.structs.replace(blank, problem=problem, detail=detail)


def _no_percentage(scaled: Scaled, name: str) -> InputError:
    return InputError(
        f"{scaled.hpa.namespace}/{scaled.hpa.name} has no request of {name} to take a percentage of. "
        "Give its load as a total or as a multiple."
    )
