"""The tenants module against a real API server, which also confirms each predicted refusal."""

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.api import Api, api_path
from ansible_collections.headroom.k8s.plugins.module_utils._io.transport import UnreachableError
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from support.running import run_module

LIMITS = {"default": {"cpu": "500m"}, "default_request": {"cpu": "100m"}, "max": {"cpu": 2}}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster(nodes=3)


@pytest.fixture
def apply(cluster):
    def run(*tenants, check=False, fails=False, **options):
        arguments = {"kubeconfig": cluster.kubeconfig, "tenants": tenants, **options}
        result = run_module("tenants", arguments, check_mode=check, diff=True)
        assert bool(result.get("failed")) == fails, result.get("msg") or result["lines"]
        return result

    return run


def actions(result):
    return [f"{change['action']} {change['name']}" for change in result["changes"]]


def quota_path(tenant, suffix="quota"):
    return api_path("v1", "resourcequotas", f"tenant-{tenant}-{suffix}", f"tenant-{tenant}")


def edit(cluster, path, patch):
    headers = {"Content-Type": "application/merge-patch+json"}
    cluster.api.call("PATCH", path, patch, query={"fieldManager": "someone"}, headers=headers)


def exists(cluster, tenant):
    found = cluster.api.get(f"/api/v1/namespaces/tenant-{tenant}")
    return found is not None and "deletionTimestamp" not in found["metadata"]


def test_check_mode_predicts_the_run_and_a_second_run_only_lists(cluster, apply, monkeypatch):
    tenant = {
        "name": "full",
        "owner": "full@example.org",
        "quota": {"requests.cpu": 1, "requests.memory": "1.5Gi"},
        "scoped_quotas": {"batch": {"hard": {"pods": 3}, "scopes": ["Terminating"], "priority_classes": ["low"]}},
        "limits": {"max": {"cpu": 2}, "min": {"memory": "1Mi"}, "claim": {"max": {"storage": "1Gi"}}},
        "viewers": {"groups": ["all"]},
        "editors": {"users": "dev", "service_accounts": ["ci/deployer", "local"]},
        "pod_security": "restricted",
        "default_deny": True,
    }
    predicted = apply(tenant, check=True)
    assert not exists(cluster, "full")
    made = apply(tenant)
    assert len(made["changes"]) == 7
    assert (predicted["changes"], predicted["diff"]) == (made["changes"], made["diff"])

    requests, send = [], Api.request
    monkeypatch.setattr(Api, "request", lambda api, *args, **more: requests.append(args[0]) or send(api, *args, **more))
    assert not apply({**tenant, "quota": {"requests.cpu": "1000m", "requests.memory": "1536Mi"}})["changed"]
    assert requests == ["GET"] * 5


def test_drift_is_repaired_and_other_owners_fields_stay(cluster, apply):
    tenant = {"name": "drift", "quota": {"requests.cpu": 1, "pods": 5}, "default_deny": "ingress"}
    apply(tenant)
    policy = api_path("networking.k8s.io/v1", "networkpolicies", "tenant-drift-default-deny", "tenant-drift")
    edit(cluster, policy, {"spec": {"ingress": [{}]}})
    theirs = {"metadata": {"annotations": {"note": "private"}}, "spec": {"hard": {"requests.cpu": "7", "secrets": "4"}}}
    edit(cluster, quota_path("drift"), theirs)
    tenant["quota"] = {"requests.cpu": 1}

    result = apply(tenant)
    stored = cluster.api.get(quota_path("drift"))
    assert stored["spec"]["hard"] == result["diff"][0]["after"]["spec"]["hard"] == {"requests.cpu": "1", "secrets": "4"}
    assert stored["metadata"]["annotations"] == {"note": "private"}
    assert "private" not in str(result["diff"])
    assert not cluster.api.get(policy)["spec"].get("ingress")
    assert not apply(tenant)["changed"]


def test_immutable_fields_are_changed_by_replacing(cluster, apply):
    def tenant(scope, role):
        scoped = {"jobs": {"hard": {"pods": 2}, "scopes": [scope]}}
        return {"name": "fixed", "scoped_quotas": scoped, "editors": {"groups": ["a"], "role": role}}

    apply(tenant("Terminating", "edit"))
    edit(cluster, quota_path("fixed", "quota-jobs"), {"metadata": {"labels": {"theirs": "yes"}}})
    changed = tenant("BestEffort", "admin")
    assert actions(apply(changed)) == ["replace tenant-fixed-quota-jobs", "replace tenant-fixed-editors"]
    stored = cluster.api.get(quota_path("fixed", "quota-jobs"))
    assert (stored["spec"]["scopes"], stored["metadata"]["labels"]["theirs"]) == (["BestEffort"], "yes")
    assert not apply(changed)["changed"]


