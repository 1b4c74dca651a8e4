"""How long a CSV's samples stand for. A day's sample times arrive as a bit string with one bit a slot."""

from __future__ import annotations

import functools
import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..._model.usage import DAY

SLOT = 15  # seconds
SLOTS = DAY // SLOT
USUAL_STEP = 300
_FEWEST_FOR_STEP = 4


def moments(day: int, slots: int) -> list[int]:
    return [day * DAY + SLOT * found.start() for found in re.finditer("1", f"{slots:0{SLOTS}b}")]


@functools.lru_cache(maxsize=1024)
def step_within_day(slots: int) -> int | None:
    return step_of(moments(0, slots)) if slots.bit_count() >= _FEWEST_FOR_STEP else None


def step_of(times: list[int]) -> int:
    """The usual distance between samples, holes aside."""
    distances = [later - earlier for earlier, later in itertools.pairwise(times)]
    if not distances:
        return USUAL_STEP
    usual = statistics.median_low(distances)
    return min(DAY, round(statistics.fmean(distance for distance in distances if distance < 1.5 * usual + SLOT)))


def spans(times: Iterable[int], step: int) -> list[tuple[int, int]]:
    """A sample stands for the step that follows it. A sample that is merely late leaves no hole."""
    joined: list[tuple[int, int]] = []
    for time in times:
        continues = joined and time <= joined[-1][1] + step / 2
        joined.append((joined.pop()[0] if continues else time, time + step))
    return joined


def seconds_by_day(covered: Iterable[tuple[int, int]], end: int) -> Mapping[int, float]:
    """Of spans that may overlap."""
    seconds: dict[int, float] = defaultdict(float)
    reached = 0
    for first, last in sorted(covered):
        reached, last = max(reached, first), min(last, end)
        while reached < last:
            until = min(last, (reached // DAY + 1) * DAY)
            seconds[reached // DAY] += until - reached
            reached = until
    return dict(seconds)
