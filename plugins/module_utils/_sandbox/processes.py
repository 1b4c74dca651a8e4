"""Background processes, each known by a lock that it holds for life.

No process id is ever stored. The kernel names the lock's holder, so a reboot or a reused id cannot mislead us.
"""

from __future__ import annotations

import fcntl
import os
import signal
import struct
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .._io.waiting import DeadlineError, wait_for
from .._model.errors import HeadroomError

# `struct flock`: its layout, and the places of l_type and l_pid.
_FLOCK, _TYPE, _PID = ("qqihh", 3, 2) if sys.platform == "darwin" else ("hhqqi4x", 0, 4)


class Process:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.log = folder / "logs" / f"{name}.log"
        self.lock = folder / "run" / f"{name}.lock"
        self._folder = folder

    def create_files(self) -> None:
        for path in (self.log, self.lock):
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)

    def start(self, command: Sequence[str], *, inherit: Sequence[int] = ()) -> None:
        with self.lock.open("w") as lock, self.log.open("w") as log:
            subprocess.Popen(
                command,
                cwd=self._folder,
                # Nothing of the user's: a proxy, KUBECONFIG or ETCD_* variable would redirect the process.
                env={name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(lock.fileno(), *inherit),
                preexec_fn=lambda: fcntl.lockf(lock, fcntl.LOCK_EX),
                start_new_session=True,
                umask=0o077,
            )

    def pid(self) -> int | None:
        try:
            with self.lock.open() as lock:
                return lock_holder(lock.fileno())
        except FileNotFoundError:
            return None

    def stop(self, *, grace: float = 0) -> None:
        if grace:
            with suppress(DeadlineError):
                self._end(signal.SIGTERM, grace)
        self._end(signal.SIGKILL, 60)

    def last_words(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").strip().splitlines()[-5:])[-1500:]

    def _end(self, how: signal.Signals, timeout: float) -> None:
        if pid := self.pid():
            with suppress(ProcessLookupError):
                os.kill(pid, how)
            wait_for(lambda: not self.pid(), timeout=timeout, what=f"{self.name} (process {pid}) to end")


def lock_holder(descriptor: int) -> int | None:
    question = [0] * 5
    question[_TYPE] = fcntl.F_WRLCK
    answer = struct.unpack(_FLOCK, fcntl.fcntl(descriptor, fcntl.F_GETLK, struct.pack(_FLOCK, *question)))
    if answer[_TYPE] == fcntl.F_UNLCK:
        return None
    if answer[_PID] <= 0:
        raise HeadroomError("This sandbox runs in another container or on another machine. Manage it from there.")
    return int(answer[_PID])
