"""Whether the cluster would take the new sizes: LimitRanges, quotas and the size of the nodes."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Mapping

from ..._model.cluster import Cluster
from ..._model.libraries import Record, msgspec
from ..._model.pods import Container, Pod, Requirements
from ..._model.quantity import approximately, format_quantity
from ..._model.resources import Resources, describe, pod_requests
from ..admission.admit import Admission, admit
from ..admission.quota import Charge
from ..scheduling.scheduler import schedule
from ..scheduling.state import Placement
from .proposal import Proposal
from .workloads import Subject

# Only what makes a node eligible at all. How full it is today does not matter to a size.
_PASSING_FILTERS = ("scheduling_gate", "cordon", "host_port", "resources", "topology_spread", "pod_affinity")


class Obstacle(Record, frozen=True):
    cause: str
    detail: str


class Checker:
    """Remembers the raises that it has passed, so that all of them fit a quota together."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._promised: Counter[tuple[str, str, str]] = Counter()

    def settle(self, subject: Subject, proposals: Mapping[str, Proposal]) -> tuple[Admission, dict[str, Obstacle]]:
        """The pod with every proposal that can be had, and what stops the others. They are tried in order."""
        accepted: dict[str, Proposal] = {}
        obstacles: dict[str, Obstacle] = {}
        admission = subject.admission
        for name, proposal in proposals.items():
            tried = admit(self._cluster, resized(subject.next_pod, {**accepted, name: proposal}), subject.live_pods)
            if (
                obstacle := _refusal(subject, tried)
                or self._too_large(subject, tried)
                or self._over_quota(subject, tried)
            ):
                obstacles[name] = obstacle
            else:
                accepted[name], admission = proposal, tried
        for charge, more in _growing(subject, admission):
            self._promised[subject.owner.namespace, charge.quota, charge.resource] += more * max(1, subject.replicas)
        return admission, obstacles

    def _over_quota(self, subject: Subject, tried: Admission) -> Obstacle | None:
        replicas = max(1, subject.replicas)
        for charge, more in _growing(subject, tried):
            promised = self._promised[subject.owner.namespace, charge.quota, charge.resource]
            # Where its pods were not read, they are still part of what the quota says is used.
            each = more if self._cluster.gap(Pod) and not subject.pods else charge.requested
            needed = promised + max(charge.used + each * replicas, charge.requested * replicas)
            if needed > charge.hard:
                total, hard = (approximately(charge.resource, milli) for milli in (needed, charge.hard))
                others = ", counting the other raises" if promised else ""
                return Obstacle(
                    "quota", f"quota {charge.quota} allows {hard} of {charge.resource}; it takes {total}{others}"
                )
        return None

    def _too_large(self, subject: Subject, tried: Admission) -> Obstacle | None:
        before, after = pod_requests(subject.admission.pod), pod_requests(tried.pod)
        if all(milli <= before.get(resource, 0) for resource, milli in after.items()):
            return None
        eligible = schedule(self._placement, tried.pod, _PASSING_FILTERS).feasible

        def holds(node: str) -> bool:
            return all(self._placement.nodes[node].allocatable.get(name, 0) >= milli for name, milli in after.items())

        if subject.owner.kind == "DaemonSet" and not all(map(holds, eligible)):
            return Obstacle("node_size", f"some of its nodes cannot hold {describe(after)}, even when empty")
        if eligible and not any(map(holds, eligible)):
            return Obstacle("node_size", f"no node that it may use can hold {describe(after)}, even when empty")
        return None

    @functools.cached_property
    def _placement(self) -> Placement:
        return Placement(self._cluster)


def _refusal(subject: Subject, tried: Admission) -> Obstacle | None:
    """A refusal that the pod meets already is not the proposal's doing."""
    if tried.cause in ("limit_range", "invalid") and tried.message != subject.admission.message:
        return Obstacle(tried.cause, str(tried.message))
    return None


def _growing(subject: Subject, tried: Admission) -> list[tuple[Charge, int]]:
    before = {(charge.quota, charge.resource): charge.requested for charge in subject.admission.charges}
    growth = ((charge, charge.requested - before.get((charge.quota, charge.resource), 0)) for charge in tried.charges)
    return [(charge, more) for charge, more in growth if more > 0]


def quantities(resources: Resources) -> dict[str, str]:
    return {resource: format_quantity(resource, milli) for resource, milli in resources.items()}


def resized(pod: Pod, proposals: Mapping[str, Proposal]) -> Pod:
    def changed(container: Container) -> Container:
        if (proposal := proposals.get(container.name)) is None:
            return container
        given = container.resources
        requests, limits = quantities(proposal.changed), quantities(proposal.raised_limits)
        return msgspec.structs.replace(
            container, resources=Requirements({**given.requests, **requests}, {**given.limits, **limits})
        )

    spec = msgspec.structs.replace(
        pod.spec,
        containers=tuple(map(changed, pod.spec.containers)),
        init_containers=tuple(map(changed, pod.spec.init_containers)),
    )
    return msgspec.structs.replace(pod, spec=spec)
