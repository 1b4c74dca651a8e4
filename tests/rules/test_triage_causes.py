"""No false all-clear and no false alarm, on inputs that a live sandbox cannot stage."""

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.dumps import cluster_from_manifests
from ansible_collections.headroom.k8s.plugins.module_utils._model.cluster import Cluster, Gap
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.causes.selector import is_typo
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.screen import SCREEN_LINES, triage_lines
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.triage import Scope, triage
from support.incidents import (
    ago,
    apart,
    condition,
    event,
    manifest,
    node,
    only_finding,
    pending,
    pod,
    quota,
    replicas,
    rollout,
    running,
    triaged,
    workload,
)

HOUR = 3600
GPU = {"nodeSelector": {"pool": "gpu"}}
QUOTA_REFUSAL = (
    'pods "web-x" is forbidden: exceeded quota: budget, requested: requests.cpu=1, used: requests.cpu=0, '
    "limited: requests.cpu=0"
)


def placed(state, *, last=None, restarts=0, ready=False, phase="Running", age=HOUR, spec=None, **options):
    container = {"name": "app", "ready": ready, "restartCount": restarts, "state": state, "lastState": last or {}}
    status = {"phase": phase, "containerStatuses": [container], "conditions": [condition("Ready", str(ready))]}
    return pod("web", status | options.pop("status", {}), spec={"nodeName": "a", **(spec or {})}, age=age, **options)


def waits(reason):
    return {"waiting": {"reason": reason}}


def runs(age):
    return {"running": {"startedAt": ago(age)}}


def ended(reason, code, age=20, ran=5):
    return {"terminated": {"reason": reason, "exitCode": code, "finishedAt": ago(age), "startedAt": ago(age + ran)}}


def refused(kind, message):
    return workload(kind, "web", age=HOUR, status={"conditions": [condition("ReplicaFailure", message=message)]})


def job(name="web", *conditions, **options):
    return workload("Job", name, status={"conditions": list(conditions)}, **{"age": HOUR, **options})


def cron_job(**options):
    template = {"jobTemplate": {"spec": job()["spec"]}, "schedule": "* * * * *"}
    return manifest("CronJob", "nightly", spec=template, **options)


def deleted(age):
    return {"deletionTimestamp": ago(age)}


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table.keys())


