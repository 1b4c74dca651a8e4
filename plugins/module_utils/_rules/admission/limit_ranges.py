"""The LimitRanger admission plugin: defaults first, bounds later."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.defaults import rule_with_defaults
from ..._model.libraries import msgspec
from ..._model.pods import Container, Pod, Requirements, ResourceList
from ..._model.policies import LimitRange, LimitRule
from ..._model.quantity import format_quantity
from ..._model.resources import Resources, parse_resources, without_overhead
from .refusal import Refusal


def with_limit_defaults(ranges: Sequence[LimitRange], pod: Pod) -> Pod:
    requests: ResourceList = {}
    limits: ResourceList = {}
    for rule in (rule_with_defaults(rule) for one in ranges for rule in one.rules if rule.type == "Container"):
        requests, limits = rule.default_request | requests, rule.default | limits
    if not requests:
        return pod

    def filled(container: Container) -> Container:
        own = container.resources
        return msgspec.structs.replace(container, resources=Requirements(requests | own.requests, limits | own.limits))

    spec = msgspec.structs.replace(
        pod.spec,
        containers=tuple(map(filled, pod.spec.containers)),
        init_containers=tuple(map(filled, pod.spec.init_containers)),
    )
    return msgspec.structs.replace(pod, spec=spec)


def check_limit_ranges(ranges: Sequence[LimitRange], pod: Pod) -> Refusal | None:
    for limit_range in ranges:
        problems = list(dict.fromkeys(problem for rule in limit_range.rules for problem in _problems(rule, pod)))
        if problems:
            return Refusal("limit_range", problems[0] if len(problems) == 1 else f"[{', '.join(problems)}]")
    return None


def _problems(rule: LimitRule, pod: Pod) -> Iterator[str]:
    if rule.type == "Pod":
        yield from out_of_bounds(rule, without_overhead(pod, "requests"), without_overhead(pod, "limits"))
    elif rule.type == "Container":
        for container in pod.spec.all_containers:
            own = container.resources
            yield from out_of_bounds(rule, parse_resources(own.requests), parse_resources(own.limits))


def out_of_bounds(rule: LimitRule, requests: Resources, limits: Resources) -> Iterator[str]:
    for name, bound in parse_resources(rule.min).items():
        stated = f"minimum {name} usage per {rule.type} is {format_quantity(name, bound)}"
        if name not in requests:
            yield f"{stated}.  No request is specified"
        elif requests[name] < bound:
            yield f"{stated}, but request is {format_quantity(name, requests[name])}"
        elif limits.get(name, bound) < bound:
            yield f"{stated}, but limit is {format_quantity(name, limits[name])}"
    for name, bound in parse_resources(rule.max).items():
        stated = f"maximum {name} usage per {rule.type} is {format_quantity(name, bound)}"
        if name not in limits:
            yield f"{stated}.  No limit is specified"
        elif limits[name] > bound:
            yield f"{stated}, but limit is {format_quantity(name, limits[name])}"
        elif requests.get(name, bound) > bound:
            yield f"{stated}, but request is {format_quantity(name, requests[name])}"
    for name, bound in parse_resources(rule.max_limit_request_ratio).items():
        stated = f"{name} max limit to request ratio per {rule.type} is {format_quantity('', bound)}"
        if not requests.get(name):
            yield f"{stated}, but no request is specified or request is 0"
        elif not limits.get(name):
            yield f"{stated}, but no limit is specified or limit is 0"
        # In floating point, as the server compares them.
        elif (ratio := float(limits[name]) / float(requests[name])) * 1000 > bound:
            yield f"{stated}, but provided ratio is {ratio:f}"
