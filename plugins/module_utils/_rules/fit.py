"""Before deploying: is it admitted, is it placed, how many fit, and what runs out first."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._model.cluster import Cluster, Gap
from .._model.libraries import Record, msgspec
from .._model.meta import Namespace
from .._model.pods import Pod
from .._model.policies import LimitRange, PriorityClass, ResourceQuota, RuntimeClass
from .._model.resources import Amount, amount, pod_requests, qos_class
from .._model.workloads import Workload
from .admission.refusal import Refusal
from .admission.valid_definition import in_template
from .candidate import Candidate
from .quota_room import check_owners, claim_templates, describe_charge, pod_of, room_in_quota
from .scheduling.filters.volumes import NO_PROVISIONER, class_of
from .scheduling.replicas import place_replicas
from .scheduling.scheduler import Verdict, nearest_node, preemption_may_help, schedule
from .surge import Rollout, assess_rollout

_MOST_TO_EXPLAIN = 20_000  # placing more only to word the reason is not worth the time


class Fit(Record, frozen=True):
    """The fields are those of the module `fit_info`."""

    fits: bool | None = False
    admitted: bool | None = False
    cause: str | None = None
    message: str | None = None
    field: str | None = None
    qos_class: str | None = None
    requests: Amount | None = None
    schedulable: bool | None = None
    reasons: dict[str, int] = {}
    nearest: dict[str, Any] | None = None
    preemption_may_help: bool = False
    unknown: tuple[str, ...] = ()
    replicas: int | None = None
    replicas_that_fit: int | None = 0
    limited_by: str | None = None
    limit_detail: str | None = None
    rollout: Rollout | None = None
    gaps: tuple[Gap, ...] = ()


def refused(fit: Fit, refusal: Refusal) -> Fit:
    return msgspec.structs.replace(
        fit,
        fits=False,
        admitted=False,
        cause=refusal.cause,
        message=refusal.message,
        field=refusal.field,
        replicas_that_fit=0,
        limited_by="quota" if refusal.cause.startswith("quota") else refusal.cause,
        limit_detail=refusal.message,
        rollout=None,
    )


def assess(cluster: Cluster, subject: Pod | Workload) -> Fit:
    """Of a definition that is valid in itself."""
    return _Assessment(cluster, subject).result()


class _Assessment(Candidate):
    def result(self) -> Fit:
        with self.without(self.replaced):
            fit = self._steady_state()
        if refusal := self._refusal():
            return refused(fit, refusal)
        if fit.replicas_that_fit is None:
            return fit
        rollout = assess_rollout(self, fit.replicas_that_fit)
        stuck = self.existing is not None and rollout is not None and not rollout.can_proceed
        return msgspec.structs.replace(fit, rollout=rollout, fits=fit.fits and not stuck)

    def _steady_state(self) -> Fit:
        pod, verdict = self._first_verdict()
        doubts = tuple(self._admission_doubts())
        volume_doubts = tuple(self._volume_doubts())
        schedulable = None if volume_doubts and verdict.schedulable else verdict.schedulable
        by_nodes = None if schedulable is None else self.room_on_nodes()
        by_quota, charge = room_in_quota(self.cluster, self.subject, self.replaced)
        count: int | None
        detail: str | None
        if charge and by_quota is not None and by_quota <= (self.replicas - 1 if by_nodes is None else by_nodes):
            count, limited_by, detail = by_quota, "quota", describe_charge(charge)
        else:
            count, limited_by, detail = by_nodes, "cluster", None if by_nodes is None else self._why_no_more(by_nodes)
        nearest = None if verdict.feasible else nearest_node(self.placement, pod, verdict)
        enough = None if count is None else count >= self.replicas
        return Fit(
            fits=None if doubts and enough else enough,
            admitted=None if doubts else True,
            qos_class=qos_class(pod.spec),
            requests=amount(pod_requests(pod)),
            schedulable=schedulable,
            reasons={} if verdict.feasible else verdict.reasons,
            nearest={"node": nearest.node, "short": amount(nearest.short)} if nearest else None,
            preemption_may_help=schedulable is False and preemption_may_help(self.placement, pod),
            unknown=(*doubts, *verdict.unknown, *volume_doubts, *self._assumptions()),
            replicas=self.replicas,
            replicas_that_fit=None if doubts and count else count,
            limited_by=None if count is None else limited_by,
            limit_detail=detail,
            gaps=self.cluster.gaps,
        )

    def _first_verdict(self) -> tuple[Pod, Verdict]:
        """A DaemonSet is schedulable when any of its pods is."""
        pods = self.daemons or [self.admission.pod]
        pod = next(filter(self.daemon_fits, self.daemons or ()), pods[0])
        return pod, schedule(self.placement, pod)

    def _refusal(self) -> Refusal | None:
        refusal = check_owners(self.cluster, self.subject, self.existing)
        own = self.admission
        if own.cause and (own.cause == "invalid" or not refusal):
            return in_template(self.subject, Refusal(own.cause, own.message or "", own.field))
        return refusal

    def _why_no_more(self, count: int) -> str:
        if self.daemons is not None:
            return f"{count} of its {len(self.daemons)} nodes can take the pod"
        with self.placement.trial():
            place_replicas(self.placement, self.admission.pod, min(count, _MOST_TO_EXPLAIN))
            verdict = schedule(self.placement, self.admission.pod)
        reasons = ", ".join(f"{len(one.nodes)} {one.reason}" for one in verdict.rejections)
        return "the nodes are full" if verdict.feasible else reasons or "there are no nodes"

    def _admission_doubts(self) -> Iterator[str]:
        for kind in (ResourceQuota, LimitRange):
            if self.cluster.hides(kind, self.subject.namespace):
                yield f"the namespace's {kind.plural} could not be read"

    def _volume_doubts(self) -> Iterator[str]:
        for claim in claim_templates(self.cluster, self.subject):
            storage = class_of(self.cluster, claim)
            if storage is None or storage.provisioner == NO_PROVISIONER:
                yield f"no storage class is known to provision the claim template {claim.name}"

    def _assumptions(self) -> Iterator[str]:
        spec, name = pod_of(self.subject).spec, self.subject.namespace
        if self.cluster.find(Namespace, name) is None and not self.cluster.gap(Namespace):
            yield f"the namespace {name} does not exist; it is taken to be created empty"
        for kind, wanted in ((PriorityClass, spec.priority_class_name), (RuntimeClass, spec.runtime_class_name)):
            if wanted and self.cluster.gap(kind):
                yield f"the {kind.kind} {wanted} was not seen; it is taken to exist and to add nothing"
        if (
            sum(any(rule.type == "Container" for rule in one.rules) for one in self.cluster.within(LimitRange, name))
            > 1
        ):
            yield "several LimitRanges give defaults, and the API server applies them in no fixed order"
