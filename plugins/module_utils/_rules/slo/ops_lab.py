"""The ops lab's rules: the reference answer, its 13 scenarios, and what no scenario can show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from ..._model.libraries import Record, msgspec
from .objective import Group, Rule, Slo, threshold_group
from .promql import seconds_of
from .scenario import Suite
from .selectors import Matcher, Selector
from .threshold_tests import threshold_suite

COUNTER = "platform_provision_requests_total"
GROUP, RECORD, ALERT = "platform-slo", "platform:provision_success:ratio5m", "PlatformProvisionFailing"


class Verdict(Record, frozen=True):
    name: str
    passed: bool
    expected: str
    observed: str
    hint: str


def _result(result: str) -> Selector:
    return Selector(COUNTER, (Matcher("result", "=", result),))


def _slo() -> Slo:
    return Slo(
        group=GROUP,
        objective=Decimal("0.95"),
        total=Selector(COUNTER),
        success=_result("success"),
        record=RECORD.removesuffix("5m"),
        alert=ALERT,
        annotations={
            "summary": "Fewer than 95% of provisioning requests have succeeded for 10 minutes",
            "runbook_url": "https://runbooks.example.org/platform-provision-failing",
        },
    )


def reference_groups() -> list[Group]:
    return [threshold_group(_slo())]


def lab_suite() -> Suite:
    # An answer may select the failures by name, so their series must have the lab's own label value.
    slo = msgspec.structs.replace(_slo(), total=None, failure=_result("failure"))
    # 19 and 1 would give 0.9500000000000001, and let `<=` pass.
    return threshold_suite(slo, at_threshold=(1140, 60))


def form_verdicts(groups: Sequence[Group]) -> Iterator[Verdict]:
    """For groups that `promtool check rules` has accepted."""
    group = next((group for group in groups if group["name"] == GROUP), None)
    names = ", ".join(str(group["name"]) for group in groups) or "no group"
    yield Verdict("rule group", group is not None, GROUP, names, f"Name the group {GROUP}.")
    if group is None:
        return
    interval = group.get("interval", "none")
    yield Verdict("interval", seconds_of(interval) == 60, "1m", str(interval), "Set `interval: 1m` on the group.")
    rules = group.get("rules") or []
    for key, name in (("record", RECORD), ("alert", ALERT)):
        found = [str(rule[key]) for rule in rules if key in rule]
        yield Verdict(f"{key} name", name in found, name, ", ".join(found) or "none", f"Add `{key}: {name}`.")
    if alert := next((rule for rule in rules if rule.get("alert") == ALERT), None):
        yield from _alert_verdicts(alert, group)


def _alert_verdicts(alert: Rule, group: Group) -> Iterator[Verdict]:
    wait = alert.get("for", "none")
    yield Verdict("alert wait", seconds_of(wait) == 600, "10m", str(wait), "Set `for: 10m` on the alert.")
    severity = str({**(group.get("labels") or {}), **(alert.get("labels") or {})}.get("severity", "none"))
    yield Verdict("severity", severity == "critical", "critical", severity, "Label the alert `severity: critical`.")
    annotations = alert.get("annotations") or {}
    summary, runbook = (str(annotations.get(key) or "").strip() for key in ("summary", "runbook_url"))
    placeholder = re.fullmatch(rf"(?i)\W*((todo|tbd|fixme|change ?me)\b.*|summary|{ALERT})?\W*", summary)
    yield Verdict(
        "summary",
        not placeholder and len(summary) >= 6,
        "words that say what is wrong",
        summary or "none",
        "Add a `summary` annotation that the person on call can act on.",
    )
    yield Verdict(
        "runbook",
        bool(re.match(r"(?i)[a-z][a-z0-9+.-]*://\S|\{\{", runbook)),
        "an address",
        runbook or "none",
        "Add a `runbook_url` annotation, such as https://runbooks.example.org/provisioning.",
    )
