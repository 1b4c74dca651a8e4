"""Past requests, nodes and OOM kills, from kube-state-metrics."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from collections.abc import Set as AbstractSet

from ..._model.usage import DAY, ContainerId, Day, NodeTime, Quantities
from ..prometheus import Labels, Sample, one_of
from .owners import Owners, exported_label
from .store import STEP, Cadence, Metric, Select, Store, Window

REQUESTS = Metric("kube_pod_container_resource_requests")
ALLOCATABLE = Metric("kube_node_status_allocatable", split_by=("node",))
PHASE = Metric("kube_pod_status_phase")
TERMINATIONS = Metric("kube_pod_container_status_last_terminated_reason")
_INIT_REQUESTS = Metric("kube_pod_init_container_resource_requests")
_SIDECARS = Metric("kube_pod_init_container_info", ('restart_policy="Always"',))
_INSTANCE_TYPE = exported_label("node.kubernetes.io/instance-type")
_BY_CONTAINER = "namespace, pod, container"

PodContainer = tuple[str, str, str]  # namespace, pod, container
Held = dict[PodContainer, Quantities]


def requested_days(
    store: Store, owners: Owners, cadence: Cadence, stretch: Mapping[int, float]
) -> list[tuple[PodContainer, Day]]:
    """What placed, unfinished pods held. `stretch` fits each day to the time that the history covers."""
    has_node = bool(store.values(REQUESTS, "node"))
    idle = Metric(PHASE.name, (f'phase=~"Succeeded|Failed{"" if has_node else "|Pending"}"',))

    def held_by_day(metric: Metric) -> dict[int, Held]:
        placed = Metric(metric.name, ('node!=""',)) if has_node else metric

        def question(select: Select, window: Window) -> str:
            held = f"max by ({_BY_CONTAINER}, resource) ({cadence.level(select(placed))})"
            holding_nothing = f"({cadence.level(select(idle))} == 1)"
            return f"sum_over_time(({held} unless on (namespace, pod) {holding_nothing}){cadence.over(window)})"

        found = store.daily(metric, question) if store.has(metric) else {}
        return {day: _by_container(found.get(day, ()), cadence.step * factor) for day, factor in stretch.items()}

    of_init = held_by_day(_INIT_REQUESTS)
    sidecars = {container_of(labels) for labels in store.series(_SIDECARS)}
    return [
        (key, Day(day, requested=held, tenant=owners.tenant(*key[:2])))
        for day, of_containers in held_by_day(REQUESTS).items()
        for key, held in _with_init(of_containers, of_init[day], sidecars).items()
    ]


def _with_init(containers: Held, init: Held, sidecars: AbstractSet[PodContainer]) -> Held:
    """A sidecar holds its own. Another init container holds what it needs beyond the pod's containers together.

    That goes to the first of them, so that a container which hardly runs gets no history of its own.
    """
    held = {key: dict(amounts) for key, amounts in containers.items()}
    of_pod: dict[tuple[str, str], list[Quantities]] = defaultdict(list)
    for key, amounts in sorted(held.items()):
        of_pod[key[:2]].append(amounts)
    for key, amounts in sorted(init.items()):
        if key in sidecars:
            held[key] = amounts
            continue
        if not (others := of_pod[key[:2]]):
            others.append(held.setdefault(key, {}))
        for resource, needed in amounts.items():
            if (more := needed - sum(other.get(resource, 0) for other in others)) > 0:
                others[0][resource] = others[0].get(resource, 0) + more
    return held


def node_days(store: Store, covered: Mapping[int, float]) -> dict[int, list[NodeTime]]:
    cadence = store.cadence(ALLOCATABLE)
    if cadence is None:
        return {}

    def over_time(function: str, by: str) -> dict[int, list[Sample]]:
        def question(select: Select, window: Window) -> str:
            return f"{function}(max by ({by}) ({cadence.level(select(ALLOCATABLE))}){cadence.over(window)})"

        return store.daily(ALLOCATABLE, question)

    types = {series.get("node"): series.get(_INSTANCE_TYPE, "") for series in store.series(Metric("kube_node_labels"))}
    sizes, steps = over_time("avg_over_time", "node, resource"), over_time("count_over_time", "node")
    nodes: dict[int, list[NodeTime]] = {}
    for day, seconds in store.seconds_with(ALLOCATABLE, cadence).items():
        offered: dict[str, Quantities] = defaultdict(dict)
        for size in sizes[day]:
            offered[size.labels.get("node", "")][_resource(size)] = size.value
        nodes[day] = []
        for count in steps[day]:
            name, share = count.labels.get("node", ""), min(1, count.value * cadence.step / seconds)
            nodes[day].append(NodeTime(name, types.get(name, ""), share * covered.get(day, 0), offered[name]))
    return nodes


def last_requests(store: Store, owners: Owners, last_day: int) -> dict[ContainerId, Quantities]:
    """Of the pods that were seen last, so that a change of the requests shows at once."""
    day = next(window for window in store.windows if window.day == last_day)

    def read(metric: Metric, seconds: int) -> list[Sample]:
        def question(select: Select, window: Window) -> str:
            return f"max by ({_BY_CONTAINER}, resource) (last_over_time({select(metric)}[{window.seconds}s]))"

        return store.ask(metric, question, Window(day.end - seconds, day.end)) if store.has(metric) else []

    latest: dict[ContainerId, Quantities] = {}
    for seconds in (DAY, 2 * STEP):
        samples = read(REQUESTS, seconds) + read(_INIT_REQUESTS, seconds)
        latest |= {owners.container(*key): held for key, held in sorted(_by_container(samples).items())}
    return latest


def oom_limits(store: Store, owners: Owners) -> dict[ContainerId, float]:
    highest: dict[ContainerId, float] = defaultdict(float)
    for sample in (*_oom_kills(store, "kube_pod_container"), *_oom_kills(store, "kube_pod_init_container")):
        container = owners.container(*container_of(sample.labels))
        highest[container] = max(highest[container], sample.value)
    return dict(highest)


def _oom_kills(store: Store, family: str) -> list[Sample]:
    """Each with the limit that the container had, or 0."""
    kills = Metric(f"{family}_status_last_terminated_reason", ('reason="OOMKilled"',))
    if not (pods := store.values(kills, "pod")):
        return []
    limits = Metric(f"{family}_resource_limits", ('resource="memory"', one_of("pod", pods)))

    def question(select: Select, window: Window) -> str:
        killed, limit = (
            f"max by ({_BY_CONTAINER}) (max_over_time({select(metric)}[{window.seconds}s]))"
            for metric in (kills, limits)
        )
        return f"({limit} and {killed} == 1) or ({killed} == 1) * 0"

    return [sample for samples in store.daily(kills, question).values() for sample in samples]


def container_of(labels: Labels) -> PodContainer:
    return labels.get("namespace", ""), labels.get("pod", ""), labels.get("container", "")


def _by_container(samples: Iterable[Sample], factor: float = 1) -> Held:
    held: Held = defaultdict(dict)
    for sample in samples:
        held[container_of(sample.labels)][_resource(sample)] = sample.value * factor
    return held


def _resource(sample: Sample) -> str:
    """kube-state-metrics writes nvidia.com/gpu as nvidia_com_gpu. Prices match in either spelling."""
    found = re.fullmatch(r"(\w+?_(?:com|io|ai|org|net|sh|dev))_(\w+)", name := sample.labels.get("resource", ""))
    return f"{found[1].replace('_', '.')}/{found[2]}" if found else name
