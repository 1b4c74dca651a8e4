"""The collection as a stranger installs it. The tests run in order: first with ansible-core alone."""

import json
import os
import tarfile
from pathlib import Path

import pytest
import yaml
from ansible_collections.kubernetes import core
from support.installing import Stranger, build_tarball, commit_work_tree

SHIPPED = {
    "FILES.json",
    "MANIFEST.json",
    "LICENSE",
    "README.md",
    "requirements.txt",
    "meta",
    "playbooks",
    "plugins",
    "roles",
}
ALSO_ALLOWED = {"CHANGELOG.md", "CHANGELOG.rst", "changelogs", "docs", "examples", "lab-ops.yml", "py.typed", "rbac"}
IMPORT_ALL = """
import importlib, importlib.util, pathlib, sys
collections, installed = map(pathlib.Path, sys.argv[1:])
sys.path.insert(0, str(collections))
assert not any(map(importlib.util.find_spec, ["msgspec", "kubernetes", "duckdb", "rattler", "urllib3"]))
for path in sorted(installed.glob("plugins/**/*.py")):
    try:
        importlib.import_module(".".join(path.relative_to(collections).with_suffix("").parts))
        print("ok")
    except Exception as error:
        print(path.relative_to(installed), repr(error))
"""
RUN_FIRST_EXAMPLES = """
import contextlib, importlib, io, json, pathlib, sys, yaml
from ansible.module_utils.testing import patch_module_args
sys.path.insert(0, sys.argv[1])
for path in sorted(pathlib.Path(sys.argv[2]).glob("plugins/modules/*.py")):
    module = importlib.import_module(f"ansible_collections.headroom.k8s.plugins.modules.{path.stem}")
    if hasattr(module, "main"):
        name = f"headroom.k8s.{path.stem}"
        arguments = next(task[name] for task in yaml.safe_load(module.EXAMPLES) if name in task) or {}
        with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
            with patch_module_args(json.loads(json.dumps(arguments, default=str))):
                module.main()
        print(name, json.loads(output.getvalue()).get("msg"))
"""


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return build_tarball(tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return commit_work_tree(tmp_path_factory.mktemp("source") / "my checkout")


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Stranger(tmp_path_factory.mktemp("stranger"))


@pytest.fixture(scope="module")
def from_tarball(stranger, tarball, tmp_path_factory):
    return stranger.install_collection(tarball, tmp_path_factory.mktemp("collections"))


@pytest.fixture(scope="module")
def from_git(stranger, checkout, tmp_path_factory):
    return stranger.install_collection(f"git+{checkout.as_uri()}", tmp_path_factory.mktemp("collections"))


@pytest.fixture(scope="module")
def equipped(stranger, from_tarball):
    """With the libraries that the installed collection asks of an execution environment."""
    wanted = yaml.safe_load((from_tarball / "meta" / "execution-environment.yml").read_text())["dependencies"]["python"]
    stranger.pip_install("--requirement", from_tarball / wanted)
    return stranger


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_the_tarball_is_small_and_holds_only_the_collection(tarball):
    with tarfile.open(tarball) as archive:
        paths = [Path(member.name) for member in archive if member.isfile()]
    assert SHIPPED <= {path.parts[0] for path in paths} <= SHIPPED | ALSO_ALLOWED
    assert [path for path in paths if path.suffix in (".pyc", ".png", ".log") or path.name.startswith(".")] == []
    assert tarball.stat().st_size < 1_000_000


def test_the_tarball_lacks_nothing_that_a_run_needs(from_tarball, checkout):
    def needed(root):
        folders = (root / name for name in ("meta", "playbooks", "plugins", "roles"))
        return {path.relative_to(root) for folder in folders for path in contents(folder)}

    assert needed(from_tarball) == needed(checkout)


def test_every_plugin_file_imports_with_ansible_core_alone(stranger, from_tarball):
    collections = from_tarball.parents[2]
    results = stranger.run("python", "-c", IMPORT_ALL, collections, from_tarball, collections=collections).stdout
    assert set(results.splitlines()) == {"ok"}, results.replace("ok\n", "")


def test_every_module_names_the_missing_library_before_it_does_anything(stranger, from_tarball, tmp_path):
    collections = from_tarball.parents[2]
    command = ("python", "-c", RUN_FIRST_EXAMPLES, collections, from_tarball)
    messages = stranger.run(*command, collections=collections, cwd=tmp_path).stdout.splitlines()
    assert messages
    assert [message for message in messages if "required Python library (msgspec)" not in message] == []
    assert list(tmp_path.iterdir()) == []


def test_a_missing_library_gets_ansibles_usual_message(stranger, from_tarball, tmp_path):
    def failure(module, arguments):
        command = ("ansible", "localhost", "-m", f"headroom.k8s.{module}", "-a", arguments)
        return stranger.run(*command, collections=from_tarball.parents[2], cwd=tmp_path, check=False).output

    assert "Failed to import the required Python library (msgspec)" in failure("sandbox", "dir=sandbox")
    assert list(tmp_path.iterdir()) == []
    stranger.pip_install("msgspec")
    assert "Failed to import the required Python library (kubernetes)" in failure("capacity_info", "kubeconfig=none")


@pytest.mark.parametrize("install", ["from_tarball", "from_git"])
def test_a_lab_and_a_platform_playbook_run_from_an_unrelated_folder(equipped, install, request, tmp_path):
    installed = request.getfixturevalue(install)
    before = contents(installed), contents(equipped.home)

    def playbook(name, *arguments):
        command = ("ansible-playbook", f"headroom.k8s.{name}", *arguments)
        return equipped.run(*command, collections=installed.parents[2], cwd=tmp_path)

    sandbox = Path(os.environ["XDG_STATE_HOME"], "headroom", "sandboxes", "ops")
    try:
        playbook("lab_ops", "--tags", "triage")
        assert (tmp_path / "evidence" / "ops" / "triage.txt").read_text()
        assert "ledger" in playbook("triage", "-e", json.dumps({"kubeconfig": str(sandbox / "kubeconfig")})).stdout
    finally:
        playbook("sandbox", "-e", json.dumps({"sandbox_dir": str(sandbox), "sandbox_state": "absent"}))
    assert (contents(installed), contents(equipped.home)) == before


def test_make_works_in_a_checkout_under_a_path_with_a_space(equipped, checkout, tmp_path):
    """The stranger's environment stands in for the one that `make setup` builds; `make portability` builds it."""
    (checkout / ".venv").symlink_to(equipped.venv)
    (tmp_path / "ansible_collections").mkdir()
    (tmp_path / "ansible_collections" / "kubernetes").symlink_to(Path(core.__path__[0]).parent)

    def in_checkout(*command):
        return equipped.run(*command, collections=tmp_path, cwd=checkout)

    in_checkout(".venv/bin/python", "tools/link_collection.py")
    in_checkout(".venv/bin/ansible-playbook", "lab-ops.yml", "--tags", "triage")
    assert (checkout / "evidence" / "ops" / "triage.txt").read_text()
    assert "Stopped the sandbox" in in_checkout("make", "--old-file=.venv/.installed", "down").stdout
