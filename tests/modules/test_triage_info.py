"""triage_info and its playbook, on the real API server, controllers and scheduler."""

import json

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._rules.triage.triage import TRIAGE_KINDS
from support.incidents import manifest, quota, workload
from support.running import run_module, run_playbook

SECRET = "planted-5ecret"
STATES = ("crash_loop", "oom_killed", "image_pull", "container_config")
EXPECTED = {
    ("Deployment", "ledger"): "node_selector",
    ("Deployment", "hungry"): "no_room",
    ("StatefulSet", "db"): "too_large",
    ("Job", "batch"): "quota_exceeded",
    ("DaemonSet", "agent"): "quota_exceeded",
    ("Deployment", "leaky"): "invalid",
    **{("Deployment", state.replace("_", "")): state for state in STATES},
}


def planted(item, state="running"):
    template = item["spec"]["template"]
    template["metadata"]["annotations"] = {"note": SECRET, "headroom.k8s/state": state}
    template["spec"]["containers"][0] |= {
        "env": [{"name": "A", "value": SECRET}],
        "command": [SECRET],
        "args": [SECRET],
    }
    item["metadata"]["annotations"] = {"note": SECRET}
    return item


def causes(result):
    return {(finding["kind"], finding["name"]): finding["cause"] for finding in result["findings"]}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster(nodes=[{"count": 2, "cpu": "4"}])
    for name in ("red", "tight", "calm"):
        cluster.add_namespace(name, {"platform.labhub.io/tenant": f"team-{name}"})
    limits = {"limits": [{"type": "Container", "default": {"cpu": "500m"}}]}
    cluster.apply(quota({"pods": 0}, namespace="tight"), manifest("LimitRange", "low", namespace="tight", spec=limits))
    wait_for(lambda: cluster.get("quota", "budget", "-n", "tight")["status"].get("used"), timeout=60, what="the quota")
    cluster.apply(
        planted(workload("Deployment", "ledger", 3, "0", pod={"nodeSelector": {"pool": "gpu"}})),
        planted(workload("Deployment", "hungry", 3, 4)),
        planted(workload("StatefulSet", "db", 3, 5)),
        planted(workload("Job", "batch", cpu="100m", pod={"restartPolicy": "Never"}, namespace="tight")),
        planted(workload("DaemonSet", "agent", cpu="100m", namespace="tight")),
        planted(workload("Deployment", "leaky", cpu=1, namespace="tight")),
        planted(workload("Deployment", "fine", cpu="0", namespace="calm")),
        *(planted(workload("Deployment", state.replace("_", ""), cpu="0"), state) for state in STATES),
    )
    seen = []

    def settled():
        seen.append(run_module("triage_info", {"kubeconfig": cluster.kubeconfig}))
        now = seen[-1]
        heard = all(one["message"] for one in now["findings"] if one["stage"] != "runtime")
        ready = {one["name"]: one["ready"] for one in now["findings"]}.get("hungry") == 2
        return causes(now) == EXPECTED and heard and ready and not now["summary"]["starting"] and seen[-2:] == [now] * 2

    wait_for(settled, timeout=120, what=lambda: "\n".join(seen[-1]["lines"]))
    return cluster


def test_a_cluster_its_snapshot_and_its_dumps_give_the_same_findings_and_no_secret(cluster, tmp_path):
    kinds = ",".join(kind.plural for kind in TRIAGE_KINDS)
    for form in ("yaml", "json"):
        (tmp_path / f"dump.{form}").write_text(cluster.kubectl("get", kinds, "--all-namespaces", "--output", form))
    assert SECRET in (tmp_path / "dump.yaml").read_text()
    taken = run_module("snapshot", {"kubeconfig": cluster.kubeconfig, "dest": tmp_path / "snapshot.json"})
    sources = [{"snapshot": tmp_path / name} for name in ("snapshot.json", "dump.yaml", "dump.json")]
    outputs = [json.dumps(taken), (tmp_path / "snapshot.json").read_text()]
    results = []
    for source in ({"kubeconfig": cluster.kubeconfig}, *sources):
        results.append(run_module("triage_info", {**source, "dest": tmp_path / "out.json"}))
        plan = run_module("recover", {**source, "namespace": "red", "kind": "Deployment", "name": "ledger"})
        assert plan["plan"][0]["id"] == "label_nodes"
        outputs += [json.dumps(results[-1]), json.dumps(plan), (tmp_path / "out.json").read_text()]
    for result in results:
        for finding in result["findings"]:
            del finding["message"]  # a retry may come between two readings, with another pod's name
        assert result["findings"] == results[0]["findings"]
    assert causes(results[0]) == EXPECTED
    assert not any(SECRET in output for output in outputs)


def test_a_dump_of_pods_and_nodes_names_the_kinds_that_it_lacks(cluster, tmp_path):
    (tmp_path / "dump.yaml").write_text(cluster.kubectl("get", "pods,nodes", "-A", "-o", "yaml"))
    result = run_module("triage_info", {"snapshot": tmp_path / "dump.yaml"})
    assert {"Deployment", "ResourceQuota"} <= {gap["kind"] for gap in result["gaps"]}
    assert causes(result) == {
        key: cause for key, cause in EXPECTED.items() if cause not in ("quota_exceeded", "invalid")
    }


def test_rights_in_one_namespace_suffice(cluster):
    kubeconfig = cluster.kubeconfig_for("red", "viewer")
    resources = ",".join(kind.plural for kind in TRIAGE_KINDS if kind.namespaced)
    cluster.kubectl("create", "role", "viewer", "-n", "red", "--verb=get,list", f"--resource={resources}")
    cluster.kubectl("create", "rolebinding", "viewer", "-n", "red", "--role=viewer", "--serviceaccount=red:viewer")

    def answer():
        result = run_module("triage_info", {"kubeconfig": kubeconfig, "namespace": "red"})
        return None if result.get("failed") or not result["summary"]["complete"] else result

    result = wait_for(answer, timeout=60, what="the role to count")
    in_red = {key: cause for key, cause in EXPECTED.items() if cause not in ("quota_exceeded", "invalid")}
    assert causes(result) == in_red | {("StatefulSet", "db"): "no_room"}  # node sizes are not seen
    assert "Node" in {gap["kind"] for gap in result["gaps"]}
    assert not any(finding["remedies"] for finding in result["findings"])
    for elsewhere in ({"namespace": "tight"}, {}):
        refused = run_module("triage_info", {"kubeconfig": kubeconfig, **elsewhere})
        assert refused["failed"]
        assert "forbidden" in refused["msg"]


def test_the_playbook_prints_a_screen_writes_json_and_is_a_gate(cluster, tmp_path):
    gate = {"kubeconfig": cluster.kubeconfig, "fail_on_findings": "true"}
    failed = run_playbook("triage", "-vvv", cwd=tmp_path, extra_vars=gate, check=False)
    assert failed.returncode
    assert "red/Deployment/ledger" in failed.output
    assert SECRET not in failed.output
    assert causes(json.loads((tmp_path / "triage.json").read_text())) == EXPECTED
    assert "No findings" in run_playbook("triage", extra_vars={**gate, "namespace": "calm"}).output


def test_the_findings_never_overwrite_their_input(run_module, tmp_path):
    dump, content = tmp_path / "triage.json", '{"kind": "Namespace", "metadata": {"name": "red"}}'
    dump.write_text(content)
    assert "would overwrite" in run_module("triage_info", {"snapshot": dump, "dest": dump})["msg"]
    assert dump.read_text() == content
