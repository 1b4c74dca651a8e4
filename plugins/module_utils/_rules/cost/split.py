"""From a ledger to cents: tenants, idle, shared and unallocated, which add up to the total."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal

from ..._model.errors import InputError
from ..._model.libraries import Record
from ..._model.text import some
from .bill import Bill
from .ledger import Holder, Ledger
from .money import apportion, money
from .pricing import Pricing


class TenantCost(Record, frozen=True):
    tenant: str
    owner: str | None
    cost: Decimal  # the sum of the next four
    own: Decimal
    activity: Decimal
    idle: Decimal
    shared: Decimal
    namespaces: list[str]


class Split(Record, frozen=True):
    tenants: list[TenantCost]
    idle: Decimal
    shared: Decimal
    unallocated: Decimal
    total: Decimal


def split(bill: Bill, ledger: Ledger | None, owners: Mapping[str, str]) -> Split:
    """Without a ledger, the activity splits the whole bill."""
    held, idle = _priced(bill, ledger) if ledger else ({}, 0.0)
    own, shared, service, namespaces = _sorted_out(bill, held) if ledger else ({}, 0.0, 1.0, {})
    coverage = ledger.coverage if ledger else 1
    known = sum(own.values()) + shared + service + idle
    if bill.total is not None and not known:
        raise InputError("Nothing in the period was requested or used at a price, so the bill cannot be split.")
    # Time with no data is taken to cost what the rest did.
    total = Decimal(known / coverage if coverage else 0) if bill.total is None else bill.total
    cents = int((total * 100).to_integral_value(ROUND_HALF_UP))
    by_time = apportion(cents, {"known": coverage, "unallocated": max(0, 1 - coverage)})
    weights = {("own", tenant): weight for tenant, weight in sorted(own.items())}
    weights |= {("activity", name): service * share for name, share in sorted(_shares(bill.activity).items())}
    parts = apportion(by_time["known"], weights | {("idle", ""): idle, ("shared", ""): shared})

    paying = {name: parts.get(("own", name), 0) + parts.get(("activity", name), 0) for _, name in sorted(weights)}
    for part, wanted in (("idle", bill.spread_idle), ("shared", bill.spread_shared)):
        if wanted and any(paying.values()):
            parts |= {(part, name): share for name, share in apportion(parts.pop((part, "")), paying).items()}
    tenants = []
    for name in paying:
        amounts = {part: money(parts.get((part, name), 0)) for part in ("own", "activity", "idle", "shared")}
        homes = sorted(namespaces.get(name, ()))
        cost = sum(amounts.values(), Decimal())
        tenants.append(TenantCost(name, owners.get(name), cost, namespaces=homes, **amounts))
    return Split(
        tenants=sorted(tenants, key=lambda one: (-one.cost, one.tenant)),
        idle=money(parts.get(("idle", ""), 0)),
        shared=money(parts.get(("shared", ""), 0)),
        unallocated=money(by_time["unallocated"]),
        total=money(cents),
    )


def _priced(bill: Bill, ledger: Ledger) -> tuple[dict[Holder, float], float]:
    """What each holder's part costs, and the idle rest. Where more is charged than there is, all pay less."""
    pricing = Pricing(bill)
    held: dict[Holder, float] = defaultdict(float)
    idle = 0.0
    for pool in ledger.pools:
        if bill.node_prices and not pool.nodes:
            raise InputError("node_prices needs the nodes: kube-state-metrics' series, or kubeconfig or snapshot.")
        costs: dict[str, float] = defaultdict(float)
        for node in pool.nodes:
            for resource, cost in pricing.of_node(node).items():
                costs[resource] += cost
        idle += sum(costs.values())
        for resource, holders in sorted(pool.charged.items()):
            capacity = sum(node.allocatable.get(resource, 0) * node.seconds for node in pool.nodes)
            if charged := sum(holders.values()):
                rate = costs[resource] / max(capacity, charged) if pool.nodes else pricing.of(resource)
                idle -= rate * charged if pool.nodes else 0
                for holder, unit_seconds in holders.items():
                    held[holder] += rate * unit_seconds
    return held, max(0, idle)


def _sorted_out(bill: Bill, held: Mapping[Holder, float]) -> tuple[dict[str, float], float, float, dict[str, set[str]]]:
    """Each tenant's own cost, the shared cost, the cost that activity splits, and each tenant's namespaces."""
    if strangers := sorted(set(bill.activity_namespaces) - {holder.namespace for holder in held}):
        raise InputError(f"activity_namespaces names {some(strangers)}, where no pod costs anything.")
    own: dict[str, float] = defaultdict(float)
    namespaces = defaultdict(set)
    shared = service = 0.0
    for holder, cost in held.items():
        is_shared = holder.namespace in bill.shared_namespaces
        if holder.namespace in bill.activity_namespaces:
            service += cost
        elif is_shared:
            shared += cost
        else:
            namespaces[holder.tenant].add(holder.namespace)
            if bill.activity and not bill.activity_namespaces:
                service += cost
            else:
                own[holder.tenant] += cost
    return own, shared, service, namespaces


def _shares(activity: Mapping[str, float]) -> dict[str, float]:
    whole = sum(activity.values())
    return {tenant: value / whole for tenant, value in activity.items()}
