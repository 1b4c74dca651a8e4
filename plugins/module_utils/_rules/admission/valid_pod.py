"""The API server's validation of a pod's names, ports and placement rules."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping

from ..._model.labels import (
    LabelSelector,
    NodeSelectorTerm,
    Requirement,
    is_dns_label,
    is_dns_subdomain,
    is_label_key,
    is_label_value,
)
from ..._model.placement import Affinity, PodAffinityTerm, SpreadConstraint, Toleration
from ..._model.pods import PodSpec
from .refusal import Refusal, invalid
from .valid_resources import containers_with_paths

Problems = Iterator[Refusal]
_SET_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_DNS = "must consist of lower case letters, digits and '-', and start and end with a letter or digit"


def one_of(field: str, value: str, allowed: Collection[str]) -> Problems:
    if value not in allowed:
        yield invalid(field, f'Unsupported value: "{value}": supported values: {", ".join(filter(None, allowed))}')


def name_problems(field: str, name: str, *, dotted: bool = False) -> Problems:
    if not name:
        yield invalid(field, "Required value")
    elif not (is_dns_subdomain if dotted else is_dns_label)(name):
        yield invalid(field, f'Invalid value: "{name}": {_DNS}, in at most {253 if dotted else 63} characters')


def label_problems(field: str, labels: Mapping[str, str]) -> Problems:
    for key, value in labels.items():
        if not is_label_key(key) or not is_label_value(value):
            yield invalid(field, f'Invalid value: "{key}={value}": not a valid label')


def selector_problems(field: str, selector: LabelSelector | None) -> Problems:
    if selector:
        yield from label_problems(f"{field}.matchLabels", selector.match_labels)
        yield from _requirements(f"{field}.matchExpressions", selector.match_expressions, _SET_OPERATORS)


def spec_problems(spec: PodSpec) -> Problems:
    if not spec.containers:
        yield invalid("spec.containers", "Required value")
    yield from _unique_names((f"spec.volumes[{index}]", volume.name) for index, volume in enumerate(spec.volumes))
    yield from _unique_names((path, container.name) for path, container in containers_with_paths(spec))
    for path, container in containers_with_paths(spec):
        if not container.image.strip():
            yield invalid(f"{path}.image", "Required value")
    yield from _ports(spec)
    yield from one_of("spec.restartPolicy", spec.restart_policy, ("", "Always", "OnFailure", "Never"))
    yield from label_problems("spec.nodeSelector", spec.node_selector)
    if spec.active_deadline_seconds is not None and not 0 < spec.active_deadline_seconds < 2**31:
        yield invalid("spec.activeDeadlineSeconds", "Invalid value: must be between 1 and 2147483647")
    if spec.node_name and spec.scheduling_gates:
        yield invalid("spec.nodeName", "Forbidden: cannot be set until all schedulingGates have been cleared")
    for index, toleration in enumerate(spec.tolerations):
        yield from _toleration(f"spec.tolerations[{index}]", toleration)
    yield from _affinity(spec.affinity)
    yield from _spread(spec.topology_spread_constraints)


def _unique_names(named: Iterable[tuple[str, str]]) -> Problems:
    seen = set()
    for path, name in named:
        yield from name_problems(f"{path}.name", name)
        if name in seen:
            yield invalid(f"{path}.name", f'Duplicate value: "{name}"')
        seen.add(name)


def _ports(spec: PodSpec) -> Problems:
    taken = set()
    for path, container in containers_with_paths(spec):
        for index, port in enumerate(container.ports):
            field = f"{path}.ports[{index}]"
            if not 0 < port.container_port < 65536:
                yield invalid(f"{field}.containerPort", "Invalid value: must be between 1 and 65535")
            if not 0 <= port.host_port < 65536:
                yield invalid(f"{field}.hostPort", "Invalid value: must be between 1 and 65535")
            yield from one_of(f"{field}.protocol", port.protocol, ("TCP", "UDP", "SCTP"))
            if port.host_port and container in spec.containers:
                if spec.host_network and port.host_port != port.container_port:
                    yield invalid(f"{field}.hostPort", "Invalid value: must match containerPort with hostNetwork")
                if (key := (port.protocol, port.host_ip, port.host_port)) in taken:
                    yield invalid(f"{field}.hostPort", f"Duplicate value: {port.host_port}")
                taken.add(key)


def _toleration(field: str, toleration: Toleration) -> Problems:
    yield from one_of(f"{field}.operator", toleration.operator, ("", "Equal", "Exists"))
    yield from one_of(f"{field}.effect", toleration.effect, ("", "NoSchedule", "PreferNoSchedule", "NoExecute"))
    if toleration.key:
        yield from label_problems(f"{field}.key", {toleration.key: toleration.value})
    elif toleration.operator != "Exists":
        yield invalid(f"{field}.operator", "Invalid value: must be Exists when `key` is empty")
    if toleration.operator == "Exists" and toleration.value:
        yield invalid(f"{field}.operator", "Invalid value: `value` must be empty when `operator` is Exists")
    if toleration.toleration_seconds is not None and toleration.effect != "NoExecute":
        yield invalid(f"{field}.effect", "Invalid value: must be NoExecute when `tolerationSeconds` is set")


def _requirements(field: str, requirements: Iterable[Requirement], operators: Collection[str]) -> Problems:
    for index, requirement in enumerate(requirements):
        path, operator, count = f"{field}[{index}]", requirement.operator, len(requirement.values)
        yield from one_of(f"{path}.operator", operator, operators)
        if {"In": not count, "NotIn": not count, "Gt": count != 1, "Lt": count != 1}.get(operator, count):
            yield invalid(f"{path}.values", f"Invalid value: {count} values do not go with the operator {operator}")
        for value in requirement.values or ("",):
            yield from label_problems(path, {requirement.key: value})


def _affinity(affinity: Affinity) -> Problems:
    required, preferred = (f"{when}DuringSchedulingIgnoredDuringExecution" for when in ("required", "preferred"))
    nodes, field = affinity.node_affinity, "spec.affinity.nodeAffinity"
    if nodes.required and not nodes.required.terms:
        yield invalid(f"{field}.{required}.nodeSelectorTerms", "Required value: must have at least one term")
    for index, node_term in enumerate(nodes.required.terms if nodes.required else ()):
        yield from _node_term(f"{field}.{required}.nodeSelectorTerms[{index}]", node_term)
    for index, wish in enumerate(nodes.preferred):
        yield from _weight(f"{field}.{preferred}[{index}]", wish.weight)
    for name, rules in (("podAffinity", affinity.pod_affinity), ("podAntiAffinity", affinity.pod_anti_affinity)):
        for index, term in enumerate(rules.required):
            yield from _pod_term(f"spec.affinity.{name}.{required}[{index}]", term)
        for index, weighted in enumerate(rules.preferred):
            path = f"spec.affinity.{name}.{preferred}[{index}]"
            yield from _weight(path, weighted.weight)
            yield from _pod_term(f"{path}.podAffinityTerm", weighted.pod_affinity_term)


def _weight(field: str, weight: int) -> Problems:
    if not 1 <= weight <= 100:
        yield invalid(f"{field}.weight", f"Invalid value: {weight}: must be in the range 1-100")


def _node_term(field: str, term: NodeSelectorTerm) -> Problems:
    yield from _requirements(f"{field}.matchExpressions", term.match_expressions, (*_SET_OPERATORS, "Gt", "Lt"))
    for index, one in enumerate(term.match_fields):
        if one.key != "metadata.name" or one.operator not in ("In", "NotIn") or len(one.values) != 1:
            yield invalid(f"{field}.matchFields[{index}]", "Invalid value: must be metadata.name In or NotIn one name")


def _pod_term(field: str, term: PodAffinityTerm) -> Problems:
    if not is_label_key(term.topology_key):
        yield invalid(f"{field}.topologyKey", "Required value: must be a label key")
    yield from selector_problems(f"{field}.labelSelector", term.label_selector)
    yield from selector_problems(f"{field}.namespaceSelector", term.namespace_selector)
    yield from _label_keys(field, term.label_selector, term.match_label_keys + term.mismatch_label_keys)


def _label_keys(field: str, selector: LabelSelector | None, keys: Collection[str]) -> Problems:
    if keys and selector is None:
        yield invalid(f"{field}.matchLabelKeys", "Forbidden: must not be specified when labelSelector is not set")


def _spread(constraints: Iterable[SpreadConstraint]) -> Problems:
    seen = set()
    for index, one in enumerate(constraints):
        field = f"spec.topologySpreadConstraints[{index}]"
        if one.max_skew <= 0:
            yield invalid(f"{field}.maxSkew", f"Invalid value: {one.max_skew}: must be greater than zero")
        if not one.topology_key:
            yield invalid(f"{field}.topologyKey", "Required value")
        yield from one_of(f"{field}.whenUnsatisfiable", one.when_unsatisfiable, ("DoNotSchedule", "ScheduleAnyway"))
        if (key := (one.topology_key, one.when_unsatisfiable)) in seen:
            yield invalid(f"{field}.topologyKey", f'Duplicate value: "{one.topology_key}"')
        seen.add(key)
        if one.min_domains is not None and (one.min_domains <= 0 or one.when_unsatisfiable != "DoNotSchedule"):
            yield invalid(f"{field}.minDomains", "Invalid value: must be above zero, and needs DoNotSchedule")
        yield from one_of(f"{field}.nodeAffinityPolicy", one.node_affinity_policy, ("Honor", "Ignore"))
        yield from one_of(f"{field}.nodeTaintsPolicy", one.node_taints_policy, ("Honor", "Ignore"))
        yield from selector_problems(f"{field}.labelSelector", one.label_selector)
        yield from _label_keys(field, one.label_selector, one.match_label_keys)
