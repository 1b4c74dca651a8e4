"""What a strategy is: it names pods that sit badly, and says how badly they would sit on any node."""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from ...._model.libraries import msgspec
from ...._model.pods import Pod
from ...._model.resources import qos_class
from ...scheduling.filters.protocol import Nodes
from ...scheduling.state import Placement
from ..policy import Arguments
from ..records import WhyNot

A = TypeVar("A", bound=Arguments)
Fault = Callable[[str], float]  # of a node's name; 0 where the strategy is content
_QOS_ORDER = {"BestEffort": 0, "Burstable": 1, "Guaranteed": 2}


class Strategy(abc.ABC, Generic[A]):
    content: str  # what to say when it finds nothing

    def __init__(self, placement: Placement, arguments: A, nodes: Nodes) -> None:
        """`nodes` are those that the policy works on."""
        self.placement, self.arguments, self.nodes = placement, arguments, nodes
        self.name = arguments.strategy
        self._selector = arguments.label_selector.model

    @abc.abstractmethod
    def suspects(self) -> Iterable[Pod]:
        """The pods that may have to move, in the order to try them. Earlier moves may clear later ones."""

    @abc.abstractmethod
    def fault(self, pod: Pod) -> Fault:
        """For a pod that has been lifted off its node."""

    @abc.abstractmethod
    def complaint(self, pod: Pod) -> str:
        """What is wrong where it sits."""

    def covers(self, pod: Pod) -> bool:
        return self.arguments.namespaces.admit(pod.namespace) and self._selector.matches(pod.labels)

    def explain(self, found_pods: bool) -> list[WhyNot]:
        """Why it moved nothing, beyond the reasons of single pods."""
        return [] if found_pods else [WhyNot(self.name, "nothing_to_fix", self.content)]

    def pods(self) -> Iterator[Pod]:
        for name, state in self.placement.nodes.items():
            if name in self.nodes:
                yield from state.pods


def eviction_order(pod: Pod) -> tuple[int, int, bool, str, str]:
    """Lowest priority first, then by QoS class, as the descheduler does."""
    qos = _QOS_ORDER.get(pod.status.qos_class or qos_class(pod.spec), 0)
    reluctant = pod.metadata.annotations.prefer_no_eviction is not None
    return pod.spec.priority or 0, qos, reluctant, pod.namespace, pod.name


def fullest_first(groups: Iterable[list[Pod]]) -> list[Pod]:
    """Always from the group that has most left, so that no more pods move than must."""
    ranked = [
        (place - len(group), pod) for group in groups for place, pod in enumerate(sorted(group, key=eviction_order))
    ]
    return [pod for _, pod in sorted(ranked, key=lambda pair: pair[0])]


def node_rules(pod: Pod) -> bytes:
    """A key for all that decides which nodes a pod may use."""
    return msgspec.json.encode((pod.spec.node_selector, pod.spec.affinity.node_affinity, pod.spec.tolerations))
