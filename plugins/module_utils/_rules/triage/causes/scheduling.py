"""Pods without a node. Nodes fail for many reasons at once; the cause is the one that is nearest to a fix."""

from __future__ import annotations

from ...._model.libraries import msgspec
from ...._model.meta import find_condition
from ...._model.pods import Pod
from ...._model.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from ...ownership import autoscaler_behind, is_being_removed
from ...scheduling.filters.node_affinity import selected
from ...scheduling.scheduler import Verdict, schedule
from ..nodes import ABOUT_OTHER_PODS, eligible_nodes, ignoring_cordons
from ..scene import Scene
from ..symptoms import STARTING, Diagnosis
from . import constraints
from .provisioning import diagnose_provisioning
from .room import diagnose_room
from .selector import diagnose_selector

SCHEDULER_SECONDS = 30
PREEMPTION_SECONDS = 120
# The filter that a node reached last says most about it.
_BY_LAST_FILTER = {
    "pod_affinity": constraints.diagnose_affinity,
    "topology_spread": constraints.diagnose_spread,
    "volume": constraints.diagnose_volume,
    "resources": diagnose_room,
    "host_port": constraints.diagnose_host_port,
}
_BY_SCHEDULERS_WORDS = {
    "pod affinity": "pod_affinity",
    "anti-affinity": "pod_affinity",
    "topology spread": "topology_spread",
    "persistentvolume": "volume",
    "persistent volume": "volume",
    "volume node affinity": "volume",
    "volume zone": "volume",
    "insufficient ": "no_room",
    "too many pods": "no_room",
    "no nodes available": "no_room",
    "free ports": "host_port",
    "were unschedulable": "cordon",
    "node affinity/selector": "node_selector",
    "untolerated taint": "taint",
}


def refusal_of(pod: Pod) -> str | None:
    """The scheduler's message, once it has refused the pod."""
    condition = find_condition(pod.status.conditions, "PodScheduled")
    return (condition.message or condition.reason) if condition and condition.status == "False" else None


def diagnose_unplaced(scene: Scene, pod: Pod) -> Diagnosis:
    """For the oldest pod of one shape."""
    if pod.spec.scheduling_gates:
        return constraints.diagnose_gates(pod)
    refusal, age = refusal_of(pod), scene.age(pod.metadata.creation_timestamp)
    if pod.status.nominated_node_name and age < PREEMPTION_SECONDS:
        return STARTING
    if provisioning := diagnose_provisioning(scene, pod):
        return provisioning
    modelled = _by_model(scene, as_known(scene, pod), refusal)
    diagnosis = modelled or _by_words(scene, pod, refusal)
    if diagnosis is None:
        if age < SCHEDULER_SECONDS:
            return STARTING
        diagnosis = Diagnosis("unknown", "The scheduler has not looked at it. Is the scheduler running?")
    detail, quotes = _with_autoscaler(scene, pod, diagnosis), not modelled or diagnosis.cause == "unknown"
    return msgspec.structs.replace(diagnosis, detail=detail, message=refusal or "", quotes=quotes)


def as_known(scene: Scene, pod: Pod) -> Pod:
    """Without its volumes, when the dump lacks storage and the scheduler did not blame it."""
    refusal = refusal_of(pod)
    lacking = any(scene.cluster.gap(kind) for kind in (PersistentVolumeClaim, PersistentVolume, StorageClass))
    if pod.spec.volumes and lacking and refusal and "volume" not in refusal.lower():
        return msgspec.structs.replace(pod, spec=msgspec.structs.replace(pod.spec, volumes=()))
    return pod


def _by_model(scene: Scene, pod: Pod, refusal: str | None) -> Diagnosis | None:
    if pod.spec.scheduler_name not in ("", "default-scheduler"):
        return Diagnosis("unknown", f"It waits for another scheduler, {pod.spec.scheduler_name}.")
    if not scene.sees_nodes:
        return None
    verdict = schedule(scene.placement, pod)
    if verdict.schedulable is not False:
        return None
    diagnosis = nearest_cause(scene, pod, verdict)
    return diagnosis if scene.sees_room or not refusal or diagnosis.cause not in ("fragmented", "no_room") else None


def nearest_cause(scene: Scene, pod: Pod, verdict: Verdict) -> Diagnosis:
    """For a pod that no node takes."""
    placement = scene.placement
    if pod.spec.scheduling_gates:
        return constraints.diagnose_gates(pod)
    if not placement.nodes:
        return Diagnosis("no_room", "The cluster has no nodes.")
    reached = {rejection.filter for rejection in verdict.rejections}
    last = next((name for name in _BY_LAST_FILTER if name in reached), None)
    if cordoned := placement.cordoned():
        if last is None:
            usable = schedule(placement, ignoring_cordons(pod), (*ABOUT_OTHER_PODS, "volume"), cordoned).feasible
        else:
            staying = {name for name in cordoned if not is_being_removed(placement.nodes[name].node)}
            usable = schedule(placement, ignoring_cordons(pod), among=staying).feasible
        if usable:
            return constraints.diagnose_cordon(scene, usable)
    if last is None:
        matching = selected(placement, pod, placement.nodes.keys())
        if pod.spec.node_name or not matching:
            return diagnose_selector(scene, pod)
        if all(placement.nodes[name].node.spec.unschedulable for name in matching):
            return constraints.diagnose_cordon(scene, matching)
        return constraints.diagnose_taint(scene, pod, matching)
    if last == "volume" and "resources" in reached and eligible_nodes(placement, pod):
        last = "resources"  # the volume is fine, and the nodes that reach it are full
    elif last == "resources" and pod.spec.volumes and not eligible_nodes(placement, pod):
        last, verdict = "volume", schedule(placement, pod, skip=ABOUT_OTHER_PODS)
    return _BY_LAST_FILTER[last](scene, pod, verdict)


def _by_words(scene: Scene, pod: Pod, refusal: str | None) -> Diagnosis | None:
    """Where the model finds no fault, or cannot look."""
    if refusal is None:
        return None
    doubts = schedule(scene.placement, pod).unknown
    words = refusal.lower().partition("preemption:")[0]
    cause = next((cause for phrase, cause in _BY_SCHEDULERS_WORDS.items() if phrase in words), None)
    storage_unseen = cause == "volume" and scene.cluster.gap(PersistentVolume)
    if cause and (not scene.sees_room or storage_unseen):
        unseen = "volumes" if scene.sees_room else "other tenants' pods" if scene.sees_nodes else "nodes"
        return Diagnosis(cause, f"By the scheduler's word alone, since the {unseen} could not be seen.")
    why = "; ".join(doubts) or "it has not tried again since a change, or something outside the model decides"
    return Diagnosis("unknown", f"The scheduler refused it, and the model finds no fault: {why}.")


def _with_autoscaler(scene: Scene, pod: Pod, diagnosis: Diagnosis) -> str:
    if not scene.autoscalers or diagnosis.cause in ("scheduling_gate", "volume", "unknown"):
        return diagnosis.detail
    said = next((event for event in scene.events_about(pod) if autoscaler_behind(event)), None)
    running = " and ".join(sorted(scene.autoscalers))
    quote = f'{said.component or autoscaler_behind(said)} says "{said.message}"' if said else f"{running} may add more"
    return f"{diagnosis.detail} This holds on the current nodes; {quote}."
