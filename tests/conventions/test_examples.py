"""Every module's EXAMPLES run as they stand, and return what RETURN documents."""

import importlib
import json
import os
from pathlib import Path

import yaml
from support.running import ROOT

NAMES = sorted(path.stem for path in (ROOT / "plugins" / "modules").glob("[a-z]*.py"))
ANSIBLES_OWN = {"changed", "failed", "failed_when_result", "diff", "warnings", "ansible_facts", "invocation"}
ADDED_TO_A_PATH = {"gid", "group", "mode", "owner", "secontext", "size", "state", "uid"}


def documented(name, part):
    return yaml.safe_load(
        getattr(importlib.import_module(f"ansible_collections.headroom.k8s.plugins.modules.{name}"), part)
    )


def with_results_saved(name):
    """Examples that need a Prometheus with a particular history are left out."""
    for task in documented(name, "EXAMPLES"):
        if "prometheus_url" not in json.dumps(task):
            variable = task.setdefault("register", "example")
            yield task
            if f"headroom.k8s.{name}" in task:
                yield {"ansible.builtin.set_fact": {"seen": f"{{{{ seen + [['{name}', {variable} | list]] }}}}"}}


def test_examples_run_and_results_match(start_cluster, run_playbook, tmp_path):
    cluster = start_cluster([{"count": 3, "labels": {"topology.kubernetes.io/zone": "a"}}])
    cluster.add_namespace("tenant-red")
    cluster.kubectl("create", "deployment", "ledger", "--image=ledger:1", "--namespace=tenant-red")
    selector = {"spec": {"template": {"spec": {"nodeSelector": {"pool": "gpu"}}}}}
    cluster.kubectl("patch", "deployment/ledger", "--namespace=tenant-red", "--patch", json.dumps(selector))
    (tmp_path / "usage.csv").write_text(
        "timestamp,namespace,workload,container,cpu_cores,memory_bytes\n1772323200,red,web,app,0.5,100000000\n"
    )
    environment = {
        "HOME": tmp_path,
        "KUBECONFIG": cluster.kubeconfig,
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"),
    }
    for lab, tags in (("ops", "all"), ("resources", "unschedulable")):
        run_playbook(f"lab_{lab}", "--tags", tags, cwd=tmp_path, env=environment)
    tasks = [task for name in NAMES for task in with_results_saved(name)]
    tasks.append({"ansible.builtin.copy": {"dest": "seen.json", "content": "{{ seen | to_json }}"}})
    play = {"hosts": "localhost", "gather_facts": False, "vars": {"seen": []}, "tasks": tasks}
    (tmp_path / "examples.yml").write_text(yaml.dump([play], sort_keys=False))
    run_playbook(tmp_path / "examples.yml", cwd=tmp_path, env=environment)

    seen = json.loads((tmp_path / "seen.json").read_text())
    assert {name for name, _ in seen} == set(NAMES)
    mismatches = {}
    for name, keys in seen:
        returns = documented(name, "RETURN")
        promised = {key for key, entry in returns.items() if entry["returned"] in ("always", "success")}
        if wrong := (set(keys) - ANSIBLES_OWN - ADDED_TO_A_PATH - returns.keys()) | (promised - set(keys)):
            mismatches[name] = wrong
    assert not mismatches
