"""Step 7: the least rights, shown by requests made as the tenant."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._io.api import MERGE_PATCH, Manifest
from ..._io.transport import ApiError
from ..._model.nested import dig
from ..action import Action, answer_of
from ..checks import Check, Fault, equal, expect
from ..common import describe_answer
from ..lab import Seen
from ..objects import Ref
from ..view import View, is_rbac_refusal
from .admission import BUDGET
from .setup import FIRST, NAMESPACES, SAMPLE, TENANT

GROUP = "rbac.authorization.k8s.io"
ROLE = Ref("Role", "reader", TENANT.namespace, f"{GROUP}/v1")
BINDING = Ref("RoleBinding", "reader", TENANT.namespace, f"{GROUP}/v1")
ROLE_FILE, BINDING_FILE = "role.json", "binding.json"
USER = f"system:serviceaccount:{TENANT.namespace}:{TENANT.name}"
RULE = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list"]}


def solve_role(_: View) -> Manifest:
    return ROLE.manifest(rules=[RULE])


def solve_binding(_: View) -> Manifest:
    subject = {"kind": TENANT.kind, "name": TENANT.name, "namespace": TENANT.namespace}
    return BINDING.manifest(roleRef={"apiGroup": GROUP, "kind": ROLE.kind, "name": ROLE.name}, subjects=[subject])


def check_files(view: View) -> Iterator[Check]:
    yield _grants_only_reading(ROLE_FILE, view.manifest(ROLE_FILE, ROLE))
    yield _binds_only_tenant(BINDING_FILE, view.manifest(BINDING_FILE, BINDING))


def grant(action: Action) -> None:
    action.put(action.view.manifest(ROLE_FILE, ROLE))
    action.put(action.view.manifest(BINDING_FILE, BINDING))


def check_rights(view: View) -> Iterator[Check]:
    yield from _no_other_binding(view)
    yield _grants_only_reading(str(ROLE), view.need(ROLE))
    yield _binds_only_tenant(str(BINDING), view.need(BINDING))
    yield from _judge_reads(_reads(view), "waiting")


def observe_requests(view: View) -> Seen:
    hard = view.need(BUDGET)["spec"]["hard"]
    return {"user": USER, **_reads(view), "patch_budget": _as_tenant(view, "PATCH", BUDGET, {"spec": {"hard": hard}})}


def judge_requests(seen: Seen) -> Iterator[Check]:
    yield from _judge_reads(seen, "wrong")
    yield _is_refused(f"tenant changes {BUDGET}", seen["patch_budget"])


def _reads(view: View) -> Seen:
    return {"read_own": _as_tenant(view, "GET", FIRST), "read_other": _as_tenant(view, "GET", SAMPLE)}


def _judge_reads(seen: Seen, fault: Fault) -> Iterator[Check]:
    hint = "Bind the Role to the ServiceAccount, and collect again."
    yield equal(f"tenant reads {FIRST}", "HTTP 200", describe_answer(seen["read_own"]), hint, fault)
    yield _is_refused(f"tenant reads {SAMPLE}", seen["read_other"])


def _is_refused(name: str, answer: Seen) -> Check:
    message = str(dig(answer, "body", "message"))
    refused = is_rbac_refusal(answer["status"], message) and USER in message
    return expect(
        name, refused, "HTTP 403", describe_answer(answer), "Remove what grants that right, and collect again."
    )


def _as_tenant(view: View, method: str, ref: Ref, patch: Manifest | None = None) -> Seen:
    """A refusal to impersonate says nothing about the tenant, so it is an error."""
    response = view.api.request(
        method, ref.path, patch, headers={"Impersonate-User": USER, "Content-Type": MERGE_PATCH}
    )
    if not response.ok and (response.status not in (403, 404) or "cannot impersonate" in response.message):
        raise ApiError(f"{method} {ref.path} as {USER}", response)
    return {"method": method, "path": ref.path, **answer_of(response)}


def _grants_only_reading(what: str, role: Manifest) -> Check:
    """Rights are compared one by one, so that any way of splitting the rules passes."""
    rights = {
        f"{verb} {resource}{f'.{group}' if group else ''}{' by name' if dig(rule, 'resourceNames') else ''}"
        for rule in _listed(role.get("rules"))
        for group in _listed(dig(rule, "apiGroups"))
        for resource in _listed(dig(rule, "resources"))
        for verb in _listed(dig(rule, "verbs"))
    }
    wildcard = ["a wildcard"] if any("*" in right for right in rights) else []
    hint = 'Allow only get and list on pods, in the API group "". A wildcard also grants what is added later.'
    return equal(f"{what}: rights", ["get pods", "list pods"], [*wildcard, *sorted(rights)], hint)


def _binds_only_tenant(what: str, binding: Manifest) -> Check:
    subjects = [_subject(subject, BINDING.namespace) for subject in _listed(binding.get("subjects"))]
    found = f"{dig(binding, 'roleRef', 'kind')} {dig(binding, 'roleRef', 'name')} to {', '.join(subjects) or 'nobody'}"
    hint = f"A binding's roleRef cannot be changed; `{BINDING.delete_command}` first."
    return equal(f"{what}: binds", f"Role {ROLE.name} to {USER}", found, hint)


def _no_other_binding(view: View) -> Iterator[Check]:
    ours = {USER, f"system:serviceaccounts:{TENANT.namespace}"}

    def naming_tenant(plural: str, namespace: str = "") -> list[str]:
        return [
            "/".join(filter(None, (namespace, binding["metadata"]["name"])))
            for binding in view.items(plural, namespace, ROLE.api_version)
            if ours & {_subject(subject, namespace) for subject in binding.get("subjects") or ()}
        ]

    hint = "It grants rights in every namespace. Delete it."
    yield equal("ClusterRoleBindings for tenant", [], naming_tenant("clusterrolebindings"), hint)
    bindings = [name for ref in NAMESPACES for name in naming_tenant("rolebindings", ref.name)]
    others = [name for name in bindings if name != f"{BINDING.namespace}/{BINDING.name}"]
    yield equal("other RoleBindings for tenant", [], others, "Delete them.")


def _subject(subject: Any, binding_namespace: str) -> str:
    if dig(subject, "kind") == "ServiceAccount":
        return f"system:serviceaccount:{subject.get('namespace') or binding_namespace}:{subject.get('name')}"
    return str(dig(subject, "name"))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
