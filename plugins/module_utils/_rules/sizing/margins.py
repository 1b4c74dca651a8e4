"""Move margin between containers, to where it buys the most safety.

Falling short is as bad for a small container as for a large one, but a tenth more costs far less. So one price of
risk is found for all of them, and each takes margin for as long as it is worth that price.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

_PRICE_RANGE = 1e9  # either way from the mean level
_HALVINGS = 20
_GAIN_SAVED = 0.6


class Outlook(NamedTuple):
    """A level, and the risk of use above it. At `factor` times the level, that is risk / factor ** steepness."""

    level: float
    risk: float
    steepness: float
    least: float  # the bounds of the factor
    most: float
    pods: float
    caution: float = 1  # how many times a cut has to be worth the risk that it adds

    def factor(self, price: float) -> float:
        if not self.level:
            return 1
        worth = price * self.risk * self.steepness / self.level
        best = math.pow(worth if worth > 1 else min(1, worth * self.caution), 1 / (self.steepness + 1))
        return min(self.most, max(self.least, best))


def within_budget(outlooks: Sequence[Outlook], budget: float) -> list[float]:
    """The safest levels whose sum over all pods is the budget, as far as their bounds allow."""
    return _levels(outlooks, _price(outlooks, lambda price: _reserved(outlooks, price) > budget))


def cheaper_and_safer(outlooks: Sequence[Outlook]) -> list[float]:
    """Between the least risk for the same sum and the least sum for the same risk."""
    reserved, risk = sum(one.pods * one.level for one in outlooks), sum(one.pods * one.risk for one in outlooks)
    same_risk = _price(outlooks, lambda price: _risk(outlooks, price) <= risk)
    return within_budget(outlooks, reserved - _GAIN_SAVED * (reserved - _reserved(outlooks, same_risk)))


def _levels(outlooks: Sequence[Outlook], price: float) -> list[float]:
    return [one.level * one.factor(price) for one in outlooks]


def _reserved(outlooks: Sequence[Outlook], price: float) -> float:
    return sum(one.pods * one.level * one.factor(price) for one in outlooks)


def _risk(outlooks: Sequence[Outlook], price: float) -> float:
    return sum(one.pods * one.risk / math.pow(one.factor(price), one.steepness) for one in outlooks)


def _price(outlooks: Sequence[Outlook], too_high: Callable[[float], bool]) -> float:
    scale = sum(one.level for one in outlooks) / max(1, len(outlooks))
    low, high = scale / _PRICE_RANGE, scale * _PRICE_RANGE
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if too_high(middle) else (middle, high)
    return low
