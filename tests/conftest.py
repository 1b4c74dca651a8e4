"""Fixtures for all tests. No test sees the user's clusters or sandboxes; all share the user's binary cache."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import lifecycle
from support import running
from support.cluster import sandbox_cluster


def pytest_configure():
    """A run that is told to end still stops its sandboxes."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("K8S_AUTH_", "KUBERNETES_SERVICE_", "ANSIBLE_")):
                patch.delenv(name)
        patch.setenv("KUBECONFIG", str(home / "no-kubeconfig"))
        patch.setenv("KUBECACHEDIR", str(home / "kube-cache"))
        patch.setenv("XDG_STATE_HOME", str(home / "state"))
        patch.setenv("ANSIBLE_HOME", str(home / "ansible"))
        patch.setenv("ANSIBLE_REMOTE_TMP", str(home / "ansible" / "tmp"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module", autouse=True)
def no_sandbox_outlives_its_test_file(private_environment):
    """Covers those that a playbook started, too."""
    yield
    lifecycle.stop_all()
    shutil.rmtree(Path(os.environ["XDG_STATE_HOME"]), ignore_errors=True)


@pytest.fixture(scope="module")
def start_cluster(tmp_path_factory):
    """`start_cluster(nodes=3, **tuning)` gives a new `support.cluster.Cluster`, removed after the file's last test."""
    with ExitStack() as stack:

        def start(nodes=3, **tuning):
            return stack.enter_context(sandbox_cluster(tmp_path_factory.mktemp("sandbox"), nodes, **tuning))

        yield start


@pytest.fixture(scope="module")
def real_node(tmp_path_factory):
    """A cluster whose one node runs real containers. Skips, with the reason, where the machine refuses."""
    from support.real_node import fixture

    with fixture.real_node(tmp_path_factory.mktemp("real-node")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def run_playbook():
    return running.run_playbook


@pytest.fixture(scope="session")
def run_module():
    return running.run_module


@pytest.fixture(scope="session")
def run_molecule():
    return running.run_molecule
