"""The ops lab as a learner does it, and each wrong answer."""

import json

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._labs.objects import DEFAULT_IMAGE
from support.labs import LabRun

POOL = "platform.labhub.io/pool"
COUNTER = "platform_provision_requests_total"
ALL, GOOD = f"sum(rate({COUNTER}[5m]))", f'sum(rate({COUNTER}{{result="success"}}[5m]))'
RATIO = f"({GOOD} or vector(0)) / ({ALL} > 0)"
RECORD = "platform:provision_success:ratio5m"


def quotas(*cpus):
    return yaml.safe_dump_all(
        {
            "apiVersion": "v1",
            "kind": "ResourceQuota",
            "metadata": {"name": f"tenant-{name}-quota", "namespace": f"tenant-{name}"},
            "spec": {"hard": {"requests.cpu": cpu, "requests.memory": "8Gi", "pods": 3}},
        }
        for name, cpu in zip(("red", "green", "gold"), cpus, strict=True)
    )


def limit_ranges(request=0.2, default="1", most="3999m"):
    rule = {"type": "Container", "defaultRequest": {"cpu": request}, "default": {"cpu": default}, "max": {"cpu": most}}
    items = [
        {
            "apiVersion": "v1",
            "kind": "LimitRange",
            "metadata": {"name": f"tenant-{name}-limits", "namespace": f"tenant-{name}"},
            "spec": {"limits": [rule]},
        }
        for name in ("red", "green", "gold")
    ]
    return yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": items})


def ledger(image=DEFAULT_IMAGE, replicas=3, selector=f"{{{POOL}: gpu}}"):
    return f"""
apiVersion: apps/v1
kind: Deployment
metadata: {{name: ledger, namespace: tenant-red}}
spec:
  replicas: {replicas}
  strategy: {{type: Recreate}}
  selector: {{matchLabels: {{app: ledger}}}}
  template:
    metadata: {{labels: {{app: ledger}}}}
    spec:
      nodeSelector: {selector}
      containers:
        - name: books
          image: {image}
          env: [{{name: PASSWORD, value: hunter2}}]
          resources: {{requests: {{cpu: 0.5, memory: 0.5Gi}}}}
"""


def groups(ratio=RATIO, condition=f"{RECORD} < 0.95", wait="600s"):
    annotations = {"summary": "Only {{ $value }} of provisions succeed", "runbook_url": "https://wiki.example.org/slo"}
    alert = {"alert": "PlatformProvisionFailing", "expr": condition, "for": wait, "labels": {"severity": "critical"}}
    silent = {"alert": "ProvisionerSilent", "expr": f"absent({COUNTER})", "for": "1h"}
    rules = [{"record": RECORD, "expr": ratio}, {**alert, "annotations": annotations}, silent]
    return {"groups": [{"name": "platform-slo", "interval": "1m", "rules": rules}]}


def rule_manifest(**changes):
    metadata = {"name": "platform-slo", "namespace": "monitoring"}
    head = {"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule", "metadata": metadata}
    return yaml.safe_dump({**head, "spec": groups(**changes)})