HASHED = {"app": "web", "pod-template-hash": "5d8f"}
FAILED = condition("Failed", reason="BackoffLimitExceeded", age=60)
EVICTED = {"reason": "Evicted", "message": "The node was low on resource: memory."}
NO_INCIDENT = {
    "pods without owner references": lambda: [workload("Deployment", "web"), running("web-1", "a")],
    "a dump without ReplicaSets": lambda: [
        workload("Deployment", "web"),
        running("web-5d8f-x", "a", owner="ReplicaSet/web-5d8f", labels=HASHED),
    ],
    "no ReplicaSets and no hash": lambda: [
        workload("Deployment", "web"),
        running("web-1", "a", owner="ReplicaSet/web-1"),
    ],
    "a set without its owner reference": lambda: [
        workload("Deployment", "web"),
        workload("ReplicaSet", "web-1"),
        running("web-1-x", "a", owner="ReplicaSet/web-1"),
    ],
    "a status and no pods": lambda: [workload("Deployment", "web", 3, status={"replicas": 3, "readyReplicas": 3})],
    "a placed pod without status": lambda: [pod("web", {}, spec={"nodeName": "a"})],
    "a running pod without conditions": lambda: [pod("web", {"phase": "Running"}, spec={"nodeName": "a"})],
    "scaled to zero": lambda: [workload("Deployment", "web", 0)],
    "a workload being deleted": lambda: [workload("Deployment", "web", 2, meta=deleted(5))],
    "a namespace being deleted": lambda: [
        manifest("Namespace", "red", namespace=None, meta=deleted(5)),
        workload("Deployment", "web"),
    ],
    "a finished Job": lambda: [job("web", condition("Complete"))],
    "a Job whose status lags": lambda: [job(), pod("web-1", {"phase": "Succeeded"}, owner="Job/web")],
    "a suspended Job": lambda: [job(spec={"suspend": True})],
    "a Job that failed yesterday": lambda: [job("web", condition("Failed", age=24 * HOUR), age=25 * HOUR)],
    "an idle CronJob": lambda: [cron_job()],
    "a failed run, then a good one": lambda: [
        cron_job(),
        job("web-1", FAILED, owner="CronJob/nightly", age=120),
        job("web-2", condition("Complete"), owner="CronJob/nightly", age=50),
    ],
    "a DaemonSet that selects no node": lambda: [workload("DaemonSet", "web", pod=GPU)],
    "a paused rollout that is whole": lambda: [
        *rollout(spec={"paused": True}),
        running("web-new-0", "a", owner="ReplicaSet/web-new"),
    ],
    "an old refusal": lambda: [
        workload("StatefulSet", "web"),
        running("web-0", "a", owner="StatefulSet/web", age=60),
        event("StatefulSet/web", "FailedCreate", QUOTA_REFUSAL, age=600),
    ],
    "an old OOM kill": lambda: [placed(runs(HOUR), last=ended("OOMKilled", 137, HOUR), restarts=3, ready=True)],
    "one restart": lambda: [placed(runs(5), last=ended("Error", 1, 6), restarts=1, ready=True)],
    "an eviction that was made good": lambda: [
        workload("ReplicaSet", "web"),
        running("web-2", "a", owner="ReplicaSet/web"),
        placed(ended("Error", 137), phase="Failed", status=EVICTED, owner="ReplicaSet/web"),
    ],
    "a replaced pod that will not end": lambda: [
        workload("ReplicaSet", "web"),
        running("web-1", "a", owner="ReplicaSet/web", meta=deleted(HOUR)),
        running("web-2", "a", owner="ReplicaSet/web"),
    ],
    "a custom owner's eviction that was made good": lambda: [
        pod("web-0", {"phase": "Failed", **EVICTED}, owner="PodSet/web", age=HOUR),
        running("web-1", "a", owner="PodSet/web", age=600),
    ],
    "a custom owner's replaced pod that will not end": lambda: [
        running("web-0", "a", owner="PodSet/web", age=HOUR, meta=deleted(600)),
        running("web-1", "a", owner="PodSet/web", age=620),
    ],
    "a custom owner's old refusal": lambda: [event("PodSet/web", "FailedCreate", QUOTA_REFUSAL, age=HOUR)],
    "the refusal of a set that is gone": lambda: [event("ReplicaSet/web", "FailedCreate", QUOTA_REFUSAL)],
    "finished bare pods": lambda: [pod("one", {"phase": "Succeeded"}), pod("two", {"phase": "Failed"})],
}
STARTING = {
    "a new Deployment": lambda: [workload("Deployment", "web", age=2)],
    "a pod that the scheduler has not seen": lambda: [pending("web", said=None, age=1)],
    "a pull in progress": lambda: [placed(waits("ContainerCreating"), phase="Pending", age=90)],
    "a first probe": lambda: [placed(runs(20), age=25)],
    "a long startup probe": lambda: [
        placed(
            runs(600), spec={"containers": [{"name": "app", "image": "a", "startupProbe": {"failureThreshold": 90}}]}
        )
    ],
    "the next ordinal": lambda: [
        workload("StatefulSet", "web", 3, age=HOUR),
        placed(waits("ContainerCreating"), phase="Pending", age=5, owner="StatefulSet/web"),
    ],
    "a pod within its grace period": lambda: [
        workload("StatefulSet", "web", age=HOUR),
        running("web-0", "a", owner="StatefulSet/web", meta=deleted(-20)),
    ],
    "quota that an ending pod gives back": lambda: [
        quota({"pods": 1}),
        workload("ReplicaSet", "web", age=HOUR),
        running("web-0", "a", owner="ReplicaSet/web", meta=deleted(-20)),
    ],
    "preemption under way": lambda: [pod("web", {"phase": "Pending", "nominatedNodeName": "a"}, cpu=9, age=10)],
}
# Objects, then the finding's kind, stage, cause and pods.
INCIDENTS = {
    "refused a second ago": lambda: ([pending("web", spec=GPU, age=1)], "Pod scheduling node_selector 1"),
    "about to be refused": lambda: ([pending("web", 9, said=None, age=0)], "Pod scheduling too_large 1"),
    "no scheduler": lambda: ([pending("web", said=None, age=600)], "Pod scheduling unknown 1"),
    "another scheduler": lambda: ([pending("web", 9, {"schedulerName": "x"}, age=1)], "Pod scheduling unknown 1"),
    "a reason outside the model": lambda: ([pending("web", said="max volume count")], "Pod scheduling unknown 1"),
    "a custom owner": lambda: ([pending("web", 9, owner="Spark/etl")], "Spark scheduling too_large 1"),
    "a custom owner's eviction that nothing made good": lambda: (
        [
            pod("web-0", {"phase": "Failed", **EVICTED}, owner="PodSet/web", age=2 * HOUR),
            running("web-1", "a", owner="PodSet/web", age=3 * HOUR),
        ],
        "PodSet runtime not_ready 1",
    ),
    "a custom owner that waits for a pod to end": lambda: (
        [
            running("web-0", "a", owner="PodSet/web", age=2 * HOUR, meta=deleted(600)),
            running("web-1", "a", owner="PodSet/web", age=HOUR),
        ],
        "PodSet runtime not_ready 1",
    ),
    "a custom owner whose first pod is refused": lambda: (
        [event("PodSet/web", "FailedCreate", QUOTA_REFUSAL)],
        "PodSet admission quota_exceeded 1",
    ),
    "a new pod on a node that does not exist": lambda: (
        [pod("web", {"phase": "Pending"}, spec={"nodeName": "ghost"}, age=5)],
        "Pod runtime container_creating 1",
    ),
    "a set under a custom owner": lambda: (
        [quota({"pods": 0}), workload("ReplicaSet", "web", 2, owner="Rollout/web")],
        "Rollout admission quota_exceeded 2",
    ),
    "a set that was not dumped": lambda: (
        [pending("web-5d8f-x", 9, owner="ReplicaSet/web-5d8f", labels=HASHED)],
        "Deployment scheduling too_large 1",
    ),
    "a manifest that fits no node": lambda: (
        [workload("Deployment", "web", 3, pod=GPU)],
        "Deployment scheduling node_selector 3",
    ),
    "a manifest that fits in part": lambda: ([workload("Deployment", "web", 6)], "Deployment scheduling no_room 2"),
    "a manifest beyond its quota": lambda: (
        [quota({"requests.cpu": 1}), workload("Deployment", "web", 3)],
        "Deployment admission quota_exceeded 2",
    ),
    "no pods and no reason": lambda: ([workload("Deployment", "web", 2, age=HOUR)], "Deployment admission unknown 2"),
    "a status that is short": lambda: (
        [workload("Deployment", "web", 3, status={"replicas": 3, "readyReplicas": 1})],
        "Deployment runtime unknown 2",
    ),
    "a DaemonSet without status": lambda: (
        [quota({"pods": 0}), workload("DaemonSet", "web")],
        "DaemonSet admission quota_exceeded 1",
    ),
    "a stuck rollout": lambda: ([quota({"pods": 3}), *rollout()], "Deployment admission quota_exceeded 1"),
    "a stuck rollout without its sets": lambda: (
        [quota({"pods": 1}), refused("Deployment", QUOTA_REFUSAL), running("web-1", "a")],
        "Deployment admission quota_exceeded 1",
    ),
    "a DaemonSet whose surge is refused": lambda: (
        [
            workload("DaemonSet", "web", status={"desiredNumberScheduled": 1, "numberReady": 1}),
            running("web-1", "a", owner="DaemonSet/web", age=HOUR),
            event("DaemonSet/web", "FailedCreate", QUOTA_REFUSAL),
        ],
        "DaemonSet admission quota_exceeded 1",
    ),
    "a Pod Security level that was lowered since": lambda: (
        [
            manifest("Namespace", "red", namespace=None, labels={"pod-security.kubernetes.io/enforce": "baseline"}),
            refused("ReplicaSet", 'violates PodSecurity "restricted:latest"'),
        ],
        "ReplicaSet admission unknown 1",
    ),
    "a new Deployment that no node will take": lambda: (
        [workload("Deployment", "web", pod=GPU, age=0)],
        "Deployment scheduling node_selector 1",
    ),
    "a rollout past its deadline": lambda: (
        [
            workload("Deployment", "web", status={"conditions": [condition("Progressing", "False", "Deadline")]}),
            running("web-1", "a"),
        ],
        "Deployment admission unknown 1",
    ),
    "a refusal by a quota that was not dumped": lambda: (
        [refused("ReplicaSet", QUOTA_REFUSAL)],
        "ReplicaSet admission quota_exceeded 1",
    ),
    "a newer refusal than the condition's": lambda: (
        [refused("ReplicaSet", QUOTA_REFUSAL), event("ReplicaSet/web", "FailedCreate", "violates PodSecurity")],
        "ReplicaSet admission pod_security 1",
    ),
    "a missing service account": lambda: (
        [refused("ReplicaSet", 'serviceaccount "x" not found')],
        "ReplicaSet admission unknown 1",
    ),
    "one ordinal": lambda: (
        [workload("StatefulSet", "web", 3), pending("web-0", 9, owner="StatefulSet/web")],
        "StatefulSet scheduling too_large 1",
    ),
    "an ordinal that will not end": lambda: (
        [workload("StatefulSet", "web"), running("web-0", "a", owner="StatefulSet/web", meta=deleted(600))],
        "StatefulSet runtime not_ready 1",
    ),
    "a dead node": lambda: ([node("b", ready="Unknown"), running("web", "b")], "Pod runtime not_ready 1"),
    "a Job that has just failed": lambda: (
        [job("web", FAILED), placed(ended("OOMKilled", 137), phase="Failed", owner="Job/web")],
        "Job runtime oom_killed 1",
    ),
    "a Job between retries": lambda: (
        [job(), placed(ended("Error", 1), phase="Failed", owner="Job/web")],
        "Job runtime crash_loop 1",
    ),
    "a CronJob's run": lambda: (
        [cron_job(), job(owner="CronJob/nightly"), pending("web-1", 9, owner="Job/web")],
        "CronJob scheduling too_large 1",
    ),
    "a CronJob that may make no Job": lambda: (
        [cron_job(), event("CronJob/nightly", "FailedCreate", "exceeded quota: budget, requested: count/jobs.batch=1")],
        "CronJob admission quota_exceeded 1",
    ),
    "an evicted bare pod": lambda: (
        [placed(ended("Error", 137, 9 * HOUR), phase="Failed", status=EVICTED, age=9 * HOUR)],
        "Pod runtime not_ready 1",
    ),
    "an OOM loop": lambda: (
        [placed(waits("CrashLoopBackOff"), last=ended("OOMKilled", 137), restarts=4)],
        "Pod runtime oom_killed 1",
    ),
    "Ready between two OOM kills": lambda: (
        [placed(runs(3), last=ended("OOMKilled", 137), restarts=4, ready=True)],
        "Pod runtime oom_killed 1",
    ),
    "killed, but not for memory": lambda: (
        [placed(waits("CrashLoopBackOff"), last=ended("Error", 137), restarts=4)],
        "Pod runtime crash_loop 1",
    ),
    "Ready between two crashes": lambda: (
        [placed(runs(3), last=ended("Error", 1), restarts=4, ready=True)],
        "Pod runtime crash_loop 1",
    ),
    "an image": lambda: ([placed(waits("ErrImagePull"), phase="Pending", age=2)], "Pod runtime image_pull 1"),
    "a Secret": lambda: ([placed(waits("CreateContainerConfigError"), age=2)], "Pod runtime container_config 1"),
    "a mount": lambda: (
        [placed(waits("ContainerCreating"), phase="Pending", age=60), event("Pod/web", "FailedMount", "no secret")],
        "Pod runtime container_creating 1",
    ),
    "creating, with no dates": lambda: (
        [placed(waits("ContainerCreating"), phase="Pending", age=None)],
        "Pod runtime container_creating 1",
    ),
    "never Ready": lambda: ([placed(runs(600))], "Pod runtime not_ready 1"),
    "no longer Ready": lambda: (
        [placed(runs(60), status={"conditions": [condition("Ready", "False", age=3)]})],
        "Pod runtime not_ready 1",
    ),
}
FULL = running("other", "a", 4, namespace="blue")
NEAREST = {
    "full workers beside a tainted node": ([node("a"), node("b", taint="control-plane"), FULL], {}, "no_room"),
    "a full pool beside free nodes": ([node("a", 4, {"pool": "gpu"}), node("b"), FULL], GPU, "no_room"),
    "a full node and a cordoned one": ([node("a"), node("b", cordoned=True), FULL], {}, "cordon"),
    "a cordoned node that is too small": ([node("a"), node("b", "500m", cordoned=True), FULL], {}, "no_room"),
    "a tainted pool": ([node("a"), node("b", 4, {"pool": "gpu"}, taint="gpu")], GPU, "taint"),
    "a cordoned pool": ([node("a", taint="x"), node("b", 4, {"pool": "gpu"}, cordoned=True)], GPU, "cordon"),
    "no pool, whatever else": ([node("a", taint="x"), node("b", cordoned=True)], GPU, "node_selector"),
    "room only beside a twin": ([node("a"), node("b"), FULL, running("web-9", "b")], apart(), "pod_affinity"),
}


