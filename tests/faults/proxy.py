"""A loopback proxy in front of a real API server. It passes everything on, except where a test injects a fault."""

import contextlib
import json
import select
import socket
import ssl
import threading
from http.client import HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FaultProxy(ThreadingHTTPServer):
    def __init__(self, cluster):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.config = json.loads(cluster.kubeconfig.read_text())
        self.authority = cluster.dir / self.config["clusters"][0]["cluster"]["certificate-authority"]
        self.upstream_port = cluster.port
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.faults, self.seen = [], []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def inject(self, request, fault, times=1):
        """`request` is part of 'METHOD /path?query'; `fault` takes the handler."""
        self.faults += [(request, fault)] * times

    def count(self, request):
        return sum(request in line for line in self.seen)

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients that give up are what these tests are about."""


def status(code, message="injected", **headers):
    body = json.dumps({"kind": "Status", "code": code, "message": message}).encode()
    return lambda handler: handler.answer(
        code, body, {name.replace("_", "-"): value for name, value in headers.items()}
    )


def cut_in_mid_body(handler):
    code, body = handler.forward()
    handler.answer(code, body[: len(body) // 2], {"Content-Length": len(body)})
    handler.close_connection = True


def hang(handler):
    handler.server.released.wait(120)


def drip(handler):
    handler.answer(200, b"", {"Content-Length": 10**6})
    while not handler.server.released.wait(0.05):
        handler.wfile.write(b" ")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock = threading.Lock()

    def serve(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        line = f"{self.command} {self.path}"
        with self.lock:
            self.server.seen.append(line)
            fault = next((one for one in self.server.faults if one[0] in line), None)
            if fault:
                self.server.faults.remove(fault)
        fault[1](self) if fault else self.answer(*self.forward())

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def do_CONNECT(self):
        """As an HTTP proxy, it tunnels to the API server and nowhere else."""
        self.server.seen.append(f"CONNECT {self.path}")
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", self.server.upstream_port)) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            ends = {self.connection: upstream, upstream: self.connection}
            while not self.server.released.is_set():
                for end in select.select(list(ends), [], [], 0.1)[0]:
                    if not (data := end.recv(65536)):
                        return
                    ends[end].sendall(data)

    def forward(self):
        context = ssl.create_default_context(cafile=self.server.authority)
        with contextlib.closing(HTTPSConnection("127.0.0.1", self.server.upstream_port, context=context)) as upstream:
            upstream.request(self.command, self.path, self.body, dict(self.headers))
            answer = upstream.getresponse()
            return answer.status, answer.read()

    def answer(self, code, body, headers=None):
        self.send_response(code)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
