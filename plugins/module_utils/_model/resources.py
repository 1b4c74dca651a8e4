"""Requests arithmetic: what a pod asks of a node and of a quota."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from .meta import find_condition
from .pods import Container, Pod, PodSpec
from .quantity import Quantity, approximately, to_milli, to_units

Resources = dict[str, int]  # thousandths for every resource, memory and pod slots too
Amount = dict[str, int]  # what results show: cpu_m, memory_bytes, and other resources in whole units
Side = Literal["requests", "limits"]


def parse_resources(quantities: Mapping[str, Quantity] | None) -> Resources:
    return {name: to_milli(quantity) for name, quantity in quantities.items()} if quantities else {}


def add_to(sums: Resources, more: Mapping[str, int], times: int = 1) -> None:
    for name, milli in more.items():
        sums[name] = sums.get(name, 0) + milli * times


def raise_to(peaks: Resources, other: Mapping[str, int]) -> None:
    for name, milli in other.items():
        peaks[name] = max(peaks.get(name, milli), milli)


def total(parts: Iterable[Mapping[str, int]]) -> Resources:
    sums: Resources = {}
    for part in parts:
        add_to(sums, part)
    return sums


def scaled(resources: Mapping[str, int], times: int) -> Resources:
    return {name: milli * times for name, milli in resources.items()}


def amount(resources: Mapping[str, int]) -> Amount:
    others = {name: to_units(milli) for name, milli in sorted(resources.items()) if name not in ("cpu", "memory")}
    return {"cpu_m": resources.get("cpu", 0), "memory_bytes": to_units(resources.get("memory", 0)), **others}


def describe(resources: Mapping[str, int]) -> str:
    """'cpu 1.5, memory 512Mi'."""
    return ", ".join(f"{name} {approximately(name, milli)}" for name, milli in sorted(resources.items()))


def describe_amount(given: Amount) -> str:
    """As `describe`, without what is zero."""
    names = {"cpu_m": "cpu", "memory_bytes": "memory"}
    return describe({names.get(key, key): n if key == "cpu_m" else 1000 * n for key, n in given.items() if n})


def is_extended(resource: str) -> bool:
    return "/" in resource and "kubernetes.io/" not in resource and not resource.startswith("requests.")


def is_pod_level(resource: str) -> bool:
    """Whether `spec.resources` may name it."""
    return resource in ("cpu", "memory") or resource.startswith("hugepages-")


def pod_requests(pod: Pod) -> Resources:
    """What the scheduler reserves and a quota charges."""
    requests = without_overhead(pod, "requests")
    if pod.spec.overhead:
        add_to(requests, parse_resources(pod.spec.overhead))
    return requests


def pod_limits(pod: Pod) -> Resources:
    limits = without_overhead(pod, "limits")
    add_to(limits, {name: milli for name, milli in parse_resources(pod.spec.overhead).items() if limits.get(name)})
    return limits


def each_with(measure: Callable[[Pod], Resources], pods: Iterable[Pod]) -> Iterator[tuple[Pod, Resources]]:
    """Each pod with `measure` of its resources. Adjacent replicas share one result, so do not change it."""
    last_size: object = None
    measured: Resources = {}
    for pod in pods:
        spec, status = pod.spec, pod.status
        actual = [one.resources for one in status.container_statuses + status.init_container_statuses if one.resources]
        resize = actual and find_condition(status.conditions, "PodResizePending")
        size = (spec.containers, spec.init_containers, spec.resources, spec.overhead, actual, resize)
        if size != last_size:
            last_size, measured = size, measure(pod)
        yield pod, measured


def without_overhead(pod: Pod, side: Side) -> Resources:
    sums = containers_total(pod, side)
    if pod.spec.resources:
        own = parse_resources(getattr(pod.spec.resources, side))
        sums |= {name: milli for name, milli in own.items() if is_pod_level(name)}
    return sums


def containers_total(pod: Pod, side: Side, unit: Callable[[Quantity], int] = to_milli) -> Resources:
    """The containers and sidecars together, or the most that any step of initialisation needs."""
    sums: Resources = {}
    for container in pod.spec.containers:
        for name, quantity in _held_by(container, pod, side).items():
            sums[name] = sums.get(name, 0) + unit(quantity)
    if not pod.spec.init_containers:
        return sums
    sidecars: Resources = {}
    peak: Resources = {}
    for container in pod.spec.init_containers:
        own = {name: unit(quantity) for name, quantity in _held_by(container, pod, side).items()}
        if container.is_sidecar:
            add_to(sidecars, own)
        else:
            raise_to(peak, total((sidecars, own)))
    add_to(sums, sidecars)
    raise_to(sums, peak)
    return sums


def _held_by(container: Container, pod: Pod, side: Side) -> Mapping[str, Quantity]:
    """During a resize in place, a container holds the larger of its old and new size."""
    wanted: Mapping[str, Quantity] = getattr(container.resources, side)
    for status in pod.status.container_statuses + pod.status.init_container_statuses:
        if status.resources and status.name == container.name and status.resources != container.resources:
            actual: Mapping[str, Quantity] = getattr(status.resources, side)
            pending = find_condition(pod.status.conditions, "PodResizePending")
            if pending and pending.reason == "Infeasible":
                return actual
            return {name: max(wanted.get(name, 0), actual.get(name, 0), key=to_milli) for name in {*wanted, *actual}}
    return wanted


def qos_class(spec: PodSpec) -> str:
    """Of a spec whose requests have been defaulted from its limits."""
    holders = [spec.resources] if spec.resources else [container.resources for container in spec.all_containers]
    requests = [_positive_cpu_and_memory(holder.requests) for holder in holders]
    limits = [_positive_cpu_and_memory(holder.limits) for holder in holders]
    if not any(requests) and not any(limits):
        return "BestEffort"
    guaranteed = all(len(limit) == 2 for limit in limits) and total(requests) == total(limits)
    return "Guaranteed" if guaranteed else "Burstable"


def _positive_cpu_and_memory(quantities: Mapping[str, Quantity]) -> Resources:
    return {
        name: milli for name, milli in parse_resources(quantities).items() if name in ("cpu", "memory") and milli > 0
    }
