"""PodTopologySpread."""

from __future__ import annotations

from collections import Counter

from ...._model.defaults import merge_label_keys
from ...._model.labels import Requirement
from ...._model.placement import SpreadConstraint
from ...._model.pods import Pod
from ..state import Placement
from .node_affinity import meeting, selected
from .protocol import Nodes, Rejected, rejected_by
from .taints import untolerated

_REASON = "node(s) didn't match pod topology spread constraints"


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    return rejected_by(rule_for(placement, pod), nodes)


def rule_for(placement: Placement, pod: Pod) -> Spread | None:
    hard = [one for one in pod.spec.topology_spread_constraints if one.when_unsatisfiable == "DoNotSchedule"]
    return Spread(placement, pod, hard) if hard else None


def included_nodes(placement: Placement, pod: Pod, constraint: SpreadConstraint, nodes: Nodes) -> Nodes:
    """Those whose domains and pods the constraint counts."""
    if constraint.node_affinity_policy == "Honor":
        nodes = selected(placement, pod, nodes)
    return nodes - untolerated(placement, pod) if constraint.node_taints_policy == "Honor" else nodes


class Spread:
    def __init__(self, placement: Placement, pod: Pod, constraints: list[SpreadConstraint]) -> None:
        self._nodes = placement.nodes
        keyed = meeting(placement, [Requirement(one.topology_key, "Exists") for one in constraints], set(self._nodes))
        self._tallies = [_Tally(placement, pod, merge_label_keys(one, pod), keyed) for one in constraints]

    def reason_against(self, node: str) -> str | None:
        labels = self._nodes[node].node.metadata.labels
        for tally in self._tallies:
            domain = labels.get(tally.key)
            if domain is None:
                return f"{_REASON} (missing required label)"
            if tally.counts.get(domain, 0) > tally.ceiling:
                return _REASON
        return None

    def record_replica(self, node: str) -> None:
        for tally in self._tallies:
            tally.add(self._nodes[node].node.labels[tally.key])


class _Tally:
    """One constraint's pods by domain. A domain may take one more while it holds at most `ceiling`."""

    def __init__(self, placement: Placement, pod: Pod, constraint: SpreadConstraint, nodes: Nodes) -> None:
        nodes = included_nodes(placement, pod, constraint, nodes)
        self.key = constraint.topology_key
        self.counts = {value: 0 for value, names in placement.labelled(self.key).items() if not names.isdisjoint(nodes)}
        selector = constraint.label_selector
        # An empty selector matches the pod itself, yet counts no pod.
        requirements = selector.requirements if selector else ()
        for other in placement.pods_matching([pod.namespace], requirements) if requirements else ():
            if other.spec.node_name in nodes and not other.terminating:
                self.counts[placement.nodes[other.spec.node_name].node.labels[self.key]] += 1
        matches_itself = selector is not None and selector.matches(pod.labels)
        self._counts_replicas = matches_itself and bool(requirements)
        self._slack = constraint.max_skew - matches_itself
        self._too_few_domains = len(self.counts) < max(constraint.min_domains or 1, 1)
        self._domains_with = Counter(self.counts.values())
        self._update_ceiling()

    def add(self, domain: str) -> None:
        if self._counts_replicas and domain in self.counts:
            self._domains_with += Counter({self.counts[domain]: -1, self.counts[domain] + 1: 1})
            self.counts[domain] += 1
            self._update_ceiling()

    def _update_ceiling(self) -> None:
        self.ceiling = self._slack + (0 if self._too_few_domains else min(self._domains_with))
