"""fit_info on dumps and definitions as people write them by hand."""

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.dumps import cluster_from_manifests
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.fit import answer_fit
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from support.incidents import HOST, ago, manifest, node, quota, running, workload

WEB = workload("Deployment", "web", 3)


def fit(definition, *objects):
    return answer_fit(definition, None, lambda _: cluster_from_manifests(objects), None)


@pytest.mark.parametrize("owner", ["ReplicaSet/web-5d", None])
def test_an_update_frees_its_own_pods_in_a_dump_without_replica_sets(owner):
    labels = {"app": "web", "pod-template-hash": "5d"}
    pods = [running(f"web-5d-{index}", "a", owner=owner, labels=labels) for index in range(3)]
    answer = fit(WEB, node("a"), WEB, *pods)
    assert (answer["fits"], answer["replicas_that_fit"]) == (True, 4)


@pytest.mark.parametrize(("meta", "count"), [({}, 4), ({"uid": "stored"}, 0)])
def test_only_a_node_written_by_hand_gets_the_kubelets_pod_count(meta, count):
    bare = manifest("Node", "a", namespace=None, meta=meta, status={"allocatable": {"cpu": 4, "memory": "4Gi"}})
    assert fit(WEB, bare)["replicas_that_fit"] == count


def test_a_definition_may_come_in_a_list():
    assert fit({"apiVersion": "v1", "kind": "List", "items": [WEB]}, node("a"))["fits"]


def test_fields_that_a_server_would_drop_are_named():
    containers = [{"name": "app", "image": "app:1", "resources": {"request": {"cpu": 99}}}]
    slips = workload("Deployment", "web", pod={"containers": containers}, spec={"nodeSelector": {"pool": "gpu"}})
    named = [doubt.split()[0] for doubt in fit(slips, node("a"))["unknown"]]
    assert named == ["spec.nodeSelector", "spec.template.spec.containers[0].resources.request"]


def test_a_dump_with_a_surge_that_is_no_number_names_the_field():
    broken = workload("Deployment", "old", spec={"strategy": {"rollingUpdate": {"maxSurge": "abc"}}})
    with pytest.raises(InputError, match=r"Deployment red/old: spec\.strategy\.rollingUpdate\.maxSurge"):
        fit(WEB, broken)


def storage_class(name, **more):
    return {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": name}} | {
        "provisioner": "example.org/disk",
        **more,
    }


def claim_spec(storage="fast"):
    return {
        "storageClassName": storage,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }


def test_objects_in_the_same_file_are_applied_with_the_workload():
    claim = manifest("PersistentVolumeClaim", "data", namespace=None, spec=claim_spec())
    web = workload(
        "Deployment", "web", 2, pod={"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}
    )
    cluster = node("a"), storage_class("fast")
    assert fit(web, *cluster)["fits"] is False
    answer = fit([claim, web], *cluster)
    assert (answer["fits"], answer["replicas_that_fit"]) == (True, 4)
    assert answer["unknown"] == ("the claim data attaches to one node, so replicas that land on others cannot start",)
    assert fit([claim, web], node("a"))["fits"] is None
    assert fit([claim, web], *cluster, quota({"requests.storage": "500Mi"}))["cause"] == "quota_exceeded"
    used = quota({"pods": 5}, status={"used": {"pods": 5}})
    assert fit([quota({"pods": 7}), WEB], node("a"), used)["replicas_that_fit"] == 2


def test_an_ephemeral_volume_needs_a_class_and_quota():
    volume = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec()}}}
    web = workload("Deployment", "web", 3, pod={"volumes": [volume]})
    assert fit(web, node("a"))["fits"] is None
    answer = fit(web, node("a"), storage_class("fast"), quota({"requests.storage": "2Gi"}))
    assert (answer["replicas_that_fit"], answer["limited_by"]) == (2, "quota")
    elsewhere = [{"matchLabelExpressions": [{"key": "zone", "values": ["far"]}]}]
    assert fit(web, node("a"), storage_class("fast", allowedTopologies=elsewhere))["fits"] is None


