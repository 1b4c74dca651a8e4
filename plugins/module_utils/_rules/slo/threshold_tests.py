"""The scenarios that tell a right threshold alert from the usual wrong ones."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from .counters import counters_apart, instance_counters
from .objective import Slo
from .scenario import Check, Scenario, Suite, alert_check, alert_edges, ratio_checks
from .traffic import Phase, Traffic, firing

Story = tuple[str, str, Traffic]  # name, hint, traffic

# Primes, so that no mix of healthy and failing minutes lands exactly on a round threshold.
BUSY, FAILING = 10_000_019, 9_000_011


def failing_share(steps: int, share: Fraction, *, restart: bool = False) -> Phase:
    bad = min(round(BUSY * share), BUSY)
    return Phase(steps, BUSY - bad, bad, restart)


def threshold_suite(slo: Slo, *, at_threshold: tuple[int, int] | None = None) -> Suite:
    """`at_threshold` are successes and failures a minute whose ratio is the objective even in floats."""
    stories = _stories(slo.window, slo.hold, 1 - Fraction(slo.objective), at_threshold)
    counters = instance_counters(slo)
    scenarios = [
        Scenario(name, traffic.series(counters), _checks(slo, traffic), hint) for name, hint, traffic in stories
    ]
    return Suite(1, scenarios + shared_scenarios(slo, slo.hold))


def shared_scenarios(slo: Slo, hold: int) -> list[Scenario]:
    """What `no_data_for` and `by` promise, under either kind of alert."""
    scenarios = []
    if slo.no_data_for is not None:
        steps = slo.no_data_for + 2
        for name, traffic in {"missing": Traffic(steps=steps), "present": Traffic([Phase(steps, 1, 0)])}.items():
            # Nothing has been sampled at minute 0.
            fires = firing((name == "missing" or not minute for minute in range(steps + 1)), slo.no_data_for)
            checks = alert_edges(slo.no_data_alert, fires)
            scenarios.append(Scenario(f"the counters are {name}", traffic.series(instance_counters(slo)), checks))
    if apart := counters_apart(slo):
        traffic = Traffic([Phase(hold + 3, BUSY, 0)], [Phase(hold + 3, 0, 1)])
        checks = [alert_check(hold + 3, slo.alert, 1, severity=slo.severity)]
        scenarios.append(Scenario(f"one {slo.by[0]} fails beside a healthy one", traffic.series(apart), checks))
    return scenarios


def _checks(slo: Slo, traffic: Traffic) -> list[Check]:
    minutes = range(traffic.steps + 1)
    fires = firing((traffic.is_below(minute, slo.window, Fraction(slo.objective)) for minute in minutes), slo.hold)
    checks = []
    for minute in minutes[1:]:
        checks += ratio_checks(minute, slo.record_for(slo.window), traffic.ratio(minute, slo.window))
        checks.append(alert_check(minute, slo.alert, fires[minute]))
    return checks


def _stories(window: int, hold: int, budget: Fraction, at_threshold: tuple[int, int] | None) -> Iterator[Story]:
    long, calm = window + hold + 3, window + 2

    def healthy(steps: int) -> Phase:
        return Phase(steps, BUSY, 0)

    def outage(steps: int) -> Phase:
        return Phase(steps, 0, FAILING)

    yield (
        "success only",
        "Successes alone give 1 and no alert, although there is no failure series. A `bool` comparison always fires.",
        Traffic([Phase(long, 1, 0)]),
    )
    yield (
        "failure only",
        "Without a success series the numerator is empty. Fill it with 0 where there is traffic.",
        Traffic([Phase(long, 0, 1)]),
    )
    yield (
        f"a healthy {float(100 - 20 * budget):g}%",
        "Divide the sum of the success rates by the sum of all rates.",
        Traffic([failing_share(long, budget / 5)]),
    )
    yield (
        f"{'exactly' if at_threshold else 'just above'} {float(100 - 100 * budget):g}%",
        "The alert is for less than the threshold, not for the threshold itself.",
        Traffic([Phase(long, *at_threshold) if at_threshold else failing_share(long, budget * Fraction(98, 100))]),
    )
    yield (
        "just below",
        "Any ratio below the threshold counts. Check the threshold and `for`, and put the record above the alert.",
        Traffic([failing_share(long, budget * Fraction(1002, 1000) + Fraction(1, BUSY))]),
    )
    yield (
        f"not yet {hold} minutes",
        f"The alert waits until the ratio has been low for {hold} minutes.",
        Traffic([healthy(calm), outage(max(hold, 1))]),
    )
    yield (
        "a short blip",
        f"The rates span {window} minutes, and a short outage must pass without an alert.",
        Traffic([healthy(calm), outage(1), healthy(long)]),
    )
    yield (
        "recovery",
        "The alert clears as soon as the ratio is back.",
        Traffic([outage(long), healthy(calm)]),
    )
    yield (
        "no traffic",
        "Counters that stand still give 0 / 0. Keep the denominator only where it is above 0.",
        Traffic([failing_share(calm, Fraction(1, 3)), Phase(long, 0, 0)]),
    )
    yield (
        "no observations",
        "No counters must give no series. `or vector(0)` turns missing data into an outage.",
        Traffic(steps=long),
    )
    yield (
        "a counter reset",
        "Take the rate of each series first, then the sum: only rate() knows what a restart looks like.",
        Traffic([healthy(calm), Phase(long, BUSY, 0, restart=True)], [failing_share(calm + long, budget)]),
    )
    yield (
        "uneven instances",
        "Sum the rates, then divide. A mean of ratios lets an idle instance weigh as much as a busy one.",
        Traffic([healthy(long)], [Phase(long, 1, 2)]),
    )
    yield (
        f"a relapse restarts the {hold} minutes",
        "A recovery resets the wait, so the second outage gets the whole of it again.",
        Traffic([outage(max(hold - window, 2)), healthy(window), outage(long)]),
    )
