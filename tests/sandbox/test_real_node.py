"""The real node runs real containers, and leaves the host as it was."""

import os
import re
from pathlib import Path

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from support.real_node import containment
from support.real_node.fixture import real_node as start_real_node

HOST_FOLDERS = ("/run", "/var/lib", "/var/log/pods", "/var/log/containers", "/opt", "/etc/cni", "/usr/libexec")
NODE_TRACES = re.compile("kube|container|cni|runc|pods|netns")


def host_state():
    return {
        "kernel": {name: Path("/proc/sys", name).read_text() for name in containment.KERNEL_SETTINGS},
        "forwarding": Path("/proc/sys/net/ipv4/ip_forward").read_text(),
        "name": os.uname().nodename,
        "bridge": Path("/sys/class/net/cni0").exists(),
        "mounts": [line for line in Path("/proc/self/mounts").read_text().splitlines() if "/run/kubelet" in line],
        "files": [
            path for name in HOST_FOLDERS for path in sorted(Path(name).glob("*")) if NODE_TRACES.search(str(path))
        ],
    }


def pod(name, image, script, limits):
    security = {
        "runAsNonRoot": True,
        "runAsUser": 65534,
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container = {"name": "main", "image": image, "command": ["sh", "-c", script], "securityContext": security}
    spec = {"containers": [{**container, "resources": {"limits": limits}}], "terminationGracePeriodSeconds": 1}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "proof"}, "spec": spec}


def await_container(node, name, holds):
    def probe():
        return next(filter(holds, node.get("pod", name, "-n", "proof")["status"].get("containerStatuses", [])), None)

    return wait_for(probe, timeout=180, what=lambda: node.kubectl("describe", "pod", name, "-n", "proof"))


def throttled_periods(node):
    metrics = node.kubectl("get", "--raw", f"/api/v1/nodes/{node.name}/proxy/metrics/cadvisor")
    counts = re.findall(
        r'^container_cpu_cfs_throttled_periods_total\{container="main".*pod="busy"\} (\d+)', metrics, re.M
    )
    return sum(map(int, counts))


def test_containers_really_run_and_the_host_is_unchanged(tmp_path):
    if not Path("/proc/sys/kernel/keys").exists():
        pytest.skip("a real node needs Linux with the kernel's key store")
    before = host_state()
    with start_real_node(tmp_path) as node:
        node.add_namespace("proof", {"pod-security.kubernetes.io/enforce": "restricted"})
        node.apply(
            pod("idle", node.image, "echo user $(id -u); sleep 3600", {"memory": "32Mi"}),
            pod("greedy", node.image, "exec dd if=/dev/zero of=/dev/null bs=200M", {"memory": "32Mi"}),
            pod("busy", node.image, "while :; do :; done", {"cpu": "50m"}),
        )
        assert await_container(node, "idle", lambda status: status["ready"])["containerID"].startswith("containerd://")
        wait_for(lambda: node.kubectl("logs", "idle", "-n", "proof") == "user 65534\n", timeout=60, what="the log")

        killed = await_container(node, "greedy", lambda status: "OOMKilled" in str(status["lastState"]))
        assert killed["lastState"]["terminated"]["exitCode"] == 137
        wait_for(lambda: throttled_periods(node), timeout=180, what="throttled CFS periods")
        assert host_state() == before
        cgroups = [parent / node.cgroup for parent in containment.own_cgroups().values()]
        assert all(cgroup.exists() for cgroup in cgroups)

    assert host_state() == before
    # The kernel removes only cgroups that hold no process.
    assert not any(cgroup.exists() for cgroup in cgroups)


def test_it_skips_with_the_reason_for_a_user_who_is_not_root(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(pytest.skip.Exception, match="needs root"), start_real_node(tmp_path):
        pass