@cases(NO_INCIDENT)
def test_what_is_no_incident(case):
    result = triaged(node("a"), case())
    assert (result.findings, result.summary.starting) == ((), 0)


@cases(STARTING)
def test_what_is_only_starting(case):
    result = triaged(node("a"), case())
    assert (result.findings, result.summary.starting) == ((), 1)


@cases(INCIDENTS)
def test_what_is_an_incident(case):
    objects, expected = case()
    finding = only_finding(node("a"), objects)
    assert f"{finding.kind} {finding.stage} {finding.cause} {finding.pods}" == expected


@cases(NEAREST)
def test_of_several_reasons_the_cause_is_nearest_to_a_fix(case):
    objects, spec, cause = case
    assert only_finding(objects, replicas(1, spec=spec)).cause == cause


def test_a_lack_of_room_names_the_tenants_on_the_eligible_nodes_only():
    pool = [node(name, 4, {"pool": "gpu"}) for name in "ab"]
    holders = [running("x", "a", 3, namespace="blue"), running("y", "b", "2500m", namespace="gold")]
    finding = only_finding(pool, node("c"), holders, running("z", "c", 4, namespace="grey"), replicas(2, 2, GPU))
    assert (finding.cause, finding.required["cpu_m"]) == ("fragmented", 4000)
    assert [(one.tenant, one.requested["cpu_m"]) for one in finding.holders] == [("blue", 3000), ("gold", 2500)]
    assert "b, is short of cpu 500m" in finding.detail


