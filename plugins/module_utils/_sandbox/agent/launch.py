"""Starting the agent, and registering its metrics API with the API server."""

from __future__ import annotations

import base64
import inspect
import shutil
import socket
import sys
from pathlib import Path

from ..client import CallError, Client
from ..processes import Process
from . import main
from .metrics_server import GROUP, VERSION

PACKAGE = "headroom_agent"


def start(process: Process, folder: Path, api_port: int, client: Client) -> None:
    _copy_source(folder / "agent")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program = f"import sys; sys.path.insert(0, 'agent'); from {PACKAGE}._sandbox.agent.main import run; "
        program += f"run({api_port}, {listener.fileno()})"
        process.start([sys.executable, "-B", "-c", program], inherit=[listener.fileno()])
        _register_metrics(client, listener.getsockname()[1], (folder / "pki" / "ca.crt").read_bytes())


def serves_metrics(client: Client) -> bool:
    """Discovery lags behind the API itself, and the controllers go by discovery."""
    try:
        groups = client.call("GET", "/apis", media="json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")["items"]
    except CallError:
        return False
    versions = [version for group in groups if group["metadata"]["name"] == GROUP for version in group["versions"]]
    return any(v.get("freshness") == "Current" for v in versions) and client.answers(f"/apis/{GROUP}/{VERSION}")


def _copy_source(target: Path) -> None:
    """Ansible deletes a module's payload when the module exits, so the agent runs from a copy of what is loaded."""
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(mode=0o700)
    root = main.__name__.removesuffix("_sandbox.agent.main")
    for name, module in list(sys.modules.items()):
        if name.startswith(root) and not hasattr(module, "__path__"):
            path = target.joinpath(PACKAGE, *name.removeprefix(root).split(".")).with_suffix(".py")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(inspect.getsource(module), encoding="utf-8")


def _register_metrics(client: Client, port: int, authority: bytes) -> None:
    service = {"type": "ExternalName", "externalName": "127.0.0.1"}
    client.apply(
        "/api/v1/namespaces/kube-system/services/metrics",
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "metrics"}, "spec": service},
    )
    registration = {
        "group": GROUP,
        "version": VERSION,
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
        "service": {"namespace": "kube-system", "name": "metrics", "port": port},
        "caBundle": base64.b64encode(authority).decode(),
    }
    client.apply(
        f"/apis/apiregistration.k8s.io/v1/apiservices/{VERSION}.{GROUP}",
        {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": f"{VERSION}.{GROUP}"},
            "spec": registration,
        },
    )
