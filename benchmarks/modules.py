"""Every module and playbook that needs no cluster, on a small input and on one ten times as large."""

from __future__ import annotations

import tempfile
from pathlib import Path

import synthetic
from harness import fastest, playbook, print_table, tasks_playbook
from synthetic import Size

SIZES = (Size(5, 100, 3, 1, 5), Size(500, 15_000, 100, 50, 750), Size(5000, 150_000, 1000, 500, 7500))
CONTAINER = {"name": "web", "image": "web:1", "resources": {"requests": {"cpu": "2", "memory": "1Gi"}}}
SPREAD = {
    "maxSkew": 1,
    "topologyKey": synthetic.ZONE,
    "whenUnsatisfiable": "DoNotSchedule",
    "labelSelector": {"matchLabels": {"app": "web"}},
}
POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "web", "labels": {"app": "web"}},
    "spec": {"containers": [CONTAINER], "topologySpreadConstraints": [SPREAD]},
}


def commands(size: Size, folder: Path) -> dict[str, list[object]]:
    snapshot = folder / f"{size.pods}.json"
    synthetic.write(size, snapshot)
    stuck = next(one["metadata"] for one in synthetic.manifests(size) if one["metadata"]["name"] == "stuck-0")
    target = {"namespace": stuck["namespace"], "kind": "Deployment", "name": stuck["name"]}

    def module(name: str, /, **options: object) -> list[object]:
        return tasks_playbook(folder, [{f"headroom.k8s.{name}": {"snapshot": snapshot, **options}}])

    return {
        "playbook `triage`": playbook("headroom.k8s.triage", snapshot=snapshot),
        "playbook `report`": playbook("headroom.k8s.report", snapshot=snapshot, total_cost=100_000),
        "playbook `snapshot`": playbook("headroom.k8s.snapshot", snapshot=snapshot),
        "playbook `rebalance`": playbook("headroom.k8s.rebalance", snapshot=snapshot),
        "`recover`": module("recover", **target),
        "`fit_info`": module("fit_info", definition=POD),
        "`capacity_info`": module("capacity_info"),
        "`cost_info`": module("cost_info", total_cost=100_000),
        "`autoscale_info`": module("autoscale_info"),
    }


def slo_rules(count: int, folder: Path) -> list[object]:
    slos = [
        {"name": f"slo-{n}", "objective": 99.9, "total": f"calls_{n}_total", "failure": f"errors_{n}_total"}
        for n in range(count)
    ]
    return tasks_playbook(folder, [{"headroom.k8s.slo_rules": {"slos": slos, "dest": folder / f"{count}.yaml"}}])


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        by_size = [commands(size, folder) for size in SIZES]
        for label in by_size[0]:
            start_up, medium, large = fastest([work[label] for work in by_size], rounds=5, cwd=folder)
            growth = (large.seconds - start_up.seconds) / (medium.seconds - start_up.seconds)
            rows.append([label, f"{start_up.seconds:.2f} s", medium, large, f"{growth:.0f}"])
        print_table(["From a snapshot", *(f"{size.pods:,} pods" for size in SIZES), "Growth, start-up aside"], rows)
        counts = (1, 10, 100)
        timings = fastest([slo_rules(count, folder) for count in counts], rounds=3, cwd=folder)
        print_table(["SLOs", *map(str, counts)], [["`slo_rules`, with its promtool tests", *timings]])


if __name__ == "__main__":
    main()
