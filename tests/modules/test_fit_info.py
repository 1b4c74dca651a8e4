"""fit_info's counts and refusals, confirmed by real controllers and the real scheduler."""

import copy
import json

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.api import manifest_path
from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.fit import answer_fit
from ansible_collections.headroom.k8s.plugins.module_utils._model.kinds import ENGINE_KINDS
from ansible_collections.headroom.k8s.plugins.module_utils._model.meta import find_condition
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._model.policies import ResourceQuota
from ansible_collections.headroom.k8s.plugins.module_utils._rules.admission.pod_security import check_pod_security

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
OWN = {"matchLabels": {"app": "web"}}
SECRET = "hunter2-planted"


def pod_spec(cpu="100m", **fields):
    return {"containers": [{"name": "web", "image": "web:1", "resources": {"requests": {"cpu": cpu}}}], **fields}


def workload(namespace, kind="Deployment", pod=None, **spec):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod or pod_spec()}
    version, body = "apps/v1", {"selector": OWN, "template": template, **spec}
    if kind in ("Job", "CronJob"):
        template["spec"] = {"restartPolicy": "Never", **template["spec"]}
        version, body = "batch/v1", {"template": template, **spec}
    if kind == "CronJob":
        body = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": body}}
    if kind == "ReplicationController":
        version, body = "v1", body | {"selector": {"app": "web"}}
    return {"apiVersion": version, "kind": kind, "metadata": {"name": "web", "namespace": namespace}, "spec": body}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    groups = [
        {"prefix": zone, "count": count, "cpu": "2", "labels": {"zone": zone}} for zone, count in (("a", 2), ("b", 1))
    ]
    return start_cluster(nodes=groups)


@pytest.fixture
def namespace(cluster, request):
    name = cluster.add_namespace(f"case-{len(cluster.get('namespaces')['items'])}")
    yield name
    cluster.kubectl("delete", "deployments,daemonsets", "--all", "--namespace", name)
    wait_for(lambda: not cluster.api.items(Pod, name), timeout=60, what="the pods to go")


@pytest.fixture
def ask(cluster, run_module):
    return lambda definition, **more: run_module(
        "fit_info", {"kubeconfig": cluster.kubeconfig, "definition": definition, **more}
    )


def add_quota(cluster, namespace, **hard):
    metadata = {"name": "budget", "namespace": namespace}
    cluster.api.apply({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}})
    wait_for(
        lambda: len(cluster.api.find(ResourceQuota, "budget", namespace).status.used) == len(hard),
        timeout=60,
        what="the quota",
    )


def placed_when_settled(cluster, namespace, created):
    def settled():
        pods = cluster.api.items(Pod, namespace)
        return (
            len(pods) == created and all(find_condition(pod.status.conditions, "PodScheduled") for pod in pods) and pods
        )

    return sum(bool(pod.spec.node_name) for pod in wait_for(settled, timeout=60, what="the scheduler"))


SPREAD = {"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": OWN}
APART = {"podAntiAffinity": {REQUIRED: [{"topologyKey": "zone", "labelSelector": OWN}]}}
ON_A_PORT = {"containers": [{"name": "web", "image": "web:1", "ports": [{"containerPort": 80, "hostPort": 80}]}]}


@pytest.mark.parametrize(
    ("pod", "expected"),
    [
        (pod_spec("600m"), 9),
        (pod_spec("600m", topologySpreadConstraints=[SPREAD]), 7),
        (pod_spec(affinity=APART), 2),
        (ON_A_PORT, 3),
    ],
    ids=["room", "spread", "anti-affinity", "host port"],
)
def test_the_scheduler_places_as_many_as_predicted(cluster, namespace, ask, pod, expected):
    definition = workload(namespace, pod=pod, replicas=12)
    result = ask(definition)
    assert (result["replicas_that_fit"], result["limited_by"], result["fits"]) == (expected, "cluster", False)
    cluster.api.create(definition)
    wait_for(
        lambda: placed_when_settled(cluster, namespace, 12) == expected, timeout=60, what=f"{expected} placed pods"
    )


@pytest.mark.parametrize(
    ("kind", "spec", "replicas", "fit"),
    [
        *(
            (kind, {"replicas": 5}, 5, 4)
            for kind in ("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet")
        ),
        *((kind, {"parallelism": 9, "completions": 2}, 2, 4) for kind in ("Job", "CronJob")),
        ("DaemonSet", {}, 3, 3),
    ],
)
def test_every_kind_meets_the_quota(cluster, namespace, ask, kind, spec, replicas, fit):
    add_quota(cluster, namespace, cpu="450m")
    result = ask(workload(namespace, kind, **spec))
    assert (result["admitted"], result["replicas"], result["replicas_that_fit"]) == (True, replicas, fit)
    assert (result["fits"], result["limited_by"]) == (fit >= replicas, "cluster" if kind == "DaemonSet" else "quota")


