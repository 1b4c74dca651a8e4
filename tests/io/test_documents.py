"""Hostile sizes are refused under a memory cap, by the same path that users' dumps take."""

import subprocess
import sys

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io import snapshots
from ansible_collections.headroom.k8s.plugins.module_utils._io.documents import parse_documents

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DEEP = "[" * 200_000 + "]" * 200_000
POD = '{"kind": "Pod", "metadata": {"name": "a"}, "spec": {"x": %s}}'


def refusal(path):
    code = (
        "import pathlib, resource, sys; resource.setrlimit(resource.RLIMIT_AS, (300 << 20, 300 << 20));"
        f"import {snapshots.__name__} as snapshots; snapshots.read_snapshot(pathlib.Path(sys.argv[1]), [])"
    )
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, timeout=120)
    assert "InputError" in done.stderr.splitlines()[-1], done.stderr
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "aliases that expand"),
        ("a: &a [*a]", "aliases that expand"),
        (f"a: {DEEP}", "nest"),
        (POD % DEEP, "nest"),
        (POD % ("[" * 200 + "]" * 200), "nest"),
        ('{"kind": "List", "items": [%s]}' % (POD % DEEP), "nest"),
    ],
    ids=["bomb", "cycle", "deep yaml", "deep json", "fairly deep json", "deep item"],
)
def test_bombs(tmp_path, text, cause):
    (tmp_path / "dump.yaml").write_text(text)
    assert cause in refusal(tmp_path / "dump.yaml")


@pytest.mark.parametrize("name", ["dump.json", "dump.yaml"])
def test_files_over_the_limit(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(5 << 30)
    assert "the limit for this file is" in refusal(tmp_path / name)


def test_ordinary_anchors_and_dates():
    assert parse_documents("a: &x {b: 2030-01-01}\nc: {<<: *x}", "text") == [
        {"a": {"b": "2030-01-01"}, "c": {"b": "2030-01-01"}}
    ]
