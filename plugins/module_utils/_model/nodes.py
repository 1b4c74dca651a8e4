"""Nodes."""

from __future__ import annotations

from .meta import Condition, KubeObject, Wire, find_condition, holds
from .placement import Taint
from .pods import ResourceList
from .resources import Resources, parse_resources

HOSTNAME_LABEL = "kubernetes.io/hostname"


class NodeSpec(Wire, frozen=True):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeInfo(Wire, frozen=True):
    kubelet_version: str = ""
    container_runtime_version: str = ""


class NodeImage(Wire, frozen=True):
    names: tuple[str, ...] | None = None
    size_bytes: int = 0


class NodeStatus(Wire, frozen=True):
    capacity: ResourceList = {}
    allocatable: ResourceList = {}
    conditions: tuple[Condition, ...] = ()
    node_info: NodeInfo = NodeInfo()
    images: tuple[NodeImage, ...] = ()


class Node(KubeObject, frozen=True):
    kind = "Node"
    plural = "nodes"
    namespaced = False

    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    @property
    def allocatable(self) -> Resources:
        return parse_resources(self.status.allocatable or self.status.capacity)

    @property
    def ready(self) -> bool:
        return holds(self.status.conditions, "Ready")

    @property
    def presumed_ready(self) -> bool:
        """A manifest has no conditions."""
        return self.ready or find_condition(self.status.conditions, "Ready") is None
