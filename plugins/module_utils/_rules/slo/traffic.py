"""Made-up traffic, and the success ratios and alerts that it must give, in exact arithmetic."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from fractions import Fraction

from ..._model.libraries import Record

# rate() does not extrapolate a counter below zero, which would weigh young series differently.
_HEAD_START = 1_000_000_000


class Counters(Record, frozen=True):
    """The series that one instance increases on a success, and on a failure."""

    on_success: tuple[str, ...]
    on_failure: tuple[str, ...]


class Phase(Record, frozen=True):
    """`good` successes and `bad` failures in each of `steps` steps. `restart` sets the counters to zero first."""

    steps: int
    good: int
    bad: int
    restart: bool = False


class Traffic:
    """What each instance serves. All instances' phases add up to the same length."""

    def __init__(self, *instances: Sequence[Phase], steps: int = 0) -> None:
        self._instances = [
            [(phase.good, phase.bad, phase.restart and not step) for phase in phases for step in range(phase.steps)]
            for phases in instances
        ]
        self.steps = steps or len(self._instances[0])
        by_step = list(zip(*self._instances, strict=True))
        self._good = list(itertools.accumulate(sum(good for good, _, _ in step) for step in by_step))
        self._all = list(itertools.accumulate(sum(good + bad for good, bad, _ in step) for step in by_step))

    def series(self, counters: Sequence[Counters]) -> dict[str, Sequence[float | None]]:
        """A counter that never rises has no series, as with most client libraries."""
        found: dict[str, Sequence[float | None]] = {}
        for served, own in zip(self._instances, counters, strict=False):
            for name in dict.fromkeys(own.on_success + own.on_failure):
                value, values = _HEAD_START, []
                rises = [good * (name in own.on_success) + bad * (name in own.on_failure) for good, bad, _ in served]
                for rise, (_, _, restart) in zip(rises, served, strict=True):
                    value = rise + (0 if restart else value)
                    values.append(value)
                if any(rises):
                    found[name] = values
        return found

    def ratio(self, step: int, window: int) -> Fraction | None:
        """The share of successes between the first and the last sample in the `window` steps before `step`."""
        first, last = max(step - window, 0), step - 1
        if last <= first or not self._all or self._all[last] == self._all[first]:
            return None
        return Fraction(self._good[last] - self._good[first], self._all[last] - self._all[first])

    def is_below(self, step: int, window: int, threshold: Fraction) -> bool:
        ratio = self.ratio(step, window)
        return ratio is not None and ratio < threshold


def firing(condition: Iterable[bool], hold: int) -> list[bool]:
    """For each evaluation, whether the condition has held since `hold` evaluations before it."""
    streaks = itertools.accumulate(condition, lambda streak, met: streak + 1 if met else 0, initial=0)
    return [streak > hold for streak in streaks][1:]
