"""Kubernetes quantities, held as integer thousandths: the precision that the API server stores."""

from __future__ import annotations

import functools
import re
from decimal import Decimal

from .errors import InputError

Quantity = str | int | float

_POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_POWERS_OF_TWO = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
_GRAMMAR = re.compile(
    r"(?P<sign>[+-]?)(?P<whole>[0-9]{0,100})(?:\.(?P<fraction>[0-9]{0,100}))?"
    r"(?:(?P<binary>[KMGTPE]i)|[eE](?P<exponent>[+-]?[0-9]{1,3})|(?P<decimal>[numkMGTPE]?))"
)
_LARGEST_BINARY = (2**63 - 1) * 10**9


class QuantityError(InputError):
    """Text that the API server refuses as a quantity."""


@functools.lru_cache(maxsize=65536, typed=True)
def to_milli(quantity: Quantity) -> int:
    """'1.5' is 1500 and '1Ki' is 1024000. What is finer than a thousandth rounds away from zero."""
    nano = to_nano(quantity)
    return ceil_div(nano, 10**6) if nano >= 0 else nano // 10**6


def to_nano(quantity: Quantity) -> int:
    """The precision that the API server reads, before it rounds."""
    text = str(quantity).strip()
    match = _GRAMMAR.fullmatch(text)
    if not text or not match:
        raise QuantityError(f"{text[:40]!r} is not a quantity; write it like 500m, 1.5, 128Mi or 1e3")
    fraction = match["fraction"] or ""
    digits = int(match["whole"] + fraction or "0") << _POWERS_OF_TWO.get(match["binary"], 0)
    power = 9 - len(fraction) + int(match["exponent"] or _POWERS_OF_TEN[match["decimal"] or ""])
    nano: int = digits * 10**power if power >= 0 else ceil_div(digits, 10**-power)
    if match["binary"]:
        nano = min(nano, _LARGEST_BINARY)
    return -nano if match["sign"] == "-" else nano


def ceil_div(numerator: int, denominator: int) -> int:
    return -(-numerator // denominator)


def to_units(milli: int) -> int:
    """Whole bytes, devices or objects, rounded up."""
    return ceil_div(milli, 1000)


def counts_bytes(resource: str) -> bool:
    return resource.endswith(("memory", "storage")) or "hugepages-" in resource


def format_quantity(resource: str, milli: int) -> str:
    """An exact quantity that the API server accepts: 1500m, 2, 512Mi."""
    if milli % 1000:
        return f"{milli}m"
    units = milli // 1000
    if units and counts_bytes(resource):
        factors = {suffix: 2**power for suffix, power in _POWERS_OF_TWO.items()}
        factors |= {suffix: 10**power for suffix, power in _POWERS_OF_TEN.items() if power > 0}
        for suffix, factor in sorted(factors.items(), key=lambda item: -item[1]):
            if units % factor == 0:
                return f"{units // factor}{suffix}"
    return str(units)


def approximately(resource: str, milli: int) -> str:
    """A quantity to read at a glance: 1.5Gi, 12.25, 250m."""
    if counts_bytes(resource):
        for suffix, power in reversed(_POWERS_OF_TWO.items()):
            if abs(milli) >= 1000 << power:
                return f"{round(Decimal(milli) / (1000 << power), 1).normalize():f}{suffix}"
    return f"{milli}m" if 0 < abs(milli) < 1000 else f"{(Decimal(milli) / 1000).normalize():f}"
