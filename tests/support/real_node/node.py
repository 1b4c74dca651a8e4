"""The node's own processes: `python -m support.real_node.node outside|inside SETTINGS`.

`outside` makes the cgroups and namespaces, and removes them. `inside` is the namespaces' first process, so all ends
with it. It ends when its standard input closes, which also happens when the tests are killed.
"""

import json
import os
import resource
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from ansible_collections.headroom.k8s.plugins.module_utils._model.libraries import msgspec
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import folder as folders
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import lifecycle
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox.settings import Tuning

from support.real_node import containment, image

NAME = "real-node"
ADDRESS, SUBNET = "10.244.0.1", "10.244.0.0/24"
RUNTIME = "/run/containerd/containerd.sock"
CONTAINERD = """
version = 2
root = "/run/containerd-root"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
disable_apparmor = true
containerd.snapshotter = "native"
cni.bin_dir = "/run/containernetworking-plugins-files/usr/lib/cni"
cni.conf_dir = "/run/networks"
"""
NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "plugins": [
        {"type": "bridge", "bridge": "cni0", "ipMasq": False, "ipam": {"type": "host-local", "subnet": SUBNET}}
    ],
}
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "containerRuntimeEndpoint": f"unix://{RUNTIME}",
    # Its port exists only inside the node's network namespace.
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},
    "cgroupDriver": "cgroupfs",
    "failCgroupV1": False,
    "failSwapOn": False,
    "protectKernelDefaults": True,
    "makeIPTablesUtilChains": False,
    "hairpinMode": "none",
    "oomScoreAdj": 0,
    "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[0],
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"memory.available": "0%"},
    "resolvConf": "",
    "volumePluginDir": "/run/volume-plugins",
    "nodeStatusUpdateFrequency": "2s",
}


def outside(settings):
    with containment.child_cgroups(settings["cgroup"]) as cgroups:

        def join():
            for cgroup in cgroups:
                (cgroup / "cgroup.procs").write_text("0")

        settings = {**settings, "hierarchies": list(containment.own_cgroups())}
        command = [*containment.UNSHARE, sys.executable, "-m", __spec__.name, "inside", json.dumps(settings)]
        subprocess.run(command, preexec_fn=join, pass_fds=[settings["listener"]])


def inside(settings):
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    folder, listener = Path(settings["folder"]), socket.socket(fileno=settings["listener"])
    containment.seal(folder, settings["hierarchies"])
    for package, files in settings["tools"].items():
        Path(f"/run/{package}-files").symlink_to(files)
    os.environ["PATH"] = f"/run/containerd-files/usr/bin:/run/runc-files/usr/sbin:{os.environ['PATH']}"
    os.environ["XDG_STATE_HOME"] = "/run/state"
    os.environ["TMPDIR"] = "/run"
    busybox = next(Path(settings["tools"]["busybox-static"]).glob("**/bin/busybox"))
    _connect_network(busybox)

    # The API server takes the port that the tests' listener has outside, so one kubeconfig serves both sides.
    port = listener.getsockname()[1]
    folders.save(folder / "sandbox", folders.Saved(port=port))
    sandbox = lifecycle.start(folder / "sandbox", nodes=[], tuning=msgspec.convert(settings["tuning"], Tuning))
    _start_runtime(folder, busybox)
    _start_kubelet(folder, sandbox)
    threading.Thread(target=_relay, args=(listener, port), daemon=True).start()
    (folder / "started").touch()
    while True:
        os.wait()  # orphans fall to the first process


def _exit_when_input_closes():
    os.read(0, 1)
    os._exit(0)


def _connect_network(busybox):
    socket.sethostname(NAME)
    for change in (
        "link set lo up",
        "link add cni0 type bridge",
        f"addr add {ADDRESS}/24 dev cni0",
        "link set cni0 up",
    ):
        containment.require(busybox, "ip", *change.split())
    Path("/run/networks").mkdir()
    Path("/run/networks/pods.conflist").write_text(json.dumps(NETWORK))


def _start_runtime(folder, busybox):
    Path("/run/containerd.toml").write_text(CONTAINERD.format(pause=image.TAGGED))
    _spawn(folder, "containerd", "--config=/run/containerd.toml")
    wait_for(Path(RUNTIME).exists, timeout=120, what="containerd")
    load = ["ctr", "--namespace=k8s.io", "images", "import", "--snapshotter=native", "-"]
    subprocess.run(load, input=image.archive(busybox), check=True)


def _start_kubelet(folder, sandbox):
    Path("/run/kubelet.json").write_text(json.dumps(KUBELET))
    places = ("--config=/run/kubelet.json", "--root-dir=/run/kubelet", "--cert-dir=/run/kubelet/pki")
    _spawn(
        folder,
        sandbox.kubectl.with_name("kubelet"),
        *places,
        f"--kubeconfig={sandbox.kubeconfig}",
        f"--node-ip={ADDRESS}",
    )


def _spawn(folder, program, *arguments):
    with (folder / f"{Path(program).name}.log").open("w") as log:
        subprocess.Popen([program, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def _relay(listener, port):
    """The listener was opened on the host's loopback, and stays there."""
    while True:
        caller, _ = listener.accept()
        server = socket.create_connection(("127.0.0.1", port))
        for source, sink in ((caller, server), (server, caller)):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=_copy, args=(source, sink), daemon=True).start()


def _copy(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    given = json.loads(sys.argv[2])
    try:
        {"outside": outside, "inside": inside}[sys.argv[1]](given)
    except containment.RefusedError as refusal:
        Path(given["folder"], "refused").write_text(str(refusal))
