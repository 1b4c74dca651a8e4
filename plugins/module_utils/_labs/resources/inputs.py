"""The learner's input files: what each must say."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..checks import Check, equal, expect, same_amounts
from ..lab import Checks, Seen
from ..objects import cpu_and_memory, sized
from ..view import View
from .control import SETUP_FILE

OVERSIZED, FIT, POLICY, QUOTA = "oversized-resources.json", "fit-resources.json", "defaults-policy.json", "quota.json"
INCREASE, LOWER, RECOVER = "increase.json", "lower.json", "recover.json"

FITTING = sized(("50m", "32Mi"), ("200m", "64Mi"))
DEFAULTED = sized(("100m", "32Mi"), ("200m", "64Mi"))
HARD = {"requests.cpu": "200m", "requests.memory": "128Mi", "limits.cpu": "1", "limits.memory": "256Mi", "pods": "4"}


def _oversized(view: View) -> Seen:
    cpu = f"{view.evidence(SETUP_FILE)['node']['allocatable_cpu_m'] + 1000}m"
    return {"requests": cpu_and_memory(cpu, "32Mi"), "limits": cpu_and_memory(cpu, "64Mi")}


RIGHT: dict[str, Callable[[View], Seen]] = {
    OVERSIZED: _oversized,
    FIT: lambda _: FITTING,
    POLICY: lambda _: {"type": "Container", "defaultRequest": DEFAULTED["requests"], "default": DEFAULTED["limits"]},
    QUOTA: lambda _: HARD,
    INCREASE: lambda _: {"requests.cpu": "300m"},
    LOWER: lambda _: {"requests.cpu": "100m"},
    RECOVER: lambda _: {"remove": "extra", "requests.cpu": "200m", "replacement": FITTING},
}
_ONLY_STRINGS = (OVERSIZED, QUOTA)


def check(file: str) -> Checks:
    return lambda view: _compare(f"{file}: ", RIGHT[file](view), view.json(file), file in _ONLY_STRINGS)


def _compare(where: str, wanted: Seen, given: Seen, only_strings: bool) -> Iterator[Check]:
    yield equal(f"{where.rstrip('. ')} keys", sorted(wanted), sorted(given), "Use exactly these keys.")
    for key in filter(given.__contains__, wanted):
        value = given[key]
        if isinstance(wanted[key], dict) and isinstance(value, dict):
            yield from _compare(f"{where}{key}.", wanted[key], value, only_strings)
        elif only_strings and isinstance(wanted[key], str) and not isinstance(value, str):
            yield expect(f"{where}{key}", False, f'the string "{wanted[key]}"', value, "Put the value in quotes.")
        else:
            yield same_amounts(
                f"{where}{key}", wanted[key], value, "Correct the file and submit again. 1 core is 1000m."
            )
