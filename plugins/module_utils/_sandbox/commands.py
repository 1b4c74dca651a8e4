"""The control plane's command lines. Paths are relative to the sandbox's folder, so any folder name works."""

from __future__ import annotations

from .settings import Tuning

# etcd wants host:port even for a socket, and takes that as the file's name.
ETCD_SOCKET, PEER_SOCKET = "etcd.sock:0", "peer.sock:0"
CLIENT_RATE = ("--kube-api-qps=2000", "--kube-api-burst=4000")
NO_SERVER = ("--secure-port=0", "--leader-elect=false")


def etcd(tuning: Tuning) -> list[str]:
    return [
        "--data-dir=etcd",
        f"--listen-client-urls=unix://{ETCD_SOCKET}",
        f"--advertise-client-urls=unix://{ETCD_SOCKET}",
        f"--listen-peer-urls=unix://{PEER_SOCKET}",
        f"--initial-advertise-peer-urls=unix://{PEER_SOCKET}",
        f"--initial-cluster=default=unix://{PEER_SOCKET}",
        "--logger=zap",
        "--log-level=warn",
        "--snapshot-count=10000",
        *(() if tuning.fsync else ("--unsafe-no-fsync",)),
    ]


def apiserver(port: int, tuning: Tuning) -> list[str]:
    return [
        f"--etcd-servers=unix://{ETCD_SOCKET}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        "--tls-cert-file=pki/server.crt",
        "--tls-private-key-file=pki/server.key",
        "--token-auth-file=pki/tokens.csv",
        "--anonymous-auth=false",
        "--authorization-mode=Node,RBAC",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=pki/accounts.key",
        "--service-account-signing-key-file=pki/accounts.key",
        # The API server dials a webhook's cluster IP, which must not be an address on the user's network.
        "--service-cluster-ip-range=127.96.0.0/16",
        "--allow-privileged=true",
        "--profiling=false",
        # A new node takes pods at once, also when the controller that would lift its first taint is off.
        "--disable-admission-plugins=TaintNodesByCondition",
        "--proxy-client-cert-file=pki/client.crt",
        "--proxy-client-key-file=pki/client.key",
        *tuning.apiserver_flags,
    ]


def scheduler() -> list[str]:
    return ["--kubeconfig=pki/kube-scheduler.kubeconfig", *NO_SERVER, *CLIENT_RATE]


def controller_manager(tuning: Tuning) -> list[str]:
    return [
        "--kubeconfig=pki/kube-controller-manager.kubeconfig",
        *NO_SERVER,
        *CLIENT_RATE,
        f"--controllers={tuning.controllers}",
        "--root-ca-file=pki/ca.crt",
        "--service-account-private-key-file=pki/accounts.key",
        "--flex-volume-plugin-dir=run/volume-plugins",
        "--horizontal-pod-autoscaler-sync-period=2s",
        # Frees what a refused create was charged. Much shorter, and a recount often misses a pod in flight.
        "--resource-quota-sync-period=30s",
        "--pvclaimbinder-sync-period=5s",
        # Rare heartbeats keep hundreds of idle nodes cheap.
        "--node-monitor-grace-period=1h",
        *tuning.controller_flags,
    ]
