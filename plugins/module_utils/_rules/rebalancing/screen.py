"""A plan or a finished run, for people."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..._model.cluster import Gap
from ..._model.text import counted, printable, some, table
from .plan import Plan
from .records import Move, WhyNot

MOST_ROWS = 30


def plan_lines(plan: Plan, gaps: Sequence[Gap], *, applied: bool, surprise: str | None) -> list[str]:
    lines = [_headline(plan, applied), *([f"Stopped: {surprise}"] if surprise else [])]
    if plan.moves:
        lines += ["", *_moves(plan.moves, applied)]
    lines += _strategies(plan.why_not)
    lines += _pods(plan)
    lines += [f"Not seen: {gap.detail}" for gap in gaps if gap.cause != "absent"]
    if any(gap.kind == "PodDisruptionBudget" and gap.cause == "absent" for gap in gaps):
        lines.append("The dump holds no PodDisruptionBudget, so none was checked.")
    return list(map(printable, lines))


def _headline(plan: Plan, applied: bool) -> str:
    if not plan.moves:
        return "No pod was moved." if applied else "No pod would move."
    if not applied:
        return f"{counted(len(plan.moves), 'pod')} would move. Nothing was changed; apply=true evicts them."
    hits = sum(bool(move.as_predicted) for move in plan.moves)
    return f"{counted(len(plan.moves), 'pod')} evicted; {hits} landed as predicted."


def _moves(moves: Sequence[Move], applied: bool) -> Iterator[str]:
    header = ["POD", "FROM", "PREDICTED", *["ACTUAL"] * applied, "STRATEGY", "WHY"]
    rows = [
        [f"{m.namespace}/{m.pod}", m.source, _predicted(m), *[m.actual or "none"] * applied, m.strategy, m.detail]
        for m in moves
    ]
    yield from table(header, rows)
    change = Counter(move.actual if applied else move.to for move in moves)
    change.subtract(move.source for move in moves)
    net = sorted((node, count) for node, count in change.items() if node and count)
    yield f"Pods by node: {some((f'{node} {count:+}' for node, count in net), 10) or 'unchanged'}."
    if not all(move.exact for move in moves):
        yield "In a cluster this large the scheduler scores only some of the nodes, so it may pick another good one."


def _predicted(move: Move) -> str:
    return " or ".join(move.ties) if len(move.ties) <= 2 else f"{move.to} or {len(move.ties) - 1} that tie"


def _strategies(why_not: Sequence[WhyNot]) -> Iterator[str]:
    nodes: dict[str, list[WhyNot]] = defaultdict(list)
    for entry in why_not:
        if entry.usage is not None:
            nodes[entry.strategy].append(entry)
    for entry in why_not:
        if entry.node is None:
            yield f"{entry.strategy}: {entry.detail}".removeprefix(": ")
            yield from (f"  {line}" for line in _usage(nodes.pop(entry.strategy, [])))


def _usage(nodes: Sequence[WhyNot]) -> Iterator[str]:
    if not nodes:
        return
    resources = list(nodes[0].usage or {})
    rows = [("thresholds", nodes[0].thresholds, ""), ("targetThresholds", nodes[0].target_thresholds, "")]
    rows += [(entry.node or "", entry.usage, entry.detail) for entry in nodes[:MOST_ROWS]]
    cells = ([name, *(f"{(shares or {})[each]:g}%" for each in resources), note] for name, shares, note in rows)
    yield from table(["", *map(str.upper, resources), ""], cells)
    if len(nodes) > MOST_ROWS:
        yield f"... and {len(nodes) - MOST_ROWS} more in why_not."


def _pods(plan: Plan) -> Iterator[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for entry in plan.why_not:
        if entry.pod:
            groups[entry.detail].append(f"{entry.namespace}/{entry.pod}")
    if groups:
        yield ""
        yield f"Left alone: {', '.join(f'{count} {reason}' for reason, count in sorted(plan.left_alone.items()))}."
    for detail, names in list(groups.items())[:MOST_ROWS]:
        yield f"  {some(names)}: {detail}"
    if len(groups) > MOST_ROWS:
        yield "  ... and more in why_not."
