"""InterPodAffinity: the pod's affinity, its anti-affinity, and the anti-affinity of the pods already there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from ...._model.cluster import Cluster
from ...._model.meta import Namespace
from ...._model.placement import PodAffinityTerm
from ...._model.pods import Pod
from ..state import Placement
from .protocol import Nodes, Rejected, rejected_by

Domains = defaultdict[str, set[str]]  # topology key to values


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    return rejected_by(rule_for(placement, pod), nodes)


def rule_for(placement: Placement, pod: Pod) -> Neighbours | None:
    rule = Neighbours(placement, pod)
    return rule if rule.applies else None


def term_selects(cluster: Cluster, term: PodAffinityTerm, owner: Pod, other: Pod) -> bool:
    if term.label_selector is None or not term.label_selector.matches(other.labels):
        return False
    if term.namespace_selector is None:
        return other.namespace in (term.namespaces or (owner.namespace,))
    namespace = cluster.find(Namespace, other.namespace)
    return other.namespace in term.namespaces or term.namespace_selector.matches(namespace.labels if namespace else {})


def pods_selected(placement: Placement, term: PodAffinityTerm, owner: Pod) -> list[Pod]:
    if term.label_selector is None:
        return []
    namespaces: set[str] | None
    if term.namespace_selector is None:
        namespaces = set(term.namespaces or (owner.namespace,))
    elif term.namespace_selector.requirements:
        matched = (one.name for one in placement.cluster.all(Namespace) if term.namespace_selector.matches(one.labels))
        namespaces = {*term.namespaces, *matched}
    else:
        namespaces = None
    return placement.pods_matching(namespaces, term.label_selector.requirements)


class Neighbours:
    def __init__(self, placement: Placement, pod: Pod) -> None:
        cluster, affinity = placement.cluster, pod.spec.affinity
        self._nodes = placement.nodes
        wants, avoids = affinity.pod_affinity.required, affinity.pod_anti_affinity.required
        self._wanted_keys = [term.topology_key for term in wants]
        self._wants_itself = all(term_selects(cluster, term, pod, pod) for term in wants)
        self._keys_avoiding_itself = [term.topology_key for term in avoids if term_selects(cluster, term, pod, pod)]
        self._wanted, self._avoided, self._repelling = (Domains(set) for _ in range(3))
        # A companion has to meet all the affinity terms at once.
        for other in pods_selected(placement, wants[0], pod) if wants else ():
            if all(term_selects(cluster, term, pod, other) for term in wants[1:]):
                self._mark(self._wanted, self._wanted_keys, other.spec.node_name)
        for term in avoids:
            for other in pods_selected(placement, term, pod):
                self._mark(self._avoided, [term.topology_key], other.spec.node_name)
        for other in placement.pods_that_may_repel(pod.namespace):
            for term in other.spec.affinity.pod_anti_affinity.required:
                if term_selects(cluster, term, other, pod):
                    self._mark(self._repelling, [term.topology_key], other.spec.node_name)
        self.applies = bool(wants or avoids or self._repelling)

    def reason_against(self, node: str) -> str | None:
        labels = self._nodes[node].node.metadata.labels
        first_of_its_group = self._wants_itself and not self._wanted
        for key in self._wanted_keys:
            if key not in labels or not (first_of_its_group or labels[key] in self._wanted.get(key, ())):
                return "node(s) didn't match pod affinity rules"
        for key, values in self._avoided.items():
            if labels.get(key) in values:
                return "node(s) didn't match pod anti-affinity rules"
        for key, values in self._repelling.items():
            if labels.get(key) in values:
                return "node(s) didn't satisfy existing pods anti-affinity rules"
        return None

    def record_replica(self, node: str) -> None:
        if self._wants_itself:
            self._mark(self._wanted, self._wanted_keys, node)
        self._mark(self._avoided, self._keys_avoiding_itself, node)

    def _mark(self, domains: Domains, keys: Iterable[str], node: str) -> None:
        labels = self._nodes[node].node.metadata.labels
        for key in keys:
            if key in labels:
                domains[key].add(labels[key])
