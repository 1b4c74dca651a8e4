"""Whole cents that add up."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import TypeVar

Key = TypeVar("Key")


def apportion(cents: int, weights: Mapping[Key, float]) -> dict[Key, int]:
    """Each gets its share rounded down; the cents that are left go to the largest remainders, the first on a tie."""
    whole = sum(map(Fraction, weights.values()))
    if not whole:
        return dict.fromkeys(weights, 0)
    shares = {key: divmod(cents * Fraction(weight) / whole, 1) for key, weight in weights.items()}
    left = cents - sum(floor for floor, _ in shares.values())
    lucky = set(sorted(shares, key=lambda key: -shares[key][1])[:left])
    return {key: floor + (key in lucky) for key, (floor, _) in shares.items()}


def money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)
