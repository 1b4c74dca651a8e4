"""One request to the API server: deadlines, safe retries, and errors that name their cause."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlencode

from .._model.errors import HeadroomError
from .._model.libraries import LazyLibrary, msgspec
from .._model.meta import MANAGER

urllib3 = LazyLibrary("urllib3")

CONNECT_SECONDS = 5.0
SILENCE_SECONDS = 20.0
REQUEST_SECONDS = 60.0
ATTEMPTS = 4

_LOOPBACK = re.compile(r"https?://(127\.[0-9.]+|localhost|\[::1\])(:|/|$)")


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
        return decode_answer(self.body, Any)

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

    def __init__(self, message: str) -> None:
        super().__init__(message, cause="unreachable")


class Transport:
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


def decode_answer(body: bytes, type_: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=type_)
    except msgspec.DecodeError as error:
        raise HeadroomError(f"The server's answer is not what a Kubernetes API sends: {error}") from error
