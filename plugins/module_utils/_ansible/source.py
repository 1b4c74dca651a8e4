"""The options by which a module names a live cluster or a snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._io.cluster import read_cluster
from .._io.connection import connect_with, connection_spec
from .._io.snapshots import read_snapshot
from .._model.cluster import Cluster
from .._model.meta import TENANT_LABEL, KubeObject


def source_spec() -> dict[str, dict[str, Any]]:
    """Documented by the fragments kubernetes.core.k8s_auth_options and headroom.k8s.cluster."""
    return {**connection_spec(), "snapshot": {"type": "path"}, "tenant_label": {"type": "str", "default": TENANT_LABEL}}


def read_source(
    options: Mapping[str, Any], kinds: Iterable[type[KubeObject]], namespaces: Sequence[str] = ()
) -> Cluster:
    """`namespaces` are read when rights do not reach across the cluster."""
    if options["snapshot"]:
        return read_snapshot(Path(options["snapshot"]), kinds, tenant_label=options["tenant_label"])
    return read_cluster(connect_with(options), kinds, namespaces=namespaces, tenant_label=options["tenant_label"])
