"""The objects that one namespace's settings stand for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._model.labels import is_dns_label, is_label_key, is_label_value
from ..._model.libraries import Record
from ..._model.meta import MANAGED_BY_LABEL, MANAGER, OWNER_ANNOTATION
from .access import DEFAULT_ROLES, RBAC_GROUP, binding_body, default_deny_spec
from .budgets import limit_range_spec, quota_spec, scoped_quota_spec
from .entry import Entry

Manifest = dict[str, Any]


class Part(NamedTuple):
    kind: str
    api_version: str
    plural: str


# In the order of writing: a run that is cut off has let nobody into a namespace without its bounds.
PARTS = {
    "namespaces": Part("Namespace", "v1", "namespaces"),
    "limit_ranges": Part("LimitRange", "v1", "limitranges"),
    "quotas": Part("ResourceQuota", "v1", "resourcequotas"),
    "network": Part("NetworkPolicy", "networking.k8s.io/v1", "networkpolicies"),
    "access": Part("RoleBinding", f"{RBAC_GROUP}/v1", "rolebindings"),
}
SETTINGS = (
    *("owner", "labels", "annotations", "pod_security"),
    *("quota", "scoped_quotas", "limits", "default_deny", *DEFAULT_ROLES),
)
MAX_ANNOTATION_BYTES = 200_000
_POD_SECURITY = "pod-security.kubernetes.io/"
_LEVELS = ("privileged", "baseline", "restricted")
_LEVEL_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]*)")


class Declared(Record, frozen=True):
    """`manifest` is None for an object that the list says must not exist."""

    part: str
    name: str
    manifest: Manifest | None


def declared_objects(settings: Entry, tenant: str, namespace: str, tenant_label: str) -> tuple[Declared, ...]:
    labels = {MANAGED_BY_LABEL: MANAGER, tenant_label: tenant}
    owner = {OWNER_ANNOTATION: settings["owner"].text()} if settings["owner"].value not in (None, "") else {}

    def declare(part: str, name: str, body: Manifest | None, **metadata: Any) -> Declared:
        head = {"apiVersion": PARTS[part].api_version, "kind": PARTS[part].kind}
        return Declared(part, name, None if body is None else {**head, "metadata": {"name": name, **metadata}, **body})

    own_labels = _namespace_labels(settings, labels)
    return (
        declare("namespaces", namespace, {}, labels=own_labels, annotations=_annotations(settings) | owner),
        *(
            declare(part, f"{namespace}-{suffix}", body, namespace=namespace, labels=labels, annotations=owner)
            for part, suffix, body in _bodies(settings, namespace)
        ),
    )


def _bodies(settings: Entry, namespace: str) -> Iterator[tuple[str, str, Manifest | None]]:
    """`false` removes an object. A quota or limits with nothing in them, as a template leaves them, declare nothing."""
    if settings["limits"].value is False:
        yield "limit_ranges", "limits", None
    elif (spec := limit_range_spec(settings["limits"]))["limits"]:
        yield "limit_ranges", "limits", {"spec": spec}
    if settings["quota"].value is False:
        yield "quotas", "quota", None
    elif (spec := quota_spec(settings["quota"]))["hard"]:
        yield "quotas", "quota", {"spec": spec}
    for name, entry in settings["scoped_quotas"].mapping().items():
        Entry(name, f"a name in {settings['scoped_quotas'].path}").text(is_dns_label, "lower case, digits and dashes")
        yield "quotas", f"quota-{name}", None if entry.value is False else {"spec": scoped_quota_spec(entry)}
    if settings["default_deny"].given:
        policy = default_deny_spec(settings["default_deny"])
        yield "network", "default-deny", policy and {"spec": policy}
    for key, role in DEFAULT_ROLES.items():
        if settings[key].given:
            yield "access", key, binding_body(settings[key], role, namespace)


def _namespace_labels(settings: Entry, ours: dict[str, str]) -> dict[str, str]:
    labels = dict(ours)
    if settings["pod_security"].value not in (None, False):
        level = settings["pod_security"].choice(_LEVELS)
        labels |= {f"{_POD_SECURITY}enforce": level}
    for key, entry in _keyed(settings["labels"]).items():
        value = entry.text(is_label_value, "up to 63 letters, digits and inner '-', '_' or '.'")
        if labels.setdefault(key, value) != value or key == "kubernetes.io/metadata.name":
            entry.refuse("is set for you, and cannot have another value")
        if key.startswith(_POD_SECURITY):
            _check_pod_security(key.removeprefix(_POD_SECURITY), entry)
    return labels


def _check_pod_security(name: str, entry: Entry) -> None:
    mode = name.removesuffix("-version")
    if mode not in ("enforce", "warn", "audit"):
        entry.refuse("is not a label of Pod Security")
    if mode == name:
        entry.choice(_LEVELS)
    else:
        entry.text(lambda text: bool(_LEVEL_VERSION.fullmatch(text)), "latest, or a version such as v1.34")


def _annotations(settings: Entry) -> dict[str, str]:
    annotations = {key: entry.text(lambda _: True) for key, entry in _keyed(settings["annotations"]).items()}
    if (
        len("".join((*annotations, *annotations.values(), settings["owner"].value or "")).encode())
        > MAX_ANNOTATION_BYTES
    ):
        settings["annotations"].refuse(f"and the owner hold more than {MAX_ANNOTATION_BYTES:,} bytes")
    return annotations


def _keyed(entry: Entry) -> dict[str, Entry]:
    entries = entry.mapping()
    for key in entries:
        Entry(key, f"a key in {entry.path}").text(is_label_key, "a name such as team or example.org/team")
    return entries
