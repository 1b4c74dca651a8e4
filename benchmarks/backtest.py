"""Right-sizing formulas, fitted on earlier days and judged on later ones: ours beside KRR's and VPA's.

    .venv/bin/python benchmarks/backtest.py [GCD_VMs.tar.gz]

Ours goes the product's way, from a usage CSV to `rightsize_info`'s numbers.
"""

from __future__ import annotations

import itertools
import math
import random
import statistics
import sys
import tarfile
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ansible_collections.headroom.k8s.plugins.module_utils._io.usage.csv_history import COLUMNS, read_csv_history
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.rightsize import answer_rightsize
from harness import ROOT, print_table

ARCHIVE = ROOT.parent / "shared/data/google-2011/GCD_VMs.tar.gz"
CREDIT = """Data: Google's cluster workload traces (https://github.com/google/cluster-data), as prepared for "Virtual
Machine Consolidation with Multiple Usage Prediction for Energy-Efficient Cloud Data Centers", IEEE Transactions on
Services Computing (https://github.com/HiPro-IT/CPU-and-Memory-resource-usage-from-Google-Cluster-Data)."""
PER_DAY = 288
START = 1_772_323_200
GIB = 1 << 30
CHARACTERS = ("calm", "weekly", "bursty", "drifting", "trending", "stepping", "spiky", "noisy", "office", "batch")


class Trace(NamedTuple):
    """Read as cores and GiB, which keeps floors and rounding out of the comparison."""

    cpu: Sequence[float]
    memory: Sequence[float]

    def days(self, first: int, last: int) -> Trace:
        return Trace(*(values[(first - 1) * PER_DAY : last * PER_DAY] for values in self))


Size = tuple[float, float]


class Score(NamedTuple):
    cpu_reserved: float
    cpu_above: float
    memory_reserved: float
    memory_overruns: int

    def cells(self) -> list[str]:
        return [
            f"{self.cpu_reserved:.3f}",
            f"{self.cpu_above:.2%}",
            f"{self.memory_reserved:.3f}",
            str(self.memory_overruns),
        ]


def p95(values: Sequence[float]) -> float:
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def krr(trace: Trace) -> Size:
    return p95(trace.cpu), max(trace.memory) * 1.15


def vpa(trace: Trace) -> Size:
    peaks = [max(trace.memory[at : at + PER_DAY]) for at in range(0, len(trace.memory), PER_DAY)][-8:]
    return decayed_p90(trace.cpu, PER_DAY) * 1.15, decayed_p90(peaks, 1) * 1.15


def decayed_p90(values: Sequence[float], half_life: int) -> float:
    weighted = sorted((value, 2 ** (index / half_life)) for index, value in enumerate(values))
    reached = list(itertools.accumulate(weight for _, weight in weighted))
    return next(value for (value, _), sofar in zip(weighted, reached, strict=True) if sofar >= 0.9 * reached[-1])


def ours(traces: Sequence[Trace]) -> list[Size]:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        print(",".join(COLUMNS), file=file)
        for number, trace in enumerate(traces):
            samples = enumerate(zip(*trace, strict=True))
            file.writelines(f"{START + 300 * i},n,{number},c,{cpu:.5f},{gib * GIB:.0f}\n" for i, (cpu, gib) in samples)
        file.flush()
        found = answer_rightsize(read_csv_history(Path(file.name)), None).recommendations
    return [(one.cpu_m / 1000, one.memory_bytes / GIB) for one in sorted(found, key=lambda one: int(one.workload))]


def score(sizes: Sequence[Size], later: Sequence[Trace]) -> Score:
    """Reserved is the sum of the recommendations over the sum of the mean use."""
    pairs = list(zip(sizes, later, strict=True))
    return Score(
        sum(cpu for cpu, _ in sizes) / sum(statistics.fmean(trace.cpu) for trace in later),
        statistics.fmean(value > cpu for (cpu, _), trace in pairs for value in trace.cpu),
        sum(memory for _, memory in sizes) / sum(statistics.fmean(trace.memory) for trace in later),
        sum(max(trace.memory) > memory for (_, memory), trace in pairs),
    )


def cpu_unmet(sizes: Sequence[Size], later: Sequence[Trace]) -> float:
    """Unlike the count of samples, this weighs large workloads more."""
    above = sum(max(0, value - cpu) for (cpu, _), trace in zip(sizes, later, strict=True) for value in trace.cpu)
    return above / sum(sum(trace.cpu) for trace in later)


def split(traces: Sequence[Trace], first: int, last: int, end: int) -> tuple[list[Trace], list[Trace]]:
    return [trace.days(first, last) for trace in traces], [trace.days(last + 1, end) for trace in traces]


def beside_krr(name: str, earlier: Sequence[Trace], later: Sequence[Trace]) -> list[str]:
    both = zip(score(ours(earlier), later).cells(), score(list(map(krr, earlier)), later).cells(), strict=True)
    return [name, *(f"{mine} ({theirs})" for mine, theirs in both)]


def google(archive: Path) -> list[Trace]:
    """The jobs that have all ten days."""
    jobs: dict[str, dict[int, list[float]]] = defaultdict(dict)
    with tarfile.open(archive) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            _, job, day = Path(member.name).name.split("_")
            jobs[job][int(day)] = list(map(float, files.extractfile(member).read().split()))
    whole = [[value for day in sorted(days) for value in days[day]] for days in jobs.values() if len(days) == 10]
    return [Trace(values[::2], values[1::2]) for values in whole]


