"""Who sits where: the scheduler's view of a cluster, indexed, and open to what-ifs."""

from __future__ import annotations

import contextlib
import functools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from ..._model.cluster import Cluster
from ..._model.labels import Requirement
from ..._model.libraries import msgspec
from ..._model.nodes import Node
from ..._model.placement import Taint
from ..._model.pods import Pod, PodSpec, Port
from ..._model.resources import Resources, add_to, each_with, pod_requests

PodSet = dict[int, Pod]  # by identity: the replicas of a what-if are equal to each other
_WORTH_AN_INDEX = 1000


def footprint(pod: Pod) -> Resources:
    """What a pod takes of a node: its requests in whole bytes, and one slot."""
    taken = pod_requests(pod)
    for name, milli in taken.items():
        if milli % 1000 and name != "cpu":
            taken[name] = milli + -milli % 1000
    taken["pods"] = 1000
    return taken


def host_ports(spec: PodSpec) -> list[Port]:
    running = (*spec.containers, *(container for container in spec.init_containers if container.is_sidecar))
    return [port for container in running for port in container.ports if port.host_port > 0]


class NodeState:
    __slots__ = ("allocatable", "node", "pods", "requested")

    def __init__(self, node: Node, pods: list[Pod], requested: Resources) -> None:
        self.node = node
        self.allocatable = {name: m if name == "cpu" else m + -m % 1000 for name, m in node.allocatable.items()}
        self.pods = pods
        self.requested = requested

    def free(self, resource: str) -> int:
        return self.allocatable.get(resource, 0) - self.requested.get(resource, 0)


