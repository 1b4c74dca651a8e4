"""Planning a rebalance and answering for every HPA, from snapshots of a small and a large cluster."""

from __future__ import annotations

import tempfile
from pathlib import Path

from harness import playbook, print_table, tasks_playbook, timed
from synthetic import Size, write

SIZES = (Size(50, 1_500, 10, 0, 0), Size(5_000, 150_000, 1_000, 0, 0))


def measure(size: Size, folder: Path) -> list[object]:
    snapshot = folder / f"{size.nodes}.json"
    write(size, snapshot)
    commands = (
        tasks_playbook(folder, [{"headroom.k8s.autoscale_info": {"snapshot": snapshot}}]),
        playbook("headroom.k8s.rebalance", snapshot=snapshot),
    )
    return [f"{size.nodes:,}", f"{size.pods:,}", *map(timed, commands)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Nodes", "Pods", "`autoscale_info`", "`rebalance`, up to 100 moves"]
        print_table(header, (measure(size, Path(scratch)) for size in SIZES))
