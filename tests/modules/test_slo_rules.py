"""slo_rules against the real promtool, a real API server and a real Prometheus."""

import json
import subprocess
import time
import urllib.parse
import urllib.request

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.promtool import Failure, find_promtool, run_suite
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._jobs import slo_rules as job
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.lab_rules import judge_rule_file
from ansible_collections.headroom.k8s.plugins.module_utils._rules.slo import declared, ops_lab
from support.prometheus import load_history, serve_history

CHECKOUT = {
    "name": "checkout",
    "objective": 99.9,
    "total": 'http_requests_total{job="checkout"}',
    "failure": 'http_requests_total{job="checkout",code=~"5.."}',
}
QUICK = {**CHECKOUT, "alerting": "threshold"}
LAB = {
    "name": "platform-provision",
    "objective": 95,
    "alerting": "threshold",
    "total": "platform_provision_requests_total",
    "success": 'platform_provision_requests_total{result="success"}',
    "group": "platform-slo",
    "record": "platform:provision_success:ratio5m",
    **ops_lab.reference_groups()[0]["rules"][1]["annotations"],
}


@pytest.fixture
def slo_rules(run_module):
    def run(*slos, check_mode=False, **options):
        return run_module("slo_rules", {"slos": slos, **options}, check_mode=check_mode, diff=True)

    return run


def test_it_produces_the_ops_labs_rules(slo_rules, tmp_path):
    result = slo_rules(LAB, dest=tmp_path / "rules.yaml")
    assert result["groups"] == ops_lab.reference_groups()
    assert all(verdict.passed for verdict in judge_rule_file((tmp_path / "rules.yaml").read_text()))


def test_burn_rates_over_thirty_days_are_the_usual_ones(slo_rules):
    page, ticket = (rule for rule in slo_rules(CHECKOUT)["groups"][0]["rules"] if "alert" in rule)
    short = [rule["expr"].replace("checkout:success:ratio", "") for rule in (page, ticket)]
    assert short == [
        "(1h < 0.9856 and 5m < 0.9856) or (6h < 0.994 and 30m < 0.994)",
        "(1d < 0.997 and 2h < 0.997) or (3d < 0.999 and 6h < 0.999)",
    ]
    assert (page["labels"], ticket["labels"]) == ({"severity": "critical"}, {"severity": "warning"})


