"""Making one PrometheusRule hold exactly the tested groups."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._io.api import Api, Manifest, api_path
from .._io.documents import dump_yaml
from .._io.prometheus_rules import ensure_crd, first_difference, rule_manifest, rule_path, serves_rules
from .._model.errors import HeadroomError
from .._model.libraries import Record, msgspec
from .._model.meta import MANAGED_BY_LABEL, MANAGER


class RuleObject(Record, frozen=True):
    name: str
    namespace: str
    labels: dict[str, str]
    create_namespace: bool
    install_crd: bool

    @property
    def path(self) -> str:
        return rule_path(self.name, self.namespace)

    def __str__(self) -> str:
        return f"PrometheusRule {self.namespace}/{self.name}"


def store_rules(api: Api, target: RuleObject, groups: Sequence[Any], *, check_mode: bool) -> dict[str, str] | None:
    """The diff, or None when the object was right already."""
    manifest = rule_manifest(target.name, target.namespace, groups, {**target.labels, MANAGED_BY_LABEL: MANAGER})
    before = _find_ours(api, target)
    if before is None and not _prepare(api, target, check_mode):
        return _diff(target, None, manifest)
    # Server-side apply would keep a group or a field that someone added, so changed groups are replaced whole.
    stale = before is not None and first_difference(groups, _groups(before))
    replacement = {"metadata": {"uid": before and before["metadata"]["uid"]}, "spec": manifest["spec"]}
    trial = api.apply(manifest, dry_run=True)
    if stale:
        trial["spec"] = api.patch(target.path, replacement, dry_run=True)["spec"]
    if difference := first_difference(groups, _groups(trial)):
        raise HeadroomError(f"The cluster would store other rules than were tested, so none were sent: {difference}.")
    if check_mode:
        return _diff(target, before, trial)
    if stale:
        api.patch(target.path, replacement)
    api.apply(manifest)
    stored = api.get(target.path)
    if difference := first_difference(groups, _groups(stored)):
        raise HeadroomError(f"{target} was written, but differs from what was tested: {difference}.", changed=True)
    return _diff(target, before, stored)


def remove_rules(api: Api, target: RuleObject, *, check_mode: bool) -> dict[str, str] | None:
    before = _find_ours(api, target)
    if before and not check_mode:
        api.delete(target.path, uid=before["metadata"]["uid"])
    return _diff(target, before, None)


def _find_ours(api: Api, target: RuleObject) -> Manifest | None:
    found = api.get(target.path)
    if found and found["metadata"].get("labels", {}).get(MANAGED_BY_LABEL) != MANAGER:
        raise HeadroomError(
            f"{target} exists and is not ours, so it was left alone. Choose another name, or hand it over with the"
            f" label {MANAGED_BY_LABEL}={MANAGER}."
        )
    return found


def _prepare(api: Api, target: RuleObject, check_mode: bool) -> bool:
    """Create the kind and the namespace where allowed. False when check mode has left one missing."""
    lacks_kind = not serves_rules(api)
    # Rights on one namespace's rules need not include reading the namespace.
    lacks_namespace = api.request("GET", api_path("v1", "namespaces", target.namespace)).status == 404
    problems = []
    if lacks_kind and not target.install_crd:
        problems.append(
            "The cluster has no PrometheusRule kind: install the Prometheus Operator, write a plain rule file"
            " with `dest`, or set `install_crd` to store the rules all the same."
        )
    if lacks_namespace and not target.create_namespace:
        problems.append(f"The namespace {target.namespace} does not exist: create it, or set `create_namespace`.")
    if problems:
        raise HeadroomError(" ".join(problems))
    if check_mode:
        return not (lacks_kind or lacks_namespace)
    if lacks_namespace:
        api.apply(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": target.namespace}}, manager="headroom-rules"
        )
    ensure_crd(api)
    return True


def _groups(manifest: Manifest | None) -> Any:
    return (manifest or {}).get("spec", {}).get("groups", [])


def _diff(target: RuleObject, before: Manifest | None, after: Manifest | None) -> dict[str, str] | None:
    old, new = (
        dump_yaml(_sorted({"labels": it["metadata"].get("labels"), "groups": _groups(it)})) if it else ""
        for it in (before, after)
    )
    return (
        None if old == new else {"before_header": str(target), "after_header": str(target), "before": old, "after": new}
    )


def _sorted(value: Any) -> Any:
    """The API server sorts keys; a prediction must read the same."""
    return msgspec.json.decode(msgspec.json.encode(value, order="sorted"))
