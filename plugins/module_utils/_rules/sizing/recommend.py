"""One recommendation a container: its history, its setting, and what the cluster makes of the change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from ..._model.cluster import Cluster
from ..._model.libraries import Record
from ..._model.pods import Pod
from ..._model.policies import LimitRange
from ..._model.quantity import to_units
from ..._model.resources import Amount, Resources, amount, parse_resources, qos_class
from ..._model.usage import DAY, ContainerId, Day, History, one_a_day
from ..admission.admit import Admission
from ..ownership import git_manager
from ..rollout import rollout_bounds
from .autoscaling import HpaEffect, autoscaler_of, effect_on
from .checks import Checker, Obstacle, quantities
from .evidence import Backtest, Evidence, weigh
from .patches import patch_for, why_no_patch
from .proposal import Proposal, Setting, propose
from .workloads import Subject, Subjects

_NOTABLE_GROWTH = 0.01
_BYTES_WORTH_A_MILLICORE = 8 << 20  # at cloud list prices; only for the order


class Recommendation(Record, frozen=True):
    tenant: str
    namespace: str
    kind: str | None
    workload: str
    container: str
    cpu_m: int | None
    memory_bytes: int | None
    verdict: str
    reason: str
    current: Amount | None
    use: Amount | None
    saving: Amount | None
    replicas: float
    blocked_by: str | None
    hpa: HpaEffect | None
    notes: Sequence[str]
    backtest: Backtest | None


class Advice(Record, frozen=True):
    recommendations: list[Recommendation]
    patches: list[dict[str, Any]]


class _Case(Record, frozen=True):
    """One container, before the checks."""

    id: ContainerId
    tenant: str
    days: Sequence[Day]
    evidence: Evidence
    setting: Setting
    proposal: Proposal

    @property
    def raises(self) -> bool:
        return any(milli > (self.setting.requests or {}).get(name, 0) for name, milli in self.proposal.changed.items())


def recommend(history: History, cluster: Cluster | None) -> Advice:
    """Largest saving first."""
    subjects = Subjects(cluster, history)
    histories = {container: one_a_day(pod_days) for container, pod_days in history.containers.items()}
    histories |= {container: [] for container in _unmeasured(history, subjects) if container not in histories}
    cases: dict[Subject | None, list[_Case]] = defaultdict(list)
    for container, evidence in weigh(dict(sorted(histories.items()))).items():
        subject, days = subjects.find(container), histories[container]
        setting = _setting(container, subject, history, cluster)
        tenant = (not subject and days and days[-1].tenant) or subjects.tenant(container)
        cases[subject].append(_Case(container, tenant, days, evidence, setting, propose(evidence, setting)))

    absent = ["The cluster has no workload of this name, or several."] if cluster else []
    advice = Advice([_recommendation(case, history, None, absent) for case in cases[None]], [])
    if cluster:
        checker = Checker(cluster)
        for subject, of_subject in cases.items():
            if subject:
                _advise(advice, subject, of_subject, history, checker)
    advice.recommendations.sort(key=lambda one: -worth(one.saving))
    return advice


def worth(saving: Amount | None) -> float:
    return saving["cpu_m"] + saving["memory_bytes"] / _BYTES_WORTH_A_MILLICORE if saving else 0


def _unmeasured(history: History, subjects: Subjects) -> Iterator[ContainerId]:
    """Containers that run where the history reaches, and are not in it."""
    namespaces = {container.namespace for container in history.containers}
    measured = {(subjects.find(container), container.container) for container in history.containers}
    for owner, subject in subjects.by_owner.items():
        if owner.namespace in namespaces and subject.replicas:
            for container in subject.next_pod.spec.containers:
                if (subject, container.name) not in measured:
                    yield ContainerId(owner.namespace, owner.name, container.name, owner.kind)


def _setting(container: ContainerId, subject: Subject | None, history: History, cluster: Cluster | None) -> Setting:
    name, killed_at = container.container, history.oom_limits.get(container)
    kills = [None if killed_at is None else round(killed_at * 1000), subject and subject.oom_limit(name)]
    oom_limit = max((limit for limit in kills if isinstance(limit, int)), default=None)
    found = subject.container(name) if subject else None
    if subject is None or found is None:
        # A cluster that was read whole and lacks the container has no request for it any more.
        last = history.last_requests.get(container) if not cluster or cluster.gap(Pod) else None
        requests = {resource: round(units * 1000) for resource, units in last.items()} if last else None
        return Setting(name, requests, oom_limit=oom_limit)
    ranges = subject.cluster.within(LimitRange, container.namespace)
    return Setting(
        name=name,
        requests=parse_resources(found.resources.requests),
        limits=parse_resources(found.resources.limits),
        oom_limit=oom_limit,
        kills_hidden=subject.cluster.hides(Pod, container.namespace),
        rules=[rule for limit_range in ranges for rule in limit_range.rules if rule.type == "Container"],
        hpa=autoscaler_of(subject),
    )


def _advise(advice: Advice, subject: Subject, cases: Sequence[_Case], history: History, checker: Checker) -> None:
    declared = [case for case in sorted(cases, key=lambda case: case.raises) if subject.declared(case.id.container)]
    wanted = {case.id.container: case.proposal for case in declared if case.proposal.changed}
    admission, obstacles = checker.settle(subject, wanted)
    accepted = {name: proposal for name, proposal in wanted.items() if name not in obstacles}
    no_patch = why_no_patch(subject)
    if subject.workload and accepted and not no_patch:
        advice.patches.append(patch_for(subject.workload, accepted))

    effect = _hpa_effect(subject, cases, accepted)
    shared = list(_workload_notes(subject, admission, effect, no_patch))
    for case in cases:
        name = case.id.container
        notes = shared if name in accepted else []
        if not subject.container(name):
            notes = ["The workload has no container of this name now."]
        elif not subject.declared(name) and case.proposal.changed:
            notes = ["No patch: the container is injected, so set it at the injector."]
        advice.recommendations.append(_recommendation(case, history, subject, notes, obstacles.get(name), effect))


def _hpa_effect(subject: Subject, cases: Sequence[_Case], accepted: Mapping[str, Proposal]) -> HpaEffect | None:
    hpa = autoscaler_of(subject)
    if hpa is None:
        return None
    before = {case.id.container: case.setting.requests for case in cases if case.setting.requests is not None}
    after = {name: now | accepted[name].changed if name in accepted else now for name, now in before.items()}
    use = {case.id.container: case.evidence.use for case in cases}
    return effect_on(hpa, max(1, subject.replicas), use, before, after)


def _workload_notes(
    subject: Subject, after: Admission, effect: HpaEffect | None, no_patch: str | None
) -> Iterator[str]:
    old, new = qos_class(subject.admission.pod.spec), qos_class(after.pod.spec)
    if old != new:
        yield f"The QoS class changes from {old} to {new}."
    if effect:
        yield (
            f"At the busy load, HPA {effect.name} wants {effect.replicas_after} replicas with the new requests "
            f"and {effect.replicas_before} with the old."
        )
    bounds = subject.workload and rollout_bounds(subject.workload)
    if bounds and bounds[0] and not bounds[1] and after.tightest and after.tightest.room <= subject.replicas:
        yield f"Quota {after.tightest.quota} has no room for a surge pod, so the rollout needs maxUnavailable: 1."
    if no_patch:
        yield no_patch
    elif subject.workload and (manager := git_manager(subject.workload)):
        yield f"{manager} manages it, so make the change in git."


def _recommendation(
    case: _Case,
    history: History,
    subject: Subject | None,
    notes: Sequence[str],
    obstacle: Obstacle | None = None,
    effect: HpaEffect | None = None,
) -> Recommendation:
    now, proposal = case.setting.requests, case.proposal
    steady = subject and subject.owner.kind not in ("Job", "CronJob")
    replicas = subject.replicas if subject and steady else _mean_pods(case.days, history, since=not subject)
    saving = None
    if now is not None and proposal.requests:
        saving = amount({name: round((now.get(name, 0) - new) * replicas) for name, new in proposal.changed.items()})
    memory = proposal.requests.get("memory")
    return Recommendation(
        tenant=case.tenant,
        namespace=case.id.namespace,
        kind=subject.owner.kind if subject else case.id.kind or None,
        workload=case.id.workload,
        container=case.id.container,
        cpu_m=proposal.requests.get("cpu"),
        memory_bytes=None if memory is None else to_units(memory),
        verdict=_verdict(case),
        reason=proposal.reason,
        current=None if now is None else amount(now),
        use=_use(case.evidence.use),
        saving=saving,
        replicas=replicas,
        blocked_by=obstacle.cause if obstacle else None,
        hpa=effect,
        notes=[*([f"Blocked: {obstacle.detail.rstrip('.')}."] if obstacle else []), *_own_notes(case, history), *notes],
        backtest=case.evidence.backtest,
    )


def _use(use: Resources) -> Amount | None:
    """A resource without samples is left out, since it is not zero."""
    measured = zip(("cpu", "memory"), amount(use).items(), strict=True)
    return {key: value for resource, (key, value) in measured if resource in use} or None


def _mean_pods(days: Sequence[Day], history: History, *, since: bool) -> float:
    """Over the whole history, or `since` the day on which the container first ran."""
    first = days[0].number if days and since else 0
    seconds = sum(seconds for number, seconds in history.covered.items() if number >= first)
    return round(sum(day.seconds for day in days) / seconds, 2) if seconds else 0


def _verdict(case: _Case) -> str:
    if not case.proposal.requests:
        return "thin_data"
    if case.setting.requests is None:
        return "sized"
    return "too_low" if case.raises else "too_high" if case.proposal.changed else "right"


def _own_notes(case: _Case, history: History) -> Iterator[str]:
    evidence = case.evidence
    for resource, quantity in quantities(case.proposal.raised_limits).items():
        yield f"The {resource} limit has to rise too, to {quantity}."
    if case.setting.oom_limit is not None and "memory" not in evidence.need:
        yield "It was OOM-killed, so it needs more memory than it had."
    if evidence.memory_growth >= _NOTABLE_GROWTH:
        yield f"Memory grows by at least {evidence.memory_growth:.0%} a day; a leak will outgrow any request."
    if evidence.backtest and evidence.backtest.memory_peak_bytes > evidence.backtest.memory_bytes:
        yield "In the backtest, memory passed what the earlier days advised."
    if case.days and case.days[-1].number < max(history.covered) - 1:
        yield f"Its last sample is from {datetime.fromtimestamp(case.days[-1].number * DAY, UTC):%Y-%m-%d}."
