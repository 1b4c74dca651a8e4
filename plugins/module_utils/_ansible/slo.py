"""The options of `slo_rules`, and their way to typed values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._io.connection import connect_with, connection_spec
from .._jobs.rule_object import RuleObject
from .._jobs.slo_rules import Outputs, publish_rules, withdraw_rules
from .._model.meta import TENANT_LABEL
from .._rules.slo.declared import declared_groups
from .edge import optional_path

_SLO_TEXTS = ("total", "success", "failure", "period", "window", "for", "no_data_for", "summary", "runbook_url")


def slo_rules_spec() -> dict[str, dict[str, Any]]:
    slo = {
        "name": {"type": "str", "required": True},
        "objective": {"type": "raw", "required": True},
        **{name: {"type": "str"} for name in (*_SLO_TEXTS, "group", "record", "alert")},
        "by": {"type": "list", "elements": "str", "default": []},
        "alerting": {"type": "str", "choices": ["burn_rate", "threshold"], "default": "burn_rate"},
        "severity": {"type": "str", "default": "critical"},
        "ticket_severity": {"type": "str", "default": "warning"},
        "labels": {"type": "dict", "default": {}},
    }
    tenant_settings = {
        "quota_percent": {"type": "raw", "default": 90},
        "overcommit": {"type": "float", "default": 1.25},
        "for": {"type": "str", "default": "15m"},
        "pending_for": {"type": "str", "default": "15m"},
        "selector": {"type": "str", "default": ""},
        "severity": {"type": "str", "default": "warning"},
        "labels": {"type": "dict", "default": {}},
        "runbook_url": {"type": "str"},
    }
    return {
        **connection_spec(),
        "slos": {"type": "list", "elements": "dict", "default": [], "options": slo},
        "tenant_alerts": {"type": "bool", "default": False},
        "tenant_alert_settings": {"type": "dict", "default": {}, "options": tenant_settings},
        "tenant_label": {"type": "str", "default": TENANT_LABEL},
        "dest": {"type": "path"},
        "tests_dir": {"type": "path"},
        "namespace": {"type": "str"},
        "name": {"type": "str", "default": "headroom-slo"},
        "labels": {"type": "dict", "default": {}},
        "create_namespace": {"type": "bool", "default": False},
        "install_crd": {"type": "bool", "default": False},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    }


def run_slo_rules(options: Mapping[str, Any], *, check_mode: bool) -> dict[str, Any]:
    target = None
    if options["namespace"]:
        flags = options["create_namespace"], options["install_crd"]
        target = RuleObject(options["name"], options["namespace"], options["labels"], *flags)
    files = optional_path(options["dest"]), optional_path(options["tests_dir"])
    outputs = Outputs(*files, target, lambda: connect_with(options))
    if options["state"] == "absent":
        return withdraw_rules(outputs, check_mode=check_mode)
    tenant_settings = options["tenant_alert_settings"] if options["tenant_alerts"] else None
    groups = declared_groups(options["slos"], tenant_settings, options["tenant_label"])
    return publish_rules(groups, outputs, check_mode=check_mode)
