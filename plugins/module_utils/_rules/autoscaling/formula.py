"""The HPA controller's arithmetic. It uses floats where the controller does, so that the two round alike."""

from __future__ import annotations

import math

from ..._model.autoscalers import AutoscalerSpec, ScalingPolicy, ScalingRules
from ..._model.libraries import Record
from ..._model.quantity import to_milli

TOLERANCE = 0.1
SCALE_DOWN_WINDOW_SECONDS = 300
_DEFAULT_UP = (ScalingPolicy("Pods", 4, 15), ScalingPolicy("Percent", 100, 15))
_DEFAULT_DOWN = (ScalingPolicy("Percent", 100, 15),)


class Tolerance(Record, frozen=True):
    down: float = TOLERANCE
    up: float = TOLERANCE

    def covers(self, ratio: float) -> bool:
        return 1.0 - self.down <= ratio <= 1.0 + self.up


class Sample(Record, frozen=True):
    """One metric over a workload's pods. Each pod appears as its request, which only a utilisation target reads."""

    usage: int  # of the measured pods together
    measured: tuple[int, ...]
    unready: tuple[int, ...] = ()
    missing: tuple[int, ...] = ()


class Target(Record, frozen=True):
    """A percentage of the requests, or an average for each pod."""

    value: int
    is_utilization: bool

    def level(self, usage: int, pods: tuple[int, ...]) -> int:
        return usage * 100 // sum(pods) if self.is_utilization else usage // len(pods)

    def assumed_usage(self, request: int) -> int:
        """Of a pod without metrics, on the way down."""
        return request * max(100, self.value) // 100 if self.is_utilization else self.value


def tolerance_of(spec: AutoscalerSpec) -> Tolerance:
    if spec.behavior is None:
        return Tolerance()
    given = (spec.behavior.scale_down.tolerance, spec.behavior.scale_up.tolerance)
    return Tolerance(*(TOLERANCE if value is None else to_milli(value) / 1000 for value in given))


def replicas_for_sample(sample: Sample, target: Target, current: int, tolerance: Tolerance) -> int:
    """What one metric asks for. Pods without a usable reading count against the change."""
    usage, pods = sample.usage, sample.measured
    ratio = target.level(usage, pods) / target.value
    if not sample.missing and not (sample.unready and ratio > 1):
        return replicas_for_ratio(ratio, len(pods), current, tolerance)
    if ratio < 1:
        usage, pods = usage + sum(map(target.assumed_usage, sample.missing)), pods + sample.missing
    elif ratio > 1:
        pods += sample.missing + sample.unready
    damped = target.level(usage, pods) / target.value
    replicas = replicas_for_ratio(damped, len(pods), current, tolerance)
    turns_round = (ratio - 1) * (damped - 1) < 0 or (damped - 1) * (replicas - current) < 0
    return current if turns_round else replicas


def replicas_for_ratio(ratio: float, pods: int, current: int, tolerance: Tolerance) -> int:
    return current if tolerance.covers(ratio) else math.ceil(ratio * pods)


def within_bounds(spec: AutoscalerSpec, replicas: int) -> int:
    return max(spec.min_replicas, min(spec.max_replicas, replicas))


def next_step(spec: AutoscalerSpec, current: int, wanted: int) -> int:
    """How far one decision goes towards `wanted`, when no earlier one falls within a policy's period."""
    if within_bounds(spec, current) != current:
        return within_bounds(spec, current)
    wanted = within_bounds(spec, wanted)
    if spec.behavior is None:
        return min(wanted, max(2 * current, 4))
    if wanted > current:
        return min(wanted, current + _allowed_change(spec.behavior.scale_up, current, up=True))
    return max(wanted, current - _allowed_change(spec.behavior.scale_down, current, up=False))


def window_seconds(spec: AutoscalerSpec, *, up: bool) -> int:
    """For how long a recommendation must stand before the controller follows it."""
    rules = spec.behavior and (spec.behavior.scale_up if up else spec.behavior.scale_down)
    if rules and rules.stabilization_window_seconds is not None:
        return rules.stabilization_window_seconds
    return 0 if up else SCALE_DOWN_WINDOW_SECONDS


def _allowed_change(rules: ScalingRules, current: int, *, up: bool) -> int:
    def change(policy: ScalingPolicy) -> int:
        if policy.type == "Pods":
            return policy.value
        if up:
            return math.ceil(current * (1 + policy.value / 100)) - current
        return current - int(current * (1 - policy.value / 100))

    if rules.select_policy == "Disabled":
        return 0
    select = min if rules.select_policy == "Min" else max
    return select(map(change, rules.policies or (_DEFAULT_UP if up else _DEFAULT_DOWN)))
