"""Usage history as the rules see it: one summary for each pod's container and day, whatever its source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from .errors import InputError
from .libraries import Record

HOUR = 3600
DAY = 24 * HOUR
BUSY_QUANTILE = 0.95

Key = TypeVar("Key")
Quantities = dict[str, float]  # in whole units: cores, bytes, devices


class NoUsageError(InputError):
    """The source works, and holds nothing for the period."""


class ContainerId(NamedTuple):
    namespace: str
    workload: str
    container: str
    kind: str = ""  # a CSV does not tell


class Day(Record, frozen=True, gc=False):
    """One UTC day of one container: in one pod, or merged over its workload's pods. No samples is not zero use."""

    number: int  # days since 1970
    seconds: float = 0  # of running, summed over pods
    longest: float = 0  # the seconds of the pod that ran longest
    cpu_samples: int = 0
    cpu_mean: float = 0
    cpu_busy: float = 0  # the 95th percentile
    memory_samples: int = 0
    memory_mean: float = 0
    memory_peak: float = 0
    requested: Quantities | None = None  # unit-seconds, summed over pods
    tenant: str | None = None
    cpu_mean_of_busiest: float | None = None  # where pods were merged, the mean that goes with cpu_busy
    pod: str = ""  # where a CSV names it

    @property
    def used(self) -> Quantities:
        """Unit-seconds, summed over pods, of the resources that have samples."""
        used = {"cpu": self.cpu_mean * self.seconds} if self.cpu_samples else {}
        if self.memory_samples:
            used["memory"] = self.memory_mean * self.seconds
        return used


class NodeTime(Record, frozen=True):
    """What a node offered over some time."""

    name: str
    instance_type: str
    seconds: float
    allocatable: Quantities


class History(Record, frozen=True):
    source: str
    start: int  # Unix seconds
    end: int  # the first moment that is left out
    covered: Mapping[int, float]  # by day, the seconds for which the source has any data
    containers: Mapping[ContainerId, Sequence[Day]]  # one for each pod and day
    gaps: Sequence[str] = ()
    # The rest comes from kube-state-metrics.
    has_requests: bool = False  # whether `Day.requested` was read
    nodes: Mapping[int, Sequence[NodeTime]] = {}  # by day
    last_requests: Mapping[ContainerId, Quantities] = {}
    oom_limits: Mapping[ContainerId, float] = {}  # the limit at which it was killed; 0 when that is unknown

    @property
    def coverage(self) -> float:
        return sum(self.covered.values()) / (self.end - self.start)

    @property
    def has_use(self) -> bool:
        """A store may hold requests only; the first gap then says so."""
        return any(day.cpu_samples or day.memory_samples for days in self.containers.values() for day in days)

    @property
    def period(self) -> str:
        return describe_period(self.start, self.end)


def describe_period(start: int, end: int) -> str:
    return (
        f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d %H:%M} to {datetime.fromtimestamp(end, UTC):%Y-%m-%d %H:%M} UTC"
    )


def grouped(pairs: Iterable[tuple[Key, Day]]) -> dict[Key, list[Day]]:
    groups: dict[Key, list[Day]] = defaultdict(list)
    for key, day in pairs:
        groups[key].append(day)
    return dict(groups)


def one_a_day(days: Iterable[Day]) -> list[Day]:
    """Oldest first, with the pods or runs of each day merged: a workload's history outlives its pods."""
    return [_merge(pods) for _, pods in sorted(grouped((day.number, day) for day in days).items())]


def _merge(pods: Sequence[Day]) -> Day:
    """All pods get the same request, so the busiest counts. One that ran only briefly shows its start, not its load."""
    if len(pods) == 1:
        return pods[0]
    with_cpu = [pod for pod in pods if pod.cpu_samples]
    enough = max((pod.seconds for pod in with_cpu), default=0) / 4
    busiest = max((pod for pod in with_cpu if pod.seconds >= enough), key=lambda pod: pod.cpu_busy, default=pods[0])
    with_memory = [pod for pod in pods if pod.memory_samples]
    requested: Quantities = defaultdict(float)
    for pod in pods:
        for resource, unit_seconds in (pod.requested or {}).items():
            requested[resource] += unit_seconds
    return Day(
        number=pods[0].number,
        seconds=sum(pod.seconds for pod in pods),
        longest=max(pod.longest for pod in pods),
        cpu_samples=sum(pod.cpu_samples for pod in pods),
        cpu_mean=_weighted_mean([(pod.cpu_mean, pod.seconds) for pod in with_cpu]),
        cpu_busy=busiest.cpu_busy,
        cpu_mean_of_busiest=busiest.cpu_mean,
        memory_samples=sum(pod.memory_samples for pod in pods),
        memory_mean=_weighted_mean([(pod.memory_mean, pod.seconds) for pod in with_memory]),
        memory_peak=max(pod.memory_peak for pod in pods),
        requested=dict(requested) or None,
        tenant=max(pods, key=lambda pod: pod.seconds).tenant,
    )


def _weighted_mean(pairs: Sequence[tuple[float, float]]) -> float:
    weight = sum(weight for _, weight in pairs)
    return sum(value * weight for value, weight in pairs) / weight if weight else 0