def test_what_is_no_longer_declared_stays_until_told(apply):
    apply({"name": "left", "quota": {"pods": 1}, "limits": LIMITS, "editors": {"groups": ["a"]}})
    result = apply({"name": "left"})
    assert not result["changed"]
    assert sum(one["tenant"] == "left" for one in result["undeclared"]) == 3
    assert actions(apply({"name": "left", "editors": []})) == ["delete tenant-left-editors"]
    assert actions(apply({"name": "left", "limits": LIMITS}, prune=True)) == ["delete tenant-left-quota"]


def test_a_part_leaves_the_rest_alone_and_a_missing_namespace_fails_by_name(cluster, apply):
    whole = {"name": "part", "owner": "x", "quota": {"pods": 1}, "limits": LIMITS}
    apply(whole)
    assert not apply(whole, manage=["quotas"], prune=True)["changed"]
    both = {"name": "nowhere", "quota": {"pods": 1}}, {**whole, "quota": {"pods": 2}}
    assert len(apply(*both, manage=["quotas"], check=True)["changes"]) == 2
    result = apply(*both, manage=["quotas"], fails=True)
    assert "tenant nowhere" in result["msg"]
    assert (result["changed"], actions(result)) == (True, ["update tenant-part-quota"])
    assert not exists(cluster, "nowhere")


def test_one_bad_tenant_stops_every_write(cluster, apply):
    assert "tenant bad" in apply({"name": "good"}, {"name": "bad", "quota": {"cpu": "lots"}}, fails=True)["msg"]
    assert not exists(cluster, "good")


def test_a_run_cut_off_halfway_converges_on_the_next(apply, monkeypatch):
    tenants = [{"name": f"cut{n}", "quota": {"pods": 1}, "limits": LIMITS} for n in range(6)]
    allowed, send = iter(range(8)), Api.apply

    def cut(api, manifest, **options):
        if next(allowed, None) is None:
            raise UnreachableError("The connection broke.")
        return send(api, manifest, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Api, "apply", cut)
        assert len(apply(*tenants, fails=True)["changes"]) == 8
    assert len(apply(*tenants)["changes"]) == 10
    assert not apply(*tenants)["changed"]


def test_removal_is_refused_for_a_claim_or_a_strangers_namespace(cluster, apply):
    held, empty = {"name": "held", "namespaces": ["tenant-held", "tenant-spare"]}, {"name": "empty"}
    apply(held, empty)
    cluster.add_namespace("tenant-stranger")
    edit(cluster, "/api/v1/namespaces/tenant-empty", {"metadata": {"finalizers": ["example.org/hold"]}})
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    metadata = {"name": "data", "namespace": "tenant-held"}
    cluster.api.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})

    result = apply(*({**one, "state": "absent"} for one in (held, empty, {"name": "stranger"})), fails=True)
    assert [failure["tenant"] for failure in result["failures"]] == ["held", "stranger"]
    assert "PersistentVolumeClaim data" in result["msg"]
    assert [exists(cluster, name) for name in ("held", "spare", "stranger", "empty")] == [True, True, True, False]
    assert not apply({**empty, "state": "absent"})["changed"]
    assert "being deleted" in apply(empty, fails=True)["msg"]


def test_the_ceiling_stops_a_rise_and_lets_a_fall_pass(cluster, apply):
    def tenant(cpu):
        return {"name": "big", "quota": {"requests.cpu": cpu}}

    stopped = apply(tenant(48), max_overcommit={"cpu": 1.25}, fails=True)
    assert not stopped["changed"]
    assert not exists(cluster, "big")
    assert stopped["overcommit"]["cpu"]["after"] - stopped["overcommit"]["cpu"]["before"] == pytest.approx(2)
    assert "No quota would bound memory in tenant-big" in apply(tenant(1), max_overcommit=9, fails=True)["msg"]
    apply(tenant(48))
    assert apply(tenant(47), max_overcommit=1.25)["changed"]


