"""A success-ratio objective, and the rules that record it and alert on a threshold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from ..._model.libraries import Record
from .promql import duration
from .selectors import Selector

Rule = dict[str, Any]
Group = dict[str, Any]


class Slo(Record, frozen=True, kw_only=True):
    """Two of `total`, `success` and `failure` select counters. Durations are in minutes."""

    group: str
    objective: Decimal  # a fraction of 1
    total: Selector | None = None
    success: Selector | None = None
    failure: Selector | None = None
    by: tuple[str, ...] = ()
    record: str  # each window is appended to it
    alert: str
    window: int = 5
    hold: int = 10
    period: int = 30 * 1440
    no_data_for: int | None = None
    severity: str = "critical"
    ticket_severity: str = "warning"
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}

    def record_for(self, window: int) -> str:
        return f"{self.record}{duration(window)}"

    @property
    def no_data_alert(self) -> str:
        return f"{self.alert}NoData"


def plain_number(number: Decimal) -> str:
    return f"{number.normalize():f}"


def alert_rule(name: str, expr: str, hold: int, labels: dict[str, str], annotations: dict[str, str]) -> Rule:
    return {"alert": name, "expr": expr, "for": duration(hold), "labels": {**labels}, "annotations": {**annotations}}


def threshold_group(slo: Slo) -> Group:
    expr = f"{slo.record_for(slo.window)} < {plain_number(slo.objective)}"
    alert = alert_rule(slo.alert, expr, slo.hold, {"severity": slo.severity, **slo.labels}, slo.annotations)
    return slo_group(slo, [slo.window], [alert])


def slo_group(slo: Slo, windows: Iterable[int], alerts: Sequence[Rule]) -> Group:
    """Records come first, so that the alerts see the same evaluation's values."""
    records = [{"record": slo.record_for(window), "expr": _ratio(slo, window)} for window in windows]
    return {"name": slo.group, "interval": "1m", "rules": [*records, *alerts, *_no_data_alerts(slo)]}


def _ratio(slo: Slo, window: int) -> str:
    """0 with failures only, 1 with successes only, and no series without traffic."""
    add = f"sum by ({', '.join(slo.by)}) " if slo.by else "sum"
    total, good, bad = (f"{add}(rate({part}[{duration(window)}]))" for part in (slo.total, slo.success, slo.failure))
    if not slo.total:
        return f"({good} or 0 * {bad}) / (({good} + {bad} or {good} or {bad}) > 0)"
    if slo.success:
        return f"({good} or 0 * {total}) / ({total} > 0)"
    return f"1 - ({bad} or 0 * {total}) / ({total} > 0)"


def _no_data_alerts(slo: Slo) -> list[Rule]:
    if slo.no_data_for is None:
        return []
    expr = f"absent({slo.total})" if slo.total else f"absent({slo.success}) and on () absent({slo.failure})"
    annotations = {**slo.annotations, "summary": f"The counters of {slo.group} are missing, so its alerts cannot fire"}
    labels = {"severity": slo.ticket_severity, **slo.labels}
    return [alert_rule(slo.no_data_alert, expr, slo.no_data_for, labels, annotations)]
