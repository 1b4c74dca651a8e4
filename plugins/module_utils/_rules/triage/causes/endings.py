"""Pods that have ended, or will not: evictions, failed pods and Jobs, and deletions that hang."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime

from ...._model.meta import find_condition, holds
from ...._model.pods import Pod
from ...._model.text import counted, some
from ...._model.workloads import CronJob, Job
from ..families import Family
from ..scene import Scene
from ..symptoms import Diagnosis, Symptom
from .containers import RECENT_SECONDS, failing_container

NEWS_SECONDS = 3600  # for how long a failure that nothing retries counts as an incident
OVERDUE_SECONDS = 60
CHURNED_PODS = 3


def diagnose_failed(scene: Scene, pod: Pod) -> Diagnosis:
    """An evicted container exits with 137 as well, so the pod's reason is read before the container's."""
    reason, message, node = pod.status.reason, pod.status.message, pod.spec.node_name or "its node"
    if reason == "Evicted":
        return Diagnosis(
            "not_ready",
            f"The kubelet of {node} evicted the whole pod, which is not restarted in place.",
            message,
            ("Request what it really uses: under pressure, the pods furthest above their requests go first.",),
        )
    container = failing_container(scene, pod)
    if container and (not reason or container.cause == "oom_killed"):
        return container
    return Diagnosis("unknown", f"The pod failed on {node}" + (f" ({reason})." if reason else "."), message)


def diagnose_churn(scene: Scene, top: Family) -> Diagnosis | None:
    """Where pods fail soon and are replaced again and again, the newest always seems to be starting."""
    staying = (pod for pod in top.pods if pod.spec.restart_policy in ("", "Always") and pod.status.phase == "Failed")
    brief = [pod for pod in staying if scene.age(pod.metadata.creation_timestamp) < RECENT_SECONDS]
    last = last_failed(scene, brief)
    # Those of one generation may have failed together, once.
    if last is None or len(brief) < max(CHURNED_PODS, top.wanted + 1):
        return None
    diagnosis = diagnose_failed(scene, last)
    detail = f"{counted(len(brief), 'pod')} were made and failed in the last 10 minutes. {diagnosis.detail}"
    return Diagnosis(diagnosis.cause, detail, diagnosis.message, diagnosis.owner_changes)


def last_failed(scene: Scene, pods: Iterable[Pod]) -> Pod | None:
    failed = (pod for pod in pods if pod.status.phase == "Failed" and not pod.terminating)
    return min(failed, key=lambda pod: (since_last_change(scene, pod), pod.name), default=None)


def since_last_change(scene: Scene, pod: Pod) -> float:
    moments: list[datetime | None] = [condition.last_transition_time for condition in pod.status.conditions]
    moments += [one.state.terminated.finished_at for one in pod.status.container_statuses if one.state.terminated]
    return scene.since_latest(pod.metadata.creation_timestamp, *moments)


def unreplaced_failures(scene: Scene, top: Family) -> Iterator[Symptom]:
    """Failures that no built-in controller will make good."""
    if top.workload is None and not top.children:
        pod = None if top.live_pods else last_failed(scene, top.pods)
        if pod and _still_matters(scene, top, pod):
            yield Symptom("runtime", diagnose_failed(scene, pod), pod, 1, (pod.name,))
        return
    jobs = [(family, family.workload) for family in top.members() if type(family.workload) is Job]
    if isinstance(top.workload, CronJob) or top.workload is None:  # a later run supersedes an earlier one
        jobs = [pair for pair in jobs if pair[0].at_rest]
        jobs = sorted(jobs, key=lambda pair: scene.age(pair[1].metadata.creation_timestamp))[:1]
    for family, job in jobs:
        failure = find_condition(job.status.conditions, "Failed")
        if (
            failure
            and holds(job.status.conditions, "Failed")
            and scene.age(failure.last_transition_time) < NEWS_SECONDS
        ):
            pod = last_failed(scene, family.pods)
            last = diagnose_failed(scene, pod) if pod else Diagnosis("unknown", "")
            detail = f"Job {job.name} has failed ({failure.reason}) and is not retried. {last.detail}".strip()
            diagnosis = Diagnosis(last.cause, detail, failure.message, last.owner_changes)
            yield Symptom("runtime", diagnosis, pod or job.new_pod(), 1, (pod.name,) if pod else ())


def _still_matters(scene: Scene, top: Family, pod: Pod) -> bool:
    """A bare pod that was killed, or was meant to stay, is missed for good. Any other failure grows old."""
    container = failing_container(scene, pod)
    if not (pod.status.reason or container) or any(other.status.phase == "Succeeded" for other in top.pods):
        return False
    killed = pod.status.reason or (container and container.cause == "oom_killed")
    if top.key[1] == Pod.kind and (killed or pod.spec.restart_policy in ("", "Always")):
        return True
    return since_last_change(scene, pod) < NEWS_SECONDS


def old_failures(scene: Scene, tops: Iterable[Family]) -> Iterator[str]:
    """Jobs that failed too long ago to be an incident."""
    failed = [
        f"{job.namespace}/{job.name}"
        for top in tops
        if type(job := top.workload) is Job
        and holds(job.status.conditions, "Failed")
        and not any(unreplaced_failures(scene, top))
    ]
    if failed:
        yield f"{counted(len(failed), 'Job')} failed over an hour ago, or at no stated time: {some(sorted(failed))}."


def recent_evictions(scene: Scene, tops: Iterable[Family]) -> Iterator[str]:
    """No finding once the pods are replaced, but a sign of a node under pressure."""
    evicted = [
        f"{pod.namespace}/{pod.name}"
        for top in tops
        for pod in top.pods
        if pod.status.reason == "Evicted" and since_last_change(scene, pod) < NEWS_SECONDS
    ]
    if evicted:
        yield f"Kubelets evicted {counted(len(evicted), 'pod')} in the last hour: {some(sorted(evicted))}."


def overdue_deletion(scene: Scene, pods: Iterable[Pod]) -> Diagnosis | None:
    """For a controller that waits until these pods are gone."""
    for pod in pods:
        if pod.terminating and scene.age(pod.metadata.deletion_timestamp) > OVERDUE_SECONDS:
            node = pod.spec.node_name
            why = f"its node {node} is not Ready" if node in scene.dead_nodes else "a finalizer or the kubelet holds it"
            return Diagnosis("not_ready", f"Pod {pod.name} is stuck terminating, and is not replaced: {why}.")
    return None
