"""Daily summaries from Prometheus. The store does the arithmetic: a few queries a day, whatever the cluster's size."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..._model.cluster import Cluster
from ..._model.errors import InputError
from ..._model.text import some
from ..._model.usage import BUSY_QUANTILE, DAY, Day, History, NoUsageError, describe_period, grouped, one_a_day
from ..prometheus import Prometheus
from . import cluster_state as state
from .owners import Owners
from .store import Cadence, Metric, Select, Store, Window

MOST_DAYS = 400
_CONTAINERS = ('container!=""', 'container!="POD"', 'pod!=""')
CPU = Metric("container_cpu_usage_seconds_total", _CONTAINERS)
MEMORY = Metric("container_memory_working_set_bytes", _CONTAINERS)

# One run of a container. A restart gets a new id, while a second scrape of the same kubelet repeats it.
Run = tuple[state.PodContainer, str | None]


def read_prometheus_history(
    prometheus: Prometheus,
    start: int,
    end: int,
    *,
    labels: Mapping[str, object],
    cluster: Cluster | None,
    tenant_label: str,
    for_cost: bool,
    mean_memory: bool,
) -> History:
    """Cost needs more than sizing does: the requests and nodes of each day, and exact coverage."""
    if end - start > MOST_DAYS * DAY:
        raise InputError(f"The period is longer than {MOST_DAYS} days, the most that is read from Prometheus.")
    store = Store(prometheus, labels, start, end)
    _refuse_several_clusters(store)
    cadence = store.cadence(MEMORY) if store.has(MEMORY) and store.has(CPU) else None
    request_cadence = store.cadence(state.REQUESTS) if for_cost and store.has(state.REQUESTS) else None
    no_use = _no_use(store, labels)
    if not cadence and not request_cadence:
        raise NoUsageError(no_use)

    owners = Owners(store, cluster, tenant_label)
    used = store.each_day(lambda window: _used_on(window, store, owners, cadence, mean_memory) if cadence else [])
    days = [pod_day for of_day in used.values() for pod_day in of_day]
    covered = store.seconds_with(MEMORY, cadence) if cadence and for_cost else _longest_runs(days)
    if request_cadence:
        with_requests = store.seconds_with(state.REQUESTS, request_cadence)
        covered = covered or with_requests
        stretch = {day: covered[day] / seconds for day, seconds in with_requests.items() if day in covered}
        days += state.requested_days(store, owners, request_cadence, stretch)
    if not covered:
        raise NoUsageError(no_use)
    return History(
        source=prometheus.url,
        start=start,
        end=end,
        covered=covered,
        containers=grouped(
            (owners.container(*pod), day) for pod, runs in grouped(days).items() for day in one_a_day(runs)
        ),
        has_requests=bool(request_cadence),
        nodes=state.node_days(store, covered) if for_cost and store.has(state.ALLOCATABLE) else {},
        last_requests=state.last_requests(store, owners, max(covered)) if store.has(state.REQUESTS) else {},
        oom_limits=state.oom_limits(store, owners),
        gaps=[*([] if cadence else [no_use]), *_missing_series(store, for_cost), *owners.gaps],
    )


def _refuse_several_clusters(store: Store) -> None:
    clusters = store.values(MEMORY, "cluster")
    if len(clusters) > 1:
        raise InputError(
            f"{store.prometheus.url} holds several clusters: {some(clusters)}. "
            f"Choose one, as in prometheus_labels: {{cluster: {clusters[0]}}}."
        )


def _no_use(store: Store, labels: Mapping[str, object]) -> str:
    missing = [metric.name for metric in (CPU, MEMORY) if not store.has(metric)] or [CPU.name, MEMORY.name]
    return (
        f"{store.prometheus.url} has no {' and no '.join(missing)} with namespace, pod and container labels from "
        f"{describe_period(store.start, store.end)}{' that match prometheus_labels' if labels else ''}. "
        "They come from the kubelet's /metrics/cadvisor; start and end choose another period."
    )


def _missing_series(store: Store, for_cost: bool) -> list[str]:
    needs = {state.REQUESTS: "past requests are unknown"}
    if for_cost:
        needs |= {state.ALLOCATABLE: "past nodes are unknown", state.PHASE: "finished pods cannot be told apart"}
    gaps = [f"{metric.name} is missing, so {effect}." for metric, effect in needs.items() if not store.has(metric)]
    if any(store.is_relabelled(metric) for metric in needs if not store.has(metric)):
        gaps.append(
            "Series of kube-state-metrics were left out, since the scrape replaced their namespace or node with its "
            "target's. Scrape it with honor_labels: true."
        )
    if not store.has(state.TERMINATIONS):
        gaps.append(f"{state.TERMINATIONS.name} has no series: no container restarted, or past OOM kills are unknown.")
    return gaps


def _used_on(
    window: Window, store: Store, owners: Owners, cadence: Cadence, mean_memory: bool
) -> list[tuple[state.PodContainer, Day]]:
    def read(metric: Metric, function: str, *, raw: bool = False) -> dict[Run, float]:
        def question(select: Select, window: Window) -> str:
            stepped = (cadence.rate if metric is CPU else cadence.level)(select(metric)) + cadence.over(window)
            samples = f"{select(metric)}[{window.seconds}s]" if raw else stepped
            return f"max by (namespace, pod, container, id) ({function}{samples}))"

        return {
            (state.container_of(sample.labels), sample.labels.get("id")): value
            for sample in store.ask(metric, question, window)
            if math.isfinite(value := sample.value)
        }

    peaks = read(MEMORY, "max_over_time(", raw=True)
    if not peaks:
        return []
    steps = read(MEMORY, "count_over_time(", raw=cadence.interval == cadence.step)
    busy, cpu_means = read(CPU, f"quantile_over_time({BUSY_QUANTILE}, "), read(CPU, "avg_over_time(")
    memory_means = read(MEMORY, "avg_over_time(", raw=True) if mean_memory else {}
    days = []
    for run, peak in peaks.items():
        count = int(steps.get(run, 0))  # none for a run that fell between two steps; its peak still counts
        seconds = min(window.seconds, count * cadence.step)
        summary = Day(
            number=window.day,
            seconds=seconds,
            longest=seconds,
            cpu_samples=count if run in busy else 0,
            cpu_mean=cpu_means.get(run, 0),
            cpu_busy=busy.get(run, 0),
            memory_samples=max(1, count),
            memory_mean=memory_means.get(run, 0),
            memory_peak=peak,
            tenant=owners.tenant(*run[0][:2]),
        )
        days.append((run[0], summary))
    return days


def _longest_runs(days: list[tuple[state.PodContainer, Day]]) -> dict[int, float]:
    """A floor on coverage that costs no query. It is exact when any container runs all day."""
    longest: dict[int, float] = {}
    for _, day in days:
        if day.seconds > longest.get(day.number, 0):
            longest[day.number] = day.seconds
    return longest
