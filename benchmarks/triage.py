"""Whole-cluster triage on a real API server, beside tools that only list the pods."""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

from harness import playbook, print_table, tasks_playbook, timed
from seeding import QUIET, seed
from support.cluster import sandbox_cluster
from synthetic import Size

SIZES = {"medium": Size(500, 15_000, 100, 50, 750), "large": Size(2000, 60_000, 400, 200, 3000)}


def measure(size: Size, folder: Path, *, with_k8s_info: bool) -> list[list[object]]:
    with sandbox_cluster(folder / "sandbox", **QUIET) as cluster:
        seed(cluster.api, size)
        ours = timed(playbook("headroom.k8s.triage", kubeconfig=cluster.kubeconfig), cwd=folder, runs=5)
        (written,) = folder.glob("*.json")
        assert json.loads(written.read_text())["summary"]["pods"] == size.pending_pods, "triage missed pods"
        kubectl = [cluster.kubectl_path, "--kubeconfig", cluster.kubeconfig, "--cache-dir", folder / "cache"]
        peers = {"`kubectl get pods -A -o json`": timed([*kubectl, "get", "pods", "-A", "-o", "json"])}
        if with_k8s_info:
            task = {"kubernetes.core.k8s_info": {"kubeconfig": cluster.kubeconfig, "kind": "Pod"}}
            peers["`kubernetes.core.k8s_info`"] = timed(tasks_playbook(folder, [task]), runs=1)
    name = f"{size.nodes:,} nodes, {size.pods:,} pods"
    return [[name, ours, peer, theirs, f"{theirs.seconds / ours.seconds:.1f}"] for peer, theirs in peers.items()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", choices=SIZES, action="append", help="by default, both")
    rows = []
    for chosen in parser.parse_args().size or SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            rows += measure(SIZES[chosen], Path(scratch), with_k8s_info=chosen == "medium")
    print_table(["Cluster", "`triage` playbook", "Peer", "Peer's listing", "Times as fast"], rows)
