"""The API server's validation of a Pod or a workload as it is submitted."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..._model.pods import Pod
from ..._model.workloads import CronJob, DaemonSet, Deployment, Job, ReplicationController, StatefulSet, Workload
from .refusal import Refusal, invalid
from .valid_pod import Problems, label_problems, name_problems, one_of, selector_problems, spec_problems

_POD_FIELDS = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "priorityClassName", "resources")
_PERCENT = re.compile(r"[0-9]{1,9}%")


def template_path(subject: Pod | Workload) -> list[str]:
    if isinstance(subject, Pod):
        return []
    return ["spec", "jobTemplate", "spec", "template"] if isinstance(subject, CronJob) else ["spec", "template"]


def template_of(subject: Pod | Workload, manifest: Mapping[str, Any]) -> Mapping[str, Any]:
    """The part of the manifest that describes the pod, with the fields that the model drops."""
    for key in template_path(subject):
        manifest = manifest.get(key) or {}
    return manifest


def in_template(subject: Pod | Workload, refusal: Refusal) -> Refusal:
    """A pod's field as the definition's author knows it."""
    prefix = "".join(f"{key}." for key in template_path(subject))
    return Refusal(refusal.cause, prefix + refusal.message, prefix + refusal.field) if refusal.field else refusal


def definition_problems(subject: Pod | Workload, manifest: Mapping[str, Any]) -> Problems:
    if manifest.get("apiVersion") != subject.api_version:
        yield invalid("apiVersion", f"Invalid value: a {subject.kind} is served as {subject.api_version}")
    yield from name_problems("metadata.name", subject.name, dotted=not isinstance(subject, StatefulSet))
    yield from name_problems("metadata.namespace", subject.namespace)
    yield from label_problems("metadata.labels", subject.labels)
    yield from _texts("metadata.annotations", (manifest.get("metadata") or {}).get("annotations"), dict)
    if isinstance(subject, Workload):
        yield from _workload(subject, manifest)
    pod, template = subject if isinstance(subject, Pod) else subject.new_pod(), template_of(subject, manifest)
    claims = [claim.name for claim in subject.spec.volume_claim_templates] if isinstance(subject, Workload) else []
    for problem in (
        *label_problems("metadata.labels", pod.labels),
        *_texts("metadata.annotations", (template.get("metadata") or {}).get("annotations"), dict),
        *spec_problems(pod.spec),
        *_unmodelled(template.get("spec") or {}, [*claims, *(volume.name for volume in pod.spec.volumes)]),
    ):
        yield in_template(subject, problem)


def dropped_fields(subject: Pod | Workload, manifest: Mapping[str, Any]) -> Iterator[str]:
    """Misplaced or misspelt fields that would change the answer. Unless asked to be strict, a server drops them."""
    path, template = template_path(subject), template_of(subject, manifest)
    if path:
        yield from (f"spec.{name}" for name in _POD_FIELDS if name in (manifest.get("spec") or {}))
    for group in ("containers", "initContainers"):
        for index, container in enumerate((template.get("spec") or {}).get(group) or ()):
            strays = [name for name in ("requests", "limits", "resource") if name in container]
            keys = container.get("resources") or ()
            strays += [f"resources.{key}" for key in keys if key not in ("requests", "limits", "claims")]
            yield from (".".join((*path, "spec", f"{group}[{index}]", name)) for name in strays)


def _workload(workload: Workload, manifest: Mapping[str, Any]) -> Problems:
    spec, template = workload.pod_source, ".".join(template_path(workload))
    for name in ("replicas", "parallelism", "completions"):
        if (getattr(spec, name) or 0) < 0:
            yield invalid(f"{template.removesuffix('template')}{name}", "Invalid value: must be at least 0")
    policies = ("OnFailure", "Never") if isinstance(workload, Job) else ("Always",)
    yield from one_of(f"{template}.spec.restartPolicy", spec.template.spec.restart_policy or "Always", policies)
    if isinstance(workload, Job):
        longest = 52 if isinstance(workload, CronJob) else 63
        if len(workload.name) > longest:
            yield invalid("metadata.name", f"Invalid value: must be no more than {longest} characters")
        if isinstance(workload, CronJob) and not (manifest.get("spec") or {}).get("schedule"):
            yield invalid("spec.schedule", "Required value")
        return
    if isinstance(workload, StatefulSet) and len(workload.name) > 52:
        yield invalid(
            "metadata.name", "Invalid value: over 52 characters, which leaves its pods no valid revision label"
        )
    if spec.template.spec.active_deadline_seconds is not None:
        yield invalid(f"{template}.spec.activeDeadlineSeconds", f"Forbidden: a {workload.kind} does not support it")
    if not isinstance(workload, ReplicationController):
        yield from _selector(workload)
    yield from _strategy(workload)


def _selector(workload: Workload) -> Problems:
    selector = workload.spec.selector
    if selector is None or not selector.requirements:
        yield invalid("spec.selector", "Required value")
        return
    yield from selector_problems("spec.selector", selector)
    if not selector.matches(workload.spec.template.metadata.labels):
        yield invalid("spec.template.metadata.labels", "Invalid value: `selector` does not match template `labels`")


def _strategy(workload: Workload) -> Problems:
    is_deployment = isinstance(workload, Deployment)
    field = "spec.strategy" if is_deployment else "spec.updateStrategy"
    strategy = workload.spec.strategy if is_deployment else workload.spec.update_strategy
    yield from one_of(
        f"{field}.type", strategy.type, ("", "RollingUpdate", "Recreate" if is_deployment else "OnDelete")
    )
    surge, unavailable = strategy.rolling_update.max_surge, strategy.rolling_update.max_unavailable
    for name, value in (("maxSurge", surge), ("maxUnavailable", unavailable)):
        if (isinstance(value, int) and value < 0) or (isinstance(value, str) and not _PERCENT.fullmatch(value)):
            yield invalid(f"{field}.rollingUpdate.{name}", f"Invalid value: {value!r}: must be a count or a percentage")
    if strategy.type == "Recreate" and (surge, unavailable) != (None, None):
        yield invalid(f"{field}.rollingUpdate", "Forbidden: may not be specified when strategy `type` is Recreate")
    no_surge = surge in (0, "0%") or (surge is None and isinstance(workload, DaemonSet))
    if no_surge and unavailable in (0, "0%"):
        yield invalid(f"{field}.rollingUpdate.maxUnavailable", "Invalid value: may not be 0 when `maxSurge` is 0")
    if isinstance(workload, DaemonSet) and not no_surge and unavailable not in (0, "0%"):
        yield invalid(f"{field}.rollingUpdate.maxSurge", "Invalid value: may not be set unless `maxUnavailable` is 0")


def _unmodelled(spec: Mapping[str, Any], volumes: list[str]) -> Problems:
    """The usual slips in fields that the model does not keep. No value is quoted: it may be a secret."""
    for group in ("containers", "initContainers"):
        for index, container in enumerate(spec.get(group) or ()):
            path = f"spec.{group}[{index}]"
            for name in ("command", "args"):
                yield from _texts(f"{path}.{name}", container.get(name), list)
            for name in ("env", "volumeMounts"):
                entries = container.get(name) or []
                if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
                    yield invalid(f"{path}.{name}", "Invalid value: must be a list of objects")
                    return
            for position, variable in enumerate(container.get("env") or ()):
                if not variable.get("name"):
                    yield invalid(f"{path}.env[{position}].name", "Required value")
                if not isinstance(variable.get("value"), str | None):
                    yield invalid(f"{path}.env[{position}].value", "Invalid value: must be a string; put it in quotes")
            for position, mount in enumerate(container.get("volumeMounts") or ()):
                if mount.get("name") not in volumes:
                    yield invalid(f"{path}.volumeMounts[{position}].name", f'Not found: "{mount.get("name")}"')
            policy = str(container.get("imagePullPolicy") or "")
            yield from one_of(f"{path}.imagePullPolicy", policy, ("", "Always", "IfNotPresent", "Never"))


def _texts(field: str, given: Any, shape: type) -> Problems:
    values = given.values() if isinstance(given, dict) else given
    if given is not None and not (isinstance(given, shape) and all(isinstance(one, str | None) for one in values)):
        yield invalid(field, f"Invalid value: must be a {'map' if shape is dict else 'list'} of strings")
