"""Past requests, nodes and OOM kills, from kube-state-metrics."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..._model.usage import DAY, ContainerId, Day, NodeTime, Quantities
from ..prometheus import Sample, one_of
from .owners import Owners, exported_label
from .store import STEP, Cadence, Metric, Select, Store, Window

REQUESTS = Metric("kube_pod_container_resource_requests")
ALLOCATABLE = Metric("kube_node_status_allocatable", split_by=("node",))
PHASE = Metric("kube_pod_status_phase")
TERMINATIONS = Metric("kube_pod_container_status_last_terminated_reason")
_OOM_KILLS = Metric(TERMINATIONS.name, ('reason="OOMKilled"',))
_LIMITS = Metric("kube_pod_container_resource_limits", ('resource="memory"',))
_INSTANCE_TYPE = exported_label("node.kubernetes.io/instance-type")
_BY_CONTAINER = "namespace, pod, container"

PodContainer = tuple[str, str, str]  # namespace, pod, container


def requested_days(
    store: Store, owners: Owners, cadence: Cadence, stretch: Mapping[int, float]
) -> list[tuple[PodContainer, Day]]:
    """What placed, unfinished pods held. `stretch` fits each day to the time that the history covers."""
    if store.values(REQUESTS, "node"):
        placed, idle_phases = Metric(REQUESTS.name, ('node!=""',)), "Succeeded|Failed"
    else:
        placed, idle_phases = REQUESTS, "Succeeded|Failed|Pending"
    idle = Metric(PHASE.name, (f'phase=~"{idle_phases}"',))

    def question(select: Select, window: Window) -> str:
        held = f"max by ({_BY_CONTAINER}, resource) ({cadence.level(select(placed))})"
        holding_nothing = f"({cadence.level(select(idle))} == 1)"
        return f"sum_over_time(({held} unless on (namespace, pod) {holding_nothing}){cadence.over(window)})"

    return [
        (key, Day(day, requested=held, tenant=owners.tenant(*key[:2])))
        for day, samples in store.daily(REQUESTS, question).items()
        if day in stretch
        for key, held in _by_container(samples, cadence.step * stretch[day]).items()
    ]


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

    def question(select: Select, window: Window) -> str:
        return f"max by ({_BY_CONTAINER}, resource) (last_over_time({select(REQUESTS)}[{window.seconds}s]))"

    latest: dict[ContainerId, Quantities] = {}
    for seconds in (DAY, 2 * STEP):
        samples = store.ask(REQUESTS, question, Window(day.end - seconds, day.end))
        latest |= {owners.container(*key): held for key, held in sorted(_by_container(samples).items())}
    return latest


def oom_limits(store: Store, owners: Owners) -> dict[ContainerId, float]:
    pods = store.values(_OOM_KILLS, "pod")
    if not pods:
        return {}
    limits = Metric(_LIMITS.name, (*_LIMITS.matchers, one_of("pod", pods)))

    def question(select: Select, window: Window) -> str:
        killed, limit = (
            f"max by ({_BY_CONTAINER}) (max_over_time({select(metric)}[{window.seconds}s]))"
            for metric in (_OOM_KILLS, limits)
        )
        return f"({limit} and {killed} == 1) or ({killed} == 1) * 0"

    highest: dict[ContainerId, float] = defaultdict(float)
    for samples in store.daily(_OOM_KILLS, question).values():
        for sample in samples:
            container = owners.container(*container_labels(sample))
            highest[container] = max(highest[container], sample.value)
    return dict(highest)


def container_labels(sample: Sample) -> PodContainer:
    labels = sample.labels
    return labels.get("namespace", ""), labels.get("pod", ""), labels.get("container", "")


def _by_container(samples: Iterable[Sample], factor: float = 1) -> dict[PodContainer, Quantities]:
    held: dict[PodContainer, Quantities] = defaultdict(dict)
    for sample in samples:
        held[container_labels(sample)][_resource(sample)] = sample.value * factor
    return held


def _resource(sample: Sample) -> str:
    """kube-state-metrics writes nvidia.com/gpu as nvidia_com_gpu."""
    return re.sub(r"^(\w+?)_(com|io|ai)_", r"\1.\2/", sample.labels.get("resource", ""))
