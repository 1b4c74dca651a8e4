"""Remedies keep the requirement, are as small as can be, and leave alone what others manage."""

import pytest
from support.incidents import (
    HOST,
    ZONE,
    apart,
    event,
    manifest,
    node,
    only_finding,
    pending,
    quota,
    replicas,
    rollout,
    running,
    spread,
    triaged,
    workload,
)

POOL = {"pool": "gpu"}
GPU = {"nodeSelector": POOL}


def remedies(*objects):
    """Each remedy's id, with the names of what it changes."""
    return {one.id: [change.name for change in one.changes] for one in only_finding(*objects).remedies}


def test_the_fewest_nodes_are_labelled_and_none_leaves_its_pool():
    nodes = [node("a", 2), node("b", 4), node("c", 3), node("d", 64, {"pool": "batch"}), node("e", 64, taint="x")]
    assert remedies(nodes, replicas(4, spec=GPU)) == {"label_nodes": ["b"]}
    assert remedies(nodes, replicas(7, spec=GPU)) == {"label_nodes": ["b", "c"]}
    assert remedies(nodes, running("x", "b", 3), replicas(3, spec=GPU)) == {"label_nodes": ["c"]}
    assert remedies(nodes, replicas(3, spec=GPU | apart())) == {"label_nodes": ["b", "c", "a"]}


def test_a_node_affinity_is_met_by_a_label_too():
    wanted = [{"key": "disk", "operator": "In", "values": ["ssd"]}, {"key": "old", "operator": "DoesNotExist"}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": wanted}]}}
    finding = only_finding(
        node("a", 8, {"old": "1"}), node("b"), replicas(1, spec={"affinity": {"nodeAffinity": required}})
    )
    assert [change.command for change in finding.remedies[0].changes] == ["kubectl label node b disk=ssd"]


def test_a_spread_gets_a_node_in_the_zone_that_it_waits_for():
    pool = [node("a", 8, POOL | {ZONE: "east"}), node("b", "500m", POOL | {ZONE: "west"})]
    spare = [node("c", 16, {ZONE: "east"}), node("d", 4, {ZONE: "west"})]
    assert remedies(pool, spare, running("web-9", "a"), replicas(3, spec=GPU | spread())) == {"label_nodes": ["d"]}


def test_levers_are_alternatives_when_each_suffices_and_are_joined_when_not():
    nodes = [node("a", "500m", POOL), node("b", 2, POOL, cordoned=True), node("c", 2)]
    assert remedies(nodes, replicas(2, spec=GPU)) == {"uncordon": ["b"], "label_nodes": ["c"]}
    assert remedies(nodes, replicas(4, spec=GPU)) == {"uncordon+label_nodes": ["b", "c"]}
    assert remedies(nodes, replicas(5, spec=GPU)) == {"uncordon+label_nodes+add_nodes": ["b", "c"]}


def test_a_pool_that_is_fenced_off_whole_is_not_bypassed():
    assert remedies(node("a", 4, POOL, cordoned=True), node("b"), replicas(1, spec=GPU)) == {"uncordon": ["a"]}
    assert remedies(node("a", 4, POOL, taint="x"), node("b"), replicas(1, spec=GPU)) == {"add_nodes": []}


def test_a_fence_also_holds_for_pods_that_a_quota_keeps_from_existing():
    objects = [node("a", 4, POOL, cordoned=True), node("b"), quota({"pods": 0}), workload("Deployment", "web", pod=GPU)]
    assert remedies(objects) == {"raise_quota+uncordon": ["budget", "a"]}


def test_a_statefulsets_later_ordinals_get_room_too():
    objects = [workload("StatefulSet", "web", 3, 2, pod=GPU), pending("web-0", 2, GPU, owner="StatefulSet/web")]
    assert remedies(node("a"), node("b"), objects) == {"label_nodes": ["a", "b"]}


def test_a_remedy_warns_of_other_pods_that_wait_for_the_same_nodes():
    web, _ = triaged(node("a"), replicas(3, spec=GPU), pending("rival", 2, GPU)).findings
    assert "1 Pending pod of other workloads" in web.remedies[0].cautions[-1]
    assert "other workloads" not in str(only_finding(node("a"), replicas(3, spec=GPU)).remedies)


def test_new_nodes_are_counted_net_of_their_daemons():
    daemon = running("agent-a", "a", 1, owner="DaemonSet/agent")
    (remedy,) = only_finding(node("a"), daemon, running("x", "a", 3), replicas(7)).remedies
    assert [(one.count, one.like, one.allocatable["cpu_m"]) for one in remedy.new_nodes] == [(3, "a", 4000)]
    (remedy,) = only_finding(node("a"), daemon, replicas(2, 6)).remedies
    assert [(one.count, one.like, one.allocatable["cpu_m"]) for one in remedy.new_nodes] == [(2, None, 7000)]
    assert not remedy.applicable


@pytest.mark.parametrize("key", [ZONE, "kubernetes.io/arch", "cloud.google.com/gke-nodepool", "karpenter.sh/nodepool"])
def test_no_well_known_or_cloud_label_is_set(key):
    assert remedies(node("a"), replicas(1, spec={"nodeSelector": {key: "x"}})) == {"add_nodes": []}


@pytest.mark.parametrize(
    "marks",
    [
        {"labels": {"karpenter.sh/nodepool": "x"}},
        {"labels": {"eks.amazonaws.com/nodegroup": "x"}},
        {"meta": {"annotations": {"cluster.x-k8s.io/machine": "x"}}},
        {"meta": {"deletionTimestamp": "2020-01-01T00:00:00Z"}},
        {"taint": "ToBeDeletedByClusterAutoscaler"},
    ],
)
def test_an_autoscalers_node_is_neither_labelled_nor_uncordoned(marks):
    tolerant = {"tolerations": [{"key": "ToBeDeletedByClusterAutoscaler", "operator": "Exists"}]}
    assert remedies(node("a", **marks), replicas(1, spec=GPU | tolerant)) == {"add_nodes": []}
    assert remedies(node("a", cordoned=True, **marks), replicas(1, spec=tolerant)) == {"add_nodes": []}


def test_a_pool_that_scaled_to_zero_is_left_to_its_autoscaler_which_is_quoted():
    said = event(
        "Pod/web-0", "NotTriggerScaleUp", "max node group size reached", source={"component": "cluster-autoscaler"}
    )
    finding = only_finding(node("a"), said, replicas(1, spec=GPU))
    assert [remedy.id for remedy in finding.remedies] == ["add_nodes"]
    assert "on the current nodes" in finding.detail
    assert "max node group size reached" in finding.detail


def test_the_quota_increase_is_exact_and_tells_its_effect_on_overcommit():
    budgets = [quota({"requests.cpu": "1500m", "pods": 10}), quota({"requests.cpu": "6500m"}, namespace="blue")]
    (remedy,) = only_finding(node("a", 8), budgets, workload("Deployment", "web", 3), running("web-1", "a")).remedies
    (increase,) = remedy.quota_increases
    assert remedy.changes[0].patch == {"spec": {"hard": {"requests.cpu": "3"}}}
    assert (increase.overcommit_before, increase.overcommit_after) == (1.0, 1.1875)


def test_the_quota_covers_a_rollout_to_larger_pods_until_its_end():
    (remedy,) = only_finding(node("a", 8), quota({"requests.cpu": 3}), rollout(new_cpu=2)).remedies
    assert remedy.changes[0].patch == {"spec": {"hard": {"requests.cpu": "7"}}}  # three new pods and the last old one


def test_the_quota_covers_a_statefulsets_claims():
    claim = {"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": "10Gi"}}}}
    database = workload("StatefulSet", "web", 3, spec={"volumeClaimTemplates": [claim]})
    made = manifest("PersistentVolumeClaim", "data-web-0", spec=claim["spec"])
    finding = only_finding(node("a"), quota({"requests.storage": "15Gi"}), database, made, running("web-0", "a"))
    assert finding.cause == "quota_exceeded"
    assert finding.remedies[0].changes[0].patch == {"spec": {"hard": {"requests.storage": "30Gi"}}}


