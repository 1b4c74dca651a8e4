"""The descheduler's two policy formats, v1alpha1 and v1alpha2, read into one Policy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from ..._model.errors import InputError
from ..._model.libraries import field, msgspec
from .policy import Arguments, Evictor, Policy, Step, Strict, parse_selector

T = TypeVar("T")

KIND = "DeschedulerPolicy"
EVICTOR = "DefaultEvictor"
MAX_DEPTH = 20
MAX_STEPS = 100
_ARGUMENTS = {kind.strategy: kind for kind in Arguments.__subclasses__()}
# The descheduler's other plugins. A policy may hold their arguments as long as it does not enable them.
_OTHER_PLUGINS = ("HighNodeUtilization", "PodLifeTime", "RemoveFailedPods", "RemovePodsHavingTooManyRestarts")
_OLD_GROUPS = {"LowNodeUtilization": "nodeResourceUtilizationThresholds", "RemoveDuplicates": "removeDuplicates"}


class _Document(Strict, frozen=True):
    api_version: str
    kind: str
    metadata: dict[str, Any] = {}
    node_selector: str = ""
    max_no_of_pods_to_evict_per_node: int | None = None
    max_no_of_pods_to_evict_per_namespace: int | None = None
    max_no_of_pods_to_evict_total: int | None = None
    grace_period_seconds: int | None = None

    def __post_init__(self) -> None:
        if any(number is not None and number < 0 for number in self.numbers):
            raise ValueError("The maxNoOfPodsToEvict limits and gracePeriodSeconds cannot be negative")

    @property
    def numbers(self) -> tuple[int | None, int | None, int | None, int | None]:
        return (
            self.max_no_of_pods_to_evict_per_node,
            self.max_no_of_pods_to_evict_per_namespace,
            self.max_no_of_pods_to_evict_total,
            self.grace_period_seconds,
        )


class _OldStrategy(Strict, frozen=True):
    enabled: bool = False
    weight: int = 0  # the descheduler ignores it too
    params: dict[str, Any] = {}


class _V1alpha1(_Document, frozen=True):
    strategies: dict[str, _OldStrategy] = {}
    evict_failed_bare_pods: bool = False
    evict_daemon_set_pods: bool = False
    evict_local_storage_pods: bool = False
    evict_system_critical_pods: bool = False
    ignore_pvc_pods: bool = False


class _PluginSet(Strict, frozen=True):
    enabled: tuple[str, ...] = ()
    disabled: tuple[str, ...] = ()

    @property
    def active(self) -> list[str]:
        return [name for name in dict.fromkeys(self.enabled) if name not in self.disabled]


class _Plugins(Strict, frozen=True):
    deschedule: _PluginSet = _PluginSet()
    balance: _PluginSet = _PluginSet()
    presort: _PluginSet = _PluginSet()
    sort: _PluginSet = _PluginSet()
    filter: _PluginSet = _PluginSet()
    # The descheduler's README and its source spell this one differently.
    pre_eviction_filter: _PluginSet = _PluginSet()
    preevictionfilter: _PluginSet = _PluginSet()

    def __post_init__(self) -> None:
        for point in (self.presort, self.sort, self.filter, self.pre_eviction_filter, self.preevictionfilter):
            if others := [name for name in point.active if name != EVICTOR]:
                raise ValueError(f"The plugin {others[0]} is not supported; only {EVICTOR} can filter pods")


class _PluginConfig(Strict, frozen=True):
    name: str
    args: dict[str, Any] = {}


class _Profile(Strict, frozen=True):
    name: str = ""
    configs: tuple[_PluginConfig, ...] = field(default=(), name="pluginConfig")
    plugins: _Plugins = _Plugins()

    def __post_init__(self) -> None:
        if len({config.name for config in self.configs}) < len(self.configs):
            raise ValueError("pluginConfig names a plugin twice")
        for config in self.configs:
            # Under a misspelt name, the arguments that protect pods would be dropped unseen.
            if config.name not in (EVICTOR, *_ARGUMENTS, *_OTHER_PLUGINS):
                raise ValueError(f"pluginConfig names {config.name[:80]}, which is no plugin of the descheduler")

    def args_of(self, plugin: str) -> dict[str, Any]:
        given = next((config.args for config in self.configs if config.name == plugin), {})
        return {name: value for name, value in given.items() if name not in ("apiVersion", "kind")}


class _V1alpha2(_Document, frozen=True):
    profiles: tuple[_Profile, ...] = ()


def policy_from(document: Mapping[str, Any]) -> Policy:
    """Raises InputError, and nothing else, for whatever cannot be honoured."""
    given = _without_nulls(document)
    parsed: _Document
    match given.get("apiVersion"):
        case "descheduler/v1alpha1":
            parsed = _convert(given, _V1alpha1, "the policy")
            steps = [_old_step(name, each.params, parsed) for name, each in parsed.strategies.items() if each.enabled]
        case "descheduler/v1alpha2":
            parsed = _convert(given, _V1alpha2, "the policy")
            steps = list(_new_steps(parsed))
        case other:
            raise InputError(f"apiVersion is {other!r:.60}; it must be descheduler/v1alpha1 or descheduler/v1alpha2.")
    if not steps:
        raise InputError("It enables no strategy.")
    if len(steps) > MAX_STEPS:
        raise InputError(f"It enables {len(steps)} strategies; the limit is {MAX_STEPS}.")
    return Policy(tuple(steps), parse_selector(parsed.node_selector), *parsed.numbers)


def _new_steps(document: _V1alpha2) -> Iterator[Step]:
    """As in the descheduler, every profile's deschedule plugins run before any balance plugin."""
    for point in ("deschedule", "balance"):
        for profile in document.profiles:
            evictor = _convert(profile.args_of(EVICTOR), Evictor, EVICTOR)
            for name in getattr(profile.plugins, point).active:
                yield Step(_convert(profile.args_of(name), _arguments_of(name), name), evictor)


