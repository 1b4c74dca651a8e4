"""recover, judged by the real scheduler. The gallery scenario applies each kind of remedy once more."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._jobs import recover as recovery_job
from support.incidents import quota, workload
from support.running import run_module, run_playbook


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster(nodes=3)


@pytest.fixture(scope="module")
def stalled(start_cluster):
    """Without a scheduler, no remedy works."""
    return start_cluster(nodes=1, scheduler=False)


def recover(cluster, namespace, kind="Deployment", *, check_mode=False, **options):
    arguments = {"kubeconfig": cluster.kubeconfig, "namespace": namespace, "kind": kind, "name": "web", **options}
    return run_module("recover", arguments, check_mode=check_mode)


def stage(cluster, namespace, kind="Deployment", *, hard=None, labels=None, cpu="100m", **pod):
    """Returns once the cluster itself has refused the pods, or has made them."""
    cluster.add_namespace(namespace)
    if hard:
        cluster.apply(quota(hard, namespace=namespace, labels=labels))
        wait_for(lambda: cluster.get("quota", "budget", "-n", namespace)["status"].get("used"), timeout=60, what="use")
    cluster.apply(workload(kind, "web", 3, cpu, pod=pod, namespace=namespace))

    def staged():
        if hard:
            return "FailedCreate" in cluster.kubectl("get", "events", "-n", namespace)
        return len(cluster.get("pods", "-n", namespace)["items"]) == 3

    wait_for(staged, timeout=60, what="the incident")


def labelled(cluster, label):
    return [node["metadata"]["name"] for node in cluster.get("nodes", "-l", label)["items"]]


def hard_of(cluster, namespace):
    return cluster.get("quota", "budget", "-n", namespace)["spec"]["hard"]


def test_it_plans_then_labels_one_node_and_then_has_nothing_to_do(cluster):
    stage(cluster, "ledger", nodeSelector={"ledger": "gpu"})
    spec = cluster.get("deployment", "web", "-n", "ledger")["spec"]
    variables = {"kubeconfig": cluster.kubeconfig, "namespace": "ledger", "kind": "deploy", "name": "web"}
    planned = run_playbook("recover", extra_vars=variables)
    assert "kubectl label node node-1 ledger=gpu" in planned.output
    assert recover(cluster, "ledger", apply=True, check_mode=True)["changed"]
    assert (planned.changed, labelled(cluster, "ledger")) == (0, [])

    variables = {"kubeconfig": cluster.kubeconfig, "workload": "ledger/Deployment/web", "apply": "true"}
    applied = run_playbook("recover", extra_vars=variables)
    assert applied.changed == 1
    assert "proves placement, not that a process ran" in applied.output
    assert labelled(cluster, "ledger=gpu") == ["node-1"]
    assert [pod["spec"]["nodeName"] for pod in cluster.get("pods", "-n", "ledger")["items"]] == ["node-1"] * 3
    assert cluster.get("deployment", "web", "-n", "ledger")["spec"] == spec
    assert not recover(cluster, "ledger", apply=True)["changed"]


@pytest.mark.parametrize(("kind", "needed"), [("StatefulSet", "300m"), ("DaemonSet", "300m"), ("Job", "100m")])
def test_a_quota_is_raised_exactly_and_the_controller_keeps_no_mark(cluster, kind, needed):
    namespace = kind.lower()
    stage(cluster, namespace, kind, hard={"requests.cpu": "0"}, **({"restartPolicy": "Never"} if kind == "Job" else {}))
    result = recover(cluster, namespace, kind, apply=True)
    assert result["applied"] == "raise_quota", result
    assert result["before"]["missing"] == result["before"]["wanted"] == result["after"]["placed"]
    assert hard_of(cluster, namespace) == {"requests.cpu": needed}
    assert "headroom" not in str(cluster.get(kind, "web", "-n", namespace)["metadata"].get("annotations"))


def test_a_charge_that_a_failed_create_left_behind_does_not_defeat_an_exact_quota(cluster):
    stage(cluster, "leak", hard={"pods": "1"})
    with pytest.MonkeyPatch.context() as patch:
        # As the API server leaves it when a pod is admitted and then turns out to exist.
        leak = ("patch", "quota", "budget", "-n", "leak", "--subresource=status", "--type=merge", "--patch")
        used = '{"status": {"used": {"pods": "3"}}}'
        enforced = recovery_job.wait_until_enforced
        patch.setattr(
            recovery_job, "wait_until_enforced", lambda *args: (enforced(*args), cluster.kubectl(*leak, used))
        )
        result = recover(cluster, "leak", apply=True, timeout=20)
    assert result["after"]["placed"] == 3
    assert hard_of(cluster, "leak") == {"pods": "3"}


def test_a_stuck_rollout_goes_on_to_its_end(cluster):
    cluster.add_namespace("rollout")
    cluster.apply(quota({"requests.cpu": "300m"}, namespace="rollout"))
    for cpu in ("100m", "200m"):
        cluster.apply(workload("Deployment", "web", 3, cpu, namespace="rollout"))
        wait_for(lambda: recover(cluster, "rollout")["before"]["ready"] == 3, timeout=60, what="the old pods")
    wait_for(lambda: recover(cluster, "rollout")["plan"], timeout=60, what="the rollout to stop")
    assert recover(cluster, "rollout", apply=True)["applied"] == "raise_quota"
    cluster.kubectl("rollout", "status", "deployment/web", "-n", "rollout", "--timeout=120s")


def test_of_several_remedies_one_must_be_chosen(cluster):
    cluster.add_node("tiny", cpu="10m", labels={"choice": "x"})
    cluster.add_node("resting", labels={"choice": "x"})
    cluster.kubectl("cordon", "resting")
    stage(cluster, "choice", nodeSelector={"choice": "x"})
    for remedy in (None, "reboot"):
        refused = recover(cluster, "choice", apply=True, remedy=remedy)
        assert refused["failed"]
        assert "uncordon, label_nodes" in refused["msg"]
    assert recover(cluster, "choice", apply=True, remedy="uncordon")["after"]["nodes"] == ["resting"]
    assert labelled(cluster, "choice") == ["resting", "tiny"]


def test_a_quota_that_git_keeps_is_not_touched(cluster):
    stage(cluster, "flux", hard={"pods": "0"}, labels={"kustomize.toolkit.fluxcd.io/name": "tenants"})
    result = recover(cluster, "flux", apply=True)
    assert result["failed"]
    assert "Flux" in result["msg"]
    assert result["plan"][0]["changes"][0]["patch"] == {"spec": {"hard": {"pods": "3"}}}
    assert hard_of(cluster, "flux") == {"pods": "0"}


def test_wrong_requests_are_refused_by_name(cluster, tmp_path):
    assert "no Deployment web in namespace default" in recover(cluster, "default", apply=True)["msg"]
    assert "no namespace nowhere" in recover(cluster, "nowhere")["msg"]
    assert "snapshot" in recover(cluster, "default", apply=True, snapshot=tmp_path)["msg"]


def test_a_change_that_was_forbidden_is_not_said_to_be_undone(cluster):
    stage(cluster, "viewer", hard={"pods": "0"})
    cluster.kubectl("create", "clusterrole", "viewer", "--verb=get,list", "--resource=*.*")
    cluster.kubectl("create", "clusterrolebinding", "viewer", "--clusterrole=viewer", "--serviceaccount=viewer:viewer")
    result = recover(cluster, "viewer", apply=True, kubeconfig=cluster.kubeconfig_for("viewer", "viewer"))
    assert "cannot patch" in result["msg"]
    assert result["msg"].endswith("There is no change to undo.")


def test_every_change_is_undone_when_the_pods_stay_unplaced(stalled):
    stage(stalled, "undo", hard={"requests.cpu": "0.1"}, nodeSelector={"undo": "x"})
    result = recover(stalled, "undo", apply=True, timeout=2)
    assert (result["failed"], result["undone"], result["changed"]) == (True, True, False)
    assert result["plan"][0]["id"] == "raise_quota+label_nodes"
    assert (labelled(stalled, "undo"), hard_of(stalled, "undo")) == ([], {"requests.cpu": "100m"})


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_undoes_the_change_and_a_second_does_not_stop_the_undo(stalled, monkeypatch, number):
    name = number.name.lower()
    stage(stalled, name, nodeSelector={name: "x"})
    handler, write, undo = signal.getsignal(number), recovery_job.apply_change, recovery_job.undo_change
    monkeypatch.setattr(recovery_job, "apply_change", lambda *args: (write(*args), signal.raise_signal(number)))
    monkeypatch.setattr(recovery_job, "undo_change", lambda *args: signal.raise_signal(number) or undo(*args))
    result = recover(stalled, name, apply=True)
    assert f"interrupted by {number.name}. The change was undone." in result["msg"]
    assert (labelled(stalled, name), signal.getsignal(number)) == ([], handler)


def test_an_edit_of_the_workload_is_no_recovery_and_others_changes_survive_the_undo(stalled):
    stage(stalled, "edit", hard={"pods": "1"}, nodeSelector={"edit": "x"})
    with ThreadPoolExecutor(1) as beside:
        recovery = beside.submit(recover, stalled, "edit", apply=True)
        wait_for(lambda: labelled(stalled, "edit"), timeout=60, what="the label")
        stalled.kubectl("label", "node", "node-1", "edit=theirs", "--overwrite")
        stalled.kubectl("scale", "deployment/web", "-n", "edit", "--replicas=0")
    assert "changed the workload" in recovery.result()["msg"]
    assert (labelled(stalled, "edit=theirs"), hard_of(stalled, "edit")) == (["node-1"], {"pods": "1"})
