"""Pods that wait for a claim or a volume to be made. The scheduler's filters find no fault in that, or cannot tell."""

from __future__ import annotations

from ...._model.pods import Pod
from ...._model.storage import PersistentVolumeClaim
from ...scheduling.filters.volumes import claims_of, class_of, provisions
from ..scene import Scene
from ..symptoms import STARTING, Diagnosis

PROVISIONING_SECONDS = 120
COMPLAINT_SECONDS = 30


def diagnose_provisioning(scene: Scene, pod: Pod) -> Diagnosis | None:
    return (_unmade_claim(scene, pod) or _unmade_volume(scene, pod)) if pod.spec.volumes else None


def _unmade_claim(scene: Scene, pod: Pod) -> Diagnosis | None:
    cluster = scene.cluster
    if not pod.metadata.uid or cluster.hides(PersistentVolumeClaim, pod.namespace):
        return None
    names = (f"{pod.name}-{volume.name}" for volume in pod.spec.volumes if volume.ephemeral)
    name = next((one for one in names if not cluster.find(PersistentVolumeClaim, one, pod.namespace)), None)
    said = next((event.message for event in scene.events_about(pod) if event.reason == "FailedBinding"), "")
    if name is None or (cluster.gap(PersistentVolumeClaim) and not said):
        return None
    if not said and scene.age(pod.metadata.creation_timestamp) < COMPLAINT_SECONDS:
        return STARTING
    return Diagnosis("volume", f"The claim {name} of its ephemeral volume has not been created.", said)


def _unmade_volume(scene: Scene, pod: Pod) -> Diagnosis | None:
    for claim in claims_of(scene.cluster, pod):
        storage = class_of(scene.cluster, claim)
        if claim.status.phase != "Pending" or claim.terminating or storage is None or not provisions(storage):
            continue
        late = storage.volume_binding_mode == "WaitForFirstConsumer"
        if late and not claim.metadata.annotations.selected_node:
            continue
        events = scene.events_about(claim)
        warning = next((event for event in events if event.type == "Warning"), None)
        waited = scene.since_latest(
            claim.metadata.creation_timestamp, pod.metadata.creation_timestamp if late else None
        )
        if waited < (COMPLAINT_SECONDS if warning else PROVISIONING_SECONDS):
            return STARTING
        said = warning or next(iter(events), None)
        detail = f"The provisioner {storage.provisioner} has not made a volume for claim {claim.name}."
        return Diagnosis("volume", detail, said.message if said else "")
    return None
