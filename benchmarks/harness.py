"""Timing whole processes, as a user would wait for them, and printing the table."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
sys.path.insert(0, str(ROOT / "tests"))  # for support.cluster, which starts sandboxes


class Timing(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def timed(command: Sequence[object], *, runs: int = 3, cwd: Path | None = None, ok: Sequence[int] = (0,)) -> Timing:
    """The median time and the highest peak. A command that fails stops the benchmark."""
    timings = [_once([str(part) for part in command], cwd, ok) for _ in range(runs)]
    return Timing(statistics.median(one.seconds for one in timings), max(one.peak_mb for one in timings))


def fastest(commands: Sequence[Sequence[object]], *, rounds: int, cwd: Path) -> list[Timing]:
    """Each command's best run. They take turns, so that their differences hold even when the machine drifts."""
    timings = [[timed(command, runs=1, cwd=cwd) for command in commands] for _ in range(rounds)]
    return [min(own) for own in zip(*timings, strict=True)]


def _once(command: list[str], cwd: Path | None, ok: Sequence[int]) -> Timing:
    environment = {**os.environ, "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"), "PATH": f"{BIN}:{os.environ['PATH']}"}
    # A child's peak starts at its parent's size, so a small process in between takes the measure.
    measure = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.call(sys.argv[2:]); seconds = time.perf_counter() - start;"
        "open(sys.argv[1], 'w').write(f'{code} {seconds} {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss}')"
    )
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as figures:
        wrapped = [sys.executable, "-Sc", measure, figures.name, *command]
        subprocess.run(
            wrapped, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=True
        )
        code, seconds, peak_kb = figures.read().split()
        if int(code) not in ok:
            output.seek(max(0, output.tell() - 3000))
            sys.exit(f"{command} exited with {code}:\n{output.read().decode(errors='replace')}")
    return Timing(float(seconds), int(peak_kb) / 1024)


def playbook(name: object, *arguments: object, **variables: Any) -> list[object]:
    return [BIN / "ansible-playbook", name, *arguments, "--extra-vars", json.dumps(variables, default=str)]


def tasks_playbook(folder: Path, tasks: Sequence[Mapping[str, Any]]) -> list[object]:
    """The command for a playbook of these tasks on localhost. No tasks: Ansible's own start-up."""
    path = folder / f"tasks-{time.monotonic_ns()}.yml"
    path.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], default=str))
    return playbook(path)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header)):
        print(f"| {' | '.join(row)} |")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