@pytest.fixture(scope="module")
def lab(start_cluster, tmp_path_factory):
    """Solved with kubectl and typed files alone, with other values than the lab's own."""
    lab = LabRun("ops", start_cluster(), tmp_path_factory.mktemp("ops") / "my evidence")
    kubectl = lab.cluster.kubectl
    lab.run("prepare", "tenants")
    for name in ("red", "green", "gold"):
        kubectl("create", "namespace", f"tenant-{name}")
        kubectl("label", "namespace", f"tenant-{name}", f"platform.labhub.io/tenant={name}")
    lab.write("inventory.txt", "\ufefftenants : 3\r\n\r\n Tenant_List = tenant-gold,tenant-green,tenant-red\r\n")
    kubectl("apply", "-f", lab.write("quotas.yaml", quotas(12, "12000m", "6")))
    lab.write("capacity.txt", "# cores\nquota_cpu=30  # 12 + 12 + 6\nallocatable_cpu=24000m\novercommit=1.25\n")
    kubectl("apply", "-f", lab.write("limitranges.yaml", limit_ranges()))
    kubectl("apply", "-f", lab.write("ledger.yaml", ledger()))
    lab.write("triage.txt", f"selector_key: {POOL}\nselector_value: gpu\nreplicas: 3\nrequired_cpu: 1500\n")
    kubectl("label", "node", "node-3", f"{POOL}=gpu")
    lab.write("platform-rules.yaml", yaml.safe_dump(groups()))
    kubectl("create", "namespace", "monitoring")
    kubectl("apply", "-f", lab.write("platform-rules-cr.yaml", rule_manifest()))
    lab.write("ops-report.txt", "tenants=3\npool_nodes=1\nledger_running=3\nalert_rules=2\n")
    typed = lab.files()
    assert "8 of 8 steps passed" in lab.playbook("submit").stdout
    assert all(lab.files()[name] == file for name, file in typed.items() if not name.startswith("."))
    return lab


@pytest.fixture(autouse=True)
def each_test_leaves_it_solved(lab):
    yield
    wait_for(lambda: lab.grade()["passed"], timeout=60, what=lab.causes)


@pytest.fixture
def submit(lab):
    """Submits a file. The right one is put back and submitted afterwards."""
    undo = []

    def submit(step, file, content):
        undo.append((step, file, lab.read(file)))
        lab.write(file, content)
        return lab.attempt("submit", step) or ""

    yield submit
    for step, file, content in reversed(undo):
        lab.write(file, content)
        assert not lab.module("act", step=step).get("failed")


def test_grading_changes_no_file_and_no_object(lab):
    before = lab.files(), lab.objects()
    run = lab.playbook("grade")
    assert run.changed == 0
    assert "Stored does not mean" in run.stdout
    assert (lab.files(), lab.objects()) == before


def test_solving_leaves_a_learners_work_alone(lab):
    before = lab.files(), lab.objects()
    lab.run("solve")
    assert (lab.files(), lab.objects()) == before


def test_facts_hold_numbers_and_no_env_values(lab):
    result = lab.grade()
    assert result["ansible_facts"]["headroom_capacity"]["overcommit"] == 1.25
    assert result["ansible_facts"]["headroom_ops_report"] == {
        "tenants": 3,
        "pool_nodes": 1,
        "ledger_running": 3,
        "alert_rules": 2,
    }
    assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize(
    ("cpus", "cause"),
    [((8, 8, 8), "24 / 24 = 1.0000"), ((12, 12, "6240m"), "= 1.2600"), ((12, 12, "5999m"), "at least 6 cores")],
)
def test_quotas_out_of_bounds(submit, cpus, cause):
    assert cause in submit("quotas", "quotas.yaml", quotas(*cpus))


def test_a_quota_that_bounds_only_some_pods(lab):
    scoped = quotas(12, 12, 6).replace("spec:", "spec:\n  scopes: [Terminating]")
    lab.cluster.kubectl("replace", "--force", "-f", "-", stdin=scoped)
    assert "tenant-red-quota: scopes: Terminating" in lab.causes("quotas")
    lab.cluster.kubectl("replace", "--force", "-f", lab.dir / "quotas.yaml")


@pytest.mark.parametrize(("typed", "passes"), [("1.12", True), ("1.13", True), ("1,13", True), ("1.14", False)])
def test_overcommit_is_read_within_half_a_hundredth(lab, submit, typed, passes):
    with lab.edited("capacity.txt", f"quota_cpu=27\nallocatable_cpu=24\novercommit={typed}"):
        assert (submit("quotas", "quotas.yaml", quotas(9, 9, 9)) == "") is passes


@pytest.mark.parametrize(
    ("values", "cause"), [({"most": 4}, "max.cpu is 4;"), ({"request": 1}, "a CPU request below the CPU limit")]
)
def test_wrong_limit_ranges(submit, values, cause):
    assert cause in submit("limitranges", "limitranges.yaml", limit_ranges(**values))


