"""Once a workload's waiting pods run, its rollout goes on to replace the old ones. Remedies are sized for that too."""

from __future__ import annotations

from collections.abc import Sequence

from ..._model.libraries import msgspec
from ..._model.pods import Pod
from ..._model.resources import pod_limits, pod_requests
from ..._model.workloads import DaemonSet, Deployment, StatefulSet, Workload
from ..admission.admit import admit
from ..rollout import rollout_bounds
from ..scheduling.replicas import daemon_pods, pinned_node
from .demand import Batch, Demand
from .families import Family
from .scene import Scene

MOST_APART = 20  # old pods whose successors are tried one by one


def add_rest_of_rollout(scene: Scene, top: Family, demand: Demand) -> None:
    for family in top.members():
        workload = family.workload
        if workload is None or workload.spec.paused or not isinstance(workload, Deployment | StatefulSet | DaemonSet):
            continue
        maker = _maker(family, workload)
        admission = admit(scene.cluster, maker.new_pod())
        old = _outdated(family, workload, maker, admission.pod)
        if old and admission.cause in (None, "quota_exceeded"):
            demand.uncreated.append(Batch(admission.pod, len(old), tuple(old)))
            demand.unplaced += _successors(scene, workload, admission.pod, old)


def _maker(family: Family, workload: Workload) -> Workload:
    """A Deployment's newest set, where it was read."""
    revision = workload.metadata.annotations.revision
    sets = (child.workload for child in family.children if child.workload and child.workload.wanted)
    return next((one for one in sets if revision and one.metadata.annotations.revision == revision), workload)


def _outdated(family: Family, workload: Workload, newest: Workload, new: Pod) -> list[Pod]:
    """By name."""
    placed = sorted((pod for pod in family.live_pods if pod.spec.node_name), key=lambda pod: pod.name)
    if isinstance(workload, Deployment):
        old = [pod for pod in placed if pod.controller and pod.controller.name != newest.name]
        return [] if newest is workload else old[: max(0, workload.wanted - newest.wanted)]
    if rollout_bounds(workload) is None:
        return []
    if isinstance(workload, DaemonSet):  # it does not say which revision is the newest
        return [pod for pod in placed if (pod_requests(pod), pod_limits(pod)) != (pod_requests(new), pod_limits(new))]
    revision = workload.status.update_revision
    first = workload.spec.ordinals.start + workload.spec.update_strategy.rolling_update.partition
    old = [pod for pod in placed if revision and pod.labels.get("controller-revision-hash", revision) != revision]
    return [pod for pod in old if (ordinal := pod.name.rpartition("-")[2]).isdecimal() and int(ordinal) >= first]


def _successors(scene: Scene, workload: Workload, new: Pod, old: Sequence[Pod]) -> list[Batch]:
    """A DaemonSet's pod keeps its node, and a StatefulSet's its claims."""
    if isinstance(workload, DaemonSet):
        on = {pinned_node(pod): pod for pod in daemon_pods(scene.placement, new)}
        return [Batch(on[pod.spec.node_name], 1, (pod,)) for pod in old[:MOST_APART] if pod.spec.node_name in on]
    apart = old[:MOST_APART] if workload.spec.volume_claim_templates else ()
    specs = (msgspec.structs.replace(new.spec, volumes=pod.spec.volumes) for pod in apart)
    batches = [Batch(Pod(new.metadata, spec), 1, (pod,)) for pod, spec in zip(apart, specs, strict=True)]
    rest = tuple(old[len(apart) :])
    return [*batches, Batch(new, len(rest), rest)] if rest else batches
