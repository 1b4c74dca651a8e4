"""Which of a namespace's pods break a new Pod Security level. Only the API server knows, and tells in a dry run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from .._model.cluster import Gap
from .._model.libraries import Record
from .._model.meta import POD_SECURITY_LABEL
from .._rules.tenancy.plan import Change
from .api import MERGE_PATCH, Api, api_path
from .tenancy import WORKERS

KIND = "PodSecurity"
_LABELS = (POD_SECURITY_LABEL, f"{POD_SECURITY_LABEL}-version")
_WARNING = re.compile(r'299 \S+ "((?:[^"\\]|\\.)*)"')
_VIOLATION = re.compile(r"([a-z0-9.-]+)(?: \(and ([0-9]+) other pods?\))?: (.+)")
_UNFINISHED = ("new PodSecurity enforce level only checked", "failed to list pods")


class Violation(Record, frozen=True):
    """The server groups pods by what they break, and names only the first of each group."""

    tenant: str
    namespace: str
    pod: str
    pods: int
    message: str


def ask_pod_security(api: Api, changes: Sequence[Change]) -> tuple[list[Violation], list[Gap]]:
    relabelled = [change for change in changes if change.part == "namespaces" and _changes_level(change)]
    with ThreadPoolExecutor(WORKERS) as workers:
        answers = list(workers.map(lambda change: _ask(api, change), relabelled))
    return [one for found, _ in answers for one in found], [gap for _, gap in answers if gap][:1]


def _changes_level(change: Change) -> bool:
    paths = (("metadata", "labels", label) for label in _LABELS)
    return change.action == "update" and any(change.before.get(path) != change.after.get(path) for path in paths)


def _ask(api: Api, change: Change) -> tuple[list[Violation], Gap | None]:
    labels = {label: change.after.get(("metadata", "labels", label)) for label in _LABELS}
    response = api.request(
        "PATCH",
        api_path("v1", "namespaces", change.name),
        {"metadata": {"labels": labels}},
        query={"dryRun": "All"},
        headers={"Content-Type": MERGE_PATCH},
    )
    if not response.ok:
        return [], Gap(KIND, "unreadable", f"the dry run of namespace {change.name} failed: {response.message}")
    warnings = [re.sub(r"\\(.)", r"\1", text) for text in _WARNING.findall(response.headers.get("Warning", ""))]
    violated = any("violate the new PodSecurity" in text for text in warnings)  # webhooks warn here too
    found = [
        Violation(change.tenant, change.name, match[1], 1 + int(match[2] or 0), match[3])
        for match in map(_VIOLATION.fullmatch, warnings)
        if match and violated
    ]
    cut = next((text for text in warnings if text.startswith(_UNFINISHED)), None)
    return found, Gap(KIND, "unreadable", f"in namespace {change.name}: {cut}.") if cut else None
