"""One sandbox through its life, in a folder with an awkward name. Each test leaves it running."""

import os
import shutil
import signal
import socket
import ssl
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from http.client import HTTPSConnection
from pathlib import Path

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import control_plane, lifecycle
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.control_plane import ControlPlane
from support.cluster import Cluster
from support.running import run_module, run_playbook

# Far past the 107 bytes of a socket's path, with a space, a comma, a quote and a letter outside ASCII.
AWKWARD = Path("Zoë's labs, 2nd term", "x" * 120, "sand box")


def pids(folder):
    return {name: process.pid() for name, process in ControlPlane(folder).processes.items()}


def files(folder):
    kept = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != "logs")
    return {path: path.stat().st_mtime_ns for path in kept if "etcd" not in path.relative_to(folder).parts}


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def listening_addresses(pid):
    sockets = set()
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            sockets.add(str(descriptor.readlink()))
    rows = [line.split() for table in ("tcp", "tcp6") for line in Path("/proc/net", table).read_text().splitlines()]
    return [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


@pytest.fixture(scope="module")
def first_runs(tmp_path_factory):
    """Two playbooks start the same new sandbox at once, naming it by a relative path."""
    cwd = tmp_path_factory.mktemp("user")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: run_playbook("sandbox", cwd=cwd, extra_vars={"sandbox_dir": AWKWARD}), "ab"))
    yield cwd / AWKWARD, runs
    lifecycle.remove(cwd / AWKWARD)


@pytest.fixture
def cluster(first_runs):
    sandbox = lifecycle.start(first_runs[0])
    return Cluster(sandbox.dir, sandbox.kubectl)


def test_of_two_starts_at_once_one_starts_it_and_both_print_working_commands(first_runs):
    _, runs = first_runs
    assert sorted(run.changed for run in runs) == [0, 1]
    for run in runs:
        commands = [
            line for line in run.stdout.splitlines() if line.startswith(("export KUBECONFIG=", "alias kubectl="))
        ]
        script = "\n".join([*commands, "kubectl get nodes --output=name"])
        nodes = subprocess.run(["sh"], input=script, capture_output=True, text=True, check=True).stdout
        assert nodes.split() == ["node/node-1", "node/node-2", "node/node-3"]


def test_starting_again_changes_nothing(cluster):
    before = pids(cluster.dir), files(cluster.dir)
    for check_mode in (False, True):
        result = run_module("sandbox", {"dir": cluster.dir}, check_mode=check_mode)
        assert (result["changed"], result["running"], result["kubeconfig"]) == (False, True, str(cluster.kubeconfig))
    assert (pids(cluster.dir), files(cluster.dir)) == before


