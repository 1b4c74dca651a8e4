"""A whole run: its moves, and the reasons for all that stayed."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator

from ..._model.cluster import Cluster
from ..._model.kinds import ENGINE_KINDS, Kinds
from ..._model.libraries import Record
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.policies import PodDisruptionBudget
from ..._model.text import counted
from ..._model.workloads import Service
from ..scheduling.state import Placement
from .planner import Planner, Proposal, as_planned
from .policy import Percentages, Policy, default_policy
from .prediction import Vet
from .records import History, Move, WhyNot
from .strategies.utilization import Utilization

REBALANCING_KINDS: Kinds = (*ENGINE_KINDS, PodDisruptionBudget, Service)
MAX_MOVES = 100
MOST_PODS_LISTED = 500


class Plan(Record, frozen=True):
    moves: tuple[Move, ...]
    why_not: tuple[WhyNot, ...]
    left_alone: dict[str, int]
    complete: bool


def plan_moves(
    cluster: Cluster,
    placement: Placement,
    policy: Policy | None = None,
    max_moves: int = MAX_MOVES,
    vet: Vet | None = None,
) -> Plan:
    """Leaves the placement as it was."""
    cluster.require(Node, Pod)
    planner = Planner(placement, policy or default_policy(), History(), max_moves, vet)
    with placement.trial():
        for proposal in planner.proposals():
            planner.record(proposal, proposal.move, as_planned(proposal))
        return conclude(planner)


def conclude(planner: Planner, *, stopped: bool = False) -> Plan:
    moves = tuple(planner.history.moves)
    stayed = [*planner.stayed.values(), *itertools.islice(_bystanders(planner), MOST_PODS_LISTED)]
    complete = not stopped and not planner.cut_short
    general = [] if moves or stopped else list(_why_nothing(planner))
    why_not = (*planner.cut_short, *general, *stayed[:MOST_PODS_LISTED])
    return Plan(moves, why_not, dict(Counter(entry.reason for entry in stayed)), complete)


def _bystanders(planner: Planner) -> Iterator[WhyNot]:
    """The other protected pods on the nodes that a strategy wanted to relieve."""
    wanted = [(move.source, move.strategy) for move in planner.history.moves]
    wanted += [(entry.node or "", entry.strategy) for entry in planner.stayed.values()]
    protections = {each.name: guard for each, guard in zip(planner.strategies, planner.protections, strict=True)}
    for node, strategy in sorted(dict(wanted).items()):
        for pod in planner.placement.nodes[node].pods if node in planner.placement.nodes else ():
            key = pod.namespace, pod.name
            known = key in planner.stayed or key in planner.history.replacements
            if not known and (obstacle := protections[strategy].obstacle(pod)):
                yield WhyNot(strategy, obstacle.reason, obstacle.detail, node, *key)


def _why_nothing(planner: Planner) -> Iterator[WhyNot]:
    if not planner.nodes:
        yield WhyNot("", "no_nodes", "No Ready node matches the policy's nodeSelector.")
        return
    with_pods = {entry.strategy for entry in planner.stayed.values()}
    for place, strategy in enumerate(planner.strategies):
        yield from strategy.explain(strategy.name in with_pods)
        if isinstance(strategy, Utilization):
            yield _suggestion(planner, place, strategy)


def _suggestion(planner: Planner, place: int, strategy: Utilization) -> WhyNot:
    """Only thresholds that have been tried, and move a pod."""
    reasons: dict[tuple[str | None, str | None], str] = {}
    for arguments in strategy.alternatives():
        trial = Utilization(planner.placement, arguments, planner.nodes, set())
        outcome = planner.first_move_of(trial, planner.protections[place])
        if isinstance(outcome, Proposal):
            low, high, move = arguments.thresholds, arguments.target_thresholds, outcome.move
            fewer = arguments.number_of_nodes != strategy.arguments.number_of_nodes
            detail = (
                f"These would work: thresholds {_listed(low)}; targetThresholds {_listed(high)}"
                f"{f'; numberOfNodes {arguments.number_of_nodes}' if fewer else ''}"
                f"{'; useDeviationThresholds false' if strategy.arguments.use_deviation_thresholds else ''}. "
                f"The first move is {move.namespace}/{move.pod}, from {move.source} to {move.to}."
            )
            return WhyNot(
                strategy.name,
                "suggested_thresholds",
                detail,
                thresholds=low,
                target_thresholds=high,
                number_of_nodes=arguments.number_of_nodes,
            )
        reasons |= {(entry.namespace, entry.pod): entry.reason for entry in outcome}
    detail = f"Thresholds nearer the mean of the {counted(len(planner.nodes), 'node')} would move no pod either."
    if counts := sorted(Counter(reasons.values()).items()):
        detail += f" They would leave alone: {', '.join(f'{count} {reason}' for reason, count in counts)}."
    return WhyNot(strategy.name, "no_thresholds_help", detail)


def _listed(percentages: Percentages) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in percentages.items())
