"""Steps 7 and 8: rules that behave as required, and the very same rules stored in the cluster."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..._io.api import Manifest
from ..._io.documents import parse_documents
from ..._io.prometheus_rules import API_VERSION, CRD_NAME, ensure_crd, first_difference, rule_manifest
from ..._model.errors import InputError
from ..._model.nested import dig
from ..action import Action
from ..checks import Check, Fault, equal, expect
from ..lab import Seen
from ..objects import Ref
from ..view import View
from .incident import REPLICAS, pool_nodes, running_pods
from .tenancy import TENANTS, tenant_namespaces

MONITORING = Ref("Namespace", "monitoring")
DEFINITION = Ref("CustomResourceDefinition", CRD_NAME, api_version="apiextensions.k8s.io/v1")
RULE = Ref("PrometheusRule", "platform-slo", MONITORING.name, API_VERSION)
RULES_FILE, MANIFEST_FILE = "platform-rules.yaml", "platform-rules-cr.yaml"


def solve_rules(_: View) -> str:
    from ..._jobs.lab_rules import reference_rule_file

    return reference_rule_file()


def check_rule_file(view: View) -> Iterator[Check]:
    yield expect(RULES_FILE, True, "rule groups", f"{len(_groups(view))} of them", "")


def check_rules(view: View) -> Iterator[Check]:
    from ..._jobs.lab_rules import judge_rule_file

    verdicts = judge_rule_file(view.text(RULES_FILE))
    if not all(verdict.passed for verdict in verdicts):
        yield from _check_order(view)
    for verdict in verdicts:
        yield expect(verdict.name, verdict.passed, verdict.expected, verdict.observed, verdict.hint)


def _check_order(view: View) -> Iterator[Check]:
    """Right expressions in the wrong order fail only by a minute, which no scenario's hint would explain."""
    from ..._rules.slo.ops_lab import ALERT, RECORD

    is_read = False
    for rule in _rules_of(_groups(view)):
        is_read |= dig(rule, "alert") == ALERT and RECORD in str(dig(rule, "expr"))
        if dig(rule, "record") == RECORD:
            hint = "Rules run from the top down, so the alert reads last minute's ratio. Put the record first."
            yield expect(
                "order of the rules",
                not is_read,
                "the record, then the alert",
                "the alert first" if is_read else "the same",
                hint,
            )


def _rules_of(groups: list[Any]) -> list[Any]:
    return [rule for group in groups if isinstance(dig(group, "rules"), list) for rule in group["rules"]]


def solve_manifest(view: View) -> Manifest:
    return rule_manifest(RULE.name, RULE.namespace, _groups(view))


def check_manifest(view: View) -> Iterator[Check]:
    hint = f"Copy the whole of `groups` from {RULES_FILE}: promtool's verdict holds only for those."
    yield _same_groups(view, MANIFEST_FILE, _manifests(view)[RULE], hint)


def define_rules(view: View) -> None:
    if created := ensure_crd(view.api):
        view.folder.record(DEFINITION.path, created["metadata"]["uid"])


def deploy(action: Action) -> None:
    manifests = _manifests(action.view)
    action.put(manifests.get(MONITORING) or MONITORING.manifest())
    action.put(manifests[RULE])


def check_deployment(view: View) -> Iterator[Check]:
    yield _same_groups(view, f"the stored {RULE}", view.need(RULE), f"Run `kubectl apply -f {MANIFEST_FILE}`.")
    counted = count_report(view)
    for key, goal in {"tenants": len(TENANTS), "pool_nodes": 1, "ledger_running": REPLICAS}.items():
        fault: Fault = "waiting" if key == "ledger_running" else "wrong"
        yield equal(key, goal, counted[key], "The earlier steps must still hold.", fault)


def count_report(view: View) -> Seen:
    rules = _rules_of(dig(view.need(RULE), "spec", "groups") or [])
    return {
        "tenants": len(tenant_namespaces(view)),
        "pool_nodes": len(pool_nodes(view)),
        "ledger_running": running_pods(view),
        "alert_rules": sum(bool(dig(rule, "alert")) for rule in rules),
    }


def _same_groups(view: View, what: str, manifest: Manifest, hint: str) -> Check:
    difference = first_difference(_groups(view), dig(manifest, "spec", "groups"))
    observed = f"they differ: {difference}" if difference else "the same"
    return expect(f"groups of {what}", not difference, f"those of {RULES_FILE}", observed, hint)


def _manifests(view: View) -> dict[Ref, Manifest]:
    return view.manifests(MANIFEST_FILE, [RULE], optional=[MONITORING])


def _groups(view: View) -> list[Any]:
    groups = dig(parse_documents(view.text(RULES_FILE), RULES_FILE), 0, "groups")
    if not isinstance(groups, list):
        raise InputError(f"{RULES_FILE} must have a list `groups` at its top.")
    return groups
