"""The work of `fit_info`: read the definition, ask the model, and let a live server have the last word."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, cast

from .._io.api import Api
from .._io.definitions import SOURCE, SUBJECT_KINDS, Definition, read_definition
from .._io.manifests import ManifestError, to_model
from .._io.rehearsal import Rehearsal, rehearse
from .._model.cluster import Cluster
from .._model.libraries import msgspec
from .._model.meta import POD_SECURITY_LABEL, Namespace
from .._model.pods import Pod
from .._model.resources import describe_amount
from .._model.text import counted, printable
from .._model.workloads import Workload
from .._rules.admission.pod_security import check_pod_security
from .._rules.admission.refusal import Refusal, invalid
from .._rules.admission.valid_definition import definition_problems, dropped_fields, template_of
from .._rules.companions import new_claims, with_companions
from .._rules.fit import Fit, assess, refused
from .._rules.triage.screen import gap_lines


def answer_fit(
    definition: Any, namespace: str | None, read: Callable[[str], Cluster], api: Api | None
) -> dict[str, Any]:
    """`api` is None for a snapshot."""
    given = read_definition(definition, namespace)
    fit = _fit(given, read, api)
    return {**msgspec.structs.asdict(fit), "lines": list(map(printable, _lines(given.manifest, fit)))}


def _fit(definition: Definition, read: Callable[[str], Cluster], api: Api | None) -> Fit:
    manifest = definition.manifest
    try:
        served = {**manifest, "apiVersion": SUBJECT_KINDS[manifest["kind"]].api_version}
        subject = cast("Pod | Workload", to_model(served, SOURCE))
    except ManifestError as error:
        return refused(Fit(), invalid(error.field, error.problem))
    if problem := next(definition_problems(subject, manifest), None):
        return refused(Fit(), problem)
    companions = list(definition.companions())
    cluster = with_companions(read(subject.namespace), companions)
    tried = rehearse(api, subject, definition) if api else Rehearsal()
    fit = assess(cluster, _sized(cluster, subject, manifest), new_claims(cluster, companions), rolls=tried.rolls)
    if fit.cause == "invalid":
        return fit
    dropped = (f"{field} is no field there, and counts for nothing" for field in dropped_fields(subject, manifest))
    fit = msgspec.structs.replace(fit, unknown=(*fit.unknown, *dropped))
    if isinstance(tried.answer, Refusal):
        return refused(fit, tried.answer)
    namespace = cluster.find(Namespace, subject.namespace)
    if namespace and (tried.answer is None or definition.brings(Namespace.kind, namespace.name)):
        level = namespace.labels.get(POD_SECURITY_LABEL, "privileged")
        if refusal := check_pod_security(level, template_of(subject, manifest)):
            return refused(fit, refusal)
    return fit


def _sized(cluster: Cluster, subject: Pod | Workload, manifest: Mapping[str, Any]) -> Pod | Workload:
    """An update that leaves `replicas` out, as one does under an autoscaler, keeps the present number."""
    if isinstance(subject, Pod) or manifest["spec"].get("replicas") is not None:
        return subject
    existing = cluster.find(type(subject), subject.name, subject.namespace) or subject
    return msgspec.structs.replace(subject, spec=msgspec.structs.replace(subject.spec, replicas=existing.spec.replicas))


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
        yield f"The nearest node, {fit.nearest['node']}, is short of {describe_amount(fit.nearest['short'])}."
    if fit.preemption_may_help:
        yield "Preempting pods of lower priority would make room."
    if fit.rollout and fit.rollout.surge and not fit.rollout.surge_fits:
        outcome = "it goes on more slowly" if fit.rollout.can_proceed else "it would be stuck"
        yield f"A rolling update's surge of {counted(fit.rollout.surge, 'pod')} does not fit; {outcome}."
    yield from (f"Not modelled: {doubt.rstrip('.')}." for doubt in fit.unknown)
    if absent := [gap.kind for gap in fit.gaps if gap.cause == "absent"]:
        yield f"Not in the dump, so taken to be none: {', '.join(absent)}."
    yield from gap_lines([gap for gap in fit.gaps if gap.cause != "absent"])
