"""Third-party imports that may be missing, so that every plugin file imports with ansible-core alone."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any


class LazyLibrary:
    """Imports on first use. The module's edge turns the ImportError into Ansible's usual message."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(importlib.import_module(self._name), attribute)


if TYPE_CHECKING:
    import msgspec
    from msgspec import Struct, field
else:
    try:
        import msgspec
        from msgspec import Struct, field
    except ImportError:
        msgspec = LazyLibrary("msgspec")

        class Struct:
            def __init_subclass__(cls, **options: Any) -> None:
                pass

            def __init__(self, *values: Any, **named_values: Any) -> None:
                pass

        def field(**options: Any) -> None:
            return None


__all__ = ["LazyLibrary", "Record", "Struct", "field", "msgspec"]


class Record(Struct, frozen=True):
    """An immutable value of ours. A module may return it as it is."""
