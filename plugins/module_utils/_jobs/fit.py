"""The work of `fit_info`: read the definition, ask the model, and let a live server have the last word."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from .._io.api import Api, manifest_path, path_of
from .._io.documents import parse_documents
from .._io.dry_run import interpret
from .._io.manifests import ManifestError, to_model
from .._io.template_pods import pod_from_template
from .._model.cluster import Cluster
from .._model.errors import InputError
from .._model.kinds import KIND_NAMED
from .._model.libraries import msgspec
from .._model.meta import MANAGER, Namespace
from .._model.pods import Pod
from .._model.text import counted, printable
from .._model.workloads import Workload
from .._rules.admission.refusal import Refusal, invalid
from .._rules.admission.valid_definition import definition_problems, dropped_fields, in_template, template_of
from .._rules.fit import Fit, assess, refused
from .._rules.triage.screen import gap_lines

_KINDS = {name: kind for name, kind in KIND_NAMED.items() if issubclass(kind, Pod | Workload)}
_ENFORCE_LABEL = "pod-security.kubernetes.io/enforce"


def answer_fit(
    definition: Any, namespace: str | None, read: Callable[[str], Cluster], api: Api | None
) -> dict[str, Any]:
    """`api` is None for a snapshot."""
    manifest = _manifest(definition, namespace)
    fit = _fit(manifest, read, api)
    return {**msgspec.structs.asdict(fit), "lines": list(map(printable, _lines(manifest, fit)))}


def _manifest(definition: Any, namespace: str | None) -> dict[str, Any]:
    documents = parse_documents(definition, "The definition") if isinstance(definition, str) else [definition]
    documents = [one for document in documents for one in _items(document)]
    found = [one for one in documents if isinstance(one, dict) and str(one.get("kind")) in _KINDS]
    if len(found) != 1:
        kinds = ", ".join(str(one.get("kind")) if isinstance(one, dict) else "plain text" for one in documents)
        raise InputError(
            f"The definition must hold exactly one of {', '.join(_KINDS)}; it holds: {kinds or 'nothing'}."
        )
    metadata = found[0].get("metadata") or {}
    if not isinstance(metadata, dict):
        return dict(found[0])
    if namespace and (metadata.get("namespace") or namespace) != namespace:
        raise InputError(
            f"The definition is for the namespace {metadata['namespace']}, but `namespace` is {namespace}."
        )
    name = metadata.get("name") or (f"{metadata['generateName']}xxxxx" if metadata.get("generateName") else "")
    # What an exported object says of its past is no part of a new request.
    kept = {key: metadata[key] for key in ("labels", "annotations") if key in metadata}
    own = {**kept, "name": name, "namespace": metadata.get("namespace") or namespace or "default"}
    return {key: value for key, value in found[0].items() if key != "status"} | {"metadata": own}


def _items(document: Any) -> list[Any]:
    items = document.get("items") if isinstance(document, dict) and document.get("kind") == "List" else document
    return items if isinstance(items, list) else [document]


def _fit(manifest: dict[str, Any], read: Callable[[str], Cluster], api: Api | None) -> Fit:
    try:
        served = {**manifest, "apiVersion": _KINDS[manifest["kind"]].api_version}
        subject = cast("Pod | Workload", to_model(served, "The definition"))
    except ManifestError as error:
        return refused(Fit(), invalid(error.field, error.problem))
    if problem := next(definition_problems(subject, manifest), None):
        return refused(Fit(), problem)
    cluster = read(subject.namespace)
    fit = assess(cluster, subject)
    if fit.cause == "invalid":
        return fit
    dropped = (f"{field} is no field there, and counts for nothing" for field in dropped_fields(subject, manifest))
    fit = msgspec.structs.replace(fit, unknown=(*fit.unknown, *dropped))
    answer = _dry_run(api, subject, manifest) if api else None
    if isinstance(answer, Refusal):
        return refused(fit, answer)
    namespace = cluster.find(Namespace, subject.namespace)
    level = namespace.labels.get(_ENFORCE_LABEL, "privileged") if namespace else "privileged"
    if answer is None and level != "privileged":
        doubt = f"the namespace enforces Pod Security level {level}, which only a dry run on the cluster checks"
        return msgspec.structs.replace(fit, unknown=(*fit.unknown, doubt))
    return fit


def _dry_run(api: Api, subject: Pod | Workload, manifest: Mapping[str, Any]) -> Refusal | bool | None:
    """What the model leaves out: all other validation, Pod Security and webhooks. None when we may not ask."""
    query = {"dryRun": "All", "fieldManager": MANAGER}
    if isinstance(subject, Workload):
        headers = {"Content-Type": "application/apply-patch+yaml"}
        response = api.request(
            "PATCH", manifest_path(manifest), manifest, query={**query, "force": "true"}, headers=headers
        )
        if isinstance(answer := interpret(response), Refusal):
            return answer
    claims = [claim.name for claim in subject.spec.volume_claim_templates] if isinstance(subject, Workload) else []
    pod = pod_from_template(template_of(subject, manifest), claims, name=subject.name, namespace=subject.namespace)
    answer = interpret(api.request("POST", path_of(Pod, None, subject.namespace), pod, query=query))
    return in_template(subject, answer) if isinstance(answer, Refusal) and answer.cause == "invalid" else answer


def _lines(manifest: Mapping[str, Any], fit: Fit) -> Iterator[str]:
    metadata = manifest.get("metadata")
    name = f"{metadata['namespace']}/{metadata['name']}" if isinstance(metadata, dict) else ""
    yield f"{manifest['kind']} {name}: " + {True: "fits.", False: "does not fit.", None: "unknown."}[fit.fits]
    if fit.cause:
        yield f"Refused ({fit.cause}): {fit.message}"
    elif fit.replicas_that_fit is not None:
        yield f"Room for {counted(fit.replicas_that_fit, 'replica')}; {fit.replicas} wanted."
        yield f"The {fit.limited_by} runs out first: {fit.limit_detail}."
    if fit.nearest:
        short = ", ".join(f"{name} {value}" for name, value in fit.nearest["short"].items() if value)
        yield f"The nearest node, {fit.nearest['node']}, is short of {short}."
    if fit.preemption_may_help:
        yield "Preempting pods of lower priority would make room."
    if fit.rollout and fit.rollout.surge and not fit.rollout.surge_fits:
        outcome = "it goes on more slowly" if fit.rollout.can_proceed else "it would be stuck"
        yield f"A rolling update's surge of {counted(fit.rollout.surge, 'pod')} does not fit; {outcome}."
    yield from (f"Not modelled: {doubt.rstrip('.')}." for doubt in fit.unknown)
    if absent := [gap.kind for gap in fit.gaps if gap.cause == "absent"]:
        yield f"Not in the dump, so taken to be none: {', '.join(absent)}."
    yield from gap_lines([gap for gap in fit.gaps if gap.cause != "absent"])
