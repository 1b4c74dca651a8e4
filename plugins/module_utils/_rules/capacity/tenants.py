"""What each tenant is promised, and what it requests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ..._model.cluster import Cluster
from ..._model.libraries import Record
from ..._model.pods import Pod
from ..._model.resources import Resources, add_to, each_with, pod_requests, total


class Demand:
    """The requests of all unfinished pods, from one pass. `pods` counts them, as it does on a node."""

    def __init__(self, cluster: Cluster) -> None:
        self.by_node: dict[str, dict[str, Resources]] = defaultdict(lambda: defaultdict(dict))  # then by namespace
        self.placed: dict[str, Resources] = defaultdict(dict)  # this and the rest by tenant
        self.pending: dict[str, Resources] = defaultdict(dict)
        self.namespaces: dict[str, set[str]] = defaultdict(set)
        for pod, requests in each_with(_requests_and_slot, (pod for pod in cluster.pods if not pod.finished)):
            tenant, namespace, node = cluster.tenant_of(pod), pod.metadata.namespace, pod.spec.node_name
            self.namespaces[tenant].add(namespace)
            add_to((self.placed if node else self.pending)[tenant], requests)
            if node:
                add_to(self.by_node[node][namespace], requests)


def _requests_and_slot(pod: Pod) -> Resources:
    return {**pod_requests(pod), "pods": 1000}


class TenantCapacity(Record, frozen=True):
    """A resource that `promised` lacks is unbounded."""

    tenant: str
    owner: str | None
    namespaces: tuple[str, ...]
    guest_in: tuple[str, ...]  # others' namespaces in which pods carry its label
    promised: Resources
    requested: Resources
    pending: Resources


def tenant_capacities(cluster: Cluster, promises: Mapping[str, Resources], demand: Demand) -> list[TenantCapacity]:
    """A promise belongs to the namespace's tenant. A guest adds none, but is unbounded where its host is."""
    homes: dict[str, list[str]] = defaultdict(list)
    for namespace in promises:
        homes[cluster.tenant_of_namespace(namespace)].append(namespace)
    capacities = []
    for tenant in sorted({*homes, *demand.namespaces}):
        own = homes.get(tenant, [])
        visited = sorted(demand.namespaces.get(tenant, set()).intersection(promises).difference(own))
        reached = [promises[namespace] for namespace in (*own, *visited)] or [{"cpu": 0, "memory": 0}]
        sums = total(promises[namespace] for namespace in own)
        capacities.append(
            TenantCapacity(
                tenant=tenant,
                owner=next(filter(None, map(cluster.contact_for, own)), None),
                namespaces=tuple(own),
                guest_in=tuple(visited),
                promised={name: sums.get(name, 0) for name in reached[0] if all(name in one for one in reached)},
                requested=demand.placed.get(tenant, {}),
                pending=demand.pending.get(tenant, {}),
            )
        )
    return capacities
