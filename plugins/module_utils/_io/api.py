"""Kubernetes objects over the transport: their paths, paged lists, and writes."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import quote

from .._model.libraries import msgspec
from .._model.meta import MANAGER, KubeObject
from .compaction import compacted
from .transport import ApiError, Transport, decode_answer

K = TypeVar("K", bound=KubeObject)
Manifest = dict[str, Any]

PAGE_SIZE = 1000
LIST_RESTARTS = 2

APPLY_PATCH = "application/apply-patch+yaml"
MERGE_PATCH = "application/merge-patch+json"
_CONTINUE = re.compile(rb'"continue":\s*"([^"]+)"')


def api_path(api_version: str, plural: str, name: str | None = None, namespace: str | None = None) -> str:
    root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
    scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
    return f"{root}{scope}/{plural}" + (f"/{quote(name, safe='')}" if name else "")


def path_of(kind: type[KubeObject], name: str | None = None, namespace: str | None = None) -> str:
    return api_path(kind.api_version, kind.plural, name, namespace if kind.namespaced else None)


def manifest_path(manifest: Mapping[str, Any], *, collection: bool = False) -> str:
    """Where a manifest lives. Its plural follows English spelling, as those of the built-in kinds do."""
    kind, metadata = manifest["kind"].lower(), manifest["metadata"]
    plural = re.sub(r"(?<![aeiou])y$", "ie", kind) + ("es" if kind.endswith("s") else "s")
    return api_path(manifest["apiVersion"], plural, None if collection else metadata["name"], metadata.get("namespace"))


class Api(Transport):
    def get(self, path: str, **query: Any) -> Manifest | None:
        """The whole object, or None when the server says that there is none."""
        response = self.request("GET", path, query=query)
        if response.status == 404:
            return None
        if not response.ok:
            raise ApiError(f"GET {path}", response)
        manifest: Manifest = response.json()
        return manifest

    def find(self, kind: type[K], name: str, namespace: str | None = None) -> K | None:
        manifest = self.get(path_of(kind, name, namespace))
        return None if manifest is None else msgspec.convert(manifest, kind)

    def items(self, kind: type[K], namespace: str | None = None, **query: Any) -> list[K]:
        """Every object of a kind, in the model. `query` takes labelSelector and fieldSelector."""
        return self.list_path(path_of(kind, None, namespace), kind, **query)

    def list_path(self, path: str, item_type: Any = Manifest, **query: Any) -> list[Any]:
        """A whole list. When its continue token expires it starts again, so the items are of one moment."""
        for _ in range(LIST_RESTARTS):
            try:
                return self._read_pages(path, item_type, {"limit": PAGE_SIZE, **query})
            except ApiError as error:
                if error.status != 410:
                    raise
        return self._read_pages(path, item_type, query)

    def _read_pages(self, path: str, item_type: Any, query: Mapping[str, Any]) -> list[Any]:
        def fetch(token: str | None) -> bytes:
            return self.call("GET", path, query={**query, "continue": token}).body

        items: list[Any] = []
        body = fetch(None)
        with ThreadPoolExecutor(1) as ahead:
            while True:
                # The token precedes the items, so the next page can be on its way while this one is decoded.
                early = _CONTINUE.search(body[:4096].partition(b'"items"')[0])
                following: Future[bytes] | None = ahead.submit(fetch, early[1].decode()) if early else None
                page = decode_answer(body, _page_type(item_type))
                items += compacted(page.items or ())
                token = page.metadata.get("continue")
                if not token:
                    return items
                body = following.result() if following and early and early[1].decode() == token else fetch(token)

    def create(self, manifest: Mapping[str, Any], *, dry_run: bool = False) -> Manifest:
        path = manifest_path(manifest, collection=True)
        return dict(self.call("POST", path, manifest, query=_write_options(dry_run)).json())

    def apply(self, manifest: Mapping[str, Any], *, manager: str = MANAGER, dry_run: bool = False) -> Manifest:
        """Server-side apply. It takes over the fields that the manifest names."""
        query = {**_write_options(dry_run), "fieldManager": manager, "force": "true"}
        headers = {"Content-Type": APPLY_PATCH}
        return dict(self.call("PATCH", manifest_path(manifest), manifest, query=query, headers=headers).json())

    def patch(self, path: str, patch: Any, *, content_type: str = MERGE_PATCH, dry_run: bool = False) -> Manifest:
        headers = {"Content-Type": content_type}
        return dict(self.call("PATCH", path, patch, query=_write_options(dry_run), headers=headers).json())

    def delete(self, path: str, *, uid: str, grace_seconds: int | None = None) -> bool:
        """Delete exactly that object. False when it is gone already, even if another now has its name."""
        options = {
            "preconditions": {"uid": uid},
            "gracePeriodSeconds": grace_seconds,
            "propagationPolicy": "Background",
        }
        response = self.request("DELETE", path, options)
        if not response.ok and response.status not in (404, 409):
            raise ApiError(f"DELETE {path}", response)
        return response.ok


def _write_options(dry_run: bool) -> dict[str, str | None]:
    return {"fieldManager": MANAGER, "dryRun": "All" if dry_run else None}


@functools.cache
def _page_type(item_type: Any) -> Any:
    return msgspec.defstruct("Page", [("items", list[item_type] | None), ("metadata", dict[str, Any], {})])
