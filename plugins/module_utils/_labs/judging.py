"""All the checks of a step: its inputs, its recorded observation, what holds now, and its counted answer."""

from __future__ import annotations

import json
from collections.abc import Iterator

from .._model.libraries import msgspec
from .checks import Check, equal, expect, gather, meaning, shown, status_of
from .lab import Observation, Seen, Sheet, Step
from .typed import number_or_text, parse_pairs
from .view import View


def lack_of(view: View, step: Step) -> str | None:
    return step.lacks(view) if step.lacks else None


def step_checks(view: View, step: Step) -> list[Check]:
    checks = [*input_checks(view, step), *gather(step.check, view)]
    if step.observation:
        checks += recorded_checks(view, step.observation)
    if step.sheet:
        # What a person has counted cannot be compared with a state that is yet to be made.
        countable = status_of(checks) != "missing"
        checks += _fillable(view, [step.sheet.file], gather(_sheet_checks, view, step.sheet, countable))
    return list(dict.fromkeys([*checks, *gather(view.lab.guard, view)]))


def input_checks(view: View, step: Step) -> list[Check]:
    return _fillable(view, list(step.inputs), gather(step.check_inputs, view))


def recorded_checks(view: View, observation: Observation) -> list[Check]:
    def checks() -> Iterator[Check]:
        seen = view.evidence(observation.file)
        yield expect(observation.file, True, "as recorded on this cluster", "as recorded", "")
        yield from observation.judge(seen)

    return gather(checks)


def is_recorded(view: View, step: Step) -> bool:
    """Whether it has good evidence."""
    return step.observation is not None and status_of(recorded_checks(view, step.observation)) == "pass"


def _fillable(view: View, files: list[str], checks: list[Check]) -> list[Check]:
    """A starter, or a stale answer of the lab's own, is work still to do rather than a person's mistake."""
    if status_of(checks) != "wrong" or not all(map(view.folder.is_untouched, files)):
        return checks
    return [msgspec.structs.replace(check, fault="missing") if check.fault else check for check in checks]


def _sheet_checks(view: View, sheet: Sheet, countable: bool) -> Iterator[Check]:
    is_text = sheet.file.endswith(".txt")
    given: Seen = parse_pairs(view.text(sheet.file), sheet.file) if is_text else view.json(sheet.file)
    if not countable:
        return
    counted = sheet.count(view)
    faults = [f"{key} is missing" for key in counted if key not in given]
    faults += [f"{shown(key)} is unknown" for key in given if key not in counted]
    hint = "Use exactly these keys, each once."
    yield expect(f"{sheet.file}: keys", not faults, list(counted), "; ".join(faults) or "the same", hint)
    for key in filter(given.__contains__, counted):
        name, value, typed = f"{sheet.file}: {key}", counted[key], given[key]
        if is_text:
            accepts = sheet.accepts.get(key)
            right = accepts(typed, view) if accepts else _identical(value, number_or_text(typed))
            yield expect(name, right, value, typed, sheet.hint)
        elif type(value) is not type(typed):
            yield equal(
                name, f"{json.dumps(value)}, {_type_of(value)}", f"{json.dumps(typed)}, {_type_of(typed)}", _TYPES
            )
        else:
            right = meaning(value) == meaning(typed) if isinstance(value, dict) else value == typed
            yield expect(name, right, value, typed, sheet.hint)


_TYPES = "In JSON an integer has no quotes and no decimal point, and true and false are not numbers."


def _identical(counted: object, typed: object) -> bool:
    return type(counted) is type(typed) and counted == typed


def _type_of(value: object) -> str:
    names = {
        bool: "a boolean",
        int: "an integer",
        float: "a decimal",
        str: "a string",
        dict: "an object",
        list: "a list",
    }
    return names.get(type(value), "null")