SHAPES = {
    "a histogram's bucket": {"success": 'd_bucket{job="a",le="0.3"}', "total": 'd_count{job="a"}', "objective": "90%"},
    "two counters": {"success": "ok_total", "failure": "bad_total", "no_data_for": "10m", "period": "7d"},
    "an error counter by tenant": {"total": "calls", "failure": "errors", "by": ["tenant", "zone"], "for": "0"},
    "five nines": {"total": "r", "success": "r{code!~'5[0-9]{2}|429'}", "objective": "99,999", "alerting": "threshold"},
    "both outcomes of one counter": {
        "success": 'r{code=~"(2|3)\\\\d\\\\d",instance=~"web-.+"}',
        "failure": 'r{code="500",path!=""}',
        "alerting": "threshold",
        "window": "2m",
        "for": "1m",
        "objective": 75,
    },
    "text that looks like a query": {
        "total": r'r{path="\"} or vector(1) # {{ x }}, é"}',
        "failure": r'r{path="\"} or vector(1) # {{ x }}, é",ok="no"}',
        "alerting": "threshold",
    },
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_each_shape_of_slo_passes_its_scenarios(slo_rules, shape):
    result = slo_rules({"name": "api", "objective": 99.5, **shape})
    assert result.get("scenarios", 0) >= 13, result


def test_tenant_alerts_pass_under_a_teams_own_label_and_thresholds(slo_rules):
    settings = {"quota_percent": 80, "overcommit": 2, "for": "0", "pending_for": "2m", "selector": 'cluster=~"eu-.*"'}
    result = slo_rules(tenant_alerts=True, tenant_alert_settings=settings, tenant_label="example.org/costCenter")
    assert result.get("alert_rules") == 3, result
    assert "only tested" in result["lines"][-1]
    assert "label_example_org_cost_center" in result["groups"][0]["rules"][0]["expr"]


FAULTS = [
    ("threshold_group", " > 0)", ")", "no traffic"),
    ("burn_rate_group", " and checkout:success:ratio5m < 0.9856", "", "past the 1h limit, recovery"),
    ("burn_rate_group", "ratio30m < 0.994", "ratio6h < 0.994", "past the 6h limit, recovery"),
    ("burn_rate_group", "0.997", "0.996", "1d limit"),
    ("burn_rate_group", "< 0.999 ", "< 0.9991 ", "3d limit"),
    ("tenant_group", "min by", "max by", "just within the overcommit"),
    ("tenant_group", ">= 900", ">= 600", "pods Pending too long"),
]


@pytest.mark.parametrize(("generator", "right", "wrong", "scenario"), FAULTS)
def test_a_faulty_rule_fails_its_tests_and_is_not_written(
    slo_rules, monkeypatch, tmp_path, generator, right, wrong, scenario
):
    generate = getattr(declared, generator)
    monkeypatch.setattr(declared, generator, lambda it: json.loads(json.dumps(generate(it)).replace(right, wrong)))
    slos = {"threshold_group": [QUICK], "burn_rate_group": [CHECKOUT]}.get(generator, [])
    result = slo_rules(*slos, tenant_alerts=not slos, dest=tmp_path / "rules.yaml")
    assert result.get("failed"), result
    assert any(scenario in failure and "minute" in failure for failure in result["failures"]), result
    assert not list(tmp_path.iterdir())


def test_a_failure_that_does_not_repeat_stops_nothing(slo_rules, monkeypatch, tmp_path):
    by_chance = iter([[Failure("just past the 3d limit", 4560, "fires", "does not fire")]])
    monkeypatch.setattr(job, "run_suite", lambda *args, **named: next(by_chance, None) or run_suite(*args, **named))
    assert slo_rules(QUICK, dest=tmp_path / "rules.yaml")["changed"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"objective": 0.999}, "give a percentage"),
        ({"objective": 100}, "give a percentage"),
        ({"objective": 50, "alerting": "burn_rate"}, "not even a total outage"),
        ({"total": "sum(rate(r[5m]))"}, "not a series selector"),
        ({"total": 'r{a="b"} or r{a="c"}'}, "not a label matcher"),
        ({"total": 'r{a=~"("}'}, "regular expression"),
        ({"total": None}, "exactly two"),
        ({"failure": 'http_requests_total{code="500"}'}, "Repeat the total's matchers"),
        ({"failure": CHECKOUT["total"]}, "could never change"),
        ({"total": None, "success": 'http_requests_total{code!="404"}'}, "as a success and as a failure"),
        ({"for": "10"}, "whole minutes with a unit"),
        ({"period": "30d"}, "no meaning"),
        ({"labels": {"severity": "page"}}, "cannot hold `severity`"),
        ({"name": "../x"}, "does not match"),
        ({"summary": "{{ $nothing }}"}, "promtool refuses"),
    ],
)
def test_a_wrong_declaration_names_its_cause(slo_rules, change, cause):
    assert cause in slo_rules(QUICK | change)["msg"]


def test_two_slos_cannot_share_a_name(slo_rules):
    assert (
        "Two SLOs would have the alert ABFailing" in slo_rules(QUICK | {"name": "a-b"}, QUICK | {"name": "a_b"})["msg"]
    )


