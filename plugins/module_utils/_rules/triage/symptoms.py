"""What the causes hand to triage, before it is merged into one finding a workload and cause."""

from __future__ import annotations

from ..._model.libraries import Record
from ..._model.pods import Pod
from .findings import Holder, Stage


class Diagnosis(Record, frozen=True):
    """`detail` is our explanation, `message` the cluster's own words, `owner_changes` what only its owner may do."""

    cause: str
    detail: str
    message: str = ""
    owner_changes: tuple[str, ...] = ()
    holders: tuple[Holder, ...] = ()
    quotes: bool = True  # False where the message would only repeat the detail


class Symptom(Record, frozen=True):
    """`count` pods like `pod`. `names` are of those that exist."""

    stage: Stage
    diagnosis: Diagnosis
    pod: Pod
    count: int
    names: tuple[str, ...] = ()


STARTING = Diagnosis("starting", "")  # not well yet, and no incident either
