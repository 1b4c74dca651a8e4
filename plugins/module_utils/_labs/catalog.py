"""The labs by name. Only the one that is asked for is imported."""

from __future__ import annotations

from .lab import Lab

LAB_NAMES = ("ops", "capacity", "resources", "scaling")


def lab_named(name: str) -> Lab:
    match name:
        case "ops":
            from .ops.steps import LAB
        case "capacity":
            from .capacity.steps import LAB
        case "resources":
            from .resources.steps import LAB
        case _:
            from .scaling.steps import LAB
    return LAB