def synthetic(character: str, draw: random.Random, days: int) -> Trace:
    """Fast and slow noise, times what gives the trace its character."""
    count, between = days * PER_DAY, draw.uniform

    def noise(memory: float, size: float) -> Iterator[float]:
        value, shock = draw.gauss(0, size), size * math.sqrt(1 - memory**2)
        return (value := memory * value + draw.gauss(0, shock) for _ in range(count))

    def walk(step: Callable[[], float]) -> Iterator[float]:
        return itertools.accumulate(step() for _ in range(count))

    times = [index / PER_DAY for index in range(count)]
    one, other, phase = between(0, 1), between(0, 1), between(0, 7)
    match character:
        case "weekly":
            weekends = [1 - 0.7 * other if (time + int(phase)) % 7 >= 5 else 1 for time in times]
            wave = [(1 + (0.1 + 0.6 * one) * math.sin(math.tau * (time + phase))) for time in times]
            shape = [(a * b, 1 + 0.2 * a * b) for a, b in zip(wave, weekends, strict=True)]
        case "bursty":
            bursts = [max(0, value - 1 - phase / 4) for value in noise(0.98, 1)]
            shape = [(1 + (2 + 28 * one) * min(1, 4 * burst), 1 + 3 * other * burst) for burst in bursts]
        case "drifting":
            shape = [(math.exp(0.1 * one * x), math.exp(0.05 * other * x)) for x in walk(lambda: draw.gauss(0, 0.06))]
        case "trending":
            shape = [(math.exp(time * (0.05 * one - 0.02)), math.exp(time * (0.04 * other - 0.01))) for time in times]
        case "stepping":
            steps = walk(lambda: draw.gauss(0, 1) if draw.random() < 1 / (12 * PER_DAY) else 0)
            shape = [(math.exp(0.3 * x), math.exp(0.15 * x)) for x in steps]
        case "spiky":
            spikes = [draw.paretovariate(3) - 1 if draw.random() < one / 100 else 0 for _ in times]
            shape = [(1 + 5 * spike, 1 + other * spike) for spike in spikes]
        case "noisy":
            both = zip(noise(0.5, 0.3 + 0.6 * one), noise(0.8, 0.1 + 0.4 * other), strict=True)
            shape = [(math.exp(a), math.exp(b)) for a, b in both]
        case "office":  # busy in working hours, with memory that is flat or jumps
            steps = walk(lambda: draw.gauss(0, 0.2) if draw.random() < 1 / (15 * PER_DAY) else 0)
            working = [time % 1 < 0.2 + 0.3 * other and (time + int(phase)) % 7 < 5 for time in times]
            shape = [(1 + on * (1 + 12 * one), math.exp(x)) for on, x in zip(working, steps, strict=True)]
        case "batch":
            runs = [draw.random() < 0.15 + other for _ in range(days)]
            running = [runs[int(time)] and time % 1 < 0.01 + phase / 50 for time in times]
            shape = [(1 + on * (3 + 30 * one), 1 + on * other) for on in running]
        case _:
            shape = [(1, 1)] * count
    size = 10 * draw.lognormvariate(0, 0.8)
    cpu = zip(shape, noise(0.8, between(0.03, 0.3)), noise(0.997, between(0, 0.1)), strict=True)
    most = 0.007 if character == "office" else 0.05
    memory = zip(shape, noise(0.95, between(0.002, most)), noise(0.999, between(0, most)), strict=True)
    return Trace(
        [size * factor * math.exp(fast + slow) for (factor, _), fast, slow in cpu],
        [size * factor * math.exp(fast + slow) for (_, factor), fast, slow in memory],
    )


def main() -> None:
    columns = ["CPU reserved", "CPU samples above it", "Memory reserved", "Workloads that exceed it"]
    archive = Path(sys.argv[1]) if len(sys.argv) > 1 else ARCHIVE
    if archive.is_file():
        traces = google(archive)
        earlier, later = split(traces, 1, 7, 10)
        sizes = {
            "headroom": ours(earlier),
            "KRR": list(map(krr, earlier)),
            "VPA": list(map(vpa, earlier)),
            "Hindsight": [(p95(trace.cpu), max(trace.memory)) for trace in later],
        }
        print(f"{len(traces)} jobs, fitted on days 1-7 and judged on days 8-10.\n{CREDIT}")
        print_table(["Formula", *columns], ([name, *score(found, later).cells()] for name, found in sizes.items()))
        splits = ((1, 3, 6), (1, 5, 10), (1, 6, 9), (2, 8, 10), (4, 7, 10))
        rows = (beside_krr(f"{a}-{b}, {b + 1}-{c}", *split(traces, a, b, c)) for a, b, c in splits)
        halves = (beside_krr(f"1-7, 8-10, half {n + 1} of the jobs", earlier[n::2], later[n::2]) for n in range(2))
        print_table(["Days fitted, judged; ours (KRR)", *columns], [*rows, *halves])
        for name in ("headroom", "KRR"):
            print(f"{name}: {cpu_unmet(sizes[name], later):.2%} of the CPU that was used lay above the request.")
    else:
        print(f"{archive} is not there, so only synthetic traces are judged.")
    draw = random.Random(2011)
    made = ((character, [synthetic(character, draw, 17) for _ in range(150)]) for character in CHARACTERS)
    rows = (
        beside_krr(f"{character}, {15 - first} days", *split(traces, first, 14, 17))
        for character, traces in made
        for first in (8, 1)
    )
    print_table(["150 synthetic traces; ours (KRR)", *columns], rows)


if __name__ == "__main__":
    main()
