"""The capacity lab as a learner does it, and each wrong answer."""

import copy
import json

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from support.labs import LabRun

QUOTA, SCHEDULE = ("-n", "cnpe-cap-quota"), ("-n", "cnpe-cap-schedule")
AS_JSON = ("--dry-run=client", "-o", "json")


def resized(pod, resources):
    pod = copy.deepcopy(pod)
    pod["spec"]["containers"][0]["resources"] = resources
    return pod


@pytest.fixture(scope="module")
def lab(start_cluster, tmp_path_factory):
    """Done with prepare, kubectl, typed files and submit alone, with a mistake and its correction on the way."""
    lab = LabRun("capacity", start_cluster([{"cpu": "3500m"}]), tmp_path_factory.mktemp("capacity"))
    kubectl = lab.cluster.kubectl
    assert "save the `old` object" in lab.playbook("prepare").stdout
    baseline = lab.read("baseline.json")
    assert baseline["wanted_cpu"] == 5
    lab.write("before.json", baseline["old"])
    lab.run("submit", "before")

    assert "defaultRequest: {cpu: 25m" in lab.attempt("submit", "defaults")
    sizes = {"defaultRequest": {"cpu": 0.05, "memory": "48Mi"}, "default": {"cpu": 0.1, "memory": "64Mi"}}
    patch = json.dumps({"spec": {"limits": [{"type": "Container", **sizes}]}})
    kubectl("patch", "limitrange", "defaults", "-n", "cnpe-cap-defaults", "-p", patch)
    lab.run("submit", "defaults")

    lab.write("qos.json", {"new": "Burstable", "memory_only": "Guaranteed"})
    typed_in = resized(lab.read("new-pod.json"), {"requests": sizes["defaultRequest"], "limits": sizes["default"]})
    kubectl("create", "-f", "-", stdin=json.dumps(typed_in))
    assert "its own manifest" in lab.attempt("submit", "qos")
    kubectl("delete", "pod", "new", "-n", "cnpe-cap-defaults")
    assert "qos.json: memory_only" in lab.attempt("submit", "qos")
    lab.write("qos.json", {"new": "Burstable", "memory_only": "Burstable"})
    lab.run("submit", "qos")

    hard = "--hard=requests.cpu={},requests.memory=256Mi,pods=4"
    kubectl("create", "quota", "budget", *QUOTA, hard.format("200m"))
    assert lab.module("collect", step="quota")["passed"] is False
    assert lab.read("quota.json")["request"]["status"] == 201
    assert [pod["metadata"]["name"] for pod in lab.cluster.get("pods", *QUOTA)["items"]] == ["first", "second"]
    lab.write("quota-manifest.json", kubectl("create", "quota", "budget", *QUOTA, hard.format("0.1"), *AS_JSON))
    lab.run("submit", "quota")

    starter = lab.read("oversized-pod.json")
    assert "wanted_cpu" in lab.attempt("submit", "pending")
    assert lab.read("oversized-pod.json") == starter
    five = {"cpu": "5000m", "memory": "32Mi"}
    kubectl("apply", "-f", "-", stdin=json.dumps(resized(starter, {"requests": five, "limits": five})))
    uid = lab.cluster.get("pod", "too-large", *SCHEDULE)["metadata"]["uid"]
    lab.run("submit", "pending")
    assert (lab.read("pending.json")["pod"]["uid"], lab.read("oversized-pod.json")) == (uid, starter)

    small = {"requests": {"cpu": "25m", "memory": "32Mi"}, "limits": {"cpu": "0.025", "memory": "64Mi"}}
    kubectl("delete", "pod", "too-large", *SCHEDULE)
    kubectl("create", "-f", lab.write("recovery-pod.json", resized(starter, small)))
    lab.run("submit", "recovered")

    lab.write("role.json", kubectl("create", "role", "reader", *QUOTA, "--verb=list,get", "--resource=pods", *AS_JSON))
    subject = "--serviceaccount=cnpe-cap-quota:tenant"
    lab.write("binding.json", kubectl("create", "rolebinding", "reader", *QUOTA, "--role=reader", subject, *AS_JSON))
    lab.run("submit", "rbac")

    numbers = {"node_allocatable_m": 3500, "pending_request_m": 5000, "quota_hard_m": 6000, "recovered_request_m": 25}
    claims = {
        "recovery_proves": "placement_only",
        "isolation_proves": "api_permissions_only",
        "cost_slo_verified": False,
    }
    lab.write("report.json", {**numbers, "old_pod_recreated": False, "memory_only_qos": "Burstable", **claims})
    assert "8 of 8 steps passed" in lab.playbook("submit").stdout
    return lab


