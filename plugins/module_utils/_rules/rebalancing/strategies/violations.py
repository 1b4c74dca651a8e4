"""Pods that the scheduler would no longer put where they are: taints, node affinity and anti-affinity."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterable

from ...._model.libraries import msgspec
from ...._model.placement import PodAffinityTerm, Taint
from ...._model.pods import Pod
from ...scheduling.filters.node_affinity import selected
from ...scheduling.filters.pod_affinity import pods_selected, term_selects
from ...scheduling.replicas import pinned_node
from ...scheduling.scores.preferences import preferred_weights
from ..policy import PREFERRED, REQUIRED, AntiAffinityArguments, NodeAffinityArguments, TaintArguments
from .base import Fault, Strategy, eviction_order, node_rules

_ABOVE_ANY_PREFERENCE = 10**9


class NodeTaints(Strategy[TaintArguments]):
    content = "Every pod tolerates the taints of its node."

    def suspects(self) -> Iterable[Pod]:
        states = (self.placement.nodes[name] for name in self.nodes)
        pods = (pod for state in states if state.node.spec.taints for pod in state.pods)
        return sorted((pod for pod in pods if self._untolerated(pod, pod.spec.node_name)), key=eviction_order)

    def fault(self, pod: Pod) -> Fault:
        return lambda node: len(self._untolerated(pod, node))

    def complaint(self, pod: Pod) -> str:
        taint = self._untolerated(pod, pod.spec.node_name)[0]
        return f"does not tolerate the taint {taint.key}{taint.value and '='}{taint.value}:{taint.effect}"

    def _untolerated(self, pod: Pod, node: str) -> list[Taint]:
        taints = self.placement.nodes[node].node.spec.taints
        return [taint for taint in taints if self._counts(taint) and not pod.spec.tolerates(taint)]

    def _counts(self, taint: Taint) -> bool:
        given, names = self.arguments, {taint.key, f"{taint.key}={taint.value}"}
        soft = given.include_prefer_no_schedule and taint.effect == "PreferNoSchedule"
        included = not given.included_taints or not names.isdisjoint(given.included_taints)
        return (soft or taint.effect == "NoSchedule") and included and names.isdisjoint(given.excluded_taints)


class NodeAffinity(Strategy[NodeAffinityArguments]):
    content = "Every pod is on a node that its node affinity asks for."

    def suspects(self) -> Iterable[Pod]:
        pods = (pod for pod in self.pods() if (rules := pod.spec.affinity.node_affinity).required or rules.preferred)
        # Each pod of a DaemonSet has an affinity of its own, which names the node that it is on.
        free = (pod for pod in pods if pinned_node(pod) != pod.spec.node_name)
        return sorted((pod for pod in free if self.fault(pod)(pod.spec.node_name)), key=eviction_order)

    def fault(self, pod: Pod) -> Fault:
        key = node_rules(pod)
        if key not in self._faults:
            self._faults[key] = self._work_out(pod)
        return self._faults[key]

    def complaint(self, pod: Pod) -> str:
        if self.fault(pod)(pod.spec.node_name) == _ABOVE_ANY_PREFERENCE:
            return "its node no longer meets its required node affinity"
        return "another node meets more of its preferred node affinity"

    @functools.cached_property
    def _faults(self) -> dict[bytes, Fault]:
        return {}

    def _work_out(self, pod: Pod) -> Fault:
        kinds, everywhere = self.arguments.node_affinity_type, self.placement.nodes.keys()
        checked = REQUIRED in kinds and pod.spec.affinity.node_affinity.required
        allowed = selected(self.placement, pod, everywhere)
        weights = preferred_weights(self.placement, pod, allowed) if PREFERRED in kinds else Counter()
        best = max(weights.values(), default=0)
        return lambda node: _ABOVE_ANY_PREFERENCE if checked and node not in allowed else best - weights[node]


class AntiAffinity(Strategy[AntiAffinityArguments]):
    content = "No pod shares a domain with one that its anti-affinity excludes."

    def suspects(self) -> Iterable[Pod]:
        tallies: dict[tuple[str, bytes], Counter[str | None]] = {}
        found = []
        for pod in self.pods():
            for term in pod.spec.affinity.pod_anti_affinity.required:
                key = pod.metadata.namespace, msgspec.json.encode(term)
                if key not in tallies:
                    tallies[key] = self._tally(pod, term)
                there = tallies[key][self._domain(term, pod.spec.node_name)]
                if there > term_selects(self.placement.cluster, term, pod, pod):
                    found.append(pod)
                    break
        return sorted(found, key=eviction_order)

    def fault(self, pod: Pod) -> Fault:
        tallies = [(term, self._tally(pod, term)) for term in pod.spec.affinity.pod_anti_affinity.required]
        return lambda node: sum(tally[self._domain(term, node)] for term, tally in tallies)

    def complaint(self, pod: Pod) -> str:
        return "it is beside a pod that its anti-affinity excludes"

    def _tally(self, pod: Pod, term: PodAffinityTerm) -> Counter[str | None]:
        others = (other for other in pods_selected(self.placement, term, pod) if not other.terminating)
        tally = Counter(self._domain(term, other.spec.node_name) for other in others)
        del tally[None]
        return tally

    def _domain(self, term: PodAffinityTerm, node: str) -> str | None:
        return self.placement.nodes[node].node.metadata.labels.get(term.topology_key)
