"""The options by which a module names its usage history."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .._io.prometheus import Prometheus, PrometheusAccess
from .._io.usage.csv_history import read_csv_history
from .._io.usage.prometheus_history import read_prometheus_history
from .._model.cluster import Cluster
from .._model.errors import InputError
from .._model.usage import DAY, History
from .edge import optional_path

USAGE_EXCLUSIVE = [("usage", "prometheus_url"), ("prometheus_token", "prometheus_username")]
_NAMING_A_CLUSTER = ("kubeconfig", "context", "host")


def usage_spec() -> dict[str, dict[str, Any]]:
    """Documented by the fragment headroom.k8s.usage."""
    return {
        "usage": {"type": "path"},
        "timestamp_format": {"type": "str"},
        "prometheus_url": {"type": "str"},
        "prometheus_token": {"type": "str", "no_log": True},
        "prometheus_username": {"type": "str"},
        "prometheus_password": {"type": "str", "no_log": True},
        "prometheus_ca_cert": {"type": "path"},
        "prometheus_tenant": {"type": "str"},
        "prometheus_labels": {"type": "dict"},
        "start": {"type": "str"},
        "end": {"type": "str"},
        "history_days": {"type": "int", "default": 14},
    }


def names_cluster(options: Mapping[str, Any]) -> bool:
    """Where a cluster is optional, the ambient kubeconfig is not assumed to be the one that the history is of."""
    variables = (f"K8S_AUTH_{name.upper()}" for name in _NAMING_A_CLUSTER)
    return any(options[name] for name in ("snapshot", *_NAMING_A_CLUSTER)) or any(map(os.environ.get, variables))


def read_history(
    options: Mapping[str, Any], cluster: Cluster | None, for_cost: bool = False, *, mean_memory: bool = True
) -> History | None:
    """None without a source. The flags spare Prometheus the queries that an answer does not need."""
    if options["usage"]:
        return read_csv_history(Path(options["usage"]), *given_period(options), options["timestamp_format"])
    if not options["prometheus_url"]:
        return None
    return read_prometheus_history(
        connect_prometheus(options),
        *query_period(options),
        labels=options["prometheus_labels"] or {},
        cluster=cluster,
        tenant_label=options["tenant_label"],
        for_cost=for_cost,
        mean_memory=mean_memory,
    )


def connect_prometheus(options: Mapping[str, Any]) -> Prometheus:
    texts = {name: options[f"prometheus_{name}"] for name in ("url", "token", "username", "password", "tenant")}
    return Prometheus(PrometheusAccess(**texts, ca_cert=optional_path(options["prometheus_ca_cert"])))


def given_period(options: Mapping[str, Any]) -> tuple[int | None, int | None]:
    start, end = (_moment(name, options[name]) for name in ("start", "end"))
    if start is not None and end is not None and start >= end:
        raise InputError("start must come before end. The period includes start, and stops just before end.")
    return start, end


def query_period(options: Mapping[str, Any]) -> tuple[int, int]:
    """Up to now, and history_days long, unless told otherwise."""
    start, end = given_period(options)
    end = int(time.time()) if end is None else end
    start = end - options["history_days"] * DAY if start is None else start
    if start >= end:
        raise InputError("The period is empty: start must be in the past, and history_days at least 1.")
    return start, end


def _moment(name: str, text: str | None) -> int | None:
    if not text:
        return None
    if re.fullmatch(r"0|[0-9]{9,10}(\.[0-9]+)?", text):
        return int(float(text))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"{name} is {text[:40]!r}; write it like 2026-03-01, 2026-03-01T12:00:00Z or in Unix seconds."
        ) from None
    if not 1970 <= moment.year < 2200:
        raise InputError(f"{name} is {text[:40]!r}; its year must be from 1970 to 2199.")
    return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
