"""The agent's process: it stands in for the kubelets of all virtual nodes, and for metrics-server."""

from __future__ import annotations

import logging
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..client import Client
from ..processes import lock_holder
from .kubelet import Kubelet
from .metrics_server import MetricsServer


def run(api_port: int, metrics_socket: int) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    folder = Path.cwd()
    own_lock = folder / "run" / "agent.lock"  # never opened here: closing it would release it
    other_locks = [os.open(path, os.O_RDONLY) for path in own_lock.parent.glob("*.lock") if path != own_lock]
    identity = own_lock.stat()
    client = Client(folder, api_port, "virtual-nodes")
    kubelet = Kubelet(client)
    metrics = MetricsServer(socket.socket(fileno=metrics_socket), folder / "pki", client)
    for job in (kubelet.follow_nodes, kubelet.follow_pods, kubelet.renew_leases, metrics.serve_forever):
        threading.Thread(target=job, daemon=True).start()
    with suppress(FileNotFoundError):
        while os.path.samestat(own_lock.stat(), identity):
            time.sleep(1)
    _end_sandbox(other_locks)


def _end_sandbox(locks: list[int]) -> None:
    """The folder was deleted, so nobody else can find the sandbox's processes to stop them."""
    for descriptor in locks:
        if pid := lock_holder(descriptor):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    os._exit(0)
