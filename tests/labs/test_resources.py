"""The resources lab as a learner does it, and what `act` and `capture` promise."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.api import Api
from ansible_collections.headroom.k8s.plugins.module_utils._labs.objects import Image, Ref, pod_spec
from support.labs import LabRun

HERE = ("-n", "kcna-capacity")
FITTING = {"requests": {"cpu": "0.05", "memory": "32Mi"}, "limits": {"cpu": 0.2, "memory": "64Mi"}}
QUOTA = {"requests.cpu": "0.2", "requests.memory": "128Mi", "limits.cpu": "1", "limits.memory": "256Mi", "pods": "4"}


def oversized(cpu):
    return {"requests": {"cpu": cpu, "memory": "32Mi"}, "limits": {"cpu": cpu, "memory": "64Mi"}}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster([{"cpu": "1500m"}])


@pytest.fixture(scope="module")
def lab(cluster, tmp_path_factory):
    """The tests of this file take the lab's steps in order."""
    return LabRun("resources", cluster, tmp_path_factory.mktemp("resources"))


def pod_names(lab):
    return [pod["metadata"]["name"] for pod in lab.cluster.get("pods", *HERE)["items"]]


def test_prepare_fills_earlier_steps_and_creates_nothing_of_the_chosen_one(lab):
    output = lab.playbook("prepare", "step2").stdout
    assert all(
        part in output for part in ("oversized-resources.json", "Hint:", "--tags unschedulable -e lab_mode=submit")
    )
    assert lab.read("baseline.json")["node"]["allocatable_cpu_m"] == 1500
    assert not {"oversized-resources.json", "action-2.json"} & lab.files().keys()
    assert pod_names(lab) == []


def test_a_wrong_input_is_explained_and_nothing_is_sent(lab):
    lab.run("prepare", "unschedulable")
    assert "no such file" in lab.attempt("submit", "unschedulable")
    for content, cause in [
        (oversized("1500m"), "expected: 2500m"),
        (oversized(2.5), "quotes"),
        ({}, "limits, requests"),
    ]:
        lab.write("oversized-resources.json", content)
        assert cause in lab.attempt("submit", "unschedulable")
    assert "a finished action" in lab.module("capture", step=2)["msg"]
    assert "must pass before fitted" in lab.module("act", step=3, solve=True)["msg"]
    assert pod_names(lab) == []


# The child only sends a request and dies, so the parent's threads cannot block it.
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_act_that_is_killed_before_it_records_is_not_adopted(lab):
    lab.run("prepare", "unschedulable")
    lab.write("oversized-resources.json", oversized("2500m"))
    if (child := os.fork()) == 0:
        send = Api.request

        def die_after_creating(api, method, *args, **options):
            response = send(api, method, *args, **options)
            return os.kill(os.getpid(), signal.SIGKILL) if method == "POST" else response

        Api.request = die_after_creating
        try:
            lab.module("act", step=2)
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert lab.read("action-2.json")["intent"]["name"] == "oversized"
    refusal = lab.attempt("submit", "unschedulable")
    assert "not adopted" in refusal
    lab.cluster.kubectl(*refusal.split("`")[1].split()[1:])
    lab.run("submit", "unschedulable")
    seen = lab.read("unschedulable.json")
    assert {event["uid"] for event in seen["events"]} == {seen["request"]["body"]["metadata"]["uid"]}


def test_a_second_act_sends_nothing(lab, monkeypatch):
    lab.run("solve", "unschedulable")
    before, methods, send = lab.files(), set(), Api.request
    monkeypatch.setattr(Api, "request", lambda api, method, *a, **k: methods.add(method) or send(api, method, *a, **k))
    again = lab.module("act", step="unschedulable", kubeconfig=None)
    assert (again["changed"], again["sent"], again["status"], methods) == (False, False, 201, {"GET"})
    assert lab.module("capture", step="unschedulable")["changed"] is False
    assert lab.files() == before


