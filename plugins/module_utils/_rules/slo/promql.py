"""Strings and durations as Prometheus writes them."""

from __future__ import annotations

import json
import re

LABEL_NAME = "[a-zA-Z_][a-zA-Z0-9_]*"
METRIC_NAME = "[a-zA-Z_:][a-zA-Z0-9_:]*"

_UNIT_SECONDS = {"y": 31_536_000, "w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART = r"(\d{1,12})(ms|[ywdhms])"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def seconds_of(duration: object) -> float | None:
    """None unless it is a duration such as `1h30m`."""
    if not re.fullmatch(f"0|(?:{_PART})+", str(duration)):
        return None
    return sum(int(number) * _UNIT_SECONDS[unit] for number, unit in re.findall(_PART, str(duration)))


def duration(minutes: int) -> str:
    for unit, size in (("d", 1440), ("h", 60)):
        if minutes and minutes % size == 0:
            return f"{minutes // size}{unit}"
    return f"{minutes}m"
