"""The protocol around the steps: tags, mismatches, removal, instructors."""

import shlex
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.prometheus_rules import rule_manifest
from ansible_collections.headroom.k8s.plugins.module_utils._labs.ops import incident
from ansible_collections.headroom.k8s.plugins.module_utils._labs.prompts import playbook_command
from support.labs import LabRun
from support.running import ROOT, run_module, run_playbook

POOL = "platform.labhub.io/pool"


@pytest.fixture(scope="module")
def cluster(start_cluster):
    """A user's own small cluster, which has a namespace `monitoring` already."""
    cluster = start_cluster([{"count": 2, "cpu": "2"}])
    cluster.add_namespace("monitoring")
    return cluster


def test_triage_from_nothing_and_after_recovery(tmp_path, monkeypatch):
    decoy = {"K8S_AUTH_HOST": "https://127.0.0.1:1", "K8S_AUTH_API_KEY": "x", "K8S_AUTH_CONTEXT": "production"}

    def ops(*args, check=True, **variables):
        return run_playbook(ROOT / "lab-ops.yml", *args, cwd=tmp_path, env=decoy, check=check, extra_vars=variables)

    def phases():
        pods = run_module("capture", {"lab": "ops", "lab_dir": evidence, "observe": True})["state"]["pods"]
        return [pod["phase"] for pod in pods]

    evidence = tmp_path / "evidence" / "ops"
    ops("--tags", "triage")
    triage = (evidence / "triage.txt").read_text()
    assert triage == f"selector_key={POOL}\nselector_value=gpu\nreplicas=3\nrequired_cpu=1500m\n"
    assert phases() == ["Pending"] * 3
    (evidence / "triage.txt").unlink()
    monkeypatch.setattr(incident, "count_triage", lambda _: pytest.fail("Pending pods must give a triage finding."))
    assert run_module("collect", {"lab": "ops", "step": "triage", "lab_dir": evidence})["passed"]
    ops("--tags", "step6")
    again = ops("--tags", "triage")
    assert (again.changed, again.stdout.count("ok: [localhost]")) == (0, 4), "plan, collect, grade and show"
    assert phases() == ["Running"] * 3

    run_playbook("sandbox", extra_vars={"sandbox_state": "stopped", "sandbox_all": True})
    down = ops(check=False, lab_mode="grade")
    assert down.returncode != 0
    assert "Cannot reach the API server" in down.output
    assert (evidence / "triage.txt").read_text() == triage


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tags": ["triagee"]}, "no step 'triagee'. Its steps are tenants (step1), quotas (step2)"),
        ({"image": "busybox:1.36"}, "pinned by digest"),
        ({"mode": "grade"}, "nothing to grade"),
        ({"mode": "grade", "reset": True}, "changes nothing"),
    ],
)
def test_a_refused_run_starts_and_creates_nothing(tmp_path, monkeypatch, options, cause):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    assert cause in run_module("lab_plan", {"lab": "ops", "lab_dir": tmp_path / "ops", **options})["msg"]
    assert list(tmp_path.iterdir()) == []


def test_the_next_command_runs_without_an_activated_environment(monkeypatch):
    ours = Path(sys.executable).with_name("ansible-playbook")
    for path, program in [(ours.parent, ours.name), ("", str(ours))]:
        monkeypatch.setenv("PATH", str(path))
        assert shlex.split(playbook_command("lab_ops", {"lab_mode": "submit"}))[0] == program


def test_a_reset_names_what_no_submit_recorded(cluster, tmp_path):
    lab = LabRun("ops", cluster, tmp_path / "ops")
    lab.run("prepare", "tenants")
    cluster.kubectl("label", "node", "node-1", f"{POOL}=gpu")
    lines = lab.module("lab_plan", mode="prepare", reset=True)["lines"]
    cluster.kubectl("label", "node", "node-1", f"{POOL}-")
    assert f"No submit recorded these, so they stay until you remove them: the label {POOL} on nodes/node-1." in lines
    lab.module("lab_plan", state="absent")


def test_a_module_never_uses_ambient_credentials(cluster, tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(cluster.kubeconfig))
    result = run_module("collect", {"lab": "ops", "step": "tenants", "lab_dir": tmp_path})
    assert "never uses ambient credentials" in result["msg"]


@pytest.mark.parametrize("mode", ["solve", "prepare", "submit", "grade", "observe"])
def test_a_mismatch_stops_every_mode(cluster, tmp_path, monkeypatch, mode):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    lab = LabRun("ops", cluster, tmp_path / "ops")
    lab.run("prepare", "tenants")
    before = lab.files()
    assert "another cluster" in lab.attempt(mode, kubeconfig=None)
    assert "belongs to the ops lab" in LabRun("capacity", cluster, lab.dir).attempt(mode)
    assert lab.files() == before
    assert not (tmp_path / "state").exists()


def test_absent_removes_what_the_lab_made_and_only_that(cluster, tmp_path):
    lab = LabRun("ops", cluster, tmp_path)
    assert "8 of 8 steps passed" in lab.playbook().stdout
    assert lab.read("capacity.txt").splitlines()[:2] == ["quota_cpu=4.5", "allocatable_cpu=4"]
    cluster.kubectl("create", "secret", "generic", "mine", "-n", "tenant-gold")
    assert "tenant-gold stays: it holds secrets/mine" in lab.playbook(lab_state="absent").stdout
    names = {item["metadata"]["name"] for item in cluster.get("namespaces")["items"]}
    assert names & {"monitoring", "tenant-red", "tenant-green", "tenant-gold"} == {"monitoring", "tenant-gold"}
    for left in (["quota", "-A"], ["nodes", "-l", POOL], ["prometheusrules.monitoring.coreos.com", "-A"]):
        assert cluster.kubectl("get", *left, "-oname", check=False).stdout == ""
    assert lab.module("lab_plan", state="absent")["changed"] is False
    assert lab.read("triage.txt")


