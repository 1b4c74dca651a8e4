"""Scheduling causes other than labels and room: gates, cordons, taints, ports, volumes, spread and affinity."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from ...._model.placement import Taint
from ...._model.pods import Pod
from ...._model.storage import PersistentVolumeClaim
from ...._model.text import counted, some
from ...ownership import is_being_removed, node_manager
from ...scheduling.filters.volumes import claim_names
from ...scheduling.scheduler import Verdict
from ...scheduling.state import host_ports
from ..nodes import topology_keys
from ..scene import Scene
from ..symptoms import Diagnosis


def diagnose_gates(pod: Pod) -> Diagnosis:
    gates = some(gate.name for gate in pod.spec.scheduling_gates)
    return Diagnosis("scheduling_gate", f"The scheduler ignores it until whoever set the gate {gates} lifts it.")


def diagnose_cordon(scene: Scene, names: Collection[str]) -> Diagnosis:
    def described(name: str) -> str:
        node = scene.placement.nodes[name].node
        manager = node_manager(node, scene.autoscalers)
        return f"{name} (being removed)" if is_being_removed(node) else f"{name} ({manager})" if manager else name

    return Diagnosis("cordon", f"The nodes that it could use are cordoned: {some(map(described, sorted(names)))}.")


def diagnose_taint(scene: Scene, pod: Pod, names: Collection[str]) -> Diagnosis:
    seen: Counter[Taint] = Counter()
    for taints, tainted in scene.placement.tainted().items():
        seen.update({taint: len(tainted.intersection(names)) for taint in taints if not pod.spec.tolerates(taint)})
    taint = min(seen, key=lambda one: (-seen[one], one.key, one.value, one.effect))
    text = f"{taint.key}{'=' if taint.value else ''}{taint.value}:{taint.effect}"
    detail = (
        f"It does not tolerate {text}, which is on {seen[taint]} of the {counted(len(names), 'node')} that it could use"
    )
    detail += f" ({some(sorted(names))})."
    if taint.key.startswith(("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")):
        return Diagnosis("taint", f"{detail} Kubernetes sets that taint on a node that is unwell; mend the node.")
    return Diagnosis("taint", detail, "", (f"If it is meant for these nodes, tolerate {text}.",))


def diagnose_host_port(scene: Scene, pod: Pod, verdict: Verdict) -> Diagnosis:
    ports = host_ports(pod.spec)
    nodes = _rejected(verdict, "host_port")
    users = {
        other.namespace
        for port in ports
        for other in scene.placement.pods_on_port(port)
        if other.spec.node_name in nodes
    }
    tenants = some(sorted(set(map(scene.cluster.tenant_of_namespace, users))))
    numbers = some(f"{port.host_port}/{port.protocol}" for port in ports)
    return Diagnosis(
        "host_port",
        f"Host port {numbers} is taken on {counted(len(nodes), 'eligible node')}, by {tenants}.",
        owner_changes=("Use a Service in place of the host port, or run at most one pod a node.",),
    )


def diagnose_volume(scene: Scene, pod: Pod, verdict: Verdict) -> Diagnosis:
    cluster = scene.cluster
    reasons = "; ".join(one.reason for one in verdict.rejections if one.filter == "volume")
    names = claim_names(pod)
    claims = [claim for name in names if (claim := cluster.find(PersistentVolumeClaim, name, pod.namespace))]
    unbound = [claim for claim in claims if claim.status.phase != "Bound"]
    blamed = some([claim.name for claim in unbound] or names or ["of its ephemeral volume"])
    detail = f"Claim {blamed} cannot be used: {reasons}."
    if cluster.gap(PersistentVolumeClaim):
        detail += " The input holds no claims at all."
    events = [event for claim in unbound for event in scene.events_about(claim)[:1]]
    return Diagnosis("volume", f"{detail} The claim's event: {events[0].message}" if events else detail)


def diagnose_spread(scene: Scene, pod: Pod, verdict: Verdict) -> Diagnosis:
    rules = [one for one in pod.spec.topology_spread_constraints if one.when_unsatisfiable != "ScheduleAnyway"]
    spread = some(f"{rule.topology_key} (maxSkew {rule.max_skew})" for rule in rules)
    unlabelled = [rule.topology_key for rule in rules if not scene.placement.labelled(rule.topology_key)]
    why = f"no node has the label {unlabelled[0]}" if unlabelled else "the emptier domains have no node that takes it"
    nodes = counted(len(_rejected(verdict, "topology_spread")), "node")
    return Diagnosis("topology_spread", f"Its spread over {spread} rules out the {nodes} with room: {why}.")


def diagnose_affinity(scene: Scene, pod: Pod, verdict: Verdict) -> Diagnosis:
    reasons = "; ".join(f"{len(one.nodes)} {one.reason}" for one in verdict.rejections if one.filter == "pod_affinity")
    keys = topology_keys(pod)
    return Diagnosis("pod_affinity", f"Of the nodes with room, {reasons}" + (f" (by {some(keys)})." if keys else "."))


def _rejected(verdict: Verdict, name: str) -> set[str]:
    return set[str]().union(*(one.nodes for one in verdict.rejections if one.filter == name))
