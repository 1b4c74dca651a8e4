"""Starting the real node for a test, or skipping with the machine's reason."""

import json
import os
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io import debian
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import HeadroomError
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import binaries

from support.cluster import Cluster
from support.real_node import containment, image, node

PACKAGES = ("containerd", "runc", "containernetworking-plugins", "busybox-static")
TUNING = {"agent": False, "fsync": False, "apiserver_flags": ["--kubelet-preferred-address-types=InternalIP"]}


class RealNode(Cluster):
    name = node.NAME
    image = image.PINNED

    def is_ready(self):
        nodes = self.get("nodes")["items"]
        conditions = [(c["type"], c["status"]) for item in nodes for c in item["status"]["conditions"]]
        return ("Ready", "True") in conditions and not nodes[0]["spec"].get("taints")


@contextmanager
def real_node(folder, **tuning):
    tools, programs = _tools_or_skip(), binaries.install()
    with socket.create_server(("127.0.0.1", 0)) as listener, (folder / "node.log").open("w") as log:
        settings = {
            "folder": str(folder),
            "tools": tools,
            "listener": listener.fileno(),
            "cgroup": f"headroom-test-{uuid.uuid4().hex[:12]}",
            "tuning": TUNING | tuning,
        }
        supervisor = subprocess.Popen(
            [sys.executable, "-m", node.__name__, "outside", json.dumps(settings)],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    try:
        cluster = RealNode(folder / "sandbox", programs / "kubectl")
        cluster.cgroup = settings["cgroup"]
        _await_ready(cluster, supervisor, folder)
        yield cluster
    finally:
        supervisor.communicate(timeout=120)
        shutil.rmtree(folder / "sandbox" / "etcd", ignore_errors=True)
    assert supervisor.returncode == 0, _logs(folder)


def _tools_or_skip():
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("a real node needs root on Linux")
    if not {"cpuset", "memory"} <= containment.own_cgroups().keys():
        pytest.skip("the real node is contained with cgroup v1, which this machine does not mount")
    try:
        containment.require(*containment.UNSHARE, "true")
        return {package: str(debian.unpack(package)) for package in PACKAGES}
    except (containment.RefusedError, HeadroomError, FileNotFoundError) as error:
        pytest.skip(f"no real node here: {error}")


def _await_ready(cluster, supervisor, folder):
    def probe():
        if supervisor.poll() is not None:
            if (folder / "refused").exists():
                pytest.skip(f"no real node here: {(folder / 'refused').read_text()}")
            pytest.fail(f"The real node ended while starting.\n{_logs(folder)}")
        return (folder / "started").exists() and cluster.is_ready()

    wait_for(probe, timeout=240, what=lambda: f"the real node to be Ready\n{_logs(folder)}")


def _logs(folder):
    return "\n".join(f"{log}:\n{log.read_text()[-2000:]}" for log in folder.glob("*.log"))
