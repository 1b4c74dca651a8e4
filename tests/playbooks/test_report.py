"""The report: its files, its page in a real browser, a fleet, and the demo."""

import csv
import json
import sys
from decimal import Decimal

import pytest
from support import scaling as make
from support.browser import chromium
from support.running import ROOT, run
from support.usage import Trace, write_usage

MARKUP = "<script>alert(1)</script>{{7*7}}"
TENANT = "platform.labhub.io/tenant"


def node(name):
    size = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    status = {"allocatable": size, "capacity": size, "conditions": [{"type": "Ready", "status": "True"}]}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}


def pod(name, tenant, cpu, node_name=None):
    spec = {"containers": [{"name": "app", "image": "app", "resources": {"requests": {"cpu": cpu, "memory": "1Gi"}}}]}
    running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "default", "labels": {TENANT: tenant}},
        "spec": {**spec, "nodeName": node_name} if node_name else spec,
        "status": running if node_name else {"phase": "Pending"},
    }


def dump(folder, *items):
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "default"}}
    (folder / "dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [namespace, *items]}))
    return {"snapshot": folder / "dump.json", "report_dir": folder / "out"}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def small(tmp_path):
    return dump(
        tmp_path, node("a"), pod("one", MARKUP, "3", "a"), pod("two", "=1+1", "500m", "a"), pod("big", "red", "9")
    )


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    run([sys.executable, ROOT / "tools/demo.py"], cwd=folder)
    return folder / "demo"


def test_the_files_agree_with_the_cluster_and_name_what_is_left_out(run_module, small):
    result = run_module("report", small | {"total_cost": 100})
    report = json.loads((small["report_dir"] / "report.json").read_text())
    assert result["summary"]["requested"]["cpu_m"] == 3500
    assert result["summary"]["used"] is None
    assert {"Use", "Right-sizing"} <= set(report["left_out"])
    assert report["rightsizing"] is None
    assert [(one["tenant"], one["urgency"]) for one in report["actions"]] == [("red", "down")]
    assert {tenant: held["cpu_m"] for tenant, held in report["nodes"][0]["tenants"].items()} == {
        MARKUP: 3000,
        "=1+1": 500,
    }
    assert sum(Decimal(row["cost"]) for row in rows(small["report_dir"] / "cost.csv")) == 100
    tenants = {row["tenant"]: row for row in rows(small["report_dir"] / "tenants.csv")}
    assert (tenants["'=1+1"]["requested_cpu_m"], tenants["'=1+1"]["used_cpu_m"]) == ("500", "")


def test_check_mode_writes_nothing_and_only_our_outdated_tables_go(run_module, small):
    folder = small["report_dir"]
    assert run_module("report", small, check_mode=True)["changed"]
    assert not folder.exists()
    run_module("report", small | {"total_cost": 100})
    (folder / "rightsizing.csv").write_text("my own notes")
    run_module("report", small)
    assert not (folder / "cost.csv").exists()
    assert (folder / "rightsizing.csv").read_text() == "my own notes"


def test_a_dump_without_nodes_has_no_capacity_rather_than_none_to_spare(run_module, tmp_path):
    summary = run_module("report", dump(tmp_path, pod("one", "red", "1", "a")))["summary"]
    assert summary["allocatable"] is None
    assert {"Capacity", "Nodes", "Placement"} <= set(summary["left_out"])


def test_a_wrong_option_fails_and_writes_nothing(run_module, small):
    assert "total_cost" in run_module("report", small | {"total_cost": -1})["msg"]
    assert not small["report_dir"].exists()


def test_markup_stays_text_in_the_browser(run_module, small, browser):
    run_module("report", small | {"title": MARKUP, "total_cost": 1})
    browser.open(small["report_dir"] / "report.html")
    assert browser.evaluate("document.scripts.length") == 0
    for part in ("h1", "#capacity", "#nodes", "#cost"):
        assert MARKUP in browser.evaluate(f"document.querySelector('{part}').innerText")


def test_the_page_does_not_grow_with_the_nodes(run_module, tmp_path):
    options = dump(tmp_path, pod("one", "red", "1", "n-999"), *(node(f"n-{number}") for number in range(1000)))
    run_module("report", options)
    page = (options["report_dir"] / "report.html").read_text()
    assert "900 more are in nodes.csv" in page
    assert "n-999" in page
    assert len(rows(options["report_dir"] / "nodes.csv")) == 1000


def test_the_demo_has_every_section_and_its_staged_troubles(demo):
    report = json.loads((demo / "report.json").read_text())
    assert (report["simulated"], report["left_out"]) == (True, {})
    causes = {one["tenant"]: one["cause"] for one in report["triage"]["findings"]}
    assert causes == {"ml": "node_selector", "media": "quota_exceeded", "search": "oom_killed"}
    actions = {(one["tenant"], one["section"], one["urgency"]) for one in report["actions"]}
    assert {("analytics", "rightsizing", "saving"), ("portal", "rightsizing", "at_risk")} <= actions
    assert ("checkout", "autoscaling", "at_risk") in actions


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_the_screen_and_asks_for_nothing(demo, browser, width):
    browser.open(demo / "report.html", width)
    browser.evaluate("document.querySelectorAll('details').forEach(more => more.open = true)")
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert browser.evaluate("document.body.innerText").startswith("Simulated.")
    assert browser.evaluate("document.querySelector('section').id") == "actions"
    assert browser.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert browser.evaluate("document.querySelector('#nodes .bar i').offsetWidth") > 0
    assert [one["request"]["url"] for one in browser.seen("Network.requestWillBeSent")] == [
        (demo / "report.html").as_uri()
    ]
    assert browser.seen("Log.entryAdded") == []


def test_a_fleet_of_three_with_one_cluster_down(start_cluster, run_playbook, tmp_path):
    clusters = {"down": start_cluster(1), "eu/west": start_cluster(2), "us": start_cluster(1)}
    clusters["down"].stop()
    hosts = {name: {"kubeconfig": str(cluster.kubeconfig), "total_cost": 10} for name, cluster in clusters.items()}
    (tmp_path / "fleet.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    run_playbook("report", "-i", "fleet.json", cwd=tmp_path)
    folder = tmp_path / "report"
    statuses = {row["cluster"]: (row["status"], row["nodes"]) for row in rows(folder / "fleet.csv")}
    assert statuses == {"down": ("unreachable", ""), "eu/west": ("ok", "2"), "us": ("ok", "1")}
    assert "unbounded_tenants" in rows(folder / "fleet.csv")[0]
    totals = json.loads((folder / "fleet.json").read_text())["totals"]
    assert (totals["nodes"], totals["cost"]) == (3, {"USD": 20})
    assert 'href="eu%252Fwest/report.html"' in (folder / "index.html").read_text()
    assert (folder / "eu%2Fwest/report.html").is_file()
    assert "Cannot reach the API server" in rows(folder / "fleet.csv")[0]["error"]

    run_playbook(
        "report", "-e", "snapshot=report/us/snapshot.json total_cost=10 title=us report_dir=again", cwd=tmp_path
    )
    assert (tmp_path / "again/report.json").read_text() == (folder / "us/report.json").read_text()
    run_playbook("report", "--check", "-e", f"kubeconfig={clusters['us'].kubeconfig} report_dir=checked", cwd=tmp_path)
    assert not (tmp_path / "checked").exists()


def test_a_dump_without_pods_is_no_all_clear(run_module, tmp_path):
    summary = run_module("report", dump(tmp_path, node("a")))["summary"]
    assert (summary["findings"], summary["all_clear"]) == (None, False)


def test_the_playbook_takes_paths_from_where_it_was_started(run_playbook, small, tmp_path):
    (tmp_path / "calls.csv").write_text("tenant,activity\nred,3\nblue,1\n")
    variables = "snapshot=dump.json activity=calls.csv total_cost=100 spread_idle=true report_dir=mine"
    run_playbook("report", "-e", variables, cwd=tmp_path)
    costs = {row["tenant"]: Decimal(row["cost"]) for row in rows(tmp_path / "mine/cost.csv")}
    assert (round(costs["red"]), round(costs["blue"])) == (75, 25)


def test_a_broken_autoscaler_is_an_action_and_an_unknown_reach_is_none(run_module, tmp_path):
    sidecar = [make.container(cpu="100m"), make.container("proxy")]
    web = make.running("web", {"a": 2}, kind="Deployment", containers=sidecar)
    other = make.running("other", {"a": 1}, kind="Deployment", namespace="batch", schedulerName="volcano")
    autoscalers = [make.hpa("web"), make.hpa("other", namespace="batch")]
    options = dump(tmp_path, node("a"), *web, *other, *autoscalers, make.quota({"pods": "6"}))
    run_module("report", options)
    steps = [row["step"] for row in rows(options["report_dir"] / "actions.csv") if row["section"] == "autoscaling"]
    assert [step.split(",")[0] for step in steps] == [
        "Give every container a request",
        "Raise the quota before the next peak.",
    ]


def test_a_dump_without_pods_has_promises_and_no_requests(run_module, tmp_path):
    pooled = [make.node(name, labels={"pool": name}) for name in "ab"]
    options = dump(tmp_path, *pooled, make.quota({"requests.cpu": "2"})) | {"pool_label": "pool"}
    result = run_module("report", options)
    assert (result["summary"]["promised"]["cpu_m"], result["summary"]["requested"]) == (2000, None)
    assert rows(options["report_dir"] / "tenants.csv")[0]["requested_cpu_m"] == ""
    page = (options["report_dir"] / "report.html").read_text()
    assert "2 promised" in page
    assert "0 requested" not in page
    assert "CPU requested" not in page
    fleet = run_module("fleet_report", {"reports": {"eu": result}, "report_dir": tmp_path})
    assert (fleet["totals"]["nodes"], fleet["totals"]["requested"]) == (2, None)


def test_a_node_without_conditions_is_not_called_unready(run_module, tmp_path):
    down = make.node("b", conditions=[{"type": "Ready", "status": "Unknown"}])
    options = dump(tmp_path, make.node("a"), down, pod("one", "red", "1", "a"))
    run_module("report", options)
    assert [row["state"] for row in rows(options["report_dir"] / "nodes.csv")] == ["Ready", "not Ready"]


def test_the_playbook_writes_the_patches_of_right_sizing(run_playbook, tmp_path):
    dump(tmp_path, node("a"), *make.running("web", {"a": 1}, kind="Deployment", cpu="2"))
    write_usage(tmp_path / "usage.csv", [Trace("default", "web")])
    run_playbook("report", "-e", "snapshot=dump.json usage=usage.csv patch_dir=patches", cwd=tmp_path)
    report = json.loads((tmp_path / "report/report.json").read_text())
    assert report["rightsizing"]["patches"] == [str(tmp_path / "patches/default_deployment_web.yaml")]
    assert "200m" in (tmp_path / "patches/default_deployment_web.yaml").read_text()
