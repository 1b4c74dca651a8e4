"""The `sandbox` module's work."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from .._model.errors import InputError
from .._model.libraries import msgspec
from . import lifecycle
from .folder import default_dir
from .settings import NodeGroup


def carry_out(
    state: str,
    folder: Path | None,
    *,
    every: bool,
    nodes: list[dict[str, Any]] | None,
    bin_dir: Path | None,
    check_mode: bool,
) -> lifecycle.Sandbox | dict[str, Any]:
    done = "Would stop" if check_mode else "Stopped"
    if every:
        if state != "stopped" or folder:
            raise InputError("sandbox_all goes with sandbox_state=stopped, and without sandbox_dir.")
        stopped = lifecycle.stop_all(check_mode=check_mode)
        lines = [f"{done} the sandbox in {path}." for path in stopped] or ["No sandbox is running."]
        return {"changed": bool(stopped), "stopped": stopped, "lines": lines}
    folder = folder or default_dir()
    if state == "started":
        groups = None if nodes is None else [node_group(options) for options in nodes]
        return lifecycle.start(folder, nodes=groups, bin_dir=bin_dir, check_mode=check_mode)
    if state == "stopped":
        changed = lifecycle.stop(folder, check_mode=check_mode)
        line = f"{done} the sandbox in {folder}." if changed else f"No sandbox is running in {folder}."
    else:
        changed = lifecycle.remove(folder, check_mode=check_mode)
        done = "Would remove" if check_mode else "Removed"
        line = f"{done} the sandbox in {folder}." if changed else f"There is no sandbox in {folder}."
        if changed and not check_mode and folder.exists():
            line += " The folder stays, because it holds files of yours."
    return {"changed": changed, "lines": [line]}


def node_group(options: dict[str, Any]) -> NodeGroup:
    """YAML gives numbers and booleans where Kubernetes wants text."""
    texts = {
        key: {name: _text(value) for name, value in options[key].items()}
        for key in ("labels", "resources")
        if options.get(key)
    }
    given = {key: _text(value) if key == "cpu" else value for key, value in options.items() if value is not None}
    try:
        return msgspec.convert(given | texts, NodeGroup)
    except msgspec.ValidationError as error:
        raise InputError(f"A group of sandbox_nodes is wrong: {error}.") from error


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)
