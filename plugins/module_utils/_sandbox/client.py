"""Calls and watches on a sandbox's own API server.

The general client reads any kubeconfig and takes half a second to import. A warm start and the resident agent
know their address and token, and need only the standard library.
"""

from __future__ import annotations

import http.client
import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .._model.errors import HeadroomError
from . import pki

Manifest = dict[str, Any]
WATCH_SECONDS = 1800


class CallError(HeadroomError):
    """The API server refused a call, or (with status 0) did not answer."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, folder: Path, port: int, user: str = pki.ADMIN) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=folder / "pki" / "ca.crt")
        self._authorization = f"Bearer {pki.token(folder / 'pki', user)}"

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
        """Every present object as ADDED, then each change, until the server ends the watch."""
        target = f"{path}?{query}&watch=true&resourceVersion=0&timeoutSeconds={WATCH_SECONDS}"
        with self._open("GET", target, timeout=WATCH_SECONDS + 60) as response:
            for event in map(json.loads, response):
                if event["type"] == "ERROR":
                    return
                yield event["type"], event["object"]

    def _unless_missing(self, method: str, path: str, body: Manifest | None = None) -> Manifest | None:
        try:
            return self.call(method, path, body)
        except CallError as error:
            if error.status == http.HTTPStatus.NOT_FOUND:
                return None
            raise

    @contextmanager
    def _open(
        self, method: str, path: str, body: Manifest | None = None, media: str = "json", timeout: float = 30
    ) -> Iterator[http.client.HTTPResponse]:
        connection = http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=timeout)
        headers = {"Authorization": self._authorization, "Content-Type" if body else "Accept": f"application/{media}"}
        try:
            connection.request(method, path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            if response.status >= http.HTTPStatus.BAD_REQUEST:
                raise CallError(f"The sandbox refused {method} {path}: {_reason(response)}", response.status)
            yield response
        except (OSError, http.client.HTTPException) as error:
            raise CallError(f"The sandbox's API server did not answer {method} {path}: {error}") from error
        finally:
            connection.close()


def _reason(response: http.client.HTTPResponse) -> str:
    text = response.read().decode(errors="replace")
    return str(json.loads(text).get("message")) if text.startswith("{") else text
