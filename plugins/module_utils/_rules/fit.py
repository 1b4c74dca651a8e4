"""Before deploying: is it admitted, is it placed, how many fit, and what runs out first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .._model.cluster import Cluster, Gap
from .._model.libraries import Record, msgspec
from .._model.meta import Namespace
from .._model.pods import Pod
from .._model.policies import LimitRange, PriorityClass, ResourceQuota, RuntimeClass
from .._model.resources import Amount, amount, pod_requests, qos_class
from .._model.storage import PersistentVolume, PersistentVolumeClaim
from .._model.workloads import Workload
from .admission.refusal import Refusal, invalid
from .admission.valid_definition import in_template
from .candidate import Candidate
from .new_volumes import ephemeral_claims, ordinal_claims
from .quota_room import check_objects, describe_charge, pod_of, room_in_quota
from .scheduling.filters.volumes import claims_of, class_of, provisionable, provisions
from .scheduling.replicas import place_replicas
from .scheduling.scheduler import Verdict, nearest_node, preemption_may_help, schedule
from .surge import Rollout, assess_rollout

_NO_NODE = "it selects and tolerates no node, so it would run nowhere"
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


def assess(
    cluster: Cluster, subject: Pod | Workload, claims: Sequence[PersistentVolumeClaim] = (), *, rolls: bool = True
) -> Fit:
    """Of a definition that is valid in itself. `rolls` is False for an update that keeps the pod template."""
    return _Assessment(cluster, subject, claims).result(rolls)


class _Assessment(Candidate):
    def result(self, rolls: bool) -> Fit:
        with self.without(self.replaced):
            fit = self._steady_state()
        if refusal := self._refusal(rolls):
            return refused(fit, refusal)
        if fit.replicas_that_fit is None:
            return fit
        rollout = assess_rollout(self, fit.replicas_that_fit)
        stuck = rolls and self.existing is not None and rollout is not None and not rollout.can_proceed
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
            count, limited_by, detail = by_quota, "quota", describe_charge(charge, others=bool(self.replaced))
            preempts = by_nodes is not None and by_nodes < self.replicas and self._at_the_limit(by_nodes)[1]
        else:
            count, limited_by = by_nodes, "cluster"
            detail, preempts = (None, False) if by_nodes is None else self._at_the_limit(by_nodes)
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
            preemption_may_help=preempts,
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

    def _refusal(self, rolls: bool) -> Refusal | None:
        namespace = self.cluster.find(Namespace, self.subject.namespace)
        if namespace and namespace.terminating:
            return invalid("metadata.namespace", f"Forbidden: the namespace {namespace.name} is being terminated")
        refusal = check_objects(self.cluster, self.subject, self.claims, exists=self.existing is not None, rolls=rolls)
        own, given = self.admission, pod_of(self.subject).spec.priority
        named = own.pod.spec.priority if own.pod.spec.priority_class_name else 0
        if given not in (None, named) and not self.cluster.gap(PriorityClass):
            problem = f"Forbidden: it must be left out, or be the {named} that its PriorityClass gives"
            return in_template(self.subject, invalid("spec.priority", problem))
        if own.cause and (own.cause == "invalid" or not refusal):
            return in_template(self.subject, Refusal(own.cause, own.message or "", own.field))
        return refusal

    def _at_the_limit(self, count: int) -> tuple[str, bool]:
        """Why no more than `count` find a node, and whether preemption would place the next."""
        if self.daemons is not None:
            left = (pod for pod in self.daemons if not self.daemon_fits(pod))
            detail = f"{count} of its {len(self.daemons)} nodes can take the pod" if self.daemons else _NO_NODE
            return detail, any(preemption_may_help(self.placement, pod) for pod in left)
        with self.placement.trial():
            tied = self.place_tied()
            pod = tied[0] if tied else self.admission.pod
            place_replicas(self.placement, pod, 0 if tied else min(count - len(self.tied), _MOST_TO_EXPLAIN))
            verdict = schedule(self.placement, pod)
            preempts = count < self.replicas and not verdict.feasible and preemption_may_help(self.placement, pod)
        reasons = ", ".join(f"{len(one.nodes)} {one.reason}" for one in verdict.rejections)
        return "the nodes are full" if verdict.feasible else reasons or "there are no nodes", preempts

    def _admission_doubts(self) -> Iterator[str]:
        for kind in (ResourceQuota, LimitRange):
            if self.cluster.hides(kind, self.subject.namespace):
                yield f"the namespace's {kind.plural} could not be read"

    def _volume_doubts(self) -> Iterator[str]:
        """Claims that do not exist yet are taken to get a volume on any node."""
        cluster, pod, everywhere = self.cluster, self.admission.pod, self.placement.nodes.keys()
        templates = ordinal_claims(cluster, self.subject) if len(self.tied) < self.replicas else []
        brought = (claim for claim in claims_of(self.placement.cluster, pod) if claim.status.phase == "Bound")
        names = {claim.name for claim in self.claims}
        for claim in (*templates, *ephemeral_claims(cluster, pod), *(one for one in brought if one.name in names)):
            if claim.spec.volume_name and cluster.find(PersistentVolume, claim.spec.volume_name):
                continue
            if not provisions(class_of(cluster, claim)):
                yield f"no storage class is known to provision the claim {claim.name}"
            elif provisionable(self.placement, claim, everywhere) != everywhere:
                yield f"the storage class of the claim {claim.name} serves only some of the nodes"

    def _assumptions(self) -> Iterator[str]:
        spec, name = pod_of(self.subject).spec, self.subject.namespace
        if self.cluster.find(Namespace, name) is None and not self.cluster.gap(Namespace):
            yield f"the namespace {name} does not exist; it is taken to be created empty"
        for claim in claims_of(self.placement.cluster, self.admission.pod) if self.replicas > 1 else ():
            if claim.spec.access_modes == ("ReadWriteOnce",):
                yield f"the claim {claim.name} attaches to one node, so replicas that land on others cannot start"
        for kind, wanted in ((PriorityClass, spec.priority_class_name), (RuntimeClass, spec.runtime_class_name)):
            if wanted and self.cluster.gap(kind):
                yield f"the {kind.kind} {wanted} was not seen; it is taken to exist and to add nothing"
        if (
            sum(any(rule.type == "Container" for rule in one.rules) for one in self.cluster.within(LimitRange, name))
            > 1
        ):
            yield "several LimitRanges give defaults, and the API server applies them in no fixed order"
