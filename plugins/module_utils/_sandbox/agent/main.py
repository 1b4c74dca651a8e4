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
    client = Client(folder, api_port, "virtual-nodes")
    kubelet = Kubelet(client)
    metrics = MetricsServer(socket.socket(fileno=metrics_socket), folder / "pki", client)
    for job in (kubelet.follow_nodes, kubelet.follow_pods, kubelet.renew_leases, metrics.serve_forever):
        threading.Thread(target=job, daemon=True).start()
    _end_with_folder(folder / "run")


def _end_with_folder(locks: Path) -> None:
    """Once the folder is deleted, nobody else can find the sandbox's processes to stop them."""
    own = locks / "agent.lock"  # never opened here: closing it would release it
    identity = own.stat()
    others: dict[Path, int] = {}
    with suppress(FileNotFoundError):
        while os.path.samestat(own.stat(), identity):
            for path in set(locks.glob("*.lock")) - {own, *others}:
                others[path] = os.open(path, os.O_RDONLY)
            time.sleep(1)
    for descriptor in others.values():
        if pid := lock_holder(descriptor):
            os.kill(pid, signal.SIGKILL)
    os._exit(0)
