"""What the containers' histories say, before anything is known about their cluster."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Mapping, Sequence

from ..._model.libraries import Record
from ..._model.quantity import to_units
from ..._model.resources import Resources
from ..._model.text import counted
from ..._model.usage import HOUR, ContainerId, Day
from .forecast import Need, cpu_needs, memory_needs, sure_growth, whole_days

MIB = 1000 << 20
GRAIN = {"cpu": 1, "memory": MIB}
LEAST = {"cpu": 10, "memory": 16 * MIB}
FEWEST_SAMPLES = 100
FEWEST_HOURS = 20  # a daily cycle; or parts of FEWEST_DAYS days, for a job
FEWEST_DAYS = 3
_HELD_OUT_DAYS = 3

Histories = Mapping[ContainerId, Sequence[Day]]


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
    need_alone: Resources  # before margin moved between containers
    thin: str | None
    memory_growth: float  # a day, as a share of the peak
    backtest: Backtest | None


def weigh(histories: Histories) -> dict[ContainerId, Evidence]:
    cpu = {key: [day for day in days if day.cpu_samples] for key, days in histories.items()}
    # No process runs in 0 bytes, so such a day is a gap that an export filled.
    memory = {key: [day for day in days if day.memory_samples and day.memory_peak] for key, days in histories.items()}
    thin_cpu = {key: _why_thin("CPU", days, sum(day.cpu_samples for day in days)) for key, days in cpu.items()}
    thin_memory = {
        key: _why_thin("memory", days, sum(day.memory_samples for day in days)) for key, days in memory.items()
    }
    needs = {
        "cpu": _forecast(cpu_needs, {key: days for key, days in cpu.items() if not thin_cpu[key]}),
        "memory": _forecast(memory_needs, {key: days for key, days in memory.items() if not thin_memory[key]}),
    }
    thin = {key: thin_cpu[key] or thin_memory[key] for key in histories}
    backtests = _backtests([key for key in histories if not thin[key]], cpu, memory)

    def evidence(key: ContainerId) -> Evidence:
        own = {resource: of_all[key] for resource, of_all in needs.items() if key in of_all}
        return Evidence(
            use=_use(cpu[key], memory[key]),
            need={resource: rounded_up(resource, 1000 * need.balanced) for resource, need in own.items()},
            need_alone={resource: rounded_up(resource, 1000 * need.alone) for resource, need in own.items()},
            thin=thin[key],
            memory_growth=0 if thin_memory[key] else _memory_growth(memory[key]),
            backtest=backtests.get(key),
        )

    return {key: evidence(key) for key in histories}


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


def _forecast(needs: Callable[[Sequence[Sequence[Day]]], list[Need]], days: Histories) -> dict[ContainerId, Need]:
    return dict(zip(days, needs(list(days.values())), strict=True))


def _memory_growth(days: Sequence[Day]) -> float:
    whole = whole_days(days)
    return sure_growth(whole, [day.memory_peak for day in whole]) / max(1, *(day.memory_peak for day in days))


def _backtests(keys: Sequence[ContainerId], cpu: Histories, memory: Histories) -> dict[ContainerId, Backtest]:
    held_out = {key: count for key in keys if (count := min(_HELD_OUT_DAYS, len(cpu[key]) // 3, len(memory[key]) // 3))}
    cores = _forecast(cpu_needs, {key: cpu[key][:-count] for key, count in held_out.items()})
    sizes = _forecast(memory_needs, {key: memory[key][:-count] for key, count in held_out.items()})

    def backtest(key: ContainerId, count: int) -> Backtest:
        then = _use(cpu[key][-count:], memory[key][-count:])
        return Backtest(
            days=count,
            cpu_m=rounded_up("cpu", 1000 * cores[key].balanced),
            cpu_busy_m=then["cpu"],
            memory_bytes=to_units(rounded_up("memory", 1000 * sizes[key].balanced)),
            memory_peak_bytes=to_units(then["memory"]),
        )

    return {key: backtest(key, count) for key, count in held_out.items()}
