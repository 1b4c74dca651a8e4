"""A lab's current state: its nodes, and the pods and policies of its namespaces."""

from __future__ import annotations

from typing import Any

from .._model.nested import dig
from .._model.quantity import format_quantity
from .._model.text import table
from .checks import shown
from .objects import Ref, pod_summary, quota_summary
from .view import View


def observe(view: View) -> dict[str, Any]:
    namespaces = [name for name in view.lab.namespaces if view.get(Ref("Namespace", name))]
    keys = [step.node_label[0] for step in view.lab.steps if step.node_label]
    nodes = [
        {
            "name": node.name,
            "uid": node.metadata.uid,
            "ready": node.ready,
            "allocatable_cpu_m": node.allocatable.get("cpu", 0),
            "labels": {key: node.labels[key] for key in keys if key in node.labels},
        }
        for node in view.nodes
    ]
    state = {
        "cluster": view.folder.memory.cluster,
        "runtime": view.runtime,
        "nodes": nodes,
        "namespaces": namespaces,
        "pods": [pod_summary(pod) for name in namespaces for pod in view.items("pods", name)],
        "quotas": [
            {"namespace": name, **quota_summary(quota)}
            for name in namespaces
            for quota in view.items("resourcequotas", name)
        ],
        "limit_ranges": [
            {"namespace": name, "name": item["metadata"]["name"], "limits": dig(item, "spec", "limits") or []}
            for name in namespaces
            for item in view.items("limitranges", name)
        ],
    }
    return {"state": state, "lines": _lines(view.lab.name, state)}


def _lines(lab: str, state: dict[str, Any]) -> list[str]:
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("NODE", "READY", "CPU", "LABELS"): [
            (
                node["name"],
                shown(node["ready"]),
                format_quantity("cpu", node["allocatable_cpu_m"]),
                shown(node["labels"]),
            )
            for node in state["nodes"]
        ],
        ("POD", "STATE", "NODE", "QOS", "REQUESTS"): [
            (_full_name(pod), _pod_state(pod), pod["node"], pod["qos_class"], shown(pod["requests"]))
            for pod in state["pods"]
        ],
        ("QUOTA", "RESOURCE", "USED", "HARD"): [
            (_full_name(quota), resource, quota["used"].get(resource), hard)
            for quota in state["quotas"]
            for resource, hard in quota["hard"].items()
        ],
        ("LIMITRANGE", "RULE"): [
            (_full_name(item), shown(rule)) for item in state["limit_ranges"] for rule in item["limits"]
        ],
    }
    lines = [f"The {lab} lab, on {state['runtime']} nodes. Namespaces: {shown(state['namespaces'])}."]
    return lines + [line for header, rows in tables.items() if rows for line in ("", *table(header, rows))]


def _full_name(item: dict[str, Any]) -> str:
    return f"{item['namespace']}/{item['name']}"


def _pod_state(pod: dict[str, Any]) -> str:
    cause = pod["waiting"] or pod["scheduled"]["reason"]
    return f"{pod['phase']} ({cause})" if cause else str(pod["phase"])
