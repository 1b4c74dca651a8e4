"""Triage for a person in an incident: one screen, the worst first."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator, Sequence

from ..._model.cluster import Gap
from ..._model.text import counted, printable, some, table
from .findings import Finding, Remedy, Triage

WIDTH = 118
SCREEN_LINES = 42
MOST_ROWS = 12


def triage_lines(triage: Triage) -> list[str]:
    findings = triage.findings
    lines = wrapped(_headline(triage))
    footer = [line for text in (*gap_lines(triage.gaps), *triage.notes) for line in wrapped(text)]
    if not findings:
        return lines + footer
    rows = [
        (number, one.tenant, f"{one.namespace}/{one.kind}/{one.name}", f"{one.ready}/{one.wanted}", one.pods, one.cause)
        for number, one in enumerate(findings[:MOST_ROWS], 1)
    ]
    lines += ["", *table(("#", "TENANT", "WORKLOAD", "READY", "PODS", "CAUSE"), rows), ""]
    explained = 0
    for number, finding in enumerate(findings[:MOST_ROWS], 1):
        told = any(earlier.remedies is finding.remedies for earlier in findings[: number - 1])
        block = list(_explained(number, finding, () if told else finding.remedies))
        if explained and len(lines) + len(block) + len(footer) >= SCREEN_LINES:
            break
        lines += block
        explained += 1
    if explained < len(findings):
        lines.append(f"{len(findings) - explained} more in the JSON; `tenant` narrows this screen.")
    return lines + footer


def wrapped(text: str, lead: str = "") -> list[str]:
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def remedy_lines(remedy: Remedy, lead: str) -> Iterator[str]:
    """With every command or patch."""
    yield from wrapped(remedy.summary, lead)
    for change in remedy.changes:
        yield " " * len(lead) + printable(change.command or f"{change.kind} {change.name}: {json.dumps(change.patch)}")
    for caution in remedy.cautions:
        yield from wrapped(caution, " " * len(lead))


def gap_lines(gaps: Sequence[Gap]) -> Iterator[str]:
    texts = {"unreadable": "Could not read", "partial": "Read in some namespaces only", "absent": "Not in the dump"}
    for cause, text in texts.items():
        if kinds := [gap.kind for gap in gaps if gap.cause == cause]:
            yield f"{text}: {', '.join(kinds)}."


def _headline(triage: Triage) -> str:
    summary = triage.summary
    starting = f" {summary.starting} more starting." if summary.starting else ""
    partial = "" if summary.complete else " Some pods or workloads could not be seen, so this is no all-clear."
    if not summary.findings:
        return f"No findings in {counted(summary.workloads, 'workload')}.{starting.replace(' more', '')}{partial}"
    causes = some((f"{count} {cause}" for cause, count in summary.by_cause.items()), 5)
    counts = (
        f"{counted(summary.findings, 'finding')}, {counted(summary.pods, 'pod')}, {counted(summary.tenants, 'tenant')}"
    )
    return f"{counts}: {causes}.{starting}{partial}"


def _explained(number: int, finding: Finding, remedies: Sequence[Remedy]) -> Iterator[str]:
    yield from wrapped(textwrap.shorten(finding.detail, 3 * WIDTH), f"{number:<2} ")
    for remedy in remedies:
        managers = sorted({change.managed_by for change in remedy.changes if change.managed_by})
        how = f"recover: {remedy.id}" if remedy.applicable else f"in git: {some(managers)}" if managers else "by hand"
        yield from wrapped(f"{remedy.summary} [{how}]", "   Fix: ")
    if finding.owner_changes:
        yield from wrapped(
            " ".join(finding.owner_changes),
            f"   Owner{f' ({printable(finding.contact)})' if finding.contact else ''}: ",
        )
