"""A request is also the yardstick of an HPA's utilisation target: halve it, and the replicas double."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..._model.autoscalers import HorizontalPodAutoscaler
from ..._model.libraries import Record
from ..._model.resources import Resources
from ..autoscaling.formula import Sample, Target, replicas_for_sample, tolerance_of, within_bounds
from .workloads import Subject

ByContainer = Mapping[str, Resources]


class HpaEffect(Record, frozen=True):
    """The replicas that the HPA settles on at the busy load, with the old requests and with the new."""

    name: str
    replicas_before: int
    replicas_after: int


def autoscaler_of(subject: Subject) -> HorizontalPodAutoscaler | None:
    for hpa in subject.cluster.within(HorizontalPodAutoscaler, subject.owner.namespace):
        if (hpa.spec.scale_target_ref.kind, hpa.spec.scale_target_ref.name) == (subject.owner.kind, subject.owner.name):
            return hpa
    return None


def utilization_target(hpa: HorizontalPodAutoscaler, container: str, resource: str) -> int | None:
    percents = (percent for name, only, percent in _targets(hpa) if name == resource and only in ("", container))
    return min(percents, default=None)


def effect_on(
    hpa: HorizontalPodAutoscaler, replicas: int, use: ByContainer, before: ByContainer, after: ByContainer
) -> HpaEffect | None:
    """None when the HPA has no utilisation target that the history can answer."""

    def settles_on(requests: ByContainer) -> int | None:
        wishes = []
        for resource, only, percent in _targets(hpa):
            names = [only] if only else list(requests)
            if all(requests.get(name, {}).get(resource) and resource in use.get(name, {}) for name in names):
                usage, request = (sum(amounts[name][resource] for name in names) for amounts in (use, requests))
                sample = Sample(usage * replicas, (request,) * replicas)
                wishes.append(replicas_for_sample(sample, Target(percent, True), replicas, tolerance_of(hpa.spec)))
        return within_bounds(hpa.spec, max(wishes)) if wishes else None

    old, new = settles_on(before), settles_on(after)
    return None if new is None else HpaEffect(hpa.name, replicas if old is None else old, new)


def _targets(hpa: HorizontalPodAutoscaler) -> Iterator[tuple[str, str, int]]:
    for metric in hpa.spec.effective_metrics:
        source = metric.source
        if source.name in ("cpu", "memory") and source.target.average_utilization:
            yield source.name, source.container, source.target.average_utilization
