"""A success-ratio objective, and the rules that watch it."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

from ..._model.libraries import Record
from .promql import duration

Rule = dict[str, Any]
Group = dict[str, Any]


class Slo(Record, frozen=True, kw_only=True):
    """`total`, and one of `success` and `failure`, select counters. Durations are in minutes."""

    group: str
    objective: Decimal  # a fraction of 1
    total: str
    success: str | None = None
    failure: str | None = None
    record: str  # each window is appended to it
    alert: str
    window: int = 5
    hold: int = 10
    severity: str = "critical"
    annotations: dict[str, str] = {}

    def record_for(self, window: int) -> str:
        return f"{self.record}{duration(window)}"


def ratio_rule(slo: Slo, window: int) -> Rule:
    """0 with failures only, 1 with successes only, and no series without traffic."""
    total, part = (f"sum(rate({selector}[{duration(window)}]))" for selector in (slo.total, slo.success or slo.failure))
    share = f"({part} or 0 * {total}) / ({total} > 0)"
    return {"record": slo.record_for(window), "expr": share if slo.success else f"1 - {share}"}


def threshold_group(slo: Slo) -> Group:
    alert = {
        "alert": slo.alert,
        "expr": f"{slo.record_for(slo.window)} < {slo.objective.normalize():f}",
        "for": duration(slo.hold),
        "labels": {"severity": slo.severity},
        "annotations": dict(slo.annotations),
    }
    return {"name": slo.group, "interval": "1m", "rules": [ratio_rule(slo, slo.window), alert]}
