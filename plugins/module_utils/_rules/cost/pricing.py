"""The price of each resource. With a total to split, only their ratios matter."""

from __future__ import annotations

from collections.abc import Mapping

from ..._model.errors import InputError
from ..._model.usage import HOUR, NodeTime
from .bill import Bill

# OpenCost's defaults, in dollars an hour.
LIST_PRICES = {"cpu": 0.031611, "memory": 0.004237, "gpu": 0.95}
_GIB = 1 << 30


class Pricing:
    def __init__(self, bill: Bill) -> None:
        self._node_prices = bill.node_prices
        self._absolute = bill.total is None and not bill.node_prices
        self._prices = dict(bill.prices) if self._absolute else {**LIST_PRICES, **bill.prices}
        self._has_fallback = bool(bill.prices)

    def of(self, resource: str) -> float:
        """For one unit and second. Pod slots, storage and devices without a price are free."""
        name = "gpu" if resource not in self._prices and resource.endswith("/gpu") else resource
        if name in LIST_PRICES and name not in self._prices:
            raise InputError(f"prices has no `{name}`, which this cluster has. Add it; 0 makes it free.")
        return self._prices.get(name, 0) / HOUR / (_GIB if resource == "memory" else 1)

    def of_node(self, node: NodeTime) -> Mapping[str, float]:
        """By resource. A node's own price is divided in the ratio of the resources' prices."""
        parts = {name: self.of(name) * units * node.seconds for name, units in node.allocatable.items() if units}
        if not self._node_prices:
            return parts
        price = self._node_prices.get(node.name, self._node_prices.get(node.instance_type))
        if price is None and self._has_fallback:
            return parts
        if price is None:
            instance_type = f"its instance type {node.instance_type}" if node.instance_type else "an instance type"
            raise InputError(
                f"node_prices has neither the node {node.name} nor {instance_type}. Add one, or set prices."
            )
        whole, cost = sum(parts.values()), price * node.seconds / HOUR
        return {name: cost * part / whole for name, part in parts.items()} if whole else {"node": cost}
