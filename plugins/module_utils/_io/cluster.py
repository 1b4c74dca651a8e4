"""Read a live cluster into the model, all kinds side by side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from .._model.autoscalers import PodMetrics
from .._model.cluster import Cluster, Gap
from .._model.events import Event
from .._model.meta import TENANT_LABEL, KubeObject, Namespace
from .api import Api
from .transport import ApiError

READERS = 6
# Routine events are most of the list, and explain nothing.
_EVENT_FILTER = ",".join(
    f"reason!={reason}"
    for reason in ("Scheduled", "Pulled", "Created", "Started", "Killing", "SuccessfulCreate", "SuccessfulDelete")
)


def read_cluster(
    api: Api,
    kinds: Iterable[type[KubeObject]],
    *,
    namespaces: Sequence[str] = (),
    tenant_label: str = TENANT_LABEL,
) -> Cluster:
    """A forbidden kind becomes a gap; any other failure is an error.

    What may not be listed across the cluster is read in `namespaces`, or in the kubeconfig context's.
    """
    taken_at = _server_time(api)
    wanted = list(dict.fromkeys(kinds))
    with ThreadPoolExecutor(READERS) as readers:
        try:
            readings = list(readers.map(lambda kind: _read_kind(api, kind, namespaces), wanted))
        finally:
            readers.shutdown(cancel_futures=True)
    objects = {kind: items for kind, (items, _) in zip(wanted, readings, strict=True)}
    return Cluster(objects, taken_at=taken_at, gaps=[gap for _, gap in readings if gap], tenant_label=tenant_label)


def _server_time(api: Api) -> datetime:
    """Ages are measured by the cluster's clock. Asking first also makes a dead server fail once."""
    response = api.request("GET", "/version")
    if not response.ok and response.status != 403:
        raise ApiError(f"Connecting to {api.server}", response)
    date = response.headers.get("Date")
    return parsedate_to_datetime(date) if date else datetime.now(UTC).replace(microsecond=0)


def _read_kind(api: Api, kind: type[KubeObject], namespaces: Sequence[str]) -> tuple[list[Any], Gap | None]:
    try:
        return _list(api, kind, None), None
    except ApiError as error:
        if kind is PodMetrics and error.status in (404, 503):
            return [], Gap(kind.kind, "unreadable", "the cluster has no working metrics API.")
        if error.status != 403:
            raise
        refusal = error.message
    items: list[Any] = []
    readable = []
    if kind.namespaced or kind is Namespace:
        for namespace in namespaces or filter(None, [api.context_namespace()]):
            try:
                items += _list(api, kind, namespace)
                readable.append(namespace)
            except ApiError as error:
                if error.status != 403:
                    raise
    if readable:
        detail = f"{kind.plural} could be read only in {', '.join(readable)}: {refusal}"
        return items, Gap(kind.kind, "partial", detail, tuple(readable))
    return [], Gap(kind.kind, "unreadable", refusal)


def _list(api: Api, kind: type[KubeObject], namespace: str | None) -> list[Any]:
    if kind is Namespace and namespace:
        return list(filter(None, [api.find(Namespace, namespace)]))
    return api.items(kind, namespace, fieldSelector=_EVENT_FILTER if kind is Event else None)