def test_a_refusal_from_before_the_quota_was_raised_is_not_blamed_on_the_quota():
    finding = only_finding(node("a"), quota({"requests.cpu": 5}), refused("ReplicaSet", QUOTA_REFUSAL))
    assert (finding.cause, [remedy.id for remedy in finding.remedies]) == ("unknown", ["retry"])


def test_a_sidecar_that_a_webhook_adds_is_learnt_from_the_refusal():
    heard = "exceeded quota: budget, requested: requests.cpu=1500m, used: requests.cpu=0, limited: requests.cpu=1"
    finding = only_finding(node("a"), quota({"requests.cpu": 1}), refused("ReplicaSet", heard))
    assert finding.cause == "quota_exceeded"
    assert finding.remedies[0].changes[0].patch == {"spec": {"hard": {"requests.cpu": "1500m"}}}


def test_an_old_failed_job_and_a_replaced_eviction_are_notes():
    evicted = placed(ended("Error", 137), phase="Failed", status=EVICTED, owner="X/web")
    result = triaged(node("a"), job("old", condition("Failed")), evicted, running("web-2", "a", owner="X/web"))
    assert not result.findings
    assert ["red/web" in result.notes[0], "red/old" in result.notes[1]] == [True, True]


def test_a_dump_without_nodes_goes_by_the_schedulers_words_and_says_so():
    result = triaged(
        pending("web", said="0/3 nodes are available: 1 node(s) had untolerated taint, 2 Insufficient cpu.")
    )
    assert [(finding.cause, finding.remedies) for finding in result.findings] == [("no_room", ())]
    assert "2 Insufficient cpu" in result.findings[0].detail
    assert "Node" in " ".join(triage_lines(result)).partition("Not in the dump")[2]


