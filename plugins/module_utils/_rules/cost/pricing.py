"""The price of each resource. With a total to split, only their ratios matter."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

from ..._model.errors import InputError
from ..._model.usage import HOUR, NodeTime
from .bill import Bill
from .ledger import INSTANCE_TYPE

# OpenCost's defaults, in dollars an hour.
LIST_PRICES = {"cpu": 0.031611, "memory": 0.004237, "gpu": 0.95}
_GIB = 1 << 30


class Pricing:
    def __init__(self, bill: Bill) -> None:
        self._node_prices = bill.node_prices
        self._absolute = bill.total is None and not bill.node_prices
        prices = bill.prices if self._absolute else {**LIST_PRICES, **bill.prices}
        self._prices = {_plain(name): price for name, price in prices.items()}
        self._has_fallback = bool(bill.prices)

    def of(self, resource: str) -> float:
        """For one unit and second. Pod slots, storage and devices without a price are free."""
        name = self._priced_as(resource)
        if name in LIST_PRICES and name not in self._prices:
            raise InputError(f"prices has no `{name}`, which this cluster has. Add it; 0 makes it free.")
        return self._prices.get(name, 0) / HOUR / (_GIB if resource == "memory" else 1)

    def lacks(self, resource: str) -> bool:
        return self._priced_as(resource) not in self._prices

    def own_price(self, node: NodeTime) -> float | None:
        return self._node_prices.get(node.name, self._node_prices.get(node.instance_type))

    def _priced_as(self, resource: str) -> str:
        name = _plain(resource)
        return "gpu" if name not in self._prices and name.endswith("_gpu") else name

    def of_node(self, node: NodeTime) -> Mapping[str, float]:
        """By resource. A node's own price is divided in the ratio of the resources' prices."""
        parts = {name: self.of(name) * units * node.seconds for name, units in node.allocatable.items() if units}
        if not self._node_prices:
            return parts
        price = self.own_price(node)
        if price is None and self._has_fallback:
            return parts
        if price is None:
            raise InputError(_no_price(node))
        whole, cost = sum(parts.values()), price * node.seconds / HOUR
        return {name: cost * part / whole for name, part in parts.items()} if whole else {"node": cost}


def _no_price(node: NodeTime) -> str:
    if node.instance_type:
        return (
            f"node_prices has neither the node {node.name} nor its instance type {node.instance_type}. "
            "Add one, or set prices."
        )
    return (
        f"node_prices lacks the node {node.name}, whose instance type is unknown. Add it, or set prices. For past "
        f"nodes' types, run kube-state-metrics with --metric-labels-allowlist=nodes=[{INSTANCE_TYPE}]."
    )


@functools.cache
def _plain(resource: str) -> str:
    """kube-state-metrics writes nvidia.com/mig-1g.5gb as nvidia_com_mig_1g_5gb, which cannot be undone."""
    return re.sub(r"[^A-Za-z0-9]", "_", resource)
