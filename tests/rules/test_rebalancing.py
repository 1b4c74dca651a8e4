import json
from collections import Counter

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.dumps import cluster_from_manifests
from ansible_collections.headroom.k8s.plugins.module_utils._io.policies import parse_policy
from ansible_collections.headroom.k8s.plugins.module_utils._model.cluster import Cluster, Gap
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import HeadroomError
from ansible_collections.headroom.k8s.plugins.module_utils._rules.rebalancing import planner
from ansible_collections.headroom.k8s.plugins.module_utils._rules.rebalancing.plan import plan_moves
from ansible_collections.headroom.k8s.plugins.module_utils._rules.scheduling.state import Placement
from support import scaling as make
from support.scaling import PREFERRED, REQUIRED, ZONE

NODES = [make.node(name) for name in "abc"]
TAINT = {"key": "reserved", "value": "db", "effect": "NoSchedule"}
TAINTED = [make.node("a", taints=[TAINT]), make.node("b")]
SKEWED = make.running("web", {"a": 9, "b": 1})


def plan(*manifests, policy=None, gaps=(), **options):
    read = cluster_from_manifests(list(manifests))
    cluster = Cluster(read.objects, taken_at=read.taken_at, gaps=[*gaps, *read.gaps])
    placement = Placement(cluster)
    before = {name: sorted(pod.name for pod in state.pods) for name, state in placement.nodes.items()}
    result = plan_moves(cluster, placement, policy and parse_policy(json.dumps(policy), "policy"), **options)
    assert before == {name: sorted(pod.name for pod in state.pods) for name, state in placement.nodes.items()}
    return result


def routes(result):
    return Counter(move.source + move.to for move in result.moves)


def reasons(result):
    return {entry.pod: entry.reason for entry in result.why_not if entry.pod}


def about(result, reason):
    return [entry for entry in result.why_not if entry.reason == reason]


def low(thresholds, targets, **more):
    return make.policy(LowNodeUtilization={"thresholds": thresholds, "targetThresholds": targets, **more})


def test_nine_one_zero_becomes_four_three_three():
    result = plan(*NODES, *SKEWED)
    assert routes(result) == {"ab": 2, "ac": 3}
    assert result.complete
    assert not plan(*NODES, *make.running("web", {"a": 4, "b": 3, "c": 3})).moves


def test_a_pod_that_would_come_straight_back_stays():
    prefers_a = {"nodeAffinity": {PREFERRED: [{"weight": 1, "preference": make.labelled(make.HOST, "a")}]}}
    result = plan(*NODES, *make.running("web", {"a": 3}, affinity=prefers_a))
    assert not result.moves
    assert result.left_alone == {"would_return": 3}


def test_a_pod_whose_replacement_finds_no_node_stays():
    result = plan(TAINTED[0], make.node("b", "50m"), *make.running("web", {"a": 1}))
    assert reasons(result) == {"web-0": "would_be_pending"}
    assert "Insufficient cpu" in about(result, "would_be_pending")[0].detail


def test_earlier_moves_use_up_the_room():
    result = plan(TAINTED[0], make.node("b", "250m"), *make.running("web", {"a": 3}))
    assert (routes(result), reasons(result)["web-2"]) == ({"ab": 2}, "would_be_pending")


def test_a_replacement_that_must_wait_for_the_old_pod_is_not_risked():
    nodes = [make.node("a", labels={ZONE: "z"}, taints=[TAINT]), make.node("b", labels={ZONE: "z"})]
    alone = {"podAntiAffinity": {REQUIRED: [make.term("web", ZONE)]}}
    assert reasons(plan(*nodes, *make.running("web", {"a": 1}, affinity=alone))) == {"web-0": "would_be_pending"}
    assert routes(plan(*nodes, *make.running("web", {"a": 1}, kind="StatefulSet", affinity=alone))) == {"ab": 1}


@pytest.mark.parametrize(("hard", "moves"), [("1", 5), ("900m", 0)])
def test_the_quota_must_admit_the_replacement(hard, moves):
    result = plan(*NODES, *SKEWED, make.quota({"requests.cpu": hard}))
    assert len(result.moves) == moves
    assert moves or set(result.left_alone) == {"not_admitted"}


def test_larger_replacements_add_up_against_the_quota():
    grown = make.workload("web", 10, cpu="200m", kind="ReplicaSet")
    result = plan(*NODES, grown, *SKEWED[1:], make.quota({"requests.cpu": "1200m"}))
    assert (len(result.moves), set(result.left_alone)) == (2, {"not_admitted"})


def single(**options):
    return make.running("web", {"a": 1}, **options)


BARE = make.manifest("v1", "Pod", "web-0", spec={"nodeName": "a", "containers": [make.container()]})
SCRATCH = [{"name": "scratch", "emptyDir": {}}]


