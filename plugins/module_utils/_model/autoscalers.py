"""HorizontalPodAutoscalers, and the metrics that they read."""

from __future__ import annotations

from datetime import datetime

from .libraries import field
from .meta import Condition, KubeObject, Wire
from .pods import Named, ResourceList
from .quantity import Quantity


class MetricValue(Wire, frozen=True):
    """A target, or a current reading."""

    type: str = ""
    value: Quantity | None = None
    average_value: Quantity | None = None
    average_utilization: int | None = None


class MetricSource(Wire, frozen=True):
    name: str = ""  # the resource
    container: str = ""
    metric: Named = Named()
    target: MetricValue = MetricValue()
    current: MetricValue = MetricValue()


class Metric(Wire, frozen=True):
    type: str = ""
    resource: MetricSource | None = None
    container_resource: MetricSource | None = None
    pods: MetricSource | None = None
    object: MetricSource | None = None
    external: MetricSource | None = None

    @property
    def source(self) -> MetricSource:
        return self.resource or self.container_resource or self.pods or self.object or self.external or MetricSource()


class ScalingPolicy(Wire, frozen=True):
    type: str = ""
    value: int = 0
    period_seconds: int = 0


class ScalingRules(Wire, frozen=True):
    stabilization_window_seconds: int | None = None
    select_policy: str = "Max"
    policies: tuple[ScalingPolicy, ...] = ()
    tolerance: Quantity | None = None


class Behavior(Wire, frozen=True):
    scale_up: ScalingRules = ScalingRules()
    scale_down: ScalingRules = ScalingRules()


class ScaleTarget(Wire, frozen=True):
    kind: str = ""
    name: str = ""


class AutoscalerSpec(Wire, frozen=True):
    scale_target_ref: ScaleTarget = ScaleTarget()
    min_replicas: int = 1
    max_replicas: int = 0
    metrics: tuple[Metric, ...] = ()
    behavior: Behavior | None = None
    target_cpu_utilization_percentage: int | None = field(default=None, name="targetCPUUtilizationPercentage")

    @property
    def effective_metrics(self) -> tuple[Metric, ...]:
        """autoscaling/v1 has one CPU target, and no metric at all means 80% CPU."""
        target = MetricValue("Utilization", average_utilization=self.target_cpu_utilization_percentage or 80)
        return self.metrics or (Metric("Resource", resource=MetricSource("cpu", target=target)),)


class AutoscalerStatus(Wire, frozen=True):
    current_replicas: int = 0
    desired_replicas: int = 0
    current_metrics: tuple[Metric, ...] | None = None
    last_scale_time: datetime | None = None
    conditions: tuple[Condition, ...] = ()
    current_cpu_utilization_percentage: int | None = field(default=None, name="currentCPUUtilizationPercentage")

    @property
    def readings(self) -> tuple[Metric, ...]:
        """autoscaling/v1 reports CPU alone."""
        if self.current_cpu_utilization_percentage is None:
            return self.current_metrics or ()
        current = MetricValue(average_utilization=self.current_cpu_utilization_percentage)
        return (Metric("Resource", resource=MetricSource("cpu", current=current)),)


class HorizontalPodAutoscaler(KubeObject, frozen=True):
    kind = "HorizontalPodAutoscaler"
    plural = "horizontalpodautoscalers"
    api_version = "autoscaling/v2"

    spec: AutoscalerSpec = AutoscalerSpec()
    status: AutoscalerStatus = AutoscalerStatus()


class ContainerMetrics(Wire, frozen=True):
    name: str = ""
    usage: ResourceList = {}


class PodMetrics(KubeObject, frozen=True):
    kind = "PodMetrics"
    plural = "pods"
    api_version = "metrics.k8s.io/v1beta1"

    timestamp: datetime | None = None
    window: str = ""
    containers: tuple[ContainerMetrics, ...] = ()