def test_hold_writes_nothing_once_an_existing_namespace_would_change(cluster, apply):
    assert apply({"name": "hold", "quota": {"pods": 1}}, hold=True)["changed"]
    result = apply({"name": "hold", "quota": {"pods": 2}}, {"name": "hold-new"}, hold=True)
    assert (result["held"], result["changed"], len(result["changes"])) == (True, False, 2)
    assert cluster.api.get(quota_path("hold"))["spec"]["hard"] == {"pods": "1"}
    assert not exists(cluster, "hold-new")


def test_a_ceiling_that_cannot_be_checked_without_quotas_stops_the_run(cluster, apply):
    cluster.add_namespace("blind")
    rights = ("--verb=list,create,patch", "--resource=namespaces,nodes,limitranges")
    cluster.kubectl("create", "clusterrole", "blind", *rights)
    cluster.kubectl("create", "clusterrolebinding", "blind", "--clusterrole=blind", "--serviceaccount=blind:blind")
    result = apply(
        {"name": "unseen"}, kubeconfig=cluster.kubeconfig_for("blind", "blind"), max_overcommit=1, fails=True
    )
    assert "cannot be checked: resourcequotas" in result["msg"]
    assert not exists(cluster, "unseen")


def test_a_stricter_pod_security_level_is_forecast_and_the_api_server_confirms_it(cluster, apply):
    def tenant(level):
        return {"name": "strict", "pod_security": level}

    def submit(name, **spec):
        pod = {"metadata": {"name": name}, "spec": {"containers": [{"name": "app", "image": "app"}], **spec}}
        return cluster.api.request("POST", api_path("v1", "pods", None, "tenant-strict"), pod)

    apply(tenant("privileged"))
    cluster.add_namespace("tenant-strict")
    assert all(one.ok for one in (submit("host-a", hostPID=True), submit("host-b", hostPID=True), submit("plain")))

    stopped = apply(tenant("baseline"), stop_on_impact=True, fails=True)
    assert stopped["pod_security"] == [
        {"tenant": "strict", "namespace": "tenant-strict", "pod": "host-a", "pods": 2, "message": "host namespaces"}
    ]
    assert "2 pods like tenant-strict/host-a: host namespaces" in stopped["msg"]
    assert [one["pods"] for one in apply(tenant("restricted"), check=True)["pod_security"]] == [2, 1]

    cluster.kubectl("create", "clusterrole", "looks", "--verb=list", "--resource=namespaces")
    cluster.kubectl("create", "clusterrolebinding", "looks", "--clusterrole=looks", "--serviceaccount=tenant-strict:ro")
    reader = cluster.kubeconfig_for("tenant-strict", "ro")
    unsure = apply(tenant("baseline"), kubeconfig=reader, check=True, stop_on_impact=True, fails=True)
    assert "cannot be checked: the dry run of namespace tenant-strict failed" in unsure["msg"]

    assert actions(apply(tenant("baseline"))) == ["update tenant-strict"]
    wait_for(lambda: "host namespaces" in submit("host-a", hostPID=True).message, timeout=60, what="the refusal")
    assert submit("plain-too").ok
    assert apply(tenant("privileged"), stop_on_impact=True)["pod_security"] == []


def settle(cluster, tenant, pods):
    def settled():
        quota = cluster.api.get(quota_path(tenant))
        status = quota.get("status", {})
        counted = status.get("used", {}).keys() == quota["spec"]["hard"].keys()
        return status.get("hard") == quota["spec"]["hard"] and counted and status["used"]["pods"] == str(pods)

    wait_for(settled, timeout=90, what="the quota's status")


