"""What a filter is. It judges sets of nodes, so that most of its work is set arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from typing import NamedTuple, Protocol

from ...._model.pods import Pod
from ..state import Placement

Nodes = Set[str]
Rejected = Iterable[tuple[str, Nodes]]  # the scheduler's reason, and the nodes that it holds for


class Filter(NamedTuple):
    """`early` is the scheduler's PreFilter, which runs for all filters before any `reject` does."""

    name: str
    reject: Callable[[Placement, Pod, Nodes], Rejected]
    early: Callable[[Placement, Pod, Nodes], Rejected] | None = None


class ReplicaRule(Protocol):
    """A rule whose answer changes as replicas of one pod are added."""

    def reason_against(self, node: str) -> str | None: ...

    def record_replica(self, node: str) -> None: ...


def rejected_by(rule: ReplicaRule | None, nodes: Nodes) -> Rejected:
    if rule is None:
        return ()
    grouped: dict[str, set[str]] = {}
    for node in nodes:
        if reason := rule.reason_against(node):
            grouped.setdefault(reason, set()).add(node)
    return grouped.items()
