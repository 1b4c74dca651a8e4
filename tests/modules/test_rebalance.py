"""`rebalance` and `autoscale_info` against a real control plane."""

import json
from collections import Counter

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.evictions import Eviction
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._model.policies import PodDisruptionBudget
from ansible_collections.headroom.k8s.plugins.module_utils._rules.scheduling.scores.ranking import Ranking
from support import scaling as make


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster(nodes=3)


class Scene:
    def __init__(self, cluster, namespace, run_module):
        self.cluster, self.namespace, self.run_module = cluster, namespace, run_module

    def pods(self):
        return [pod for pod in self.cluster.api.items(Pod, self.namespace) if not pod.terminating]

    def counts(self):
        return sorted(Counter(pod.spec.node_name for pod in self.pods() if pod.ready).values(), reverse=True)

    def uids(self):
        return {pod.metadata.uid for pod in self.pods()}

    def seat(self, name, seats, **options):
        """Pods on the nodes named, which their ReplicaSet then adopts."""
        owner, *pods = make.running(name, seats, namespace=self.namespace, **options)
        for pod in pods:
            metadata = {key: pod["metadata"][key] for key in ("name", "namespace", "labels")}
            self.cluster.api.create(pod | {"metadata": metadata})
        self.cluster.api.create(owner)
        own = {pod["metadata"]["name"] for pod in pods}
        self.until(lambda: own <= {pod.name for pod in self.pods() if pod.ready and pod.controller})

    def budget(self, name, healthy, **spec):
        self.cluster.api.create(make.budget(name, self.namespace, **spec))
        self.until(
            lambda: self.cluster.api.find(PodDisruptionBudget, name, self.namespace).status.current_healthy == healthy
        )

    def until(self, probe):
        wait_for(probe, timeout=60, what="the scene")

    def rebalance(self, check_mode=False, **options):
        return self.run_module("rebalance", {"kubeconfig": self.cluster.kubeconfig, **options}, check_mode=check_mode)


@pytest.fixture
def scene(cluster, run_module, request):
    scene = Scene(cluster, cluster.add_namespace(request.node.name.replace("_", "-")[:60].strip("-")), run_module)
    yield scene
    cluster.kubectl("delete", "deployments,daemonsets,replicasets,pods", "--all", "-n", scene.namespace, "--wait=false")
    scene.until(lambda: not cluster.api.items(Pod, scene.namespace))


SKEW = {"node-1": 9, "node-2": 1}


def test_it_only_plans_unless_told_and_a_second_run_plans_none(scene):
    scene.seat("web", SKEW)
    scene.budget("web", 10, maxUnavailable=1)
    before = scene.uids()
    plan, check = scene.rebalance(), scene.rebalance(apply=True, check_mode=True)
    assert (len(plan["moves"]), plan["changed"], check["changed"], scene.uids()) == (5, False, True, before)
    assert {"namespace", "pod", "from", "to", "strategy"} <= plan["moves"][0].keys()
    capped, rest = scene.rebalance(apply=True, max_moves=2), scene.rebalance(apply=True)
    assert [(len(run["moves"]), run["complete"], run["surprise"]) for run in (capped, rest)] == [
        (2, False, None),
        (3, True, None),
    ]
    assert (scene.counts(), len(before - scene.uids())) == ([4, 3, 3], 5)
    again = scene.rebalance(apply=True)
    assert (again["moves"], again["changed"]) == ([], False)


def test_protected_pods_are_left_alone_with_the_reason(scene, cluster):
    scene.seat("guarded", {"node-1": 3})
    scene.budget("guarded", 3, maxUnavailable=0)
    scene.seat("scratch", {"node-1": 3}, volumes=[{"name": "scratch", "emptyDir": {}}])
    agent = make.workload("agent", 0, kind="DaemonSet", namespace=scene.namespace)
    del agent["spec"]["replicas"]
    spec = {"nodeName": "node-1", "containers": [make.container()]}
    cluster.apply(agent, make.manifest("v1", "Pod", "bare", scene.namespace, spec=spec))
    scene.until(lambda: sum(scene.counts()) == 10)
    before, result = scene.uids(), scene.rebalance(apply=True)
    assert (result["moves"], scene.uids()) == ([], before)
    assert result["left_alone"] == {"disruption_budget": 3, "local_storage": 3, "daemon_set": 1, "bare_pod": 1}


def test_a_replacement_that_pod_security_would_refuse_is_not_risked(scene, cluster):
    scene.seat("web", SKEW)
    cluster.kubectl("label", "namespace", scene.namespace, "pod-security.kubernetes.io/enforce=restricted")
    scene.until(lambda: not scene.rebalance()["moves"])
    result = scene.rebalance(apply=True)
    assert (result["left_alone"], scene.counts()) == ({"not_admitted": 9}, [9, 1])
    assert "violates PodSecurity" in "\n".join(result["lines"])


