"""A scenario: input series in virtual time, and what the rules must show at each minute."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ..._model.libraries import Record
from .promql import quoted

MILLION = 1_000_000


class Check(Record, frozen=True):
    """`query` gives `expected` at that minute, or no series when that is None."""

    minute: int
    subject: str
    query: str
    expected: int | None
    is_alert: bool

    def describe(self, value: float | None) -> str:
        if not self.is_alert:
            return f"{self.subject} " + ("has no series" if value is None else f"is {value / MILLION:g}")
        times = f" {value:g} times" if value and value > 1 else ""
        return f"{self.subject} " + ("does not fire" if value is None else f"fires{times}")


class Scenario(Record, frozen=True):
    """Each series has one value a step, or None for no sample."""

    name: str
    series: dict[str, Sequence[float | None]]
    checks: Sequence[Check]
    hint: str = ""


class Suite(Record, frozen=True):
    """Scenarios whose rules are evaluated every `step` minutes."""

    step: int
    scenarios: Sequence[Scenario]


def alert_check(minute: int, alert: str, firing: int, **labels: str) -> Check:
    matchers = "".join(f",{name}={quoted(value)}" for name, value in labels.items())
    query = f'count(ALERTS{{alertname={quoted(alert)},alertstate="firing"{matchers}}})'
    subject = f"{alert} ({', '.join(labels.values())})" if labels else alert
    return Check(minute, subject, query, int(firing) or None, is_alert=True)


def alert_edges(alert: str, fires: Sequence[bool], step: int = 1, **labels: str) -> list[Check]:
    """Checks on both sides of each change, and at the end."""
    return [
        alert_check(index * step, alert, now, **labels)
        for index, now in enumerate(fires)
        if index == len(fires) - 1 or len(set(fires[max(index - 1, 0) : index + 2])) > 1
    ]


def ratio_checks(minute: int, record: str, ratio: Fraction | None) -> list[Check]:
    """In whole millionths, since promtool compares floats exactly. None where rounding could go either way."""
    if ratio is not None and abs(ratio * MILLION % 1 - Fraction(1, 2)) < Fraction(1, 1000):
        return []
    expected = None if ratio is None else round(ratio * MILLION)
    return [Check(minute, record, f"round(1e6 * sum({record}))", expected, is_alert=False)]


def test_document(suite: Suite, rule_file: str) -> dict[str, Any]:
    """The input of `promtool test rules`."""
    return {
        "rule_files": [rule_file],
        "evaluation_interval": f"{suite.step}m",
        "tests": [_test(number, scenario, suite.step) for number, scenario in enumerate(suite.scenarios)],
    }


def _test(number: int, scenario: Scenario, step: int) -> dict[str, Any]:
    # Samples fall halfway between evaluations: a range includes its left edge in Prometheus 2, and not in 3.
    return {
        "name": scenario.name,
        "interval": f"{step * 30}s",
        "input_series": [
            {"series": series, "values": " ".join(f"_ {'_' if value is None else value}" for value in values)}
            for series, values in scenario.series.items()
        ],
        "promql_expr_test": [
            {
                # promtool 2 reports the expression of a failed check, but not the name of its test.
                "expr": f"{check.query} # check {number}.{index}",
                "eval_time": f"{check.minute}m",
                "exp_samples": [] if check.expected is None else [{"labels": "{}", "value": check.expected}],
            }
            for index, check in enumerate(scenario.checks)
        ],
    }
