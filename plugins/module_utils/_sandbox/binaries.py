"""Where the control plane's programs come from: a folder of the user's, or conda-forge through the cache."""

from __future__ import annotations

import os
import platform
import shutil
from pathlib import Path

from .._io.locations import cache_dir, locked
from .._model.errors import HeadroomError, InputError

KUBERNETES_VERSION = "1.34.3"
PACKAGES = (f"kubernetes-server=={KUBERNETES_VERSION}", f"kubernetes-client=={KUBERNETES_VERSION}", "etcd>=3.4.16,<3.7")
PLATFORMS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Linux", "ppc64le")}
PROGRAMS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl")
WAYS_OUT = (
    "Set lab_kubeconfig to run a lab on a disposable cluster of your own, "
    f"or sandbox_bin_dir to a folder that holds {', '.join(PROGRAMS)}."
)


def cached_bin_dir() -> Path:
    return cache_dir() / f"kubernetes-{KUBERNETES_VERSION}-{platform.machine()}"


def check_available(bin_dir: Path | None) -> None:
    """Fail before anything is created when the programs cannot be had."""
    if bin_dir:
        if missing := [name for name in PROGRAMS if not os.access(bin_dir / name, os.X_OK)]:
            raise InputError(f"sandbox_bin_dir {bin_dir} lacks these programs: {', '.join(missing)}.")
    elif (platform.system(), platform.machine()) not in PLATFORMS:
        raise HeadroomError(f"The sandbox has no binaries for {platform.system()} on {platform.machine()}. {WAYS_OUT}")


def install() -> Path:
    """Fill the cache once. The folder appears whole or not at all."""
    target = cached_bin_dir()
    if _is_complete(target):
        return target
    with locked(target.with_name("kubernetes.lock")):
        if not _is_complete(target):
            work = target.with_name("kubernetes.partial")
            shutil.rmtree(work, ignore_errors=True)
            try:
                programs = _download(work)
                _keep_only_needed(programs)
                shutil.rmtree(target, ignore_errors=True)
                programs.rename(target)
            finally:
                shutil.rmtree(work, ignore_errors=True)
    return target


def _is_complete(folder: Path) -> bool:
    return all((folder / name).exists() for name in PROGRAMS)


def _download(work: Path) -> Path:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        gateway = rattler.Gateway(cache_dir=work / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=machine)
        await rattler.install(records, work / "prefix", cache_dir=work / "packages", show_progress=False)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no narrower base
        raise HeadroomError(f"Cannot install the sandbox's binaries from conda-forge: {error}\n{WAYS_OUT}") from error
    return work / "prefix" / "bin"


def _keep_only_needed(programs: Path) -> None:
    """They are static, so they need nothing else of the prefix. The kubelet serves the tests' real node."""
    for program in programs.iterdir():
        if program.name in (*PROGRAMS, "kubelet"):
            program.chmod(0o755)
        else:
            program.unlink()
