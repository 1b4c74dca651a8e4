"""Scenarios for burn-rate alerts. Longer windows are run in longer steps."""

from __future__ import annotations

from fractions import Fraction

from ..._model.quantity import ceil_div
from .burn_rate import Burn, burn_windows, burns
from .counters import instance_counters
from .objective import Slo
from .promql import duration
from .scenario import Check, Scenario, Suite, alert_edges, ratio_checks
from .threshold_tests import BUSY, failing_share, shared_scenarios
from .traffic import Phase, Traffic, firing

# By short window. A step divides every window that holds two of its samples.
_STEPS = {5: 1, 30: 10, 120: 30, 360: 120}


def burn_rate_suites(slo: Slo) -> list[Suite]:
    long = slo.hold + 10
    budget = 1 - Fraction(slo.objective)
    minutes = {
        "success only": Traffic([Phase(long, 1, 0)]),
        "failure only": Traffic([Phase(long, 0, 1)]),
        "no traffic": Traffic([Phase(3, BUSY, 0), Phase(long, 0, 0)]),
        "no observations": Traffic(steps=long),
        "a counter reset": Traffic(
            [Phase(5, BUSY, 0), Phase(long, BUSY, 0, restart=True)], [failing_share(5 + long, budget)]
        ),
        "uneven instances": Traffic([Phase(long, BUSY, 0)], [Phase(long, 1, 2)]),
    }
    suites = {1: _scenarios(slo, minutes, 1) + shared_scenarios(slo, slo.hold)}
    for burn in burns(slo):
        step = _STEPS[burn.short]
        suites.setdefault(step, []).extend(_scenarios(slo, _stories(burn, slo.hold, step), step))
    return [Suite(step, scenarios) for step, scenarios in suites.items()]


def _stories(burn: Burn, hold: int, step: int) -> dict[str, Traffic]:
    allowed = 1 - Fraction(burn.below)
    long, short, wait = burn.long // step, burn.short // step, ceil_div(hold, step) + 3
    name = f"the {duration(burn.long)} limit"
    # A healthy rush keeps every longer window clear, so that this limit alone decides.
    rush = Phase(2, 10_000 * BUSY, 0)
    # The alert must wait until the long window's allowance is spent, and then clear by the short window.
    incident = failing_share(long + wait if allowed > Fraction(2, 5) else long // 2 + wait, allowed * Fraction(23, 10))
    return {
        f"just within {name}": Traffic([rush, failing_share(long + wait, allowed * Fraction(98, 100))]),
        f"just past {name}": Traffic([rush, failing_share(long + wait, allowed * Fraction(102, 100))]),
        f"calm, an incident past {name}, recovery": Traffic(
            [rush, Phase(long, BUSY, 0), incident, Phase(short, BUSY, 0)]
        ),
    }


def _scenarios(slo: Slo, stories: dict[str, Traffic], step: int) -> list[Scenario]:
    counters = instance_counters(slo)
    return [Scenario(name, traffic.series(counters), _checks(slo, traffic, step)) for name, traffic in stories.items()]


def _checks(slo: Slo, traffic: Traffic, step: int) -> list[Check]:
    def is_met(burn: Burn, now: int) -> bool:
        return all(traffic.is_below(now, window // step, Fraction(burn.below)) for window in (burn.long, burn.short))

    checks = []
    for pages, severity in ((True, slo.severity), (False, slo.ticket_severity)):
        own = [burn for burn in burns(slo) if burn.pages == pages]
        met = (any(is_met(burn, now) for burn in own) for now in range(traffic.steps + 1))
        checks += alert_edges(slo.alert, firing(met, ceil_div(slo.hold, step)), step, severity=severity)
    for window in burn_windows(slo):
        ratio = traffic.ratio(traffic.steps, window // step)
        checks += ratio_checks(traffic.steps * step, slo.record_for(window), ratio)
    return sorted(checks, key=lambda check: check.minute)
