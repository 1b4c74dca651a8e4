"""Raise the quotas by exactly what the missing pods need."""

from __future__ import annotations

from collections import defaultdict

from ...._model.cluster import Cluster
from ...._model.libraries import msgspec
from ...._model.policies import ResourceQuota
from ...._model.quantity import format_quantity
from ...._model.text import some
from ...admission.admit import admit
from ...capacity.promises import promise_of
from ...ownership import TENANTS_ROLE
from ..demand import Demand
from ..findings import Change, QuotaIncrease
from ..scene import Scene
from .steps import Step, change

Needs = dict[tuple[str, str], int]  # by quota and resource


def raise_quota(scene: Scene, namespace: str, demand: Demand) -> Step | None:
    """None when the quotas have room."""
    cluster = scene.cluster
    before = {quota.name: quota for quota in cluster.within(ResourceQuota, namespace)}
    raised: dict[str, dict[str, str]] = defaultdict(dict)
    for (name, resource), milli in sorted(_peak_use(cluster, demand).items()):
        if milli > before[name].hard[resource]:
            raised[name][resource] = format_quantity(resource, milli)
    if not raised:
        return None
    after = [_with_hard(quota, raised.get(name, {})) for name, quota in before.items()]
    tried = cluster.with_objects({ResourceQuota: after})
    if any(admit(tried, batch.pod, batch.replaces).cause for batch in demand.uncreated):
        return None
    increases = [
        QuotaIncrease(
            name, resource, str(before[name].spec.hard[resource]), needed, *_overcommit(scene, after, resource)
        )
        for name, hard in raised.items()
        for resource, needed in hard.items()
    ]
    changes = [_change(before[name], hard) for name, hard in raised.items()]
    summary = f"raise {some(map(_described, increases), 4)}"
    return Step("raise_quota", summary, changes=changes, quota_increases=increases, cautions=_cautions(changes))


def _peak_use(cluster: Cluster, demand: Demand) -> Needs:
    """The use once the missing pods exist, or later, when a rollout has swapped old pods for larger ones."""
    added: Needs = defaultdict(int)
    peak: Needs = defaultdict(int)
    for charge in demand.claims:
        peak[charge.quota, charge.resource] = charge.used + charge.requested
    for batch in demand.uncreated:
        for charge in admit(cluster, batch.pod, batch.replaces).charges:
            key = charge.quota, charge.resource
            added[key] += (charge.requested + demand.surplus.get(key, 0)) * batch.count
            peak[key] = max(peak[key], charge.used + added[key])
    return peak


def _with_hard(quota: ResourceQuota, hard: dict[str, str]) -> ResourceQuota:
    return msgspec.structs.replace(quota, spec=msgspec.structs.replace(quota.spec, hard=quota.spec.hard | hard))


def _overcommit(scene: Scene, after: list[ResourceQuota], name: str) -> tuple[float | None, float | None]:
    """What all quotas promise over what the nodes have, before and after."""
    resource = name.removeprefix("requests.").removeprefix("limits.")
    if not scene.sees_nodes or scene.cluster.hides(ResourceQuota):
        return None, None
    allocatable, promised = scene.allocatable.get(resource), scene.promised.get(resource)
    if not allocatable or promised is None:
        return None, None
    before = promise_of(scene.cluster.within(ResourceQuota, after[0].namespace)).get(resource, 0)
    growth = promise_of(after).get(resource, 0) - before
    return round(promised / allocatable, 4), round((promised + growth) / allocatable, 4)


def _described(one: QuotaIncrease) -> str:
    effect = f" (overcommit {one.overcommit_before:.2f} to {one.overcommit_after:.2f})" if one.overcommit_after else ""
    return f"{one.resource} of quota {one.quota} from {one.hard} to {one.needed}{effect}"


def _change(quota: ResourceQuota, hard: dict[str, str]) -> Change:
    return change(
        quota, {"spec": {"hard": hard}}, {"spec": {"hard": {name: str(quota.spec.hard[name]) for name in hard}}}
    )


def _cautions(changes: list[Change]) -> list[str]:
    return [
        f"Quota {one.name} is managed by {one.managed_by}, which would undo a change here: "
        + ("change the tenant's `quota` in git." if one.managed_by == TENANTS_ROLE else "put the patch in git.")
        for one in changes
        if one.managed_by
    ]