def test_solving_never_replaces_what_was_there_first(cluster, tmp_path):
    LabRun("ops", cluster, tmp_path / "first").run("prepare", "tenants")
    cluster.apply(rule_manifest("platform-slo", "monitoring", [{"name": "theirs"}]))
    lab = LabRun("ops", cluster, tmp_path / "second")
    lab.run("prepare", "tenants")
    lab.module("act", step="rules", solve=True)
    assert "was there before the lab" in lab.module("act", step="deploy", solve=True)["msg"]
    assert cluster.get("prometheusrule/platform-slo", "-n", "monitoring")["spec"] == {"groups": [{"name": "theirs"}]}
    assert "skipped by its tag" in lab.attempt("solve", skip_tags=["quotas"])


def test_a_class_is_graded_in_one_run(cluster, start_cluster, tmp_path):
    first, second = LabRun("resources", cluster, tmp_path / "a"), LabRun("resources", start_cluster(1), tmp_path / "b")
    first.run("solve", "unschedulable")
    second.run("solve", "unschedulable")
    for file in ("unschedulable.json", "unschedulable-origin.json"):
        shutil.copy(first.dir / file, second.dir)
    lines = [f"{lab.dir.name} lab_dir={lab.dir} lab_kubeconfig={lab.cluster.kubeconfig}" for lab in (first, second)]
    (tmp_path / "class.ini").write_text("\n".join(lines))
    variables = {"lab_mode": "grade", "lab_junit": "reports/junit.xml"}
    arguments = ("-i", "class.ini", "--tags", "step1,step2")
    run = run_playbook("lab_resources", *arguments, cwd=tmp_path, extra_vars=variables, check=False)
    assert run.returncode != 0
    assert "a: 2 of 2 steps passed" in run.stdout
    assert "b: 1 of 2 steps passed" in run.stdout
    reports = [ElementTree.parse(tmp_path / "reports" / name / "junit.xml") for name in "ab"]
    assert [report.getroot().get("failures") for report in reports] == ["0", "1"]
    assert "from another cluster" in reports[1].find(".//failure").get("message")

    assert "outside lab_dir" in first.module("grade", junit=first.dir / "junit.xml")["msg"]
    assert "another cluster" in first.module("grade", kubeconfig=second.cluster.kubeconfig)["msg"]
    assert "not adopted" in LabRun("resources", cluster, tmp_path / "c").attempt("solve")


def test_the_modules_also_run_outside_the_controller(cluster, tmp_path):
    """A task with its own environment is packed and run as any module is."""
    task = {"headroom.k8s.grade": {"lab": "ops", "lab_dir": str(tmp_path), "kubeconfig": str(cluster.kubeconfig)}}
    task |= {"environment": {"LC_ALL": "C"}, "register": "result", "failed_when": "result.steps | length != 8"}
    playbook = LabRun("ops", cluster, tmp_path).write(
        "play.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": [task]}]
    )
    assert "AnsiballZ_grade" in run_playbook(playbook, "-vvvv", env={"ANSIBLE_PIPELINING": "false"}).stdout


def test_ledger_incident_with_other_names_and_numbers(cluster, tmp_path):
    role = {
        "role": "headroom.k8s.ledger_incident",
        "headroom_kubeconfig": str(cluster.kubeconfig),
        "ledger_incident_name": "billing",
        "ledger_incident_namespace": cluster.add_namespace(
            "drill", {"pod-security.kubernetes.io/enforce": "restricted"}
        ),
        "ledger_incident_replicas": 2,
        "ledger_incident_node_selector": {"example.org/fast": True},
        "ledger_incident_requests": {"cpu": 0.25},
    }
    playbook = LabRun("ops", cluster, tmp_path).write(
        "play.yml", [{"hosts": "localhost", "gather_facts": False, "roles": [role]}]
    )
    assert run_playbook(playbook, "--check", "--diff").changed == 1
    assert cluster.get("deployments", "-n", "drill")["items"] == []
    assert [run_playbook(playbook).changed for _ in range(2)] == [1, 0]
    pods = cluster.get("pods", "-n", "drill")["items"]
    assert [(pod["status"]["phase"], pod["spec"]["nodeSelector"]) for pod in pods] == [
        ("Pending", {"example.org/fast": "true"})
    ] * 2


def test_a_kubeconfigs_inline_files_are_not_left_in_the_temporary_folder(cluster, tmp_path):
    inline, scratch = tmp_path / "inline.yaml", tmp_path / "tmp"
    inline.write_text(cluster.kubectl("config", "view", "--raw", "--flatten"))
    assert "certificate-authority-data" in inline.read_text()
    scratch.mkdir()
    variables = {"lab_kubeconfig": inline, "lab_mode": "observe"}
    run_playbook("lab_resources", cwd=tmp_path, extra_vars=variables, env={"TMPDIR": scratch})
    assert list(scratch.iterdir()) == []
