"""Before deploying: is it admitted, is it placed, how many fit, and what runs out first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .._model.cluster import Cluster, Gap
from .._model.libraries import Record, msgspec
from .._model.meta import Namespace
from .._model.pods import Pod
from .._model.policies import LimitRange, PriorityClass, ResourceQuota, RuntimeClass
from .._model.quantity import format_quantity
from .._model.resources import Amount, amount, pod_requests, qos_class, total
from .._model.storage import PersistentVolumeClaim
from .._model.workloads import CronJob, DaemonSet, Deployment, Job, ReplicaSet, Workload
from .admission.admit import admit
from .admission.quota import Charge, charges_of, check_room, object_charge
from .admission.refusal import Refusal
from .admission.valid_definition import in_template
from .rollout import rollout_bounds
from .scheduling.filters.volumes import NO_PROVISIONER, class_of
from .scheduling.replicas import count_replicas, daemon_pods, pinned_node, place_replicas
from .scheduling.scheduler import Verdict, nearest_node, preemption_may_help, schedule
from .scheduling.state import Placement

_MOST_TO_EXPLAIN = 20_000  # placing more only to word the reason is not worth the time


class Rollout(Record, frozen=True):
    surge: int
    max_unavailable: int
    surge_fits: bool
    can_proceed: bool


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


class _Assessment:
    def __init__(self, cluster: Cluster, subject: Pod | Workload) -> None:
        self.cluster, self.subject = cluster, subject
        self.placement = Placement(cluster)
        self.submitted = subject if isinstance(subject, Pod) else subject.new_pod()
        self.existing = (
            None if isinstance(subject, Pod) else cluster.find(type(subject), subject.name, subject.namespace)
        )
        self.replaced = self._replaced_pods()
        self.admission = admit(cluster, self.submitted, self.replaced)
        pod = self.admission.pod
        self.daemons = daemon_pods(self.placement, pod) if isinstance(subject, DaemonSet) else None
        self.replicas = 1 if isinstance(subject, Pod) else subject.wanted if self.daemons is None else len(self.daemons)

    def result(self) -> Fit:
        with self.placement.trial():
            self._release(self.replaced)
            fit = self._steady_state()
        if refusal := self._refusal():
            return refused(fit, refusal)
        if fit.replicas_that_fit is None:
            return fit
        rollout = self._rollout(fit.replicas_that_fit)
        stuck = self.existing is not None and rollout is not None and not rollout.can_proceed
        return msgspec.structs.replace(fit, rollout=rollout, fits=fit.fits and not stuck)

    def _replaced_pods(self) -> list[Pod]:
        """An update takes the place of the workload's present pods. A job's next run does not."""
        if self.existing is None or isinstance(self.existing, Job):
            return []
        own = {(self.existing.kind, self.existing.name)}
        for replica_set in self.cluster.within(ReplicaSet, self.subject.namespace):
            if (owner := replica_set.controller) and (owner.kind, owner.name) in own:
                own.add((replica_set.kind, replica_set.name))
        pods = self.cluster.within(Pod, self.subject.namespace)
        return [pod for pod in pods if not pod.finished and (ref := pod.controller) and (ref.kind, ref.name) in own]

    def _release(self, pods: Sequence[Pod]) -> None:
        for pod in pods:
            self.placement.remove(pod)

    def _steady_state(self) -> Fit:
        pod, verdict = self._first_verdict()
        doubts = tuple(self._admission_doubts())
        volume_doubts = tuple(self._volume_doubts())
        schedulable = None if volume_doubts and verdict.schedulable else verdict.schedulable
        by_nodes = None if schedulable is None else self._room_on_nodes()
        by_quota, charge = self._room_in_quota(self.replaced)
        count: int | None
        detail: str | None
        if charge and by_quota is not None and by_quota <= (self.replicas - 1 if by_nodes is None else by_nodes):
            count, limited_by, detail = by_quota, "quota", _describe_charge(charge)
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
        pod = next(filter(self._daemon_fits, self.daemons or ()), pods[0])
        return pod, schedule(self.placement, pod)

    def _daemon_fits(self, pod: Pod) -> bool:
        return bool(schedule(self.placement, pod, among={pinned_node(pod) or ""}).feasible)

    def _room_on_nodes(self) -> int:
        if self.daemons is None:
            return count_replicas(self.placement, self.admission.pod)
        return sum(map(self._daemon_fits, self.daemons))

    def _room_in_quota(self, released: Sequence[Pod]) -> tuple[int | None, Charge | None]:
        rooms = [(charge.room, charge) for charge in admit(self.cluster, self.submitted, released).charges]
        claims = self._claim_templates()
        if claims:
            prefix = f"{claims[0].name}-{self.subject.name}-"
            kept = sum(
                one.name.startswith(prefix)
                for one in self.cluster.within(PersistentVolumeClaim, self.subject.namespace)
            )
            rooms += [(charge.room + kept, charge) for charge in self._charges(total(map(object_charge, claims)))]
        return min(rooms, key=lambda pair: pair[0], default=(None, None))

    def _claim_templates(self) -> list[PersistentVolumeClaim]:
        def with_class(claim: PersistentVolumeClaim) -> PersistentVolumeClaim:
            storage = class_of(self.cluster, claim)
            name = storage.name if storage else claim.spec.storage_class_name
            return msgspec.structs.replace(claim, spec=msgspec.structs.replace(claim.spec, storage_class_name=name))

        return [] if isinstance(self.subject, Pod) else list(map(with_class, self.subject.spec.volume_claim_templates))

    def _charges(self, charge: dict[str, int]) -> tuple[Charge, ...]:
        quotas = (quota for quota in self.cluster.within(ResourceQuota, self.subject.namespace) if not quota.scopes)
        return charges_of(self.cluster, quotas, charge)

    def _refusal(self) -> Refusal | None:
        """The objects above the pod count against quotas too."""
        made: list[Workload] = [] if isinstance(self.subject, Pod) or self.existing else [self.subject]
        unchanged = self.existing and self.existing.new_pod().spec == self.submitted.spec
        if isinstance(self.subject, Deployment) and not unchanged:
            made.append(ReplicaSet())
        if isinstance(self.subject, CronJob):
            made.append(Job())
        refusal = check_room(self._charges(total(map(object_charge, made))))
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

    def _rollout(self, steady: int) -> Rollout | None:
        bounds = None if isinstance(self.subject, Pod) else rollout_bounds(self.subject, self.replicas)
        if bounds is None:
            return None
        surge, unavailable = bounds
        spare = self._spare_beside_present_pods() if self.replaced else self._spare_beside_itself(steady)
        # Without a pod to take down, the last new pod starts while one old pod still runs.
        by_surge = spare > 0 and (not self.replaced or self._room(self.replaced[1:]) >= self.replicas)
        enough = steady >= self.replicas
        return Rollout(
            surge, unavailable, enough and spare >= surge, enough and (unavailable > 0 or by_surge or not self.replicas)
        )

    def _spare_beside_present_pods(self) -> int:
        return self._room(()) - (self.replicas - len(self.replaced))

    def _spare_beside_itself(self, steady: int) -> int:
        if self.daemons is None:
            return steady - self.replicas
        with self.placement.trial():
            for pod in self.daemons:
                self.placement.place(pod, pinned_node(pod) or "")
            by_nodes = self._room_on_nodes()
        by_quota, _ = self._room_in_quota(())
        # Every node has its turn, so one without room for a second pod stops the surge.
        spare = by_nodes if by_nodes == self.replicas else 0
        return spare if by_quota is None else min(spare, by_quota - self.replicas)

    def _room(self, released: Sequence[Pod]) -> int:
        with self.placement.trial():
            self._release(released)
            by_nodes = self._room_on_nodes()
        by_quota, _ = self._room_in_quota(released)
        return by_nodes if by_quota is None else min(by_nodes, by_quota)

    def _admission_doubts(self) -> Iterator[str]:
        for kind in (ResourceQuota, LimitRange):
            if self.cluster.hides(kind, self.subject.namespace):
                yield f"the namespace's {kind.plural} could not be read"

    def _volume_doubts(self) -> Iterator[str]:
        for claim in self._claim_templates():
            storage = class_of(self.cluster, claim)
            if storage is None or storage.provisioner == NO_PROVISIONER:
                yield f"no storage class is known to provision the claim template {claim.name}"

    def _assumptions(self) -> Iterator[str]:
        spec, name = self.submitted.spec, self.subject.namespace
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


def _describe_charge(charge: Charge) -> str:
    requested, used, hard = (format_quantity(charge.resource, m) for m in (charge.requested, charge.used, charge.hard))
    return f"{charge.quota}: {charge.resource} has {used} of {hard} in use, and each replica takes {requested}"
