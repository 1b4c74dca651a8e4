"""Slow runs on other set-ups, for `make portability`. The file's name keeps them out of `make test`."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from support.installing import Stranger, build_tarball, commit_work_tree
from support.running import ROOT, Run

PASSED_ON = ("PIP_", "SSL_", "LANG", "LC_", "HTTP", "http", "NO_PROXY", "no_proxy")


def test_the_oldest_ansible_core_that_is_claimed_runs_every_playbook(tmp_path):
    oldest = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["requires_ansible"].removeprefix(">=")
    stranger = Stranger(tmp_path, ansible_core=oldest)
    installed = stranger.install_collection(build_tarball(tmp_path), tmp_path / "collections")
    stranger.pip_install("--requirement", installed / "requirements.txt")

    def run(*command):
        return stranger.run(*command, collections=tmp_path / "collections")

    def playbook(name, **variables):
        return run("ansible-playbook", f"headroom.k8s.{name}", "-e", json.dumps(variables, default=str))

    assert f"[core {oldest}]" in run("ansible", "--version").stdout
    for lab in sorted(installed.glob("playbooks/lab_*.yml")):
        playbook(lab.stem, sandbox_dir=tmp_path / lab.stem)
    assert playbook("lab_ops", sandbox_dir=tmp_path / "lab_ops").changed == 0
    kubeconfig = tmp_path / "lab_ops" / "kubeconfig"
    assert playbook("tenants", kubeconfig=kubeconfig, headroom_tenants=[{"name": "new", "quota": {"pods": 5}}]).changed
    for name in ("snapshot", "triage", "rebalance", "report"):
        playbook(name, kubeconfig=kubeconfig)


def test_a_user_who_is_not_root_runs_make_lab_in_a_fresh_clone_under_a_path_with_a_space():
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
    identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="new home ") as folder:
        home = Path(folder)
        checkout = commit_work_tree(home / "my checkout")
        for path in (home, *home.rglob("*")):
            os.lchown(path, user.pw_uid, user.pw_gid)
        env = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
        env |= {"HOME": folder, "PATH": os.defpath, "LANG": "C.UTF-8", "ANSIBLE_REMOTE_TMP": f"{folder}/.ansible/tmp"}

        def as_user(*command):
            done = subprocess.run(command, cwd=checkout, env=env, input="", capture_output=True, text=True, **identity)
            return Run(done.returncode, done.stdout, done.stderr)

        pythons = (Path(sys.executable).resolve(), shutil.which("python3", path=os.defpath))
        python = next(
            (path for path in pythons if not as_user("env", str(path), "-c", "import ensurepip").returncode), None
        )
        if not python:
            pytest.skip(f"{user.pw_name} can run no Python that makes virtual environments")
        try:
            first = as_user("make", "lab", f"PYTHON={python}")
            assert first.returncode == 0, first.output
            assert "8 of 8" in first.stdout
            assert as_user("make", "lab").changed == 0
        finally:
            down = as_user("make", "down")
        assert down.changed == 1
