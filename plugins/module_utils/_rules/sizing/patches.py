"""Strategic merge patches, which kustomize and `kubectl patch` both take."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._model.workloads import CronJob, Job, Workload
from .checks import quantities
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
    spec = workload.pod_source.template.spec
    lists = {
        field: [
            {"name": one.name, "resources": _resources(proposals[one.name])} for one in some if one.name in proposals
        ]
        for field, some in (("containers", spec.containers), ("initContainers", spec.init_containers))
    }
    body: dict[str, Any] = {"template": {"spec": {field: changed for field, changed in lists.items() if changed}}}
    return {
        "apiVersion": workload.api_version,
        "kind": workload.kind,
        "metadata": {"name": workload.name, "namespace": workload.namespace},
        "spec": {"jobTemplate": {"spec": body}} if isinstance(workload, CronJob) else body,
    }


def _resources(proposal: Proposal) -> dict[str, dict[str, str]]:
    sides = {"requests": proposal.changed, "limits": proposal.raised_limits}
    return {side: quantities(resources) for side, resources in sides.items() if resources}
