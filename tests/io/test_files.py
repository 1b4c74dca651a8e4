"""A full disk, a read-only folder and a kill in mid-write leave the earlier file whole."""

import os
import signal
import subprocess
import sys

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io import files
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import HeadroomError

WRITE = "files.write_atomic(pathlib.Path(sys.argv[1]), 'new' * 100_000)"


def write_in_a_child(target, preparation="pass", prefix=()):
    code = f"import os, pathlib, resource, sys; import {files.__name__} as files; {preparation}; {WRITE}"
    return subprocess.run([*prefix, sys.executable, "-c", code, target], capture_output=True, text=True)


@pytest.fixture
def target(tmp_path):
    (tmp_path / "evidence.txt").write_text("earlier")
    return tmp_path / "evidence.txt"


def test_a_write_says_whether_it_changed_and_keeps_the_mode(target):
    target.chmod(0o640)
    assert files.write_atomic(target, "new", check_mode=True)
    assert target.read_text() == "earlier"
    assert [files.write_atomic(target, "new") for _ in range(2)] == [True, False]
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


def test_a_write_that_runs_out_of_space(target):
    done = write_in_a_child(target, "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert f"Cannot write {target}: File too large" in done.stderr
    assert [(path, path.read_text()) for path in target.parent.iterdir()] == [(target, "earlier")]


def test_a_read_only_folder(target):
    target.parent.chmod(0o555)
    as_a_user = ("setpriv", "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    done = write_in_a_child(target, prefix=as_a_user)
    target.parent.chmod(0o755)
    assert f"Cannot write {target}: Permission denied" in done.stderr
    assert target.read_text() == "earlier"


def test_a_kill_in_mid_write(target):
    done = write_in_a_child(target, "os.fsync = lambda _: os.kill(os.getpid(), 9)")
    assert done.returncode == -signal.SIGKILL
    assert target.read_text() == "earlier"


def test_only_regular_files_are_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(HeadroomError, match="not a regular file"):
        files.write_atomic(tmp_path / "pipe", "new")
