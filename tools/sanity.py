"""Run `ansible-test sanity` on a copy of the collection, because ansible-test refuses a linked one.

Other arguments go to ansible-test.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import ansible_test
from ansible_collections.kubernetes import core

ROOT = Path(__file__).resolve().parent.parent
PARTS = ("changelogs", "docs", "galaxy.yml", "LICENSE", "meta", "playbooks", "plugins", "README.md", "roles")
# Ruff and mypy lint this code. Ansible's pylint rules forbid the name `_` and exact type checks, which it uses.
NEVER_RUN = ["pylint"]


def checks_that_download() -> list[str]:
    """For each check with requirements of its own, ansible-test first fetches pip from Ansible's servers."""
    requirements = Path(ansible_test.__path__[0], "_data", "requirements")
    names = {path.name.split(".")[1] for path in requirements.glob("sanity.*.txt")}
    return sorted(names - {"integration-aliases", *NEVER_RUN})  # the first applies to ansible-core alone


def copy_collection(collections: Path) -> Path:
    copy = collections / "ansible_collections" / "headroom" / "k8s"
    copy.mkdir(parents=True)
    for part in (ROOT / name for name in PARTS):
        if part.is_dir():
            shutil.copytree(part, copy / part.name, ignore=shutil.ignore_patterns("__pycache__"))
        elif part.exists():
            shutil.copy(part, copy)
    shutil.copytree(core.__path__[0], collections / "ansible_collections" / "kubernetes" / "core")
    return copy


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--offline", action="store_true", help="leave out the checks that need the internet")
    options, further = parser.parse_known_args()
    skipped = checks_that_download() if options.offline else []
    programs = Path(sys.executable).parent
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    skips = [f"--skip-test={name}" for name in (*NEVER_RUN, *skipped)]
    command = [programs / "ansible-test", "sanity", "--python", python, *skips]
    env = {**os.environ, "PATH": os.pathsep.join([str(programs), *os.get_exec_path()])}
    with tempfile.TemporaryDirectory() as collections:
        status = subprocess.run([*command, *further], cwd=copy_collection(Path(collections)), env=env).returncode
    if skipped:
        print(f"Not run, because they need the internet: {', '.join(skipped)}.")
    return status


if __name__ == "__main__":
    sys.exit(main())
