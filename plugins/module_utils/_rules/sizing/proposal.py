"""From a container's need to the requests and limits to write, and why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.autoscalers import HorizontalPodAutoscaler
from ..._model.libraries import Record
from ..._model.policies import LimitRule
from ..._model.quantity import approximately, ceil_div
from ..._model.resources import Resources, parse_resources
from .autoscaling import utilization_target
from .evidence import GRAIN, Evidence, rounded_up

OOM_RAISE = 1.25
# A request from 5% below the need to 10% above it is not worth a rollout, nor is a move of margin alone.
_CLOSE_ENOUGH = (0.95, 1.10)
_WORDS = {"cpu": ("CPU", "a busy level"), "memory": ("Memory", "a peak")}


class Setting(Record, frozen=True):
    """What surrounds one container."""

    name: str
    requests: Resources | None  # None when they are unknown
    limits: Resources = {}
    oom_limit: int | None = None  # None when it was not killed
    kills_hidden: bool = False
    rules: Sequence[LimitRule] = ()
    hpa: HorizontalPodAutoscaler | None = None


class Proposal(Record, frozen=True):
    requests: Resources
    changed: Resources  # the requests that differ from those of now
    raised_limits: Resources
    reason: str


def propose(evidence: Evidence, setting: Setting) -> Proposal:
    requests: Resources = {}
    reasons = [evidence.thin] if evidence.thin else []
    now = setting.requests or {}
    for resource, need in evidence.need.items():
        floor, why = max(_floors(resource, need, setting), default=(0, ""))
        current = now.get(resource, 0)
        low, high = sorted((need, evidence.need_alone[resource]))
        close = max(_CLOSE_ENOUGH[0] * low, floor) <= current <= _CLOSE_ENOUGH[1] * max(high, floor)
        requests[resource] = current if close else max(need, floor)
        known = None if setting.requests is None else current
        why = why if floor > need or (resource == "memory" and setting.oom_limit is not None) else ""
        reasons.append(_reason(resource, evidence.use[resource], known, requests[resource], why))
    changed = {resource: milli for resource, milli in requests.items() if milli != now.get(resource)}
    limits = {
        resource: _raised_limit(resource, milli, setting)
        for resource, milli in changed.items()
        if milli > setting.limits.get(resource, milli)
    }
    return Proposal(requests, changed, limits, " ".join(reasons))


def _floors(resource: str, need: int, setting: Setting) -> Iterator[tuple[int, str]]:
    current = (setting.requests or {}).get(resource, 0)
    if resource == "memory" and setting.oom_limit is not None:
        at = f" at {approximately(resource, setting.oom_limit)}" if setting.oom_limit else ""
        floor = max(current, rounded_up(resource, setting.oom_limit * OOM_RAISE))
        yield floor, f"it was OOM-killed{at}, so the samples miss its real peak"
    elif resource == "memory" and setting.kills_hidden:
        yield current, "its pods could not be read, so an OOM kill cannot be ruled out"
    if setting.hpa and (percent := utilization_target(setting.hpa, setting.name, resource)):
        floor = min(current, rounded_up(resource, need * 100 / percent))
        yield (
            floor,
            f"HPA {setting.hpa.name} aims at {percent}% of the request, and would answer less with more replicas",
        )
    for rule in setting.rules:
        if least := parse_resources(rule.min).get(resource):
            yield least, f"the LimitRange's minimum is {approximately(resource, least)}"
        ratio, limit = parse_resources(rule.max_limit_request_ratio).get(resource), setting.limits.get(resource)
        if ratio and limit:
            floor = rounded_up(resource, ceil_div(limit * 1000, ratio))
            yield min(floor, limit), f"the LimitRange allows a limit of at most {ratio / 1000:g} times the request"


def _raised_limit(resource: str, request: int, setting: Setting) -> int:
    """It keeps its ratio to the request, as far as the LimitRange allows."""
    limit, grain = setting.limits[resource], GRAIN[resource]
    in_ratio = request * limit // ((setting.requests or {}).get(resource) or limit or 1) // grain * grain
    return max(request, min([in_ratio, *(parse_resources(rule.max).get(resource, in_ratio) for rule in setting.rules)]))


def _reason(resource: str, use: int, current: int | None, request: int, why: str) -> str:
    name, level = _WORDS[resource]
    used = f"{level} of {approximately(resource, use)}"
    because = f"; {why}" if why else ""
    if current is None:
        return f"{name} has {used}{because}."
    if not current:
        return f"{name} has no request, for {used}{because}."
    judgement = "stays" if request == current else "is too high" if request < current else "is too low"
    return f"{name} {judgement}: {approximately(resource, current)} requested for {used}{because}."
