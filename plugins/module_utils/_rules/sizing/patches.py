"""Strategic merge patches, which kustomize and `kubectl patch` both take."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._model.pods import Container
from ..._model.workloads import CronJob, Job, Workload
from .checks import resized
from .proposal import Proposal
from .workloads import Subject


def why_no_patch(subject: Subject) -> str | None:
    if subject.workload is None:
        return f"No patch: the template of {subject.owner.kind} {subject.owner.name} was not read."
    if controller := subject.workload.controller:
        return f"No patch: set it in {controller.kind} {controller.name}, which would undo one."
    if type(subject.workload) is Job:
        return "No patch: a Job's template cannot change, so set it where the Job is made."
    return None


def patch_for(workload: Workload, proposals: Mapping[str, Proposal]) -> dict[str, Any]:
    """It states what stays too, so that it can replace an earlier patch in an overlay without undoing that."""
    spec = resized(workload.new_pod(), proposals).spec
    lists = {
        field: [{"name": one.name, "resources": sizes} for one in some if (sizes := _sizes(one))]
        for field, some in (("containers", spec.containers), ("initContainers", spec.init_containers))
    }
    body: dict[str, Any] = {"template": {"spec": {field: changed for field, changed in lists.items() if changed}}}
    return {
        "apiVersion": workload.api_version,
        "kind": workload.kind,
        "metadata": {"name": workload.name, "namespace": workload.namespace},
        "spec": {"jobTemplate": {"spec": body}} if isinstance(workload, CronJob) else body,
    }


def _sizes(container: Container) -> dict[str, dict[str, str]]:
    sides = {"requests": container.resources.requests, "limits": container.resources.limits}
    sizes: dict[str, dict[str, str]] = {
        side: {name: str(given[name]) for name in ("cpu", "memory") if name in given} for side, given in sides.items()
    }
    return {side: named for side, named in sizes.items() if named}