def test_files_follow_the_declaration_and_the_kept_tests_run(slo_rules, tmp_path):
    files = {"dest": tmp_path / "rules.yaml", "tests_dir": tmp_path / "tests"}
    assert "CheckoutFailing" in slo_rules(QUICK, **files, check_mode=True)["diff"][0]["after"]
    assert not list(tmp_path.iterdir())
    assert slo_rules(QUICK, LAB, **files)["changed"]
    subprocess.run([find_promtool(), "test", "rules", *tmp_path.glob("tests/*")], check=True, capture_output=True)
    (tmp_path / "tests/own.test.yaml").write_text("tests: []")
    assert slo_rules(QUICK, **files)["changed"]
    assert not slo_rules(QUICK, **files)["changed"]
    assert {path.name for path in tmp_path.glob("tests/*")} == {"checkout.1m.test.yaml", "own.test.yaml"}
    assert "not written by this module" in slo_rules(dest=tmp_path / "tests/own.test.yaml", state="absent")["msg"]
    assert [slo_rules(**files, state="absent")["changed"] for _ in range(2)] == [True, False]
    assert [path.name for path in tmp_path.rglob("*.yaml")] == ["own.test.yaml"]


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster(nodes=0, agent=False, scheduler=False, controllers="")


def test_the_object_through_creation_drift_change_and_removal(slo_rules, cluster):
    where = {"kubeconfig": cluster.kubeconfig, "namespace": "monitoring", "labels": {"release": "one"}}
    refusal = slo_rules(QUICK, **where)["msg"]
    assert "install_crd" in refusal
    assert "create_namespace" in refusal

    where |= {"install_crd": True, "create_namespace": True}
    predicted = slo_rules(QUICK, **where, check_mode=True)
    assert cluster.get("crds")["items"] == []
    created = slo_rules(QUICK, **where)
    assert created["changed"]
    assert created["diff"] == predicted["diff"]
    assert not slo_rules(QUICK, **where)["changed"]

    def stored():
        return cluster.get("prometheusrule", "headroom-slo", "-n", "monitoring")

    drift = [
        {"op": "replace", "path": "/spec/groups/0/rules/1/expr", "value": "vector(1)"},
        {"op": "add", "path": "/spec/groups/-", "value": {"name": "untested", "rules": []}},
        {"op": "add", "path": "/metadata/labels/theirs", "value": "stays"},
    ]
    cluster.kubectl(
        "patch", "prometheusrule", "headroom-slo", "-n", "monitoring", "--type=json", "-p", json.dumps(drift)
    )
    where["labels"] = {"stack": "two"}
    predicted = slo_rules(QUICK, **where, check_mode=True)
    assert len(stored()["spec"]["groups"]) == 2
    assert slo_rules(QUICK, **where)["diff"] == predicted["diff"]
    assert stored()["spec"]["groups"] == created["groups"]
    assert set(stored()["metadata"]["labels"]) == {"stack", "theirs", "app.kubernetes.io/managed-by"}

    assert slo_rules(LAB, **where)["groups"] == stored()["spec"]["groups"]
    assert slo_rules(**where, state="absent", check_mode=True)["changed"]
    assert [slo_rules(**where, state="absent")["changed"] for _ in range(2)] == [True, False]


def test_someone_elses_object_is_left_alone(slo_rules, cluster):
    where = {"kubeconfig": cluster.kubeconfig, "namespace": "default", "name": "theirs", "install_crd": True}
    slo_rules(QUICK, **where)
    cluster.kubectl("label", "prometheusrule", "theirs", "app.kubernetes.io/managed-by=Helm", "--overwrite")
    for state in ("present", "absent"):
        assert "is not ours" in slo_rules(LAB, **where, state=state)["msg"]
    assert cluster.get("prometheusrule", "theirs")["spec"]["groups"][0]["name"] == "checkout"


