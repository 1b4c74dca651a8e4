"""Durations as Go writes them, which is how Kubernetes objects hold them."""

from __future__ import annotations

import functools
import re
from datetime import timedelta

from .errors import InputError

_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,12})?)(ns|us|µs|ms|s|m|h)")


@functools.lru_cache(maxsize=4096)
def go_duration(text: str) -> timedelta:
    parts = _PART.findall(text)
    if text not in ("", "0") and (len(parts) > len(_SECONDS) or "".join(map("".join, parts)) != text):
        raise InputError(f"{text[:40]!r} is not a duration; write it like 30s, 10m or 1h30m.")
    return timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in parts))
