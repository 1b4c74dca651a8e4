"""A custom controller's replica count is not read, so its pods and events have to show that it is short."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from ..._model.cluster import Cluster
from ..._model.events import Event
from ..._model.pods import Pod
from .causes.admission import COMPLAINT_SECONDS, cause_in
from .causes.endings import diagnose_failed, overdue_deletion, since_last_change
from .families import Family, Key
from .scene import Scene
from .symptoms import STARTING, Symptom

REPLACEMENT_SECONDS = 30


def lost_pods(scene: Scene, top: Family) -> Iterator[Symptom]:
    """Pods that were meant to stay and have failed or will not end, with no pod made since."""
    if not top.is_custom:
        return
    own = [pod for pod in top.pods if pod.controller and pod.controller.kind == top.key[1]]
    for pod in own:
        if pod.spec.restart_policy not in ("", "Always"):
            continue
        if pod.status.phase == "Failed" and not pod.terminating:
            lost = since_last_change(scene, pod)
            diagnosis = STARTING if lost < REPLACEMENT_SECONDS else diagnose_failed(scene, pod)
        elif overdue := overdue_deletion(scene, [pod]):
            lost = scene.age(pod.metadata.deletion_timestamp) + (pod.metadata.deletion_grace_period_seconds or 0)
            diagnosis = overdue
        else:
            continue
        if not any(_is_successor(scene, other, pod, lost) for other in own):
            yield Symptom("runtime", diagnosis, pod, 1, (pod.name,))


def _is_successor(scene: Scene, other: Pod, pod: Pod, lost: float) -> bool:
    age = scene.age(other.metadata.creation_timestamp)
    return age < scene.age(pod.metadata.creation_timestamp) and age <= lost + REPLACEMENT_SECONDS


def owners_without_pods(cluster: Cluster, namespace: str | None, tops: Collection[Family]) -> list[Family]:
    """Those that only a recent refusal of their first pod tells of."""
    refused: set[Key] = set()
    for event in cluster.objects.get(Event, ()):
        if event.reason == "FailedCreate" and "pod" in event.message.lower() and cause_in(event.message) != "unknown":
            about, seen = event.involved_object, event.last_seen
            if seen and cluster.taken_at.timestamp() - seen.timestamp() < COMPLAINT_SECONDS:
                refused.add((about.namespace or event.namespace, about.kind, about.name))
    owners = [owner for owner in map(Family, sorted(refused)) if owner.is_custom and namespace in (None, owner.key[0])]
    known = {member.key for top in tops for member in top.members()} if owners else set()
    return [owner for owner in owners if owner.key not in known]
