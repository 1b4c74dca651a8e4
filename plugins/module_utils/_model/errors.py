"""The failures that a user can act on. Anything else is a bug and keeps its traceback."""

from __future__ import annotations

from typing import Any


class HeadroomError(Exception):
    """Becomes the module's failure message; `result` adds keys to the failed result."""

    def __init__(self, message: str, **result: Any) -> None:
        super().__init__(message)
        self.result = result


class InputError(HeadroomError):
    """An option or a user's file is wrong."""
