"""Questions to Prometheus about one period: a day at a time, and in parts where the store finds that too much."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from ..._model.usage import DAY
from ..prometheus import CONNECTIONS, Labels, Prometheus, Sample, TooLargeError, equals, one_of

STEP = 300
T = TypeVar("T")


class Metric(NamedTuple):
    name: str
    matchers: tuple[str, ...] = ()
    split_by: tuple[str, ...] = ("namespace", "pod")


class Window(NamedTuple):
    """The part of a UTC day that lies in the period."""

    start: int
    end: int

    @property
    def day(self) -> int:
        return self.start // DAY

    @property
    def seconds(self) -> int:
        return self.end - self.start

    @property
    def at(self) -> float:
        """Off the boundaries, which Prometheus 2 includes on both sides and Prometheus 3 on one."""
        return self.end - 0.001


class Cadence(NamedTuple):
    """How to read, once a step, a metric that is scraped every `interval` seconds."""

    interval: int

    @property
    def step(self) -> int:
        return max(STEP, self.interval)

    def level(self, selector: str) -> str:
        """Without the five minutes for which Prometheus repeats the last sample of a series that has ended."""
        seconds = STEP // 2 if self.interval <= STEP // 4 else self.step
        return f"last_over_time({selector}[{seconds * 1000 - 1}ms])"

    def rate(self, selector: str) -> str:
        if self.interval < STEP / 2:
            return f"rate({selector}[{STEP}s])"
        return f"irate({selector}[{2 * self.interval * 1000 - 1}ms])"

    def over(self, window: Window) -> str:
        return f"[{window.seconds}s:{self.step}s]"


Select = Callable[[Metric], str]
Question = Callable[[Select, Window], str]


def _moved_label(metric: Metric) -> str:
    return "exported_node" if metric.name.startswith("kube_node_") else "exported_namespace"


def _as_exported(metric: Metric) -> list[str]:
    """Without honor_labels, every series of kube-state-metrics seems to be about its own pod and node."""
    return [f'{_moved_label(metric)}=""'] if metric.name.startswith("kube_") else []


class Store:
    def __init__(self, prometheus: Prometheus, labels: Mapping[str, object], start: int, end: int) -> None:
        self.prometheus, self.start, self.end = prometheus, start, end
        edges = [start, *range((start // DAY + 1) * DAY, end, DAY), end]
        self.windows = [Window(*pair) for pair in itertools.pairwise(edges)]
        self._matchers = equals(labels)
        self._values: dict[tuple[str, str], list[str]] = {}
        self._too_large: set[str] = set()

    def selector(self, metric: Metric, more: Iterable[str] = ()) -> str:
        return f"{metric.name}{{{','.join((*metric.matchers, *_as_exported(metric), *self._matchers, *more))}}}"

    def is_relabelled(self, metric: Metric) -> bool:
        """Whether series were left out because the scrape overwrote their labels."""
        selector = f"{metric.name}{{{','.join(self._matchers)}}}"
        return bool(self.prometheus.label_values(_moved_label(metric), selector, self.start, self.end))

    def values(self, metric: Metric, label: str, more: Iterable[str] = ()) -> list[str]:
        key = label, self.selector(metric, more)
        if key not in self._values:
            self._values[key] = self.prometheus.label_values(*key, self.start, self.end)
        return self._values[key]

    def has(self, metric: Metric) -> bool:
        return bool(self.values(metric, metric.split_by[0]))

    def series(self, metric: Metric) -> list[Labels]:
        return self.prometheus.series(self.selector(metric), self.start, self.end)

    def daily(self, metric: Metric, question: Question) -> dict[int, list[Sample]]:
        """`metric` is the one by whose labels the question may be split."""
        return self.each_day(lambda window: self.ask(metric, question, window))

    def ask(self, metric: Metric, question: Question, window: Window) -> list[Sample]:
        return self._in_parts(metric, lambda select: question(select, window), lambda q: self._instant(q, window))

    def seconds_with(self, metric: Metric, cadence: Cadence) -> dict[int, float]:
        """By day, for how long there is any series of the metric."""

        def steps(window: Window) -> list[Sample]:
            first = math.ceil(window.start / cadence.step) * cadence.step
            if first >= window.end:
                return []
            return self._in_parts(
                metric,
                lambda select: f"count({cadence.level(select(metric))})",
                lambda promql: self.prometheus.query_range(promql, first, window.at, cadence.step),
            )

        found = self.each_day(steps)
        counts = {day: len({time for part in parts for time, _ in part.points}) for day, parts in found.items()}
        return {w.day: min(w.seconds, counts[w.day] * cadence.step) for w in self.windows if counts[w.day]}

    def cadence(self, metric: Metric) -> Cadence | None:
        """From the fullest series of the latest day that has one. None when the period has no sample."""
        cadence = None
        for window in reversed(self.windows):
            counts = self.ask(
                metric, lambda select, w: f"topk(1, count_over_time({select(metric)}[{w.seconds}s]))", window
            )
            if not counts:
                continue
            cadence = Cadence(STEP)
            fullest = self.selector(metric, equals(max(counts, key=lambda sample: sample.value).labels))
            times = [time for time, _ in self._instant(f"{fullest}[{window.seconds}s]", window)[0].points]
            if len(times) > 2:
                return Cadence(max(1, round(statistics.median_low(b - a for a, b in itertools.pairwise(times)))))
        return cadence

    def _instant(self, promql: str, window: Window) -> list[Sample]:
        return self.prometheus.query(promql, window.at)

    def each_day(self, read: Callable[[Window], T]) -> dict[int, T]:
        with ThreadPoolExecutor(CONNECTIONS) as readers:
            try:
                return dict(zip((window.day for window in self.windows), readers.map(read, self.windows), strict=True))
            finally:
                readers.shutdown(cancel_futures=True)

    def _in_parts(
        self, metric: Metric, write: Callable[[Select], str], send: Callable[[str], list[Sample]]
    ) -> list[Sample]:
        """Halve the namespaces, then the pods of one, until the store accepts. What it refused is not asked again."""

        def read(part: Mapping[str, Sequence[str]]) -> list[Sample]:
            promql = write(lambda selected: self.selector(selected, itertools.starmap(one_of, part.items())))
            if promql not in self._too_large:
                try:
                    return send(promql)
                except TooLargeError:
                    if not self._halves(metric, part):
                        raise
                    self._too_large.add(promql)
            return [sample for half in self._halves(metric, part) for sample in read(half)]

        return read({})

    def _halves(self, metric: Metric, part: Mapping[str, Sequence[str]]) -> list[dict[str, Sequence[str]]]:
        for label in metric.split_by:
            values = part.get(label) or self.values(metric, label, itertools.starmap(one_of, part.items()))
            if middle := len(values) // 2:
                return [{**part, label: values[:middle]}, {**part, label: values[middle:]}]
        return []
