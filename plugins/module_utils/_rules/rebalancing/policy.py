"""A rebalancing policy. Its parts are named as the descheduler names them, and any other name is refused."""

from __future__ import annotations

import re
from typing import ClassVar, Literal

from ..._model.durations import go_duration
from ..._model.errors import InputError
from ..._model.labels import LabelSelector, Requirement, is_label_key, is_label_value
from ..._model.libraries import Record, Struct, field
from ..._model.resources import is_extended

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_RESOURCES = ("cpu", "memory", "pods", "ephemeral-storage")
_SELECTOR_PART = re.compile(
    r"(?P<absent>!)?\s*(?P<key>[^\s!=(),]+)(?:\s*(?P<sign>==?|!=)\s*(?P<value>\S*)|\s+(?P<set>in|notin)\s*\((?P<values>.*)\))?"
)

Percentages = dict[str, float]


class Strict(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    """A ValueError from `__post_init__` is reported with its place in the file."""


class Expression(Strict, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.values) != (self.operator in ("In", "NotIn")):
            raise ValueError(f"The operator {self.operator} {'takes no' if self.values else 'needs'} values")


class Selector(Strict, frozen=True):
    """Strict, because a misspelt selector would select every pod."""

    match_labels: dict[str, str] = {}
    match_expressions: tuple[Expression, ...] = ()

    @property
    def model(self) -> LabelSelector:
        expressions = (Requirement(each.key, each.operator, each.values) for each in self.match_expressions)
        return LabelSelector(self.match_labels, tuple(expressions))


class Namespaces(Strict, frozen=True):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.include and self.exclude:
            raise ValueError("Set only one of include and exclude")

    def admit(self, namespace: str) -> bool:
        return namespace in self.include if self.include else namespace not in self.exclude


class PriorityThreshold(Strict, frozen=True):
    value: int | None = None
    name: str = ""

    def __post_init__(self) -> None:
        if self.value is not None and self.name:
            raise ValueError("Give the priority threshold as a value or as a class name, not both")


class Protections(Strict, frozen=True):
    default_disabled: tuple[
        Literal["PodsWithLocalStorage", "DaemonSetPods", "SystemCriticalPods", "FailedBarePods"], ...
    ] = ()
    extra_enabled: tuple[Literal["PodsWithPVC", "PodsWithoutPDB", "PodsWithResourceClaims"], ...] = ()


class Evictor(Strict, frozen=True):
    """The DefaultEvictor's arguments.

    Three change nothing here: the fit is always checked, a DaemonSet's pod would come straight back, and none of
    these strategies looks at failed pods.
    """

    node_fit: bool = False
    evict_daemon_set_pods: bool = False
    evict_failed_bare_pods: bool = False
    evict_local_storage_pods: bool = False
    evict_system_critical_pods: bool = False
    ignore_pvc_pods: bool = False
    ignore_pods_without_pdb: bool = field(default=False, name="ignorePodsWithoutPDB")
    pod_protections: Protections = Protections()
    label_selector: Selector = Selector()
    namespace_label_selector: Selector = Selector()
    priority_threshold: PriorityThreshold = PriorityThreshold()
    min_replicas: int = 0
    min_pod_age: str = ""
    no_eviction_policy: Literal["Preferred", "Mandatory"] = "Preferred"

    def __post_init__(self) -> None:
        go_duration(self.min_pod_age)

    @property
    def protections(self) -> frozenset[str]:
        """The older switches and podProtections as one set."""
        switches = {
            "PodsWithLocalStorage": not self.evict_local_storage_pods,
            "SystemCriticalPods": not self.evict_system_critical_pods,
            "PodsWithPVC": self.ignore_pvc_pods,
            "PodsWithoutPDB": self.ignore_pods_without_pdb,
        }
        listed = self.pod_protections
        return frozenset(name for name, on in switches.items() if on and name not in listed.default_disabled).union(
            listed.extra_enabled
        )


class Arguments(Strict, frozen=True):
    strategy: ClassVar[str]

    namespaces: Namespaces = Namespaces()
    label_selector: Selector = Selector()


class TaintArguments(Arguments, frozen=True):
    strategy = "RemovePodsViolatingNodeTaints"

    include_prefer_no_schedule: bool = False
    excluded_taints: tuple[str, ...] = ()
    included_taints: tuple[str, ...] = ()


class NodeAffinityArguments(Arguments, frozen=True):
    strategy = "RemovePodsViolatingNodeAffinity"

    node_affinity_type: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        unknown = [each for each in self.node_affinity_type if each not in (REQUIRED, PREFERRED)]
        if unknown or not self.node_affinity_type:
            raise ValueError(f"nodeAffinityType must list {REQUIRED}, {PREFERRED} or both, not {unknown or 'nothing'}")


class AntiAffinityArguments(Arguments, frozen=True):
    strategy = "RemovePodsViolatingInterPodAntiAffinity"


class SpreadArguments(Arguments, frozen=True):
    strategy = "RemovePodsViolatingTopologySpreadConstraint"

    constraints: tuple[Literal["DoNotSchedule", "ScheduleAnyway"], ...] = ()
    topology_balance_node_fit: bool = True  # the fit is always checked


class DuplicateArguments(Arguments, frozen=True):
    strategy = "RemoveDuplicates"

    exclude_owner_kinds: tuple[str, ...] = ()


class EvictionLimits(Strict, frozen=True):
    node: int | None = None


class UtilizationArguments(Arguments, frozen=True):
    strategy = "LowNodeUtilization"

    thresholds: Percentages = {}
    target_thresholds: Percentages = {}
    use_deviation_thresholds: bool = False
    number_of_nodes: int = 0
    evictable_namespaces: Namespaces = Namespaces()
    eviction_limits: EvictionLimits = EvictionLimits()

    def __post_init__(self) -> None:
        if not self.thresholds or self.thresholds.keys() != self.target_thresholds.keys():
            raise ValueError("thresholds and targetThresholds must both be given, for the same resources")
        if self.number_of_nodes < 0:
            raise ValueError("numberOfNodes cannot be negative")
        for resource, low in self.thresholds.items():
            high = self.target_thresholds[resource]
            if not (resource in _RESOURCES or resource.startswith("hugepages-") or is_extended(resource)):
                raise ValueError(f"{resource!r} is not a resource; use cpu, memory, pods or an extended one")
            if not (0 <= low <= 100 and 0 <= high <= 100):
                raise ValueError(f"The thresholds of {resource} are percentages, from 0 to 100")
            if low > high and not self.use_deviation_thresholds:
                raise ValueError(f"thresholds has {resource} {low:g}, above the {high:g} of targetThresholds")


class Step(Record, frozen=True):
    arguments: Arguments
    evictor: Evictor = Evictor()


class Policy(Record, frozen=True):
    steps: tuple[Step, ...]
    nodes: LabelSelector = LabelSelector()
    most_per_node: int | None = None
    most_per_namespace: int | None = None
    most_in_total: int | None = None
    grace_seconds: int | None = None


def default_policy() -> Policy:
    """Every strategy, with the thresholds of the descheduler's Helm chart."""
    basics = ("cpu", "memory", "pods")
    arguments = (
        TaintArguments(),
        NodeAffinityArguments(node_affinity_type=(REQUIRED,)),
        AntiAffinityArguments(),
        SpreadArguments(),
        DuplicateArguments(),
        UtilizationArguments(thresholds=dict.fromkeys(basics, 20), target_thresholds=dict.fromkeys(basics, 50)),
    )
    return Policy(tuple(map(Step, arguments)))


def parse_selector(text: str) -> LabelSelector:
    """A selector as kubectl takes it: 'pool=web,zone in (a,b),!spot'."""
    parts = re.findall(r"(?:[^,(]|\([^()]*\)?)+", text)
    return LabelSelector(match_expressions=tuple(_requirement(part.strip()) for part in parts if part.strip()))


def _requirement(text: str) -> Requirement:
    found = _SELECTOR_PART.fullmatch(text)
    if found and is_label_key(found["key"]):
        relation = found["sign"] or found["set"]
        if not relation:
            return Requirement(found["key"], "DoesNotExist" if found["absent"] else "Exists")
        values = tuple(value.strip() for value in (found["value"] or found["values"] or "").split(","))
        if not found["absent"] and all(map(is_label_value, values)):
            return Requirement(found["key"], "NotIn" if relation in ("!=", "notin") else "In", values)
    raise InputError(f"{text[:80]!r} in nodeSelector is not a label requirement such as pool=web or zone in (a,b).")
