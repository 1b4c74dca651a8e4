"""A small client for the Kubernetes API: deadlines, safe retries, paging, and errors that name their cause."""

from __future__ import annotations

import functools
import re
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from .._model.errors import HeadroomError
from .._model.libraries import LazyLibrary, msgspec
from .._model.meta import MANAGER, KubeObject
from .compaction import compacted

urllib3 = LazyLibrary("urllib3")

K = TypeVar("K", bound=KubeObject)
Manifest = dict[str, Any]

CONNECT_SECONDS = 5.0
SILENCE_SECONDS = 20.0
REQUEST_SECONDS = 60.0
ATTEMPTS = 4
PAGE_SIZE = 1000
LIST_RESTARTS = 2

MERGE_PATCH = "application/merge-patch+json"
_LOOPBACK = re.compile(r"https?://(127\.[0-9.]+|localhost|\[::1\])(:|/|$)")
_CONTINUE = re.compile(rb'"continue":\s*"([^"]+)"')


class Session(NamedTuple):
    server: str
    pool: Any
    headers: Callable[[], Any]
    context_namespace: Callable[[], str | None]


class Response(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str]

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def json(self) -> Any:
        return _decode(self.body, Any)

    @property
    def message(self) -> str:
        """The server's own words for a refusal."""
        try:
            return str(self.json()["message"])
        except (HeadroomError, KeyError, TypeError):
            return self.body[:200].decode(errors="replace").strip()


class ApiError(HeadroomError):
    """The server answered, and refused."""

    def __init__(self, what: str, response: Response) -> None:
        hint = " The credentials are missing, wrong or expired." if response.status == 401 else ""
        super().__init__(f"{what} failed with HTTP {response.status}: {response.message.rstrip('.')}.{hint}")
        self.status = response.status
        self.message = response.message


class UnreachableError(HeadroomError):
    """No whole answer came."""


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


class Api:
    """Safe to share between threads."""

    def __init__(self, open_session: Callable[[], Session]) -> None:
        self._open_session = open_session
        self._session = open_session()
        self._renewal = threading.Lock()

    @property
    def server(self) -> str:
        return self._session.server

    def context_namespace(self) -> str | None:
        return self._session.context_namespace()

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """The server's answer, whatever its status.

        A write is sent again only when it surely did not happen: the connection never opened, or the server
        said 401, or 429 with Retry-After. A disruption budget's 429 is an answer.
        """
        given = {name: value for name, value in (query or {}).items() if value is not None}
        target = f"{path}?{urlencode(given)}" if given else path
        deadline = time.monotonic() + REQUEST_SECONDS
        attempt = 0
        while True:
            attempt += 1
            session, pause = self._session, 0.05 * 3**attempt
            try:
                response = _send(session, method, target, body, headers or {}, deadline)
            except urllib3.exceptions.HTTPError as error:
                if (
                    attempt == ATTEMPTS
                    or not _may_resend(method, error)
                    or time.monotonic() > deadline - SILENCE_SECONDS
                ):
                    raise UnreachableError(_explain(session.server, method, path, error)) from error
            else:
                if response.status == 401 and attempt == 1:
                    self._renew(session)
                    continue
                retry_after = response.headers.get("Retry-After", "")
                throttled = response.status == 429 and (method == "GET" or retry_after.isdigit())
                pause = int(retry_after) if retry_after.isdigit() else min(pause, 2)
                again = (throttled and b"disruption budget" not in response.body) or (
                    response.status >= 500 and method == "GET" and attempt < ATTEMPTS
                )
                if not again or time.monotonic() + pause > deadline:
                    return response
            time.sleep(max(pause, 0.1))

    def _renew(self, stale: Session) -> None:
        """Read the kubeconfig or the token file again, or run the credential plugin again."""
        with self._renewal:
            if self._session is stale:
                self._session = self._open_session()

    def call(self, method: str, path: str, body: Any = None, **options: Any) -> Response:
        """As `request`, but a refusal raises ApiError."""
        response = self.request(method, path, body, **options)
        if not response.ok:
            raise ApiError(f"{method} {path}", response)
        return response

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
                page = _decode(body, _page_type(item_type))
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
        headers = {"Content-Type": "application/apply-patch+yaml"}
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


def _send(
    session: Session, method: str, target: str, body: Any, headers: Mapping[str, str], deadline: float
) -> Response:
    sent = session.headers()
    sent.update({"Accept": "application/json", "Content-Type": "application/json", "User-Agent": MANAGER, **headers})
    if not _LOOPBACK.match(session.server):  # compression pays only over a network
        sent["Accept-Encoding"] = "gzip"
    answer = session.pool.request(
        method,
        session.server + target,
        body=None if body is None else msgspec.json.encode(body),
        headers=sent,
        retries=False,
        preload_content=False,
        timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=SILENCE_SECONDS),
    )
    chunks = []
    while chunk := answer.read1(1 << 20):
        chunks.append(chunk)
        if time.monotonic() > deadline:
            answer.close()
            raise urllib3.exceptions.TimeoutError(f"the answer took more than {REQUEST_SECONDS:g} s")
    answer.release_conn()
    return Response(answer.status, b"".join(chunks), answer.headers)


def _never_sent(error: Exception) -> bool:
    kinds = urllib3.exceptions
    return isinstance(error, kinds.ConnectTimeoutError | kinds.ProxyError) or "CERTIFICATE_VERIFY" in str(error)


def _may_resend(method: str, error: Exception) -> bool:
    return "CERTIFICATE_VERIFY" not in str(error) and (method == "GET" or _never_sent(error))


def _explain(server: str, method: str, path: str, error: Exception) -> str:
    cause = re.sub(r"^\S*(Connection|ConnectionPool)[^)>]*[)>]: ", "", str(error))
    if "CERTIFICATE_VERIFY" in cause:
        return f"The certificate of the API server at {server} is not trusted; check the CA and the name: {cause}"
    if _never_sent(error):
        return f"Cannot reach the API server at {server}: {cause}"
    doubt = "" if method == "GET" else " The change may or may not have happened, so it was not sent again."
    return f"The API server at {server} gave no whole answer to {method} {path}: {cause}.{doubt}"


@functools.cache
def _page_type(item_type: Any) -> Any:
    return msgspec.defstruct("Page", [("items", list[item_type] | None), ("metadata", dict[str, Any], {})])


def _decode(body: bytes, type_: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=type_)
    except msgspec.DecodeError as error:
        raise HeadroomError(f"The server's answer is not what a Kubernetes API sends: {error}") from error
