"""The objects that labs make, and the parts of them that evidence keeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._io.api import Manifest, manifest_path
from .._model.meta import POD_SECURITY_LABEL
from .._model.nested import dig
from .._model.redaction import redacted

DEFAULT_IMAGE = (
    "docker.io/library/busybox:1.36.1@sha256:73aaf090f3d85aa34ee199857f03fa3a95c8ede2ffd4cc2cdb5b94e566b11662"
)
PINNED = r"[^@\s]+@sha256:[0-9a-f]{64}"
RESTRICTED = {POD_SECURITY_LABEL: "restricted"}
IDLE = ("sleep", "2147483647")


class Ref(NamedTuple):
    kind: str
    name: str
    namespace: str = ""
    api_version: str = "v1"

    @classmethod
    def of(cls, manifest: Manifest) -> Ref:
        metadata = manifest["metadata"]
        return cls(manifest["kind"], metadata["name"], metadata.get("namespace", ""), manifest["apiVersion"])

    def manifest(self, *, labels: dict[str, str] | None = None, **body: Any) -> Manifest:
        metadata = {"name": self.name, "namespace": self.namespace, "labels": labels}
        return {
            "apiVersion": self.api_version,
            "kind": self.kind,
            "metadata": {key: value for key, value in metadata.items() if value},
            **body,
        }

    @property
    def path(self) -> str:
        return manifest_path(self.manifest())

    @property
    def delete_command(self) -> str:
        return f"kubectl delete {self.kind.lower()} {self.name}" + (f" -n {self.namespace}" if self.namespace else "")

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


class Image(NamedTuple):
    name: str
    pull_policy: str


def pod_spec(image: Image, resources: Manifest | None = None, command: Sequence[str] = IDLE) -> Manifest:
    """It passes the `restricted` Pod Security level."""
    container = {
        "name": "app",
        "image": image.name,
        "imagePullPolicy": image.pull_policy,
        "command": list(command),
        **({"resources": resources} if resources else {}),
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    return {
        "automountServiceAccountToken": False,
        "terminationGracePeriodSeconds": 1,
        "securityContext": {"runAsNonRoot": True, "runAsUser": 65534, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
    }


def sized(requests: tuple[str, str], limits: tuple[str, str]) -> Manifest:
    """Container resources from (cpu, memory) pairs."""
    return {"requests": cpu_and_memory(*requests), "limits": cpu_and_memory(*limits)}


def cpu_and_memory(cpu: str, memory: str) -> dict[str, str]:
    return {"cpu": cpu, "memory": memory}


def resources_of(pod: Any) -> Manifest:
    """The first container's; lab pods have one."""
    return {side: dig(pod, "spec", "containers", 0, "resources", side) or {} for side in ("requests", "limits")}


def security_of(spec: Any) -> Manifest:
    containers = dig(spec, "containers")
    return {
        "containers": len(containers) if isinstance(containers, list) else 0,
        "automountServiceAccountToken": dig(spec, "automountServiceAccountToken"),
        "securityContext": dig(spec, "securityContext"),
        "the container's securityContext": dig(spec, "containers", 0, "securityContext"),
    }


def pod_summary(pod: Manifest) -> Manifest:
    """What stays the same for as long as the pod's state does."""
    metadata, status = pod["metadata"], pod["status"]
    conditions = {condition["type"]: condition for condition in status.get("conditions", ())}
    scheduled = conditions.get("PodScheduled", {})
    return {
        "name": metadata["name"],
        "namespace": metadata["namespace"],
        "uid": metadata["uid"],
        "node": pod["spec"].get("nodeName"),
        "phase": status.get("phase"),
        "ready": dig(conditions, "Ready", "status") == "True" and "deletionTimestamp" not in metadata,
        "waiting": dig(status, "containerStatuses", 0, "state", "waiting", "reason"),
        "scheduled": {key: scheduled.get(key) for key in ("status", "reason", "message")},
        "qos_class": status.get("qosClass"),
        **resources_of(pod),
        "container_id": dig(status, "containerStatuses", 0, "containerID"),
        "restart_count": dig(status, "containerStatuses", 0, "restartCount"),
    }


def quota_summary(quota: Manifest) -> Manifest:
    return {
        "name": quota["metadata"]["name"],
        "uid": quota["metadata"]["uid"],
        "hard": dig(quota, "spec", "hard") or {},
        "used": dig(quota, "status", "used") or {},
    }


def scrubbed(value: Any, parent: str = "") -> Any:
    """Without env values, commands, annotations and bookkeeping, which evidence and facts never hold."""
    if isinstance(value, list):
        return [scrubbed(item, parent) for item in value]
    if not isinstance(value, dict):
        return redacted(value) if parent == "message" and isinstance(value, str) else value
    dropped = ("annotations", "managedFields") if parent == "metadata" else ("env", "command", "args", "httpHeaders")
    return {str(key): scrubbed(item, key) for key, item in value.items() if parent == "labels" or key not in dropped}
