"""The Pod Security Standards, for where no dry run can be had. They read fields that only a manifest has."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..._model.nested import dig
from .refusal import Refusal

_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)
_SELINUX_TYPES = (None, "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t")
_SYSCTLS = (
    "kernel.shm_rmid_forced",
    *(f"net.ipv4.{name}" for name in ("ip_local_port_range", "ip_local_reserved_ports", "ip_unprivileged_port_start")),
    *(f"net.ipv4.tcp_keepalive_{name}" for name in ("time", "intvl", "probes")),
    *(f"net.ipv4.{name}" for name in ("ping_group_range", "tcp_syncookies", "tcp_fin_timeout", "tcp_rmem", "tcp_wmem")),
)
_VOLUME_FIELDS = {
    *("name", "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
    *("persistentVolumeClaim", "projected", "secret"),
}
_CONFINED = ("RuntimeDefault", "Localhost")
_HANDLERS = ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop")

Part = Mapping[str, Any]


def check_pod_security(level: str, template: Part) -> Refusal | None:
    """By the latest version of the standards, with no exemptions."""
    if level == "privileged":
        return None
    spec = template["spec"]
    containers = _list(spec, "containers") + _list(spec, "initContainers")
    broken = [*_baseline(template, spec, containers), *(() if level == "baseline" else _restricted(spec, containers))]
    if not broken:
        return None
    return Refusal("pod_security", f'violates PodSecurity "{level}:latest": {", ".join(dict.fromkeys(broken))}')


def _baseline(template: Part, spec: Part, containers: list[Part]) -> Iterator[str]:
    if any(spec.get(name) for name in ("hostNetwork", "hostPID", "hostIPC")):
        yield "host namespaces"
    if any(volume.get("hostPath") is not None for volume in _list(spec, "volumes")):
        yield "hostPath volumes"
    if any(_at(one, "name") not in _SYSCTLS for one in _list(spec, "securityContext.sysctls")):
        yield "forbidden sysctls"
    for key, value in (_at(template, "metadata.annotations") or {}).items():
        confined = not value or value == "runtime/default" or value.startswith("localhost/")
        if str(key).startswith("container.apparmor.security.beta.kubernetes.io/") and not confined:
            yield "forbidden AppArmor profile"
    for context in (_at(holder, "securityContext") for holder in (spec, *containers)):
        yield from _baseline_context(context)
    for container in containers:
        if any(port.get("hostPort") for port in _list(container, "ports")):
            yield "hostPort"
        if any(_at(container, f"{handler}.{how}.host") for handler in _HANDLERS for how in ("httpGet", "tcpSocket")):
            yield "probe or lifecycle host"


def _baseline_context(context: Any) -> Iterator[str]:
    if _at(context, "privileged"):
        yield "privileged"
    if _at(context, "windowsOptions.hostProcess"):
        yield "hostProcess"
    if any(name not in _CAPABILITIES for name in _list(context, "capabilities.add")):
        yield "non-default capabilities"
    if _at(context, "procMount") not in (None, "Default"):
        yield "procMount"
    if _at(context, "appArmorProfile.type") not in (None, *_CONFINED):
        yield "forbidden AppArmor profile"
    if _at(context, "seccompProfile.type") not in (None, *_CONFINED):
        yield "seccompProfile"
    selinux = _at(context, "seLinuxOptions")
    if _at(selinux, "type") not in _SELINUX_TYPES or _at(selinux, "user") or _at(selinux, "role"):
        yield "seLinuxOptions"


def _restricted(spec: Part, containers: list[Part]) -> Iterator[str]:
    if any(
        key not in _VOLUME_FIELDS and value is not None for one in _list(spec, "volumes") for key, value in one.items()
    ):
        yield "restricted volume types"
    shared = _at(spec, "securityContext")
    for own in (_at(container, "securityContext") for container in containers):
        non_root = _at(own, "runAsNonRoot"), _at(shared, "runAsNonRoot")
        if False in non_root or True not in non_root:
            yield "runAsNonRoot != true"
        if 0 in (_at(own, "runAsUser"), _at(shared, "runAsUser")):
            yield "runAsUser=0"
        if _at(spec, "os.name") == "windows":
            continue
        if _at(own, "allowPrivilegeEscalation") is not False:
            yield "allowPrivilegeEscalation != false"
        added, dropped = _list(own, "capabilities.add"), _list(own, "capabilities.drop")
        if "ALL" not in dropped or any(name != "NET_BIND_SERVICE" for name in added):
            yield "unrestricted capabilities"
        if not (_at(own, "seccompProfile.type") or _at(shared, "seccompProfile.type")):
            yield "seccompProfile"


def _at(part: Any, path: str) -> Any:
    return dig(part, *path.split("."))


def _list(part: Any, path: str) -> list[Any]:
    found = _at(part, path)
    return found if isinstance(found, list) else []
