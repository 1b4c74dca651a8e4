"""PrometheusRule objects, and a definition of the kind for clusters that have no Prometheus Operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._model.meta import MANAGER
from .api import Api, Manifest, api_path
from .transport import ApiError
from .waiting import wait_for

API_VERSION = "monitoring.coreos.com/v1"
CRD_NAME = "prometheusrules.monitoring.coreos.com"
STORED_ONLY = "Stored does not mean that a Prometheus has loaded the rules, or that an alert would be delivered."


def rule_path(name: str, namespace: str) -> str:
    return api_path(API_VERSION, "prometheusrules", name, namespace)


def rule_manifest(
    name: str, namespace: str, groups: Sequence[Any], labels: Mapping[str, str] | None = None
) -> Manifest:
    metadata = {"name": name, "namespace": namespace, **({"labels": dict(labels)} if labels else {})}
    return {"apiVersion": API_VERSION, "kind": "PrometheusRule", "metadata": metadata, "spec": {"groups": list(groups)}}


def crd_manifest() -> Manifest:
    """It stores groups as they are given. promtool, not this schema, says whether they are valid."""
    group = {
        "type": "object",
        "required": ["name"],
        "properties": {"name": {"type": "string", "minLength": 1}},
        "x-kubernetes-preserve-unknown-fields": True,
    }
    # Keyed by name as in the operator's definition, so that server-side apply merges alike under both.
    groups = {"type": "array", "items": group, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    spec = {"type": "object", "properties": {"groups": groups}}
    schema = {"type": "object", "required": ["spec"], "properties": {"spec": spec}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": CRD_NAME, "labels": {"app.kubernetes.io/managed-by": MANAGER}},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": "PrometheusRule", "plural": "prometheusrules", "singular": "prometheusrule"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}],
        },
    }


def serves_rules(api: Api) -> bool:
    """Asks discovery, which needs no rights on definitions."""
    listed = api.get(f"/apis/{API_VERSION}") or {}
    return any(resource["name"] == "prometheusrules" for resource in listed.get("resources", ()))


def ensure_crd(api: Api) -> Manifest | None:
    """Define the kind if the cluster lacks it, and return what was created. An existing definition is left alone."""
    if serves_rules(api):
        return None
    try:
        created = api.create(crd_manifest())
    except ApiError as error:
        if error.status != 409:
            raise
        created = None
    wait_for(lambda: serves_rules(api), timeout=30, what="the API server to serve PrometheusRule")
    return created


def first_difference(expected: Any, observed: Any, where: str = "groups") -> str | None:
    """Where two sets of groups first differ, or None when they are equal."""
    if isinstance(expected, dict) and isinstance(observed, dict):
        parts = [(expected.get(key), observed.get(key), f"{where}.{key}") for key in {**expected, **observed}]
    elif isinstance(expected, list) and isinstance(observed, list):
        if len(expected) != len(observed):
            return f"{where} has {len(observed)} entries, not {len(expected)}"
        parts = [(*pair, f"{where}[{index}]") for index, pair in enumerate(zip(expected, observed, strict=True))]
    else:
        return None if expected == observed else f"{where} is {_shown(observed)}, not {_shown(expected)}"
    return next(filter(None, (first_difference(*part) for part in parts)), None)


def _shown(value: Any) -> str:
    return "absent" if value is None else repr(value)[:200]