def test_a_dump_without_claims_does_not_blame_a_claim():
    volumes = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    assert only_finding(node("a"), FULL, pending("web", 1, volumes, said="1 Insufficient cpu")).cause == "no_room"


def test_a_dump_without_pods_is_no_all_clear():
    result = triaged(node("a"))
    assert not result.summary.all_clear
    assert "no all-clear" in triage_lines(result)[0]


@pytest.mark.parametrize(
    ("selector", "noticed"),
    [({"pool": "bacth"}, True), ({"poll": "batch"}, True), ({"pool": "Batch"}, True), ({"pool": "web"}, False)],
)
def test_a_selector_one_typo_from_a_real_label_is_noticed(selector, noticed):
    finding = only_finding(node("a", 4, {"pool": "batch"}), replicas(1, spec={"nodeSelector": selector}))
    assert ("pool=batch" in finding.detail, bool(finding.owner_changes)) == (noticed, noticed)


def test_what_counts_as_a_typo():
    assert all(is_typo(written, "batch") for written in ("atch", "batc", "batchh", "bxtch", "abtch", "baatch", "BATCH"))
    assert not any(is_typo(written, "batch") for written in ("batch", "bat", "btcah", "xatcx", "batxyh"))
    assert not is_typo("gpu", "cpu")


