"""The `metrics.k8s.io` API. Only the API server holds the client certificate, and it has authorised the caller."""

from __future__ import annotations

import json
import re
import socket
import socketserver
import ssl
from datetime import UTC, datetime
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from ..client import CallError, Client, Manifest
from .load import Load

GROUP, VERSION = "metrics.k8s.io", "v1beta1"
KINDS = {"pods": "PodMetrics", "nodes": "NodeMetrics"}
ROUTE = re.compile(rf"/apis/{GROUP}/{VERSION}(?P<scope>/namespaces/[^/]+)?/(?P<plural>pods|nodes)(?P<name>/[^/]+)?")


class MetricsServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, listener: socket.socket, pki: Path, client: Client) -> None:
        super().__init__(listener.getsockname(), Handler, bind_and_activate=False)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pki / "ca.crt")
        tls.load_cert_chain(pki / "server.crt", pki / "server.key")
        tls.verify_mode = ssl.CERT_REQUIRED
        self.socket.close()
        # Shaking hands on first read, in the request's thread, keeps a silent caller from blocking the others.
        self.socket = tls.wrap_socket(listener, server_side=True, do_handshake_on_connect=False)
        self.client = client


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: MetricsServer

    def do_GET(self) -> None:
        try:
            code, answer = 200, _answer(self.server.client, self.path)
        except CallError as error:
            code = error.status or HTTPStatus.SERVICE_UNAVAILABLE
            answer = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": str(error)}
            answer["reason"] = HTTPStatus(code).phrase.replace(" ", "")
        body = json.dumps(answer).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Autoscalers ask every two seconds; a line for each would fill the disk."""


def _answer(client: Client, target: str) -> Manifest:
    url = urlsplit(target)
    if url.path.rstrip("/") == f"/apis/{GROUP}/{VERSION}":
        resources = [
            {"name": plural, "singularName": "", "kind": kind, "namespaced": plural == "pods", "verbs": ["get", "list"]}
            for plural, kind in KINDS.items()
        ]
        return {
            "apiVersion": "v1",
            "kind": "APIResourceList",
            "groupVersion": f"{GROUP}/{VERSION}",
            "resources": resources,
        }
    if not (route := ROUTE.fullmatch(url.path)):
        raise CallError(f"{url.path} is not served", HTTPStatus.NOT_FOUND)
    selectors = {key: value for key, value in parse_qsl(url.query) if key in ("labelSelector", "fieldSelector")}
    if route["name"]:
        selectors = {"fieldSelector": f"metadata.name={route['name'][1:]}"}
    plural = route["plural"]
    objects = client.call("GET", f"/api/v1{route['scope'] or ''}/{plural}?resourceVersion=0&{urlencode(selectors)}")
    items = _measure(Load(client), plural, objects["items"])
    if not route["name"]:
        return {"apiVersion": f"{GROUP}/{VERSION}", "kind": f"{KINDS[plural]}List", "metadata": {}, "items": items}
    if not items:
        raise CallError(f"There are no metrics for {plural}{route['name']}", HTTPStatus.NOT_FOUND)
    return {"apiVersion": f"{GROUP}/{VERSION}", "kind": KINDS[plural], **items[0]}


def _measure(load: Load, plural: str, objects: list[Manifest]) -> list[Manifest]:
    # With no window, the autoscaler counts a pod from the second in which it became Ready.
    sample = {"timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), "window": "0s"}
    items = []
    for item in objects:
        metadata = {key: value for key, value in item["metadata"].items() if key in ("name", "namespace", "labels")}
        if plural == "nodes":
            items.append({"metadata": metadata, **sample, "usage": load.of_node(metadata["name"])})
        elif containers := load.of_pod(item):
            items.append({"metadata": metadata, **sample, "containers": containers})
    return items
