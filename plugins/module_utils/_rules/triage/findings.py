"""What triage answers."""

from __future__ import annotations

from typing import Any, Literal

from ..._model.cluster import Gap
from ..._model.libraries import Record
from ..._model.resources import Amount

Stage = Literal["admission", "scheduling", "runtime"]
Severity = Literal["down", "degraded", "at_risk"]
SEVERITIES: tuple[Severity, ...] = ("down", "degraded", "at_risk")


class Change(Record, frozen=True):
    """A merge patch to one object. `undo` is the patch that restores the values which were read."""

    kind: str
    namespace: str
    name: str
    uid: str
    patch: dict[str, Any]
    undo: dict[str, Any]
    managed_by: str | None
    command: str | None  # None when the patch belongs in git


class NewNodes(Record, frozen=True):
    count: int
    allocatable: Amount
    labels: dict[str, str]
    like: str | None


class QuotaIncrease(Record, frozen=True):
    quota: str
    resource: str
    hard: str
    needed: str
    overcommit_before: float | None
    overcommit_after: float | None


class Remedy(Record, frozen=True):
    """A platform-side change after which, in the model, all of a workload's waiting pods have a node."""

    id: str
    summary: str
    applicable: bool  # whether `recover` may make it
    places: int
    changes: tuple[Change, ...] = ()
    new_nodes: tuple[NewNodes, ...] = ()
    quota_increases: tuple[QuotaIncrease, ...] = ()
    cautions: tuple[str, ...] = ()


class Holder(Record, frozen=True):
    tenant: str
    requested: Amount


class Finding(Record, frozen=True):
    tenant: str
    namespace: str
    kind: str
    name: str
    stage: Stage
    cause: str
    severity: Severity
    pods: int
    required: Amount
    detail: str
    message: str
    wanted: int
    ready: int
    contact: str | None
    selector: dict[str, str]
    pod_names: tuple[str, ...]
    holders: tuple[Holder, ...]
    remedies: tuple[Remedy, ...]
    owner_changes: tuple[str, ...]


class Summary(Record, frozen=True):
    findings: int
    pods: int
    tenants: int
    workloads: int
    starting: int
    by_cause: dict[str, int]
    complete: bool
    all_clear: bool


class Triage(Record, frozen=True):
    summary: Summary
    findings: tuple[Finding, ...]
    gaps: tuple[Gap, ...]
    notes: tuple[str, ...]
