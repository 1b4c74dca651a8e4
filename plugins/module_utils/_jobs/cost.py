"""Cost by tenant: the answer and its text."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal

from .._model.autoscalers import PodMetrics
from .._model.cluster import Cluster
from .._model.errors import InputError
from .._model.kinds import ADMISSION_KINDS, Kinds
from .._model.libraries import msgspec
from .._model.meta import Namespace
from .._model.nodes import Node
from .._model.resources import is_extended
from .._model.text import counted, printable, some, table
from .._model.usage import History
from .._model.workloads import WORKLOAD_KINDS
from .._rules.cost.bill import Bill
from .._rules.cost.ledger import Ledger, about, ledger_of_moment
from .._rules.cost.past import ledger_of_history
from .._rules.cost.pricing import Pricing
from .._rules.cost.split import Split, split

COST_KINDS: Kinds = (*ADMISSION_KINDS, *WORKLOAD_KINDS, Node, PodMetrics)


class CostSplit(Split, frozen=True):
    coverage: float
    currency: str
    method: str
    basis: str
    notes: list[str]
    lines: list[str]


def answer_cost(bill: Bill, history: History | None, cluster: Cluster | None) -> CostSplit:
    usual = "max" if history else "requests"
    method = bill.method or ("activity" if bill.activity else usual)
    pods_by = usual if method == "activity" else method
    if cluster and cluster.hides(Namespace):
        cluster.require(Namespace)  # their labels name the tenants
    ledger: Ledger | None = None
    if history:
        ledger, basis, scope = ledger_of_history(history, cluster, pods_by), "history", history.period
    elif cluster:
        ledger, basis = ledger_of_moment(cluster, pods_by, bill.hours), "snapshot"
        scope = "one moment" if bill.total is not None else f"one moment priced for {bill.hours:g} hours"
    elif bill.total is not None and bill.activity and not bill.activity_namespaces:
        basis, scope = "activity", "the whole bill"
    else:
        raise InputError("There is nothing to split the cost by. Set kubeconfig, snapshot, usage or prometheus_url.")
    parts = split(bill, ledger, _owners(cluster) if cluster else {})
    notes = list(_notes(bill, ledger, parts))
    if cluster and cluster.gap(Namespace):
        notes.append("The dump holds no Namespace, so their tenant labels and owners are unknown. Add `namespaces`.")
    lines = [f"{parts.total:,} {bill.currency} by {method}, {scope}", "", *_table(parts), "", *notes]
    return CostSplit(
        **msgspec.structs.asdict(parts),
        coverage=round(ledger.coverage, 6) if ledger else 1.0,
        currency=bill.currency,
        method=method,
        basis=basis,
        notes=notes,
        lines=list(map(printable, lines)),
    )


def _owners(cluster: Cluster) -> dict[str, str]:
    """From a tenant's own namespaces: a guest's cost is not for its host's owner."""
    names = sorted((namespace.name for namespace in cluster.all(Namespace)), reverse=True)
    return {cluster.tenant_of_namespace(name): owner for name in names if (owner := cluster.contact_for(name))}


def _notes(bill: Bill, ledger: Ledger | None, parts: Split) -> Iterator[str]:
    if ledger is None:
        yield "No cluster was named, so idle and shared cost are part of what the activity splits. Set kubeconfig."
        return
    if parts.unallocated:
        estimate = "" if bill.total is not None else ", at the mean cost of the time that has data"
        yield f"There is data for {ledger.coverage:.1%} of the period. The rest is unallocated{estimate}."
    yield from ledger.notes
    yield from _without_price(bill, ledger)
    if bill.activity and not bill.activity_namespaces:
        holders = {holder for pool in ledger.pools for holders in pool.charged.values() for holder in holders}
        tenants = {holder.tenant for holder in holders if holder.namespace not in bill.shared_namespaces}
        if silent := sorted(tenants - bill.activity.keys()):
            yield f"{counted(len(silent), 'tenant')} with pods but no activity paid nothing: {some(silent)}."


def _without_price(bill: Bill, ledger: Ledger) -> Iterator[str]:
    pricing = Pricing(bill)
    held = {name for pool in ledger.pools for name, holders in pool.charged.items() if any(holders.values())}
    if free := sorted(name for name in held if is_extended(name) and pricing.lacks(name)):
        yield f"Pods hold {some(free)} at no cost. To charge for a device, name it in prices."
    if bill.node_prices:
        nodes = {node.name for pool in ledger.pools for node in pool.nodes if pricing.own_price(node) is None}
        yield from about(sorted(nodes), "node", "not in node_prices went by prices")


def _table(parts: Split) -> list[str]:
    def row(name: str, cost: Decimal, owner: str | None = None) -> tuple[str, ...]:
        share = cost / parts.total if parts.total else 0
        return name, f"{cost:>{width},}", f"{share:>6.1%}", owner or ""

    width = len(f"{parts.total:,}")
    apart = {"(idle)": parts.idle, "(shared)": parts.shared, "(unallocated)": parts.unallocated}
    rows = [row(one.tenant, one.cost, one.owner) for one in parts.tenants]
    return table(("TENANT", "COST", "SHARE", "OWNER"), rows + [row(name, cost) for name, cost in apart.items() if cost])
