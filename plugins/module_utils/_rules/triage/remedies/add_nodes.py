"""The size and number of nodes to add."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence

from ...._model.libraries import Record, msgspec
from ...._model.meta import Metadata
from ...._model.nodes import HOSTNAME_LABEL, Node, NodeStatus
from ...._model.pods import Pod
from ...._model.quantity import ceil_div, format_quantity
from ...._model.resources import Resources, amount, describe, raise_to, total
from ...._model.text import counted
from ...scheduling.state import NodeState, Placement, footprint
from ..demand import Batch, fill, size, still_of_use
from ..findings import NewNodes
from ..nodes import eligible_nodes, ignoring_cordons, ignoring_labels, label_choices, topology_keys
from ..pools import holds_when_empty
from ..scene import Scene
from .label import wanted_labels
from .steps import Step

MOST_MODELS = 12
MOST_NODES = 200


class Model(Record, frozen=True):
    """A node to copy, with the pods that every such node runs. `labels` are those that matter to the workload."""

    node: Node
    daemons: tuple[Pod, ...]
    labels: dict[str, str]
    like: str | None


def _models(scene: Scene, pod: Pod) -> list[Model]:
    """The commonest size that can hold the pod, once for each zone that its rules tell apart."""
    placement, tolerant = scene.placement, ignoring_cordons(pod)
    own = eligible_nodes(placement, tolerant)
    pool = scene.pools.of(own or eligible_nodes(placement, ignoring_labels(tolerant)) or frozenset(placement.nodes))
    choices, keys = label_choices(pod), tuple(key for key in topology_keys(pod) if key != HOSTNAME_LABEL)
    if not choices:
        return []
    needs = footprint(pod)
    by_domain: dict[object, NodeState] = {}
    for index in sorted(range(len(pool.sizes)), key=lambda one: not holds_when_empty(pool.sizes[one][0], needs)):
        by_domain = pool.examples(index, keys) | by_domain
    wanted = wanted_labels(choices[0])
    states = sorted(by_domain.values(), key=lambda state: state.node.name)[:MOST_MODELS]
    return [_model(scene, state, pod, wanted, keys, bool(own)) for state in states]


def _model(
    scene: Scene, state: NodeState, pod: Pod, wanted: dict[str, str], keys: Sequence[str], eligible: bool
) -> Model:
    daemons = tuple(one for one in state.pods if one.controller and one.controller.kind in ("DaemonSet", "Node"))
    labels = state.node.labels if eligible else state.node.labels | wanted
    daemons += tuple(scene.relabelling.arrivals(state.node, labels))
    allocatable = dict(state.allocatable)
    raise_to(allocatable, total(map(footprint, (pod, *daemons))))
    status = NodeStatus(allocatable={name: format_quantity(name, milli) for name, milli in allocatable.items()})
    node = Node(Metadata(labels=labels), status=status)
    matter = {key: labels[key] for key in (*wanted, *keys) if key in labels}
    return Model(node, daemons, matter, state.node.name if eligible and allocatable == state.allocatable else None)


def add_nodes(scene: Scene, batches: Sequence[Batch]) -> Step | None:
    placement, left = scene.placement, list(batches)
    pod = left[0].pod
    models = _models(scene, pod)
    added: Counter[int] = Counter()
    # Without rules that look across nodes, every further node takes as many pods as the first.
    alone = len(left) == 1 and not pod.spec.topology_spread_constraints and set(topology_keys(pod)) <= {HOSTNAME_LABEL}
    misses, among = 0, still_of_use(placement, left)
    for index in itertools.cycle(range(len(models))):
        if not left or misses == len(models) or added.total() == MOST_NODES:
            break
        name = _add(placement, models[index], added.total())
        among.add(name)
        rest = fill(placement, left, among)
        if not (gained := size(left) - size(rest)):
            placement.drop_node(name)
            among.remove(name)
            misses += 1
        elif alone:
            added[index], left = ceil_div(size(left), gained), []
        else:
            added[index], left, misses = added[index] + 1, rest, 0
    if left:
        return None
    new = [
        NewNodes(count, amount(_size(models[i], pod)), models[i].labels, models[i].like)
        for i, count in sorted(added.items())
    ]
    summary = _described([(models[index], count) for index, count in sorted(added.items())], pod)
    cautions = [f"Add them through {name}, not by hand." for name in sorted(scene.autoscalers)]
    if not all(nodes.like for nodes in new):
        cautions.append("The size is the least that must be allocatable. The pods must tolerate the nodes' taints.")
    return Step("add_nodes", f"add {summary}", new_nodes=new, cautions=cautions)


def _add(placement: Placement, model: Model, number: int) -> str:
    name = f"new node {number}"  # no real node has a space in its name
    metadata = Metadata(name=name, labels=model.node.labels | {HOSTNAME_LABEL: name})
    placement.put_node(msgspec.structs.replace(model.node, metadata=metadata))
    for daemon in model.daemons:
        placement.place(daemon, name)
    return name


def _size(model: Model, pod: Pod) -> Resources:
    asked = {"cpu", "memory", *footprint(pod)} - {"pods"}
    return {name: milli for name, milli in model.node.allocatable.items() if name in asked}


def _described(added: Sequence[tuple[Model, int]], pod: Pod) -> str:
    def labels(model: Model) -> str:
        return ", ".join(f"{key}={value}" for key, value in model.labels.items())

    parts = []
    for size_text, group in itertools.groupby(added, lambda pair: describe(_size(pair[0], pod))):
        alike = list(group)
        model, nodes = alike[0][0], counted(sum(count for _, count in alike), "node")
        like = f" like {model.like}" if model.like else ""
        split = ", ".join(f"{count} with {labels(one)}" for one, count in alike)
        where = f": {split}" if len(alike) > 1 else f" with {labels(model)}" if model.labels else ""
        parts.append(f"{nodes}{like} ({size_text}){where}")
    return "; ".join(parts)
