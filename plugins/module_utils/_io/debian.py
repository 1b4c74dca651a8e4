"""Programs from the distribution's packages, unpacked into the user's cache. Needs apt, but no root."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .._model.errors import HeadroomError
from .locations import cache_dir, locked

ATTEMPTS = 2
COMMAND_SECONDS = 300
# The machine's hooks act on its own lists and caches, which a private update must leave alone.
_NO_HOOKS = "".join(f"#clear APT::Update::{hook};\n" for hook in ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"))


class PackageError(HeadroomError):
    """A package could not be had."""


def unpack(package: str) -> Path:
    """The folder that holds the package's files (`usr/bin/...`), without its dependencies. Downloads once."""
    root = _root(package)
    if root.is_dir():
        return root
    if not (shutil.which("apt-get") and shutil.which("dpkg")):
        raise PackageError(f"The package {package} cannot be downloaded: this machine has no apt-get and dpkg.")
    try:
        with locked(root.parent / ".lock"):
            if not root.is_dir():
                with tempfile.TemporaryDirectory(dir=root.parent, prefix=".partial-") as work:
                    _run(["dpkg", "-x", str(_download(package, Path(work))), "files"], Path(work), package)
                    (Path(work) / "files").rename(root)
    except OSError as error:
        raise PackageError(f"Cannot unpack the package {package} into {root}: {error.strerror}.") from error
    return root


def find_program(name: str, *packages: str) -> Path:
    """The program on PATH, else from the first of these packages that has it."""
    if found := shutil.which(name):
        return Path(found).absolute()
    problems = []
    for package in sorted(packages, key=lambda package: not _root(package).is_dir()):
        try:
            program = unpack(package) / "usr/bin" / name
        except PackageError as error:
            problems.append(str(error))
            continue
        if program.is_file():
            return program
        problems.append(f"The package {package} does not hold it.")
    raise PackageError(f"{name} is not on PATH. {problems[0]}")


def _root(package: str) -> Path:
    return cache_dir() / "packages" / os.uname().machine / package


def _download(package: str, work: Path) -> Path:
    """The machine's package lists may be stale or absent, so this fetches lists of its own."""
    for folder in ("lists/partial", "cache"):
        (work / folder).mkdir(parents=True)
    (work / "apt.conf").write_text(_NO_HOOKS)
    apt = [
        "apt-get",
        "-qq",
        "-c",
        "apt.conf",
        "-o",
        f"Dir::State::Lists={work}/lists",
        "-o",
        f"Dir::Cache={work}/cache",
    ]
    for _ in range(ATTEMPTS):
        # One broken source fails the update, although another may have the package.
        update = _run([*apt, "update"], work, package, check=False)
        download = _run([*apt, "download", package], work, package, check=False)
        if not download.returncode and (archive := next(work.glob("*.deb"), None)):
            return archive
    said = [line for line in (update.stderr + download.stderr).splitlines() if "unsandboxed" not in line]
    raise PackageError(f"The package {package} could not be downloaded: {' '.join(said[-3:])}")


def _run(command: list[str], work: Path, package: str, *, check: bool = True) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, cwd=work, capture_output=True, text=True, timeout=COMMAND_SECONDS, check=check)
    except subprocess.TimeoutExpired as error:
        raise PackageError(f"Waited {COMMAND_SECONDS} s for {command[0]} to get the package {package}.") from error
    except subprocess.CalledProcessError as error:
        raise PackageError(f"The package {package} could not be unpacked: {error.stderr.strip()}") from error
