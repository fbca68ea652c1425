"""The base of the fake services: an HTTP server on a free loopback port."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    json: object


class Loopback:
    """A context manager with a `url` and a log of `requests`.

    A subclass's `respond(request)` returns (status, body, headers), where a body that is not
    bytes is sent as JSON, or None to say nothing until the server closes.
    """

    def __enter__(self):
        self.requests = []
        self.closing = threading.Event()
        self.lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        service, url = self.server.service, urlsplit(self.path)
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, sent)
        with service.lock:
            service.requests.append(request)
            reply = service.respond(request)
        if reply is None:
            service.closing.wait()
            return
        status, body, headers = reply
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_GET = do_HEAD = do_POST = do_PATCH = do_PUT = serve

    def log_message(self, *args):
        """Keep the server off stderr, which tests read."""
