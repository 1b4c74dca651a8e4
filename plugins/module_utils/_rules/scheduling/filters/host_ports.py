"""NodePorts."""

from __future__ import annotations

from ...._model.pods import Pod, Port
from ..state import Placement, host_ports
from .protocol import Nodes, Rejected

_EVERY_ADDRESS = ("", "0.0.0.0")


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    taken = {
        holder.spec.node_name
        for port in host_ports(pod.spec)
        for holder in placement.pods_on_port(port)
        if any(_collide(port, held) for held in host_ports(holder.spec))
    }
    yield "node(s) didn't have free ports for the requested pod ports", nodes & taken


def _collide(one: Port, other: Port) -> bool:
    same_address = one.host_ip == other.host_ip or one.host_ip in _EVERY_ADDRESS or other.host_ip in _EVERY_ADDRESS
    return same_address and (one.protocol, one.host_port) == (other.protocol, other.host_port)