def test_owner_references_in_a_loop_end():
    sets = [workload("ReplicaSet", one, 0, owner=f"ReplicaSet/{other}") for one, other in ("xy", "yx")]
    pods = [pending(f"{name}-1", 9, owner=f"ReplicaSet/{name}") for name in "xy"]
    assert only_finding(node("a"), sets, pods).pods == 2


def test_the_worst_comes_first_and_any_number_fits_a_screen():
    lone = [pending(f"lone{n}", 9) for n in range(60)]
    result = triaged(
        node("a"), lone, replicas(3, 9), running("half-1", "a", owner="X/half"), pending("half-2", 9, owner="X/half")
    )
    assert [finding.name for finding in (result.findings[0], result.findings[-1])] == ["web", "half"]
    assert len(triage_lines(result)) <= SCREEN_LINES


def test_a_scope_narrows_the_findings_and_a_misspelt_one_is_an_error():
    label = {"platform.labhub.io/tenant": "gold"}
    objects = [node("a"), pending("one", 9), pending("two", 9, namespace="blue"), pending("three", 9, labels=label)]
    assert [finding.name for finding in triaged(objects, tenant="gold").findings] == ["three"]
    assert [finding.name for finding in triaged(objects, namespace="blue").findings] == ["two"]
    for scope in ({"tenant": "glod"}, {"namespace": "bleu"}):
        with pytest.raises(InputError, match=next(iter(scope.values()))):
            triaged(objects, **scope)


