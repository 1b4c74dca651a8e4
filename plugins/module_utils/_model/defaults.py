"""What the API server fills in, for manifests that it has not seen. Stored objects come out unchanged."""

from __future__ import annotations

from typing import TypeVar

from .labels import LabelSelector, Requirement
from .libraries import msgspec
from .placement import PodAffinity, PodAffinityTerm, SpreadConstraint
from .pods import Container, Pod, Requirements
from .policies import LimitRule
from .quantity import format_quantity, to_milli, to_nano
from .resources import containers_total, is_pod_level

Selecting = TypeVar("Selecting", PodAffinityTerm, SpreadConstraint)


def with_defaults(pod: Pod) -> Pod:
    """Requests follow limits, and on the host's network every port is a host port."""
    spec = pod.spec
    spec = msgspec.structs.replace(
        spec,
        containers=tuple(_container(container, spec.host_network) for container in spec.containers),
        init_containers=tuple(_container(container, spec.host_network) for container in spec.init_containers),
    )
    pod = msgspec.structs.replace(pod, spec=spec)
    if not spec.resources:
        return pod
    return msgspec.structs.replace(pod, spec=msgspec.structs.replace(spec, resources=_pod_level(pod, spec.resources)))


def _container(container: Container, host_network: bool) -> Container:
    given, ports = container.resources, container.ports
    if host_network:
        ports = tuple(msgspec.structs.replace(port, host_port=port.host_port or port.container_port) for port in ports)
    resources = Requirements(given.limits | given.requests, given.limits)
    return msgspec.structs.replace(container, resources=resources, ports=ports)


def _pod_level(pod: Pod, given: Requirements) -> Requirements:
    if not given.limits and not given.requests:
        return given
    huge_pages = {
        name: format_quantity(name, milli)
        for name, milli in containers_total(pod, "limits").items()
        if name.startswith("hugepages-") and name not in given.requests
    }
    limits = huge_pages | given.limits
    if not limits:
        return given
    from_limits = {name: quantity for name, quantity in limits.items() if is_pod_level(name)}
    # The server adds these up before it rounds each container's request.
    from_containers = {
        name: format_quantity(name, to_milli(f"{nano}n"))
        for name, nano in containers_total(pod, "requests", to_nano).items()
        if name in ("cpu", "memory")
    }
    return Requirements(from_limits | from_containers | given.requests, limits)


def with_label_keys_merged(pod: Pod) -> Pod:
    """matchLabelKeys and mismatchLabelKeys become part of their selector when a pod is created."""

    def merged(rules: PodAffinity) -> PodAffinity:
        preferred = tuple(
            msgspec.structs.replace(term, pod_affinity_term=merge_label_keys(term.pod_affinity_term, pod))
            for term in rules.preferred
        )
        return PodAffinity(tuple(merge_label_keys(term, pod) for term in rules.required), preferred)

    given = pod.spec.affinity
    affinity = msgspec.structs.replace(
        given, pod_affinity=merged(given.pod_affinity), pod_anti_affinity=merged(given.pod_anti_affinity)
    )
    return msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, affinity=affinity))


def merge_label_keys(holder: Selecting, pod: Pod) -> Selecting:
    if holder.label_selector is None:
        return holder
    selector = _narrowed(
        holder.label_selector, holder.match_label_keys, getattr(holder, "mismatch_label_keys", ()), pod
    )
    return msgspec.structs.replace(holder, label_selector=selector)


def _narrowed(selector: LabelSelector, same: tuple[str, ...], different: tuple[str, ...], pod: Pod) -> LabelSelector:
    keys = {"In": same, "NotIn": different}
    added = [
        Requirement(key, operator, (pod.labels[key],))
        for operator in keys
        for key in keys[operator]
        if key in pod.labels
    ]
    expressions = tuple(dict.fromkeys((*selector.match_expressions, *added)))
    return LabelSelector(selector.match_labels, expressions)


def rule_with_defaults(rule: LimitRule) -> LimitRule:
    """A container's default limit falls back to `max`, and its default request to that limit, then to `min`."""
    if rule.type != "Container":
        return rule
    default = rule.max | rule.default
    return msgspec.structs.replace(rule, default=default, default_request=rule.min | default | rule.default_request)
