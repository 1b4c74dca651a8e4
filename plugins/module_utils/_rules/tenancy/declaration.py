"""From the tenant list to namespaces with their objects, or to everything that is wrong with the list."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._model.errors import InputError
from ..._model.labels import is_dns_label, is_label_key, is_label_value
from ..._model.libraries import Record
from ..._model.meta import MANAGED_BY_LABEL
from ..._model.text import counted, printable
from .entry import Entry, suggest
from .objects import SETTINGS, Declared, declared_objects

MAX_NAMESPACES = 20_000
PROBLEMS_SHOWN = 20
_NAMESPACE_KEYS = ("name", "state", "tier", *SETTINGS)
_TENANT_KEYS = ("namespace", "namespaces", *_NAMESPACE_KEYS)
_NAMESPACE_NAME = "up to 63 lower-case letters, digits and inner dashes"


class Space(Record, frozen=True):
    """One namespace of a tenant."""

    tenant: str
    namespace: str
    present: bool
    objects: tuple[Declared, ...]


def read_tenants(tenants: Sequence[Any], tiers: Mapping[str, Any], tenant_label: str) -> list[Space]:
    if not is_label_key(tenant_label) or tenant_label in (MANAGED_BY_LABEL, "kubernetes.io/metadata.name"):
        raise InputError(
            f"tenant_label must be a label key of its own, such as example.org/team, not {tenant_label!r}."
        )
    _refuse_all(list(_tier_problems(tiers, tenant_label)))
    problems = []
    spaces: dict[str, Space] = {}
    positions: dict[str, int] = {}
    for position, raw in enumerate(tenants, 1):
        name = raw.get("name") if isinstance(raw, dict) else None
        try:
            own = list(_spaces(Entry(raw), tiers, tenant_label))
            if (first := positions.setdefault(own[0].tenant, position)) != position:
                raise InputError(f"has the same name as item {first}; give one tenant several `namespaces`")
            for space in own:
                if (claim := spaces.setdefault(space.namespace, space)) is not space:
                    raise InputError(f"claims the namespace {space.namespace}, which tenant {claim.tenant} has already")
        except InputError as error:
            where = f"tenant {name[:70]} (item {position})" if isinstance(name, str) else f"item {position}"
            problems.append(f"{where}: {error}")
        if max(position, len(spaces)) > MAX_NAMESPACES:
            raise InputError(
                f"The tenant list has more than {MAX_NAMESPACES:,} namespaces. Split it into several runs."
            )
    _refuse_all(problems)
    return list(spaces.values())


def _refuse_all(problems: Sequence[str]) -> None:
    if problems:
        head = f"The tenant list has {counted(len(problems), 'problem')}, so nothing was changed:"
        rest = [f"and {len(problems) - PROBLEMS_SHOWN} more"] if len(problems) > PROBLEMS_SHOWN else []
        shown = [f"- {printable(problem)}" for problem in (*problems[:PROBLEMS_SHOWN], *rest)]
        raise InputError("\n".join([head, *shown]), problems=problems)


def _tier_problems(tiers: Mapping[str, Any], tenant_label: str) -> Iterator[str]:
    """A tier's fault is told once, not for each of its tenants."""
    for name, raw in tiers.items():
        try:
            Entry(raw).mapping(SETTINGS)
            declared_objects(Entry(raw), "tier", "tier", tenant_label)
        except InputError as error:
            yield f"tier {name}: {error}"


def _spaces(tenant: Entry, tiers: Mapping[str, Any], tenant_label: str) -> Iterator[Space]:
    if not isinstance(tenant.value, dict):
        tenant.expected("a mapping such as {name: red}")
    tenant.mapping(_TENANT_KEYS)
    name = tenant["name"].text(lambda text: bool(text) and is_label_value(text), "a label value such as red")
    for namespace, own in _namespaces(tenant, name):
        present = all([_is_present(tenant), _is_present(own)])
        if not present and (namespace == "default" or namespace.startswith("kube-")):
            raise InputError(f"would delete {namespace}, which belongs to Kubernetes")
        settings = Entry(_merged(_with_tier(tenant, tiers), _with_tier(own, tiers)), own.path)
        yield Space(name, namespace, present, declared_objects(settings, name, namespace, tenant_label))


def _namespaces(tenant: Entry, name: str) -> Iterator[tuple[str, Entry]]:
    """Each with the settings that only it has."""
    one, several = tenant["namespace"], tenant["namespaces"]
    if one.given and several.given:
        tenant.refuse("has both `namespace` and `namespaces`; keep one")
    if several.given and not several.items():
        several.refuse("is empty; to remove the tenant, keep its namespaces and set `state: absent`")
    if not several.given:
        entry = one if one.given else Entry(f"tenant-{name}", "the namespace, which follows the name,")
        yield entry.text(is_dns_label, _NAMESPACE_NAME), Entry({})
    for item in several.items():
        if isinstance(item.value, dict):
            item.mapping(_NAMESPACE_KEYS)
            yield item["name"].text(is_dns_label, _NAMESPACE_NAME), item
        else:
            yield item.text(is_dns_label, _NAMESPACE_NAME), Entry({})


def _is_present(entry: Entry) -> bool:
    return not entry["state"].given or entry["state"].choice(("present", "absent")) == "present"


def _with_tier(entry: Entry, tiers: Mapping[str, Any]) -> Any:
    tier = entry["tier"]
    if not tier.given:
        return entry.value
    if (name := str(tier.value)) not in tiers:
        tier.refuse(f"{name[:70]!r} is not defined; {suggest(name, tiers)}")
    return _merged(tiers[name], entry.value)


def _merged(base: Any, own: Any) -> Any:
    """Mappings merge key by key; any other value of one's own wins."""
    if isinstance(base, dict) and isinstance(own, dict):
        return base | {key: _merged(base.get(key), value) for key, value in own.items()}
    return base if own is None else own
