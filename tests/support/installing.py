"""A stranger's machine: a new home, a new virtual environment, and a copy of the source."""

import importlib.metadata
import os
import shutil
import sys
import venv
from pathlib import Path

from ansible_collections.headroom.k8s.plugins.module_utils._io.locations import cache_dir
from ansible_collections.kubernetes import core

from support.running import ROOT, run


def build_tarball(folder):
    run(["ansible-galaxy", "collection", "build", "--output-path", folder], cwd=ROOT)
    (tarball,) = folder.glob("*.tar.gz")
    return tarball


def commit_work_tree(target):
    """A new git repository with what a commit of the work tree would hold."""
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    target.mkdir()
    run([*git, "init"], cwd=target)
    run([*git, f"--git-dir={target / '.git'}", f"--work-tree={ROOT}", "add", "--all"], cwd=ROOT)
    run([*git, "commit", "--no-verify", "--message=Copy"], cwd=target)
    run([*git, "checkout", "."], cwd=target)
    return target


class Stranger:
    """Has only ansible-core at first. Shares the binary cache, and nothing else of ours."""

    def __init__(self, folder, ansible_core=None):
        # ansible-core 2.17 cannot run any module with a Python whose path has a space.
        self.home, self.venv = folder / "home", folder / ("venv" if ansible_core else "new venv")
        self.home.mkdir()
        venv.create(self.venv, symlinks=True)
        tested = {found.name: found.version for found in importlib.metadata.distributions()}
        if ansible_core:
            del tested["ansible-core"], tested["resolvelib"]
        self._constraints = folder / "constraints.txt"
        self._constraints.write_text("".join(f"{name}=={version}\n" for name, version in tested.items()))
        self.pip_install(f"ansible-core=={ansible_core}" if ansible_core else "ansible-core")

    def pip_install(self, *what):
        pip = [sys.executable, "-m", "pip", "--python", self.venv / "bin" / "python"]
        run([*pip, "install", "--quiet", "--no-compile", "--constraint", self._constraints, *what], cwd=self.home)

    def install_collection(self, source, collections):
        """kubernetes.core is put there first, so that Galaxy is not needed. Returns our installed folder."""
        shutil.copytree(core.__path__[0], collections / "ansible_collections" / "kubernetes" / "core")
        self.run("ansible-galaxy", "collection", "install", "--offline", source, collections=collections)
        return collections / "ansible_collections" / "headroom" / "k8s"

    def run(self, *command, collections, cwd=None, check=True):
        ours = str(Path(sys.executable).parent)
        path = [str(self.venv / "bin"), *(entry for entry in os.get_exec_path() if entry != ours)]
        env = {
            "HOME": self.home,
            "PATH": os.pathsep.join(path),
            "XDG_CACHE_HOME": cache_dir().parent,
            "ANSIBLE_COLLECTIONS_PATH": collections,
        }
        return run(command, cwd=cwd or self.home, env=env, check=check)
