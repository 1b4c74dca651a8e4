"""Starting and stopping a sandbox's processes, in order."""

from __future__ import annotations

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .._io.files import write_atomic
from .._io.waiting import DeadlineError, wait_for
from .._model.errors import HeadroomError
from . import access, commands, pki
from .client import Client
from .processes import Process
from .settings import Tuning

NAMES = ("etcd", "kube-apiserver", "agent", "kube-scheduler", "kube-controller-manager")
START_SECONDS = 180
PORT_ATTEMPTS = 3


class ExitedError(HeadroomError):
    """A process ended while the sandbox was starting."""


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.processes = {name: Process(folder, name) for name in NAMES}
        self._started: list[Process] = []

    def running(self) -> set[str]:
        return {name for name, process in self.processes.items() if process.pid()}

    def is_healthy(self, port: int, tuning: Tuning) -> bool:
        return self.running() == _wanted(tuning) and Client(self._folder, port).answers("/version")

    def stop(self) -> None:
        """Only etcd holds state, so only etcd is given time."""
        for name in reversed(NAMES):
            self.processes[name].stop(grace=10 if name == "etcd" else 0)
        self._started.clear()

    def start(self, bin_dir: Path, last_port: int, tuning: Tuning) -> int:
        """Start afresh on the stored objects, and return the API server's port."""
        self.stop()
        for process in self.processes.values():
            process.create_files()
        for name in (commands.ETCD_SOCKET, commands.PEER_SOCKET):
            (self._folder / name).unlink(missing_ok=True)  # a killed etcd leaves them, and cannot bind them again
        try:
            pki.ensure(self._folder / "pki")
            self._launch(bin_dir, "etcd", commands.etcd(tuning))
            port = self._start_apiserver(bin_dir, last_port, tuning)
            self._start_clients(bin_dir, port, tuning)
        except BaseException:
            self.stop()
            raise
        return port

    def _start_apiserver(self, bin_dir: Path, port: int, tuning: Tuning, attempts: int = PORT_ATTEMPTS) -> int:
        port = _free_port(port)
        process = self._launch(bin_dir, "kube-apiserver", commands.apiserver(port, tuning))
        client = Client(self._folder, port)
        try:
            self._await("the API server", lambda: client.answers("/readyz", timeout=5))
        except ExitedError:
            if attempts == 1 or process.pid() or "address already in use" not in process.last_words():
                raise
            self._started.remove(process)
            return self._start_apiserver(bin_dir, 0, tuning, attempts - 1)
        return port

    def _start_clients(self, bin_dir: Path, port: int, tuning: Tuning) -> None:
        from .agent import launch

        client = Client(self._folder, port)
        for name in ("kube-scheduler", "kube-controller-manager"):
            config = access.render(self._folder, port, f"system:{name}")
            write_atomic(self._folder / "pki" / f"{name}.kubeconfig", config, mode=0o600)
        if tuning.scheduler:
            self._launch(bin_dir, "kube-scheduler", commands.scheduler())
        if tuning.agent:
            launch.start(self.processes["agent"], self._folder, port, client)
            self._started.append(self.processes["agent"])
            # Controllers that find an API missing retry only slowly, and delete no namespace meanwhile.
            self._await("the metrics API", lambda: launch.serves_metrics(client))
        if tuning.controllers:
            self._launch(bin_dir, "kube-controller-manager", commands.controller_manager(tuning))
        if _makes_service_accounts(tuning):
            account = "/api/v1/namespaces/kube-public/serviceaccounts/default"
            client.delete(account)  # its return shows that the controllers work, also after a restart
            self._await("the controllers", lambda: client.answers(account))

    def _launch(self, bin_dir: Path, name: str, arguments: list[str]) -> Process:
        process = self.processes[name]
        process.start([str(bin_dir / name), *arguments])
        self._started.append(process)
        return process

    def _await(self, what: str, is_ready: Callable[[], bool]) -> None:
        def probe() -> bool:
            for process in self._started:
                if not process.pid():
                    raise ExitedError(f"{process.name} exited. {process.log} ends with:\n{process.last_words()}")
            return is_ready()

        wait_for(probe, timeout=START_SECONDS, what=f"{what} of the sandbox; its logs are in {self._folder / 'logs'}")


def _wanted(tuning: Tuning) -> set[str]:
    optional = {
        "agent": tuning.agent,
        "kube-scheduler": tuning.scheduler,
        "kube-controller-manager": tuning.controllers,
    }
    return {name for name in NAMES if optional.get(name, True)}


def _makes_service_accounts(tuning: Tuning) -> bool:
    chosen = {name.removesuffix("-controller") for name in tuning.controllers.split(",")}
    return bool(chosen & {"*", "serviceaccount"}) and "-serviceaccount" not in chosen


def _free_port(preferred: int) -> int:
    """Keeping the last port keeps copies of the kubeconfig valid. A process just killed holds it a moment longer."""
    with suppress(DeadlineError):
        return wait_for(lambda: _bindable(preferred), timeout=2, what="the last port")
    return wait_for(lambda: _bindable(0), timeout=2, what="a free port on 127.0.0.1")


def _bindable(port: int) -> int | None:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)) as probe:
        return int(probe.getsockname()[1])
    return None
