"""What is to be split, and how."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from decimal import Decimal

from ..._model.libraries import Record

METHODS = ("requests", "usage", "max", "activity")
MONTH_HOURS = 730


class Bill(Record, frozen=True):
    total: Decimal | None = None  # without it, the prices make the total
    prices: Mapping[str, float] = {}  # an hour: of a core, a GiB, a GPU or another resource by its name
    node_prices: Mapping[str, float] = {}  # an hour, by node name or instance type
    currency: str = "USD"
    hours: float = MONTH_HOURS  # for which one moment stands
    method: str | None = None
    activity: Mapping[str, float] = {}
    activity_namespaces: Sequence[str] = ()
    shared_namespaces: Sequence[str] = ("kube-system",)
    spread_idle: bool = False
    spread_shared: bool = False
