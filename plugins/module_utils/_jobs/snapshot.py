"""The work of `snapshot`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._io.snapshots import write_snapshot
from .._model.cluster import Cluster
from .._model.errors import HeadroomError
from .._model.pods import Pod
from .._model.text import counted, printable


def save_snapshot(cluster: Cluster, dest: Path, *, check_mode: bool) -> dict[str, Any]:
    unreadable = {gap.kind: gap.detail for gap in cluster.gaps if gap.cause == "unreadable"}
    if Pod.kind in unreadable:
        raise HeadroomError(f"No pods could be read, so no snapshot was written: {unreadable[Pod.kind]}")
    counts = {kind.kind: len(items) for kind, items in cluster.objects.items() if kind.kind not in unreadable}
    changed = write_snapshot(cluster, dest, check_mode=check_mode)
    held = ", ".join(counted(count, kind) for kind, count in counts.items() if count and kind in ("Node", "Pod"))
    lines = [
        f"{'Would save' if check_mode else 'Saved'} {counted(sum(counts.values()), 'object')} ({held}) to {dest}",
        *(printable(f"Not seen: {gap.kind}: {gap.detail}") for gap in cluster.gaps),
    ]
    return {"changed": changed, "path": dest, "counts": counts, "gaps": cluster.gaps, "lines": lines}
