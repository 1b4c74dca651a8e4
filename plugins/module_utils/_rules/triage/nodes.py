"""What a pod asks of a node's identity, and the same pod with one such demand lifted."""

from __future__ import annotations

from ..._model.labels import Requirement, as_requirements
from ..._model.libraries import msgspec
from ..._model.nodes import Node
from ..._model.placement import NodeAffinity, Toleration
from ..._model.pods import Pod
from ..scheduling.filters.cordon import CORDON_TAINT
from ..scheduling.scheduler import schedule
from ..scheduling.state import Placement

ABOUT_OTHER_PODS = ("host_port", "resources", "topology_spread", "pod_affinity")
_IGNORES_CORDONS = Toleration(CORDON_TAINT.key, "Exists")


def eligible_nodes(placement: Placement, pod: Pod) -> frozenset[str]:
    """Those that would take it if they were empty and large enough."""
    return schedule(placement, pod, skip=ABOUT_OTHER_PODS).feasible


def is_virtual(node: Node) -> bool:
    """One of the sandbox's, or of kwok's: it runs no containers."""
    return node.status.node_info.container_runtime_version.startswith(("virtual://", "kwok"))


def ignoring_cordons(pod: Pod) -> Pod:
    """A cordon is a flag and a taint. This toleration passes both."""
    tolerations = (*pod.spec.tolerations, _IGNORES_CORDONS)
    return msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, tolerations=tolerations))


def ignoring_labels(pod: Pod) -> Pod:
    affinity = msgspec.structs.replace(pod.spec.affinity, node_affinity=NodeAffinity())
    return msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, node_selector={}, affinity=affinity))


def label_choices(pod: Pod) -> list[tuple[Requirement, ...]]:
    """A node must meet all of one of these. Terms that name their nodes are left out."""
    always = as_requirements(pod.spec.node_selector)
    required = pod.spec.affinity.node_affinity.required
    if required is None:
        return [always]
    return [
        always + term.match_expressions for term in required.terms if term.match_expressions and not term.match_fields
    ]


def topology_keys(pod: Pod) -> tuple[str, ...]:
    """The node labels that its hard spread and affinity rules go by."""
    affinity = pod.spec.affinity
    spread = [one for one in pod.spec.topology_spread_constraints if one.when_unsatisfiable != "ScheduleAnyway"]
    terms = affinity.pod_affinity.required + affinity.pod_anti_affinity.required
    return tuple(sorted({one.topology_key for one in spread} | {term.topology_key for term in terms}))


def spelled(requirement: Requirement) -> str:
    """As kubectl writes a selector."""
    key, values = requirement.key, requirement.values
    if requirement.operator == "In" and len(values) == 1:
        return f"{key}={values[0]}"
    if not values:
        return key if requirement.operator == "Exists" else f"!{key}"
    return f"{key} {requirement.operator.lower()} ({','.join(values)})"