def test_the_right_to_list_is_enough_to_plan_and_not_to_apply(scene, cluster):
    scene.seat("web", SKEW)
    kubeconfig = cluster.kubeconfig_for(scene.namespace, "lister")
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}]
    cluster.api.create(make.manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "lister", "", rules=rules))
    account = f"--serviceaccount={scene.namespace}:lister"
    cluster.kubectl("create", "clusterrolebinding", "lister", "--clusterrole=lister", account)
    scene.until(lambda: len(scene.rebalance(kubeconfig=kubeconfig).get("moves", ())) == 5)
    result = scene.rebalance(kubeconfig=kubeconfig, apply=True)
    assert (result["failed"], result["changed"], scene.counts()) == (True, False, [9, 1])
    assert "pods/eviction" in result["msg"]


def test_it_stops_and_fails_when_a_replacement_is_not_ready(scene):
    scene.seat("web", SKEW, annotations={"headroom.k8s/state": "not_ready"})
    result = scene.rebalance(apply=True, timeout=3)
    assert (result["failed"], result["changed"], len(result["moves"])) == (True, True, 1)
    assert "was evicted. Waited 3 s" in result["msg"]
    assert scene.counts() == [8, 1]


def test_it_stops_at_a_wrong_prediction(scene, monkeypatch):
    scene.seat("web", SKEW)
    monkeypatch.setattr(Ranking, "best", lambda *_: ["node-2"])
    result = scene.rebalance(apply=True)
    assert [(move["to"], move["actual"], move["as_predicted"]) for move in result["moves"]] == [
        ("node-2", "node-3", False)
    ]
    assert "not on node-2" in result["surprise"]
    assert not result["complete"]


def test_a_budget_that_closes_after_the_plan_has_the_last_word(scene, monkeypatch):
    scene.seat("web", SKEW)
    send = Eviction.send
    monkeypatch.setattr(Eviction, "send", lambda *given: scene.budget("web", 10, maxUnavailable=0) or send(*given))
    result = scene.rebalance(apply=True)
    assert (result["moves"], result["changed"], scene.counts()) == ([], False, [9, 1])
    assert "disruption budget" in result["surprise"]


def test_an_eviction_names_its_pod_by_uid(scene, cluster):
    scene.seat("web", {"node-1": 1})
    [pod] = scene.pods()
    namesake = type(pod)(type(pod.metadata)(pod.name, pod.namespace, "0" * 8 + pod.metadata.uid[8:]))
    assert "UID" in Eviction(cluster.api, namesake, ()).send(None)
    assert scene.uids() == {pod.metadata.uid}


def test_hosts_that_name_one_cluster_apply_in_turn(scene, cluster, run_playbook, tmp_path):
    scene.seat("web", SKEW)
    before = scene.uids()
    (tmp_path / "policy.json").write_text(json.dumps(make.policy(RemoveDuplicates={})))
    variables = {"kubeconfig": cluster.kubeconfig, "policy": "policy.json", "apply": "true"}
    run = run_playbook("rebalance", "--inventory=one,two,", cwd=tmp_path, extra_vars=variables)
    assert "5 pods evicted; 5 landed as predicted." in run.stdout
    assert "No pod was moved." in run.stdout
    assert (run.changed, scene.counts(), len(before - scene.uids())) == (1, [4, 3, 3], 5)


def test_a_snapshot_is_planned_on_and_never_applied(run_module, tmp_path):
    dump = tmp_path / "dump.json"
    items = [*(make.node(f"node-{number}") for number in (1, 2, 3)), *make.running("web", SKEW)]
    dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    assert len(run_module("rebalance", {"snapshot": dump})["moves"]) == 5
    assert "can only be planned" in run_module("rebalance", {"snapshot": dump, "apply": True})["msg"]


def test_reachable_replicas_are_what_the_controller_reaches(scene, cluster, run_module):
    load = {"headroom.k8s/cpu-usage": "200%"}
    deployment = make.workload("web", 1, namespace=scene.namespace, annotations=load)
    hpa = make.hpa("web", make.utilization(50), namespace=scene.namespace)
    cluster.apply(make.quota({"requests.cpu": "650m"}, scene.namespace), deployment, hpa)

    def answer():
        return run_module("autoscale_info", {"kubeconfig": cluster.kubeconfig, "namespace": scene.namespace})

    scene.until(lambda: sum(scene.counts()) == 6 and answer()["autoscalers"][0]["current_replicas"] == 10)
    [entry] = answer()["autoscalers"]
    assert (entry["desired_replicas"], entry["reachable_replicas"], entry["limited_by"]) == (10, 6, "quota")
    assert "it reaches 6 of the 10 that the load asks for" in "\n".join(answer()["lines"])
