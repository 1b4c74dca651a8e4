"""Make a cluster match a tenant list: check the list, compare, forecast, and only then write."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from .._io.api import Api
from .._io.tenancy import read_stored, read_within, write_changes
from .._model.errors import HeadroomError
from .._model.kinds import Kinds
from .._model.libraries import Record
from .._model.pods import Pod
from .._model.storage import PersistentVolumeClaim
from .._model.text import counted, printable, some
from .._model.workloads import WORKLOAD_KINDS
from .._rules.tenancy.budgets import without_effect
from .._rules.tenancy.ceiling import breaches, read_ceiling
from .._rules.tenancy.comparison import as_manifest
from .._rules.tenancy.declaration import Space, read_tenants
from .._rules.tenancy.impact import MODELS
from .._rules.tenancy.plan import Change, Failure, Leftover, Planner
from .tenant_forecast import Forecast, forecast

LINES_SHOWN = 30
_OCCUPANTS: Kinds = (*WORKLOAD_KINDS, Pod, PersistentVolumeClaim)


class Request(Record, frozen=True):
    tenants: list[Any]
    tiers: dict[str, Any]
    tenant_label: str
    manage: list[str]
    prune: bool
    max_overcommit: Any
    stop_on_impact: bool
    hold: bool


def converge(
    request: Request, connect: Callable[[], Api], *, check: bool, diff: bool, warn: Callable[[str], None]
) -> dict[str, Any]:
    spaces = read_tenants(request.tenants, request.tiers, request.tenant_label)
    ceiling = read_ceiling(request.max_overcommit)
    api = connect()
    declared = {one.part for space in spaces for one in space.objects if one.part in request.manage}
    parts = list(dict.fromkeys((*MODELS, *request.manage)))
    stored = read_stored(api, parts, optional=set(parts) - declared - {"namespaces"})
    managed = [part for part in request.manage if part in stored]
    planner = Planner(stored, managed, request.tenant_label, prune=request.prune)
    batches, failures = _plan(api, planner, spaces, check=check)
    planned = [change for batch in batches for change in batch]
    expected = forecast(api, stored, planned, request.tenant_label)
    leftovers = [one for space in spaces for one in planner.leftovers(space)]
    for warning in (*_warnings(planner, spaces, leftovers, check=check), *expected.warnings()):
        warn(warning)
    if unseen := [part for part in request.manage if part not in stored and request.prune]:
        warn(f"Nothing was pruned of {', '.join(unseen)}, which may not be listed.")
    leftovers += planner.unlisted_namespaces(spaces)

    def result(changes: Sequence[Change], *, made: bool) -> dict[str, Any]:
        return {
            "changed": bool(changes),
            "held": False,
            "changes": [_record(change) for change in changes],
            "overcommit": expected.ratios,
            "below_use": expected.below_use,
            "refused": expected.refused,
            "pod_security": expected.pod_security,
            "undeclared": leftovers,
            "failures": failures,
            "gaps": expected.gaps,
            "lines": _lines(spaces, changes, expected, leftovers, made=made),
            **({"diff": [_diff(change) for change in changes]} if diff else {}),
        }

    if reasons := list(_reasons_to_stop(expected, ceiling, stop_on_impact=request.stop_on_impact)):
        raise HeadroomError(
            _listed("Nothing was changed:", reasons), **result(planned, made=False) | {"changed": False}
        )
    if request.hold and not check and any(change.namespace in stored["namespaces"] for change in planned):
        return result(planned, made=False) | {"changed": False, "held": True}
    done = planned
    if not check:
        # Someone may have deployed while the forecast was made.
        done, failed = write_changes(api, batches, lambda batch: _last_look(api, batch))
        failures += failed
    if failures:
        raise HeadroomError(_failure_message(failures), **result(done, made=not check))
    return result(done, made=not check)


def _plan(
    api: Api, planner: Planner, spaces: Sequence[Space], *, check: bool
) -> tuple[list[list[Change]], list[Failure]]:
    """The changes of each namespace. A tenant is removed whole or not at all."""
    batches = {space.namespace: planner.changes(space) for space in spaces}
    occupied = _occupied(api, {space.namespace for space in spaces if not space.present and batches[space.namespace]})
    failures, kept = [], set()
    for space in spaces:
        problem = planner.obstacle(space) or occupied.get(space.namespace)
        if planner.lacks_namespace(space) and not check:
            problem = "the namespace does not exist; create it first, or use the role headroom.k8s.tenants"
        if problem:
            failures.append(Failure(space.tenant, space.namespace, problem))
            batches[space.namespace] = []
            if not space.present:
                kept.add(space.tenant)
    wanted = (batches[space.namespace] for space in spaces if space.present or space.tenant not in kept)
    return list(filter(None, wanted)), failures


def _occupied(api: Api, namespaces: Collection[str]) -> dict[str, str]:
    """Why each of these may not be removed."""
    if not namespaces:
        return {}
    objects, gaps = read_within(api, _OCCUPANTS, namespaces)
    if gaps:
        return dict.fromkeys(namespaces, f"not removed, since it cannot be shown to be empty: {gaps[0].detail}")
    held = defaultdict(list)
    for item in (item for items in objects.values() for item in items):
        held[item.namespace].append(item)
    return {
        namespace: "not removed, since it holds workloads or claims: "
        + some([f"{item.kind} {item.name}" for item in [item for item in items if not item.controller] or items], 5)
        for namespace, items in held.items()
    }


def _last_look(api: Api, batch: Sequence[Change]) -> str | None:
    first = batch[0]
    deletes_namespace = first.part == "namespaces" and first.action == "delete"
    return _occupied(api, [first.namespace]).get(first.namespace) if deletes_namespace else None


def _reasons_to_stop(expected: Forecast, ceiling: Mapping[str, Fraction], *, stop_on_impact: bool) -> Iterator[str]:
    if expected.before and expected.after:
        yield from breaches(ceiling, expected.before, expected.after)
    for gap in expected.gaps:
        hides_overcommit = gap.kind in ("Node", "ResourceQuota")
        if (ceiling and hides_overcommit) or (stop_on_impact and gap.kind != "Node"):
            yield f"Its effect cannot be checked: {gap.detail}"
    if stop_on_impact:
        yield from expected.harm_lines()


def _warnings(
    planner: Planner, spaces: Sequence[Space], leftovers: Sequence[Leftover], *, check: bool
) -> Iterator[str]:
    if leftovers:
        names = some([f"{one.kind} {one.name}" for one in leftovers])
        yield f"No longer declared, and still in force: {names}. To remove one, set its key to false, or set `prune`."
    if check and (missing := [space.namespace for space in spaces if planner.lacks_namespace(space)]):
        yield f"A real run needs these namespaces to exist by then: {some(missing)}."
    quotas = (one.manifest for space in spaces for one in space.objects if one.part == "quotas" and one.manifest)
    if idle := sorted({name for quota in quotas for name in without_effect(quota["spec"]["hard"])}):
        yield f"Kubernetes does not enforce a quota on {some(idle)}; a device is bounded as requests.NAME."


def _failure_message(failures: Sequence[Failure]) -> str:
    tenants = list(dict.fromkeys(failure.tenant for failure in failures))
    details = [f"tenant {failure.tenant}, namespace {failure.namespace}: {failure.msg}" for failure in failures]
    return _listed(f"{counted(len(tenants), 'tenant')} failed: {some(tenants, 10)}.", details)


def _listed(head: str, items: Sequence[str]) -> str:
    return "\n".join([head, *(f"- {line}" for line in _first(items))])


def _first(lines: Sequence[str]) -> list[str]:
    rest = [f"and {len(lines) - LINES_SHOWN} more"] if len(lines) > LINES_SHOWN else []
    return [*map(printable, lines[:LINES_SHOWN]), *rest]


def _record(change: Change) -> dict[str, str]:
    return {name: getattr(change, name) for name in ("tenant", "namespace", "kind", "name", "action")}


def _diff(change: Change) -> dict[str, Any]:
    """Others' annotations are left out, since they may hold anything."""
    ours = (change.desired or {}).get("metadata", {}).get("annotations", {})
    shown: dict[str, Any] = {}
    for side, fields, other in (("before", change.before, change.after), ("after", change.after, change.before)):
        visible = {
            path: value
            for path, value in sorted(fields.items())
            if path[1:2] != ("annotations",) or path[2] in ours or (other and path not in other)
        }
        shown |= {side: as_manifest(visible) or "", f"{side}_header": f"{change.kind} {change.name}"}
    return shown


def _lines(
    spaces: Sequence[Space], changes: Sequence[Change], expected: Forecast, leftovers: Sequence[Leftover], *, made: bool
) -> list[str]:
    counts = Counter(change.action for change in changes)
    summary = ", ".join(f"{count} {action}d" if made else f"{count} to {action}" for action, count in counts.items())
    unlisted = [one.name for one in leftovers if one.kind == "Namespace"]
    return [
        f"{counted(len({space.tenant for space in spaces}), 'tenant')}: {summary or 'nothing to change'}.",
        *(f"  {line}" for line in _first([f"{c.tenant}: {c.action} {c.kind} {c.name}" for c in changes])),
        *expected.overcommit_lines(),
        *_first(list(expected.harm_lines())),
        *([f"Not in this list, and left alone: {some(unlisted)}."] if unlisted else []),
    ]