def test_a_rollout_that_cannot_surge_is_stuck_until_the_quota_has_room(cluster, namespace, ask):
    add_quota(cluster, namespace, cpu="300m")
    first = workload(namespace, replicas=3)
    assert ask(first)["rollout"] == {"surge": 1, "max_unavailable": 0, "surge_fits": False, "can_proceed": False}
    cluster.api.apply(first)
    cluster.kubectl("rollout", "status", "deployment/web", "--namespace", namespace)
    update = workload(namespace, pod=pod_spec("90m"), replicas=3)
    result = ask(update)
    assert (result["admitted"], result["replicas_that_fit"], result["fits"]) == (True, 3, False)
    assert "it would be stuck" in " ".join(result["lines"])

    one_down = copy.deepcopy(update)
    one_down["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    assert ask(one_down)["fits"] is True
    cluster.api.apply(update)
    wait_for(
        lambda: "exceeded quota" in json.dumps(cluster.api.get(manifest_path(update))["status"]),
        timeout=60,
        what="a refusal",
    )


def test_object_counts_and_claim_templates_are_charged(cluster, namespace, ask):
    add_quota(cluster, namespace, **{"count/deployments.apps": "0", "requests.storage": "5Gi"})
    refused = ask(workload(namespace))
    assert refused["cause"] == "quota_exceeded"
    assert (
        refused["message"]
        in cluster.api.request("POST", manifest_path(workload(namespace), collection=True), workload(namespace)).message
    )
    cluster.api.apply(
        {
            "apiVersion": "storage.k8s.io/v1",
            "kind": "StorageClass",
            "metadata": {"name": "fast"},
            "provisioner": "example.org/disk",
        }
    )
    claim = {
        "storageClassName": "fast",
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "2Gi"}},
    }
    result = ask(
        workload(
            namespace, "StatefulSet", replicas=3, volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": claim}]
        )
    )
    assert (result["replicas_that_fit"], result["limited_by"]) == (2, "quota")


def test_the_nearest_node_and_preemption(cluster, namespace, ask):
    cluster.api.apply(
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "high"}, "value": 9}
    )
    cluster.api.create(workload(namespace, "DaemonSet", pod=pod_spec("1500m")))
    assert placed_when_settled(cluster, namespace, 3) == 3
    result = ask(workload(namespace, pod=pod_spec("700m")))
    assert (result["reasons"], result["preemption_may_help"]) == ({"Insufficient cpu": 3}, False)
    assert result["nearest"] == {"node": "a-1", "short": {"cpu_m": 200, "memory_bytes": 0}}
    assert ask(workload(namespace, pod=pod_spec("700m", priorityClassName="high")))["preemption_may_help"] is True
    assert ask(workload(namespace, pod=pod_spec("3", priorityClassName="high")))["preemption_may_help"] is False


def test_what_is_outside_the_model_is_unknown_or_quoted(cluster, namespace, ask, run_module, tmp_path):
    other = ask(workload(namespace, pod=pod_spec(schedulerName="volcano")))
    assert (other["schedulable"], other["fits"], other["replicas_that_fit"]) == (None, None, None)
    cluster.add_namespace(namespace, {"pod-security.kubernetes.io/enforce": "restricted"})
    wait_for(lambda: ask(workload(namespace))["cause"] == "pod_security", timeout=30, what="the dry run's refusal")
    run_module("snapshot", {"kubeconfig": cluster.kubeconfig, "dest": tmp_path / "s.json"})
    offline = run_module("fit_info", {"snapshot": tmp_path / "s.json", "definition": yaml.dump(workload(namespace))})
    assert (offline["fits"], offline["cause"]) == (False, "pod_security")


def test_without_rights_nothing_is_claimed(cluster, namespace, ask):
    result = ask(workload(namespace), kubeconfig=cluster.kubeconfig_for(namespace, "nobody"))
    assert (result["admitted"], result["schedulable"], result["replicas_that_fit"], result["fits"]) == (None,) * 4
    assert {"Node", "Pod", "ResourceQuota"} <= {gap["kind"] for gap in result["gaps"]}


CONTAINER = "spec.template.spec.containers[0]"


