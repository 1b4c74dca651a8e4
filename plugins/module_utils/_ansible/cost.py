"""The options that describe a bill and how to split it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from .._io.activity import checked_activity, checked_number, query_activity, read_activity
from .._io.documents import parse_documents
from .._model.cluster import Cluster
from .._model.errors import InputError
from .._model.usage import HOUR, History, NoUsageError
from .._rules.cost.bill import METHODS, MONTH_HOURS, Bill
from .._rules.cost.pricing import LIST_PRICES
from .usage import connect_prometheus, given_period, names_cluster, query_period, read_history

_TABLES = (".csv", ".tsv", ".txt")
_LARGEST_TOTAL = 10**13  # cents above it do not survive a JSON number


def cost_spec() -> dict[str, dict[str, Any]]:
    """Documented by the fragment headroom.k8s.cost."""
    return {
        "total_cost": {"type": "raw"},
        "prices": {"type": "dict"},
        "node_prices": {"type": "dict"},
        "currency": {"type": "str", "default": "USD"},
        "method": {"type": "str", "choices": list(METHODS)},
        "activity": {"type": "raw"},
        "activity_namespaces": {"type": "list", "elements": "str"},
        "shared_namespaces": {"type": "list", "elements": "str", "default": ["kube-system"]},
        "spread_idle": {"type": "bool", "default": False},
        "spread_shared": {"type": "bool", "default": False},
    }


def read_cost_inputs(
    options: Mapping[str, Any], read_cluster: Callable[[], Cluster]
) -> tuple[Bill, History | None, Cluster | None]:
    """The bill comes first, so that a wrong option is told before the long reads."""
    if (bill := read_bill(options, None)) is None:
        raise InputError("Set total_cost, prices or node_prices.")
    activity_suffices = bill.total is not None and bill.activity and not bill.activity_namespaces
    optional = options["usage"] or options["prometheus_url"] or activity_suffices
    cluster = read_cluster() if names_cluster(options) or not optional else None
    try:
        return bill, read_history(options, cluster, for_cost=True), cluster
    except NoUsageError:
        if not _is_query(options):
            raise
        # The store is there for the activity alone, so this is one moment's split like any other.
        return bill, None, cluster if cluster or activity_suffices else read_cluster()


def read_bill(options: Mapping[str, Any], history: History | None) -> Bill | None:
    if options["total_cost"] is None and not options["prices"] and not options["node_prices"]:
        return None
    has_activity = options["activity"] is not None
    if (options["method"] == "activity" or options["activity_namespaces"]) and not has_activity:
        raise InputError("Set activity: a number for each tenant, a CSV file, or a PromQL query.")
    if has_activity and options["method"] not in (None, "activity"):
        raise InputError(f"activity is set, but method `{options['method']}` would not use it.")
    start, end = given_period(options)
    return Bill(
        total=_total(options["total_cost"]),
        prices=_prices(options["prices"] or {}),
        node_prices={
            str(name): checked_number(price, f"node_prices.{name}")
            for name, price in (options["node_prices"] or {}).items()
        },
        currency=options["currency"],
        hours=MONTH_HOURS if start is None or end is None else (end - start) / HOUR,
        method=options["method"],
        activity=_activity(options, history) if has_activity else {},
        activity_namespaces=options["activity_namespaces"] or (),
        shared_namespaces=options["shared_namespaces"],
        spread_idle=options["spread_idle"],
        spread_shared=options["spread_shared"],
    )


def _total(value: object) -> Decimal | None:
    if value is None:
        return None
    if checked_number(value, "total_cost") >= _LARGEST_TOTAL:
        raise InputError(f"total_cost must be below {_LARGEST_TOTAL:,}.")
    return Decimal(str(value))


def _prices(given: Mapping[str, object]) -> dict[str, float]:
    for name in given:
        if name not in LIST_PRICES and "/" not in name:
            raise InputError(f"prices has `{name}`; it takes cpu, memory, gpu and names such as example.com/fpga.")
    return {name: checked_number(price, f"prices.{name}") for name, price in given.items()}


def _activity(options: Mapping[str, Any], history: History | None) -> dict[str, float]:
    given = options["activity"]
    if _is_query(options):
        start, end = (history.start, history.end) if history else query_period(options)
        return query_activity(connect_prometheus(options), given, start, end)
    if _is_dictionary_text(given):
        given = parse_documents(given, "activity")[0]
    if isinstance(given, Mapping):
        return checked_activity(given.items())
    if isinstance(given, str) and given and (given.lower().endswith(_TABLES) or "(" not in given):
        return read_activity(Path(given).expanduser())
    raise InputError("activity must be a dictionary of tenants and numbers, a CSV file, or PromQL with prometheus_url.")


def _is_query(options: Mapping[str, Any]) -> bool:
    given = options["activity"]
    is_text = isinstance(given, str) and not _is_dictionary_text(given)
    return bool(options["prometheus_url"]) and is_text and not given.lower().endswith(_TABLES)


def _is_dictionary_text(given: object) -> bool:
    """Ansible's key=value arguments turn a dictionary into text."""
    return isinstance(given, str) and given.lstrip().startswith("{") and "__name__" not in given
