"""The shipped ClusterRoles, held by real service accounts."""

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.connection import connect
from ansible_collections.headroom.k8s.plugins.module_utils._io.prometheus_rules import ensure_crd
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.kinds import ALL_KINDS
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from support.incidents import workload
from support.running import ROOT, run_module

TENANT = {"name": "red", "quota": {"pods": 2}, "limits": {"max": {"cpu": 1}}, "default_deny": True}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster(nodes=2)
    cluster.kubectl("apply", "--filename", ROOT / "rbac")
    cluster.add_namespace("ops")
    return cluster


def account(cluster, job):
    for role in {"reader", job}:
        binding = (f"{job}-{role}", f"--clusterrole=headroom-{role}", f"--serviceaccount=ops:{job}")
        cluster.kubectl("create", "clusterrolebinding", *binding)
    return cluster.kubeconfig_for("ops", job)


def succeed(module, kubeconfig, **arguments):
    result = run_module(module, {"kubeconfig": kubeconfig, **arguments})
    assert not result.get("failed"), result["msg"]
    return result


def test_the_reader_sees_every_kind_and_can_do_nothing_else(cluster):
    kubeconfig = account(cluster, "reader")
    api = connect(kubeconfig)
    wait_for(lambda: not read_cluster(api, ALL_KINDS).gaps, timeout=30, what="a reading without gaps")
    assert succeed("capacity_info", kubeconfig)["allocatable"]["cpu_m"] == 16000
    assert api.request("GET", "/api/v1/secrets").status == 403
    assert api.request("GET", "/api/v1/nodes/node-1/proxy/metrics").status == 403
    refused = run_module("tenants", {"kubeconfig": kubeconfig, "tenants": [{"name": "x"}]})
    assert "tenant x" in refused["msg"]
    assert "forbidden" in refused["msg"]


def test_tenants_binds_only_view_and_edit_and_a_refused_replacement_keeps_the_old_binding(cluster):
    kubeconfig = account(cluster, "tenants")
    tenant = {**TENANT, "editors": {"groups": ["red"]}}
    assert len(succeed("tenants", kubeconfig, tenants=[tenant])["changes"]) == 5
    assert succeed("tenants", kubeconfig, tenants=[{**tenant, "quota": {"pods": 3}}])["gaps"] == []
    succeed("tenants", kubeconfig, tenants=[{**TENANT, "editors": {"groups": ["red"], "role": "view"}}])
    greedy = {**TENANT, "editors": {"groups": ["red"], "role": "cluster-admin"}}
    result = run_module("tenants", {"kubeconfig": kubeconfig, "tenants": [greedy, {"name": "blue"}]})
    assert [failure["tenant"] for failure in result["failures"]] == ["red"]
    assert cluster.get("rolebinding", "tenant-red-editors", "-n", "tenant-red")["roleRef"]["name"] == "view"
    assert succeed("tenants", kubeconfig, tenants=[{"name": "blue", "state": "absent"}])["changed"]


def test_recover_labels_a_node_and_rebalance_spreads_the_pods(cluster):
    cluster.apply(workload("Deployment", "web", 6, "1", pod={"nodeSelector": {"disk": "fast"}}, namespace="ops"))
    wait_for(lambda: len(cluster.api.items(Pod, "ops")) == 6, timeout=60, what="the pods")
    target = {"namespace": "ops", "kind": "Deployment", "name": "web"}
    assert succeed("recover", account(cluster, "recover"), **target, apply=True)["changed"]
    cluster.kubectl("label", "nodes", "--all", "--overwrite", "disk=fast")
    before = {pod.name for pod in cluster.api.items(Pod, "ops")}
    assert succeed("rebalance", account(cluster, "rebalance"), apply=True)["changed"]
    assert before - {pod.name for pod in cluster.api.items(Pod, "ops") if not pod.terminating}


def test_slo_rules_needs_rights_in_one_namespace_only(cluster):
    ensure_crd(cluster.api)
    binding = ("rules", "--clusterrole=headroom-slo-rules", "--serviceaccount=ops:rules", "--namespace=ops")
    cluster.kubectl("create", "rolebinding", *binding)
    kubeconfig = cluster.kubeconfig_for("ops", "rules")
    slo = {"name": "a", "objective": 95, "alerting": "threshold", "total": "r_total", "success": 'r_total{ok="1"}'}
    assert succeed("slo_rules", kubeconfig, namespace="ops", slos=[slo])["changed"]
    assert succeed("slo_rules", kubeconfig, namespace="ops", state="absent")["changed"]
