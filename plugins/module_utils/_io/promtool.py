"""Running promtool: is a rule file valid, and do its rules behave?"""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from .._model.errors import HeadroomError
from .._model.libraries import Record, msgspec
from .._rules.slo.scenario import Suite, test_document
from .debian import PackageError, find_program

_RULES = "rules.yaml"
_MISMATCH = re.compile(r'# check (\d+)\.(\d+)", time: [^\n]*\n\s*exp:[^\n]*\n\s*got: ?(?:nil|\{\} (\S+))')


class Failure(Record, frozen=True):
    """The first minute at which a scenario goes wrong."""

    scenario: str
    minute: int
    expected: str
    observed: str

    def __str__(self) -> str:
        return f"Scenario '{self.scenario}', minute {self.minute}: {self.observed}; expected: {self.expected}."


class RulesError(HeadroomError):
    """The rules could not be evaluated."""


def find_promtool() -> Path:
    try:
        # Debian 12 ships it with the server; later releases have a package of its own.
        return find_program("promtool", "prometheus", "promtool")
    except PackageError as error:
        raise HeadroomError(
            f"{error} Install it with your package manager (it is in `prometheus` or `promtool`), or take it from"
            " a release at https://prometheus.io/download/, and put it on PATH."
        ) from error


def check_rules(rules: str) -> str | None:
    """What `promtool check rules` objects to in this text, or None."""
    code, output = _run(["check", "rules", _RULES], {_RULES: rules.encode()}, timeout=30)
    return _complaint(output) if code else None


def run_suite(rules: str, suite: Suite, *, timeout: float = 30) -> list[Failure]:
    """One promtool run over all the scenarios. An empty list means that every one passed."""
    files = {_RULES: rules.encode(), "tests.yaml": msgspec.json.encode(test_document(suite, _RULES))}
    code, output = _run(["test", "rules", "tests.yaml"], files, timeout)
    if not code:
        return []
    failures: dict[int, Failure] = {}
    for number, index, value in _MISMATCH.findall(output):
        scenario = suite.scenarios[int(number)]
        check = scenario.checks[int(index)]
        observed = check.describe(float(value) if value else None)
        failures.setdefault(int(number), Failure(scenario.name, check.minute, check.describe(check.expected), observed))
    # An error ends a scenario without a mismatch, which must not count as a pass.
    if errors := [line.strip() for line in output.splitlines() if ", err: " in line]:
        raise RulesError(f"promtool could not evaluate the rules: {errors[0][:600]}")
    if not failures:
        raise RulesError(f"promtool could not run the scenarios: {_complaint(output)}")
    return list(failures.values())


def _complaint(output: str) -> str:
    lines = (line.strip().removeprefix(f"{_RULES}: ") for line in output.splitlines())
    return " ".join(line for line in lines if line and not line.startswith(("Checking", "FAILED", "Unit Test")))[:600]


def _run(arguments: list[str], files: Mapping[str, bytes], timeout: float) -> tuple[int, str]:
    program = find_promtool()
    try:
        with tempfile.TemporaryDirectory(prefix="headroom-rules-") as work:
            for name, content in files.items():
                (Path(work) / name).write_bytes(content)
            done = subprocess.run(
                [program, *arguments],
                cwd=work,
                env={"TMPDIR": work},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=timeout,
                check=False,
            )
    except subprocess.TimeoutExpired as error:
        raise RulesError(f"promtool did not finish within {timeout:g} s.") from error
    except OSError as error:
        raise HeadroomError(f"Cannot run {program}: {error.strerror}.") from error
    return done.returncode, done.stdout.decode(errors="replace")