@pytest.mark.parametrize(
    ("kind", "path", "value", "field"),
    [
        ("Deployment", "metadata.name", "Web_1", None),
        ("Deployment", "spec.replicas", -1, None),
        ("Deployment", "spec.replicas", "3", None),
        ("Deployment", "spec.selector", None, None),
        ("Deployment", "spec.template.metadata.labels", {"app": "other"}, None),
        ("Deployment", "spec.template.metadata.annotations", {"scrape": True}, None),
        ("Deployment", "spec.strategy", {"rollingUpdate": {"maxSurge": "a"}}, "spec.strategy.rollingUpdate.maxSurge"),
        ("Deployment", "spec.template.spec.restartPolicy", "Never", None),
        ("Deployment", "spec.template.spec.containers", [], None),
        ("Deployment", "spec.template.spec.nodeSelector", {"a b": "c"}, None),
        (
            "Deployment",
            "spec.template.spec.tolerations",
            [{"value": "x"}],
            "spec.template.spec.tolerations[0].operator",
        ),
        (
            "Deployment",
            "spec.template.spec.topologySpreadConstraints",
            [SPREAD | {"maxSkew": 0}],
            "spec.template.spec.topologySpreadConstraints[0].maxSkew",
        ),
        ("Deployment", f"{CONTAINER}.image", "", None),
        ("Deployment", f"{CONTAINER}.ports", [{"containerPort": 70000}], f"{CONTAINER}.ports[0].containerPort"),
        ("Deployment", f"{CONTAINER}.env", [{"name": SECRET[:6], "value": [SECRET]}], f"{CONTAINER}.env[0].value"),
        (
            "Deployment",
            f"{CONTAINER}.volumeMounts",
            [{"name": "v", "mountPath": "/v"}],
            f"{CONTAINER}.volumeMounts[0].name",
        ),
        (
            "Deployment",
            f"{CONTAINER}.resources",
            {"requests": {"cpu": 2}, "limits": {"cpu": 1}},
            f"{CONTAINER}.resources.requests",
        ),
        ("Job", "spec.template.spec.restartPolicy", "Always", None),
        ("CronJob", "spec.schedule", "", None),
        (
            "DaemonSet",
            "spec.updateStrategy",
            {"rollingUpdate": {"maxSurge": 1}},
            "spec.updateStrategy.rollingUpdate.maxSurge",
        ),
    ],
)
def test_what_the_server_refuses_is_invalid_without_asking_it(cluster, run_module, tmp_path, kind, path, value, field):
    holder = definition = workload("default", kind)
    *parents, last = path.replace("[0]", ".0").split(".")
    for key in parents:
        holder = holder[int(key) if key.isdigit() else key]
    holder[last] = value
    answer = cluster.api.request(
        "POST", manifest_path(definition, collection=True), definition, query={"dryRun": "All"}
    )
    assert answer.status in (400, 422)
    (tmp_path / "dump.yml").write_text("{kind: Namespace, metadata: {name: default}}")
    result = run_module("fit_info", {"snapshot": tmp_path, "definition": definition})
    assert (result["admitted"], result["cause"], result["field"]) == (False, "invalid", field or path)
    assert SECRET not in json.dumps({**result, "invocation": None})


def test_a_live_server_catches_the_rest(namespace, ask):
    definition = workload(namespace, pod=pod_spec(dnsPolicy="Sometimes"))
    result = ask(definition)
    assert (result["cause"], result["field"]) == ("invalid", "spec.template.spec.dnsPolicy")


def ask_directly(cluster, definition):
    return answer_fit(definition, None, lambda _: read_cluster(cluster.api, ENGINE_KINDS), cluster.api)


def with_container(**fields):
    return {"containers": [{"name": "web", "image": "web:1", **fields}]}


def test_an_update_replaces_what_another_client_applied(cluster, namespace):
    add_quota(cluster, namespace, pods="2")
    probed = with_container(readinessProbe={"httpGet": {"port": 80}})
    cluster.apply(workload(namespace, pod=probed, replicas=1))
    cluster.kubectl("rollout", "status", "deployment/web", "--namespace", namespace)
    other = workload(namespace, pod=with_container(readinessProbe={"tcpSocket": {"port": 80}}), replicas=1)
    assert ask_directly(cluster, other)["fits"] is True
    cluster.kubectl("scale", "deployment/web", "--replicas=2", "--namespace", namespace)
    assert placed_when_settled(cluster, namespace, 2) == 2
    assert ask_directly(cluster, workload(namespace, pod=probed, replicas=2))["fits"] is True  # nothing rolls
    assert ask_directly(cluster, workload(namespace, pod=with_container(), replicas=2))["fits"] is False


