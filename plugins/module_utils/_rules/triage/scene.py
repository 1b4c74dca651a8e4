"""One cluster under triage, with the indexes that causes and remedies share. Each is built when first needed."""

from __future__ import annotations

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property

from ..._model.cluster import Cluster
from ..._model.events import Event
from ..._model.meta import KubeObject, find_condition
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.resources import Resources, total
from ..capacity.promises import namespace_promises
from ..ownership import is_being_removed, node_autoscalers, node_manager
from ..scheduling.state import Placement
from .pools import Pools
from .relabelling import Relabelling


class Scene:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster

    def age(self, moment: datetime | None) -> float:
        """In seconds. What has no date is old, so that a manifest never passes for a pod that is only starting."""
        return math.inf if moment is None else self.cluster.taken_at.timestamp() - moment.timestamp()

    def since_latest(self, *moments: datetime | None) -> float:
        return min(map(self.age, moments), default=math.inf)

    def events_about(self, item: KubeObject) -> list[Event]:
        return self.events_for(item.namespace, item.kind, item.name, item.metadata.uid)

    def events_for(self, namespace: str, kind: str, name: str, uid: str = "") -> list[Event]:
        """Newest first, without those about an earlier object of the same name."""
        events = self._events.get((namespace, kind, name), ())
        own = [event for event in events if not uid or event.involved_object.uid in ("", uid)]
        return sorted(own, key=lambda event: (self.age(event.last_seen), event.name))

    def during_trial(self) -> Scene:
        """A scene whose sums see the trial's pods, and are thrown away with it."""
        scene = copy.copy(self)
        scene.pools = Pools(self.cluster, self.placement)
        return scene

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.cluster)

    @cached_property
    def pools(self) -> Pools:
        return Pools(self.cluster, self.placement)

    @cached_property
    def relabelling(self) -> Relabelling:
        return Relabelling(self.cluster)

    @cached_property
    def autoscalers(self) -> frozenset[str]:
        return node_autoscalers(self.cluster)

    @cached_property
    def managed_nodes(self) -> frozenset[str]:
        """Those that no remedy may label or uncordon."""
        nodes = self.cluster.nodes
        return frozenset(one.name for one in nodes if is_being_removed(one) or node_manager(one, self.autoscalers))

    @cached_property
    def pending_by_selector(self) -> Counter[frozenset[tuple[str, str]]]:
        waiting = (pod for pod in self.cluster.pods if not pod.spec.node_name and not pod.finished)
        return Counter(frozenset(pod.spec.node_selector.items()) for pod in waiting if not pod.terminating)

    @cached_property
    def node_label_keys(self) -> list[str]:
        return sorted(set[str]().union(*(node.labels for node in self.cluster.nodes)))

    @cached_property
    def allocatable(self) -> Resources:
        return total(state.allocatable for state in self.placement.nodes.values())

    @cached_property
    def promised(self) -> Resources:
        return total(namespace_promises(self.cluster).values())

    @cached_property
    def sees_nodes(self) -> bool:
        return self.cluster.gap(Node) is None

    @cached_property
    def sees_room(self) -> bool:
        """Free room is known only from every node and every pod."""
        return self.sees_nodes and not self.cluster.hides(Pod)

    @cached_property
    def dead_nodes(self) -> Mapping[str, Node]:
        readiness = ((node, find_condition(node.status.conditions, "Ready")) for node in self.cluster.nodes)
        return {node.name: node for node, ready in readiness if ready and ready.status != "True"}

    @cached_property
    def _events(self) -> Mapping[tuple[str, str, str], Sequence[Event]]:
        grouped = defaultdict(list)
        for event in self.cluster.all(Event):
            about = event.involved_object
            grouped[about.namespace or event.namespace, about.kind, about.name].append(event)
        return grouped
