"""The tenants module beside kubernetes.core.k8s, for tenants of a namespace, a quota and a LimitRange."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path
from typing import Any

from ansible_collections.headroom.k8s.plugins.module_utils._model.meta import TENANT_LABEL
from ansible_collections.headroom.k8s.plugins.module_utils._rules.tenancy.declaration import read_tenants
from harness import print_table, tasks_playbook, timed
from support.cluster import sandbox_cluster  # harness puts it on the path

LOOP_SAMPLE = 5


def tenant_list(prefix: str, count: int) -> list[dict[str, Any]]:
    limits = {"default": {"cpu": "500m"}, "default_request": {"cpu": "100m"}, "max": {"cpu": 2}}
    quota = {"requests.cpu": 9, "requests.memory": "24Gi"}
    return [{"name": f"{prefix}-{number}", "quota": quota, "limits": limits} for number in range(count)]


def manifests(prefix: str, count: int) -> list[Any]:
    spaces = read_tenants(tenant_list(prefix, count), {}, TENANT_LABEL)
    return [one.manifest for space in spaces for one in space.objects]


def measure(folder: Path, tool: str, count: int) -> tuple[float, float]:
    """Seconds for the first run and for an unchanged one, in a new cluster."""
    with sandbox_cluster(folder / f"{tool}-{count}", 3) as cluster:
        connection = {"kubeconfig": cluster.kubeconfig}
        peer = {**connection, "apply": True, "server_side_apply": {"field_manager": "peer"}}
        task = {
            "ours": {"headroom.k8s.tenants": {**connection, "tenants": tenant_list(tool, count)}},
            "batch": {"kubernetes.core.k8s": {**peer, "definition": manifests(tool, count)}},
            "loop": {"kubernetes.core.k8s": {**peer, "definition": "{{ item }}"}, "loop": manifests(tool, count)},
        }[tool]
        command = tasks_playbook(folder, [task])
        return timed(command, runs=1).seconds, timed(command, runs=1 if tool == "loop" else 3).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full-loop", action="store_true", help="loop over all 100 tenants, which takes minutes")
    looped = 100 if parser.parse_args().full_loop else LOOP_SAMPLE
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        start_up = timed(tasks_playbook(folder, [])).seconds
        ours, batch, large = (measure(folder, *case) for case in (("ours", 100), ("batch", 100), ("ours", 1000)))
        loop = [start_up + (seconds - start_up) * 100 / looped for seconds in measure(folder, "loop", looped)]
    print_table(
        (
            *("Run", "`tenants`, 100", "One `k8s` task, 100", f"A loop of `k8s`, 100 (scaled from {looped})"),
            *("`tenants`, 1,000", f"1,000 over 100, less {start_up:.2f} s of start-up"),
        ),
        [
            (
                name,
                f"{ours[run]:.2f} s",
                *(f"{peer[run]:.2f} s ({peer[run] / ours[run]:.1f}x)" for peer in (batch, loop)),
                f"{large[run]:.2f} s",
                f"{(large[run] - start_up) / (ours[run] - start_up):.1f}x",
            )
            for run, name in enumerate(("First", "Nothing changed"))
        ],
    )


if __name__ == "__main__":
    main()
