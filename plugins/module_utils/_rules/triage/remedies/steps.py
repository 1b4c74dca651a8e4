"""A remedy is one or more steps. Each is tried on the placement that the one before it left."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ...._model.libraries import Record
from ...._model.meta import KubeObject
from ...._model.nodes import Node
from ...._model.pods import Pod
from ...ownership import manager_of
from ...scheduling.filters.resources import free_for
from ...scheduling.state import Placement, footprint
from ..demand import Batch, fill, size, still_of_use
from ..findings import Change, NewNodes, QuotaIncrease
from ..nodes import topology_keys
from ..scene import Scene

MOST_MISSES = 20
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


class Step(Record, frozen=True):
    id: str
    summary: str
    left: Sequence[Batch] = ()
    nodes: Sequence[Node] = ()  # as the step leaves them
    changes: Sequence[Change] = ()
    new_nodes: Sequence[NewNodes] = ()
    quota_increases: Sequence[QuotaIncrease] = ()
    cautions: Sequence[str] = ()


def change(item: KubeObject, patch: dict[str, Any], undo: dict[str, Any], command: Sequence[str] = ()) -> Change:
    manager = manager_of(item)
    where = ("--namespace", item.namespace) if item.namespace else ()
    words = command or ("patch", item.kind.lower(), item.name, *where, "--type=merge", "--patch", json.dumps(patch))
    typed = None if manager else shlex.join(("kubectl", *words))
    return Change(item.kind, item.namespace, item.name, item.metadata.uid, patch, undo, manager, typed)


def roomiest_first(placement: Placement, pod: Pod, names: Iterable[str]) -> list[str]:
    """By how many such pods each has room for."""
    nodes = sorted(names)
    needs = [(milli, free_for(placement, pod, name)) for name, milli in footprint(pod).items() if milli > 0]
    copies = dict(
        zip(
            nodes,
            map(min, zip(*([free[n] // milli for n in nodes] for milli, free in needs), strict=True)),
            strict=True,
        )
    )
    for name in set[str]().union(*placement.labelled(CONTROL_PLANE).values()) & copies.keys():
        copies[name] = 0
    return sorted(nodes, key=copies.__getitem__, reverse=True)


def open_fewest(
    scene: Scene, batches: Sequence[Batch], offers: Callable[[Pod], Mapping[str, Callable[[Node], Node]]]
) -> tuple[list[tuple[Node, Node]], list[Batch]]:
    """Change nodes one at a time, keeping each change that places a pod. Gives (before, after) pairs and the rest.

    `offers` names the nodes that may be changed for a pod, best first, each with its change.
    """
    opened: list[tuple[Node, Node]] = []
    placement, left = scene.placement, list(batches)
    for pod in [batch.pod for batch in batches]:
        if not any(batch.pod is pod for batch in left):
            continue
        keys, untried = topology_keys(pod), dict(offers(pod))
        fruitless: set[object] = set()
        among = still_of_use(placement, left) | {node.name for node, _ in opened} if untried else set()
        while any(batch.pod is pod for batch in left) and len(fruitless) < MOST_MISSES:
            nodes = (placement.nodes[name].node for name in untried)
            before = next((node for node in nodes if _domain(node, keys) not in fruitless), None)
            if before is None:
                break
            after = untried[before.name](before)
            placement.put_node(after)
            daemons = [placement.place(one, after.name) for one in scene.relabelling.arrivals(before, after.labels)]
            among.add(after.name)
            rest = fill(placement, left, among)
            if size(rest) < size(left):
                opened.append((before, after))
                del untried[before.name]
                left, fruitless = rest, set()
            else:
                for daemon in daemons:
                    placement.remove(daemon)
                placement.put_node(before)
                fruitless.add(_domain(before, keys))
        if any(batch.pod is pod for batch in left) and not opened:
            break  # the other shapes of one workload fare no better
    return opened, left


def _domain(node: Node, keys: Sequence[str]) -> object:
    """Where one node was of no use, so are its neighbours."""
    return tuple(node.labels.get(key) for key in keys) or node.name
