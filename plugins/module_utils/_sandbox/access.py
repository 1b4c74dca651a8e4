"""The kubeconfigs that a sandbox hands out."""

from __future__ import annotations

import json
import time
from pathlib import Path
from typing import Any

from .._io.files import write_atomic
from .._model.libraries import LazyLibrary
from . import pki

yaml = LazyLibrary("yaml")


def render(folder: Path, port: int, user: str, token: str | None = None) -> str:
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "pki" / "ca.crt")}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "sandbox",
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
        "clusters": [{"name": "sandbox", "cluster": cluster}],
        "users": [{"name": user, "user": {"token": token or pki.token(folder / "pki", user)}}],
    }
    return json.dumps(config, indent=2, ensure_ascii=False) + "\n"


def leads_to_sandbox(folder: Path, port: int) -> bool:
    """A default namespace set with kubectl may stay. Another current cluster or user may not: labs would use it."""
    path, ours = folder / "kubeconfig", render(folder, port, pki.ADMIN)
    if not path.exists():
        return False
    if (found := path.read_bytes()) == ours.encode():
        return True
    try:
        return _destination(yaml.safe_load(found)) == _destination(json.loads(ours))
    except (yaml.YAMLError, LookupError, TypeError):
        return False


def restore(folder: Path, port: int) -> None:
    """Write the user's kubeconfig. One that holds other clusters or users is set aside, not lost."""
    path = folder / "kubeconfig"
    if path.exists() and not _holds_only_ours(path):
        path.rename(folder / f"kubeconfig.edited-{time.time_ns()}")
    write_atomic(path, render(folder, port, pki.ADMIN), mode=0o600)


def _holds_only_ours(path: Path) -> bool:
    try:
        config = yaml.safe_load(path.read_bytes())
        return [user["name"] for user in config["users"]] == [pki.ADMIN] and len(config["clusters"]) == 1
    except (yaml.YAMLError, LookupError, TypeError):
        return False


def _destination(config: Any) -> tuple[Any, Any]:
    def entry(section: str, name: str) -> Any:
        return {item["name"]: item[section] for item in config[f"{section}s"]}[name]

    context = entry("context", config["current-context"])
    return entry("cluster", context["cluster"]), entry("user", context["user"])
