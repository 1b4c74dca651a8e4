"""Who may look at a namespace or change it, and what may talk to it."""

from __future__ import annotations

from typing import Any

from ..._model.labels import is_dns_label, is_dns_subdomain
from .entry import Entry

RBAC_GROUP = "rbac.authorization.k8s.io"
DEFAULT_ROLES = {"viewers": "view", "editors": "edit"}
_DIRECTIONS = {"ingress": ["Ingress"], "egress": ["Egress"]}


def binding_body(entry: Entry, default_role: str, namespace: str) -> dict[str, Any] | None:
    """None when it names nobody."""
    if entry.value in (False, []):
        return None
    if not isinstance(entry.value, dict):
        entry.expected("a mapping such as {groups: [team-red], service_accounts: [ci/deployer]}")
    entry.mapping(("groups", "users", "service_accounts", "role"))
    role = entry["role"].text(_is_role_name, "a ClusterRole's name") if entry["role"].given else default_role
    subjects = [
        {"apiGroup": RBAC_GROUP, "kind": kind, "name": name}
        for key, kind in (("groups", "Group"), ("users", "User"))
        for name in sorted({item.text() for item in entry[key].items()})
    ] + [
        {"kind": "ServiceAccount", "name": name, "namespace": home}
        for home, name in sorted({_service_account(item, namespace) for item in entry["service_accounts"].items()})
    ]
    reference = {"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": role}
    return {"roleRef": reference, "subjects": subjects} if subjects else None


def _is_role_name(text: str) -> bool:
    return text not in ("", ".", "..") and not {"/", "%"} & set(text)


def _service_account(entry: Entry, namespace: str) -> tuple[str, str]:
    home, _, name = entry.text().removeprefix("system:serviceaccount:").replace(":", "/").rpartition("/")
    if not is_dns_label(home or namespace) or not is_dns_subdomain(name):
        entry.expected("a service account, as NAME or NAMESPACE/NAME")
    return home or namespace, name


def default_deny_spec(entry: Entry) -> dict[str, Any] | None:
    """The empty lists of rules are applied too, so that a rule which someone adds is drift."""
    if entry.value is False:
        return None
    directions = ["Ingress", "Egress"] if entry.value is True else _DIRECTIONS.get(str(entry.value).lower())
    if directions is None:
        entry.expected("true, false, ingress or egress")
    return {"podSelector": {}, "policyTypes": directions, "ingress": [], "egress": []}
