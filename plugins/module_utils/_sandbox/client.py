"""Calls and watches on a sandbox's own API server.

The general client reads any kubeconfig, needs urllib3, and cannot watch. A warm start and the resident agent
know their address and token, and need only the standard library to call.
"""

from __future__ import annotations

import json
import ssl
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any

from .._model.errors import HeadroomError
from . import pki

Manifest = dict[str, Any]
WATCH_SECONDS = 1800
KEEP_SECONDS = 30  # well within the 90 s after which the server closes an idle connection


class CallError(HeadroomError):
    """The API server refused a call, or (with status 0) did not answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Safe to share between threads. It keeps its connections, because a handshake costs more than a call."""

    def __init__(self, folder: Path, port: int, user: str = pki.ADMIN) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=folder / "pki" / "ca.crt")
        self._authorization = f"Bearer {pki.token(folder / 'pki', user)}"
        self._idle: deque[tuple[float, HTTPSConnection]] = deque()
        weakref.finalize(self, _close_all, self._idle)

    def call(self, method: str, path: str, body: Manifest | None = None, media: str = "json") -> Manifest:
        """`media` is the type of the body or, without one, of the answer."""
        with self._open(method, path, body, media) as response:
            return dict(json.load(response))

    def find(self, path: str) -> Manifest | None:
        return self._unless_missing("GET", path)

    def delete(self, path: str, **preconditions: str) -> None:
        self._unless_missing("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": preconditions})

    def apply(self, path: str, manifest: Manifest) -> Manifest:
        return self.call("PATCH", f"{path}?fieldManager=headroom-sandbox&force=true", manifest, "apply-patch+yaml")

    def answers(self, path: str, timeout: float = 30) -> bool:
        try:
            with self._open("GET", path, timeout=timeout):
                return True
        except CallError:
            return False

    def watch(self, path: str, query: str) -> Iterator[tuple[str, Manifest]]:
        """Every present object as ADDED, then each change, until the server no longer has the changes that we lack."""
        present = self.call("GET", f"{path}?{query}&resourceVersion=0")
        version = present["metadata"]["resourceVersion"]
        yield from (("ADDED", item) for item in present.pop("items"))
        while True:  # the server also ends a watch that falls behind in a burst
            target = f"{path}?{query}&watch=true&resourceVersion={version}&timeoutSeconds={WATCH_SECONDS}"
            with self._open("GET", target, timeout=WATCH_SECONDS + 60) as response:
                for event in map(json.loads, response):
                    if event["type"] == "ERROR":
                        return
                    version = event["object"]["metadata"]["resourceVersion"]
                    yield event["type"], event["object"]

    def _unless_missing(self, method: str, path: str, body: Manifest | None = None) -> Manifest | None:
        try:
            return self.call(method, path, body)
        except CallError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return None
            raise

    @contextmanager
    def _open(
        self, method: str, path: str, body: Manifest | None = None, media: str = "json", timeout: float = 30
    ) -> Iterator[HTTPResponse]:
        connection = self._connection(timeout)
        headers = {"Authorization": self._authorization, "Content-Type" if body else "Accept": f"application/{media}"}
        try:
            connection.request(method, path, json.dumps(body).encode() if body else None, headers)
            response = connection.getresponse()
            if response.status >= HTTPStatus.BAD_REQUEST:
                raise CallError(f"The sandbox refused {method} {path}: {_reason(response)}", response.status)
            yield response
            response.read()
        except BaseException as error:
            connection.close()
            if isinstance(error, OSError | HTTPException):
                raise CallError(f"The sandbox's API server did not answer {method} {path}: {error}") from error
            raise
        self._idle.append((time.monotonic(), connection))

    def _connection(self, timeout: float) -> HTTPSConnection:
        with suppress(IndexError):
            while True:
                since, connection = self._idle.pop()
                if connection.timeout == timeout and time.monotonic() - since < KEEP_SECONDS:
                    return connection
                connection.close()
        return HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=timeout)


def _close_all(idle: deque[tuple[float, HTTPSConnection]]) -> None:
    for _, connection in idle:
        connection.close()


def _reason(response: HTTPResponse) -> str:
    text = response.read().decode(errors="replace")
    return str(json.loads(text).get("message")) if text.startswith("{") else text
