"""The grade: checks, a table for people, and JUnit for instructors."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .._io.files import write_atomic
from .._model.errors import InputError
from .._model.libraries import Record
from .._model.text import table
from .checks import Check, explain, gather, status_of, worth_waiting
from .judging import lack_of, step_checks
from .lab import Step
from .stepping import all_facts, settle
from .view import View

PATIENCE_SECONDS = 10
VIRTUAL = "The nodes are virtual: Running proves placement, not that a process ran."


class Graded(Record, frozen=True):
    step: str
    name: str
    status: str
    expected: str
    observed: str
    hint: str


def grade(view: View, tags: Sequence[str], junit: Path | None, *, check_mode: bool) -> dict[str, Any]:
    steps = view.lab.chosen(tags)
    if junit and junit.resolve().is_relative_to(view.folder.path.resolve()):
        raise InputError(f"The JUnit report must go outside lab_dir, which grading never changes: {junit}.")
    lacks = {step.name: lack_of(view, step) for step in steps}
    checks = _judge(view, steps, lacks)
    results = {name: "skipped" if lacks[name] else _result(found) for name, found in checks.items()}
    graded = [row for name in checks for row in _rows(name, checks[name], lacks[name])]
    outcomes = list(results.values())
    summary = f"{outcomes.count('pass')} of {len(steps)} steps passed"
    summary += f", {outcomes.count('skipped')} skipped." if "skipped" in outcomes else "."
    return {
        "changed": bool(junit and write_atomic(junit, _junit(view.lab.name, graded), check_mode=check_mode)),
        "passed": "pass" in outcomes and "fail" not in outcomes,
        "complete": "skipped" not in outcomes,
        "checks": graded,
        "steps": results,
        "summary": summary,
        "lines": [*_table(view, steps, results), *_details(view, steps, checks, lacks), "", summary],
        "ansible_facts": all_facts(view),
    }


def _judge(view: View, steps: Sequence[Step], lacks: dict[str, str | None]) -> dict[str, list[Check]]:
    """A grade straight after kubectl must not fail a step that the controllers are about to complete."""

    def judged(now: View) -> dict[str, list[Check]]:
        return {step.name: [] if lacks[step.name] else step_checks(now, step) for step in steps}

    checks = judged(view)
    moving = [step for step in steps if worth_waiting(checks[step.name]) and worth_waiting(gather(step.check, view))]
    if not moving:
        return checks
    settle(lambda: [check for step in moving for check in gather(step.check, view.again())], PATIENCE_SECONDS)
    return judged(view.again())


def _result(checks: Sequence[Check]) -> str:
    return "pass" if status_of(checks) == "pass" else "fail"


def _rows(step: str, checks: Sequence[Check], lack: str | None) -> list[Graded]:
    if lack:
        return [Graded(step, "the cluster can run this step", "skipped", "a cluster that can", lack, _OTHER_CLUSTER)]
    return [Graded(step, check.name, _result([check]), check.expected, check.observed, check.hint) for check in checks]


_OTHER_CLUSTER = "Run the step on such a cluster, with lab_kubeconfig and another lab_dir."


def _table(view: View, steps: Sequence[Step], results: dict[str, str]) -> list[str]:
    rows = [
        (view.lab.number(step), step.name, results[step.name], " ".join(filter(view.folder.has, step.files)))
        for step in steps
    ]
    return [f"The {view.lab.name} lab, in {view.folder.path}", "", *table(("#", "STEP", "RESULT", "FILES"), rows)]


def _details(
    view: View, steps: Sequence[Step], checks: dict[str, list[Check]], lacks: dict[str, str | None]
) -> list[str]:
    """A fault that several steps share is told once. Of the steps that are merely not done, only the first is."""
    lines: list[str] = []
    told: set[Check] = set()
    for step in steps:
        failed = [check for check in checks[step.name] if check.fault and check not in told]
        if lacks[step.name]:
            lines += ["", f"{view.lab.label(step)} is skipped: {lacks[step.name]}"]
        elif failed and (not told or status_of(failed) == "wrong"):
            lines += ["", f"{view.lab.label(step)} fails:", *explain(failed)]
            told.update(failed)
    passed = [step for step in steps if not lacks[step.name] and status_of(checks[step.name]) == "pass"]
    caveats = [step.caveat for step in passed if step.caveat] + ([VIRTUAL] if view.runtime == "virtual" else [])
    return [*lines, "", *caveats] if passed and caveats else lines


def _junit(lab: str, graded: Sequence[Graded]) -> bytes:
    def counts(rows: Sequence[Graded]) -> dict[str, str]:
        statuses = [row.status for row in rows]
        totals = {"tests": len(rows), "failures": statuses.count("fail"), "skipped": statuses.count("skipped")}
        return {name: str(total) for name, total in {**totals, "errors": 0}.items()}

    root = Element("testsuites", {"name": lab, **counts(graded)})
    for step in dict.fromkeys(row.step for row in graded):
        rows = [row for row in graded if row.step == step]
        suite = SubElement(root, "testsuite", {"name": f"{lab}.{step}", **counts(rows)})
        for row in rows:
            case = SubElement(suite, "testcase", classname=f"{lab}.{step}", name=row.name)
            if row.status == "skipped":
                SubElement(case, "skipped", message=row.observed)
            elif row.status == "fail":
                SubElement(case, "failure", message=f"expected {row.expected}; observed {row.observed}").text = row.hint
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
