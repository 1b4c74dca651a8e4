"""A request to end the process, put off until the work can stop cleanly."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from .._model.errors import HeadroomError


@contextmanager
def deferred_interrupts() -> Iterator[Callable[[], None]]:
    """Gives a check that raises once a signal has come. No write is cut short, however often the signal is sent."""
    received: list[str] = []

    def check() -> None:
        if received:
            raise HeadroomError(f"It was interrupted by {received[0]}.")

    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():  # no other may set a handler
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                previous = signal.signal(number, lambda got, _: received.append(signal.Signals(got).name))
                restore.callback(signal.signal, number, previous)
        yield check
