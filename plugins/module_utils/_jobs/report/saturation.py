"""How full each node is, and whose pods fill it."""

from __future__ import annotations

from collections import defaultdict

from ..._model.libraries import Record
from ..._model.nodes import Node
from ..._model.pods import Pod
from ..._model.resources import Amount, Resources, add_to, amount, pod_requests
from ..._rules.scheduling.state import NodeState, Placement


class NodeLoad(Record, frozen=True):
    name: str
    state: str
    pods: int
    fullest: float  # the larger share of CPU and of memory that is requested
    allocatable: Amount
    requested: Amount
    tenants: dict[str, Amount]


def node_loads(placement: Placement) -> list[NodeLoad]:
    """The fullest first."""
    placement.cluster.require(Node, Pod)
    loads = (_load(placement, state) for state in placement.nodes.values())
    return sorted(loads, key=lambda load: (-load.fullest, load.name))


def _load(placement: Placement, state: NodeState) -> NodeLoad:
    held: dict[str, Resources] = defaultdict(dict)
    for pod in state.pods:
        add_to(held[placement.cluster.tenant_of(pod)], pod_requests(pod))
    node = state.node
    allocatable, requested = (
        {name: side.get(name, 0) for name in ("cpu", "memory")} for side in (state.allocatable, state.requested)
    )
    return NodeLoad(
        name=node.name,
        state="not Ready" if not node.presumed_ready else "cordoned" if node.spec.unschedulable else "Ready",
        pods=len(state.pods),
        fullest=round(max((requested[name] / size for name, size in allocatable.items() if size), default=0), 4),
        allocatable=amount(allocatable),
        requested=amount(requested),
        tenants={tenant: amount(held[tenant]) for tenant in sorted(held)},
    )
