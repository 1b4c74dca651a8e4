"""A check compares what a step requires with what was seen."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from .._model.errors import HeadroomError, InputError
from .._model.libraries import Record
from .._model.quantity import QuantityError, to_milli
from .._model.text import printable

# `missing` work may be filled in by the lab, `waiting` may come right by itself, and `wrong` needs a person.
Fault = Literal["wrong", "missing", "waiting"]
Status = Literal["pass", "wrong", "missing", "skipped"]

LONGEST_TEXT = 600
LONGEST_TYPED_VALUE = 80


class Check(Record, frozen=True):
    name: str
    fault: Fault | None
    expected: str
    observed: str
    hint: str


class Unmet(HeadroomError):
    """Something that further checks depend on is not there, or cannot be read."""

    def __init__(self, check: Check) -> None:
        super().__init__("\n".join(explain([check])))
        self.check = check


def expect(name: str, holds: object, expected: object, observed: object, hint: str, fault: Fault = "wrong") -> Check:
    return Check(name, None if holds else fault, shown(expected), shown(observed), hint)


def equal(name: str, expected: object, observed: object, hint: str, fault: Fault = "wrong") -> Check:
    return expect(name, expected == observed, expected, observed, hint, fault)


def same_amounts(name: str, expected: Any, observed: Any, hint: str, fault: Fault = "wrong") -> Check:
    """Quantities, or mappings of them, compared by meaning."""
    return expect(name, meaning(expected) == meaning(observed), expected, observed, hint, fault)


def unmet(name: str, expected: object, observed: object, hint: str, fault: Fault = "wrong") -> Unmet:
    return Unmet(expect(name, False, expected, observed, hint, fault))


def gather(checks: Callable[..., Iterable[Check]] | None, *arguments: Any) -> list[Check]:
    """The checks up to the first unmet precondition, and that one."""
    found: list[Check] = []
    try:
        found.extend(checks(*arguments) if checks else ())
    except Unmet as stop:
        found.append(stop.check)
    except InputError as error:
        found.append(expect("input", False, "valid input", str(error), "Correct it and submit again."))
    return found


def status_of(checks: Iterable[Check]) -> Status:
    faults = {check.fault for check in checks} - {None}
    return "wrong" if "wrong" in faults else "missing" if faults else "pass"


def worth_waiting(checks: Iterable[Check]) -> bool:
    faults = {check.fault for check in checks}
    return "waiting" in faults and "wrong" not in faults


def explain(checks: Iterable[Check]) -> list[str]:
    """Lines for the checks that failed."""
    return [
        line
        for check in checks
        if check.fault
        for line in (
            f"- {check.name}",
            f"    expected: {check.expected}",
            f"    observed: {check.observed}",
            f"    hint:     {check.hint}",
        )
    ]


def milli(value: Any) -> int | None:
    """None for what is not a quantity."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        return to_milli(value) if any(map(str.isdigit, str(value))) else None
    except QuantityError:
        return None


def meaning(value: Any) -> Any:
    """With every quantity in thousandths, so that 0.5 equals 500m."""
    if isinstance(value, Mapping):
        return {key: meaning(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [meaning(item) for item in value]
    amount = milli(value)
    return value if amount is None else ("milli", amount)


def shown(value: object) -> str:
    text = printable(_words(value, nested=False))
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}..."


def _words(value: object, *, nested: bool = True) -> str:
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{_words(key)}: {_words(item)}" for key, item in value.items())
        return f"{{{pairs}}}" if nested else pairs or "none"
    if isinstance(value, list | tuple):
        items = ", ".join(map(_words, value))
        return f"[{items}]" if nested else items or "none"
    if isinstance(value, str) and _hides_something(value):
        return json.dumps(value)
    return "none" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _hides_something(text: str) -> bool:
    """Without quotes and escapes, such a value would look the same as the right one."""
    return len(text) <= LONGEST_TYPED_VALUE and (not text or text != text.strip() or not text.isprintable())