def _old_step(name: str, params: Mapping[str, Any], document: _V1alpha1) -> Step:
    kind, args = _arguments_of(name), dict(params)
    evictor = {
        "evictLocalStoragePods": document.evict_local_storage_pods,
        "evictSystemCriticalPods": document.evict_system_critical_pods,
        "ignorePvcPods": document.ignore_pvc_pods,
        "nodeFit": args.pop("nodeFit", False),
        "priorityThreshold": {
            "value": args.pop("thresholdPriority", None),
            "name": args.pop("thresholdPriorityClassName", ""),
        },
    }
    if name in _OLD_GROUPS:
        args |= _convert(args.pop(_OLD_GROUPS[name], {}), dict[str, Any], f"{name}.{_OLD_GROUPS[name]}")
    if _convert(args.pop("includeSoftConstraints", False), bool, f"{name}.includeSoftConstraints"):
        args["constraints"] = ["DoNotSchedule", "ScheduleAnyway"]
    return Step(_convert(args, kind, name), _convert(evictor, Evictor, name))


def _arguments_of(strategy: str) -> type[Arguments]:
    if strategy not in _ARGUMENTS:
        raise InputError(f"The strategy {strategy[:80]} is not supported. These are: {', '.join(sorted(_ARGUMENTS))}.")
    return _ARGUMENTS[strategy]


def _convert(given: Any, kind: type[T], where: str) -> T:
    try:
        return msgspec.convert(given, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = str(error).replace("Object contains unknown field", "Unsupported parameter").replace("`$.", "`")
        raise InputError(f"In {where}: {cause}.") from error


def _without_nulls(value: Any, depth: int = 0) -> Any:
    """To Go, a key with nothing after it is a key that is absent."""
    if depth > MAX_DEPTH:
        raise InputError(f"It nests deeper than {MAX_DEPTH} levels.")
    if isinstance(value, Mapping):
        return {str(key): _without_nulls(inner, depth + 1) for key, inner in value.items() if inner is not None}
    return [_without_nulls(inner, depth + 1) for inner in value] if isinstance(value, list) else value
