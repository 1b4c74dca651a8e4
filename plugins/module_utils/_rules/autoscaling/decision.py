"""The HPA controller's next decision: the largest wish among the metrics, within its bounds and rate limits."""

from __future__ import annotations

from collections.abc import Mapping

from ..._model.autoscalers import AutoscalerSpec
from ..._model.cluster import Cluster
from ..._model.libraries import Record
from .formula import next_step, window_seconds, within_bounds
from .load import Load
from .metrics import MetricOutlook, judge_metric, name_of
from .targets import Scaled


class Decision(Record, frozen=True):
    desired: int | None
    recommended: int | None  # where the same load leads, once the rate limits have let it
    reason: str
    metrics: tuple[MetricOutlook, ...]
    wait_seconds: int = 0


def decide(cluster: Cluster, scaled: Scaled, loads: Mapping[str, Load]) -> Decision:
    spec, current = scaled.hpa.spec, scaled.current
    metrics = tuple(
        judge_metric(cluster, scaled, position, loads.get(name_of(metric)))
        for position, metric in enumerate(spec.effective_metrics)
    )
    if not scaled.workload and not scaled.pods and not current:
        return Decision(None, None, f"{scaled.owner.kind} {scaled.owner.name} was not seen", metrics)
    if current == 0 and spec.min_replicas:
        return Decision(0, 0, "scaling is off while the workload has 0 replicas", metrics)
    wanted, reason = _wish(scaled, metrics)
    recommended = None if wanted is None else within_bounds(spec, wanted)
    if (bounded := within_bounds(spec, current)) != current:
        reason = f"{current} replicas are outside the bounds {spec.min_replicas} to {spec.max_replicas}"
        return Decision(bounded, recommended, reason, metrics)
    if wanted is None:
        return Decision(None, None, reason, metrics)
    desired = next_step(spec, current, wanted)
    wait = window_seconds(spec, up=desired > current) if desired != current else 0
    return Decision(desired, recommended, "; ".join([reason, *_restraints(spec, wanted, desired, wait)]), metrics, wait)


def _wish(scaled: Scaled, metrics: tuple[MetricOutlook, ...]) -> tuple[int | None, str]:
    current = scaled.current
    if scaled.contested:
        return current, "another HPA selects the same pods, so neither scales"
    failed = [metric for metric in metrics if metric.problem]
    leader = max(metrics, key=lambda metric: -1 if metric.replicas is None else metric.replicas)
    if leader.replicas is not None and (not failed or leader.replicas > current):
        return (
            leader.replicas,
            f"{leader.name} at {leader.current} of a target {leader.target} asks for {leader.replicas}",
        )
    # A metric that fails could be the one under load, so the controller never scales down without it.
    unknown = [metric for metric in failed if metric.problem == "unknown"]
    if unknown and (leader.replicas is None or scaled.hpa.status.current_metrics is None):
        return None, unknown[0].detail
    return current, f"it holds, because {failed[0].detail}"


def _restraints(spec: AutoscalerSpec, wanted: int, desired: int, wait: int) -> list[str]:
    restraints = []
    if (bounded := within_bounds(spec, wanted)) != wanted:
        restraints.append(f"{'maxReplicas' if bounded < wanted else 'minReplicas'} is {bounded}")
    if desired != bounded:
        restraints.append(f"the scaling behaviour allows {desired} in one step")
    if wait:
        restraints.append(f"it first waits up to {wait} s")
    return restraints
