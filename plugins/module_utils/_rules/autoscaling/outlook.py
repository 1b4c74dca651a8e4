"""For every HPA: what its controller will do, how far it can go, and what is wrong with it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..._model.autoscalers import HorizontalPodAutoscaler, PodMetrics
from ..._model.cluster import Cluster
from ..._model.errors import InputError
from ..._model.kinds import ENGINE_KINDS, Kinds
from ..._model.libraries import Record
from ..._model.text import some
from ..scheduling.state import Placement
from .decision import Decision, decide
from .load import Load
from .metrics import MetricOutlook, name_of
from .reach import UNHINDERED, Reach, joint_limit, reach_of
from .targets import Scaled, scaled_targets, unreadable

AUTOSCALING_KINDS: Kinds = (*ENGINE_KINDS, HorizontalPodAutoscaler, PodMetrics)


class Question(Record, frozen=True):
    """Which HPAs to answer for, and under what load in place of the measured one."""

    namespace: str | None = None
    name: str | None = None
    loads: Mapping[str, Load] | None = None

    def covers(self, hpa: HorizontalPodAutoscaler) -> bool:
        return self.namespace in (None, hpa.namespace) and self.name in (None, hpa.name)


class Caution(Record, frozen=True):
    cause: str
    detail: str


class AutoscalerOutlook(Record, frozen=True):
    tenant: str
    namespace: str
    name: str
    target: str
    current_replicas: int
    desired_replicas: int | None
    recommended_replicas: int | None
    wait_seconds: int
    min_replicas: int
    max_replicas: int
    reachable_replicas: int | None
    limited_by: str | None
    limit_detail: str
    reason: str
    metrics: tuple[MetricOutlook, ...]
    warnings: tuple[Caution, ...]


class TenantOutlook(Record, frozen=True):
    tenant: str
    autoscalers: int
    can_peak_together: bool | None
    limited_by: str | None = None
    detail: str = ""


class Outlook(Record, frozen=True):
    autoscalers: tuple[AutoscalerOutlook, ...]
    tenants: tuple[TenantOutlook, ...]


def autoscaling_outlook(cluster: Cluster, placement: Placement, question: Question | None = None) -> Outlook:
    """Leaves the placement as it was."""
    question = question or Question()
    gap = cluster.gap(HorizontalPodAutoscaler)
    if gap and (
        gap.cause == "unreadable" or (question.namespace and cluster.hides(HorizontalPodAutoscaler, question.namespace))
    ):
        cluster.require(HorizontalPodAutoscaler)
    by_tenant: dict[str, list[Scaled]] = defaultdict(list)
    for scaled in scaled_targets(cluster):
        by_tenant[cluster.tenant_of(scaled.workload or scaled.hpa)].append(scaled)
    _check(
        question, [scaled.hpa for members in by_tenant.values() for scaled in members if question.covers(scaled.hpa)]
    )
    autoscalers, tenants = [], []
    for tenant, members in sorted(by_tenant.items()):
        if any(question.covers(scaled.hpa) for scaled in members):
            reaches = [reach_of(placement, scaled) for scaled in members]
            tenants.append(_tenant(placement, tenant, members, reaches))
            autoscalers += [
                _autoscaler(cluster, tenant, scaled, question, reach)
                for scaled, reach in zip(members, reaches, strict=True)
                if question.covers(scaled.hpa)
            ]
    return Outlook(tuple(sorted(autoscalers, key=lambda each: (each.namespace, each.name))), tuple(tenants))


def _check(question: Question, chosen: Sequence[HorizontalPodAutoscaler]) -> None:
    if question.name and not chosen:
        where = f" in the namespace {question.namespace}" if question.namespace else ""
        raise InputError(f"There is no HorizontalPodAutoscaler {question.name}{where}.")
    known = {name_of(metric) for hpa in chosen for metric in hpa.spec.effective_metrics}
    if unknown := sorted(set(question.loads or ()) - known):
        raise InputError(
            f"`load` names {some(unknown)}, but these HPAs scale on: {some(sorted(known), 20) or 'nothing'}."
        )


def _autoscaler(cluster: Cluster, tenant: str, scaled: Scaled, question: Question, reach: Reach) -> AutoscalerOutlook:
    hpa, decision = scaled.hpa, decide(cluster, scaled, question.loads or {})
    return AutoscalerOutlook(
        tenant=tenant,
        namespace=hpa.namespace,
        name=hpa.name,
        target=f"{scaled.owner.kind}/{scaled.owner.name}",
        current_replicas=scaled.current,
        desired_replicas=decision.desired,
        recommended_replicas=decision.recommended,
        wait_seconds=decision.wait_seconds,
        min_replicas=hpa.spec.min_replicas,
        max_replicas=hpa.spec.max_replicas,
        reachable_replicas=reach.replicas,
        limited_by=reach.limited_by,
        limit_detail=reach.detail,
        reason=decision.reason,
        metrics=decision.metrics,
        warnings=tuple(_cautions(cluster, scaled, decision, reach)),
    )


def _cautions(cluster: Cluster, scaled: Scaled, decision: Decision, reach: Reach) -> Iterator[Caution]:
    most = scaled.hpa.spec.max_replicas
    if reach.replicas is None:
        found = scaled.admission or unreadable(cluster, scaled)
        yield Caution("unknown_reach" if found else "no_target", reach.detail)
    if scaled.contested:
        yield Caution("ambiguous_selector", "another HPA selects the same pods, so the controller scales neither")
    for metric in decision.metrics:
        if metric.problem == "no_request":
            yield Caution("no_request", f"{metric.detail}, so the utilisation target {metric.target} cannot work")
    if reach.replicas is not None and reach.replicas < most:
        blocked = (decision.recommended or 0) > reach.replicas
        wanted = f"the {decision.recommended} that the load asks for" if blocked else f"its maximum of {most}"
        yield Caution(
            "blocked" if blocked else "unreachable", f"it reaches {reach.replicas} of {wanted}; {reach.detail}"
        )
    if (asked := max(metric.replicas or 0 for metric in decision.metrics)) > most:
        yield Caution("at_maximum", f"the load asks for {asked} replicas, and maxReplicas is {most}")


def _tenant(placement: Placement, tenant: str, members: Sequence[Scaled], reaches: Sequence[Reach]) -> TenantOutlook:
    count = len(members)
    known = [scaled for scaled, reach in zip(members, reaches, strict=True) if reach.replicas is not None]
    for scaled, reach in zip(members, reaches, strict=True):
        if reach.limited_by not in (None, UNHINDERED):
            detail = f"{scaled.hpa.namespace}/{scaled.hpa.name} cannot peak even alone"
            return TenantOutlook(tenant, count, False, reach.limited_by, detail)
    if len(known) > 1 and (limit := joint_limit(placement, known)):
        return TenantOutlook(tenant, count, False, *limit)
    unknown = next((reach.detail for reach in reaches if reach.replicas is None), "")
    return TenantOutlook(tenant, count, None if unknown else True, None, unknown)
