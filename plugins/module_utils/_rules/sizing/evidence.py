"""What one container's history says, before anything is known about its cluster."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence

from ..._model.libraries import Record
from ..._model.quantity import to_units
from ..._model.resources import Resources
from ..._model.text import counted
from ..._model.usage import HOUR, Day
from .forecast import cpu_need, memory_need, sure_growth, whole_days

MIB = 1000 << 20
GRAIN = {"cpu": 1, "memory": MIB}
LEAST = {"cpu": 10, "memory": 16 * MIB}
FEWEST_SAMPLES = 100
FEWEST_HOURS = 20  # a daily cycle; or parts of FEWEST_DAYS days, for a job
FEWEST_DAYS = 3
_HELD_OUT_DAYS = 3


class Backtest(Record, frozen=True):
    """What the earlier days alone would have advised, beside what the last `days` then used."""

    days: int
    cpu_m: int
    cpu_busy_m: int
    memory_bytes: int
    memory_peak_bytes: int


class Evidence(Record, frozen=True):
    use: Resources  # the usual day's busy CPU, and the peak of memory
    need: Resources  # without a resource whose data is thin
    thin: str | None
    memory_growth: float  # a day, as a share of the peak
    backtest: Backtest | None


def weigh(days: Sequence[Day]) -> Evidence:
    cpu, memory = [day for day in days if day.cpu_samples], [day for day in days if day.memory_samples]
    thin_cpu = _why_thin("CPU", cpu, sum(day.cpu_samples for day in cpu))
    thin_memory = _why_thin("memory", memory, sum(day.memory_samples for day in memory))
    use = _use(cpu, memory)
    need = {} if thin_cpu else {"cpu": rounded_up("cpu", 1000 * cpu_need(cpu))}
    growth = 0.0
    if not thin_memory:
        need["memory"] = rounded_up("memory", 1000 * memory_need(memory))
        whole = whole_days(memory)
        growth = 1000 * sure_growth(whole, [day.memory_peak for day in whole]) / max(1, use["memory"])
    thin = thin_cpu or thin_memory
    return Evidence(use, need, thin, growth, None if thin else _backtest(cpu, memory))


def rounded_up(resource: str, milli: float) -> int:
    """Rounding first keeps the last bits of a float from deciding."""
    return max(LEAST[resource], math.ceil(round(milli / GRAIN[resource], 4)) * GRAIN[resource])


def _use(cpu: Sequence[Day], memory: Sequence[Day]) -> Resources:
    use = {"cpu": round(1000 * statistics.median_high(day.cpu_busy for day in whole_days(cpu)))} if cpu else {}
    return use | ({"memory": 1000 * round(max(day.memory_peak for day in memory))} if memory else {})


def _why_thin(resource: str, days: Sequence[Day], samples: int) -> str | None:
    if not days:
        return f"No {resource} data, which is not the same as no use."
    hours = sum(day.longest for day in days) / HOUR
    if samples >= FEWEST_SAMPLES and (hours >= FEWEST_HOURS or len(days) >= FEWEST_DAYS):
        return None
    return (
        f"Too little data: {counted(samples, f'{resource} sample')} over {hours:.1f} hours. "
        f"A number needs {FEWEST_SAMPLES} samples, over {FEWEST_HOURS} hours or on {FEWEST_DAYS} days."
    )


def _backtest(cpu: Sequence[Day], memory: Sequence[Day]) -> Backtest | None:
    held_out = min(_HELD_OUT_DAYS, len(cpu) // 3, len(memory) // 3)
    if not held_out:
        return None
    then = _use(cpu[-held_out:], memory[-held_out:])
    return Backtest(
        days=held_out,
        cpu_m=rounded_up("cpu", 1000 * cpu_need(cpu[:-held_out])),
        cpu_busy_m=then["cpu"],
        memory_bytes=to_units(rounded_up("memory", 1000 * memory_need(memory[:-held_out]))),
        memory_peak_bytes=to_units(then["memory"]),
    )
