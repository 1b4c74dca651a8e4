"""The API server's validation of requests and limits, which it runs after all defaulting."""

from __future__ import annotations

from collections.abc import Iterator

from ..._model.labels import is_label_key
from ..._model.pods import Container, Pod, PodSpec, Requirements
from ..._model.quantity import QuantityError, format_quantity, to_milli, to_units
from ..._model.resources import containers_total, is_extended, is_pod_level, parse_resources
from .refusal import Refusal, invalid


def containers_with_paths(spec: PodSpec) -> Iterator[tuple[str, Container]]:
    for field, containers in (("containers", spec.containers), ("initContainers", spec.init_containers)):
        for index, container in enumerate(containers):
            yield f"spec.{field}[{index}]", container


def resource_problems(pod: Pod) -> Iterator[Refusal]:
    for path, container in containers_with_paths(pod.spec):
        yield from _requirements(f"{path}.resources", container.resources)
    if pod.spec.resources:
        yield from _pod_level(pod, pod.spec.resources)


def _requirements(path: str, own: Requirements) -> Iterator[Refusal]:
    requests, limits = parse_resources(own.requests), parse_resources(own.limits)
    for side, values in (("limits", limits), ("requests", requests)):
        for name, milli in values.items():
            if problem := _value_problem(name, milli):
                yield invalid(f"{path}.{side}[{name}]", f'Invalid value: "{format_quantity(name, milli)}": {problem}')
    for name, request in requests.items():
        fixed = is_extended(name) or name.startswith("hugepages-")
        if name not in limits:
            if fixed:
                yield invalid(f"{path}.limits", f"Required value: {name} cannot be overcommitted, so needs a limit")
        elif request > limits[name] or (fixed and request != limits[name]):
            relation = "equal to" if fixed else "less than or equal to"
            problem = f"must be {relation} {name} limit of {format_quantity(name, limits[name])}"
            yield invalid(f"{path}.requests", f'Invalid value: "{format_quantity(name, request)}": {problem}')
    names = requests.keys() | limits.keys()
    if any(name.startswith("hugepages-") for name in names) and names.isdisjoint(("cpu", "memory")):
        yield invalid(path, "Forbidden: HugePages require cpu or memory")


def _value_problem(name: str, milli: int) -> str | None:
    standard = is_pod_level(name) or name == "ephemeral-storage"
    if not is_label_key(name) or not (standard or is_extended(name) or "kubernetes.io/" in name):
        return "must be a standard resource for containers, or a qualified name such as example.com/gpu"
    if milli < 0:
        return "must be greater than or equal to 0"
    if is_extended(name) and milli % 1000:
        return "must be an integer"
    if name.startswith("hugepages-") and not _is_whole_pages(name, milli):
        return "must be a whole number of pages"
    return None


def _is_whole_pages(name: str, milli: int) -> bool:
    try:
        page = to_milli(name.removeprefix("hugepages-"))
    except QuantityError:
        return False
    return page > 0 and page % 1000 == 0 and to_units(milli) % to_units(page) == 0


def _pod_level(pod: Pod, own: Requirements) -> Iterator[Refusal]:
    for side in ("requests", "limits"):
        for name in getattr(own, side):
            if not is_pod_level(name):
                yield invalid(
                    f"spec.resources.{side}[{name}]", "Unsupported value: a pod may set cpu, memory, hugepages"
                )
    yield from _requirements("spec.resources", own)
    requests, limits = parse_resources(own.requests), parse_resources(own.limits)
    for name, needed in containers_total(pod, "requests").items():
        if requests.get(name, needed) < needed:
            problem = f"must be at least the containers' requests of {format_quantity(name, needed)}"
            yield invalid(f"spec.resources.requests[{name}]", f"Invalid value: {problem}")
    for name, needed in containers_total(pod, "limits").items():
        if name.startswith("hugepages-") and limits.get(name, needed) < needed:
            problem = f"must be at least the containers' limits of {format_quantity(name, needed)}"
            yield invalid(f"spec.resources.limits[{name}]", f"Invalid value: {problem}")
    for index, container in enumerate(pod.spec.containers):
        for name, limit in parse_resources(container.resources.limits).items():
            if limit > limits.get(name, limit):
                problem = f"must be less than or equal to the pod's limit of {format_quantity(name, limits[name])}"
                yield invalid(f"spec.containers[{index}].resources.limits[{name}]", f"Invalid value: {problem}")
