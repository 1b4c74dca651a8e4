"""What a kubelet would do for each virtual node: report Ready, start pods, and finish deletions."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from http import HTTPStatus

from ..client import CallError, Client, Manifest
from ..settings import VIRTUAL_LABEL
from . import statuses

LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
RENEW_SECONDS = 300
ATTEMPTS = 5
log = logging.getLogger(__name__)


class Kubelet:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._version = client.call("GET", "/version")["gitVersion"]
        self._workers = ThreadPoolExecutor(4)
        self._lock = threading.Lock()
        self._nodes: dict[str, str] = {}  # name to UID
        self._early: dict[str, dict[str, Manifest]] = {}  # by node and UID: pods whose node is not known to be ours
        self._staged: dict[str, str] = {}  # pod UID to the state that its status shows

    def follow_nodes(self) -> None:
        self._follow("/api/v1/nodes", f"labelSelector={VIRTUAL_LABEL}%3Dtrue", self._on_node)

    def follow_pods(self) -> None:
        self._follow("/api/v1/pods", "fieldSelector=spec.nodeName!%3D", self._on_pod)

    def renew_leases(self) -> None:
        while True:
            time.sleep(RENEW_SECONDS)
            for name, uid in self._nodes.copy().items():
                _persist(self._renew, name, uid)

    def _follow(self, path: str, query: str, handle: Callable[[str, Manifest], None]) -> None:
        while True:
            try:
                for event, item in self._client.watch(path, query):
                    with self._lock:
                        handle(event, item)
            except (CallError, ValueError) as error:
                log.warning("Watching %s again: %s", path, error)
                time.sleep(2)

    def _on_node(self, event: str, node: Manifest) -> None:
        name, uid = node["metadata"]["name"], node["metadata"]["uid"]
        if event == "DELETED":
            self._nodes.pop(name, None)
            return
        if statuses.awaits_kubelet(node):
            self._workers.submit(_persist, self._report_ready, node)
        if self._nodes.get(name) != uid:
            self._nodes[name] = uid
            self._workers.submit(_persist, self._renew, name, uid)
            for pod in self._early.pop(name, {}).values():
                self._on_pod("ADDED", pod)

    def _on_pod(self, event: str, pod: Manifest) -> None:
        metadata, node = pod["metadata"], pod["spec"]["nodeName"]
        uid = metadata["uid"]
        if event == "DELETED":
            self._early.get(node, {}).pop(uid, None)
            self._staged.pop(uid, None)
        elif node not in self._nodes:
            self._early.setdefault(node, {})[uid] = pod
        elif "deletionTimestamp" in metadata:
            if metadata.get("deletionGracePeriodSeconds"):
                self._workers.submit(_persist, self._finish_deletion, pod)
        else:
            state = statuses.wanted_state(pod)
            restaged = self._staged.setdefault(uid, state) != state
            if statuses.is_untouched(pod) or (restaged and not statuses.has_ended(pod)):
                self._workers.submit(_persist, self._report_pod, pod)

    def _report_ready(self, node: Manifest) -> None:
        status = statuses.node_status(node, self._version, _now())
        self._patch_status(f"/api/v1/nodes/{node['metadata']['name']}", node, status)

    def _report_pod(self, pod: Manifest) -> None:
        uid = pod["metadata"]["uid"]
        self._patch_status(_pod_path(pod), pod, statuses.pod_status(pod, _now()))
        with self._lock:
            if uid in self._staged:
                self._staged[uid] = statuses.wanted_state(pod)

    def _patch_status(self, path: str, seen: Manifest, status: Manifest) -> None:
        """Only over the version that was seen, so that nobody's newer status is overwritten."""
        patch = {"metadata": {"resourceVersion": seen["metadata"]["resourceVersion"]}, "status": status}
        self._client.call("PATCH", f"{path}/status", patch, "merge-patch+json")

    def _finish_deletion(self, pod: Manifest) -> None:
        self._client.delete(_pod_path(pod), uid=pod["metadata"]["uid"])

    def _renew(self, name: str, uid: str) -> None:
        renewed = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        lease = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {
                "name": name,
                "ownerReferences": [{"apiVersion": "v1", "kind": "Node", "name": name, "uid": uid}],
            },
            "spec": {"holderIdentity": name, "leaseDurationSeconds": 4 * RENEW_SECONDS, "renewTime": renewed},
        }
        self._client.apply(f"{LEASES}/{name}", lease)


def _persist(action: Callable[..., None], *arguments: object) -> None:
    """Retry what may pass later. After a conflict, the watch brings the newer object."""
    for attempt in range(ATTEMPTS):
        try:
            action(*arguments)
        except CallError as error:
            if error.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND):
                return
            log.warning("%s", error)
            if HTTPStatus.BAD_REQUEST <= error.status < HTTPStatus.TOO_MANY_REQUESTS:
                return
            time.sleep(2**attempt / 4)
        else:
            return


def _pod_path(pod: Manifest) -> str:
    return "/api/v1/namespaces/{namespace}/pods/{name}".format_map(pod["metadata"])


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