class Placement:
    """Indexes are built when first asked for, and kept up to date from then on."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.nodes = {node.name: NodeState(node, [], {}) for node in cluster.nodes}
        self.nominated = [pod for pod in cluster.pods if pod.status.nominated_node_name and not pod.spec.node_name]
        self._undo: list[Callable[[], object]] | None = None
        self._free: dict[str, dict[str, int]] = {}
        self._node_groups: dict[Callable[[Node], object] | str, dict[object, set[str]]] = {}
        self._pod_groups: dict[Callable[[Pod], Iterable[object]] | str, dict[object, PodSet]] = {}
        for pod, taken in each_with(footprint, (pod for pod in cluster.pods if not pod.finished)):
            if state := self.nodes.get(pod.spec.node_name):
                state.pods.append(pod)
                add_to(state.requested, taken)

    @functools.cached_property
    def lowest_priority(self) -> int:
        """Of the cluster's own pods."""
        return min((pod.spec.priority or 0 for pod in self.cluster.pods), default=0)

    @contextlib.contextmanager
    def trial(self) -> Iterator[None]:
        """Whatever is changed inside is undone on the way out."""
        outer, steps = self._undo, list[Callable[[], object]]()
        self._undo = steps
        try:
            yield
        finally:
            self._undo = None
            for step in reversed(steps):
                step()
            self._undo = outer

    def place(self, pod: Pod, node_name: str) -> Pod:
        placed = msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, node_name=node_name))
        self._account(placed, +1)
        return placed

    def remove(self, pod: Pod) -> None:
        """A pod that holds no room is ignored."""
        state = self.nodes.get(pod.spec.node_name)
        if state is not None and pod in state.pods:
            self._account(state.pods[state.pods.index(pod)], -1)

    def put_node(self, node: Node) -> None:
        """Add a node, or change one; its pods stay."""
        old = self.nodes.get(node.name)
        self._swap_node(node.name, NodeState(node, old.pods if old else [], old.requested if old else {}))

    def drop_node(self, name: str) -> None:
        for pod in list(self.nodes[name].pods):
            self._account(pod, -1)
        self._swap_node(name, None)

    def free(self, resource: str) -> dict[str, int]:
        """By node."""
        if resource not in self._free:
            self._free[resource] = {name: state.free(resource) for name, state in self.nodes.items()}
        return self._free[resource]

    def labelled(self, key: str) -> dict[str, set[str]]:
        """The names of the nodes that have this label, by its value."""
        return self._nodes_grouped(key)  # type: ignore[return-value]

    def cordoned(self) -> set[str]:
        return self._nodes_grouped(_is_cordoned).get(True, set())

    def tainted(self) -> dict[tuple[Taint, ...], set[str]]:
        """Node names by the taints that keep pods off them."""
        return self._nodes_grouped(_hard_taints)  # type: ignore[return-value]

    def pods_matching(self, namespaces: Collection[str] | None, requirements: Sequence[Requirement]) -> list[Pod]:
        """Placed pods, of these namespaces or of all."""
        by_namespace = self._pods_grouped(_namespace)
        groups = list(by_namespace.values()) if namespaces is None else [by_namespace.get(n, {}) for n in namespaces]
        narrowing = next((requirement for requirement in requirements if requirement.operator == "In"), None)
        if narrowing and sum(map(len, groups)) > _WORTH_AN_INDEX:
            groups = [self._pods_grouped(narrowing.key).get(value, {}) for value in set(narrowing.values)]
        pods = [pod for group in groups for pod in group.values()]
        for requirement in requirements:
            pods = [pod for pod in pods if requirement.accepts(pod.metadata.labels.get(requirement.key))]
        return pods if namespaces is None else [pod for pod in pods if pod.metadata.namespace in namespaces]

    def pods_on_port(self, port: Port) -> Iterable[Pod]:
        return self._pods_grouped(_ports).get((port.protocol, port.host_port), {}).values()

    def pods_that_may_repel(self, namespace: str) -> Iterable[Pod]:
        """Those with a required anti-affinity that can reach into this namespace."""
        groups = self._pods_grouped(_anti_affinity_reach)
        return (groups.get(namespace, {}) | groups.get(None, {})).values()

    def _nodes_grouped(self, grouping: Callable[[Node], object] | str) -> dict[object, set[str]]:
        if grouping not in self._node_groups:
            groups = self._node_groups[grouping] = {}
            for name, state in self.nodes.items():
                if (group := _node_group(grouping, state.node)) is not None:
                    groups.setdefault(group, set()).add(name)
        return self._node_groups[grouping]

    def _pods_grouped(self, grouping: Callable[[Pod], Iterable[object]] | str) -> dict[object, PodSet]:
        if grouping not in self._pod_groups:
            groups = self._pod_groups[grouping] = defaultdict(dict)
            for state in self.nodes.values():
                for pod in state.pods:
                    for group in _pod_groups(grouping, pod):
                        groups[group][id(pod)] = pod
        return self._pod_groups[grouping]

    def _account(self, pod: Pod, sign: int) -> None:
        name = pod.spec.node_name
        state = self.nodes[name]
        if sign > 0:
            state.pods.append(pod)
        else:
            del state.pods[next(index for index, held in enumerate(state.pods) if held is pod)]
        add_to(state.requested, footprint(pod), sign)
        for resource, free in self._free.items():
            free[name] = state.free(resource)
        for grouping, groups in self._pod_groups.items():
            for group in _pod_groups(grouping, pod):
                if sign > 0:
                    groups[group][id(pod)] = pod
                else:
                    groups[group].pop(id(pod), None)
        if self._undo is not None:
            self._undo.append(lambda: self._account(pod, -sign))

    def _swap_node(self, name: str, new: NodeState | None) -> None:
        old = self.nodes.get(name)
        for grouping, groups in self._node_groups.items():
            if old and (group := _node_group(grouping, old.node)) is not None:
                groups[group].discard(name)
                if not groups[group]:
                    del groups[group]
            if new and (group := _node_group(grouping, new.node)) is not None:
                groups.setdefault(group, set()).add(name)
        if new:
            self.nodes[name] = new
        else:
            del self.nodes[name]
        for resource, free in self._free.items():
            if new:
                free[name] = new.free(resource)
            else:
                del free[name]
        if self._undo is not None:
            self._undo.append(lambda: self._swap_node(name, old))


def _node_group(grouping: Callable[[Node], object] | str, node: Node) -> object:
    return node.metadata.labels.get(grouping) if isinstance(grouping, str) else grouping(node)


def _pod_groups(grouping: Callable[[Pod], Iterable[object]] | str, pod: Pod) -> Iterable[object]:
    return (pod.metadata.labels.get(grouping),) if isinstance(grouping, str) else grouping(pod)


def _is_cordoned(node: Node) -> bool:
    return node.spec.unschedulable


def _hard_taints(node: Node) -> tuple[Taint, ...] | None:
    return tuple(taint for taint in node.spec.taints if taint.effect in ("NoSchedule", "NoExecute")) or None


def _namespace(pod: Pod) -> Iterable[object]:
    return (pod.metadata.namespace,)


def _ports(pod: Pod) -> Iterable[object]:
    return [(port.protocol, port.host_port) for port in host_ports(pod.spec)]


def _anti_affinity_reach(pod: Pod) -> Iterable[object]:
    """None stands for any namespace."""
    terms = pod.spec.affinity.pod_anti_affinity.required
    return terms and [
        None if term.namespaces or term.namespace_selector is not None else pod.metadata.namespace for term in terms
    ]
