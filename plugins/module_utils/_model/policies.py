"""What decides whether a pod is admitted, and whether it may be disrupted."""

from __future__ import annotations

from .labels import LabelSelector
from .meta import KubeObject, Wire
from .placement import Toleration
from .pods import ResourceList
from .resources import Resources, parse_resources


class ScopeRequirement(Wire, frozen=True):
    scope_name: str = ""
    operator: str = "Exists"
    values: tuple[str, ...] = ()


class ScopeSelector(Wire, frozen=True):
    match_expressions: tuple[ScopeRequirement, ...] = ()


class QuotaSpec(Wire, frozen=True):
    hard: ResourceList = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = ScopeSelector()


class QuotaStatus(Wire, frozen=True):
    hard: ResourceList = {}
    used: ResourceList = {}


class ResourceQuota(KubeObject, frozen=True):
    kind = "ResourceQuota"
    plural = "resourcequotas"

    spec: QuotaSpec = QuotaSpec()
    status: QuotaStatus = QuotaStatus()

    @property
    def hard(self) -> Resources:
        return parse_resources(self.spec.hard)

    @property
    def scopes(self) -> tuple[ScopeRequirement, ...]:
        return tuple(map(ScopeRequirement, self.spec.scopes)) + self.spec.scope_selector.match_expressions


class LimitRule(Wire, frozen=True):
    type: str = ""
    min: ResourceList = {}
    max: ResourceList = {}
    default: ResourceList = {}
    default_request: ResourceList = {}
    max_limit_request_ratio: ResourceList = {}


class LimitRangeSpec(Wire, frozen=True):
    limits: tuple[LimitRule, ...] | None = None


class LimitRange(KubeObject, frozen=True):
    kind = "LimitRange"
    plural = "limitranges"

    spec: LimitRangeSpec = LimitRangeSpec()

    @property
    def rules(self) -> tuple[LimitRule, ...]:
        return self.spec.limits or ()


class PriorityClass(KubeObject, frozen=True):
    kind = "PriorityClass"
    plural = "priorityclasses"
    api_version = "scheduling.k8s.io/v1"
    namespaced = False

    value: int = 0
    global_default: bool = False
    preemption_policy: str = "PreemptLowerPriority"


class Overhead(Wire, frozen=True):
    pod_fixed: ResourceList = {}


class RuntimeScheduling(Wire, frozen=True):
    node_selector: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()


class RuntimeClass(KubeObject, frozen=True):
    kind = "RuntimeClass"
    plural = "runtimeclasses"
    api_version = "node.k8s.io/v1"
    namespaced = False

    overhead: Overhead = Overhead()
    scheduling: RuntimeScheduling = RuntimeScheduling()


class BudgetSpec(Wire, frozen=True):
    selector: LabelSelector | None = None
    min_available: int | str | None = None
    max_unavailable: int | str | None = None
    unhealthy_pod_eviction_policy: str = ""


class BudgetStatus(Wire, frozen=True):
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0
    expected_pods: int = 0


class PodDisruptionBudget(KubeObject, frozen=True):
    kind = "PodDisruptionBudget"
    plural = "poddisruptionbudgets"
    api_version = "policy/v1"

    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus | None = None