def test_pods_that_lack_both_quota_and_a_node_get_one_remedy_for_both():
    result = triaged(node("a"), quota({"pods": 1}), workload("ReplicaSet", "web", 3, pod=GPU), replicas(1, spec=GPU))
    assert [(one.cause, one.pods) for one in result.findings] == [("quota_exceeded", 2), ("node_selector", 1)]
    assert {(remedy.id, remedy.places) for one in result.findings for remedy in one.remedies} == {
        ("raise_quota+label_nodes", 3)
    }


@pytest.mark.parametrize(
    ("marks", "manager"),
    [
        ({"meta": {"annotations": {"argocd.argoproj.io/tracking-id": "x"}}}, "Argo CD"),
        ({"labels": {"app.kubernetes.io/instance": "x"}}, "Argo CD"),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "x"}}, "Flux"),
        ({"labels": {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": "x"}}, "Helm"),
        ({"labels": {"app.kubernetes.io/managed-by": "headroom"}}, "the tenants role"),
        ({"owner": "Tenant/red"}, "Tenant red"),
    ],
)
def test_a_managed_quota_gets_a_patch_for_git(marks, manager):
    (remedy,) = only_finding(node("a"), quota({"pods": 0}, **marks), workload("Deployment", "web")).remedies
    (change,) = remedy.changes
    assert (remedy.applicable, change.managed_by, change.command) == (False, manager, None)
    assert change.patch == {"spec": {"hard": {"pods": "1"}}}


@pytest.mark.parametrize("spec", [{"schedulerName": "other"}, {"schedulingGates": [{"name": "x"}]}])
def test_nothing_is_offered_that_the_model_cannot_try(spec):
    assert remedies(node("a"), replicas(1, spec=GPU | spec)) == {}


@pytest.mark.parametrize(
    "sign",
    [
        running("cluster-autoscaler-5d-x", "a", 0, namespace="kube-system"),
        running("karpenter-5d-x", "a", 0, namespace="karpenter"),
        event("Pod/web-0", "TriggeredScaleUp", "pod triggered scale-up"),
    ],
)
def test_an_autoscaler_is_known_by_its_pod_or_by_an_events_reason(sign):
    finding = only_finding(node("a"), sign, replicas(1, spec={"nodeSelector": {"pool": "gpu"}}))
    assert [remedy.id for remedy in finding.remedies] == ["add_nodes"]
    assert "on the current nodes" in finding.detail


def test_a_label_that_would_hide_a_typo_comes_with_a_caution():
    nodes = [node("a", labels={"pool": "gpu"}), node("b")]
    (remedy,) = only_finding(nodes, replicas(1, spec={"nodeSelector": {"pool": "gpuu"}})).remedies
    assert "pool=gpuu may be a typo for pool=gpu" in remedy.cautions[0]


def test_no_label_drives_a_daemon_set_or_a_pod_off_its_node():
    term = {"matchExpressions": [{"key": "pool", "operator": "NotIn", "values": ["gpu"]}]}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
    avoids = {"affinity": {"nodeAffinity": required}}
    nodes = [node("a", 16), node("b")]
    assert remedies(nodes, running("shy", "a", spec=avoids), replicas(1, spec=GPU)) == {"label_nodes": ["b"]}
    daemons = [running(f"agent-{name}", name, owner="DaemonSet/agent") for name in "ab"]
    assert remedies(nodes, workload("DaemonSet", "agent", pod=avoids), daemons, replicas(1, spec=GPU)) == {
        "add_nodes": []
    }


def test_the_daemon_sets_that_a_label_draws_get_their_room():
    driver = workload("DaemonSet", "driver", cpu=2, pod=GPU)
    assert remedies(node("a"), node("b"), driver, replicas(4, spec=GPU)) == {"label_nodes": ["a", "b"]}
    (remedy,) = only_finding(node("a", labels={"pool": "web"}), driver, replicas(4, spec=GPU)).remedies
    assert [nodes.count for nodes in remedy.new_nodes] == [2]


def test_a_claim_that_names_no_class_is_charged_to_the_default_one():
    marked = {"name": "std", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    templates = [{"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": "1Gi"}}}}]
    finding = only_finding(
        node("a"),
        {"kind": "StorageClass", "metadata": marked, "provisioner": "example.org/disk"},
        quota({"std.storageclass.storage.k8s.io/requests.storage": "1Gi"}),
        workload("StatefulSet", "db", 3, spec={"volumeClaimTemplates": templates}),
    )
    assert [one.needed for one in finding.remedies[0].quota_increases] == ["3Gi"]