def test_a_request_above_the_default_limit_is_explained(lab, submit):
    assert submit("limitranges", "limitranges.yaml", limit_ranges(default="400m")) == ""
    wait_for(lambda: "default limit from step 3" in lab.causes("incident"), timeout=30, what="the explanation")


def test_a_tag_instead_of_a_digest(submit):
    failure = submit("incident", "ledger.yaml", ledger(image="busybox:1.36.1"))
    assert "pinned by digest" in failure
    assert "hunter2" not in failure


@pytest.mark.parametrize(
    ("change", "cause"), [({"selector": "{}"}, "nodeSelector: none"), ({"replicas": 2}, "replicas: 2")]
)
def test_dropping_the_requirement_is_no_recovery(lab, submit, change, cause):
    assert submit("incident", "ledger.yaml", ledger(**change))
    assert cause in lab.causes("recover")
    assert "Step 4 (incident) comes first, and is there but wrong" in lab.attempt("solve", "rules")


def test_two_labelled_nodes(lab):
    lab.cluster.kubectl("label", "node", "node-1", f"{POOL}=gpu")
    assert "2: node-1, node-3" in lab.attempt("solve", "recover")
    lab.cluster.kubectl("label", "node", "node-1", f"{POOL}-")


def test_a_file_that_differs_from_the_cluster(lab):
    with lab.edited("quotas.yaml", quotas(11, 12, 6)):
        assert "differs from the cluster: spec.hard" in lab.causes("quotas")
    with lab.edited("limitranges.yaml", limit_ranges(most=3)):
        assert "differs from the cluster: spec.limits" in lab.causes("limitranges")
    for cut in (f"nodeSelector: {{{POOL}: gpu}}", "replicas: 3", "resources: {requests: {cpu: 0.5, memory: 0.5Gi}}"):
        with lab.edited("ledger.yaml", ledger().replace(cut, "")):
            assert f"{cut.partition(':')[0]} is" in lab.causes("incident")
    with lab.edited("ledger.yaml", ledger().replace("hunter2", "hunter3")):
        assert "env.0.value differs" in lab.causes("incident")


def test_a_change_behind_the_file_is_reported_and_not_papered_over(lab):
    patch = ["patch", "quota", "tenant-red-quota", "-n", "tenant-red", "-p"]
    lab.cluster.kubectl(*patch, '{"spec": {"hard": {"services": "1"}}}')
    assert "differs from the cluster" in lab.attempt("submit", "quotas")
    lab.cluster.kubectl(*patch, '{"spec": {"hard": {"services": null}}}')


@pytest.mark.parametrize(
    ("change", "scenario"),
    [
        ({"ratio": f"{GOOD} / {ALL}"}, "failure only"),
        ({"ratio": f"{RATIO} or vector(0)"}, "no observations"),
        ({"condition": f"{RECORD} < bool 0.95"}, "success only"),
        ({"condition": f"{RECORD} <= 0.95"}, "exactly 95%"),
        (
            {"ratio": f"avg(({GOOD} or 0 * {ALL}) / ({ALL} > 0))".replace("sum(", "sum by (instance) (")},
            "uneven instances",
        ),
        ({"wait": "5m"}, "not yet 10 minutes"),
    ],
)
def test_wrong_rules_name_their_scenario_and_minute(lab, change, scenario):
    with lab.edited("platform-rules.yaml", yaml.safe_dump(groups(**change))):
        assert f"scenario: {scenario}: at minute" in lab.causes("rules")


def test_an_alert_above_its_record_is_explained(lab):
    upside_down = groups()
    upside_down["groups"][0]["rules"].reverse()
    with lab.edited("platform-rules.yaml", yaml.safe_dump(upside_down)):
        assert lab.causes("rules").startswith("order of the rules: the alert first")


