"""Reading users' files within a size limit, and writing ours atomically."""

from __future__ import annotations

import os
import stat
import uuid
from pathlib import Path

from .._model.errors import HeadroomError, InputError

MIB = 1024 * 1024


def read_bytes(path: Path, *, limit: int = 16 * MIB) -> bytes:
    try:
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{path} has {size / MIB:,.1f} MiB; the limit for this file is {limit / MIB:,g} MiB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def decode_text(content: bytes, source: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error


def read_text(path: Path, *, limit: int = 16 * MIB) -> str:
    return decode_text(read_bytes(path, limit=limit), path)


def write_atomic(path: Path, content: str | bytes, *, mode: int | None = None, check_mode: bool = False) -> bool:
    """Replace the file whole or not at all, and say whether its content differed.

    Without `mode`, an existing file keeps its permissions and a new one follows the umask.
    """
    data = content.encode() if isinstance(content, str) else content
    target = path.resolve()
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        if target.exists():
            before = target.stat()
            if not stat.S_ISREG(before.st_mode):
                raise InputError(f"Cannot write {path}: it is not a regular file.")
            if before.st_size == len(data) and target.read_bytes() == data:
                return False
            mode = mode or stat.S_IMODE(before.st_mode)
        if not check_mode:
            target.parent.mkdir(parents=True, exist_ok=True)
            _write_then_rename(partial, target, data, mode)
    except OSError as error:
        raise HeadroomError(f"Cannot write {path}: {error.strerror}.") from error
    return True


def _write_then_rename(partial: Path, target: Path, data: bytes, mode: int | None) -> None:
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode or 0o666)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
