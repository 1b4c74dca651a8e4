"""Reduce a usage CSV to daily summaries, in one pass of DuckDB."""

from __future__ import annotations

import glob
import itertools
import os
import re
import statistics
import tempfile
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..._model.errors import InputError
from ..._model.libraries import LazyLibrary
from ..._model.usage import BUSY_QUANTILE, DAY, ContainerId, Day, History, NoUsageError, grouped
from ..csv_input import Header, find_header, quoted
from . import csv_cells as cells
from . import csv_time

duckdb = LazyLibrary("duckdb")

COLUMNS = ("timestamp", "namespace", "workload", "container", "cpu_cores", "memory_bytes")
MOST_GIB = 64
MOST_POD_DAYS = 2_000_000
_LEAST_LIKELY_PEAK = 1 << 20
_NAMES = ("namespace", "workload", "container", "pod")
_UNEVEN_LINES = re.compile(r"reached an invalid state|Original Line:\s*\nExpected")
_ADVICE = {
    "timestamp": "is not a time that can be read. Write ISO 8601 or Unix seconds, or set timestamp_format",
    "cpu_cores": "is not a number of cores from 0 up, such as 0.25",
    "memory_bytes": "is not clearly a number of bytes from 0 up. Write digits only, such as 524288",
}


class _PodDay(NamedTuple):
    container: ContainerId
    name: str
    day: int
    slots: int
    rows: int
    use: tuple[int, float, float, int, float, float]  # Day's fields from cpu_samples to memory_peak


def read_csv_history(
    path: Path, start: int | None = None, end: int | None = None, timestamp_format: str | None = None
) -> History:
    header = _read_header(path)
    with tempfile.TemporaryDirectory() as scratch, _connect(scratch) as database:
        try:
            try:
                pod_days = _summarise(database, _samples(database, path, header, timestamp_format), start, end)
            except duckdb.Error as error:
                if not _UNEVEN_LINES.search(str(error)):
                    raise
                even = _with_even_lines(path, Path(scratch, "even.csv"))
                pod_days = _summarise(database, _samples(database, even, header, timestamp_format), start, end)
            _refuse_two_spellings({pod.container for pod in pod_days})
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        except duckdb.Error as error:
            raise InputError(f"{path} cannot be read as a table: {_cause(error)}") from error
    if not pod_days:
        raise NoUsageError(f"{path} has no samples{'' if start is None and end is None else ' from start to end'}.")
    return _history(path, pod_days, start, end)