@pytest.mark.parametrize(
    ("manifests", "evictor", "reason"),
    [
        ([BARE], {}, "bare_pod"),
        (single(kind="DaemonSet"), {"evictDaemonSetPods": True}, "daemon_set"),
        (single(kind="Job")[1:], {}, "not_replaced"),
        (single(volumes=SCRATCH), {}, "local_storage"),
        (single(volumes=SCRATCH), {"evictLocalStoragePods": True}, None),
        (single(volumes=SCRATCH), {"podProtections": {"defaultDisabled": ["PodsWithLocalStorage"]}}, None),
        (single(volumes=SCRATCH, annotations={"descheduler.alpha.kubernetes.io/evict": ""}), {}, None),
        (single(annotations={"kubernetes.io/config.mirror": "x"}), {}, "static_pod"),
        (single(annotations={"karpenter.sh/do-not-disrupt": "true"}), {}, "do_not_disrupt"),
        (single(annotations={"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}), {}, "do_not_disrupt"),
        (single(priorityClassName="system-cluster-critical"), {}, "system_critical"),
        (single(priority=100), {"priorityThreshold": {"value": 100}}, "priority"),
        (single(), {"ignorePodsWithoutPDB": True}, "no_budget"),
        (single(), {"minReplicas": 2}, "min_replicas"),
        (single(), {"minPodAge": "1h"}, "min_pod_age"),
        (single(), {"labelSelector": {"matchLabels": {"app": "other"}}}, "not_selected"),
        (single(schedulerName="volcano"), {}, "unknown"),
        (make.running("web", {"a": 1, "": 1}), {}, "pending_replicas"),
        ([*single(), make.budget("web", maxUnavailable=0)], {}, "disruption_budget"),
        ([*single(), make.budget("web", minAvailable="50%")], {}, "disruption_budget"),
        ([*single(), make.budget("web", maxUnavailable=1)], {}, None),
        ([*single(), make.budget("web", maxUnavailable=1) | {"status": {}}], {}, "disruption_budget"),
    ],
)
def test_protections(manifests, evictor, reason):
    result = plan(*TAINTED, *manifests, policy=make.policy(evictor, RemovePodsViolatingNodeTaints={}))
    assert (len(result.moves), reasons(result).get("web-0")) == (0 if reason else 1, reason)


def test_protected_neighbours_of_a_moved_pod_are_named_too():
    assert reasons(plan(*NODES, *SKEWED, BARE | {"metadata": {"name": "bare"}})) == {"bare": "bare_pod"}


def test_unreadable_budgets_stop_moves_and_unreadable_pods_stop_the_plan():
    assert plan(*NODES, *SKEWED, gaps=[Gap("PodDisruptionBudget", "unreadable", "no")]).left_alone == {"unknown": 9}
    with pytest.raises(HeadroomError, match="needs every Pod"):
        plan(*NODES, *SKEWED, gaps=[Gap("Pod", "partial", "no", ("default",))])


@pytest.mark.parametrize(
    ("arguments", "moves"),
    [
        ({"excludedTaints": ["reserved=db"]}, 0),
        ({"includedTaints": ["other"]}, 0),
        ({"includedTaints": ["reserved"]}, 1),
        ({"namespaces": {"exclude": ["default"]}}, 0),
        ({"labelSelector": {"matchLabels": {"app": "other"}}}, 0),
    ],
)
def test_taint_arguments(arguments, moves):
    assert len(plan(*TAINTED, *single(), policy=make.policy(RemovePodsViolatingNodeTaints=arguments)).moves) == moves


def test_node_affinity():
    required = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [make.labelled(make.HOST, "c")]}}}
    [move] = plan(*NODES, *single(affinity=required)).moves
    assert (move.to, move.strategy) == ("c", "RemovePodsViolatingNodeAffinity")


def test_of_two_pods_that_exclude_each_other_one_moves():
    apart = {"podAntiAffinity": {REQUIRED: [make.term("web")]}}
    [move] = plan(*NODES, *make.running("web", {"a": 2, "b": 1}, affinity=apart)).moves
    assert (move.to, move.strategy) == ("c", "RemovePodsViolatingInterPodAntiAffinity")


def test_topology_spread_moves_no_more_than_it_must():
    nodes = [make.node(name, labels={ZONE: name}) for name in "abc"]
    pods = make.running("web", {"a": 5, "b": 4}, topologySpreadConstraints=[make.spread("web")])
    result = plan(*nodes, *pods, policy=make.policy(RemovePodsViolatingTopologySpreadConstraint={}))
    assert routes(result) == {"ac": 2, "bc": 1}


def test_a_move_that_another_strategy_would_undo_is_not_made():
    pods = (
        *make.running("web", {"a": 1, "b": 1}, topologySpreadConstraints=[make.spread("none", make.HOST)]),
        *make.running("big", {"a": 1}, cpu="3", volumes=SCRATCH),
    )
    crowded = [make.node("a", "4"), make.node("b", "400")]
    thresholds = {"thresholds": {"cpu": 20}, "targetThresholds": {"cpu": 50}}
    both = plan(*crowded, *pods, policy=make.policy(LowNodeUtilization=thresholds, RemoveDuplicates={}))
    assert not both.moves
    assert "RemoveDuplicates would move it again" in about(both, "no_better_node")[0].detail


MANY = [each for number in range(8) for each in make.running(f"app{number}", {"a": 1}, cpu="400m")]


