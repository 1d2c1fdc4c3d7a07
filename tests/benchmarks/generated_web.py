"""A web of small sites on one port across 127.0.0.0/8, whose server checks each host's delay."""

import asyncio
import ipaddress
import multiprocessing
import random
import re
import resource
import socket
import time
from collections import Counter
from contextlib import contextmanager
from hashlib import blake2b

import uvloop
from parsel import Selector

from tests.benchmarks.doc_sites import prepare

DELAY = 0.5
TEXT_SOURCES = {"python": 500, "django": 500, "postgres": 900, "sqlite": 500, "git": 250, "jdk": 1200, "boost": 900,
                "office-de": 900, "office-ru": 1200, "office-zh": 300}  # fmt: skip
# Ten hosts in a hundred. The slow ones do have pages.
TROUBLES = ["refuses"] * 3 + ["hangs up", "fails", "is silent", "drips"] + ["is slow"] * 3
_FIRST_ADDRESS = int(ipaddress.IPv4Address("127.1.0.1"))
_BODY = "<p>Text that a crawl for titles has no use for.</p>" * 150
_HEAD = (
    "HTTP/1.1 {}\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: {}\r\n"
    'ETag: "65f1c2ab-{:x}"\r\nLast-Modified: Wed, 13 Mar 2024 15:14:51 GMT\r\n\r\n'
)


def real_words():
    """The running text of documentation sites, so that words have their natural frequencies and neighbours."""
    words = []
    for name, count in TEXT_SOURCES.items():
        files = sorted((prepare(name) / "site").rglob("*.html"))
        for path in random.Random(0).sample(files, min(count, len(files))):
            paragraphs = Selector(path.read_text("utf-8", "replace") or "<p>", type="html").root.iter("p")
            words += re.findall(r"[^\W_]{1,20}", " ".join(" ".join(p.itertext()) for p in paragraphs))
    return words


def address(host):
    return str(ipaddress.IPv4Address(_FIRST_ADDRESS + host))


def trouble(host):
    return TROUBLES[lot] if (lot := _draw(host, "trouble") % 100) < len(TROUBLES) else None


def page_count(host):
    return 8 + _draw(host, "pages") % 33 if trouble(host) in (None, "is slow") else 0


def _draw(*key):
    return int.from_bytes(blake2b(repr(key).encode(), digest_size=8).digest())


class Web:
    def __init__(self, words):
        self.words, self.counts = words, Counter()
        self._last_asked = {}

    def phrase(self, host, page):
        start, length = divmod(_draw(host, page), 6)
        start %= len(self.words) - 8
        return self.words[start : start + 2 + length]

    def html(self, host, page):
        name = " ".join(self.phrase(host, "name")[:2]).title()
        title = f"{' '.join(self.phrase(host, page)).capitalize()} | {name}" if page else name
        links = "" if page else "".join(self._link(host, other) for other in range(1, page_count(host)))
        return f"<!doctype html><html><head><title>{title}</title></head><body>{links}{_BODY}</body></html>"

    def note_request(self, host):
        now = time.monotonic()
        self.counts["requests"] += 1
        self.counts["broken delays"] += now - self._last_asked.get(host, -DELAY) < DELAY
        self._last_asked[host] = now

    def _link(self, host, page):
        slug = "-".join(word.lower() for word in self.phrase(host, page)[:3] if word.isascii())
        return f'<a href="/{page}/{slug}">more</a> '


class _Connection(asyncio.Protocol):
    def __init__(self, web):
        self._web, self._received = web, b""

    def connection_made(self, transport):
        self._transport = transport
        ours, peer = (transport.get_extra_info(name) or ("",) for name in ("sockname", "peername"))
        if peer[0].startswith("127."):
            self._host = int.from_bytes(socket.inet_aton(ours[0])) - _FIRST_ADDRESS
        else:
            transport.abort()

    def data_received(self, data):
        self._received += data
        if not self._received.endswith(b"\r\n\r\n"):
            return
        path, self._received = self._received.split(b" ", 2)[1], b""
        self._web.note_request(self._host)
        match kind := trouble(self._host):
            case "hangs up":
                self._transport.abort()
            case "drips":
                self._drip(_HEAD.format("200 OK", 10**6, 0).encode())
            case "is silent":
                pass
            case _:
                latency = random.uniform(1, 2) if kind == "is slow" else random.uniform(0.05, 0.3)
                asyncio.get_running_loop().call_later(latency, self._send, self._response(path, kind))

    def _response(self, path, kind):
        number = path.split(b"/")[1] or b"0"
        status = "500 Error" if kind == "fails" else "200 OK" if number.isdigit() else "404 Not Found"
        body = self._web.html(self._host, int(number)).encode() if status == "200 OK" else b""
        return _HEAD.format(status, len(body), len(body)).encode() + body

    def _send(self, data):
        if not self._transport.is_closing():
            self._transport.write(data)

    def _drip(self, data=b" "):
        if not self._transport.is_closing():
            self._transport.write(data)
            asyncio.get_running_loop().call_later(1, self._drip)


def _loopback_socket():
    """One socket cannot be bound to a range of addresses, so it is bound to the loopback device."""
    bound = socket.socket()
    bound.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    bound.bind(("0.0.0.0", 0))
    return bound


async def _serve(listener, words, pipe):
    most_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 65_536)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    web = Web(words)
    await asyncio.get_running_loop().create_server(lambda: _Connection(web), sock=listener, backlog=4096)
    pipe.send("ready")
    await asyncio.to_thread(pipe.recv)
    pipe.send(web.counts)


@contextmanager
def serving(words, hosts):
    """Yields each host's URL, and a Counter that holds the server's counts once the block has ended."""
    pipe, servers_end = multiprocessing.Pipe()
    counts = Counter()
    # The second socket never listens, so its port refuses connections.
    with _loopback_socket() as listener, _loopback_socket() as closed:
        server = multiprocessing.get_context("fork").Process(
            target=lambda: uvloop.run(_serve(listener, words, servers_end)), daemon=True
        )
        server.start()
        try:
            pipe.recv()
            ports = {False: listener.getsockname()[1], True: closed.getsockname()[1]}
            yield [f"http://{address(host)}:{ports[trouble(host) == 'refuses']}/" for host in range(hosts)], counts
            pipe.send("report")
            counts.update(pipe.recv())
        finally:
            server.kill()
            server.join()
