"""Steps 1 to 3: tenants, their quotas and their LimitRanges."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

from ..._io.api import Manifest
from ..._model.meta import TENANT_LABEL
from ..._model.nested import dig
from ..._model.quantity import ceil_div, format_quantity
from ..checks import Check, Fault, equal, expect, milli, unmet
from ..comparing import matches_file
from ..lab import Seen
from ..objects import Ref
from ..view import View

TENANTS = ("red", "green", "gold")
NAMESPACES = tuple(Ref("Namespace", f"tenant-{name}") for name in TENANTS)
QUOTAS = tuple(Ref("ResourceQuota", f"{ref.name}-quota", ref.name) for ref in NAMESPACES)
LIMIT_RANGES = tuple(Ref("LimitRange", f"{ref.name}-limits", ref.name) for ref in NAMESPACES)
QUOTAS_FILE, LIMITS_FILE = "quotas.yaml", "limitranges.yaml"

LEDGER_CPU = 1500
TOO_MUCH_CPU = 4000
MOST_OVERCOMMIT = Fraction(5, 4)


def check_tenants(view: View) -> Iterator[Check]:
    expected, found = sorted(ref.name for ref in NAMESPACES), tenant_namespaces(view)
    for name, ref in zip(TENANTS, NAMESPACES, strict=True):
        namespace = view.get(ref)
        label = dig(namespace, "metadata", "labels", TENANT_LABEL)
        hint = f"kubectl create namespace {ref.name}; kubectl label namespace {ref.name} {TENANT_LABEL}={name}"
        observed = f"{TENANT_LABEL}={label}" if label else "no label" if namespace else "not found"
        yield equal(str(ref), f"{TENANT_LABEL}={name}", observed, hint, "wrong" if namespace else "missing")
    hint = f"Take the label {TENANT_LABEL} off the other namespaces."
    yield expect("no other tenant", set(found) <= set(expected), expected, found, hint)


def tenant_namespaces(view: View) -> list[str]:
    return sorted(item["metadata"]["name"] for item in view.items("namespaces", labelSelector=TENANT_LABEL))


def count_inventory(view: View) -> Seen:
    names = tenant_namespaces(view)
    return {"tenants": len(names), "tenant_list": ",".join(names)}


def solve_quotas(view: View) -> list[Manifest]:
    """Nine eighths of the cluster, in equal parts unless the ledger needs more of a small one."""
    allocatable = _allocatable(view)
    red = max(allocatable * 3 // 8, LEDGER_CPU)
    other = max(ceil_div(allocatable, 4), (allocatable * 9 // 8 - red) // 2)
    specs = [{"hard": {"requests.cpu": format_quantity("cpu", cpu)}} for cpu in (red, other, other)]
    return [as_found(view, ref, spec) for ref, spec in zip(QUOTAS, specs, strict=True)]


def as_found(view: View, ref: Ref, otherwise: Manifest) -> Manifest:
    """The lab's own answer writes down an object that exists, rather than replacing it."""
    return ref.manifest(spec=dig(view.get(ref), "spec") or otherwise)


def check_quotas(view: View) -> Iterator[Check]:
    allocatable = _allocatable(view)
    for ref in QUOTAS:
        cpu, least = _quota_cpu(view, ref), f"at least {_cores(Decimal(allocatable) / 4)} cores"
        hint = "No tenant may have less than a quarter of the allocatable CPU."
        yield expect(f"{ref}: requests.cpu", 4 * cpu >= allocatable, least, f"{_cores(cpu)} cores", hint)
        spec = view.need(ref)["spec"]
        hint = f"A scoped quota leaves the tenant's other pods unbounded. Take it out, and `{ref.delete_command}`."
        yield equal(f"{ref}: scopes", None, spec.get("scopes") or spec.get("scopeSelector") or None, hint)
    promised = _promised(view)
    observed = f"{_cores(promised)} / {_cores(allocatable)} = {promised / allocatable:.4f}"
    hint = f"The quotas must add up to more than {_cores(allocatable)} cores, and to at most a quarter more."
    holds = 1 < Fraction(promised, allocatable) <= MOST_OVERCOMMIT
    yield expect("overcommit", holds, "above 1 and at most 1.25", observed, hint)
    yield from as_in_file(view, QUOTAS_FILE, QUOTAS)


def as_in_file(view: View, file: str, refs: Sequence[Ref]) -> Iterator[Check]:
    for ref, manifest in view.manifests(file, refs).items():
        yield matches_file(file, manifest, view.need(ref))


def count_capacity(view: View) -> Seen:
    promised, allocatable = _promised(view), _allocatable(view)
    overcommit = (Decimal(promised) / allocatable).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return {"quota_cpu": _cores(promised), "allocatable_cpu": _cores(allocatable), "overcommit": overcommit}