def test_a_service_account_may_come_in_the_same_file(cluster, namespace):
    web = workload(namespace, pod=pod_spec(serviceAccountName="own"))
    assert ask_directly(cluster, web)["field"] == "spec.template.spec.serviceAccountName"
    assert ask_directly(cluster, [{"kind": "ServiceAccount", "metadata": {"name": "own"}}, web])["fits"] is True


def test_the_servers_refusals_quote_no_private_value(cluster, namespace):
    cluster.apply(workload(namespace, "Job", suspend=True))
    annotated = workload(namespace)
    annotated["spec"]["template"]["metadata"]["annotations"] = {"controller.kubernetes.io/pod-deletion-cost": SECRET}
    refused = {
        "spec.template": workload(namespace, "Job", with_container(args=[SECRET]), suspend=True),
        "spec.template.spec.containers.envFrom": workload(namespace, pod=with_container(envFrom=SECRET)),
        f"{CONTAINER}.arg": workload(namespace, pod=with_container(arg=[SECRET])),
        "spec.template.annotations[controller.kubernetes.io/pod-deletion-cost]": annotated,
    }
    for field, definition in refused.items():
        answer = ask_directly(cluster, definition)
        assert (answer["cause"], answer["field"]) == ("invalid", field)
        assert SECRET not in str(answer)


HARDENED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
CONTEXTS = [
    *({name: None} for name in HARDENED),
    *({"runAsUser": user} for user in (0, 1000)),
    *({"capabilities": {"drop": ["ALL"], "add": [name]}} for name in ("NET_BIND_SERVICE", "CHOWN", "NET_RAW")),
    *({"seLinuxOptions": options} for options in ({"type": "container_t"}, {"type": "spc_t"}, {"user": "u"})),
    *({name: {"type": "Unconfined"}} for name in ("seccompProfile", "appArmorProfile")),
    {"privileged": True, "allowPrivilegeEscalation": True},
    {"runAsNonRoot": False},
]
POD_FIELDS = [
    {},
    *({name: True} for name in ("hostNetwork", "hostPID", "hostIPC")),
    *(
        {"volumes": [{"name": "v", **source}]}
        for source in ({"hostPath": {"path": "/"}}, {"emptyDir": {}}, {"nfs": {"server": "s", "path": "/"}})
    ),
    *({"securityContext": {"sysctls": [{"name": n, "value": "1"}]}} for n in ("net.ipv4.tcp_rmem", "kernel.msgmax")),
    *({"securityContext": context} for context in ({"runAsNonRoot": False}, {"runAsUser": 0})),
    {"initContainers": [{"name": "init", "image": "web:1"}]},
    with_container(securityContext=HARDENED, ports=[{"containerPort": 80, "hostPort": 80}]),
    with_container(securityContext=HARDENED, livenessProbe={"tcpSocket": {"port": 80, "host": "localhost"}}),
    with_container(securityContext=HARDENED | {"runAsNonRoot": None, "seccompProfile": None})
    | {"securityContext": {name: HARDENED[name] for name in ("runAsNonRoot", "seccompProfile")}},
]


@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_pod_security_is_judged_as_the_server_judges_it(cluster, level):
    namespace = cluster.add_namespace(level, {"pod-security.kubernetes.io/enforce": level})
    specs = [with_container(securityContext=HARDENED | context) for context in CONTEXTS]
    specs += [with_container(securityContext=HARDENED) | fields for fields in POD_FIELDS]
    for spec in specs:
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "namespace": namespace}, "spec": spec}
        answer = cluster.api.request("POST", manifest_path(pod, collection=True), pod, query={"dryRun": "All"})
        assert answer.ok or "violates PodSecurity" in answer.message
        assert (check_pod_security(level, pod) is None) == answer.ok, spec


def test_a_definition_without_one_workload_is_an_error(ask):
    assert "it holds: Service" in ask({"apiVersion": "v1", "kind": "Service"})["msg"]


def test_an_inline_kubeconfig_masks_its_token_and_no_names(cluster, ask):
    inline = json.loads(cluster.kubeconfig.read_text())
    inline["contexts"][0]["context"]["namespace"] = "default"
    for entry in inline["clusters"]:
        entry["cluster"]["certificate-authority"] = str(cluster.dir / entry["cluster"]["certificate-authority"])
    result = ask(workload("default"), kubeconfig=inline)
    assert result["lines"][0] == "Deployment default/web: fits."
    assert inline["users"][0]["user"]["token"] not in json.dumps(result)
