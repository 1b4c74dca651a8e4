"""From daily summaries to the CPU and memory that the coming days need."""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..._model.usage import BUSY_QUANTILE, Day
from .margins import Outlook, cheaper_and_safer, within_budget

# CPU: a container's own level is the one that it exceeds for TIME_ABOVE of the time.
TIME_ABOVE = 1 - BUSY_QUANTILE
MOST_TIME_ABOVE = 0.10
CPU_FACTORS = (0.92, 1.3)
_ODDS = BUSY_QUANTILE / TIME_ABOVE
_LEAST_SPREAD = 0.05  # no day repeats exactly
_TAIL = 0.7  # near its top, a day's use thins out faster than its distance from the mean suggests
_NEARBY = 1.02
_PLATEAU = 0.3  # of the working days' 95th percentiles, this quantile is the least level
_DAY_OFF = 0.5
_ABOVE_USUAL = 1.2
_CPU_GROWTH_TRUSTED = 0.5  # a weekly cycle can look like growth

# Memory: the margins over the peak.
LEAST_MARGIN, FULL_MARGIN, MOST_MARGIN = 0.10, 0.15, 0.35
_DAYS_TO_TRUST = 7
HORIZON_DAYS = 3
_JUMP_STEEPNESS = 4  # a fifth more margin halves the risk, which history cannot show: jumps are too rare
_CAUTION = 8
_LEAST_SAVED = 0.005  # of the sum at full margins
_SHARE_SAVED = 0.3  # of what steady containers free; the rest goes to the small ones

_FEWEST_FOR_TREND = 5


class Need(NamedTuple):
    alone: float  # by the container's own history
    balanced: float  # once margin has moved between containers


def cpu_needs(containers: Sequence[Sequence[Day]]) -> list[Need]:
    """Cores, from days that all have CPU samples."""
    outlooks = [_cpu_outlook(whole_days(days)) for days in containers]
    return [Need(one.level, level) for one, level in zip(outlooks, cheaper_and_safer(outlooks), strict=True)]


def memory_needs(containers: Sequence[Sequence[Day]]) -> list[Need]:
    """Bytes, from days that all have memory samples. Never below the peak: memory cannot be borrowed."""
    outlooks, full = [], 0.0
    for days in containers:
        whole = whole_days(days)
        ahead = whole[-1].memory_peak + HORIZON_DAYS * sure_growth(whole, [day.memory_peak for day in whole])
        peak, own = max(ahead, *(day.memory_peak for day in days)), 1 + _memory_margin(whole)
        bounds = (1 + LEAST_MARGIN) / own, (1 + MOST_MARGIN) / own
        outlooks.append(Outlook(peak * own, own**-_JUMP_STEEPNESS, _JUMP_STEEPNESS, *bounds, _pods(whole), _CAUTION))
        full += _pods(whole) * peak * (1 + FULL_MARGIN)
    freed = full - sum(one.pods * one.level for one in outlooks)
    levels = within_budget(outlooks, full - max(_LEAST_SAVED * full, _SHARE_SAVED * freed))
    return [Need(one.level, level) for one, level in zip(outlooks, levels, strict=True)]


def whole_days(days: Sequence[Day]) -> list[Day]:
    """Without the scraps at the period's edges, which say little about a day."""
    enough = statistics.median_high(day.longest for day in days) / 4
    return [day for day in days if day.longest >= enough]


def _memory_margin(days: Sequence[Day]) -> float:
    """Less than the full margin has to be earned, by enough days whose peaks agree."""
    peaks = [max(day.memory_peak, 1e-9) for day in days]
    swings = [abs(math.log(later / earlier)) for earlier, later in itertools.pairwise(peaks)]
    doubt = math.sqrt(max(1, _DAYS_TO_TRUST / len(days)))
    return min(FULL_MARGIN, LEAST_MARGIN * doubt + 2 * sum(swings) / max(1, len(swings)))


def sure_growth(days: Sequence[Day], levels: Sequence[float]) -> float:
    """The rise a day that noise does not explain: the fitted slope less two standard errors.

    One jump is not growth, so it is at most what the usual day adds.
    """
    count = len(days)
    if count < _FEWEST_FOR_TREND:
        return 0
    middle, mean = sum(day.number for day in days) / count, sum(levels) / count
    points = [(day.number - middle, level - mean) for day, level in zip(days, levels, strict=True)]
    width = sum(x * x for x, _ in points)
    slope = sum(x * y for x, y in points) / width
    if slope <= 0:
        return 0
    error = math.sqrt(sum((y - slope * x) ** 2 for x, y in points) / (count - 2) / width)
    usual_rise = statistics.median_low((b - a) / (y - x) for (x, a), (y, b) in itertools.pairwise(points))
    return max(0, min(slope - 2 * error, usual_rise))


def _cpu_outlook(days: Sequence[Day]) -> Outlook:
    growth = _CPU_GROWTH_TRUSTED * sure_growth(days, [day.cpu_busy for day in days])
    busy = [day.cpu_busy + growth * (days[-1].number - day.number) for day in days]
    # Bursts on a minority of days may borrow idle CPU, unless those days are the latest.
    level = min(max(busy), _ABOVE_USUAL * max(_quantile(busy, 0.6), min(busy[-2:])))
    if not level:
        return Outlook(0, 0, 0, 1, 1, _pods(days))
    time_above = _time_above(days, busy)
    # Use may sit on a plateau, such as its limit, and then a little less would be exceeded all the time.
    low = plateau = min(level, max(_quantile(_working_days(busy), _PLATEAU), level / 1000))
    while level > low * 1.001:
        middle = math.sqrt(low * level)
        low, level = (middle, level) if time_above(middle) > TIME_ABOVE else (low, middle)
    risk = time_above(level)
    steepness = max(0.01, math.log(risk / time_above(level * _NEARBY), _NEARBY))
    least = min(1, max(CPU_FACTORS[0], plateau / level, math.pow(risk / MOST_TIME_ABOVE, 1 / steepness)))
    return Outlook(level, risk, steepness, least, CPU_FACTORS[1], _pods(days))


def _working_days(levels: Sequence[float]) -> list[float]:
    """Without the days off, of which a week has two."""
    busy_enough = _DAY_OFF * _quantile(levels, 0.4)
    return [level for level in levels if level >= busy_enough]


def _time_above(days: Sequence[Day], levels: Sequence[float]) -> Callable[[float], float]:
    """Each day is a log-logistic curve through its 95th percentile, the steeper the nearer its mean is to that."""
    total = sum(day.longest for day in days)
    curves = [
        (day.longest / total, busy, math.log(_ODDS) / (_TAIL * _spread(day)))
        for day, busy in zip(days, levels, strict=True)
        if busy > 0
    ]
    return lambda level: sum(
        weight / (1 + _ODDS * math.exp(min(30, steepness * math.log(level / busy))))
        for weight, busy, steepness in curves
    )


def _spread(day: Day) -> float:
    mean = day.cpu_mean_of_busiest or day.cpu_mean
    return max(_LEAST_SPREAD, math.log(day.cpu_busy / mean) if day.cpu_busy and mean else 0)


def _pods(days: Sequence[Day]) -> float:
    return sum(day.seconds for day in days) / max(1, sum(day.longest for day in days))


def _quantile(values: Sequence[float], share: float) -> float:
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    below = ordered[math.floor(position)]
    return below + (ordered[math.ceil(position)] - below) * (position % 1)