def until_it_passes(lab):
    wait_for(lambda: lab.grade()["passed"], timeout=30, what=lab.causes)


def test_the_evidence_is_the_servers_own(lab):
    refusal = lab.read("quota.json")["request"]
    assert (refusal["status"], refusal["body"]["kind"], refusal["body"]["reason"]) == (403, "Status", "Forbidden")
    assert "exceeded quota: budget" in refusal["body"]["message"]
    rights = lab.read("rbac.json")
    assert [rights[request]["status"] for request in ("read_own", "read_other", "patch_budget")] == [200, 403, 403]
    assert lab.read("pending.json")["quota"]["used"]["requests.cpu"] == "5"
    origin = lab.read("pending-origin.json")
    assert (origin["format"], origin["runtime"]) == (1, "virtual")
    assert origin["cluster"] == lab.cluster.get("namespace", "kube-system")["metadata"]["uid"]


def test_an_earlier_step_never_undoes_a_later_one(lab):
    before = lab.files(), lab.objects()
    for step in ("pending", "defaults", "quota"):
        lab.run("solve", step)
    assert (lab.files(), lab.objects()) == before
    with lab.edited("pending.json", None), lab.edited("action-5.json", None):
        assert "would undo recovered" in lab.attempt("solve", "pending")
    assert lab.objects() == before[1]


def test_a_mislaid_observation_of_a_past_state_can_be_restored(lab):
    with lab.edited("pending.json", None):
        assert "the cluster has moved on to recovered" in lab.module("collect", step="pending")["msg"]
        assert "pending.json" not in lab.files()
    assert lab.causes("pending") == ""


def test_an_edited_observation_fails_and_is_not_overwritten(lab):
    with lab.edited("rbac.json", {**lab.read("rbac.json"), "user": "me"}):
        assert "edited" in lab.causes("rbac")
        assert "edited" in lab.attempt("solve", "rbac")
        assert lab.read("rbac.json")["user"] == "me"
    with lab.edited("pending-origin.json", None):
        assert "the lab did not record it" in lab.causes("pending")


def test_a_raised_schedule_quota(lab):
    patch = ("patch", "quota", "budget", *SCHEDULE, "-p")
    lab.cluster.kubectl(*patch, '{"spec": {"hard": {"requests.cpu": "50"}}}')
    for step in ("pending", "recovered", "report"):
        assert "schedule quota" in lab.causes(step)
    lab.cluster.kubectl(*patch, '{"spec": {"hard": {"requests.cpu": "6"}}}')
    until_it_passes(lab)


