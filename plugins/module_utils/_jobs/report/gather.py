"""Every answer about one reading of a cluster. What cannot be answered is named, never shown as zero."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from ..._model.autoscalers import HorizontalPodAutoscaler, PodMetrics
from ..._model.cluster import Cluster
from ..._model.errors import HeadroomError, InputError
from ..._model.libraries import Record
from ..._model.pods import Pod
from ..._model.resources import Amount, Resources, add_to, amount, parse_resources
from ..._model.usage import History
from ..._rules.autoscaling.outlook import Outlook, autoscaling_outlook
from ..._rules.cost.bill import Bill
from ..._rules.rebalancing.plan import Plan, plan_moves
from ..._rules.scheduling.state import Placement
from ..._rules.sizing.tenancy import use_by_tenant
from ..._rules.triage.findings import Triage
from ..._rules.triage.triage import triage
from ..capacity import answer_capacity
from ..cost import CostSplit, answer_cost
from ..rightsize import Rightsizing, answer_rightsize
from .saturation import NodeLoad, node_loads

T = TypeVar("T")


class Use(Record, frozen=True):
    basis: str
    tenants: dict[str, Amount]


class Report(Record, frozen=True, kw_only=True):
    title: str
    simulated: bool
    taken_at: datetime
    triage: Triage | None
    capacity: dict[str, Any] | None
    use: Use | None
    nodes: list[NodeLoad] | None
    rightsizing: Rightsizing | None
    cost: CostSplit | None
    autoscaling: Outlook | None
    placement: Plan | None
    left_out: dict[str, str]
    gaps: list[str]


class Inputs(Record, frozen=True, kw_only=True):
    title: str
    simulated: bool
    pool_label: str | None
    history: History | None
    why_no_history: str
    bill: Bill | None
    patch_dir: Path | None


def gather(cluster: Cluster, inputs: Inputs, *, check_mode: bool) -> Report:
    history, bill = inputs.history, inputs.bill
    left_out: dict[str, str] = {}

    def section(name: str, answer: Callable[[], T | None], why_none: str = "") -> T | None:
        try:
            found = answer()
        except InputError:
            raise
        except HeadroomError as error:
            found, why_none = None, str(error)
        if found is None:
            left_out[name] = why_none
        return found

    measured = history if history and history.has_use else None
    no_use = history.gaps[0] if history and not measured else inputs.why_no_history
    placement = Placement(cluster)
    report = Report(
        title=inputs.title,
        simulated=inputs.simulated,
        taken_at=cluster.taken_at,
        triage=section("Findings", lambda: triage(cluster)),
        capacity=section("Capacity", lambda: _capacity(cluster, inputs.pool_label)),
        use=section("Use", lambda: _use(cluster, measured), f"There are no pod metrics. {no_use}"),
        nodes=section("Nodes", lambda: node_loads(placement)),
        rightsizing=section(
            "Right-sizing",
            lambda: answer_rightsize(measured, cluster, inputs.patch_dir, check_mode=check_mode) if measured else None,
            no_use,
        ),
        cost=section(
            "Cost",
            lambda: answer_cost(bill, history, cluster) if bill else None,
            "Set total_cost, prices or node_prices.",
        ),
        autoscaling=section("Autoscaling", lambda: _autoscaling(cluster, placement)),
        placement=section("Placement", lambda: plan_moves(cluster, placement)),
        left_out=left_out,
        gaps=[f"{gap.kind}: {gap.detail}" for gap in cluster.gaps if gap.cause != "absent"],
    )
    if not (report.triage or report.capacity or report.rightsizing or report.cost):
        raise HeadroomError(f"There is nothing to report. {left_out['Findings']}")
    return report


def _capacity(cluster: Cluster, pool_label: str | None) -> dict[str, Any]:
    answer = {key: value for key, value in answer_capacity(cluster, pool_label).items() if key != "lines"}
    if cluster.gap(Pod):
        # The promises hold without pods, but a chart of their requests would show an idle cluster.
        for row in (answer, *answer["tenants"], *answer["pools"]):
            row |= dict.fromkeys(row.keys() & {"requested", "pending"})
    return answer


def _autoscaling(cluster: Cluster, placement: Placement) -> Outlook:
    cluster.require(HorizontalPodAutoscaler)
    return autoscaling_outlook(cluster, placement)


def _use(cluster: Cluster, history: History | None) -> Use | None:
    if history:
        return Use(f"the mean from {history.period}", _amounts(use_by_tenant(history, cluster)))
    used: dict[str, Resources] = defaultdict(dict)
    for metrics in cluster.all(PodMetrics):
        if pod := cluster.find(Pod, metrics.name, metrics.namespace):
            for container in metrics.containers:
                add_to(used[cluster.tenant_of(pod)], parse_resources(container.usage))
    return Use("one reading of the metrics API", _amounts(used)) if used else None


def _amounts(by_tenant: Mapping[str, Resources]) -> dict[str, Amount]:
    """A resource that was not measured has no key."""
    unmeasured = {"cpu_m": "cpu", "memory_bytes": "memory"}
    return {
        tenant: {key: value for key, value in amount(used).items() if unmeasured.get(key, key) in used}
        for tenant, used in sorted(by_tenant.items())
    }
