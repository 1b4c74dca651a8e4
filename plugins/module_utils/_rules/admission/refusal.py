"""How a step of admission says no."""

from __future__ import annotations

from ..._model.libraries import Record


class Refusal(Record, frozen=True):
    cause: str
    message: str
    field: str | None = None


def invalid(field: str, problem: str) -> Refusal:
    return Refusal("invalid", f"{field}: {problem}", field)
