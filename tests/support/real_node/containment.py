"""Namespaces, mounts and cgroups that keep a kubelet from changing the host."""

import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for

CGROUPS = Path("/sys/fs/cgroup")
UNSHARE = (
    "unshare",
    "--net",
    "--mount",
    "--pid",
    "--uts",
    "--ipc",
    "--cgroup",
    "--fork",
    "--kill-child",
    "--mount-proc",
)
# The kubelet insists on these values. It is shown plain files that hold them.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}


class RefusedError(Exception):
    """This machine does not allow a contained node."""


def own_cgroups():
    """This process's folder in each mounted cgroup v1 hierarchy, by the hierarchy's controllers."""
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    folders = {names: CGROUPS / names.removeprefix("name=") / path.lstrip("/") for _, names, path in rows if names}
    return {names: folder for names, folder in folders.items() if folder.is_dir()}


@contextmanager
def child_cgroups(name):
    """One new cgroup below our own in each hierarchy, removed with all below it."""
    made = []
    try:
        for parent in own_cgroups().values():
            try:
                (parent / name).mkdir()
            except OSError as error:
                raise RefusedError(f"cannot create a cgroup in {parent}: {error.strerror}") from error
            made.append(parent / name)
            for setting in ("cpuset.cpus", "cpuset.mems"):
                if (parent / setting).exists():
                    (parent / name / setting).write_text((parent / setting).read_text())
        yield made
    finally:
        wait_for(lambda: all([_remove(cgroup) for cgroup in made]), timeout=60, what="the node's cgroups to empty")  # noqa: C419


def _remove(cgroup):
    for folder, _, _ in os.walk(cgroup, topdown=False):
        with suppress(OSError):
            Path(folder).rmdir()
    return not cgroup.exists()


def seal(folder, hierarchies):
    """Inside the namespaces: make the host's files and kernel settings read-only, except `folder`."""
    assert os.getpid() == 1, "only the first process of the node's own namespaces may change mounts"
    _mount("--bind", folder, folder)
    _mount("-t", "tmpfs", "tmpfs", "/run")
    for name in ("lib", "log"):
        upper, work = Path(f"/run/var-{name}/upper"), Path(f"/run/var-{name}/work")
        upper.mkdir(parents=True)
        work.mkdir()
        _mount(
            "-t", "overlay", "overlay", "-o", f"lowerdir=/var/{name},upperdir={upper},workdir={work}", f"/var/{name}"
        )
    _mount("-o", "remount,bind,ro", "/")
    _mount("-t", "sysfs", "-o", "ro", "sysfs", "/sys")
    _mount("-t", "tmpfs", "tmpfs", CGROUPS)
    for names in hierarchies:
        target = CGROUPS / names.removeprefix("name=")
        target.mkdir()
        _mount("-t", "cgroup", "-o", f"none,{names}" if "=" in names else names, "cgroup", target)
    _mount("--bind", "/proc/sys", "/proc/sys")
    _mount("--bind", "/proc/sys/net", "/proc/sys/net")
    _mount("-o", "remount,bind,ro", "/proc/sys")
    for setting, value in KERNEL_SETTINGS.items():
        stand_in = Path("/run", setting.replace("/", "."))
        stand_in.write_text(f"{value}\n")
        _mount("--bind", stand_in, f"/proc/sys/{setting}")


def _mount(*arguments):
    require("mount", "--no-mtab", *arguments)


def require(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RefusedError(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()}")
