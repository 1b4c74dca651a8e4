"""The most overcommit that a change may lead to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from ..._model.quantity import approximately
from ..._model.resources import is_extended
from ..._model.text import some
from ..capacity.promises import MAIN_RESOURCES, Overcommit
from .entry import Entry


def read_ceiling(value: Any) -> dict[str, Fraction]:
    """One ratio for CPU and memory, or a ratio for each resource."""
    entry = Entry(value, "max_overcommit")
    if not isinstance(value, dict):
        return dict.fromkeys(MAIN_RESOURCES, _ratio(entry)) if value not in (None, "") else {}
    known = [*MAIN_RESOURCES, "ephemeral-storage", *filter(is_extended, value)]
    return {name: _ratio(one) for name, one in entry.mapping(known).items()}


def _ratio(entry: Entry) -> Fraction:
    text = str(entry.value)
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]{1,20})?", text) or not Fraction(text):
        entry.expected("a ratio above 0, such as 1.25")
    return Fraction(text)


def breaches(ceiling: Mapping[str, Fraction], before: Overcommit, after: Overcommit) -> Iterator[str]:
    """A change that makes nothing worse passes, or nobody could work their way back under the ceiling."""
    for name, most in ceiling.items():
        promised, allocatable = after.promised.get(name, 0), after.allocatable.get(name, 0)
        if promised > most * allocatable and promised > before.promised.get(name, 0):
            ratio = f", an overcommit of {promised / allocatable:.3f}" if allocatable else ""
            yield (
                f"Quotas would promise {approximately(name, promised)} {name} of {approximately(name, allocatable)} "
                f"allocatable{ratio}; max_overcommit is {float(most):g}."
            )
        if opened := sorted(set(after.unbounded_in(name)).difference(before.unbounded_in(name))):
            yield f"No quota would bound {name} in {some(opened)}, so max_overcommit could not hold."
