"""Whether a stored object is what its file says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._io.api import Manifest
from .._model.defaults import rule_with_defaults
from .._model.libraries import msgspec
from .._model.nested import dig
from .._model.policies import LimitRule
from .checks import Check, expect, meaning, shown
from .objects import Ref, scrubbed

# The server adds nothing to these, so an extra entry is a difference too.
_WHOLE = ("hard", "nodeSelector", "requests", "limits", "groups", "rules")
# Nor does it add these, so leaving one out of the file is a difference.
_NEVER_DEFAULTED = (
    *_WHOLE,
    "resources",
    "affinity",
    "tolerations",
    "nodeName",
    "initContainers",
    "scopes",
    "scopeSelector",
)
_BY_MEANING = ("hard", "requests", "limits")


def matches_file(file: str, wanted: Manifest, stored: Manifest) -> Check:
    difference = first_difference(wanted, stored)
    hint = f"Make the two agree: edit the file and submit, or run `kubectl apply -f {file}`."
    observed = f"the file differs from the cluster: {difference}" if difference else "the same"
    return expect(f"{Ref.of(wanted)} matches {file}", not difference, "what the file says", observed, hint)


def first_difference(wanted: Manifest, stored: Manifest) -> str | None:
    """What the file leaves out may hold the server's defaults."""
    body = {key: value for key, value in wanted.items() if key not in ("metadata", "status")}
    body["metadata"] = {"labels": dig(wanted, "metadata", "labels")}
    if wanted["kind"] == "LimitRange" and isinstance(rules := dig(wanted, "spec", "limits"), list):
        body["spec"] = {"limits": [_defaulted(rule) for rule in rules]}
    if wanted["kind"] == "Deployment" and isinstance(wanted.get("spec"), dict):
        body["spec"] = {"replicas": 1, **wanted["spec"]}
    return next(_differences(body, stored, ()), None)


def _defaulted(rule: Any) -> Any:
    try:
        return {**rule, **msgspec.to_builtins(rule_with_defaults(msgspec.convert(rule, LimitRule)))}
    except (msgspec.ValidationError, TypeError):
        return rule


def _differences(wanted: Any, stored: Any, path: tuple[str, ...]) -> Iterator[str]:
    field = path[-1] if path else ""
    if not wanted and field in _NEVER_DEFAULTED:
        same = not stored
    elif field in _WHOLE:
        read = meaning if field in _BY_MEANING else _unchanged
        same = read(_without_empty(wanted)) == read(_without_empty(stored))
    elif isinstance(wanted, dict) and isinstance(stored, dict | None):
        for key in dict.fromkeys([*wanted, *(key for key in _NEVER_DEFAULTED if dig(stored, key))]):
            yield from _differences(wanted.get(key), dig(stored, key), (*path, str(key)))
        return
    elif isinstance(wanted, list) and isinstance(stored, list) and len(wanted) == len(stored):
        for index, pair in enumerate(zip(wanted, stored, strict=True)):
            yield from _differences(*pair, (*path, str(index)))
        return
    else:
        same = wanted is None or meaning(wanted) == meaning(stored) or (not wanted and not stored)
    if not same:
        private = {"env", "command", "args", "annotations", "httpHeaders"} & set(path)
        values = f"is {shown(scrubbed(wanted))} in the file and {shown(scrubbed(stored))} in the cluster"
        yield f"{'.'.join(path)} {'differs' if private else values}"


def _unchanged(value: Any) -> Any:
    return value


def _without_empty(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_empty(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_empty(item) for key, item in value.items() if item not in (None, {}, [])}
    return value
