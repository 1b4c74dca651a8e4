"""What the sandbox refuses, and what it leaves alone. None of this needs a control plane."""

import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import rattler
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import binaries, lifecycle
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import folder as folders
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.control_plane import ControlPlane
from support.running import run_module, run_playbook

NEW_PID_NAMESPACE = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
BEFORE_REBOOT = """
process = ControlPlane(folder).processes["etcd"]
process.create_files()
process.start(["sleep", "600"])
print(process.pid())
"""
AFTER_REBOOT = """
stranger = subprocess.Popen(["sleep", "600"], cwd=folder)
assert not lifecycle.stop(folder)
assert lifecycle.remove(folder)
assert stranger.poll() is None
print(stranger.pid)
"""


def write_programs(folder, script):
    folder.mkdir(parents=True)
    for name in binaries.PROGRAMS:
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    return folder


@pytest.mark.parametrize("state", ["started", "stopped", "absent"])
def test_a_folder_that_is_not_a_sandbox_is_left_alone(tmp_path, state):
    for name in ("kubeconfig", "logs/app.log", "etcd/member"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    before = {path: path.stat().st_mode for path in (tmp_path, *tmp_path.rglob("*"))}
    assert "is not a sandbox" in run_module("sandbox", {"dir": tmp_path, "state": state})["msg"]
    assert "not a folder" in run_module("sandbox", {"dir": tmp_path / "kubeconfig", "state": state})["msg"]
    assert {path: path.stat().st_mode for path in (tmp_path, *tmp_path.rglob("*"))} == before


@pytest.mark.parametrize("state", ["stopped", "absent"])
def test_without_a_sandbox_there_is_nothing_to_stop_or_remove(tmp_path, state):
    for folder in (tmp_path, tmp_path / "missing"):
        assert run_module("sandbox", {"dir": folder, "state": state})["changed"] is False
    assert list(tmp_path.iterdir()) == []


def test_another_users_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    assert "belongs to you" in run_module("sandbox", {"dir": tmp_path})["msg"]


def test_check_mode_on_a_new_machine_writes_nothing(tmp_path):
    env = {"XDG_CACHE_HOME": tmp_path / "cache", "XDG_STATE_HOME": tmp_path / "state"}
    run = run_playbook("sandbox", "--check", "--diff", cwd=tmp_path, env=env)
    assert run.changed == 1
    assert f"{tmp_path}/state/headroom/sandboxes/default would be started" in run.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_process_that_got_a_dead_sandboxs_id_survives(tmp_path):
    """Process ids start from 1 in each new namespace, as they do after a reboot."""
    if subprocess.run(["env", *NEW_PID_NAMESPACE, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no user and pid namespaces")
    folder = tmp_path / "sandbox"
    folders.save(folder, folders.Saved())
    imports = f"import pathlib, subprocess, sys, {lifecycle.__name__} as lifecycle\n"
    imports += "ControlPlane, folder = lifecycle.ControlPlane, pathlib.Path(sys.argv[1])"
    old_id, new_id = (
        subprocess.check_output([*NEW_PID_NAMESPACE, sys.executable, "-c", imports + life, folder])
        for life in (BEFORE_REBOOT, AFTER_REBOOT)
    )
    assert int(old_id) == int(new_id)
    assert not folder.exists()


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([{"cpu": "four"}], "cpu of the sandbox's nodes is wrong: 'four' is not a quantity"),
        ([{"memory": "-1Gi"}], "-1Gi is negative"),
        ([{"names": ["a/b"]}], "'a/b' cannot name a node"),
        ([{"count": 2}, {"names": ["node-2"]}], "named node-2"),
        ([{"count": 10**9}], "5,000 nodes"),
    ],
)
def test_wrong_nodes_are_refused_before_anything_starts(tmp_path, nodes, cause):
    assert cause in run_module("sandbox", {"dir": tmp_path, "nodes": nodes})["msg"]
    assert list(tmp_path.iterdir()) == []


def test_all_sandboxes_can_be_stopped_but_not_removed():
    assert "sandbox_state=stopped" in run_module("sandbox", {"all": True, "state": "absent"})["msg"]


def test_a_platform_without_binaries_is_told_the_ways_out(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    message = run_module("sandbox", {"dir": tmp_path})["msg"]
    assert all(word in message for word in ("no binaries", "riscv64", "lab_kubeconfig", "sandbox_bin_dir"))
    assert list(tmp_path.iterdir()) == []


def test_a_failed_download_names_its_cause_and_leaves_no_half_cache(tmp_path, monkeypatch):
    async def unreachable(*_, **__):
        raise OSError("no route to the channel")

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(rattler, "solve", unreachable)
    message = run_module("sandbox", {"dir": tmp_path / "sandbox"})["msg"]
    assert all(word in message for word in ("no route to the channel", "lab_kubeconfig", "sandbox_bin_dir"))
    assert [path.name for path in (tmp_path / "cache/headroom").iterdir()] == ["kubernetes.lock"]


def test_first_installs_at_once_download_once(tmp_path, monkeypatch):
    downloads, together = [], Barrier(4)

    def download(work):
        downloads.append(work)
        return write_programs(work / "bin", "true")

    def install(_):
        together.wait()
        return sorted(path.name for path in binaries.install().iterdir())

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(binaries, "_download", download)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(install, range(4))) == [sorted(binaries.PROGRAMS)] * 4
    assert len(downloads) == 1


def test_a_bin_dir_that_lacks_a_program_names_it(tmp_path):
    (write_programs(tmp_path / "bin", "true") / "kube-scheduler").unlink()
    message = run_module("sandbox", {"dir": tmp_path / "sandbox", "bin_dir": tmp_path / "bin"})["msg"]
    assert message.endswith("lacks these programs: kube-scheduler.")


def test_a_program_that_exits_is_quoted_and_the_others_are_stopped(tmp_path):
    programs = write_programs(tmp_path / "bin", "exec sleep 600")
    (programs / "kube-apiserver").write_text("#!/bin/sh\necho unknown flag; exit 1\n")
    message = run_module("sandbox", {"dir": tmp_path / "sandbox", "bin_dir": programs})["msg"]
    assert message.startswith("kube-apiserver exited.")
    assert message.endswith("unknown flag")
    assert ControlPlane(tmp_path / "sandbox").running() == set()


def test_a_bin_dir_replaces_the_download_and_is_remembered(tmp_path, monkeypatch):
    programs, folder = tmp_path / "my bin", tmp_path / "sandbox"
    programs.symlink_to(binaries.install())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    assert run_module("sandbox", {"dir": folder, "bin_dir": programs})["kubectl"] == str(programs / "kubectl")
    again = run_module("sandbox", {"dir": folder})
    assert (again["changed"], again["kubectl"]) == (False, str(programs / "kubectl"))
    assert run_module("sandbox", {"dir": folder, "state": "absent"})["changed"]
    assert list(tmp_path.iterdir()) == [programs]
