"""Virtual nodes and the metrics API, as the real controllers and kubectl see them."""

import json

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.quantity import to_milli
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import nodes
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.settings import NodeGroup

STATE = "headroom.k8s/state"
REQUESTS = {"requests": {"cpu": "100m", "memory": "100Mi"}}
HELPERS = [{"name": "setup", "image": "setup"}, {"name": "proxy", "image": "proxy", "restartPolicy": "Always"}]


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster(nodes=1)
    # Deleting a namespace takes the controller ten seconds; the last test sees the end of it.
    cluster.add_namespace("doomed")
    cluster.api.create(pod("doomed", "tenant"))
    cluster.kubectl("delete", "namespace", "doomed", "--wait=false")
    return cluster


@pytest.fixture
def namespace(cluster, request):
    return cluster.add_namespace(f"test-{request.session.items.index(request.node)}")


def pod(namespace, name, annotations=None, **spec):
    metadata = {"name": name, "namespace": namespace, "annotations": annotations or {}, "labels": {"app": name}}
    spec = {"containers": [{"name": "app", "image": "app", "resources": REQUESTS}], **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def deployment(namespace, name, replicas, annotations):
    template = {"metadata": {"labels": {"app": name}}, "spec": pod(namespace, name)["spec"]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": namespace, "annotations": annotations},
        "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template},
    }


def eventually(read, expected):
    wait_for(lambda: read() == expected, timeout=90, what=lambda: f"{expected}; saw {read()}")


def shown(cluster, namespace, name):
    """The READY and STATUS columns, which the API server derives from the whole status."""
    table = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
    answer = cluster.api.call("GET", f"/api/v1/namespaces/{namespace}/pods/{name}", headers=table)
    return " ".join(answer.json()["rows"][0]["cells"][1:3])


def usage(cluster, namespace, resource="cpu"):
    items = cluster.api.list_path(f"/apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods")
    return {i["metadata"]["name"]: [to_milli(c["usage"][resource]) for c in i["containers"]] for i in items}


@pytest.mark.parametrize(
    ("state", "spec", "columns", "phase"),
    [
        ("running", {}, "1/1 Running", "Running"),
        ("not_ready", {}, "0/1 Running", "Running"),
        ("crash_loop", {}, "0/1 CrashLoopBackOff", "Running"),
        ("oom_killed", {}, "0/1 CrashLoopBackOff", "Running"),
        ("oom_killed", {"restartPolicy": "Never"}, "0/1 OOMKilled", "Failed"),
        ("image_pull", {}, "0/1 ImagePullBackOff", "Pending"),
        ("container_config", {}, "0/1 CreateContainerConfigError", "Pending"),
        ("container_creating", {}, "0/1 ContainerCreating", "Pending"),
        ("succeeded", {"restartPolicy": "Never"}, "0/1 Completed", "Succeeded"),
        ("running", {"initContainers": HELPERS}, "2/2 Running", "Running"),
        ("proxy=not_ready", {"initContainers": HELPERS}, "1/2 Running", "Running"),
        ("setup=crash_loop", {"initContainers": HELPERS}, "0/2 Init:CrashLoopBackOff", "Pending"),
        ("setup=crash_loop", {"initContainers": HELPERS, "restartPolicy": "Never"}, "0/2 Init:Error", "Failed"),
        ("succeeded", {"initContainers": HELPERS, "restartPolicy": "Never"}, "0/2 Completed", "Succeeded"),
        ("crashloop", {}, "0/1 UnknownVirtualState", "Pending"),
    ],
)
def test_an_annotation_stages_a_state(cluster, namespace, state, spec, columns, phase):
    cluster.api.create(pod(namespace, "web", {STATE: state}, **spec))
    eventually(lambda: shown(cluster, namespace, "web"), columns)
    assert cluster.api.get(f"/api/v1/namespaces/{namespace}/pods/web")["status"]["phase"] == phase


def test_changing_the_annotation_stages_again(cluster, namespace):
    path = f"/api/v1/namespaces/{namespace}/pods/web"
    cluster.api.create(pod(namespace, "web", {STATE: "oom_killed"}))
    eventually(lambda: shown(cluster, namespace, "web"), "0/1 CrashLoopBackOff")
    (status,) = cluster.api.get(path)["status"]["containerStatuses"]
    assert status["containerID"].startswith("virtual://")
    assert status["lastState"]["terminated"].items() >= {"reason": "OOMKilled", "exitCode": 137}.items()

    cluster.api.patch(path, {"metadata": {"annotations": {STATE: None}}})
    cluster.kubectl("wait", "-n", namespace, "pod/web", "--for=condition=Ready", "--timeout=90s")


def test_a_status_set_by_hand_stays_and_a_deletion_is_finished(cluster, namespace):
    path = f"/api/v1/namespaces/{namespace}/pods/web"
    cluster.api.create(pod(namespace, "web", terminationGracePeriodSeconds=3600))
    eventually(lambda: shown(cluster, namespace, "web"), "1/1 Running")
    waiting = {"name": "app", "image": "app", "state": {"waiting": {"reason": "ByHand"}}}
    cluster.api.patch(f"{path}/status", {"status": {"containerStatuses": [waiting]}})

    cluster.api.create(pod(namespace, "later"))  # events arrive in order, so by then the agent has seen the patch
    eventually(lambda: shown(cluster, namespace, "later"), "1/1 Running")
    assert shown(cluster, namespace, "web") == "0/1 ByHand"
    cluster.kubectl("delete", "-n", namespace, "pod/web", "--timeout=90s")


@pytest.mark.parametrize(
    ("setting", "millicores"),
    [
        ("250m", [250, 0]),
        ("80%", [80, 0]),
        ("app=50%, proxy=7m", [50, 7]),
        ("none", None),
        ("much", None),
        ("x=1", None),
    ],
)
def test_a_pods_load(cluster, namespace, setting, millicores):
    cluster.api.create(pod(namespace, "web", {"headroom.k8s/cpu-usage": setting}, initContainers=HELPERS))
    cluster.api.create(pod(namespace, "idle"))
    eventually(lambda: [shown(cluster, namespace, name)[4:] for name in ("web", "idle")], ["Running"] * 2)
    eventually(lambda: usage(cluster, namespace), {"idle": [0]} | ({"web": millicores} if millicores else {}))


def test_the_nearest_annotation_wins_and_kubectl_top_shows_it(cluster, namespace):
    cluster.add_node("measured", cpu=1, labels={"role": "measured"})
    cluster.kubectl("annotate", "namespace", namespace, "headroom.k8s/cpu-usage=10m", "headroom.k8s/memory-usage=64Mi")
    cluster.api.create(pod(namespace, "own", {"headroom.k8s/cpu-usage": "200m"}, nodeName="measured"))
    cluster.api.create(pod(namespace, "plain", nodeName="measured"))
    cluster.kubectl("cordon", "measured")
    eventually(lambda: usage(cluster, namespace), {"own": [200], "plain": [10]})

    def top(*arguments):
        return cluster.kubectl("top", *arguments, "--no-headers").split()

    assert top("pods", "-n", namespace, "--selector=app=plain") == ["plain", "10m", "64Mi"]
    assert top("pod", "own", "-n", namespace) == ["own", "200m", "64Mi"]
    assert top("nodes", "--selector=role=measured")[:4] == ["measured", "210m", "21%", "128Mi"]
    assert "NotFound" in cluster.kubectl("top", "pod", "nobody", check=False).stderr


def test_the_real_autoscaler_spreads_a_total_load(cluster, namespace):
    cluster.api.create(deployment(namespace, "web", 1, {"headroom.k8s/total-cpu-usage": "200m"}))
    cluster.kubectl("autoscale", "-n", namespace, "deployment/web", "--max=10", "--cpu=50%")
    eventually(lambda: list(usage(cluster, namespace).values()), [[50]] * 4)

    def status():
        status = cluster.api.get(f"/apis/autoscaling/v1/namespaces/{namespace}/horizontalpodautoscalers/web")["status"]
        return status["desiredReplicas"], status.get("currentCPUUtilizationPercentage")

    eventually(status, (4, 50))


def test_quota_use_converges(cluster, namespace):
    cluster.kubectl("create", "quota", "-n", namespace, "room", "--hard=requests.cpu=1")

    def used():
        return cluster.api.get(f"/api/v1/namespaces/{namespace}/resourcequotas/room")["status"].get("used")

    eventually(used, {"requests.cpu": "0"})
    cluster.api.create(deployment(namespace, "web", 3, {}))
    eventually(used, {"requests.cpu": "300m"})
    cluster.kubectl("scale", "-n", namespace, "deployment/web", "--replicas=1")
    eventually(used, {"requests.cpu": "100m"})


def test_nodes_made_later_are_served_if_they_carry_the_label(cluster, namespace):
    foreign = nodes.manifest("foreign", NodeGroup())
    foreign["metadata"]["labels"] = {}
    cluster.api.create(foreign)
    cluster.api.create(pod(namespace, "foreign", nodeName="foreign"))
    cluster.api.create(pod(namespace, "early", nodeName="late-199"))
    for number in range(200):
        cluster.api.create(nodes.manifest(f"late-{number}", NodeGroup(labels={"late": "true"})))

    def ready():
        late = cluster.api.list_path("/api/v1/nodes", labelSelector="late")
        return json.dumps(late).count("KubeletReady")

    eventually(ready, 200)
    eventually(lambda: shown(cluster, namespace, "early"), "1/1 Running")
    assert shown(cluster, namespace, "foreign") == "0/1 Pending"
    assert "KubeletReady" not in json.dumps(cluster.get("node", "foreign"))
    assert cluster.get("lease", "-n", "kube-node-lease", "late-0")["spec"]["holderIdentity"] == "late-0"


def test_the_metrics_api_does_not_block_deleting_a_namespace(cluster):
    eventually(lambda: cluster.api.get("/api/v1/namespaces/doomed"), None)
