"""Limits at run time, on a real kubelet: throttling, an OOM kill, and an eviction."""

from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from support.incidents import manifest
from support.running import run_module

SECRET = "planted-5ecret"


def pod(name, image, command, limits):
    container = {"name": "main", "image": image, "command": command, "resources": {"limits": limits}}
    return manifest("Pod", name, spec={"containers": [container], "terminationGracePeriodSeconds": 1})


def test_throttling_an_oom_kill_and_an_eviction_are_told_apart(real_node):
    image = real_node.image
    real_node.add_namespace("red")
    real_node.apply(
        pod("calm", image, ["sleep", "3600"], {"cpu": "500m"}),
        pod("busy", image, ["sh", "-c", "while :; do :; done"], {"cpu": "20m"}),
        pod("greedy", image, ["dd", "if=/dev/zero", "of=/dev/null", "bs=200M"], {"memory": "32Mi"}),
        pod("hoarder", image, ["sh", "-c", "head -c 4000000 /dev/zero >/x; sleep 3600"], {"ephemeral-storage": "1Mi"}),
        pod("typo", image, [SECRET], {}),
    )
    seen = {}

    def diagnosed():
        result = run_module("triage_info", {"kubeconfig": real_node.kubeconfig})
        assert SECRET not in str(result)
        seen.update({finding["name"]: finding for finding in result["findings"]})
        return {"busy", "greedy", "typo"} <= seen.keys() and "evicted" in seen.get("hoarder", {}).get("detail", "")

    wait_for(diagnosed, timeout=300, what=lambda: f"four findings, after {seen}")
    assert "calm" not in seen
    assert [seen[name]["cause"] for name in ("busy", "greedy", "hoarder")] == ["throttled", "oom_killed", "not_ready"]
    assert "limit of 20m" in seen["busy"]["detail"]
    assert "limit of 32Mi (OOMKilled, exit 137" in seen["greedy"]["detail"]

    viewer = real_node.kubeconfig_for("red", "viewer")
    real_node.kubectl("create", "clusterrole", "lister", "--verb=list", "--resource=pods,nodes")
    real_node.kubectl("create", "clusterrolebinding", "lister", "--clusterrole=lister", "--serviceaccount=red:viewer")
    notes = wait_for(lambda: run_module("triage_info", {"kubeconfig": viewer}).get("notes"), timeout=60, what="rights")
    assert "nodes/proxy" in notes[-1]
