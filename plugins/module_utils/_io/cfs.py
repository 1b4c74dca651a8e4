"""CFS counters, from the kubelets' cAdvisor through the API server."""

from __future__ import annotations

import queue
import re
import threading
import time
from collections import Counter
from collections.abc import Sequence

from .._model.errors import HeadroomError
from .._model.nodes import Node
from .._model.text import counted, some
from .._rules.triage.throttling import ContainerKey, Periods, Throttling
from .api import Api, path_of
from .transport import ApiError

READERS = 10
SECONDS_A_ROUND = 3.0
_SAMPLE = re.compile(rb"^container_cpu_cfs_(throttled_)?periods_total\{(.*)\} (\S+)", re.MULTILINE)
_LABEL = re.compile(rb'(\w+)="((?:[^"\\]|\\.)*)"')

Counters = dict[ContainerKey, Periods]


def read_node_counters(api: Api, node_name: str) -> Counters:
    path = f"{path_of(Node, node_name)}/proxy/metrics/cadvisor"
    return parse_counters(api.call("GET", path, headers={"Accept": "text/plain, */*"}).body)


def parse_counters(text: bytes) -> Counters:
    """The series without a container name are of a whole pod."""
    totals: Counter[ContainerKey] = Counter()
    throttled: Counter[ContainerKey] = Counter()
    for is_throttled, labels, value in _SAMPLE.findall(text):
        named = dict(_LABEL.findall(labels))
        key = ContainerKey(*(named.get(name, b"").decode() for name in (b"namespace", b"pod", b"container")))
        if key.container not in ("", "POD"):
            (throttled if is_throttled else totals)[key] += int(float(value))
    return {key: Periods(total, throttled[key]) for key, total in totals.items()}


def read_throttling(api: Api, nodes: Sequence[str], most: int, window: int = 0) -> Throttling:
    """Of the first `most` nodes. A kubelet that is slow, down or forbidden becomes a note, never an error."""
    counters, failures = _read_all(api, nodes[:most])
    if window and counters:
        time.sleep(window)
        later, late_failures = _read_all(api, [node for node in nodes[:most] if node not in failures])
        counters = {key: periods.since(counters.get(key, Periods(0, 0))) for key, periods in later.items()}
        failures |= late_failures
    notes = []
    if failures:
        names = sorted(failures)
        notes.append(f"Throttling was not read on {some(names)}: {failures[names[0]].rstrip('.')}.")
    if len(nodes) > most:
        where = counted(len(nodes), "node")
        notes.append(
            f"Throttling was asked of {most} of {where} with CPU limits; narrow the scope or raise `kubelets`."
        )
    return Throttling(counters, window, tuple(notes))


def _read_all(api: Api, nodes: Sequence[str]) -> tuple[Counters, dict[str, str]]:
    """Daemon threads, since an executor would hold the process until the last dead kubelet had timed out."""
    waiting = list(reversed(nodes))
    answers: queue.SimpleQueue[tuple[str, Counters | HeadroomError]] = queue.SimpleQueue()

    def read() -> None:
        while True:
            try:
                node = waiting.pop()
            except IndexError:
                return
            try:
                answers.put((node, read_node_counters(api, node)))
            except HeadroomError as error:
                answers.put((node, error))

    for _ in range(min(READERS, len(nodes))):
        threading.Thread(target=read, daemon=True).start()
    deadline = time.monotonic() + SECONDS_A_ROUND * max(1, len(nodes) / READERS / 2)
    counters: Counters = {}
    failures = dict.fromkeys(nodes, "no answer in time")
    for _ in nodes:
        try:
            node, answer = answers.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            break
        if not isinstance(answer, HeadroomError):
            counters |= answer
            del failures[node]
        elif isinstance(answer, ApiError) and answer.status == 403:
            failures = dict.fromkeys(failures, "it needs the right to get nodes/proxy")
            break
        else:
            failures[node] = answer.message if isinstance(answer, ApiError) else str(answer)
    waiting.clear()
    return counters, failures
