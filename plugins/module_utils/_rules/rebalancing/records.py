"""What a rebalancing run reports, and what it remembers."""

from __future__ import annotations

from collections import Counter

from ..._model.libraries import Record, Struct, field
from .policy import Percentages


class Move(Record, frozen=True):
    tenant: str
    namespace: str
    pod: str
    workload: str
    source: str = field(name="from")
    to: str
    ties: tuple[str, ...]  # every node that the scheduler may pick, `to` among them
    exact: bool  # false where the scheduler scores only some of the nodes
    strategy: str
    detail: str
    replacement: str | None = None
    actual: str | None = None
    as_predicted: bool | None = None


class WhyNot(Struct, frozen=True, omit_defaults=True):
    """About the strategy as a whole, one node, or one pod."""

    strategy: str
    reason: str
    detail: str
    node: str | None = None
    namespace: str | None = None
    pod: str | None = None
    usage: Percentages | None = None
    thresholds: Percentages | None = None
    target_thresholds: Percentages | None = None
    number_of_nodes: int | None = None


class Obstacle(Record, frozen=True):
    reason: str
    detail: str


class History:
    """What outlasts one reading of the cluster."""

    def __init__(self) -> None:
        self.moves: list[Move] = []
        self.replacements: set[tuple[str, str]] = set()
        self.by_node: Counter[str] = Counter()
        self.by_namespace: Counter[str] = Counter()
        self.by_strategy_and_node: Counter[tuple[str, str]] = Counter()
        # A node that was underutilised goes on taking pods up to the target. By the step's place in the policy.
        self.underutilized: dict[int, set[str]] = {}

    def add(self, move: Move, replacement: str) -> None:
        self.moves.append(move)
        self.replacements.add((move.namespace, replacement))
        self.by_node[move.source] += 1
        self.by_namespace[move.namespace] += 1
        self.by_strategy_and_node[move.strategy, move.source] += 1
