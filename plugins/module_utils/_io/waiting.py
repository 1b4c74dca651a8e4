"""The one polling loop."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from .._model.errors import HeadroomError

T = TypeVar("T")


class DeadlineError(HeadroomError):
    """What was awaited did not happen in time."""


def wait_for(probe: Callable[[], T | None], *, timeout: float, what: str | Callable[[], str]) -> T:
    """Call `probe` until its answer is truthy and return that. A callable `what` can tell what was last seen."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while not (answer := probe()):
        if time.monotonic() >= deadline:
            raise DeadlineError(f"Waited {timeout:g} s for {what() if callable(what) else what}.")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.3)
    return answer
