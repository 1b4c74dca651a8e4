"""Fill a real API server with a synthetic cluster."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

from ansible_collections.headroom.k8s.plugins.module_utils._io.api import Api, manifest_path
from synthetic import Manifest, Size, manifests

ORDER = ("Namespace", "Node", "Deployment", "ReplicaSet", "HorizontalPodAutoscaler", "Pod", "ResourceQuota")
# No controller runs, so the objects stay as they are written.
QUIET = {"nodes": 0, "agent": False, "scheduler": False, "controllers": ""}


def seed(api: Api, size: Size) -> None:
    uids: dict[str, str] = {}

    def create(manifest: Manifest) -> None:
        metadata = manifest["metadata"]
        owners = [owner | {"uid": uids[owner["uid"]]} for owner in metadata.get("ownerReferences", ())]
        own = {key: metadata[key] for key in ("name", "namespace", "labels") if key in metadata}
        uids[metadata["uid"]] = api.create(manifest | {"metadata": own | {"ownerReferences": owners}})["metadata"][
            "uid"
        ]
        if manifest["kind"] == "Namespace":
            account = {"name": "default", "namespace": metadata["name"]}
            api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
        elif "status" in manifest and manifest["kind"] != "Node":
            api.patch(f"{manifest_path(manifest)}/status", {"status": manifest["status"]})

    def rank(manifest: Manifest) -> int:
        return ORDER.index(manifest["kind"])

    with ThreadPoolExecutor(8) as writers:
        for _, batch in groupby(sorted(manifests(size), key=rank), rank):
            list(writers.map(create, batch))
