"""Alerts on kube-state-metrics' series that name the tenant: quota nearly full, overcommit, pods Pending."""

from __future__ import annotations

import re
from decimal import Decimal

from ..._model.libraries import Record
from .objective import Group, alert_rule, plain_number
from .promql import duration
from .selectors import Matcher, Selector, parse_matchers

GROUP = "headroom-tenants"
QUOTA, OVERCOMMIT, PENDING = "TenantQuotaNearlyFull", "TenantQuotasOvercommitted", "TenantPodsPending"


class TenantAlerts(Record, frozen=True, kw_only=True):
    """Durations are in minutes."""

    tenant_label: str
    quota_share: Decimal
    overcommit: Decimal
    hold: int
    pending_for: int
    matchers: tuple[Matcher, ...]
    labels: dict[str, str]
    annotations: dict[str, str]

    @property
    def exported_label(self) -> str:
        """The tenant label as kube-state-metrics spells it."""
        words = re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", re.sub(r"[^a-zA-Z0-9_]", "_", self.tenant_label))
        return f"label_{words.lower()}"

    def select(self, metric: str, matchers: str = "") -> Selector:
        return Selector(metric, parse_matchers(matchers) + self.matchers)


def tenant_group(alerts: TenantAlerts) -> Group:
    summaries = {
        QUOTA: "Tenant {{ $labels.tenant }} uses {{ $value | humanizePercentage }} of {{ $labels.resource }}"
        " in the quota {{ $labels.namespace }}/{{ $labels.resourcequota }}",
        OVERCOMMIT: "Quotas promise {{ $value | humanizePercentage }} of the nodes' {{ $labels.resource }}",
        PENDING: "Tenant {{ $labels.tenant }} has {{ $value }} pods in {{ $labels.namespace }} that have been Pending"
        f" for {duration(alerts.pending_for)} or more",
    }
    conditions = {
        QUOTA: (_quota_nearly_full(alerts), alerts.hold),
        OVERCOMMIT: (_overcommitted(alerts), alerts.hold),
        PENDING: (_pending(alerts), 0),
    }
    rules = [
        alert_rule(name, expr, hold, alerts.labels, {"summary": summaries[name], **alerts.annotations})
        for name, (expr, hold) in conditions.items()
    ]
    del rules[-1]["for"]  # each pod's own age is the wait
    return {"name": GROUP, "interval": "1m", "rules": rules}


# Every input goes through max or min first, because kube-state-metrics may run twice.
def _quota_nearly_full(alerts: TenantAlerts) -> str:
    used, hard = (
        f"max by (namespace, resourcequota, resource) ({alerts.select('kube_resourcequota', matcher)})"
        for matcher in ('type="used"', 'type="hard"')
    )
    return _with_namespace_tenant(alerts, f"({used} / ({hard} > 0) >= {plain_number(alerts.quota_share)})")


def _overcommitted(alerts: TenantAlerts) -> str:
    hard = alerts.select("kube_resourcequota", 'type="hard",resource=~"(requests.)?(cpu|memory)"')
    # One quota may name both `cpu` and `requests.cpu`, so the short name first goes into a label of its own.
    tightest = f'min by (namespace, short) (label_replace({hard}, "short", "$1", "resource", ".*(cpu|memory)"))'
    promised = f"sum by (resource) ({_copied(tightest, 'short', 'resource')})"
    nodes = alerts.select("kube_node_status_allocatable", 'resource=~"cpu|memory"')
    allocatable = f"sum by (resource) (max by (node, resource) ({nodes}))"
    return f"{promised} / ({allocatable} > 0) > {plain_number(alerts.overcommit)}"


def _pending(alerts: TenantAlerts) -> str:
    """By each pod's age: a namespace that always has some young Pending pod is healthy."""
    phase, created = alerts.select("kube_pod_status_phase", 'phase="Pending"'), alerts.select("kube_pod_created")
    old = f"time() - max by (namespace, pod) ({created}) >= {alerts.pending_for * 60}"
    stuck = f"(max by (namespace, pod) ({phase}) == 1 and {old})"
    labelled = _joined(alerts, stuck, "kube_pod_labels", "namespace, pod")
    return f"count by (namespace, tenant) ({labelled} or on (namespace, pod) ({_with_namespace_tenant(alerts, stuck)}))"


def _with_namespace_tenant(alerts: TenantAlerts, expr: str) -> str:
    labelled = _joined(alerts, expr, "kube_namespace_labels", "namespace")
    return f"{labelled} or on (namespace) {_copied(expr, 'namespace', 'tenant')}"


def _joined(alerts: TenantAlerts, expr: str, metric: str, keys: str) -> str:
    """topk leaves one tenant while a changed label is exported under both values."""
    labels = _copied(str(alerts.select(metric, f'{alerts.exported_label}!=""')), alerts.exported_label, "tenant")
    return f"{expr} * on ({keys}) group_left (tenant) topk by ({keys}) (1, {labels})"


def _copied(expr: str, source: str, target: str) -> str:
    return f'label_replace({expr}, "{target}", "$1", "{source}", "(.*)")'
