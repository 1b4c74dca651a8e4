"""Unpacking with the real apt and dpkg, from a repository in a local folder."""

import hashlib
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.debian import PackageError, find_program, unpack
from ansible_collections.headroom.k8s.plugins.module_utils._io.promtool import find_promtool
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import HeadroomError

CONTROL = "Package: greeter\nVersion: 1\nArchitecture: all\nMaintainer: tests\nDescription: greets\n"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    if not shutil.which("apt-get"):
        pytest.skip("needs apt")
    for name, text in {"DEBIAN/control": CONTROL, "usr/bin/greet-tester": "#!/bin/sh\necho hello\n"}.items():
        file = tmp_path / "tree" / name
        file.parent.mkdir(parents=True)
        file.write_text(text)
        file.chmod(0o755)
        file.parent.chmod(0o755)
    archive = tmp_path / "greeter.deb"
    subprocess.run(["dpkg-deb", "--build", tmp_path / "tree", archive], check=True, capture_output=True)
    content = archive.read_bytes()
    index = f"Filename: ./greeter.deb\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"
    (tmp_path / "Packages").write_text(CONTROL + index)
    (tmp_path / "sources.list").write_text(f"deb [trusted=yes] copy:{tmp_path} ./\n")
    hook = f'APT::Update::Post-Invoke {{"touch {tmp_path}/hook-ran";}};'
    (tmp_path / "apt.conf").write_text(
        f'Dir::Etc::SourceList "{tmp_path}/sources.list"; Dir::Etc::SourceParts "-";{hook}'
    )
    monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    return tmp_path


def test_several_callers_at_once_get_one_whole_copy(repository):
    with ThreadPoolExecutor(4) as pool:
        (root,) = set(pool.map(unpack, ["greeter"] * 4))
    assert subprocess.check_output([root / "usr/bin/greet-tester"]) == b"hello\n"
    assert sorted(path.name for path in root.parent.iterdir()) == [".lock", "greeter"]
    assert not (repository / "hook-ran").exists()


def test_a_program_comes_from_the_first_package_that_exists_and_then_from_the_cache(repository):
    program = find_program("greet-tester", "absent", "greeter")
    (repository / "greeter.deb").unlink()
    assert find_program("greet-tester", "absent", "greeter") == program


def test_an_unknown_package_is_named_and_leaves_nothing(repository):
    with pytest.raises(PackageError, match=r"absent could not be downloaded.*Unable to locate"):
        unpack("absent")
    assert [path.name for path in (repository / "a cache").glob("*/packages/*/*")] == [".lock"]


def test_promtool_on_the_path_wins_and_its_absence_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HeadroomError, match=r"not on PATH.*no apt-get.*prometheus\.io/download"):
        find_promtool()
    (tmp_path / "promtool").touch(mode=0o755)
    assert find_promtool() == tmp_path / "promtool"