def test_a_wildcard_role(lab):
    wildcard = {**lab.read("role.json"), "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["*"]}]}
    with lab.edited("role.json", wildcard) as path:
        assert "a wildcard" in lab.attempt("submit", "rbac")
        assert "*" not in lab.cluster.get("role", "reader", *QUOTA)["rules"][0]["verbs"]
        lab.cluster.kubectl("replace", "-f", path)
    assert "a wildcard" in lab.causes("rbac")
    lab.cluster.kubectl("replace", "-f", lab.dir / "role.json")
    until_it_passes(lab)


@pytest.mark.parametrize(
    ("subject", "cause"),
    [
        ("--serviceaccount=cnpe-cap-quota:tenant", "ClusterRoleBindings for tenant: wide"),
        ("--group=system:authenticated", "tenant reads Pod cnpe-cap-other/sample: HTTP 200"),
    ],
)
def test_a_cluster_role_binding(lab, subject, cause):
    lab.cluster.kubectl("create", "clusterrolebinding", "wide", "--clusterrole=cluster-admin", subject)
    wait_for(lambda: cause in lab.causes("rbac"), timeout=30, what=cause)
    lab.cluster.kubectl("delete", "clusterrolebinding", "wide")
    until_it_passes(lab)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"memory_only_qos": "Burstable "}, 'memory_only_qos: "Burstable "'),
        ({"memory_only_qos": ""}, 'memory_only_qos: ""'),
        ({"cost_slo_verified\u200b": False}, r'"cost_slo_verified\u200b" is unknown'),
        ({"memory_only_qos": "\ud800"}, "report.json is not valid JSON"),
        ({"comment": "fine"}, "comment is unknown"),
        ({"recovered_request_m": "25"}, '"25", a string'),
        ({"recovered_request_m": True}, "true, a boolean"),
        ({"recovered_request_m": 25.0}, "25.0, a decimal"),
        ({"cost_slo_verified": 0}, "0, an integer"),
        ({"isolation_proves": "full_isolation"}, "isolation_proves: full_isolation"),
    ],
)
def test_a_wrong_report(lab, change, cause):
    with lab.edited("report.json", {**lab.read("report.json"), **change}):
        assert cause in lab.causes("report")


@pytest.mark.parametrize(
    "text", ["[]", "{", '{"a": NaN}', "[" * 5000, '{"kind": "Pod", "metadata": 1}', '{"a": 1, "a": 2}'], ids=range(6)
)
def test_no_file_can_crash_the_grader(lab, text):
    for file in ("before.json", "new-pod.json", "quota-manifest.json", "role.json", "pending-origin.json"):
        with lab.edited(file, text):
            assert not lab.grade()["passed"]


def test_other_security_settings_are_no_recovery(lab):
    pod = lab.read("recovery-pod.json")
    pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"] = False
    with lab.edited("recovery-pod.json", pod):
        assert "security settings" in lab.attempt("submit", "recovered")


def test_an_edited_starter_is_judged(lab):
    with lab.edited("oversized-pod.json", resized(lab.read("oversized-pod.json"), {"requests": {"cpu": "2"}})):
        assert "oversized-pod.json: CPU" in lab.causes("pending")


def test_a_reset_from_inside_the_folder_is_refused(lab, monkeypatch):
    before = lab.files(), lab.objects()
    monkeypatch.chdir(lab.dir)
    assert "Run it from outside" in lab.attempt("solve", "before", reset=True)
    assert (lab.files(), lab.objects()) == before


def test_a_recreated_initial_pod_fails_until_the_lab_is_reset(lab):
    lab.cluster.kubectl(
        "replace", "--force", "-f", "-", stdin=lab.cluster.kubectl("get", "pod", "second", *QUOTA, "-oyaml")
    )
    assert "initial pod cnpe-cap-quota/second: recreated" in lab.causes("before")
    old = lab.files()
    lab.run("prepare", "report", reset=True)
    (aside,) = lab.dir.parent.glob(f"{lab.dir.name}.*")
    assert {name: (aside / name).read_bytes() for name in old} == {name: file[0] for name, file in old.items()}
    assert list(lab.grade()["steps"].values()) == ["pass"] * 7 + ["fail"]
    with lab.edited("pending.json", old["pending.json"][0].decode()):
        lab.write("pending-origin.json", old["pending-origin.json"][0].decode())
        assert "another attempt" in lab.causes("pending")


def test_an_oversized_pod_that_waits_for_another_reason_can_be_corrected(lab):
    assert (
        "this run solves them: before, defaults, qos, quota."
        in lab.playbook("prepare", "pending", lab_reset=True).stdout
    )
    five = {"cpu": 5, "memory": "32Mi"}
    pod = resized(lab.read("oversized-pod.json"), {"requests": five, "limits": five})
    lab.write("oversized-pod.json", {**pod, "spec": {**pod["spec"], "nodeSelector": {"pool": "none"}}})
    assert "didn't match Pod's node affinity/selector" in lab.attempt("submit", "pending")
    lab.write("oversized-pod.json", pod)
    lab.run("submit", "pending")
    assert "Insufficient cpu" in lab.read("pending.json")["pod"]["scheduled"]["message"]
