"""Everything that is wrong with one top owner's pods."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from ..._model.libraries import msgspec
from ..._model.meta import Metadata, find_condition
from ..._model.pods import Pod
from ..._model.text import counted
from ..._model.workloads import CronJob, DaemonSet, Deployment, ReplicaSet, ReplicationController, Workload
from ..admission.admit import admit
from ..new_volumes import ordinals_with_claims
from ..scheduling.scheduler import schedule, shape_of
from .absences import Absence, absences, free_daemon_pods, unseen_unready
from .causes.admission import COMPLAINT_SECONDS, OUTDATED, complaint_of, diagnose_refusal, from_complaint
from .causes.containers import RECENT_SECONDS
from .causes.endings import (
    diagnose_churn,
    diagnose_failed,
    last_failed,
    overdue_deletion,
    since_last_change,
    unreplaced_failures,
)
from .causes.runtime import diagnose_placed, is_well
from .causes.scheduling import as_known, diagnose_unplaced, nearest_cause, refusal_of
from .custom_owners import lost_pods
from .demand import Batch, Demand, fill, size
from .families import Family, is_live
from .findings import Stage
from .quota_needs import claim_charges, injected_charges, with_surplus
from .rollouts import add_rest_of_rollout
from .scene import Scene
from .symptoms import STARTING, Diagnosis, Symptom

CONTROLLER_SECONDS = 30
MOST_SHAPES = 20  # of one workload; a DaemonSet has a shape for each node
_OWN_TO_EACH_POD = (
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
)


@dataclass(slots=True)
class Examination:
    symptoms: list[Symptom] = field(default_factory=list)
    demand: Demand = field(default_factory=Demand)
    in_turn: int = 0

    def add(self, stage: Stage, diagnosis: Diagnosis, pod: Pod, count: int, names: Sequence[str] = ()) -> None:
        self.symptoms.append(Symptom(stage, diagnosis, pod, count, tuple(names)))


def examine(scene: Scene, top: Family) -> Examination:
    found = Examination()
    troubled = [pod for pod in top.live_pods if not is_well(scene, pod)]
    if troubled:
        resting = {pod.name for member in top.members() if member.at_rest for pod in member.pods}
        _examine_pods(scene, [pod for pod in troubled if pod.name not in resting], found)
    for absence in absences(scene, top):
        _examine_absence(scene, absence, found)
    found.symptoms += list(lost_pods(scene, top)) or unreplaced_failures(scene, top)
    if found.symptoms and all(symptom.diagnosis is STARTING for symptom in found.symptoms):
        if churn := diagnose_churn(scene, top):
            found.symptoms = [msgspec.structs.replace(one, stage="runtime", diagnosis=churn) for one in found.symptoms]
    elif not found.symptoms:
        found.symptoms += _by_status_alone(scene, top)
    if found.demand.unplaced:
        add_rest_of_rollout(scene, top, found.demand)
    return found


def _examine_pods(scene: Scene, pods: Sequence[Pod], found: Examination) -> None:
    shapes: dict[Hashable, list[Pod]] = defaultdict(list)
    for pod in sorted(
        pods, key=lambda pod: (refusal_of(pod) is None, -scene.age(pod.metadata.creation_timestamp), pod.name)
    ):
        if not pod.spec.node_name and pod.status.phase != "Running":
            shapes[_shape(pod)].append(pod)
        elif diagnosis := diagnose_placed(scene, pod):
            found.add("runtime", diagnosis, pod, 1, [pod.name])
    by_refusal: dict[str | None, Diagnosis] = {}
    for index, alike in enumerate(shapes.values()):
        pod, refusal = alike[0], refusal_of(alike[0])
        if index < MOST_SHAPES or refusal not in by_refusal:
            by_refusal[refusal] = diagnose_unplaced(scene, pod)
        found.add("scheduling", by_refusal[refusal], pod, len(alike), [one.name for one in alike])
        # A volume's fault may be one that the filters do not see, and then no change to the nodes would mend it.
        refused = by_refusal[refusal].cause not in ("unknown", "volume", STARTING.cause)
        found.demand.unplaced.append(Batch(as_known(scene, pod), len(alike), refused=refused))


def _shape(pod: Pod) -> Hashable:
    labels = {key: value for key, value in pod.labels.items() if key not in _OWN_TO_EACH_POD}
    alike = msgspec.structs.replace(pod, metadata=msgspec.structs.replace(pod.metadata, labels=labels))
    return shape_of(alike), pod.status.nominated_node_name


def _examine_absence(scene: Scene, absence: Absence, found: Examination) -> None:
    modelled = admit(scene.cluster, absence.workload.new_pod())
    surplus = injected_charges(absence, modelled, complaint_of(scene, absence.family))
    admission = with_surplus(modelled, surplus)
    pod, count = admission.pod, absence.count
    if absence.in_turn:
        found.in_turn += count
    elif waiting := _waits_for_deletion(scene, absence):
        found.add("runtime", waiting, pod, count)
        return
    elif refused := diagnose_refusal(scene, absence, admission):
        found.add("admission", refused[0], pod, refused[1])
        found.demand.outdated_refusal |= refused[0].detail == OUTDATED
        if refused[0].cause != "quota_exceeded" and refused[0].detail != OUTDATED:
            return
    else:
        found.symptoms.append(_not_refused(scene, absence, pod))
    if admission.cause in (None, "quota_exceeded"):
        found.demand.uncreated.append(Batch(pod, count))
        found.demand.surplus |= surplus
        found.demand.claims += claim_charges(scene, absence)
        found.demand.unplaced += _batches(scene, absence, pod)


def _batches(scene: Scene, absence: Absence, pod: Pod) -> list[Batch]:
    if isinstance(absence.workload, DaemonSet):
        return [
            Batch(one, 1) for one in free_daemon_pods(scene, absence.family, pod)[: min(absence.count, MOST_SHAPES)]
        ]
    made = {one.name for one in absence.family.live_pods}
    tied = (one for one in ordinals_with_claims(scene.cluster, absence.workload, pod) if one.name not in made)
    batches = [Batch(one, 1) for one in itertools.islice(tied, min(absence.count, MOST_SHAPES))]
    rest = absence.count - len(batches)
    return [*batches, Batch(pod, rest)] if rest else batches


def _waits_for_deletion(scene: Scene, absence: Absence) -> Diagnosis | None:
    """A ReplicaSet replaces a terminating pod at once. The others, and a Recreate rollout, wait until it is gone."""
    workload = absence.workload
    rolls = isinstance(workload, Deployment) and workload.spec.strategy.type != "Recreate"
    leaving = [pod for pod in absence.family.pods if pod.terminating and not pod.finished]
    if rolls or isinstance(workload, ReplicaSet | ReplicationController) or not leaving:
        return None
    return overdue_deletion(scene, leaving) or (None if complaint_of(scene, absence.family) else STARTING)


def _not_refused(scene: Scene, absence: Absence, pod: Pod) -> Symptom:
    family, count = absence.family, absence.count
    failed = last_failed(scene, family.pods)
    if failed and (since_last_change(scene, failed) < RECENT_SECONDS or not failed.metadata.creation_timestamp):
        return Symptom("runtime", diagnose_failed(scene, failed), failed, count, (failed.name,))
    if scene.sees_room and pod.spec.scheduler_name in ("", "default-scheduler"):
        with scene.placement.trial():
            left = fill(scene.placement, _batches(scene, absence, pod))
            if left:
                diagnosis = nearest_cause(scene.during_trial(), left[0].pod, schedule(scene.placement, left[0].pod))
                detail = f"Not created yet, and would find no node. {diagnosis.detail}"
                return Symptom("scheduling", msgspec.structs.replace(diagnosis, detail=detail), pod, size(left))
    if _since_last_step(scene, family) < CONTROLLER_SECONDS:
        return Symptom("admission", STARTING, pod, count)
    workload = absence.workload
    if workload.spec.paused:
        why = "It is paused."
    elif scene.cluster.gap(Pod) or not workload.metadata.uid:
        why = "They are not in the input; nothing in it would refuse them."
    else:
        why = "Nothing refuses them. Is the controller manager running?"
    return Symptom("admission", Diagnosis("unknown", f"It lacks {counted(count, 'pod')}. {why}"), pod, count)


def _since_last_step(scene: Scene, family: Family) -> float:
    """Since the workload was made or scaled, or one of its pods came or went."""
    ages = [since_last_change(scene, pod) for pod in family.pods if not is_live(pod)]
    ages += [scene.age(pod.metadata.creation_timestamp) for pod in family.pods]
    for member in (family, family.parent):
        if member and member.workload:
            ages.append(
                scene.since_latest(member.workload.metadata.creation_timestamp, member.workload.status.start_time)
            )
            ages += [scene.age(one.last_seen) for one in scene.events_about(member.workload) if one.type == "Normal"]
    return min(ages)


def _by_status_alone(scene: Scene, top: Family) -> Iterator[Symptom]:
    """Trouble that only a status or an event tells of."""
    for family in top.members():
        workload = family.workload
        if workload is None or isinstance(workload, CronJob):
            yield from _refused_child(scene, family)
        elif count := unseen_unready(scene, family):
            young = _since_last_step(scene, family) < CONTROLLER_SECONDS
            detail = f"Its status counts {counted(count, 'pod')} as not Ready, which the input does not hold."
            diagnosis = STARTING if young else Diagnosis("unknown", detail, _latest_trouble(workload))
            yield Symptom("runtime", diagnosis, workload.new_pod(), count)
        elif isinstance(workload, Deployment) and workload.wanted and not workload.terminating:
            yield from _stalled_rollout(scene, family, workload)
        elif isinstance(workload, DaemonSet) and workload.status.updated_number_scheduled < workload.wanted:
            yield from _refused_child(scene, family)


def _refused_child(scene: Scene, family: Family) -> Iterator[Symptom]:
    """A CronJob, a custom controller or a surging DaemonSet does not say what it lacks, only that it was refused."""
    workload = family.workload
    if family.key[1] == Pod.kind or (workload and (workload.spec.suspend or workload.terminating)):
        return
    if complaint := complaint_of(scene, family):
        pod = workload.new_pod() if workload else next(iter(family.pods), Pod(Metadata(namespace=family.key[0])))
        if any(scene.age(event.last_seen) < COMPLAINT_SECONDS for event in scene.events_for(*family.key)):
            yield Symptom("admission", from_complaint(complaint), pod, 1)


def _stalled_rollout(scene: Scene, family: Family, deployment: Deployment) -> Iterator[Symptom]:
    progress = find_condition(deployment.status.conditions, "Progressing")
    if progress and progress.status == "False" and not deployment.spec.paused:
        complaint = complaint_of(scene, family)
        stalled = Diagnosis("unknown", f"Its rollout has stopped ({progress.reason}).", progress.message)
        count = max(1, deployment.wanted - deployment.status.updated_replicas)
        yield Symptom("admission", from_complaint(complaint) if complaint else stalled, deployment.new_pod(), count)


def _latest_trouble(workload: Workload) -> str:
    return next((one.message for one in workload.status.conditions if one.status == "False" and one.message), "")
