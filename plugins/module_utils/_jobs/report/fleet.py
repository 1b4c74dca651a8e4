"""The summary across clusters, from each one's own summary or failure."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..._model.text import counted, printable, table
from .actions import URGENCIES
from .output import FORMAT, as_json, write_files
from .page import render
from .page_template import FLEET
from .tables import KEYS, as_csv

PAGE = "index.html"
_COLUMNS = (
    "cluster status error nodes tenants unbounded_tenants findings actions"
    " allocatable.* promised.* requested.* used.* cost currency"
)


def write_fleet(results: Mapping[str, Mapping[str, Any]], folder: Path, *, check_mode: bool) -> dict[str, Any]:
    clusters = sorted((_entry(name, result, folder) for name, result in results.items()), key=_worst_first)
    read = [one for one in clusters if one["status"] == "ok"]
    totals = _totals(read)
    actions = [
        {**action, "cluster": one["cluster"], "page": one["page"]} for one in read for action in one["first_actions"]
    ]
    actions.sort(key=lambda action: URGENCIES.index(action["urgency"]))
    simulated = any(one["simulated"] for one in read)
    rows = [
        {**one, **{"cost": one["cost"]["total"], "currency": one["cost"]["currency"]}} if one.get("cost") else one
        for one in clusters
    ]
    files = {
        "fleet.json": as_json({"format": FORMAT, "totals": totals, "clusters": clusters}),
        "fleet.csv": as_csv(_COLUMNS, rows).encode(),
        PAGE: render(
            FLEET, title="Fleet", simulated=simulated, clusters=clusters, totals=totals, actions=actions
        ).encode(),
    }
    shown = [[one.get(key) for key in ("cluster", "status", "nodes", "findings", "error")] for one in clusters]
    lines = [
        f"Read {len(read)} of {counted(len(clusters), 'cluster')}.",
        *table(("CLUSTER", "STATUS", "NODES", "FINDINGS", "ERROR"), shown),
        printable(f"Page: {folder / PAGE}"),
    ]
    statuses = {one["cluster"]: one["status"] for one in clusters}
    changed = write_files(folder, files, check_mode)
    return {"changed": changed, "html": folder / PAGE, "clusters": statuses, "totals": totals, "lines": lines}


def _entry(name: str, result: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    if not result.get("summary"):
        status = "unreachable" if result.get("cause") == "unreachable" else "failed"
        return {"cluster": name, "status": status, "error": result.get("msg") or "It gave no report."}
    return {
        "cluster": name,
        "status": "ok",
        "page": quote(os.path.relpath(result["html"], folder)),
        **result["summary"],
    }


def _worst_first(entry: Mapping[str, Any]) -> tuple[bool, int, str]:
    return entry["status"] == "ok", -(entry.get("findings") or 0), entry["cluster"]


def _totals(read: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Over the clusters that have each figure; None when none has it. Currencies are kept apart."""
    costs: dict[str, float] = defaultdict(float)
    for cost in filter(None, (one["cost"] for one in read)):
        costs[cost["currency"]] = round(costs[cost["currency"]] + cost["total"], 2)
    totals: dict[str, Any] = {"clusters": len(read), "cost": dict(costs)}
    for name in ("nodes", "findings"):
        known = [one[name] for one in read if one[name] is not None]
        totals[name] = sum(known) if known else None
    for name in ("allocatable", "requested"):
        known = [one[name] for one in read if one["requested"]]  # of the same clusters, so that they compare
        totals[name] = {key: sum(amount[key] for amount in known) for key in KEYS} if known else None
    return totals