def test_a_stateful_sets_pods_stay_with_their_volumes():
    def database(cpu):
        templates = [{"metadata": {"name": "data"}, "spec": claim_spec("local")}]
        return workload("StatefulSet", "db", 1, cpu, spec={"volumeClaimTemplates": templates})

    on_a = {"nodeSelectorTerms": [{"matchExpressions": [{"key": HOST, "operator": "In", "values": ["a"]}]}]}
    cluster = (
        *(node("a", 2), node("b", 16), database(1), running("db-0", "a", owner="StatefulSet/db")),
        manifest("PersistentVolume", "disk", namespace=None, spec={"nodeAffinity": {"required": on_a}}),
        manifest("PersistentVolumeClaim", "data-db-0", spec={"volumeName": "disk"}),
    )
    assert fit(database(2), *cluster)["fits"] is True
    answer = fit(database(3), *cluster)
    assert (answer["fits"], answer["replicas_that_fit"]) == (False, 0)
    assert answer["limit_detail"] == "1 Insufficient cpu, 1 node(s) didn't match PersistentVolume's node affinity"


def test_rules_see_the_labels_that_controllers_add():
    def avoiding(**term):
        rules = {"requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": HOST, **term}]}
        return {"affinity": {"podAntiAffinity": rules}}

    spec = avoiding(labelSelector={"matchLabels": {"job-name": "train"}}) | {"restartPolicy": "Never"}
    assert fit(workload("Job", "train", pod=spec), node("a"), node("b"))["replicas_that_fit"] == 2
    spec = avoiding(labelSelector={"matchLabels": {"app": "web"}}, matchLabelKeys=["pod-template-hash"])
    web = workload("Deployment", "web", pod=spec)
    old = running("web-5d-0", "a", 1, spec, owner="ReplicaSet/web-5d", labels={"app": "web", "pod-template-hash": "5d"})
    assert fit(web, node("a"), web, old)["rollout"].surge_fits is True


def test_an_update_without_replicas_keeps_the_present_number():
    update = workload("Deployment", "web", None, 2)
    answer = fit(update, node("a"), WEB)
    assert (answer["replicas"], answer["fits"]) == (3, False)
    assert fit(update, node("a"))["replicas"] == 1


def test_preemption_is_named_when_only_some_replicas_fit():
    critical = workload("Deployment", "web", 3, pod={"priorityClassName": "system-cluster-critical"})
    answer = fit(critical, node("a"), running("low", "a", 2))
    assert (answer["replicas_that_fit"], answer["preemption_may_help"]) == (2, True)
    assert fit(critical, node("a"), running("low", "a", 1))["preemption_may_help"] is False


@pytest.mark.parametrize(("effect", "fits"), [("NoSchedule", True), ("NoExecute", False)])
def test_a_pod_that_names_its_node_minds_only_no_execute(effect, fits):
    tainted = node("a") | {"spec": {"taints": [{"key": "x", "effect": effect}]}}
    assert fit(workload("Deployment", "web", pod={"nodeName": "a"}), tainted)["fits"] is fits


@pytest.mark.parametrize(
    ("definition", "stored", "field"),
    [
        (WEB, manifest("Namespace", "red", meta={"deletionTimestamp": ago(5)}), "metadata.namespace"),
        (workload("Deployment", "web", 10**30), node("b"), "spec.replicas"),
        (workload("StatefulSet", "a" * 53), node("b"), "metadata.name"),
        (
            workload("Deployment", "web", pod={"priority": 5}),
            {"kind": "PriorityClass", "metadata": {"name": "high"}, "value": 5},
            "spec.template.spec.priority",
        ),
    ],
)
def test_what_can_have_no_pods_is_invalid(definition, stored, field):
    answer = fit(definition, node("a"), stored)
    assert (answer["cause"], answer["field"]) == ("invalid", field)


def test_the_nearest_nodes_lack_is_readable():
    lines = fit(workload("Deployment", "web", 1, "4500m"), node("a"))["lines"]
    assert "The nearest node, a, is short of cpu 500m." in lines
