"""A load to ask about, in place of the one that is measured."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Literal

from ..._model.errors import InputError
from ..._model.libraries import Record
from ..._model.quantity import QuantityError, to_milli

_RELATIVE = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) *([%x])")
_MOST = 10**24


class Load(Record, frozen=True):
    """`percent` of the requests, a `multiple` of the present reading, or a `total` in thousandths."""

    unit: Literal["percent", "multiple", "total"]
    value: Fraction


def parse_loads(given: Mapping[str, object]) -> dict[str, Load]:
    return {str(metric): _parse(metric, str(value).strip()) for metric, value in given.items()}


def _parse(metric: str, text: str) -> Load:
    if relative := _RELATIVE.fullmatch(text):
        return Load("percent" if relative[2] == "%" else "multiple", Fraction(relative[1]))
    try:
        total = to_milli(text)
    except QuantityError:
        total = -1
    if not re.search("[0-9]", text) or not 0 <= total <= _MOST:
        raise InputError(
            f"The load of {metric} is {text[:40]!r}. Write a percentage of the requests (150%), "
            "a multiple of the present reading (3x), or the total over all pods (2500m, 4Gi, 800)."
        )
    return Load("total", Fraction(total))
