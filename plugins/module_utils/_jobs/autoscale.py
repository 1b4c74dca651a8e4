"""The work of `autoscale_info`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._model.cluster import Cluster
from .._model.text import counted, printable, some, table
from .._rules.autoscaling.outlook import AutoscalerOutlook, Outlook, Question, autoscaling_outlook
from .._rules.ownership import node_autoscalers
from .._rules.scheduling.state import Placement

MOST_ROWS = 50
_DECIDING = ("Pod", "ResourceQuota", "LimitRange")


def answer_autoscale(cluster: Cluster, question: Question) -> dict[str, Any]:
    outlook = autoscaling_outlook(cluster, Placement(cluster), question)
    lines = list(map(printable, _lines(cluster, outlook)))
    return {"autoscalers": outlook.autoscalers, "tenants": outlook.tenants, "gaps": cluster.gaps, "lines": lines}


def _lines(cluster: Cluster, outlook: Outlook) -> Iterator[str]:
    shown = sorted(outlook.autoscalers, key=lambda each: not each.warnings)[:MOST_ROWS]
    if shown:
        yield from table(["HPA", "NOW", "NEXT", "MAX", "REACHABLE", "LIMITED BY", "WHY"], map(_row, shown))
    else:
        yield "No HorizontalPodAutoscaler was found."
    if len(outlook.autoscalers) > MOST_ROWS:
        yield f"... and {len(outlook.autoscalers) - MOST_ROWS} more in `autoscalers`."
    yield from (f"{each.namespace}/{each.name}: {warning.detail}." for each in shown for warning in each.warnings)
    crowded = [each for each in outlook.tenants if each.can_peak_together is False and each.autoscalers > 1]
    for each in crowded[:MOST_ROWS]:
        yield f"The {counted(each.autoscalers, 'HPA')} of tenant {each.tenant} cannot all peak together: {each.detail}."
    if any(each.limited_by == "cluster" for each in outlook.tenants) and (growers := node_autoscalers(cluster)):
        yield f"Room is counted on the current nodes; {some(sorted(growers))} may add more."
    absent = [gap.kind for gap in cluster.gaps if gap.cause == "absent" and gap.kind in _DECIDING]
    if shown and absent:
        yield f"Not in the dump, so taken to be none: {', '.join(absent)}."
    yield from (f"Not seen: {gap.detail}" for gap in cluster.gaps if gap.cause != "absent")


def _row(each: AutoscalerOutlook) -> list[object]:
    counts = (each.current_replicas, each.desired_replicas, each.max_replicas, each.reachable_replicas, each.limited_by)
    return [f"{each.namespace}/{each.name}", *("?" if count is None else count for count in counts), each.reason]
