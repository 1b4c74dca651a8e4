"""PodTopologySpread's score: the pod's soft constraints, or the built-in ones when it has none at all."""

from __future__ import annotations

import math
from collections import Counter

from ...._model.cluster import Cluster
from ...._model.defaults import merge_label_keys
from ...._model.labels import LabelSelector, Requirement, has_labels
from ...._model.nodes import HOSTNAME_LABEL
from ...._model.placement import SpreadConstraint
from ...._model.pods import Pod
from ...._model.workloads import ReplicationController, Service
from ...successors import controller_of
from ..filters.node_affinity import meeting
from ..filters.protocol import Nodes
from ..filters.topology_spread import included_nodes
from ..state import Placement

_BUILT_IN_SKEWS = {HOSTNAME_LABEL: 3, "topology.kubernetes.io/zone": 5}


def spread_scores(placement: Placement, pod: Pod, feasible: Nodes) -> dict[str, int]:
    own = pod.spec.topology_spread_constraints
    soft = [merge_label_keys(each, pod) for each in own if each.when_unsatisfiable == "ScheduleAnyway"]
    constraints = soft if own else _built_in(placement.cluster, pod)
    # Only a pod's own constraints pass over a node that lacks one of their labels.
    keys = [Requirement(each.topology_key, "Exists") for each in soft]
    scored = meeting(placement, keys, feasible)
    if not constraints or not scored:
        return {}
    crowding = dict.fromkeys(scored, 0.0)
    for constraint in constraints:
        for value, nodes in _crowding(placement, pod, constraint, scored, keys):
            for node in nodes:
                crowding[node] += value
    rounded = {value: int(value + 0.5) for value in set(crowding.values())}
    least, most = min(rounded.values()), max(rounded.values())
    scores = {value: 100 * (most + least - whole) // most if most else 100 for value, whole in rounded.items()}
    return {node: scores[value] for node, value in crowding.items()}


def counted_pods(placement: Placement, pod: Pod, constraint: SpreadConstraint) -> list[Pod]:
    """An empty selector counts no pod."""
    requirements = constraint.label_selector.requirements if constraint.label_selector else ()
    others = placement.pods_matching([pod.namespace], requirements) if requirements else ()
    return [other for other in others if not other.terminating]


def _crowding(
    placement: Placement, pod: Pod, constraint: SpreadConstraint, scored: Nodes, keys: list[Requirement]
) -> list[tuple[float, Nodes]]:
    """Groups of the scored nodes, each with what the constraint adds to them."""
    key, slack = constraint.topology_key, constraint.max_skew - 1
    held = Counter(other.spec.node_name for other in counted_pods(placement, pod, constraint))
    counts = {
        node: held[node] for node in included_nodes(placement, pod, constraint, meeting(placement, keys, set(held)))
    }
    if key == HOSTNAME_LABEL:
        weight = math.log(len(scored) + 2)
        labelled = {node for node in scored if key in placement.nodes[node].node.metadata.labels}
        occupied = [(counts[node] * weight + slack, {node}) for node in labelled & counts.keys()]
        return [(slack, labelled - counts.keys()), *occupied]
    domains = {value: nodes for value, names in placement.labelled(key).items() if (nodes := scored & names)}
    unlabelled = sum(map(len, domains.values())) < len(scored)  # they count as one more domain
    weight = math.log(len(domains) + unlabelled + 2)
    by_domain: Counter[str | None] = Counter()
    for node, count in counts.items():
        by_domain[placement.nodes[node].node.labels.get(key)] += count
    return [(by_domain[value] * weight + slack, nodes) for value, nodes in domains.items()]


def _built_in(cluster: Cluster, pod: Pod) -> list[SpreadConstraint]:
    """They count the pods that share all the pod's services and its controller."""
    labels: dict[str, str] = {}
    for service in cluster.within(Service, pod.namespace):
        if has_labels(pod.labels, service.spec.selector):
            labels |= service.spec.selector
    selector = _controller_selector(cluster, pod)
    selector = LabelSelector(labels | selector.match_labels, selector.match_expressions)
    return [
        SpreadConstraint(skew, key, "ScheduleAnyway", selector)
        for key, skew in _BUILT_IN_SKEWS.items()
        if selector.requirements
    ]


def _controller_selector(cluster: Cluster, pod: Pod) -> LabelSelector:
    """Where a dump lacks the selector, the pod's labels stand in for it."""
    controller = controller_of(cluster, pod)
    if controller and controller.spec.selector and not isinstance(controller, ReplicationController):
        return controller.spec.selector
    own = ("statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index")
    return LabelSelector({key: value for key, value in pod.labels.items() if pod.controller and key not in own})