def test_a_warm_start_imports_no_heavy_library(cluster):
    program = (
        f"import sys, pathlib, {lifecycle.__name__} as it; it.start(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program, cluster.dir], capture_output=True, text=True, check=True)
    assert not {"kubernetes", "cryptography", "rattler", "yaml", "urllib3"} & set(loaded.stdout.split())


def test_only_the_api_server_and_the_metrics_api_listen_and_only_on_loopback(cluster):
    addresses = {name: listening_addresses(pid) for name, pid in pids(cluster.dir).items()}
    assert {name: found for name, found in addresses.items() if found} == {
        "kube-apiserver": ["0100007F"],
        "agent": ["0100007F"],
    }


def test_the_folder_with_etcds_socket_and_the_credentials_is_private(cluster):
    assert (cluster.dir / "etcd.sock:0").is_socket()
    private = [cluster.dir, cluster.kubeconfig, cluster.dir / "etcd", *(cluster.dir / "pki").iterdir()]
    assert [path for path in private if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_no_credential_is_on_a_command_line(cluster):
    tokens = [line.split(",")[0] for line in (cluster.dir / "pki/tokens.csv").read_text().splitlines()]
    command_lines = "".join(Path(f"/proc/{pid}/cmdline").read_text() for pid in pids(cluster.dir).values())
    assert not any(token in command_lines for token in tokens)


def test_callers_without_credentials_are_refused(cluster):
    def get(port, path):
        tls = ssl.create_default_context(cafile=cluster.dir / "pki/ca.crt")
        with closing(HTTPSConnection("127.0.0.1", port, context=tls, timeout=60)) as connection:
            connection.request("GET", path)
            return connection.getresponse().status

    assert get(cluster.port, "/api/v1/nodes") == 401
    metrics_port = cluster.get("apiservice", "v1beta1.metrics.k8s.io")["spec"]["service"]["port"]
    with pytest.raises((ssl.SSLError, ConnectionResetError, BrokenPipeError)):
        get(metrics_port, "/apis/metrics.k8s.io/v1beta1/nodes")
    powerless = cluster.kubeconfig_for("default", "powerless")
    assert "Forbidden" in cluster.kubectl("--kubeconfig", powerless, "top", "pods", check=False).stderr


def test_check_mode_neither_stops_nor_removes_nor_changes_nodes(cluster):
    before = pids(cluster.dir), files(cluster.dir)
    for arguments in ({"state": "stopped"}, {"state": "absent"}, {"nodes": [{"count": 1}]}):
        assert run_module("sandbox", {"dir": cluster.dir, **arguments}, check_mode=True)["changed"]
    assert run_module("sandbox", {"state": "stopped", "all": True}, check_mode=True)["stopped"] == [str(cluster.dir)]
    assert (pids(cluster.dir), files(cluster.dir)) == before
    assert len(cluster.get("nodes")["items"]) == 3


def test_a_default_namespace_stays_but_another_current_cluster_is_set_aside(cluster):
    original = cluster.kubeconfig.read_text()
    cluster.kubectl("config", "set-context", "--current", "--namespace=mine")
    assert not lifecycle.start(cluster.dir).changed

    cluster.kubectl("config", "set-cluster", "other", f"--server=https://127.0.0.1:{cluster.port}/other")
    cluster.kubectl("config", "set-context", "--current", "--cluster=other")
    assert lifecycle.start(cluster.dir).changed
    assert cluster.kubeconfig.read_text() == original
    (kept,) = cluster.dir.glob("kubeconfig.edited-*")
    assert "name: other" in kept.read_text()
    kept.unlink()


def test_nodes_follow_their_list_and_others_are_left_alone(cluster):
    cluster.add_node("by-hand")
    gpu = {"names": ["gpu"], "labels": {"fast": True}, "resources": {"example.org/gpu": 2}, "taints": [{"key": "gpu"}]}
    nodes = [{"cpu": "940m", "memory": "2Gi", "pods": 9, "system_cpu": "300m"}, gpu]
    assert run_module("sandbox", {"dir": cluster.dir, "nodes": nodes})["changed"]
    assert not run_module("sandbox", {"dir": cluster.dir, "nodes": nodes})["changed"]
    assert run_module("sandbox", {"dir": cluster.dir})["nodes"] == ["node-1", "gpu"]

    found = {node["metadata"]["name"]: node for node in cluster.get("nodes")["items"]}
    assert found.keys() == {"node-1", "gpu", "by-hand"}
    assert found["node-1"]["status"]["allocatable"].items() >= {"cpu": "940m", "memory": "2Gi", "pods": "9"}.items()
    assert found["gpu"]["status"]["allocatable"]["example.org/gpu"] == "2"
    assert found["gpu"]["metadata"]["labels"]["fast"] == "true"
    assert found["gpu"]["spec"]["taints"] == [{"key": "gpu", "effect": "NoSchedule"}]
    (system,) = cluster.get("pods", "-n", "kube-system")["items"]
    assert (system["spec"]["nodeName"], system["status"]["phase"]) == ("node-1", "Running")
    assert system["spec"]["containers"][0]["resources"]["requests"] == {"cpu": "300m"}

    refused = run_module("sandbox", {"dir": cluster.dir, "nodes": [{"names": ["a"]}, {"labels": {"no good": "x"}}]})
    assert "no good" in refused["msg"]
    run_module("sandbox", {"dir": cluster.dir, "nodes": nodes})
    assert {node["metadata"]["name"] for node in cluster.get("nodes")["items"]} == found.keys()


def test_after_a_kill_it_returns_with_its_objects_although_its_ports_are_taken(cluster, monkeypatch):
    cluster.kubectl("create", "deployment", "web", "--image=web")
    uid = cluster.get("deployment", "web")["metadata"]["uid"]
    old_port, killed = cluster.port, pids(cluster.dir).values()
    metrics_port = cluster.get("apiservice", "v1beta1.metrics.k8s.io")["spec"]["service"]["port"]
    for pid in killed:
        os.kill(pid, signal.SIGKILL)

    def take(port):
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", port))

    # The first choice also loses the race between finding a port free and binding it.
    choices, free_port = [old_port], control_plane._free_port
    monkeypatch.setattr(control_plane, "_free_port", lambda port: choices.pop() if choices else free_port(old_port))
    with ExitStack() as taken:
        for port in (old_port, metrics_port):
            taken.enter_context(wait_for(partial(take, port), timeout=60, what="the port to be free"))
        assert lifecycle.start(cluster.dir).changed

    assert cluster.port != old_port
    assert cluster.get("deployment", "web")["metadata"]["uid"] == uid
    cluster.kubectl("scale", "deployment", "web", "--replicas=2")
    cluster.kubectl("wait", "deployment/web", "--for=jsonpath={.status.readyReplicas}=2", "--timeout=120s")
    assert len(cluster.get("pods.metrics.k8s.io")["items"]) == 2


def test_it_recovers_on_the_same_port_when_one_process_dies(cluster):
    kubeconfig = cluster.kubeconfig.read_text()
    ControlPlane(cluster.dir).processes["kube-scheduler"].stop()
    assert lifecycle.start(cluster.dir).changed
    assert all(pids(cluster.dir).values())
    assert cluster.kubeconfig.read_text() == kubeconfig


def test_a_second_sandbox_runs_beside_it_and_ends_when_its_folder_is_deleted(cluster, start_cluster):
    other = start_cluster(nodes=0, scheduler=False, controllers="")
    assert other.get("nodes")["items"] == []
    doomed, ours = [pid for pid in pids(other.dir).values() if pid], pids(cluster.dir)
    assert len(doomed) == 3
    shutil.rmtree(other.dir, ignore_errors=True)
    wait_for(lambda: all(map(has_ended, doomed)), timeout=60, what="the orphans to end")
    shutil.rmtree(other.dir, ignore_errors=True)
    assert pids(cluster.dir) == ours
    assert cluster.get("nodes")["items"]


def test_stopping_all_ends_only_its_own_processes_and_absent_keeps_the_users_files(cluster):
    running = pids(cluster.dir).values()
    with subprocess.Popen(["etcd", "600"], executable="sleep", cwd=cluster.dir) as lookalike:
        try:
            run = run_playbook("sandbox", "-e", "sandbox_state=stopped", "-e", "sandbox_all=true")
            assert lookalike.poll() is None
        finally:
            lookalike.kill()
    assert (run.changed, str(cluster.dir) in run.stdout) == (1, True)
    wait_for(lambda: all(map(has_ended, running)), timeout=60, what="the processes to end")
    assert not run_module("sandbox", {"dir": cluster.dir, "state": "stopped"})["changed"]

    (cluster.dir / "notes.txt").write_text("mine")
    assert run_module("sandbox", {"dir": cluster.dir, "state": "absent"})["changed"]
    assert {path.name for path in cluster.dir.iterdir()} == {"notes.txt", "headroom-sandbox.lock"}
    assert run_module("sandbox", {"dir": cluster.dir, "state": "absent"})["changed"] is False
    assert run_module("sandbox", {"dir": cluster.dir}, check_mode=True)["changed"]
