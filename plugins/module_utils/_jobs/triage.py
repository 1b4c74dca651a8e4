"""triage_info's work: the findings, with throttling where kubelets can be asked, and the JSON file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._io.api import Api
from .._io.cfs import read_throttling
from .._io.files import write_atomic
from .._model.cluster import Cluster
from .._model.errors import InputError
from .._model.libraries import msgspec
from .._rules.triage.screen import triage_lines
from .._rules.triage.throttling import Throttling, nodes_to_ask
from .._rules.triage.triage import Scope, triage

FORMAT = 1


def destination(dest: Path | None, snapshot: Path | None) -> Path | None:
    if dest and snapshot and dest.resolve() == snapshot.resolve():
        raise InputError(f"The findings would overwrite {snapshot}, which they are read from. Name another `dest`.")
    return dest


def measure_throttling(
    connect: Callable[[], Api], cluster: Cluster, scope: Scope, kubelets: int, window: int
) -> Throttling | None:
    nodes = nodes_to_ask(cluster, scope.tenant, scope.namespace) if kubelets > 0 else []
    return read_throttling(connect(), nodes, kubelets, max(window, 0)) if nodes else None


def answer_triage(
    cluster: Cluster, scope: Scope, throttling: Throttling | None, dest: Path | None, *, check_mode: bool
) -> dict[str, Any]:
    found = triage(cluster, scope, throttling)
    answer = msgspec.structs.asdict(found)
    lines = triage_lines(found)
    if dest is None:
        return {**answer, "lines": lines}
    content = msgspec.json.format(msgspec.json.encode({"format": FORMAT, **answer})) + b"\n"
    changed = write_atomic(dest, content, check_mode=check_mode)
    return {**answer, "changed": changed, "dest": dest, "lines": [*lines, f"JSON: {dest}"]}
