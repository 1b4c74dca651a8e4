"""The report's rows: one a tenant for the page, and every section whole as CSV."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from ..._io.csv_output import to_csv
from ..._model.libraries import msgspec
from .actions import Action
from .gather import Report

KEYS = ("cpu_m", "memory_bytes")
# A dot reaches into an amount.
_COLUMNS = {
    "actions": "tenant urgency section what why step",
    "tenants": "tenant owner promised.* requested.* pending.* used.* findings cost",
    "nodes": "name state pods allocatable.* requested.*",
    "findings": "tenant namespace kind name severity stage cause pods ready wanted required.* detail",
    "rightsizing": "tenant namespace workload container verdict current.* use.* cpu_m memory_bytes"
    " saving.* blocked_by reason",
    "cost": "part tenant owner cost currency",
    "autoscaling": "tenant namespace name current_replicas desired_replicas reachable_replicas"
    " max_replicas limited_by reason",
    "moves": "tenant namespace pod from to strategy detail",
}


def tenant_rows(report: Report) -> list[dict[str, Any]]:
    """Every tenant that a section names, the largest requests first. None is unknown or, if promised, unbounded."""
    known = {one["tenant"]: one for one in report.capacity["tenants"]} if report.capacity else {}
    findings = report.triage.findings if report.triage else ()
    counts, contacts = Counter(one.tenant for one in findings), {one.tenant: one.contact for one in findings}
    costs = {one.tenant: one.cost for one in report.cost.tenants} if report.cost else {}
    used = report.use.tenants if report.use else {}
    rows = [
        {
            "tenant": name,
            "owner": known.get(name, {}).get("owner") or contacts.get(name),
            **{side: known.get(name, {}).get(side) for side in ("promised", "requested", "pending")},
            "used": used.get(name),
            "findings": counts[name] if report.triage else None,
            "cost": costs.get(name),
        }
        for name in sorted({*known, *counts, *costs, *used})
    ]
    return sorted(rows, key=lambda row: -(row["requested"] or {}).get("cpu_m", 0))


def csv_files(report: Report, actions: Sequence[Action]) -> dict[str, str | None]:
    """By file name; None for a section that is left out."""
    sections: dict[str, Any] = {
        "actions": actions,
        "tenants": tenant_rows(report),
        "nodes": report.nodes,
        "findings": report.triage and report.triage.findings,
        "rightsizing": report.rightsizing and report.rightsizing.recommendations,
        "cost": _cost_rows(report),
        "autoscaling": report.autoscaling and report.autoscaling.autoscalers,
        "moves": report.placement and report.placement.moves,
    }
    return {f"{name}.csv": None if rows is None else as_csv(_COLUMNS[name], rows) for name, rows in sections.items()}


def header_of(file_name: str) -> str:
    return as_csv(_COLUMNS[file_name.removesuffix(".csv")], ())


def as_csv(columns: str, rows: Iterable[Any]) -> str:
    paths = [
        path
        for column in columns.split()
        for path in ([(column[:-2], key) for key in KEYS] if column.endswith(".*") else [(column,)])
    ]
    plain = msgspec.to_builtins(list(rows), builtin_types=[Decimal])
    return to_csv(["_".join(path) for path in paths], ([_cell(row, *path) for path in paths] for row in plain))


def _cell(row: Mapping[str, Any], column: str, key: str | None = None) -> Any:
    return (row.get(column) or {}).get(key) if key else row.get(column)


def _cost_rows(report: Report) -> list[dict[str, Any]] | None:
    if not (cost := report.cost):
        return None
    rows = [{"part": "tenant", "tenant": one.tenant, "owner": one.owner, "cost": one.cost} for one in cost.tenants]
    rows += [{"part": part, "cost": getattr(cost, part)} for part in ("idle", "shared", "unallocated")]
    return [{**row, "currency": cost.currency} for row in rows]
