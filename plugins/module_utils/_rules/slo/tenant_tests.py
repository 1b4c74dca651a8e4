"""Scenarios for the tenant alerts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..._model.errors import InputError
from .scenario import Scenario, Suite, alert_check
from .selectors import Selector, example_labels, series_name
from .tenant_alerts import OVERCOMMIT, PENDING, QUOTA, TenantAlerts

Series = dict[str, Sequence[float | None]]


class _Exporters:
    """Two copies of kube-state-metrics that report the same."""

    def __init__(self, alerts: TenantAlerts) -> None:
        common = example_labels([Selector("", alerts.matchers)])
        if common is None:
            raise InputError("No series was found that the tenant alerts' selector would select.")
        self._common = common
        self.tenant_label = alerts.exported_label

    def __call__(self, metric: str, values: Sequence[float | None], **labels: str) -> Series:
        return {series_name(metric, {**self._common, **labels, "test_copy": copy}): values for copy in "ab"}

    def quota(self, namespace: str, resource: str, name: str = "quota", **types: Sequence[float]) -> Series:
        labels = {"namespace": namespace, "resourcequota": name, "resource": resource}
        gauges = (self("kube_resourcequota", values, type=type_, **labels) for type_, values in types.items())
        return {series: values for gauge in gauges for series, values in gauge.items()}

    def pod(self, namespace: str, name: str, created: int, pending: Sequence[float]) -> Series:
        return {
            **self("kube_pod_created", [created * 60] * len(pending), namespace=namespace, pod=name),
            **self("kube_pod_status_phase", pending, namespace=namespace, pod=name, phase="Pending"),
            **self("kube_pod_status_phase", [1 - on for on in pending], namespace=namespace, pod=name, phase="Running"),
        }

    def tenant(self, tenant: str, minutes: int, **of: str) -> Series:
        metric = "kube_pod_labels" if "pod" in of else "kube_namespace_labels"
        return self(metric, [1] * minutes, **of, **{self.tenant_label: tenant})


def tenant_suite(alerts: TenantAlerts) -> Suite:
    export = _Exporters(alerts)
    nothing = [alert_check(alerts.hold + 2, alert, 0) for alert in (QUOTA, OVERCOMMIT, PENDING)]
    scenarios = [*_quotas(alerts, export), *_overcommit(alerts, export), *_pending(alerts, export)]
    return Suite(1, [*scenarios, Scenario("no observations", {}, nothing)])


def _quotas(alerts: TenantAlerts, export: _Exporters) -> Iterator[Scenario]:
    due = alerts.hold + 1  # the first sample is seen at minute 1
    limit, hard = float(alerts.quota_share) * 1000, [1000] * (due + 1)
    yield Scenario(
        "a quota nearly full, then relieved",
        export.quota("tenant-red", "requests.cpu", hard=hard, used=[limit + 0.1] * due + [0])
        | export.tenant("red", due + 1, namespace="tenant-red")
        | export.quota("plain", "pods", hard=hard, used=hard),
        [
            alert_check(due - 1, QUOTA, 0),
            alert_check(due, QUOTA, 2),
            alert_check(due, QUOTA, 1, tenant="red", resource="requests.cpu"),
            alert_check(due + 1, QUOTA, 0, tenant="red"),
            alert_check(due + 1, QUOTA, 1, tenant="plain"),
        ],
    )
    yield Scenario(
        "a quota with room, and one that forbids a resource",
        export.quota("plain", "requests.cpu", hard=hard, used=[limit * 0.999] * due)
        | export.quota("plain", "services.loadbalancers", hard=[0] * due, used=[1] * due),
        [alert_check(due, QUOTA, 0)],
    )


def _overcommit(alerts: TenantAlerts, export: _Exporters) -> Iterator[Scenario]:
    due = alerts.hold + 1
    for name, excess in {"quotas just within the overcommit": 0.999, "quotas just past the overcommit": 1.001}.items():
        half = [float(alerts.overcommit) * excess * 100] * due
        series = (
            export.quota("one", "requests.cpu", hard=half)
            | export.quota("one", "cpu", hard=half)
            | export.quota("one", "requests.cpu", "looser", hard=[half[0] * 5] * due)
            | export.quota("two", "cpu", hard=half)
            | export.quota("three", "limits.cpu", hard=half)
            | export.quota("two", "requests.memory", hard=half)
        )
        for node in ("a", "b"):
            for resource in ("cpu", "memory"):
                series |= export("kube_node_status_allocatable", [100] * due, node=node, resource=resource)
        checks = [
            alert_check(due - 1, OVERCOMMIT, 0),
            alert_check(due, OVERCOMMIT, excess > 1, resource="cpu"),
            alert_check(due, OVERCOMMIT, 0, resource="memory"),
        ]
        yield Scenario(name, series, checks)


def _pending(alerts: TenantAlerts, export: _Exporters) -> Iterator[Scenario]:
    due = alerts.pending_for
    stuck = [1] * due + [0]
    yield Scenario(
        "pods Pending too long, then placed",
        export.pod("shared", "one", 0, stuck)
        | export.pod("shared", "two", 0, stuck)
        | export.pod("shared", "guest", 0, stuck)
        | export.pod("plain", "one", 0, stuck)
        | export.tenant("red", due + 1, namespace="shared")
        | export.tenant("gold", due + 1, namespace="shared", pod="guest"),
        [
            alert_check(due - 1, PENDING, 0),
            alert_check(due, PENDING, 3),
            *(alert_check(due, PENDING, 1, tenant=tenant) for tenant in ("red", "gold", "plain")),
            alert_check(due + 1, PENDING, 0),
        ],
    )
    yield Scenario(
        "always a Pending pod, but never the same for long",
        export.pod("busy", "first", 0, [1] * (due - 1) + [0] * due)
        | export.pod("busy", "second", due - 1, [0] * (due - 1) + [1] * due),
        [alert_check(minute, PENDING, 0) for minute in (due, 2 * due - 2)],
    )
