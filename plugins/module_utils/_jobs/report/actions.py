"""The things to do now, drawn from all sections and ordered by urgency."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from ..._model.libraries import Record
from ..._model.quantity import approximately, format_quantity
from ..._model.text import counted, some
from ..._rules.sizing.recommend import Recommendation, worth
from .gather import Report

URGENCIES = ("down", "degraded", "at_risk", "saving")
FIRST_CARDS = 6
HIGH_OVERCOMMIT = 1.25
_NAMES = {"cpu_m": "CPU", "memory_bytes": "memory"}
_WORTH_A_CHANGE = {"cpu_m": 250, "memory_bytes": 0}
_AUTOSCALER_STEPS = {
    "no_request": "Give every container a request, or scale on one container with a ContainerResource metric.",
    "ambiguous_selector": "Leave one autoscaler for these pods.",
    "no_target": "Correct its scaleTargetRef, or delete it.",
    "at_maximum": "Raise maxReplicas.",
}


class Action(Record, frozen=True):
    """`tenant` is None for the platform team's own."""

    tenant: str | None
    urgency: str
    section: str
    what: str
    why: str
    step: str


def actions_of(report: Report) -> list[Action]:
    found = [*_findings(report), *_capacity(report), *_autoscalers(report), *_sizes(report), *_moves(report)]
    return sorted(found, key=lambda action: URGENCIES.index(action.urgency))


def by_tenant(actions: list[Action]) -> list[tuple[str | None, list[Action]]]:
    """The tenant with the most urgent action comes first. The platform team is always among the first few."""
    groups: dict[str | None, list[Action]] = defaultdict(list)
    for action in actions:
        groups[action.tenant].append(action)
    order = list(groups)
    if None in order[FIRST_CARDS:]:
        order.remove(None)
        order.insert(FIRST_CARDS - 1, None)
    return [(tenant, groups[tenant]) for tenant in order]


def shown_amount(key: str, value: float) -> str:
    """To read at a glance: 2.5, 250m, 1.5Gi."""
    if key != "cpu_m":
        return approximately("memory", round(value) * 1000)
    if 0 < abs(value) < 1000:
        return f"{value:.0f}m"
    return f"{value / 1000:,.{0 if abs(value) >= 100_000 else 1}f}".removesuffix(".0")


def exact_amount(key: str, value: int) -> str:
    """For a number that people will copy into a manifest."""
    return format_quantity("cpu", value) if key == "cpu_m" else format_quantity("memory", value * 1000)


def _findings(report: Report) -> Iterator[Action]:
    for one in report.triage.findings if report.triage else ():
        steps = [*(remedy.summary for remedy in one.remedies), *one.owner_changes]
        what = f"{one.namespace}/{one.name}: {one.ready} of {counted(one.wanted, 'pod')} ready"
        yield Action(one.tenant, one.severity, "findings", what, one.detail, steps[0] if steps else "")


def _capacity(report: Report) -> Iterator[Action]:
    if not (capacity := report.capacity):
        return
    if (loss := capacity["node_loss"]) and loss["stranded"] and capacity["nodes"] > 1:
        stranded = [f"{pod['namespace']}/{pod['pod']}" for pod in loss["stranded"]]
        why = f"Without {loss['node']}, there is no place for {counted(len(stranded), 'pod')}: {some(stranded, 2)}."
        yield Action(None, "at_risk", "capacity", "No room to lose the largest node", why, "Add a node, or free room.")
    ratios = {"CPU": capacity["overcommit"]["cpu"], "memory": capacity["overcommit"]["memory"]}
    if high := [f"{ratio:.2f} times the {name}" for name, ratio in ratios.items() if (ratio or 0) > HIGH_OVERCOMMIT]:
        why = f"Quotas promise {' and '.join(high)} of the current nodes."
        yield Action(None, "at_risk", "capacity", "Quotas are overcommitted", why, "Lower unused quotas, or add nodes.")


def _autoscalers(report: Report) -> Iterator[Action]:
    if not report.autoscaling:
        return
    short = set()
    for one in report.autoscaling.autoscalers:
        name = f"{one.namespace}/{one.name}"
        for warning in one.warnings:
            if step := _AUTOSCALER_STEPS.get(warning.cause):
                yield Action(one.tenant, "at_risk", "autoscaling", f"Check the autoscaler {name}", warning.detail, step)
        if one.reachable_replicas is not None and one.reachable_replicas < one.max_replicas:
            short.add(one.tenant)
            what = f"{name} can scale to {one.reachable_replicas} of {one.max_replicas} replicas"
            yield Action(one.tenant, "at_risk", "autoscaling", what, one.limit_detail, _more_room(one.limited_by))
    for tenant in report.autoscaling.tenants:
        if tenant.can_peak_together is False and tenant.tenant not in short:
            what = f"Its {tenant.autoscalers} autoscalers cannot peak together"
            yield Action(tenant.tenant, "at_risk", "autoscaling", what, tenant.detail, _more_room(tenant.limited_by))


def _more_room(limited_by: str | None) -> str:
    steps = {
        "quota": "Raise the quota before the next peak.",
        "cluster": "Make room on the nodes before the next peak.",
    }
    return steps.get(limited_by or "", "")


def _sizes(report: Report) -> Iterator[Action]:
    """One for each tenant and direction, the largest change first."""
    groups: dict[tuple[str, str], list[Recommendation]] = defaultdict(list)
    for one in report.rightsizing.recommendations if report.rightsizing else ():
        if one.verdict == "too_low" or (one.verdict == "too_high" and not one.blocked_by):
            groups[one.tenant, one.verdict].append(one)
    for (tenant, verdict), own in sorted(groups.items(), key=lambda group: -abs(worth(_saving(group[1])))):
        first, saving = max(own, key=lambda one: abs(worth(one.saving))), _saving(own)
        where = f"{first.namespace}/{first.workload}" if len(own) == 1 else counted(len(own), "container")
        if verdict == "too_low":
            what = f"Requests are too low in {where}"
            yield Action(tenant, "at_risk", "rightsizing", what, first.reason, _resize(first))
        elif worth(saving) >= worth(_WORTH_A_CHANGE):
            freed = " and ".join(f"{shown_amount(key, it)} {_NAMES[key]}" for key, it in saving.items() if it > 0)
            yield Action(tenant, "saving", "rightsizing", f"Free {freed} in {where}", first.reason, _resize(first))


def _saving(recommendations: list[Recommendation]) -> dict[str, int]:
    return {key: sum((one.saving or {}).get(key, 0) for one in recommendations) for key in _NAMES}


def _resize(one: Recommendation) -> str:
    wanted = {"cpu_m": one.cpu_m, "memory_bytes": one.memory_bytes}
    sizes = " and ".join(f"{exact_amount(key, value)} {_NAMES[key]}" for key, value in wanted.items() if value)
    obstacle = f" As things are, that is blocked by: {one.blocked_by.replace('_', ' ')}." if one.blocked_by else ""
    return f"Request {sizes} for {one.container} in {one.namespace}/{one.workload}.{obstacle}"


def _moves(report: Report) -> Iterator[Action]:
    moves = report.placement.moves if report.placement else ()
    for tenant, count in Counter(move.tenant for move in moves).items():
        why = next(move.detail for move in moves if move.tenant == tenant)
        what = f"{counted(count, 'pod')} would be better placed elsewhere"
        yield Action(
            tenant, "at_risk", "placement", what, why, "Review the plan of the playbook headroom.k8s.rebalance."
        )