def _is_the_overcommit(typed: str, view: View) -> bool:
    if not re.fullmatch(r"[0-9]{1,9}([.][0-9]{1,30}|,[0-9]{1,2})?", typed):
        return False
    return abs(Fraction(typed.replace(",", ".")) - Fraction(_promised(view), _allocatable(view))) <= Fraction(5, 1000)


CAPACITY_ANSWERS: dict[str, Callable[[str, View], bool]] = {
    "quota_cpu": lambda typed, view: milli(typed) == _promised(view),
    "allocatable_cpu": lambda typed, view: milli(typed) == _allocatable(view),
    "overcommit": _is_the_overcommit,
}


def solve_limit_ranges(view: View) -> list[Manifest]:
    rule = {
        "type": "Container",
        "defaultRequest": {"cpu": "100m", "memory": "128Mi"},
        "default": {"cpu": "500m", "memory": "512Mi"},
        "max": {"cpu": "2"},
    }
    return [as_found(view, ref, {"limits": [dict(rule)]}) for ref in LIMIT_RANGES]


def check_limit_ranges(view: View) -> Iterator[Check]:
    for ref in LIMIT_RANGES:
        rules = dig(view.need(ref), "spec", "limits") or []
        yield _check_defaults(view, ref, next((rule for rule in rules if rule["type"] == "Container"), {}))
        yield _check_maximum(view, ref, rules)
    yield from as_in_file(view, LIMITS_FILE, LIMIT_RANGES)


def _check_defaults(view: View, ref: Ref, rule: Manifest) -> Check:
    """The quota is asked after the LimitRange. When it refuses, the stored rule tells what was filled in."""
    name, expected = f"{ref}: defaults, by a dry run", "a CPU request below the CPU limit"
    hint = "Give the Container rule a defaultRequest.cpu below its default.cpu."
    request, limit = (dig(rule, side, "cpu") for side in ("defaultRequest", "default"))
    fault: Fault = "waiting" if _is_below(request, limit) else "wrong"
    answer = view.dry_run(view.lab_pod(Ref("Pod", "dry-run", ref.namespace)))
    if answer.ok:
        filled = dig(answer.json(), "spec", "containers", 0, "resources")
        request, limit = (dig(filled, side, "cpu") for side in ("requests", "limits"))
    elif "quota" not in answer.message:
        return expect(name, False, expected, answer.message, hint, refusal_fault(answer.message))
    return expect(name, _is_below(request, limit), expected, {"request": request, "limit": limit}, hint, fault)


def _check_maximum(view: View, ref: Ref, rules: list[Manifest]) -> Check:
    four = {"cpu": format_quantity("cpu", TOO_MUCH_CPU)}
    answer = view.dry_run(view.lab_pod(Ref("Pod", "dry-run", ref.namespace), {"requests": four, "limits": four}))
    lowest = min(filter(None, (milli(dig(rule, "max", "cpu")) for rule in rules)), default=None)
    maximum = f"max.cpu is {format_quantity('cpu', lowest)}" if lowest else "there is no max.cpu"
    return expect(
        f"{ref}: max, by a dry run",
        not answer.ok and "maximum cpu usage" in answer.message,
        "a 4-core container is refused, naming the maximum",
        f"{maximum}; {'admitted' if answer.ok else answer.message}",
        "A container may use exactly max.cpu, so it must be below 4.",
        "waiting" if lowest and lowest < TOO_MUCH_CPU else "wrong",
    )


def refusal_fault(message: str) -> Fault:
    """A new namespace refuses pods until its ServiceAccount is there and its quota has been counted."""
    return "waiting" if "serviceaccount" in message or "status unknown for quota" in message else "wrong"


def _is_below(request: object, limit: object) -> bool:
    return 0 < (milli(request) or 0) < (milli(limit) or 0)


def _allocatable(view: View) -> int:
    if not (total := sum(node.allocatable.get("cpu", 0) for node in view.nodes)):
        raise unmet("allocatable CPU", "more than 0", 0, "A lab needs a node that has CPU.")
    return total


def _promised(view: View) -> int:
    return sum(_quota_cpu(view, ref) for ref in QUOTAS)


def _quota_cpu(view: View, ref: Ref) -> int:
    hard = dig(view.need(ref), "spec", "hard")
    if (cpu := milli(dig(hard, "requests.cpu"))) is None:
        raise unmet(f"{ref}: requests.cpu", "a limit on requests.cpu", hard, "Put requests.cpu under spec.hard.")
    return cpu


def _cores(cpu: int | Decimal) -> str:
    return f"{(Decimal(cpu) / 1000).normalize():f}"
