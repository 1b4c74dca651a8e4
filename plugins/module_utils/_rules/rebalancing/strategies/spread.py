"""RemovePodsViolatingTopologySpreadConstraint."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...._model.defaults import merge_label_keys
from ...._model.labels import Requirement
from ...._model.libraries import msgspec
from ...._model.placement import SpreadConstraint
from ...._model.pods import Pod
from ...scheduling.filters.node_affinity import meeting
from ...scheduling.filters.protocol import Nodes
from ...scheduling.filters.topology_spread import included_nodes
from ...scheduling.scores.topology_spread import counted_pods
from ..policy import SpreadArguments
from .base import Fault, Strategy, fullest_first, node_rules


class _Skew(NamedTuple):
    constraint: SpreadConstraint
    counts: Counter[str | None]
    most_allowed: int


class TopologySpread(Strategy[SpreadArguments]):
    content = "Every topology spread constraint holds."

    def suspects(self) -> Iterator[Pod]:
        alike: dict[bytes, list[Pod]] = defaultdict(list)
        for pod in self.pods():
            if pod.spec.topology_spread_constraints and (constraints := self._constraints(pod)):
                alike[msgspec.json.encode((pod.namespace, constraints)) + node_rules(pod)].append(pod)
        for pods in alike.values():
            for constraint in self._constraints(pods[0]):
                skew = self._skew(pods[0], constraint)
                crowded: dict[str | None, list[Pod]] = defaultdict(list)
                for pod in pods:
                    if skew.counts[domain := self._domain(constraint, pod.spec.node_name)] > skew.most_allowed:
                        crowded[domain].append(pod)
                yield from fullest_first(crowded.values())

    def fault(self, pod: Pod) -> Fault:
        skews = [self._skew(pod, constraint) for constraint in self._constraints(pod)]
        return lambda node: sum(
            max(0, skew.counts[self._domain(skew.constraint, node)] + 1 - skew.most_allowed) for skew in skews
        )

    def complaint(self, pod: Pod) -> str:
        skews = [self._skew(pod, constraint) for constraint in self._constraints(pod)]
        excess = [skew.counts[self._domain(skew.constraint, pod.spec.node_name)] - skew.most_allowed for skew in skews]
        worst = skews[excess.index(max(excess))].constraint
        return f"the skew over {worst.topology_key} is {worst.max_skew + max(excess)}, and maxSkew is {worst.max_skew}"

    def _constraints(self, pod: Pod) -> list[SpreadConstraint]:
        """Only those that count the pod itself: moving it changes no other."""
        wanted = self.arguments.constraints or ("DoNotSchedule",)
        own = (each for each in pod.spec.topology_spread_constraints if each.when_unsatisfiable in wanted)
        merged = (merge_label_keys(each, pod) for each in own)
        return [each for each in merged if each.label_selector and each.label_selector.matches(pod.labels)]

    def _skew(self, pod: Pod, constraint: SpreadConstraint) -> _Skew:
        nodes, domains = self._included(pod, constraint)
        held = (other.spec.node_name for other in counted_pods(self.placement, pod, constraint))
        counts = Counter(self._domain(constraint, node) for node in held if node in nodes)
        fewest = min(counts.values(), default=0) if len(counts) == domains else 0
        return _Skew(constraint, counts, fewest + constraint.max_skew)

    def _included(self, pod: Pod, constraint: SpreadConstraint) -> tuple[Nodes, int]:
        """The nodes that a constraint looks at, and how many domains they form."""
        key = (constraint.topology_key, constraint.node_affinity_policy, constraint.node_taints_policy, node_rules(pod))
        if key not in self._inclusions:
            keyed = meeting(self.placement, [Requirement(constraint.topology_key, "Exists")], self.nodes)
            nodes = included_nodes(self.placement, pod, constraint, keyed)
            self._inclusions[key] = nodes, len({self._domain(constraint, node) for node in nodes})
        return self._inclusions[key]

    @functools.cached_property
    def _inclusions(self) -> dict[object, tuple[Nodes, int]]:
        return {}

    def _domain(self, constraint: SpreadConstraint, node: str) -> str | None:
        return self.placement.nodes[node].node.metadata.labels.get(constraint.topology_key)
