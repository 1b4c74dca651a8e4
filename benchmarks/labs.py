"""The labs' timing goals, each beside an empty playbook."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import binaries, lifecycle
from harness import playbook, print_table, tasks_playbook, timed

Row = tuple[str, float, str]


def measure(lab: str, folder: Path) -> Iterator[Row]:
    def seconds(*arguments: str, runs: int, mode: str = "solve") -> float:
        places = {"lab_dir": folder / "evidence", "sandbox_dir": folder / "sandbox"}
        return timed(playbook(f"headroom.k8s.lab_{lab}", *arguments, lab_mode=mode, **places), runs=runs).seconds

    if lab == "ops":
        yield "ops: the whole lab, from no sandbox", seconds(runs=1), "40 s"
        yield "ops: the whole lab again", seconds(runs=1), ""
        yield "ops: `--tags triage`, warm", seconds("--tags", "triage", runs=5), "6 times, 5 s"
    else:
        yield f"{lab}: prepare step 8, from no sandbox", seconds("--tags", "step8", runs=1, mode="prepare"), "30 s"
        yield f"{lab}: solve step 8", seconds("--tags", "step8", runs=1), ""
    yield f"{lab}: grade every step", seconds(runs=3, mode="grade"), "5 s"


def main() -> None:
    binaries.install()
    with tempfile.TemporaryDirectory() as scratch:
        empty = timed(tasks_playbook(Path(scratch), []), runs=5).seconds
        rows: list[Row] = [("An empty playbook", empty, "")]
        for lab in ("ops", "capacity", "resources"):
            try:
                rows += measure(lab, Path(scratch, lab))
            finally:
                lifecycle.remove(Path(scratch, lab, "sandbox"))
    print_table(
        ("Run", "Time", "Times an empty playbook", "Goal"),
        ((name, f"{seconds:.2f} s", f"{seconds / empty:.1f}", goal) for name, seconds, goal in rows),
    )


if __name__ == "__main__":
    main()
