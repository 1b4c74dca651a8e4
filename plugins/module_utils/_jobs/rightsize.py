"""Right-sizing: the answer, its text, and its patch files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._io.documents import dump_yaml
from .._io.files import write_atomic
from .._model.autoscalers import HorizontalPodAutoscaler
from .._model.cluster import Cluster
from .._model.kinds import ENGINE_KINDS, Kinds
from .._model.libraries import Record
from .._model.nodes import Node
from .._model.pods import Pod
from .._model.quantity import approximately
from .._model.resources import Amount
from .._model.text import counted, printable, some, table
from .._model.usage import DAY, History, NoUsageError
from .._rules.sizing.recommend import Recommendation, recommend, worth

RIGHTSIZE_KINDS: Kinds = (*ENGINE_KINDS, HorizontalPodAutoscaler)
_SHOWN = 25
_STALE_DAYS = 7


class Rightsizing(Record, frozen=True):
    changed: bool
    recommendations: list[Recommendation]
    summary: dict[str, int]
    saving: Amount
    patches: list[Path]
    gaps: list[str]
    lines: list[str]


def answer_rightsize(
    history: History, cluster: Cluster | None, patch_dir: Path | None = None, *, check_mode: bool = False
) -> Rightsizing:
    if not history.has_use:
        raise NoUsageError(history.gaps[0])
    advice = recommend(history, cluster)
    found = advice.recommendations
    files = {patch_dir / _file_name(patch): dump_yaml(patch) for patch in advice.patches} if patch_dir else {}
    written = [write_atomic(path, text, check_mode=check_mode) for path, text in files.items()]
    savings = [one.saving for one in found if one.saving and not one.blocked_by]
    saving = {key: sum(one[key] for one in savings) for key in ("cpu_m", "memory_bytes")}
    summary = dict(sorted(Counter(one.verdict for one in found).items()))
    gaps = [*history.gaps, *_gaps(history, cluster)]
    lines = [
        f"{counted(len(found), 'container')} from {history.source}, {history.period}: "
        + ", ".join(f"{count} {verdict.replace('_', ' ')}" for verdict, count in summary.items()),
        *([f"Net saving of CPU / memory: {_text(saving)}"] if savings else []),
        "",
        *_details(found),
        *([f"Patches: {len(files)} in {patch_dir}"] if patch_dir else []),
        *(f"Gap: {gap}" for gap in gaps),
    ]
    return Rightsizing(any(written), found, summary, saving, list(files), gaps, list(map(printable, lines)))


def _file_name(patch: dict[str, Any]) -> str:
    """Names in a snapshot have met no API server, so they may hold anything."""
    parts = patch["metadata"]["namespace"], patch["kind"].lower(), patch["metadata"]["name"]
    return f"{quote('_'.join(parts), safe='')}.yaml"


def _gaps(history: History, cluster: Cluster | None) -> Iterator[str]:
    if history.coverage < 0.99:
        yield f"There is data for {history.coverage:.0%} of the period."
    if cluster is None:
        unknown = "" if history.last_requests else " Current requests and OOM kills are unknown."
        yield (
            f"No cluster was read, so nothing was checked or patched.{unknown} "
            "Set kubeconfig or snapshot; the ambient kubeconfig is not read."
        )
        return
    if (age := int(cluster.taken_at.timestamp()) // DAY - max(history.covered)) > _STALE_DAYS:
        yield f"The last sample is {age} days older than the reading of the cluster, so use may have changed."
    for gap in cluster.gaps:
        if gap.cause != "absent" or gap.kind in (Node.kind, Pod.kind):
            yield f"The checks lack {gap.kind} objects: {gap.detail}"
    measured = {container.namespace for container in history.containers}
    if unmeasured := sorted({pod.namespace for pod in cluster.pods if pod.holds_room} - measured):
        yield f"There is no usage for {counted(len(unmeasured), 'namespace')} with pods: {some(unmeasured)}."


def _details(found: Sequence[Recommendation]) -> Iterator[str]:
    """What is too low comes first, since it can fail."""
    urgency = ("too_low", "too_high", "sized", "thin_data")
    listed = [one for one in found if one.verdict in urgency]
    listed.sort(key=lambda one: (urgency.index(one.verdict), -abs(worth(one.saving))))
    rows = [
        (
            one.tenant,
            f"{one.namespace}/{one.workload}/{one.container}",
            _text(one.current),
            _text({"cpu_m": one.cpu_m, "memory_bytes": one.memory_bytes}),
            _text(one.saving),
        )
        for one in listed[:_SHOWN]
    ]
    header, *body = table(("TENANT", "CONTAINER", "CPU / MEMORY", "RECOMMENDED", "SAVING"), rows)
    if body:
        yield header
    for one, line in zip(listed, body, strict=False):
        yield line
        yield from (f"    {text}" for text in (one.reason, *one.notes))
    if len(listed) > _SHOWN:
        yield f"{len(listed) - _SHOWN} more are in `recommendations`."


def _text(amount: dict[str, Any] | None) -> str:
    cpu, memory = (amount["cpu_m"], amount["memory_bytes"]) if amount else (None, None)
    parts = (
        "-" if cpu is None else approximately("cpu", cpu),
        "-" if memory is None else approximately("memory", memory * 1000),
    )
    return "-" if parts == ("-", "-") else " / ".join(parts)
