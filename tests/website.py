"""A real HTTP server on loopback whose pages a test sets and changes, and which logs what it is asked."""

import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32


def page(title, body="", links=(), head=""):
    anchors = "".join(f'<a href="{link}">link</a> ' for link in links)
    return f"<!doctype html><html><head><title>{title}</title>{head}</head><body><p>{body}</p>{anchors}</body></html>"


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)  # None leaves a default header out, and a list repeats one
    pause: float = 0


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


def raw(data):
    """Answers with these very bytes, and hangs up."""

    def write(asked):
        asked.connection.wfile.write(data)

    return write


@dataclass
class Asked:
    path: str
    headers: object
    at: float
    status: int = 0
    method: str = "GET"
    body: bytes = b""
    connection: object = None  # the request handler, for a test that writes the bytes itself


class Website:
    """`pages` maps a path to text, a Reply, or a function of an Asked that returns either.

    `fallback` answers other paths. A function that returns None has dealt with the connection itself.
    """

    def __init__(self, pages=None, *, fallback=None, host="127.0.0.1", tls=None):
        self.pages, self.fallback, self.log = dict(pages or {}), fallback or Reply(status=404), []
        self._server = _Server((host, 0), _Handler)
        self._server.website = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"{host}:{self.port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.url = f"{self.origin}/"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def paths(self):
        return [asked.path for asked in self.log]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """A crawler hangs up on what it does not want."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        website, asked = self.server.website, Asked(self.path, self.headers, time.monotonic(), connection=self)
        asked.method, asked.body = self.command, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        website.log.append(asked)
        reply = website.pages.get(self.path, website.fallback)
        reply = reply(asked) if callable(reply) else reply
        if reply is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        time.sleep(reply.pause)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {"Content-Type": "text/html; charset=utf-8", "ETag": f'"{crc32(body)}"'} | reply.headers
        is_unchanged = reply.status == 200 and self.headers.get("If-None-Match", "") == headers["ETag"]
        asked.status, body = (304, b"") if is_unchanged else (reply.status, body)
        self.send_response(asked.status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            for each in value if isinstance(value, list) else [] if value is None else [value]:
                self.send_header(name, each)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass
