"""Writing one cluster's report, and the small summary that goes back to Ansible."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._io.files import write_atomic
from ..._model.errors import HeadroomError
from ..._model.libraries import msgspec
from ..._model.text import counted, printable, table
from .actions import FIRST_CARDS, Action, actions_of, by_tenant
from .gather import Report
from .page import render
from .page_template import REPORT
from .tables import KEYS, csv_files, header_of, tenant_rows

FORMAT = 1
PAGE = "report.html"
FIRST_ACTIONS = 5
COLOURS = 8


def write_report(report: Report, folder: Path, *, check_mode: bool) -> dict[str, Any]:
    actions, tenants = actions_of(report), tenant_rows(report)
    summary, tables = _summary(report, actions, tenants), csv_files(report, actions)
    document = {"format": FORMAT, "summary": summary, "actions": actions, **msgspec.structs.asdict(report)}
    page = render(
        REPORT,
        **msgspec.structs.asdict(report),
        summary=summary,
        groups=by_tenant(actions),
        best_saving=next((action for action in actions if action.urgency == "saving"), None),
        first_cards=FIRST_CARDS,
        tenants=tenants,
        owners={row["tenant"]: row["owner"] for row in tenants},
        colours=_colours(report),
        bands=Counter(min(int(node.fullest * 10), 9) for node in report.nodes or ()),
    )
    files: dict[str, str | bytes] = {name: text for name, text in tables.items() if text}
    files |= {"report.json": as_json(document), PAGE: page}
    changed = write_files(folder, files, check_mode)
    changed |= sum(_remove_stale(folder / name, check_mode) for name, text in tables.items() if text is None) > 0
    changed |= bool(report.rightsizing and report.rightsizing.changed)
    paths = {"html": folder / PAGE, "json": folder / "report.json", "files": [folder / name for name in files]}
    return {"changed": changed, **paths, "summary": summary, "lines": _lines(report, actions, folder)}


def as_json(document: object) -> bytes:
    encoder = msgspec.json.Encoder(enc_hook=os.fspath, decimal_format="number")
    return msgspec.json.format(encoder.encode(document), indent=1) + b"\n"


def write_files(folder: Path, files: Mapping[str, str | bytes], check_mode: bool) -> bool:
    return sum(write_atomic(folder / name, content, check_mode=check_mode) for name, content in files.items()) > 0


def _remove_stale(path: Path, check_mode: bool) -> bool:
    """An earlier run's table would pass for this run's. A user's file of that name has another header."""
    header = header_of(path.name).encode()
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            stale = file.read(len(header)) == header
        if stale and not check_mode:
            path.unlink()
    except OSError as error:
        raise HeadroomError(f"Cannot remove the outdated {path}: {error.strerror}.") from error
    return stale


def _colours(report: Report) -> dict[str, int]:
    """For the tenants that hold most of the fullest nodes."""
    held: Counter[str] = Counter()
    for node in (report.nodes or [])[:12]:
        held.update({tenant: amount["cpu_m"] for tenant, amount in node.tenants.items()})
    return {tenant: number for number, (tenant, _) in enumerate(held.most_common(COLOURS))}


def _summary(report: Report, actions: Sequence[Action], tenants: Sequence[Any]) -> dict[str, Any]:
    capacity, triage, cost = report.capacity or {}, report.triage, report.cost
    sizes = report.rightsizing
    unseen = triage and not triage.findings and not triage.summary.complete
    measured = list(report.use.tenants.values()) if report.use else []
    used = {key: sum(one[key] for one in measured if key in one) for key in KEYS if any(key in one for one in measured)}
    return {
        "title": report.title,
        "simulated": report.simulated,
        "taken_at": report.taken_at,
        "tenants": len(tenants),
        **{key: capacity.get(key) for key in ("nodes", "allocatable", "promised", "requested", "overcommit")},
        "unbounded_tenants": len(capacity["unbounded_tenants"]) if capacity else None,
        "used": used or None,
        "findings": None if unseen else triage and triage.summary.findings,
        "all_clear": bool(triage and triage.summary.all_clear),
        "saving": sizes.saving if sizes and any(one.saving for one in sizes.recommendations) else None,
        "cost": cost and {"total": cost.total, "idle": cost.idle, "currency": cost.currency},
        "actions": len(actions),
        "first_actions": actions[:FIRST_ACTIONS],
        "left_out": report.left_out,
    }


def _lines(report: Report, actions: Sequence[Action], folder: Path) -> list[str]:
    rows = [(one.urgency.replace("_", " "), one.tenant or "(platform)", one.what) for one in actions[:FIRST_ACTIONS]]
    lines = [
        f"{report.title}{' (simulated)' if report.simulated else ''}: {counted(len(actions), 'thing')} to do",
        *(table(("URGENCY", "TENANT", "WHAT"), rows) if rows else ()),
        *(f"Left out: {name}. {why}" for name, why in report.left_out.items()),
        f"Page: {folder / PAGE}",
    ]
    return list(map(printable, lines))