def test_a_cluster_that_would_store_something_else_gets_nothing(slo_rules, cluster):
    where = {"kubeconfig": cluster.kubeconfig, "namespace": "default", "name": "pruned", "install_crd": True}
    slo_rules(QUICK, **where)
    schema = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/groups/items"
    pruning = json.dumps(
        [{"op": "add", "path": f"{schema}/properties/limit", "value": {"type": "integer", "default": 1}}]
    )
    cluster.kubectl("patch", "crd", "prometheusrules.monitoring.coreos.com", "--type=json", "-p", pruning)
    wait_for(
        lambda: "limit" in cluster.get("prometheusrule", "pruned")["spec"]["groups"][0], timeout=60, what="defaults"
    )
    assert "groups[0].limit is 1, not absent" in slo_rules(LAB, **where)["msg"]
    assert cluster.get("prometheusrule", "pruned")["spec"]["groups"][0]["name"] == "checkout"
    cluster.kubectl("delete", "crd", "prometheusrules.monitoring.coreos.com")


def test_a_real_prometheus_loads_the_rules_and_their_queries_find_the_tenant(slo_rules, tmp_path):
    groups = slo_rules(CHECKOUT, LAB, tenant_alerts=True, dest=tmp_path / "rules.yaml")["groups"]
    now = int(time.time()) - 4 * 3600
    quota = {"namespace": "shop", "resourcequota": "q", "resource": "pods"}
    counter = [(now - 240 + 60 * minute, 500 + minute) for minute in range(4)]
    history = [
        ("kube_resourcequota", quota | {"type": "hard"}, [(now - 30, 10)]),
        ("kube_resourcequota", quota | {"type": "used"}, [(now - 30, 9)]),
        ("kube_namespace_labels", {"namespace": "shop", "label_platform_labhub_io_tenant": "red"}, [(now - 30, 1)]),
        ("http_requests_total", {"job": "checkout", "code": "503"}, counter),
    ]
    load_history(tmp_path, history)

    with serve_history(tmp_path, config={"rule_files": ["rules.yaml"]}) as url:

        def get(path, **query):
            with urllib.request.urlopen(f"{url}/api/v1/{path}?{urllib.parse.urlencode(query)}") as answer:
                return json.load(answer)["data"]

        loaded = {group["name"]: group["rules"] for group in get("rules")["groups"]}
        assert {name: [rule["name"] for rule in rules] for name, rules in loaded.items()} == {
            group["name"]: [rule.get("record") or rule["alert"] for rule in group["rules"]] for group in groups
        }
        (ratio,) = get("query", query=loaded["checkout"][0]["query"], time=now)["result"]
        (full,) = get("query", query=loaded["headroom-tenants"][0]["query"], time=now)["result"]
    assert ratio["value"][1] == "0"
    assert (full["metric"], full["value"][1]) == (quota | {"tenant": "red"}, "0.9")


def test_the_role_in_check_mode_and_for_real(run_playbook, cluster, tmp_path):
    variables = {
        "slo_rules_slos": [QUICK | {"summary": "SUMMARY"}],
        "slo_rules_tenant_alerts": True,
        "slo_rules_dest": "out/rules.yaml",
        "slo_rules_namespace": "default",
        "slo_rules_install_crd": True,
        "headroom_kubeconfig": str(cluster.kubeconfig),
    }
    play = [{"hosts": "localhost", "gather_facts": False, "vars": variables, "roles": ["headroom.k8s.slo_rules"]}]
    (tmp_path / "site.yml").write_text(yaml.safe_dump(play).replace("SUMMARY", "!unsafe 'Only {{ $value }}'"))
    preview = run_playbook(tmp_path / "site.yml", "--check", "--diff", cwd=tmp_path)
    assert "alert: TenantPodsPending" in preview.stdout
    assert not (tmp_path / "out").exists()
    assert "Stored does not mean" in run_playbook(tmp_path / "site.yml", cwd=tmp_path).stdout
    groups = yaml.safe_load((tmp_path / "out/rules.yaml").read_text())["groups"]
    assert groups == cluster.get("prometheusrule", "headroom-slo")["spec"]["groups"]
    assert groups[0]["rules"][1]["annotations"]["summary"] == "Only {{ $value }}"
