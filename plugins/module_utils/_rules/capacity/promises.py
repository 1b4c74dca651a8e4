"""What quotas promise: the most that the pods of a namespace may request together."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence

from ..._model.cluster import Cluster
from ..._model.libraries import Record
from ..._model.meta import Namespace
from ..._model.nodes import Node
from ..._model.placement import Affinity, PodAffinity, PodAffinityTerm
from ..._model.pods import Container, Pod, PodSpec, Requirements
from ..._model.policies import ResourceQuota
from ..._model.resources import Resources, total
from ..admission.quota import covers

BUILT_IN_NAMESPACES = frozenset({"default", "kube-node-lease", "kube-public", "kube-system"})
MAIN_RESOURCES = ("cpu", "memory")
MOST_COVERS_TRIED = 4096


class Overcommit(Record, frozen=True):
    """`promised` sums the namespaces that have a bound; `unbounded` names the others, for each resource."""

    promised: Resources
    allocatable: Resources
    promises: dict[str, Resources] = {}  # by namespace

    def unbounded_in(self, resource: str) -> tuple[str, ...]:
        return tuple(name for name, promise in self.promises.items() if resource not in promise)

    @property
    def unbounded(self) -> dict[str, tuple[str, ...]]:
        return {resource: self.unbounded_in(resource) for resource in (*MAIN_RESOURCES, *self.promised)}

    def ratio(self, resource: str) -> float | None:
        """None when no node has the resource."""
        allocatable = self.allocatable.get(resource)
        return self.promised.get(resource, 0) / allocatable if allocatable else None


def overcommit(cluster: Cluster) -> Overcommit:
    """Reads Node, Namespace, ResourceQuota and Pod."""
    promises = namespace_promises(cluster)
    return Overcommit(total(promises.values()), allocatable_of(cluster.nodes), promises)


def allocatable_of(nodes: Sequence[Node]) -> Resources:
    return total(node.allocatable for node in nodes)


def namespace_promises(cluster: Cluster) -> dict[str, Resources]:
    """Every namespace that can take pods, by name. A resource that its promise lacks is unbounded there.

    Kubernetes' own namespaces count only once they have a tenant, a quota or a pod.
    """
    names = {quota.namespace for quota in cluster.all(ResourceQuota)} | {pod.metadata.namespace for pod in cluster.pods}
    for namespace in cluster.all(Namespace):
        if namespace.terminating:
            names.discard(namespace.name)
        elif namespace.name not in BUILT_IN_NAMESPACES or cluster.tenant_label in namespace.labels:
            names.add(namespace.name)
    return {name: promise_of(cluster.within(ResourceQuota, name)) for name in sorted(names)}


def promise_of(quotas: Sequence[ResourceQuota]) -> Resources:
    """Of the quotas of one namespace.

    Every pod must pass every quota that covers it. So the bound is that of the cheapest set of quotas which leaves
    no kind of pod uncovered: the tightest unscoped one, or scoped ones that complement each other.
    """
    bounds = [request_bounds(quota.hard) for quota in quotas]
    probes = list(_kinds_of_pod(quotas)) if any(quota.scopes for quota in quotas) else []
    reaches = [_reach(quota, probes) for quota in quotas]
    everything = (1 << max(len(probes), 1)) - 1
    best_effort = sum(1 << index for index, pod in enumerate(probes) if not pod.spec.containers[0].resources.requests)
    promise: Resources = {}
    for resource in dict.fromkeys(itertools.chain(*bounds)):
        offers = [(reach, bound[resource]) for reach, bound in zip(reaches, bounds, strict=True) if resource in bound]
        if resource in MAIN_RESOURCES:
            offers.append((best_effort, 0))  # such pods request none
        if (cheapest := _cheapest_cover(everything, offers)) is not None:
            promise[resource] = cheapest
    return promise


def request_bounds(hard: Mapping[str, int]) -> Resources:
    """One quota's bounds, under the names that nodes use."""
    bounds: Resources = dict.fromkeys(MAIN_RESOURCES, 0) if 0 in (hard.get("pods"), hard.get("count/pods")) else {}
    for name, milli in hard.items():
        resource = name.removeprefix("requests.")
        if name in ("limits.cpu", "limits.memory"):
            resource = name.removeprefix("limits.")  # every container must then have a limit, and request no more
        on_nodes = resource in ("cpu", "memory", "ephemeral-storage") or resource.startswith("hugepages-")
        if on_nodes or (name.startswith("requests.") and "/" in resource and ".k8s.io/" not in resource):
            bounds[resource] = min(milli, bounds.get(resource, milli))
    return bounds


def _kinds_of_pod(quotas: Sequence[ResourceQuota]) -> Iterator[Pod]:
    """One pod for each combination that these quotas' scopes can tell apart."""
    classes = {"", "any other", *(value for quota in quotas for scope in quota.scopes for value in scope.values)}
    sized = Container(resources=Requirements(requests={"cpu": 1}))
    elsewhere = Affinity(pod_affinity=PodAffinity((PodAffinityTerm(namespaces=("other",)),)))
    for container, deadline, affinity, name in itertools.product(
        (sized, Container()), (None, 1), (Affinity(), elsewhere), sorted(classes)
    ):
        spec = PodSpec((container,), active_deadline_seconds=deadline, affinity=affinity, priority_class_name=name)
        yield Pod(spec=spec)


def _reach(quota: ResourceQuota, probes: Sequence[Pod]) -> int:
    """The probes that it covers, one bit each."""
    return sum(1 << index for index, pod in enumerate(probes) if covers(quota, pod)) if quota.scopes else -1


def _cheapest_cover(wanted: int, offers: Sequence[tuple[int, int]]) -> int | None:
    """The least total price of offers (bits, price) that have all the wanted bits. Past a limit, a near one."""

    @functools.cache
    def cheapest(left: int) -> int | None:
        if not left:
            return 0
        useful = sorted((price, bits) for bits, price in offers if bits & left & -left)
        if cheapest.cache_info().currsize > MOST_COVERS_TRIED:
            del useful[1:]
        prices = [price + rest for price, bits in useful if (rest := cheapest(left & ~bits)) is not None]
        return min(prices, default=None)

    return cheapest(wanted)
