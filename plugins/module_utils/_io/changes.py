"""Make and undo a remedy's changes, without overwriting what someone else changed meanwhile."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._model.errors import HeadroomError
from .._model.kinds import KIND_NAMED
from .._model.policies import ResourceQuota
from .._model.quantity import to_milli
from .._model.resources import parse_resources
from .._model.workloads import Deployment, Workload
from .._rules.triage.findings import Change
from .api import Api, path_of
from .transport import ApiError
from .waiting import wait_for

PROMPT_ANNOTATION = "headroom.k8s/retry"
CONFLICTS = 10


def apply_change(api: Api, change: Change) -> None:
    if not _swap(api, change, change.undo, change.patch):
        raise HeadroomError(f"{change.kind} {change.name} changed after the plan was made.")


def undo_change(api: Api, change: Change) -> bool:
    """Whether there was anything to undo. Values that are not ours, or no longer, are left alone."""
    return _swap(api, change, change.patch, change.undo)


def _swap(api: Api, change: Change, expected: Mapping[str, Any], patch: Mapping[str, Any]) -> bool:
    """Patch the object if it still holds what is expected. Status updates also move its version, hence the retries."""
    path = path_of(KIND_NAMED[change.kind], change.name, change.namespace)
    for _ in range(CONFLICTS):
        current = api.get(path)
        if current is None or current["metadata"]["uid"] != change.uid or not _holds(current, expected, change.kind):
            return False
        metadata = {**patch.get("metadata", {}), "resourceVersion": current["metadata"]["resourceVersion"]}
        try:
            api.patch(path, {**patch, "metadata": metadata})
        except ApiError as error:
            if error.status != 409:
                raise
        else:
            return True
    raise HeadroomError(f"{change.kind} {change.name} keeps changing, so it could not be patched.")


def _holds(current: Any, expected: Any, kind: str) -> bool:
    if isinstance(expected, Mapping):
        return all(_holds((current or {}).get(key), value, kind) for key, value in expected.items())
    if kind == ResourceQuota.kind and current is not None:
        return to_milli(current) == to_milli(expected)  # the server rewrites quantities
    return bool(current == expected)


def wait_until_enforced(api: Api, changes: Iterable[Change], timeout: float, check: Callable[[], None]) -> None:
    """Admission goes by a quota's status, which its controller copies from the spec. `check` may raise to give up."""

    def enforced() -> bool:
        check()
        quotas = [api.find(ResourceQuota, one.name, one.namespace) for one in changes if one.kind == ResourceQuota.kind]
        return all(parse_resources(quota.status.hard) == quota.hard for quota in quotas if quota)

    wait_for(enforced, timeout=timeout, what="the quota controller to take up the change")


def recount_quotas(api: Api, changes: Iterable[Change]) -> None:
    """A create that fails after admission stays charged for five minutes, which an exact quota has no room for.

    A StatefulSet's controller often makes one. Use is counted afresh when `hard` changes, so change it there and back.
    """
    for change in changes:
        if change.kind == ResourceQuota.kind:
            undo_change(api, change)
            apply_change(api, change)


def prompt_controller(api: Api, workload: Workload) -> None:
    """After refusals a controller waits up to 17 minutes, but any edit of its object wakes it.

    An annotation is set and taken off again. Without the right to do so, we can only wait.
    """
    if isinstance(workload, Deployment):  # its annotations count as spec, and its ReplicaSet makes the pods
        return
    path = path_of(type(workload), workload.name, workload.namespace)
    try:
        for value in (uuid.uuid4().hex, None):
            api.patch(path, {"metadata": {"annotations": {PROMPT_ANNOTATION: value}}})
    except ApiError as error:
        if error.status not in (403, 404):
            raise