def test_only_the_recorded_uid_is_deleted(lab):
    lab.run("prepare", "fitted")
    lab.cluster.kubectl(
        "replace", "--force", "-f", "-", stdin=lab.cluster.kubectl("get", "pod/oversized", *HERE, "-oyaml")
    )
    lab.write("fit-resources.json", FITTING)
    assert "deletes only a UID that it has recorded" in lab.attempt("submit", "fitted")
    assert pod_names(lab) == ["oversized"]
    lab.cluster.kubectl("delete", "pod/oversized", *HERE)
    lab.run("submit", "fitted")


def test_a_403_from_rbac_is_not_the_quotas(lab):
    sizes = {"defaultRequest": {"cpu": "100m", "memory": "32Mi"}, "default": FITTING["limits"]}
    lab.write("defaults-policy.json", {"type": "Container", **sizes})
    lab.run("submit", "defaults")
    lab.write("quota.json", {**QUOTA, "pods": 4})
    assert "quotes" in lab.attempt("submit", "quota_denied")
    lab.write("quota.json", QUOTA)
    lab.cluster.apply(Ref("Pod", "mine", HERE[1]).manifest(spec=pod_spec(Image("mine", "Never"))))
    assert "with the pods defaulted, fit, mine" in lab.module("act", step=5, timeout=0.1)["msg"]
    lab.cluster.kubectl("delete", "pod/mine", *HERE)
    kubectl, limited = lab.cluster.kubectl, lab.cluster.kubeconfig_for("default", "limited")
    for role, verbs, resources in [("look", "get,list", "*"), ("budget", "create", "resourcequotas")]:
        kubectl("create", "clusterrole", role, f"--verb={verbs}", f"--resource={resources}")
        kubectl("create", "clusterrolebinding", role, f"--clusterrole={role}", "--serviceaccount=default:limited")
    assert "refused by RBAC, not by the quota" in lab.module("act", step=5, kubeconfig=limited)["msg"]
    assert "cannot create resource" in lab.module("capture", step=5)["msg"]
    assert "quota_denied.json" not in lab.files()
    lab.run("submit", "quota_denied")
    assert "exceeded quota: team-budget" in lab.read("quota_denied.json")["request"]["body"]["message"]
    action = lab.read("action-5.json")
    with lab.edited("action-5.json", {**action, "body": action["requests"][1]["body"]}):
        assert "edited: HTTP 403 from RBAC" in lab.causes("quota_denied")


def test_two_runs_at_once_send_each_request_once(lab):
    lab.write("increase.json", {"requests.cpu": 0.3})
    lab.write("lower.json", {"requests.cpu": "100m"})
    lab.write("recover.json", {"remove": "extra", "requests.cpu": "200m", "replacement": FITTING})
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: lab.playbook("submit"), range(2)))
    assert all("8 of 8 steps passed" in run.stdout for run in runs)
    assert [sent["method"] for sent in lab.read("action-8.json")["requests"]] == ["DELETE", "PATCH", "POST"]
    assert pod_names(lab) == ["defaulted", "fit", "small"]


def test_observing_writes_nothing(lab):
    lab.run("solve")
    before = lab.files()
    state = lab.module("capture", observe=True)["state"]
    assert [quota["used"]["requests.cpu"] for quota in state["quotas"]] == ["200m"]
    assert "kcna-capacity/small" in lab.playbook("observe").stdout
    assert lab.files() == before


def test_a_replaced_control_pod_fails_every_step(lab):
    lab.run("solve")
    control = lab.cluster.kubectl("get", "pod/control", "-n", "kcna-capacity-control", "-oyaml")
    lab.cluster.kubectl("replace", "--force", "-f", "-", stdin=control)
    assert set(lab.grade()["steps"].values()) == {"fail"}
    assert "control pod is undisturbed: replaced" in lab.causes("budget_restored")
