"""fit_info on dumps and definitions as people write them by hand."""

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.dumps import cluster_from_manifests
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.fit import answer_fit
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from support.incidents import manifest, node, running, workload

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