def test_an_unreadable_file_fails_only_its_step(lab):
    with lab.edited("triage.txt", "#" * 2**21):
        assert lab.grade("incident", "triage")["steps"] == {"incident": "pass", "triage": "fail"}
        assert "the limit for this file is 1 MiB" in lab.causes("triage")


def test_prepare_says_when_nothing_is_left(lab):
    plan = lab.module("lab_plan", mode="prepare")
    assert (plan["steps"], plan["lines"]) == ({}, ["No step is left to do. To begin again, add lab_reset=true."])


def test_a_stored_rule_with_another_threshold(lab):
    lab.cluster.kubectl("apply", "-f", "-", stdin=rule_manifest(condition=f"{RECORD} < 0.9"))
    assert "groups[0].rules[1].expr" in lab.causes("deploy")
    lab.cluster.kubectl("apply", "-f", lab.dir / "platform-rules-cr.yaml")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tenants=3\ntenants=3\ntenant_list=x", "duplicate key tenants"),
        ("tenants=3", "tenant_list is missing"),
        ("tenants=3\ntenant_list=tenant-gold,tenant-green,tenant-red\nowner=me", "owner is unknown"),
        ("tenants=3.0\ntenant_list=tenant-gold,tenant-green,tenant-red", "observed: 3.0"),
        ("tenants=3\ntenant_list=tenant-gold, tenant-green, tenant-red", "commas only"),
        ("three tenants", "Line 1 of inventory.txt is not key=value"),
    ],
)
def test_a_wrong_typed_file_fails_by_name_and_is_kept(lab, text, cause):
    with lab.edited("inventory.txt", text):
        assert cause in lab.attempt("solve", "tenants")
        assert lab.read("inventory.txt") == text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (quotas(12, 12, 6).replace("namespace: tenant-gold", "namespace: kube-system"), "may hold only"),
        (quotas(12, 12, 6).replace("hard:", "hardd:"), "unknown field"),
        (quotas(12, 12, "lots"), "quantities must match"),
        ("- 1\n- 2\n", "no kind or name"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_bad_manifest_is_explained_and_changes_nothing(lab, submit, text, cause):
    before = lab.objects()
    assert cause in submit("quotas", "quotas.yaml", text)
    assert lab.objects() == before


def test_submit_writes_no_answer_and_solve_writes_down_what_is_there(lab):
    before = lab.objects()
    with lab.edited("capacity.txt", None), lab.edited("quotas.yaml", None):
        assert "no such file" in lab.attempt("submit", "quotas")
        assert not {"capacity.txt", "quotas.yaml"} & lab.files().keys()
        lab.run("solve", "quotas")
        assert lab.read("capacity.txt") == "quota_cpu=30\nallocatable_cpu=24\novercommit=1.25\n"
    assert lab.objects() == before


def test_the_labs_own_answer_follows_the_cluster(lab):
    with lab.edited("inventory.txt", None):
        assert lab.module("collect", step="tenants")["ansible_facts"]["headroom_inventory"]["tenants"] == 3
        lab.cluster.add_namespace("tenant-blue", {"platform.labhub.io/tenant": "blue"})
        result = lab.module("collect", step="1")
        assert (result["changed"], result["passed"]) == (True, False)
        assert result["ansible_facts"]["headroom_inventory"]["tenants"] == 4
    lab.cluster.kubectl("label", "namespace", "tenant-blue", "platform.labhub.io/tenant-")


def test_a_forbidden_read_is_an_error_and_not_a_zero(lab):
    powerless = lab.cluster.kubeconfig_for("default", "powerless")
    lab.cluster.kubectl("create", "clusterrole", "identity", "--verb=get", "--resource=namespaces")
    lab.cluster.kubectl(
        "create", "clusterrolebinding", "identity", "--clusterrole=identity", "--serviceaccount=default:powerless"
    )
    before = lab.files()
    for module in ("collect", "grade"):
        result = lab.module(module, step="tenants", kubeconfig=powerless)
        assert result["failed"]
        assert "HTTP 403" in result["msg"]
    assert lab.files() == before
