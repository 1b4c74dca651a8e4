import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._labs.scaling.placement import policy
from support import scaling as make
from support.labs import LabRun


@pytest.fixture(scope="module")
def lab(start_cluster, tmp_path_factory):
    cluster = start_cluster(nodes=[{"count": 3, "cpu": "940m", "system_cpu": "300m"}])
    return LabRun("scaling", cluster, tmp_path_factory.mktemp("lab") / "evidence")


def test_the_scenario(run_molecule):
    run_molecule("scaling")


def test_a_learner_s_own_sizes_pass_once_the_prediction_is_right(lab):
    lab.run("prepare", "requests")
    lab.write("requests-prediction.json", {"running": 4, "pending": 4, "free_cpu_m": 140})
    lab.write("requests-cpu.json", {"request": "10m", "limit": "1"})
    assert "some of 8 replicas fit into 640m" in lab.attempt("submit", "requests")
    lab.write("requests-cpu.json", {"request": 0.2, "limit": "1"})
    assert "requests-prediction.json" in lab.attempt("submit", "requests")
    lab.write("requests-prediction.json", {"running": 3, "pending": 5, "free_cpu_m": 40})
    lab.run("submit", "requests")
    assert not lab.cluster.get("deployments", "-n", "scaling-lab")["items"]


def test_other_sizes_need_new_evidence(lab):
    lab.write("requests-cpu.json", {"request": "100m", "limit": "470m"})
    lab.write("requests-prediction.json", {"running": 6, "pending": 2, "free_cpu_m": 40})
    assert "expected: request: 200m, limit: 1000m" in lab.attempt("submit", "requests")
    with lab.edited("requests.json", "{}"):
        assert lab.module("act", step="requests")["sent"] is False
    (lab.dir / "requests.json").unlink()
    lab.run("submit", "requests")
    assert lab.read("requests.json")["observed"] == {"running": 6, "pending": 2, "free_cpu_m": 40}


def test_the_policy_is_explained_node_by_node(lab):
    lab.run("solve", "policy")
    why = lab.read("policy-why.json")
    assert (why["node-3"], why["underutilized_nodes"]) == ({"cpu_percent": 31, "pods_percent": 0}, 0)
    assert "suggested_thresholds" in [entry["reason"] for entry in lab.read("policy.json")["why_not"]]
    with lab.edited("policy-why.json", why | {"node-3": {"cpu_percent": 0, "pods_percent": 0}}):
        assert "node-3" in lab.causes("policy")


def test_sizes_that_miss_the_state_can_be_corrected(lab):
    """After step 5 the node has 604m free, and no pod of 620m runs."""
    lab.run("solve", "skew")
    (lab.dir / "requests.json").unlink()
    lab.write("requests-cpu.json", {"request": "620m", "limit": "1"})
    assert lab.module("act", step="requests")["sent"]
    assert "was not recorded" in lab.module("capture", step="requests", timeout=0.2)["msg"]
    lab.write("requests-cpu.json", {"request": "100m", "limit": "470m"})
    lab.write("requests-prediction.json", {"running": 6, "pending": 2, "free_cpu_m": 4})
    lab.run("submit", "requests")
    assert lab.read("requests.json")["observed"] == {"running": 6, "pending": 2, "free_cpu_m": 4}


def test_only_the_right_policy_is_applied_and_only_to_the_lab_s_pods(lab):
    lab.run("prepare", "rebalance")
    owner, *pods = make.running("other", {"node-1": 3}, cpu="1m")
    for pod in pods:
        lab.cluster.api.create(
            pod | {"metadata": {key: pod["metadata"][key] for key in ("name", "namespace", "labels")}}
        )
    lab.cluster.apply(owner)
    lab.write("rebalance-policy.yaml", lab.read("low-policy.yaml"))
    assert "RemoveDuplicates" in lab.attempt("submit", "rebalance")
    limited = policy("rebalance-policy.yaml") | {"maxNoOfPodsToEvictPerNode": 2}
    lab.write("rebalance-policy.yaml", limited)
    assert "observed: 7, 2, 1" in lab.attempt("submit", "rebalance")
    (lab.dir / "rebalance-policy.yaml").unlink()
    lab.run("solve", "rebalance")
    assert [pod["spec"]["nodeName"] for pod in lab.cluster.get("pods", "-n", "default")["items"]] == ["node-1"] * 3
    assert not lab.causes("skew", "policy", "rebalance")


def test_oom_and_throttle_on_a_real_node(real_node, tmp_path):
    lab = LabRun("scaling", real_node, tmp_path / "evidence")
    run = lab.playbook("solve", "oom", "throttle", "hpa", "skew", lab_image_pull_policy="IfNotPresent")
    assert "2 of 4 steps passed, 2 skipped" in run.stdout
    oom, throttle = lab.read("oom.json"), lab.read("throttle.json")
    assert oom["last_termination"] == {"reason": "OOMKilled", "exit_code": 137}
    assert throttle["after"]["throttled_periods"] > throttle["before"]["throttled_periods"]
    assert throttle["pod"]["restart_count"] == 0
    assert not real_node.get("pods", "-n", "scaling-lab")["items"]