ALL = ["replacement", "rollout", "next_pod"]
CHANGES = {
    "below-use": ({"quota": {"requests.cpu": "500m"}}, "quota_exceeded", ALL, "exceeded quota"),
    "no-surge": ({"quota": {"requests.cpu": 1}}, "quota_exceeded", ALL[1:], "exceeded quota"),
    "new-resource": ({"quota": {"requests.memory": "1Gi"}}, "quota_requires_value", ALL, "must specify"),
    "low-max": ({"limits": {"max": {"cpu": "400m"}}}, "invalid", ALL, "less than or equal to cpu limit"),
    "high-min": ({"limits": {"min": {"cpu": "600m"}}}, "limit_range", ALL, "minimum cpu usage"),
    "harmless": ({"quota": {"requests.cpu": "1500m"}}, None, None, None),
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_api_server_confirms_each_predicted_refusal(cluster, apply, name):
    change, cause, refuses, words = CHANGES[name]
    namespace, tiers = f"tenant-{name}", {"base": {"quota": {"requests.cpu": 4, "pods": 10}}}
    apply({"name": name, "tier": "base"}, tiers=tiers)
    cluster.add_namespace(namespace)
    settle(cluster, name, 0)
    spec = {"containers": [{"name": "app", "image": "app", "resources": {"requests": {"cpu": "500m"}}}]}
    template = {"metadata": {"labels": {"app": "web"}}, "spec": spec}
    metadata = {"name": "web", "namespace": namespace}
    body = {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    cluster.api.create({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": body})
    settle(cluster, name, 2)
    pods = api_path("v1", "pods", None, namespace)
    wait_for(lambda: len(cluster.api.list_path(pods)) == 2, timeout=60, what="two pods")

    def submit():
        return cluster.api.request("POST", pods, {"metadata": metadata, "spec": spec}, query={"dryRun": "All"})

    tenant = {"name": name, "tier": "base", **change}
    predicted = apply(tenant, tiers=tiers, stop_on_impact=True, check=not cause, fails=bool(cause))
    assert submit().ok
    assert [(one["name"], one["cause"], one["refuses"]) for one in predicted["refused"]] == (
        [("web", cause, refuses)] if cause else []
    )
    assert [(low["hard"], low["used"]) for low in predicted["below_use"]] == [("500m", "1")] * (name == "below-use")

    apply(tenant, tiers=tiers)
    settle(cluster, name, 2)
    deployment = api_path("apps/v1", "deployments", "web", namespace)
    if not cause:
        assert submit().ok
        return
    wait_for(lambda: words in submit().message, timeout=60, what="the refusal of one more pod")
    assert words in predicted["refused"][0]["message"]

    edit(cluster, deployment, {"spec": {"template": {"metadata": {"labels": {"revision": "2"}}}}})
    wait_for(lambda: words in str(cluster.api.get(deployment)["status"]), timeout=60, what="the rollout to stall")

    cluster.api.call("DELETE", deployment, {"propagationPolicy": "Foreground"})
    wait_for(lambda: cluster.api.get(deployment) is None, timeout=90, what="the Deployment to go")
    settle(cluster, name, 0)
    if name in ("below-use", "no-surge"):  # with one of the two pods left, may the other come back?
        one = {"metadata": {"name": "kept"}, "spec": spec}
        wait_for(lambda: cluster.api.request("POST", pods, one).ok, timeout=60, what="the first pod")
        settle(cluster, name, 1)
    assert submit().ok == ("replacement" not in refuses)


def test_the_api_server_confirms_a_rollout_that_stalls_on_its_last_pod(cluster, apply):
    def tenant(cpu):
        return {"name": "last", "quota": {"requests.cpu": 1, "pods": 10}, "limits": {"default_request": {"cpu": cpu}}}

    spec = {"containers": [{"name": "app", "image": "app"}]}
    metadata = {"name": "web", "namespace": "tenant-last"}

    def defaults_to(cpu):
        pods, pod = api_path("v1", "pods", None, "tenant-last"), {"metadata": metadata, "spec": spec}
        wait_for(lambda: cluster.api.request("POST", pods, pod, query={"dryRun": "All"}).ok, timeout=60, what="a pod")
        pod |= {"apiVersion": "v1", "kind": "Pod"}
        wait_for(lambda: cpu in str(cluster.api.create(pod, dry_run=True)["spec"]), timeout=60, what="the default")

    apply(tenant("100m"))
    cluster.add_namespace("tenant-last")
    settle(cluster, "last", 0)
    defaults_to("100m")
    template = {"metadata": {"labels": {"app": "web"}}, "spec": spec}
    body = {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    cluster.api.create({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": body})
    deployment = api_path("apps/v1", "deployments", "web", "tenant-last")
    wait_for(lambda: cluster.api.get(deployment)["status"].get("readyReplicas") == 3, timeout=60, what="three pods")

    assert apply(tenant("300m"), check=True)["refused"] == []
    (refused,) = apply(tenant("400m"))["refused"]
    assert refused["refuses"] == ["rollout"]
    assert "room for 2 of 3 new pods" in refused["message"]

    defaults_to("400m")
    edit(cluster, deployment, {"spec": {"template": {"metadata": {"labels": {"revision": "2"}}}}})

    def stalled():
        status = cluster.api.get(deployment)["status"]
        return "exceeded quota" in str(status) and (status.get("updatedReplicas"), status["replicas"]) == (2, 3)

    wait_for(stalled, timeout=90, what="the rollout to stall with one old pod")