def _read_header(path: Path) -> Header:
    try:
        if not path.is_file() or path.stat().st_size > MOST_GIB << 30:
            raise InputError(f"Cannot read {path}: usage must be a CSV file of at most {MOST_GIB} GiB.")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return find_header(iter(lambda: file.readline(1 << 20), ""), COLUMNS, path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _with_even_lines(path: Path, copy: Path) -> Path:
    """DuckDB refuses mixed line ends and lines of spaces, and its lenient mode would hide real faults too."""
    try:
        with path.open(encoding="latin-1") as lines, copy.open("w", encoding="latin-1") as file:
            file.writelines("\n" if line.isspace() else line for line in lines)
    except OSError as error:
        raise InputError(f"its line ends are mixed, and a copy to mend them failed: {error.strerror}.") from error
    return copy


def _refuse_two_spellings(containers: set[ContainerId]) -> None:
    """A name that a spreadsheet has corrected would split a container's history in two."""
    seen: dict[str, str] = {}
    for name in sorted("/".join(container[:3]) for container in containers):
        plain = re.sub(r"\.(?=/|$)", "", unicodedata.normalize("NFKC", name).casefold())
        if (other := seen.setdefault(plain, name)) != name:
            raise InputError(f"{quoted(other)} and {quoted(name)} look like one container. Spell them alike.")


def _connect(scratch: str) -> Any:
    settings = {
        "autoinstall_known_extensions": False,
        "temp_directory": scratch,
        "threads": min(4, os.cpu_count() or 1),
    }
    database = duckdb.connect(config=settings)
    database.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")  # a bar would spoil the module's output
    return database


def _samples(database: Any, path: Path, header: Header, timestamp_format: str | None) -> str:
    """A subquery with each cell as text, and `time`, `cpu` and `memory` as numbers. Nothing is left to detection."""
    names = [name if name in (*COLUMNS, "pod") else f"other{index}" for index, name in enumerate(header.names)]
    table = f"""(FROM read_csv({cells.literal(glob.escape(str(path.absolute())))}, auto_detect = false, header = false,
        skip = {header.line}, delim = {cells.literal(header.separator)}, quote = '"', escape = '"',
        compression = 'none', hive_partitioning = false, buffer_size = 8000000,
        columns = {{{", ".join(f"'{name}': 'VARCHAR'" for name in names)}}}))"""
    return f"""(SELECT *{"" if "pod" in names else ", '' AS pod"},
        {cells.seconds(database, table, '"timestamp"', timestamp_format)} AS time,
        {cells.cores("cpu_cores")} AS cpu, {cells.byte_count("memory_bytes")} AS memory FROM {table})"""


def _summarise(database: Any, samples: str, start: int | None, end: int | None, tidy: bool = False) -> list[_PodDay]:
    """Trimming every name is slow, so it takes a second pass, and only in a file that needs it."""
    until = cells.LATEST if end is None else end
    # Rows without a value go to day -1, rows outside the period to day -2: a WHERE would read each cell twice.
    found = database.execute(f"""
        SELECT {", ".join(map(cells.trimmed, _NAMES) if tidy else _NAMES)},
            CASE WHEN cpu IS NULL AND memory IS NULL THEN -1
                WHEN time >= {start or 0} AND time < {until} THEN floor(time)::BIGINT // {DAY}
                ELSE -2 END,
            min(least(time, cpu, memory)), count(*),
            bitstring_agg(abs(floor(time)::BIGINT) % {DAY} // {csv_time.SLOT}, 0, {csv_time.SLOTS - 1})::BLOB,
            count(cpu), coalesce(avg(cpu), 0), coalesce(quantile_cont(cpu, {BUSY_QUANTILE}), 0),
            count(memory), coalesce(avg(memory), 0), coalesce(max(memory), 0)
        FROM {samples} GROUP BY ALL""")
    pod_days = []
    known_slots: dict[int, int] = {}  # most days have the same ones, and can share them
    for row in itertools.chain.from_iterable(iter(lambda: found.fetchmany(10_000), [])):
        namespace, workload, container, pod, day, least, rows, bits = row[:8]
        if day == -1:
            continue
        if least == cells.BAD or not (namespace and workload and container):
            raise InputError(_first_fault(database, samples))
        if not tidy and any(name != name.strip() for name in (namespace, workload, container, pod or "")):
            return _summarise(database, samples, start, end, tidy=True)
        if day >= 0:
            slots = known_slots.setdefault(number := int.from_bytes(bits), number)
            pod_days.append(_PodDay(ContainerId(namespace, workload, container), pod or "", day, slots, rows, row[8:]))
        if len(pod_days) > MOST_POD_DAYS:
            raise InputError(f"it holds more than {MOST_POD_DAYS:,} container-days. Narrow it with start and end.")
    return sorted(pod_days)


def _first_fault(database: Any, samples: str) -> str:
    faults = {"timestamp": f"time = {cells.BAD}", "cpu_cores": f"cpu = {cells.BAD}"}
    faults |= {"memory_bytes": f"memory = {cells.BAD}"}
    faults |= {name: f"coalesce({cells.trimmed(name)}, '') = ''" for name in _NAMES[:3]}
    which = " ".join(f"WHEN {condition} THEN '{column}'" for column, condition in faults.items())
    number, column, *row = database.execute(f"""
        SELECT n, CASE {which} END AS fault, {", ".join(f'"{name}"' for name in COLUMNS)}
        FROM (SELECT row_number() OVER () AS n, * FROM {samples})
        WHERE fault IS NOT NULL AND coalesce(cpu, memory) IS NOT NULL LIMIT 1""").fetchone()
    cell = row[COLUMNS.index(column)]
    problem = f"{quoted(cell)} {_ADVICE[column]}" if cell and column in _ADVICE else "is empty"
    return f"in row {number} below the header, {column} {problem}."


def _cause(error: Exception) -> str:
    """DuckDB's first lines name the place and the fault; the rest advises on options that users cannot set."""
    text = re.split(r"\n\s*(?:Possible|file =|LINE)", str(error))[0]
    if "unicode" in text.lower():
        return "it is not UTF-8 text. Save it as CSV in UTF-8."
    return "; ".join(line[:200] for line in text.partition(": ")[2].splitlines() if line.strip()) + "."


def _history(path: Path, pod_days: list[_PodDay], start: int | None, end: int | None) -> History:
    steps = _steps(pod_days)
    slots: dict[int, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    days = []
    for pod in pod_days:
        step, instants = steps[pod.container], pod.slots.bit_count()
        slots[step][pod.day] |= pod.slots
        running = min(DAY, instants * step)
        replicas = 1 if pod.name else pod.rows / instants
        days.append((pod.container, Day(pod.day, running * replicas, running, *pod.use, pod=pod.name)))
    covered = [span for step, by_day in slots.items() for span in csv_time.spans(_moments(by_day), step)]
    start = min(covered)[0] if start is None else start
    end = max(last for _, last in covered) if end is None else end
    seconds = csv_time.seconds_by_day(((max(first, start), last) for first, last in covered), end)
    return History(path.name, start, end, seconds, grouped(days), gaps=list(_doubts(pod_days, steps)))


def _doubts(pod_days: list[_PodDay], steps: dict[ContainerId, int]) -> Iterator[str]:
    """What reads well, and is probably not what was meant."""
    peaks = [peak for *_, samples, _, peak in (pod.use for pod in pod_days) if samples]
    if peaks and max(peaks) < _LEAST_LIKELY_PEAK:
        yield f"No memory_bytes is above {max(peaks):,.0f}, which is too little for a container. It must be in bytes."
    unnamed = (pod for pod in pod_days if not pod.name and steps[pod.container] == csv_time.SLOT)
    if any(pod.rows > pod.slots.bit_count() for pod in unnamed):
        yield f"Rows within {csv_time.SLOT} seconds count as replicas. If they are one pod's, name it in `pod`."


def _steps(pod_days: list[_PodDay]) -> dict[ContainerId, int]:
    """Each container's own step, read from its fullest day; the file's, for one with too few samples."""
    fullest: dict[ContainerId, int] = {}
    everyone: dict[int, int] = defaultdict(int)
    for pod in pod_days:
        fullest[pod.container] = max(fullest.get(pod.container, 0), pod.slots, key=int.bit_count)
        everyone[pod.day] |= pod.slots
    own = {container: csv_time.step_within_day(slots) for container, slots in fullest.items()}
    known = list(filter(None, own.values()))
    usual = statistics.median_low(known) if known else csv_time.step_of(_moments(everyone))
    return {container: step or usual for container, step in own.items()}


def _moments(slots_by_day: dict[int, int]) -> list[int]:
    return [moment for day, slots in sorted(slots_by_day.items()) for moment in csv_time.moments(day, slots)]
