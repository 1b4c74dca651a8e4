"""Reading usage: `rightsize_info` on a CSV beside bare DuckDB, and on Prometheus beside a query for each container.

    .venv/bin/python benchmarks/usage.py [--csv 1000 10000] [--prometheus 10000]

The numbers are containers, each with 7 days at 5 minutes.
"""

from __future__ import annotations

import argparse
import itertools
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb
from harness import print_table, tasks_playbook, timed

START = 1_772_323_200
SAMPLES = 7 * 288
END = START + 300 * SAMPLES

BARE_DUCKDB = """
import duckdb, sys
duckdb.execute('''SELECT namespace, workload, container, "timestamp"::DATE, quantile_cont(cpu_cores, 0.95),
    max(memory_bytes) FROM read_csv(?, types = {'timestamp': 'TIMESTAMP'}) GROUP BY ALL''', [sys.argv[1]]).fetchall()
"""
# The four questions that KRR asks about each container, at our step.
ONE_BY_ONE = """
import json, sys, urllib3
from concurrent.futures import ThreadPoolExecutor
url, count, end, connections = sys.argv[1:]
pool = urllib3.PoolManager(maxsize=4)
def ask(n):
    labels = f'{{namespace="team-{n % 50}",pod=~"app-{n}-0",container="app"}}'
    cpu, memory = f"container_cpu_usage_seconds_total{labels}", f"container_memory_working_set_bytes{labels}"
    for function, inner in (("quantile_over_time(0.95,", f"rate({cpu}[599s])"), ("count_over_time(", cpu),
                            ("max_over_time(", memory), ("count_over_time(", memory)):
        query = f"{function} max by (container, pod, job) ({inner})[7d:5m])"
        answer = pool.request("GET", f"{url}/api/v1/query", fields={"query": query, "time": end})
        assert json.loads(answer.data)["data"]["result"]
with ThreadPoolExecutor(int(connections)) as threads:
    list(threads.map(ask, range(int(count))))
"""


def write_csv(path: Path, containers: int) -> None:
    """In the order of time, as an export comes, and with a pod column."""
    duckdb.execute(f"""SET enable_progress_bar = false; COPY (
        SELECT strftime(make_timestamp(({START} + 300 * (i // {containers})) * 1000000), '%Y-%m-%dT%H:%M:%SZ')
                AS "timestamp",
            'team-' || (i % {containers} % 50) AS namespace, 'app-' || (i % {containers}) AS workload,
            'app' AS container, (100 + hash(i) % 400) / 1000 AS cpu_cores, 200000000 + hash(i + 1) % 50000000
                AS memory_bytes,
            workload || '-0' AS pod
        FROM range({containers * SAMPLES}) AS samples(i)) TO '{path}'""")


def series(numbers: range) -> Iterator[tuple[str, dict[str, str], object]]:
    draw, times = random.Random(numbers.start), range(START, END, 300)
    for n in numbers:
        pod = {"namespace": f"team-{n % 50}", "pod": f"app-{n}-0"}
        counter = itertools.accumulate(draw.choices(range(30, 150), k=SAMPLES))
        sizes = draw.choices(range(200_000_000, 250_000_000, 4096), k=SAMPLES)
        yield "container_cpu_usage_seconds_total", {**pod, "container": "app"}, zip(times, counter, strict=True)
        yield "container_memory_working_set_bytes", {**pod, "container": "app"}, zip(times, sizes, strict=True)
        yield "kube_pod_owner", {**pod, "owner_kind": "StatefulSet", "owner_name": f"app-{n}"}, [(END - 300, 1)]


def rightsize(folder: Path, containers: int, **options: object) -> list[object]:
    sized = f"sizing.summary.sized != {containers}"
    return tasks_playbook(
        folder, [{"headroom.k8s.rightsize_info": options, "register": "sizing", "failed_when": sized}]
    )


def from_csv(containers: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "usage.csv")
        write_csv(path, containers)
        mine = timed(rightsize(path.parent, containers, usage=path), runs=1)
        bare = timed([sys.executable, "-c", BARE_DUCKDB, path], runs=1)
        return [f"{containers:,}", f"{path.stat().st_size / 1e6:,.0f} MB", mine, bare]


def from_prometheus(containers: int) -> list[object]:
    from support.prometheus import load_history, serve_history  # harness puts it on the path

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        load_history(folder, series(range(containers)))
        with serve_history(folder) as url:
            mine = timed(rightsize(folder, containers, prometheus_url=url, start=START, end=END))
            peers = [timed([sys.executable, "-c", ONE_BY_ONE, url, containers, END, n]) for n in (1, 4)]
        return [f"{containers:,}", mine, *(f"{one.seconds:.1f} s ({one.seconds / mine.seconds:.1f}x)" for one in peers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csv", type=int, nargs="*", default=[1000, 10_000])
    parser.add_argument("--prometheus", type=int, nargs="*", default=[10_000])
    sizes = parser.parse_args()
    print_table(["Containers", "CSV", "rightsize_info", "DuckDB's quantiles alone"], map(from_csv, sizes.csv))
    header = ["Containers in Prometheus", "rightsize_info", "Container by container", "The same, four at a time"]
    print_table(header, map(from_prometheus, sizes.prometheus))


if __name__ == "__main__":
    main()