def test_a_dump_that_left_out_its_pods_owners_is_no_all_clear():
    stored = running("web-5d8f-x", "a", owner="ReplicaSet/web-5d8f", labels=HASHED, meta={"uid": "1"})
    assert not triaged(node("a"), stored).summary.all_clear
    assert triaged(node("a"), stored, workload("Deployment", "web")).summary.all_clear


def test_pods_that_keep_being_replaced_are_not_starting():
    def made(name, status, age):
        return pod(name, status, spec={"nodeName": "a"}, owner="ReplicaSet/web", age=age)

    def evicted(*ages):
        return [made(f"web-{age}", {"phase": "Failed", "reason": "Evicted"}, age) for age in ages]

    starting = [node("a"), workload("ReplicaSet", "web"), made("web-new", {"phase": "Pending"}, 2)]
    finding = only_finding(starting, evicted(20, 40, 60))
    assert (finding.stage, finding.cause, finding.pods, finding.ready) == ("runtime", "not_ready", 1, 0)
    assert triaged(starting, evicted(20, 4000, 6000)).summary.all_clear


@pytest.mark.parametrize("mode", ["Immediate", "WaitForFirstConsumer"])
def test_a_volume_gets_time_to_be_made_and_then_its_provisioner_is_named(mode):
    def waiting(age):
        chosen = {"annotations": {"volume.kubernetes.io/selected-node": "a"}}
        claim = {"spec": {"storageClassName": "fast"}, "status": {"phase": "Pending"}, "meta": chosen, "age": age}
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
        return [
            node("a"),
            {"kind": "StorageClass", "metadata": {"name": "fast"}, "provisioner": "x.org/d", "volumeBindingMode": mode},
            manifest("PersistentVolumeClaim", "data", **claim),
            pending("db-0", spec={"volumes": volumes}, said=None, age=age),
        ]

    assert triaged(waiting(60)).summary.starting == 1
    finding = only_finding(waiting(60), event("PersistentVolumeClaim/data", "ProvisioningFailed", "out of disks"))
    assert (finding.cause, finding.message, finding.remedies) == ("volume", "out of disks", ())
    assert only_finding(waiting(200)).detail == "The provisioner x.org/d has not made a volume for claim data."


def test_an_ephemeral_volumes_refused_claim_is_quoted_and_gets_no_new_node():
    said = "0/1 nodes are available: waiting for ephemeral volume controller to create the persistentvolumeclaim"
    stuck = pending("web", spec={"volumes": [{"name": "v", "ephemeral": {}}]}, said=said, meta={"uid": "1"})
    finding = only_finding(node("a"), stuck, event("Pod/web", "FailedBinding", "exceeded quota: budget"))
    assert (finding.cause, finding.message, finding.remedies) == ("volume", "exceeded quota: budget", ())
    assert only_finding(node("a"), stuck).remedies == ()


def test_an_impossible_min_domains_is_survived():
    rule = {"topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "minDomains": -1}
    assert only_finding(node("a"), pending("p", spec={"topologySpreadConstraints": [rule]})).cause == "topology_spread"


def test_a_misspelt_namespace_is_no_all_clear_where_namespaces_cannot_be_read():
    seen = cluster_from_manifests([node("a"), pending("web", 99)])
    cluster = Cluster(seen.objects, taken_at=seen.taken_at, gaps=[Gap("Namespace", "unreadable", "forbidden")])
    with pytest.raises(InputError, match="Nothing runs in a namespace rde"):
        triage(cluster, Scope(namespace="rde"))
