"""From what a user declares to rule groups, each with its scenarios."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from ..._model.errors import InputError
from ..._model.libraries import Record
from .burn_rate import burn_rate_group
from .burn_rate_tests import burn_rate_suites
from .objective import Group, Slo, plain_number, threshold_group
from .promql import LABEL_NAME, METRIC_NAME, duration, seconds_of
from .scenario import Suite
from .selectors import parse_matchers, parse_selector
from .tenant_alerts import TenantAlerts, tenant_group
from .tenant_tests import tenant_suite
from .threshold_tests import threshold_suite

MAX_SLOS = 200
_GROUP_NAME = "[a-zA-Z][a-zA-Z0-9_.-]{0,99}"
_DAY = 1440


class GeneratedGroup(Record, frozen=True):
    group: Group
    suites: Sequence[Suite]


def declared_groups(
    slos: Sequence[Mapping[str, Any]], tenant_settings: Mapping[str, Any] | None, tenant_label: str
) -> list[GeneratedGroup]:
    if len(slos) > MAX_SLOS:
        raise InputError(f"There are {len(slos)} SLOs; the limit for one rule file is {MAX_SLOS}.")
    groups = []
    try:
        for declared in slos:
            subject = f"SLO {declared['name'][:80]!r}"
            groups.append(_slo_group(declared))
        if tenant_settings is not None:
            subject = "Tenant alerts"
            alerts = _tenant_alerts(tenant_settings, tenant_label)
            groups.append(GeneratedGroup(tenant_group(alerts), [tenant_suite(alerts)]))
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error
    if not groups:
        raise InputError("There is nothing to generate. Declare an SLO, or turn on the tenant alerts.")
    _refuse_shared_names([tested.group for tested in groups])
    return groups


def _slo_group(declared: Mapping[str, Any]) -> GeneratedGroup:
    by_threshold = declared["alerting"] == "threshold"
    for option in ("period",) if by_threshold else ("window",):
        if declared[option]:
            raise InputError(f"`{option}` has no meaning with `alerting: {declared['alerting']}`.")
    slo = _slo(declared, by_threshold)
    if by_threshold:
        return GeneratedGroup(threshold_group(slo), [threshold_suite(slo)])
    if slo.severity == slo.ticket_severity:
        raise InputError("`severity` and `ticket_severity` must differ, since they tell the two alerts apart.")
    return GeneratedGroup(burn_rate_group(slo), burn_rate_suites(slo))


def _slo(declared: Mapping[str, Any], by_threshold: bool) -> Slo:
    name = _named("name", declared["name"], _GROUP_NAME)
    words = re.findall("[a-zA-Z0-9]+", name)
    selectors = {key: parse_selector(declared[key]) for key in ("total", "success", "failure") if declared[key]}
    if len(selectors) != 2:
        raise InputError("Give exactly two of `total`, `success` and `failure`.")
    objective = _percentage("objective", declared["objective"], Decimal("99.999"))
    window = _minutes("window", declared["window"] or "5m", 2, 60)
    hold = _minutes("for", declared["for"] or ("10m" if by_threshold else "2m"), 0, 120)
    percent = plain_number(objective * 100)
    trouble = f"has a success ratio below {percent}%" if by_threshold else f"is spending its {percent}% budget too fast"
    alert = "".join(word[0].upper() + word[1:] for word in words) + ("Failing" if by_threshold else "BudgetBurn")
    record = _named("record", declared["record"] or f"{'_'.join(words)}:success:ratio", METRIC_NAME)
    return Slo(
        group=_named("group", declared["group"] or name, _GROUP_NAME),
        objective=objective,
        **selectors,
        by=tuple(_label_name("by", label) for label in declared["by"]),
        record=record.removesuffix(duration(window)) if by_threshold else record,
        alert=_named("alert", declared["alert"] or alert, METRIC_NAME),
        window=window,
        hold=hold,
        period=_minutes("period", declared["period"] or "30d", 7 * _DAY, 92 * _DAY),
        no_data_for=_minutes("no_data_for", declared["no_data_for"], 1, _DAY) if declared["no_data_for"] else None,
        severity=declared["severity"],
        ticket_severity=declared["ticket_severity"],
        labels=_labels(declared["labels"], taken=declared["by"]),
        annotations={"summary": declared["summary"] or f"{name} {trouble}", **_runbook(declared)},
    )


def _tenant_alerts(settings: Mapping[str, Any], tenant_label: str) -> TenantAlerts:
    if not 0.1 <= settings["overcommit"] <= 20:
        raise InputError(f"`overcommit` is {settings['overcommit']}; give a ratio from 0.1 to 20, such as 1.25.")
    own_labels = ("namespace", "pod", "tenant", "node", "resource", "resourcequota")
    matchers = parse_matchers(settings["selector"].strip().removeprefix("{").removesuffix("}"))
    for matcher in matchers:
        if matcher.label in (*own_labels, "type", "phase"):
            raise InputError(f"`selector` picks the kube-state-metrics to read, and cannot match on `{matcher.label}`.")
    return TenantAlerts(
        tenant_label=tenant_label,
        quota_share=_percentage("quota_percent", settings["quota_percent"], Decimal(100)),
        overcommit=Decimal(str(settings["overcommit"])),
        hold=_minutes("for", settings["for"], 0, _DAY),
        pending_for=_minutes("pending_for", settings["pending_for"], 2, _DAY),
        matchers=matchers,
        labels={"severity": settings["severity"], **_labels(settings["labels"], taken=own_labels)},
        annotations=_runbook(settings),
    )


def _named(option: str, name: str, pattern: str) -> str:
    if not re.fullmatch(pattern, name):
        raise InputError(f"`{option}` is {name[:80]!r}, which does not match {pattern}.")
    return name


def _label_name(option: str, name: str) -> str:
    if name in ("severity", "alertname", "alertstate") or name.startswith("__"):
        raise InputError(f"`{option}` cannot hold `{name}`, which is set otherwise.")
    return _named(option, name, LABEL_NAME)


def _labels(labels: Mapping[str, Any], taken: Sequence[str]) -> dict[str, str]:
    for name, value in labels.items():
        if name in taken:
            raise InputError(f"`labels` cannot hold `{name}`, which tells the alerts apart.")
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise InputError(f"The label `{name}` is {value!r}; write it as text in quotes.")
    return {_label_name("labels", name): str(value) for name, value in labels.items()}


def _runbook(declared: Mapping[str, Any]) -> dict[str, str]:
    return {"runbook_url": declared["runbook_url"]} if declared["runbook_url"] else {}


def _percentage(option: str, given: object, most: Decimal) -> Decimal:
    """As a fraction. 0.999 is refused, since it may be meant as a fraction already."""
    match = re.fullmatch(r"(\d{1,3}(?:[.,]\d{1,6})?) ?%?", str(given).strip())
    if not match or not 1 < (percent := Decimal(match[1].replace(",", "."))) <= most:
        raise InputError(f"`{option}` is {given!r}; give a percentage above 1 and up to {most}, such as 99.9.")
    return percent / 100


def _minutes(option: str, given: str, least: int, most: int) -> int:
    seconds = seconds_of(given.strip())
    if seconds is None or seconds % 60 or not least * 60 <= seconds <= most * 60:
        raise InputError(
            f"`{option}` is {given!r}; give whole minutes with a unit, from {duration(least)} to {duration(most)}."
        )
    return int(seconds // 60)


def _refuse_shared_names(groups: Sequence[Group]) -> None:
    names = Counter(("group", group["name"]) for group in groups)
    for group in groups:
        names.update({(key, rule[key]) for rule in group["rules"] for key in ("record", "alert") if key in rule})
    for (key, name), count in sorted(names.items()):
        if count > 1:
            raise InputError(f"Two SLOs would have the {key} {name}. Give one another `name` or `{key}`.")