@pytest.mark.parametrize(
    ("policy", "moves"),
    [
        (low({"cpu": 20}, {"cpu": 50}), 3),
        (low({"cpu": 20}, {"cpu": 50}, numberOfNodes=1), 3),
        (low({"cpu": 20}, {"cpu": 50}, numberOfNodes=2), 0),
        (low({"cpu": 20}, {"cpu": 50}, evictionLimits={"node": 1}), 1),
        (low({"cpu": 20}, {"cpu": 50}, evictableNamespaces={"exclude": ["default"]}), 0),
        (low({"cpu": 10}, {"cpu": 15}, useDeviationThresholds=True), 4),
        (low({"cpu": 20}, {"cpu": 80}), 0),
    ],
)
def test_low_node_utilization(policy, moves):
    assert len(plan(*NODES, *MANY, policy=policy).moves) == moves


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (low({"cpu": 10, "pods": 0}, {"cpu": 25, "pods": 5}), "no_underutilized_node"),
        (low({"cpu": 20}, {"cpu": 50}, numberOfNodes=2), "too_few_underutilized_nodes"),
        (low({"cpu": 20}, {"cpu": 90}), "no_overutilized_node"),
    ],
)
def test_why_nothing_moves_and_thresholds_that_work(policy, reason):
    cluster = (*NODES, *MANY, *make.running("agent", {"b": 1, "c": 1}, kind="DaemonSet", cpu="600m"))
    result = plan(*cluster, policy=policy)
    assert not result.moves and about(result, reason)
    assert {entry.node: entry.usage["cpu"] for entry in result.why_not if entry.usage} == {"a": 80, "b": 15, "c": 15}
    [advice] = about(result, "suggested_thresholds")
    better = low(advice.thresholds, advice.target_thresholds, numberOfNodes=advice.number_of_nodes)
    assert plan(*cluster, policy=better).moves


def test_no_thresholds_are_suggested_when_none_help():
    result = plan(*NODES, *make.running("web", {"a": 3, "b": 3, "c": 3}))
    assert about(result, "no_thresholds_help") and not about(result, "suggested_thresholds")


@pytest.mark.parametrize(
    ("top", "max_moves", "moves", "complete"),
    [
        ({}, 2, 2, False),
        ({}, 5, 5, True),
        ({}, 0, 0, False),
        ({"maxNoOfPodsToEvictTotal": 3}, 100, 3, False),
        ({"maxNoOfPodsToEvictPerNode": 1}, 100, 1, True),
        ({"maxNoOfPodsToEvictPerNamespace": 4}, 100, 4, True),
        ({"nodeSelector": "kubernetes.io/hostname notin (a)"}, 100, 0, True),
    ],
)
def test_caps(top, max_moves, moves, complete):
    result = plan(*NODES, *SKEWED, policy=make.policy(top=top, RemoveDuplicates={}), max_moves=max_moves)
    assert (len(result.moves), result.complete) == (moves, complete)


def test_a_search_that_gives_up_says_so(monkeypatch):
    monkeypatch.setattr(planner, "FRUITLESS_NODE_VISITS", 4)
    result = plan(TAINTED[0], make.node("b", "50m"), *MANY, max_moves=1)
    assert not result.complete and about(result, "search_limit")


def test_a_node_that_is_being_removed_is_no_destination():
    leaving = make.node("b", taints=[{"key": "DeletionCandidateOfClusterAutoscaler", "effect": "PreferNoSchedule"}])
    assert reasons(plan(TAINTED[0], leaving, *single())) == {"web-0": "no_better_node"}


def test_a_large_cluster_s_prediction_is_marked_inexact():
    [move] = plan(TAINTED[0], *(make.node(f"n{number}") for number in range(120)), *single()).moves
    assert not move.exact


@pytest.mark.parametrize(
    ("spec", "moves"), [({"maxUnavailable": 1}, 5), ({"minAvailable": 9}, 5), ({"minAvailable": 10}, 0)]
)
def test_a_budget_counts_pods_without_status_as_healthy(spec, moves):
    plain = [{key: value for key, value in each.items() if key != "status"} for each in SKEWED]
    assert len(plan(*NODES, *plain, make.budget("web", **spec)).moves) == moves


def test_arguments_under_a_misspelt_plugin_are_refused():
    policy = make.policy(RemoveDuplicates={})
    configs = policy["profiles"][0]["pluginConfig"]
    configs.append({"name": "PodLifeTime", "args": {"maxPodLifeTimeSeconds": 60}})
    assert plan(*NODES, *SKEWED, policy=policy).moves
    configs.append({"name": "DefaultEvicter", "args": {"ignorePvcPods": True}})
    with pytest.raises(HeadroomError, match="DefaultEvicter"):
        plan(*NODES, *SKEWED, policy=policy)


def test_when_no_thresholds_help_it_says_what_holds_the_pods():
    pods = make.running("web", {"a": 9, "b": 1}, volumes=[{"name": "scratch", "emptyDir": {}}])
    result = plan(*NODES, *pods, policy=low({"cpu": 20}, {"cpu": 50}))
    assert "9 local_storage" in about(result, "no_thresholds_help")[0].detail
