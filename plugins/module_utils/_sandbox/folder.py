"""A sandbox's folder: the record that marks it as ours, and the user's list of started sandboxes."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path

from .._io.files import read_bytes, write_atomic
from .._io.locations import state_dir
from .._model.errors import InputError
from .._model.libraries import Record, field, msgspec
from .commands import ETCD_SOCKET, PEER_SOCKET
from .settings import NodeGroup, Tuning

RECORD, LOCK = "headroom-sandbox.json", "headroom-sandbox.lock"
FOLDERS = ("agent", "etcd", "logs", "pki", "run")
FILES = ("kubeconfig", ETCD_SOCKET, PEER_SOCKET, RECORD)


class Saved(Record, frozen=True):
    """`nodes` is None until they are first declared. `port` is 0 until the first start."""

    format: int = 1
    port: int = 0
    bin_dir: str | None = None
    tuning: Tuning = field(default_factory=Tuning)
    nodes: dict[str, NodeGroup] | None = None


def default_dir(name: str = "default") -> Path:
    return state_dir() / "sandboxes" / name


def load(folder: Path) -> Saved | None:
    """The record, or None for a missing or empty folder. Any other folder is refused."""
    if not folder.exists():
        return None
    if not folder.is_dir() or folder.stat().st_uid != os.geteuid():
        raise InputError(f"sandbox_dir {folder} is not a folder that belongs to you.")
    entries = {entry.name for entry in folder.iterdir()}
    if RECORD in entries:
        try:
            return msgspec.json.decode(read_bytes(folder / RECORD), type=Saved)
        except msgspec.DecodeError as error:
            raise InputError(f"{folder / RECORD} is damaged: {error}. Replace its content with {{}}.") from error
    if entries and LOCK not in entries:
        raise InputError(f"{folder} is not a sandbox and is not empty, so it was left alone. Check sandbox_dir.")
    return None


def save(folder: Path, saved: Saved) -> None:
    write_atomic(folder / RECORD, msgspec.json.encode(saved), mode=0o600)


def erase(folder: Path) -> None:
    """Remove what the sandbox made. Beside the user's own files the lock stays, to mark the folder as usable."""
    for name in FOLDERS:
        if (folder / name).exists():
            shutil.rmtree(folder / name)
    for name in FILES:
        (folder / name).unlink(missing_ok=True)
    if [entry.name for entry in folder.iterdir()] == [LOCK]:
        (folder / LOCK).unlink()
        folder.rmdir()


def enlist(folder: Path) -> None:
    link = _link(folder)
    link.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not link.is_symlink():
        link.symlink_to(folder)


def delist(folder: Path) -> None:
    _link(folder).unlink(missing_ok=True)


def enlisted() -> list[Path]:
    return sorted(link.readlink() for link in (state_dir() / "started").glob("*"))


def _link(folder: Path) -> Path:
    return state_dir() / "started" / hashlib.sha256(bytes(folder)).hexdigest()[:16]
