"""Quotas and limits as the list writes them, checked as the API server would check them."""

from __future__ import annotations

import itertools
from typing import Any

from ..._model.defaults import rule_with_defaults
from ..._model.labels import is_dns_subdomain, is_label_key
from ..._model.libraries import msgspec
from ..._model.pods import ResourceList
from ..._model.policies import LimitRule
from ..._model.quantity import counts_bytes, format_quantity, to_milli
from ..._model.resources import is_extended
from .entry import Entry, suggest

Spec = dict[str, Any]

_CONTAINER_RESOURCES = ("cpu", "memory", "ephemeral-storage")
_COMPUTE = {f"{side}{name}" for side in ("", "requests.", "limits.") for name in ("cpu", "memory")}
_COUNTS = {
    *("pods", "services", "services.nodeports", "services.loadbalancers", "secrets", "configmaps"),
    *("persistentvolumeclaims", "replicationcontrollers", "resourcequotas"),
}
_STORAGE = {"requests.storage", "ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage"}
_STANDARD = _COMPUTE | _COUNTS | _STORAGE
_SCOPES = ("Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass", "CrossNamespacePodAffinity")
_CLASS_OPERATORS = {"priority_classes": "In", "except_priority_classes": "NotIn"}
_BOUNDS = ("min", "max", "max_limit_request_ratio")
_ASCENDING = ("min", "default_request", "default", "max")


def quota_spec(entry: Entry) -> Spec:
    hard = {}
    for name, value in entry.mapping().items():
        if name in ("requests", "limits", "hard"):
            entry.refuse(f"has the key {name!r}; write its keys flat, as in {{requests.cpu: 2, limits.memory: 4Gi}}")
        if not is_label_key(name) or not ("/" in name or name in _STANDARD or _is_huge_pages(name)):
            entry.refuse(f"has the unknown resource {name[:70]!r}; {suggest(name, _STANDARD)}")
        milli = value.quantity(name)
        if milli % 1000 and (name in _COUNTS or "/" in name):
            value.expected("a whole number")
        hard[name] = format_quantity(name, milli)
    return {"hard": hard}


def without_effect(hard: ResourceList) -> list[str]:
    """The API server stores a device's name in any form, and enforces it only after `requests.`."""
    return [name for name in hard if is_extended(name) and not name.startswith("count/") and ".k8s.io/" not in name]


def _is_huge_pages(name: str) -> bool:
    return name.removeprefix("requests.").startswith("hugepages-")


def scoped_quota_spec(entry: Entry) -> Spec:
    entry.mapping(("hard", "scopes", *_CLASS_OPERATORS))
    spec = quota_spec(entry["hard"])
    scopes = sorted({item.choice(_SCOPES) for item in entry["scopes"].items()})
    expressions = [
        {"scopeName": "PriorityClass", "operator": operator, "values": sorted(classes)}
        for key, operator in _CLASS_OPERATORS.items()
        if (classes := {item.text(is_dns_subdomain, "a PriorityClass's name") for item in entry[key].items()})
    ]
    if not spec["hard"] or not (scopes or expressions):
        entry.refuse("needs `hard`, and one of `scopes`, `priority_classes` and `except_priority_classes`")
    for scope in scopes:
        if f"Not{scope}" in scopes:
            entry["scopes"].refuse(f"has both {scope} and Not{scope}, which no pod is")
    allowed = {"pods"} if "BestEffort" in scopes else {"pods", *_COMPUTE}
    for name in spec["hard"]:
        if name not in allowed and "/" not in name:
            entry["hard"].refuse(f"has {name}, but with these scopes a quota takes only {', '.join(sorted(allowed))}")
    if scopes:
        spec["scopes"] = scopes
    if expressions:
        spec["scopeSelector"] = {"matchExpressions": expressions}
    return spec


def limit_range_spec(entry: Entry) -> Spec:
    """With the API server's defaults written out, so that it equals what is stored."""
    container = ("default", "default_request", *_BOUNDS)
    entry.mapping((*container, "pod", "claim"))
    rules = [
        _rule("Container", entry, container),
        _rule("Pod", entry["pod"], tuple(entry["pod"].mapping(_BOUNDS))),
        _rule("PersistentVolumeClaim", entry["claim"], tuple(entry["claim"].mapping(("min", "max")))),
    ]
    return {"limits": [msgspec.to_builtins(rule) for rule in rules if rule != LimitRule(rule.type)]}


def _rule(type_: str, entry: Entry, keys: tuple[str, ...]) -> LimitRule:
    given = LimitRule(type_, **{key: _limit_values(type_, entry[key], ratio=key.endswith("ratio")) for key in keys})
    for lower, upper in itertools.combinations(_ASCENDING, 2):
        for name, low in getattr(given, lower).items():
            high = getattr(given, upper).get(name, low)
            if to_milli(low) > to_milli(high):
                entry[lower][name].refuse(f"is {low}, which is above {entry[upper][name].path}, {high}")
    rule = rule_with_defaults(given)
    for name, ratio in rule.max_limit_request_ratio.items():
        least, most = to_milli(rule.min.get(name, 0)), rule.max.get(name)
        if to_milli(ratio) < 1000 or (most is not None and to_milli(ratio) * least > 1000 * to_milli(most)):
            entry["max_limit_request_ratio"][name].expected("between 1 and max / min")
    for name, limit in rule.default.items():
        if name not in _CONTAINER_RESOURCES and limit != rule.default_request[name]:
            entry["default_request"][name].expected(f"{limit}, the default limit, as {name} cannot be overcommitted")
    return rule


def _limit_values(type_: str, entry: Entry, *, ratio: bool) -> ResourceList:
    for_claims = type_ == "PersistentVolumeClaim"
    known = ("storage",) if for_claims else _CONTAINER_RESOURCES
    values: ResourceList = {}
    for name, value in entry.mapping().items():
        special = is_label_key(name) and (is_extended(name) or name.startswith("hugepages-"))
        if name not in known and (for_claims or not special):
            entry.refuse(f"has the unknown resource {name[:70]!r}; {suggest(name, known)}")
        values[name] = format_quantity(name, value.quantity("" if ratio and counts_bytes(name) else name))
    return values
