"""Reading plain documents whose shape nothing has checked."""

from __future__ import annotations

from typing import Any


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path in a person's document, or None where the document has another shape."""
    for key in path:
        if isinstance(key, int):
            value = value[key] if isinstance(value, list) and key < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value