def old_pods(kind, nodes):
    labels = {"app": "web", "controller-revision-hash": "old"}
    return [running(f"web-{index}", name, owner=f"{kind}/web", labels=labels) for index, name in enumerate(nodes)]


@pytest.mark.parametrize(
    ("kind", "strategy", "needed"),
    [
        ("StatefulSet", {}, "6"),
        ("StatefulSet", {"rollingUpdate": {"partition": 1}}, "5"),
        ("StatefulSet", {"type": "OnDelete"}, "4"),
        ("DaemonSet", {}, "6"),
        ("DaemonSet", {"type": "OnDelete"}, "4"),
    ],
)
def test_a_quota_is_raised_for_the_whole_rollout_of_any_kind(kind, strategy, needed):
    status = {"updateRevision": "new", "desiredNumberScheduled": 3}
    web = workload(kind, "web", 3, 2, spec={"updateStrategy": strategy}, status=status)
    finding = only_finding([node(name) for name in "abc"], quota({"cpu": 3}), web, old_pods(kind, "ab"))
    assert [(one.id, one.quota_increases[0].needed) for one in finding.remedies] == [("raise_quota", needed)]


def test_nodes_are_labelled_for_a_stateful_sets_whole_rollout():
    web = workload("StatefulSet", "web", 3, 3, pod=GPU, status={"updateRevision": "new"})
    waiting = pending("web-2", 3, GPU, owner="StatefulSet/web")
    nodes = [node(name) for name in "abcd"]
    assert remedies(nodes, web, old_pods("StatefulSet", "dd"), waiting) == {"label_nodes": ["a", "b", "c"]}


def test_a_stateful_sets_missing_pod_needs_the_node_of_its_volume():
    on_a = {"nodeSelectorTerms": [{"matchExpressions": [{"key": HOST, "operator": "In", "values": ["a"]}]}]}
    refused = [
        quota({"pods": 0}),
        workload("StatefulSet", "db", spec={"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}),
        manifest("PersistentVolume", "disk", namespace=None, spec={"nodeAffinity": {"required": on_a}}),
        manifest("PersistentVolumeClaim", "data-db-0", spec={"volumeName": "disk"}),
    ]
    assert remedies(node("a", cordoned=True), node("b"), refused) == {"raise_quota+uncordon": ["budget", "a"]}
