"""The report: its files, its page in a real browser, a fleet, and the demo."""

import csv
import json
import sys
from decimal import Decimal

import pytest
from support.browser import chromium
from support.running import ROOT, run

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
    totals = json.loads((folder / "fleet.json").read_text())["totals"]
    assert (totals["nodes"], totals["cost"]) == (3, {"USD": 20})
    assert 'href="eu%252Fwest/report.html"' in (folder / "index.html").read_text()
    assert (folder / "eu%2Fwest/report.html").is_file()


def test_a_dump_without_pods_is_no_all_clear(run_module, tmp_path):
    summary = run_module("report", dump(tmp_path, node("a")))["summary"]
    assert (summary["findings"], summary["all_clear"]) == (None, False)


def test_the_playbook_takes_paths_from_where_it_was_started(run_playbook, small, tmp_path):
    (tmp_path / "calls.csv").write_text("tenant,activity\nred,3\nblue,1\n")
    variables = "snapshot=dump.json activity=calls.csv total_cost=100 spread_idle=true report_dir=mine"
    run_playbook("report", "-e", variables, cwd=tmp_path)
    costs = {row["tenant"]: Decimal(row["cost"]) for row in rows(tmp_path / "mine/cost.csv")}
    assert (round(costs["red"]), round(costs["blue"])) == (75, 25)
