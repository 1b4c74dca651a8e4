"""The user's own folders, and a lock for work that several processes may begin at once."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def cache_dir() -> Path:
    return _base("XDG_CACHE_HOME", ".cache") / "headroom"


def state_dir() -> Path:
    return _base("XDG_STATE_HOME", ".local/state") / "headroom"


def _base(variable: str, under_home: str) -> Path:
    chosen = Path(os.environ.get(variable, ""))
    return chosen if chosen.is_absolute() else Path.home() / under_home


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold an exclusive lock on `path`, creating it and its private folder. The holder may remove both."""
    while True:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if _is_still_at(path, file.fileno()):
                yield
                return


def _is_still_at(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
