"""Proposes one move after another. Each is judged on the placement that the earlier ones left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from ..._model.libraries import msgspec
from ..._model.pods import Pod
from ..._model.text import counted
from ..ownership import is_being_removed
from ..scheduling.scheduler import shape_of
from ..scheduling.state import Placement
from .policy import Policy, Step, UtilizationArguments
from .prediction import Prediction, Predictor, Vet
from .protections import Protections
from .records import History, Move, Obstacle, WhyNot
from .strategies.base import Strategy
from .strategies.duplicates import Duplicates
from .strategies.spread import TopologySpread
from .strategies.utilization import Utilization
from .strategies.violations import AntiAffinity, NodeAffinity, NodeTaints

MOST_TIES_LISTED = 100
# A prediction visits every node. These many visits may go to pods that then stay, for each strategy.
FRUITLESS_NODE_VISITS = 400_000
# A move may not worsen what a strategy earlier in this table looks after, or the next run would undo it.
_STRATEGIES: dict[str, Any] = {
    "RemovePodsViolatingNodeTaints": NodeTaints,
    "RemovePodsViolatingNodeAffinity": NodeAffinity,
    "RemovePodsViolatingInterPodAntiAffinity": AntiAffinity,
    "RemovePodsViolatingTopologySpreadConstraint": TopologySpread,
    "RemoveDuplicates": Duplicates,
    "LowNodeUtilization": Utilization,
}
_RANK = {name: rank for rank, name in enumerate(_STRATEGIES)}


class Proposal(NamedTuple):
    move: Move
    pod: Pod
    prediction: Prediction
    strategy: Strategy[Any]


class Planner:
    def __init__(
        self, placement: Placement, policy: Policy, history: History, max_moves: int, vet: Vet | None = None
    ) -> None:
        self.placement, self.policy, self.history = placement, policy, history
        self.cluster = placement.cluster
        self.cap = max_moves if policy.most_in_total is None else min(max_moves, policy.most_in_total)
        ready = [node for node in self.cluster.nodes if node.presumed_ready]
        self._destinations = {node.name for node in ready if not is_being_removed(node)}
        self.nodes = {node.name for node in ready if policy.nodes.matches(node.labels)}
        self.strategies = [self._strategy(place, step) for place, step in enumerate(policy.steps)]
        self.protections = [Protections(self.cluster, step.evictor) for step in policy.steps]
        self._predictor = Predictor(placement, vet)
        self._patience = max(max_moves, FRUITLESS_NODE_VISITS // max(1, len(placement.nodes)))
        self._fruitless: Counter[Strategy[Any]] = Counter()
        self._hopeless: dict[Hashable, Obstacle] = {}
        self.stayed: dict[tuple[str, str], WhyNot] = {}
        self.cut_short: list[WhyNot] = []

    def proposals(self) -> Iterator[Proposal]:
        """Each must be recorded before the next is asked for. The strategies take turns until none has a move."""
        while True:
            before = len(self.history.moves)
            self.stayed, self.cut_short = {}, []
            for strategy, protections in zip(self.strategies, self.protections, strict=True):
                for proposal in self._turn(strategy, protections):
                    if len(self.history.moves) >= self.cap:
                        detail = f"More pods could move, but the cap is {counted(self.cap, 'move')} a run."
                        self.cut_short.append(WhyNot(strategy.name, "max_moves", detail))
                        return
                    yield proposal
            if len(self.history.moves) == before:
                return

    def first_move_of(self, strategy: Strategy[Any], protections: Protections) -> Proposal | list[WhyNot]:
        """Of a strategy that is not in the policy, or else why its pods stay. The run's reasons are left alone."""
        kept = self.stayed, self.cut_short
        self.stayed, self.cut_short = {}, []
        try:
            return next(self._turn(strategy, protections), None) or list(self.stayed.values())
        finally:
            self.stayed, self.cut_short = kept

    def record(self, proposal: Proposal, move: Move, replacement: Pod) -> None:
        """`replacement` names the node that it went to."""
        self.placement.remove(proposal.pod)
        self.placement.place(replacement, replacement.spec.node_name)
        self._predictor.quota_change.update(proposal.prediction.quota_change)
        self._hopeless.clear()
        self.history.add(move, replacement.name)

    def objection(self, strategy: Strategy[Any], pod: Pod, replacement: Pod, nodes: tuple[str, ...]) -> str | None:
        """Why one of these nodes is no better than the pod's own."""
        source = pod.spec.node_name
        if leaving := [node for node in nodes if node not in self._destinations]:
            return f"{leaving[0]}, which is not Ready or is being removed"
        seniors = [each for each in self.strategies if _RANK[each.name] < _RANK[strategy.name] and each.covers(pod)]
        with self.placement.trial():
            self.placement.remove(pod)
            for judge in (strategy, *seniors):
                now, then = judge.fault(pod)(source), judge.fault(replacement)
                for node in nodes:
                    if judge is strategy and then(node) >= now:
                        return f"{node}, which is no better"
                    if then(node) > now:
                        return f"{node}, from where {judge.name} would move it again"
        return None

    def _turn(self, strategy: Strategy[Any], protections: Protections) -> Iterator[Proposal]:
        for pod in strategy.suspects():
            node, key = pod.spec.node_name, (pod.namespace, pod.name)
            if not strategy.covers(pod) or not any(held is pod for held in self.placement.nodes[node].pods):
                continue
            outcome: Prediction | Obstacle | None = self._limit(strategy, pod) or protections.obstacle(pod)
            if outcome is None and self._is_at_fault(strategy, pod):
                if self._fruitless[strategy] >= self._patience:
                    detail = f"It gave up after {self._patience} pods that had no better node; max_moves raises this."
                    self.cut_short.append(WhyNot(strategy.name, "search_limit", detail))
                    return
                outcome = self._predict(strategy, pod)
            if isinstance(outcome, Obstacle):
                self.stayed.setdefault(key, WhyNot(strategy.name, outcome.reason, outcome.detail, node, *key))
            elif outcome:
                self.stayed.pop(key, None)
                yield Proposal(self._move(strategy, pod, outcome), pod, outcome, strategy)

    def _is_at_fault(self, strategy: Strategy[Any], pod: Pod) -> bool:
        with self.placement.trial():
            self.placement.remove(pod)
            return strategy.fault(pod)(pod.spec.node_name) > 0

    def _limit(self, strategy: Strategy[Any], pod: Pod) -> Obstacle | None:
        history, node = self.history, pod.spec.node_name
        if (pod.namespace, pod.name) in history.replacements:
            return Obstacle("moved_already", "It has just moved, and no pod moves twice in one run.")
        own = strategy.arguments.eviction_limits.node if isinstance(strategy, Utilization) else None
        for name, limit, done in (
            ("maxNoOfPodsToEvictPerNode", self.policy.most_per_node, history.by_node[node]),
            ("maxNoOfPodsToEvictPerNamespace", self.policy.most_per_namespace, history.by_namespace[pod.namespace]),
            ("evictionLimits.node", own, history.by_strategy_and_node[strategy.name, node]),
        ):
            if limit is not None and done >= limit:
                return Obstacle("eviction_limit", f"The policy's {name}, {limit}, is reached.")
        return None

    def _predict(self, strategy: Strategy[Any], pod: Pod) -> Prediction | Obstacle:
        key = strategy, shape_of(pod), pod.controller
        if key in self._hopeless:
            return self._hopeless[key]
        outcome = self._predictor.predict(pod)
        if isinstance(outcome, Prediction):
            objection = self.objection(strategy, pod, outcome.replacement, outcome.nodes)
            if objection is None:
                return outcome
            outcome = Obstacle("no_better_node", f"The scheduler may put its replacement on {objection}.")
        self._fruitless[strategy] += 1
        self._hopeless[key] = outcome
        return outcome

    def _move(self, strategy: Strategy[Any], pod: Pod, prediction: Prediction) -> Move:
        owner = self.cluster.top_owner(pod)
        return Move(
            tenant=self.cluster.tenant_of(pod),
            namespace=pod.namespace,
            pod=pod.name,
            workload=f"{owner.kind}/{owner.name}",
            source=pod.spec.node_name,
            to=prediction.nodes[0],
            ties=prediction.nodes[:MOST_TIES_LISTED],
            exact=prediction.exact,
            strategy=strategy.name,
            detail=strategy.complaint(pod),
        )

    def _strategy(self, place: int, step: Step) -> Strategy[Any]:
        if isinstance(step.arguments, UtilizationArguments):
            under = self.history.underutilized.setdefault(place, set())
            return Utilization(self.placement, step.arguments, self.nodes, under)
        strategy: Strategy[Any] = _STRATEGIES[step.arguments.strategy](self.placement, step.arguments, self.nodes)
        return strategy


def as_planned(proposal: Proposal) -> Pod:
    """The replacement on its predicted node, under the old pod's name."""
    pod = proposal.prediction.replacement
    metadata = msgspec.structs.replace(pod.metadata, name=proposal.pod.name)
    return Pod(metadata, msgspec.structs.replace(pod.spec, node_name=proposal.move.to))
