"""A definition and its pod as server-side dry runs: all validation, Pod Security and webhooks."""

from __future__ import annotations

from .._model.libraries import Record, msgspec
from .._model.meta import MANAGER
from .._model.pods import Pod
from .._model.redaction import without_private_values
from .._model.workloads import Job, Workload
from .._rules.admission.refusal import Refusal
from .._rules.admission.valid_definition import in_template, template_of
from .api import APPLY_PATCH, Api, Manifest, manifest_path, path_of
from .definitions import Definition
from .dry_run import interpret
from .template_pods import pod_from_template

_QUERY = {"dryRun": "All", "fieldManager": MANAGER, "fieldValidation": "Strict"}
# What the server looks up for a pod, and cannot find when it comes in the same file, with the fields that go with it.
_LOOKED_UP = {
    "ServiceAccount": ("serviceAccountName", "serviceAccount"),
    "PriorityClass": ("priorityClassName", "priority", "preemptionPolicy"),
    "RuntimeClass": ("runtimeClassName", "overhead"),
}


class Rehearsal(Record, frozen=True):
    answer: Refusal | bool | None = None  # as `interpret` gives it
    rolls: bool = True  # False once the server has shown that the pod template stays as it is


def rehearse(api: Api, subject: Pod | Workload, definition: Definition) -> Rehearsal:
    tried = _submit_workload(api, subject, definition.manifest) if isinstance(subject, Workload) else Rehearsal()
    answer = tried.answer if isinstance(tried.answer, Refusal) else _submit_pod(api, subject, definition)
    if isinstance(answer, Refusal):
        answer = msgspec.structs.replace(answer, message=without_private_values(answer.message, definition.manifest))
    return Rehearsal(answer, tried.rolls)


def _submit_workload(api: Api, workload: Workload, manifest: Manifest) -> Rehearsal:
    """An update is sent whole: merged with what another client applied, a changed probe would have two handlers."""
    path = manifest_path(manifest)
    stored = api.request("GET", path)
    if not stored.ok:
        return Rehearsal(
            interpret(api.request("POST", manifest_path(manifest, collection=True), manifest, query=_QUERY))
        )
    if type(workload) is Job:  # the server has added its selector and labels, and they must stay
        headers = {"Content-Type": APPLY_PATCH}
        return Rehearsal(
            interpret(api.request("PATCH", path, manifest, query=_QUERY | {"force": "true"}, headers=headers))
        )
    response = api.request("PUT", path, manifest, query=_QUERY)
    same = response.ok and template_of(workload, response.json()) == template_of(workload, stored.json())
    return Rehearsal(interpret(response), rolls=not same)


def _submit_pod(api: Api, subject: Pod | Workload, definition: Definition) -> Refusal | bool | None:
    claims = [claim.name for claim in subject.spec.volume_claim_templates] if isinstance(subject, Workload) else []
    template = template_of(subject, definition.manifest)
    pod = pod_from_template(template, claims, name=subject.name, namespace=subject.namespace)
    spec = pod["spec"]
    for kind, fields in _LOOKED_UP.items():
        if any(spec.get(field) and definition.brings(kind, spec[field]) for field in fields):
            spec = {key: value for key, value in spec.items() if key not in fields}
    answer = interpret(api.request("POST", path_of(Pod, None, subject.namespace), {**pod, "spec": spec}, query=_QUERY))
    return in_template(subject, answer) if isinstance(answer, Refusal) and answer.cause == "invalid" else answer
