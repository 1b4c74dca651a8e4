"""The ResourceQuota admission plugin."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from ..._model.cluster import Cluster
from ..._model.labels import Requirement
from ..._model.libraries import Record
from ..._model.meta import KubeObject
from ..._model.pods import Pod, PodSpec
from ..._model.policies import ResourceQuota, ScopeRequirement
from ..._model.quantity import format_quantity
from ..._model.resources import (
    Resources,
    add_to,
    is_extended,
    parse_resources,
    pod_limits,
    pod_requests,
    qos_class,
    total,
)
from ..._model.storage import PersistentVolumeClaim
from .refusal import Refusal

ONE = 1000
_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_MUST_BE_STATED = ("cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory")
_COUNTED_BY_BARE_NAME = ("persistentvolumeclaims", "replicationcontrollers", "resourcequotas", "services")


class Charge(Record, frozen=True):
    """What one more object takes of one resource of one quota."""

    quota: str
    resource: str
    requested: int
    used: int
    hard: int

    @property
    def room(self) -> int:
        """How many such objects the quota still admits."""
        return max(0, (self.hard - self.used) // self.requested)


def covers(quota: ResourceQuota, pod: Pod) -> bool:
    return all(_in_scope(scope, pod) for scope in quota.scopes)


def _in_scope(scope: ScopeRequirement, pod: Pod) -> bool:
    spec = pod.spec
    match scope.scope_name:
        case "Terminating" | "NotTerminating":
            return (spec.active_deadline_seconds is not None) == (scope.scope_name == "Terminating")
        case "BestEffort" | "NotBestEffort":
            return ((pod.status.qos_class or qos_class(spec)) == "BestEffort") == (scope.scope_name == "BestEffort")
        case "PriorityClass":
            return Requirement("", scope.operator, scope.values).accepts(spec.priority_class_name or None)
        case "CrossNamespacePodAffinity":
            return _looks_across_namespaces(spec)
    return False


def _looks_across_namespaces(spec: PodSpec) -> bool:
    return any(
        term.namespaces or term.namespace_selector is not None
        for rules in (spec.affinity.pod_affinity, spec.affinity.pod_anti_affinity)
        for term in (*rules.required, *(weighted.pod_affinity_term for weighted in rules.preferred))
    )


def pod_charge(pod: Pod, now: datetime | None = None) -> Resources:
    """Under every name that a quota may use. With `now`, a pod past its grace period is as good as finished."""
    deleted, grace = pod.metadata.deletion_timestamp, pod.metadata.deletion_grace_period_seconds
    if pod.finished or (now and deleted and grace is not None and now > deleted + timedelta(seconds=grace)):
        return {"count/pods": ONE}
    charge = {"count/pods": ONE, "pods": ONE}
    for name, milli in pod_requests(pod).items():
        if name in _COMPUTE or name.startswith("hugepages-"):
            charge[name] = charge[f"requests.{name}"] = milli
        elif is_extended(name):
            charge[f"requests.{name}"] = milli
    return charge | {f"limits.{name}": milli for name, milli in pod_limits(pod).items() if name in _COMPUTE}


def object_charge(item: KubeObject) -> Resources:
    """Of anything but a pod."""
    group = item.api_version.rpartition("/")[0]
    charge = {f"count/{item.plural}.{group}".rstrip("."): ONE}
    if item.plural in _COUNTED_BY_BARE_NAME:
        charge[item.plural] = ONE
    if isinstance(item, PersistentVolumeClaim):
        own = {item.plural: ONE, "requests.storage": parse_resources(item.spec.resources.requests).get("storage", 0)}
        charge |= own
        if item.spec.storage_class_name:
            charge |= {f"{item.spec.storage_class_name}.storageclass.storage.k8s.io/{name}": own[name] for name in own}
    return charge


def quota_used(cluster: Cluster, quota: ResourceQuota) -> Resources:
    """By the quota's status. What that lacks is derived from the objects in the namespace."""
    used = parse_resources(quota.status.used)
    missing = quota.spec.hard.keys() - used.keys()
    if not missing:
        return used
    pods = cluster.within(Pod, quota.namespace)
    derived = total(pod_charge(pod, cluster.taken_at) for pod in pods if covers(quota, pod))
    if not quota.scopes:
        for kind in cluster.objects.keys() - {Pod}:
            add_to(derived, total(map(object_charge, cluster.within(kind, quota.namespace))))
    return used | {name: derived.get(name, 0) for name in missing}


def charges_of(
    cluster: Cluster, quotas: Iterable[ResourceQuota], charge: Mapping[str, int], released: Sequence[Pod] = ()
) -> tuple[Charge, ...]:
    """A charge of zero passes even a quota that is overdrawn, so it is left out."""
    found = []
    for quota in quotas:
        hard = {name: milli for name, milli in quota.hard.items() if charge.get(name)}
        if hard:
            used = quota_used(cluster, quota)
            add_to(used, total(pod_charge(pod, cluster.taken_at) for pod in released if covers(quota, pod)), -1)
            found += [Charge(quota.name, name, charge[name], max(0, used[name]), hard[name]) for name in sorted(hard)]
    return tuple(found)


def check_stated(quotas: Iterable[ResourceQuota], spec: PodSpec) -> Refusal | None:
    """A quota on CPU or memory needs every container to state it, unless the pod states resources as a whole."""
    if spec.resources and (spec.resources.requests or spec.resources.limits):
        return None
    for quota in quotas:
        problems = []
        for name in (name for name in _MUST_BE_STATED if name in quota.spec.hard):
            side, _, resource = name.rpartition(".")
            silent = [c.name for c in spec.all_containers if resource not in getattr(c.resources, side or "requests")]
            if silent:
                problems.append(f"{name} for: {','.join(sorted(silent))}")
        if problems:
            return Refusal("quota_requires_value", f"failed quota: {quota.name}: must specify {'; '.join(problems)}")
    return None


def check_room(charges: Iterable[Charge]) -> Refusal | None:
    exceeded = [charge for charge in charges if not charge.room]
    if not exceeded:
        return None
    quota = exceeded[0].quota

    def listed(part: str) -> str:
        own = (charge for charge in exceeded if charge.quota == quota)
        return ",".join(f"{c.resource}={format_quantity(c.resource, getattr(c, part))}" for c in own)

    figures = f"requested: {listed('requested')}, used: {listed('used')}, limited: {listed('hard')}"
    return Refusal("quota_exceeded", f"exceeded quota: {quota}, {figures}")
