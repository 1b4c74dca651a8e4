"""NodeAffinity: the node selector and the required node affinity."""

from __future__ import annotations

from collections.abc import Iterable

from ...._model.labels import NodeSelector, NodeSelectorTerm, Requirement, as_requirements
from ...._model.pods import Pod
from ..state import Placement
from .protocol import Nodes, Rejected


def early(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    """When every term names its nodes, no filter sees the others."""
    required = pod.spec.affinity.node_affinity.required
    named: set[str] = set()
    for term in required.terms if required else ():
        choices = [set(field.values) for field in term.match_fields if field.operator == "In"]
        if not choices:
            return
        named |= set.intersection(*choices)
    if required and required.terms:
        yield (
            "node(s) didn't satisfy plugin(s) [NodeAffinity]" if named else "pod affinity terms conflict",
            nodes - named,
        )


def reject(placement: Placement, pod: Pod, nodes: Nodes) -> Rejected:
    if pod.spec.node_selector or pod.spec.affinity.node_affinity.required:
        yield "node(s) didn't match Pod's node affinity/selector", nodes - selected(placement, pod, nodes)


def selected(placement: Placement, pod: Pod, nodes: Nodes) -> Nodes:
    nodes = meeting(placement, as_requirements(pod.spec.node_selector), nodes)
    required = pod.spec.affinity.node_affinity.required
    return matching(placement, required, nodes) if required else nodes


def matching(placement: Placement, selector: NodeSelector, nodes: Nodes) -> Nodes:
    return set[str]().union(*(matching_term(placement, term, nodes) for term in selector.terms))


def matching_term(placement: Placement, term: NodeSelectorTerm, nodes: Nodes) -> Nodes:
    if not term.match_expressions and not term.match_fields:
        return set()
    for field in term.match_fields:
        nodes = nodes & set(field.values) if field.operator == "In" else nodes - set(field.values)
    return meeting(placement, term.match_expressions, nodes)


def meeting(placement: Placement, requirements: Iterable[Requirement], nodes: Nodes) -> Nodes:
    for requirement in requirements:
        by_value = placement.labelled(requirement.key)
        if_missing = requirement.accepts(None)
        values = requirement.values if requirement.operator in ("In", "NotIn") else by_value
        others = set[str]().union(*(by_value.get(v, ()) for v in values if requirement.accepts(v) != if_missing))
        nodes = nodes - others if if_missing else nodes & others
    return nodes
