"""LowNodeUtilization: from nodes above the target thresholds, while some are under the low ones."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping

from ...._model.libraries import msgspec
from ...._model.pods import Pod
from ...._model.text import counted
from ...scheduling.filters.protocol import Nodes
from ...scheduling.state import Placement, footprint
from ..policy import Percentages, UtilizationArguments
from ..records import WhyNot
from .base import Fault, Strategy, eviction_order

MOST_NODES_LISTED = 500
_PERCENTAGES = "Thresholds are percentages of a node's allocatable, by requests, and system pods count."


class Utilization(Strategy[UtilizationArguments]):
    content = "No node is above its target thresholds."

    def __init__(self, placement: Placement, arguments: UtilizationArguments, nodes: Nodes, under: set[str]) -> None:
        """`under` holds the nodes that this run has found underutilised, and gains those found now."""
        super().__init__(placement, arguments, nodes)
        self._under = under
        self._low, self._high = arguments.thresholds, arguments.target_thresholds
        if arguments.use_deviation_thresholds and nodes:
            mean = self._mean()
            self._low = {name: max(0.0, mean[name] - span) for name, span in self._low.items()}
            self._high = {name: min(100.0, mean[name] + span) for name, span in self._high.items()}

    def suspects(self) -> Iterator[Pod]:
        self._under.update(filter(self._is_under, self.nodes))
        if len(self._under) <= self.arguments.number_of_nodes:
            return
        excess = {node: self._excess(self._usage(node)) for node in self.nodes}
        takers = sorted(self._under & self.nodes)
        for node in sorted(filter(excess.__getitem__, excess), key=lambda node: (-excess[node], node)):
            for pod in sorted(self.placement.nodes[node].pods, key=eviction_order):
                while takers and not self._has_room(takers[-1]):
                    takers.pop()
                if not takers:
                    return
                over = [name for name, share in self._usage(node).items() if share > self._high[name]]
                if any(map(footprint(pod).get, over)):
                    yield pod

    def covers(self, pod: Pod) -> bool:
        return super().covers(pod) and self.arguments.evictable_namespaces.admit(pod.namespace)

    def fault(self, pod: Pod) -> Fault:
        taken = footprint(pod)
        return lambda node: self._excess(self._usage(node, taken)) if node in self.nodes else math.inf

    def complaint(self, pod: Pod) -> str:
        return f"its node is above the target: {_compared(self._usage(pod.spec.node_name), self._high)}"

    def explain(self, found_pods: bool) -> list[WhyNot]:
        nodes = [self._explain_node(node) for node in sorted(self.nodes)]
        under, over = (sum(each.reason == kind for each in nodes) for kind in ("underutilized", "overutilized"))
        needed = self.arguments.number_of_nodes
        if not under:
            reason, detail = "no_underutilized_node", f"No node is at or below all the thresholds. {_PERCENTAGES}"
        elif under <= needed:
            reason = "too_few_underutilized_nodes"
            detail = f"It found {counted(under, 'underutilised node')}, and numberOfNodes asks for more than {needed}."
        elif not over:
            reason, detail = "no_overutilized_node", f"{self.content} {_PERCENTAGES}"
        else:
            reason, detail = "no_movable_pod", f"No pod can move from the {counted(over, 'overutilised node')}."
        if len(nodes) > MOST_NODES_LISTED:
            nodes.sort(key=lambda each: max((each.usage or {}).values()))
            half = MOST_NODES_LISTED // 2
            detail += f" Listed are the {half} emptiest and the {half} fullest of {len(nodes)} nodes."
            nodes = nodes[:half] + nodes[-half:]
        return [WhyNot(self.name, reason, detail), *nodes]

    def alternatives(self) -> Iterator[UtilizationArguments]:
        """Thresholds that put the emptiest nodes under and the fullest over; the gentlest first."""
        usage = [self._usage(node) for node in self.nodes - self.placement.cordoned()]
        if len(usage) < 2:
            return
        mean, waits_for = self._mean(), min(self.arguments.number_of_nodes, len(usage) - 2)
        emptiest = sorted(usage, key=lambda shares: max(shares[name] - mean[name] for name in mean))[: waits_for + 1]
        low = {name: min(100, math.ceil(max(shares[name] for shares in emptiest))) for name in mean}
        for margin in (10, 5, 0):
            high = {name: min(100, max(low[name] + 1, math.ceil(mean[name]) + margin)) for name in mean}
            yield msgspec.structs.replace(
                self.arguments,
                thresholds=low,
                target_thresholds=high,
                number_of_nodes=waits_for,
                use_deviation_thresholds=False,
            )

    def _explain_node(self, node: str) -> WhyNot:
        usage = self._usage(node)
        if self._is_under(node):
            reason, detail = "underutilized", "Under: at or below all thresholds."
        elif self._excess(usage):
            reason, detail = "overutilized", f"Over the target: {_compared(usage, self._high)}."
        elif node in self.placement.cordoned():
            reason, detail = "cordoned", "Cordoned, so it can take no pod."
        else:
            reason, detail = "appropriately_utilized", f"Not under: {_compared(usage, self._low)}."
        shown = [{name: round(share, 1) for name, share in each.items()} for each in (usage, self._low, self._high)]
        return WhyNot(self.name, reason, detail, node, None, None, shown[0], shown[1], shown[2])

    def _usage(self, node: str, more: Mapping[str, int] | None = None) -> Percentages:
        state, usage = self.placement.nodes[node], {}
        for name in self._low:
            capacity = state.allocatable.get(name)
            held = state.requested.get(name, 0) + (more.get(name, 0) if more else 0)
            usage[name] = held * 100 / capacity if capacity else 0.0
        return usage

    def _mean(self) -> Percentages:
        usage = [self._usage(node) for node in self.nodes]
        return {name: statistics.fmean(shares[name] for shares in usage) for name in self._low}

    def _excess(self, usage: Percentages) -> float:
        return max(0.0, *(share - self._high[name] for name, share in usage.items()))

    def _is_under(self, node: str) -> bool:
        under = all(share <= self._low[name] for name, share in self._usage(node).items())
        return under and node not in self.placement.cordoned()

    def _has_room(self, node: str) -> bool:
        return all(share < self._high[name] or not share for name, share in self._usage(node).items())


def _compared(usage: Percentages, bounds: Percentages) -> str:
    return ", ".join(
        f"{name} {share:.1f}% > {bounds[name]:.4g}%" for name, share in usage.items() if share > bounds[name]
    )
