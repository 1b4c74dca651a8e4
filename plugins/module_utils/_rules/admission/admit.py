"""Admission of a pod, step by step in the API server's order."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.cluster import Cluster
from ..._model.defaults import with_defaults, with_label_keys_merged
from ..._model.libraries import Record
from ..._model.pods import Pod
from ..._model.policies import LimitRange, ResourceQuota
from .classes import check_classes, check_overhead, with_classes
from .limit_ranges import check_limit_ranges, with_limit_defaults
from .quota import Charge, charges_of, check_room, check_stated, covers, pod_charge
from .valid_resources import resource_problems


class Admission(Record, frozen=True):
    pod: Pod  # as it would be stored
    charges: tuple[Charge, ...]
    cause: str | None = None
    message: str | None = None
    field: str | None = None

    @property
    def shortfalls(self) -> tuple[Charge, ...]:
        return tuple(charge for charge in self.charges if not charge.room)

    @property
    def tightest(self) -> Charge | None:
        return min(self.charges, key=lambda charge: charge.room, default=None)

    @property
    def room(self) -> int | None:
        """How many such pods the quotas still admit; None when no quota bounds them."""
        return self.tightest.room if self.tightest else None


def admit(cluster: Cluster, pod: Pod, released: Sequence[Pod] = ()) -> Admission:
    """`released` are existing pods whose share of the quotas is given back first."""
    ranges = sorted(cluster.within(LimitRange, pod.namespace), key=lambda one: one.name)
    stored = with_label_keys_merged(with_classes(cluster, with_limit_defaults(ranges, with_defaults(pod))))
    quotas = [quota for quota in cluster.within(ResourceQuota, pod.namespace) if covers(quota, stored)]
    quotas.sort(key=lambda quota: quota.name)
    charges = charges_of(cluster, quotas, pod_charge(stored), released)
    refusal = (
        check_classes(cluster, pod.spec)
        or next(resource_problems(stored), None)
        or check_limit_ranges(ranges, stored)
        or check_overhead(cluster, stored.spec)
        or check_stated(quotas, stored.spec)
        or check_room(charges)
    )
    if refusal is None:
        return Admission(stored, charges)
    return Admission(stored, charges, refusal.cause, refusal.message, refusal.field)
