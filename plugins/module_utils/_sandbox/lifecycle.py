"""Start, stop and remove sandboxes. Each call is idempotent, and safe beside another on the same folder."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._io.locations import locked
from .._io.waiting import wait_for
from .._model.errors import HeadroomError
from .._model.libraries import Record, msgspec
from . import access, binaries
from . import folder as folders
from . import nodes as virtual_nodes
from .client import Client
from .control_plane import ControlPlane
from .folder import Saved
from .settings import NodeGroup, Tuning

DEFAULT_NODE_COUNT = 3


class Sandbox(Record, frozen=True):
    """`running` is false only in check mode, for a sandbox that would have to be started."""

    changed: bool
    running: bool
    dir: Path
    kubeconfig: Path
    kubectl: Path
    nodes: tuple[str, ...]
    lines: tuple[str, ...]


def start(
    folder: Path,
    *,
    nodes: Sequence[NodeGroup] | None = None,
    bin_dir: Path | None = None,
    tuning: Tuning | None = None,
    check_mode: bool = False,
) -> Sandbox:
    """Without `nodes`, `bin_dir` or `tuning`, a sandbox keeps those that it has."""
    folder = folder.resolve()
    declared = None if nodes is None else virtual_nodes.by_name(nodes)
    with _reporting(folder):
        saved = folders.load(folder) or Saved()
        wanted = _wanted(saved, declared, bin_dir, tuning)
        running = _runs_as_wanted(folder, saved, wanted)
        if running and saved == wanted and access.leads_to_sandbox(folder, saved.port):
            return _describe(folder, wanted, changed=False)
        binaries.check_available(Path(wanted.bin_dir) if wanted.bin_dir else None)
        if check_mode:
            return _describe(folder, wanted, changed=True, running=running)
        with locked(folder / folders.LOCK):
            saved = folders.load(folder) or Saved()
            wanted = _wanted(saved, declared, bin_dir, tuning)
            return _describe(folder, wanted, changed=_converge(folder, saved, wanted))


def stop(folder: Path, *, check_mode: bool = False) -> bool:
    """End the processes and keep the objects. Says whether any was running."""
    folder = folder.resolve()
    with _reporting(folder):
        if folders.load(folder) is None:
            return False
        if check_mode:
            return bool(ControlPlane(folder).running())
        with locked(folder / folders.LOCK):
            return _halt(folder)


def remove(folder: Path, *, check_mode: bool = False) -> bool:
    folder = folder.resolve()
    with _reporting(folder):
        if folders.load(folder) is None:
            return False
        if not check_mode:
            with locked(folder / folders.LOCK):
                _halt(folder)
                folders.erase(folder)
        return True


def stop_all(*, check_mode: bool = False) -> list[Path]:
    """Stop every sandbox that this user started, wherever its folder is, and return those that were running."""
    stopped = []
    for folder in folders.enlisted():
        if (folder / folders.RECORD).exists() and stop(folder, check_mode=check_mode):
            stopped.append(folder)
        if not check_mode:
            folders.delist(folder)
    return stopped


def _wanted(saved: Saved, nodes: dict[str, NodeGroup] | None, bin_dir: Path | None, tuning: Tuning | None) -> Saved:
    if nodes is None:
        nodes = virtual_nodes.by_name([NodeGroup(count=DEFAULT_NODE_COUNT)]) if saved.nodes is None else saved.nodes
    chosen = str(bin_dir.absolute()) if bin_dir else saved.bin_dir
    return Saved(port=saved.port, bin_dir=chosen, tuning=tuning or saved.tuning, nodes=nodes)


def _runs_as_wanted(folder: Path, saved: Saved, wanted: Saved) -> bool:
    same = bool(saved.port) and (saved.bin_dir, saved.tuning) == (wanted.bin_dir, wanted.tuning)
    return (
        same
        and not (folder / "run" / "starting").exists()
        and ControlPlane(folder).is_healthy(saved.port, saved.tuning)
    )


def _converge(folder: Path, saved: Saved, wanted: Saved) -> bool:
    changed = not _runs_as_wanted(folder, saved, wanted)
    if changed:
        saved = _boot(folder, saved, wanted)
    if not access.leads_to_sandbox(folder, saved.port):
        access.restore(folder, saved.port)
        changed = True
    if saved.nodes != wanted.nodes:
        _declare_nodes(folder, saved, wanted.nodes or {})
        changed = True
    return changed


def _boot(folder: Path, saved: Saved, wanted: Saved) -> Saved:
    folder.chmod(0o700)
    folders.save(folder, saved)
    folders.enlist(folder)
    programs = Path(wanted.bin_dir) if wanted.bin_dir else binaries.install()
    # Until this mark is gone, processes that run may not be ready, or not those that the record describes.
    starting = folder / "run" / "starting"
    starting.parent.mkdir(mode=0o700, exist_ok=True)
    starting.touch()
    port = ControlPlane(folder).start(programs, saved.port, wanted.tuning)
    booted = msgspec.structs.replace(wanted, port=port, nodes=saved.nodes)
    folders.save(folder, booted)
    starting.unlink()
    return booted


def _declare_nodes(folder: Path, saved: Saved, wanted: dict[str, NodeGroup]) -> None:
    """The record follows each node, so that a list refused halfway leaves none unaccounted for."""
    client, present = Client(folder, saved.port), dict(saved.nodes or {})
    try:
        for name, group in wanted.items():
            if present.get(name) != group:
                virtual_nodes.declare(client, name, group)
                present[name] = group
        for name in present.keys() - wanted.keys():
            virtual_nodes.remove(client, name)
            del present[name]
        if saved.tuning.agent:
            wait_for(lambda: not virtual_nodes.unsettled(client, wanted), timeout=120, what="the nodes to be Ready")
    finally:
        if present or not wanted:
            folders.save(folder, msgspec.structs.replace(saved, nodes=present))


def _halt(folder: Path) -> bool:
    control_plane = ControlPlane(folder)
    was_running = bool(control_plane.running())
    control_plane.stop()
    folders.delist(folder)
    return was_running


def _describe(folder: Path, saved: Saved, *, changed: bool, running: bool = True) -> Sandbox:
    kubectl = Path(saved.bin_dir or binaries.cached_bin_dir()) / "kubectl"
    lines = (
        f"The sandbox in {folder} {'is running' if running else 'would be started'}. To use it:",
        f"export KUBECONFIG={shlex.quote(str(folder / 'kubeconfig'))}",
        f"alias kubectl={shlex.quote(shlex.quote(str(kubectl)))}",
    )
    return Sandbox(changed, running, folder, folder / "kubeconfig", kubectl, tuple(saved.nodes or ()), lines)


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HeadroomError(f"Cannot manage the sandbox in {folder}: {error}.") from error
