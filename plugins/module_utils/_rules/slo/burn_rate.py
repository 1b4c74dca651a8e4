"""Alerts on how fast an error budget is being spent, each over a long and a short window."""

from __future__ import annotations

from decimal import Decimal

from ..._model.errors import InputError
from ..._model.libraries import Record
from .objective import Group, Rule, Slo, alert_rule, plain_number, slo_group
from .promql import duration

# Whether it pages, the percentage of the period's budget, and the long and the short window in minutes.
_WINDOWS = ((True, 2, 60, 5), (True, 5, 360, 30), (False, 10, 1440, 120), (False, 10, 4320, 360))


class Burn(Record, frozen=True):
    """Met when the success ratio is under `below` in both windows."""

    pages: bool
    long: int
    short: int
    factor: Decimal
    below: Decimal


def burns(slo: Slo) -> list[Burn]:
    """Leaves out the speeds that not even a total outage reaches."""
    found = []
    for pages, percent, long, short in _WINDOWS:
        # Below a factor of 1 the objective is being met.
        factor = max(round(Decimal(percent * slo.period) / (100 * long), 4), Decimal(1))
        if (below := 1 - factor * (1 - slo.objective)) > 0:
            found.append(Burn(pages, long, short, factor, below))
    if not any(burn.pages for burn in found):
        raise InputError(
            f"At {plain_number(slo.objective * 100)}% over {duration(slo.period)}, not even a total outage spends the"
            " budget fast enough to page. Use `alerting: threshold`, or a shorter period."
        )
    return found


def burn_windows(slo: Slo) -> list[int]:
    return sorted({window for burn in burns(slo) for window in (burn.long, burn.short)})


def burn_rate_group(slo: Slo) -> Group:
    return slo_group(slo, burn_windows(slo), [_alert(slo, pages=True), _alert(slo, pages=False)])


def _alert(slo: Slo, *, pages: bool) -> Rule:
    own = [burn for burn in burns(slo) if burn.pages == pages]
    expr = " or ".join(
        f"({slo.record_for(burn.long)} < {plain_number(burn.below)}"
        f" and {slo.record_for(burn.short)} < {plain_number(burn.below)})"
        for burn in own
    )
    speeds = " or ".join(f"{plain_number(burn.factor)} over {duration(burn.long)}" for burn in own)
    description = f"The burn rate is above {speeds}. At 1, the error budget lasts {duration(slo.period)}."
    labels = {"severity": slo.severity if pages else slo.ticket_severity, **slo.labels}
    return alert_rule(slo.alert, expr, slo.hold, labels, {**slo.annotations, "description": description})
