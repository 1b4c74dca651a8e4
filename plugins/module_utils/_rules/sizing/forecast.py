"""From daily summaries to the CPU and memory that the coming days need.

Margin goes where it buys the most safety. A fixed percentile or margin treats every workload alike; here a flat
one gets a little more CPU, which spares it much, and less spare memory, which it never touches.
"""

from __future__ import annotations

import itertools
import math
import statistics
from collections.abc import Sequence

from ..._model.usage import Day

# CPU: the share of time above the request is at most MOST_TIME_ABOVE. From there the request rises for as long as
# each 1% more takes at least 1 / RISK_PRICE points off that share.
MOST_TIME_ABOVE = 0.055
RISK_PRICE = 1.3
_RISE = 1.005
_LEAST_SPREAD = 0.033  # no day repeats exactly
_ABOVE_USUAL = 1.1
_CPU_GROWTH_TRUSTED = 0.5  # a weekly cycle can look like growth

# Memory: the margin over the peak.
FLAT_MARGIN = 0.10
FULL_MARGIN = 0.15
_DAYS_TO_TRUST = 7
HORIZON_DAYS = 3

_FEWEST_FOR_TREND = 5


def cpu_need(days: Sequence[Day]) -> float:
    """Cores, from days that all have CPU samples."""
    days = whole_days(days)
    growth = _CPU_GROWTH_TRUSTED * sure_growth(days, [day.cpu_busy for day in days])
    busy = [day.cpu_busy + growth * (days[-1].number - day.number) for day in days]
    if not max(busy):
        return 0
    # Bursts on a minority of days may borrow idle CPU, unless those days are the latest.
    usual = max(_quantile(busy, 0.6), min(busy[-2:]))
    return min(_cheapest_level(days, busy), usual * _ABOVE_USUAL)


def memory_need(days: Sequence[Day]) -> float:
    """Bytes, from days that all have memory samples. Never below the peak: memory cannot be borrowed."""
    whole = whole_days(days)
    ahead = whole[-1].memory_peak + HORIZON_DAYS * sure_growth(whole, [day.memory_peak for day in whole])
    return max(ahead, *(day.memory_peak for day in days)) * (1 + _memory_margin(whole))


def whole_days(days: Sequence[Day]) -> list[Day]:
    """Without the scraps at the period's edges, which say little about a day."""
    enough = statistics.median_high(day.longest for day in days) / 4
    return [day for day in days if day.longest >= enough]


def _memory_margin(days: Sequence[Day]) -> float:
    """Less than the full margin has to be earned, by enough days whose peaks agree."""
    peaks = [max(day.memory_peak, 1e-9) for day in days]
    swings = [abs(math.log(later / earlier)) for earlier, later in itertools.pairwise(peaks)]
    doubt = math.sqrt(max(1, _DAYS_TO_TRUST / len(days)))
    return min(FULL_MARGIN, FLAT_MARGIN * doubt + 2 * sum(swings) / max(1, len(swings)))


def sure_growth(days: Sequence[Day], levels: Sequence[float]) -> float:
    """The rise a day that noise does not explain: the fitted slope less two standard errors."""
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
    return max(0, slope - 2 * error)


def _cheapest_level(days: Sequence[Day], levels: Sequence[float]) -> float:
    """Each day is a logistic curve through its mean and its 95th percentile; together they give the time above."""
    total = sum(day.longest for day in days)
    curves = [
        (day.longest / total, busy, math.log(19) / max(_spread(day), _LEAST_SPREAD * busy))
        for day, busy in zip(days, levels, strict=True)
        if busy > 0
    ]

    def time_above(level: float) -> float:
        share = 0.0
        for weight, busy, steepness in curves:
            if (distance := (level - busy) * steepness) < 30:
                share += weight / (1 + 19 * math.exp(distance))
        return share

    low, level = 0.0, max(busy for _, busy, _ in curves)
    least = level / 10_000
    while level - low > max(level / 1000, least):
        middle = (low + level) / 2
        low, level = (middle, level) if time_above(middle) > MOST_TIME_ABOVE else (low, middle)
    above, worth_it = time_above(level), math.log(_RISE) / RISK_PRICE
    while above - (then := time_above(level * _RISE)) > worth_it:
        level, above = level * _RISE, then
    return level


def _spread(day: Day) -> float:
    return day.cpu_busy - (day.cpu_mean_of_busiest or day.cpu_mean)


def _quantile(values: Sequence[float], share: float) -> float:
    ordered = sorted(values)
    position = share * (len(ordered) - 1)
    below = ordered[math.floor(position)]
    return below + (ordered[math.ceil(position)] - below) * (position % 1)
