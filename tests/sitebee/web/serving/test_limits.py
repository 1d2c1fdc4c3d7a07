"""No visitor can stall the rest."""

import asyncio
import gc
import resource
import socket
import threading
import tracemalloc
import weakref
from contextlib import ExitStack, suppress

import httpx
import pytest

from sitebee.web.serving import fair_queue
from sitebee.web.serving import rate_limit as throttle
from sitebee.web.serving.fair_queue import FairQueue, QueueFull
from tests.sitebee.web.server import eventually, texts

SECOND = 10**9
HALF_SENT = [
    b"",
    b"GET /?q=bee HTTP/1.1\r\nHost: a.te",
    b"POST /submit HTTP/1.1\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\nurl=",
]


def send(port, data):
    connection = socket.create_connection(("127.0.0.1", port), timeout=30)
    connection.sendall(data)
    return connection


def read_until_closed(connection):
    received = b""
    with connection, suppress(ConnectionResetError):
        while piece := connection.recv(65536):
            received += piece
    return received


def test_a_visitor_over_the_rate_limit_gets_a_429_and_nobody_else_does(handbook, serve):
    server = serve(requests_per_minute=3, allowed_origins=["*"])
    assert [server.get("api/search?q=honey").status_code for _ in range(4)] == [200, 200, 200, 429]
    refused = server.get("api/suggest?q=hon", headers={"Origin": "https://blog.test"})
    assert 1 <= int(refused.headers["Retry-After"]) <= 20 and "Too many" in refused.json()["error"]
    assert refused.headers["Access-Control-Allow-Origin"] == "*"
    assert texts(server.get("?q=honey", headers={"Accept-Language": "ru"}), "h1") == ["Слишком много запросов"]
    assert [server.get(path).status_code for path in ("healthz", "embed.js", "static/base.css")] == [200] * 3
    assert server.get("api/search?q=honey", visitor=2).status_code == 200


@pytest.mark.parametrize(("options", "is_limited"), [({}, True), ({"requests_per_minute": 0}, False)])
def test_the_rate_limit_is_on_by_default_and_zero_turns_it_off(serve, monkeypatch, options, is_limited):
    monkeypatch.setattr(throttle.time, "monotonic_ns", lambda: 0)
    app, statuses = serve(**options)._app, []

    async def note(message):
        statuses.append(message.get("status"))

    async def flood():
        for _ in range(3001):
            await app({"type": "http", "method": "GET", "path": "/openapi.json", "headers": []}, None, note)

    thread = threading.Thread(target=asyncio.run, args=(flood(),))
    thread.start()
    thread.join()
    assert (statuses.count(200), statuses.count(429)) == (3001 - is_limited, is_limited)


def test_an_allowance_refills_evenly_and_covers_a_whole_ipv6_subscriber():
    allowances = throttle.Allowances(2)
    assert [allowances.take(f"2001:db8::{n}", 0) for n in (1, 2, 3, 4)] == [0, 0, 30, 30]
    assert [allowances.take("2001:db8::1", 30 * SECOND) for _ in range(2)] == [0, 30]
    assert [allowances.take("2001:db8::1", 3600 * SECOND) for _ in range(3)] == [0, 0, 30]


def test_many_addresses_take_bounded_memory_and_free_no_busy_visitor(monkeypatch):
    monkeypatch.setattr(throttle, "MOST_VISITORS", 100)
    allowances = throttle.Allowances(2)
    assert [allowances.take("busy", 0) for _ in range(2)] == [0, 0]
    tracemalloc.start()
    for number in range(10_000):
        allowances.take(str(number), 0)
        assert allowances.take("busy", 0)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 200_000


@pytest.fixture
def slow(server, monkeypatch):
    """Searches for "slow..." last until `release` is set. `begun` lists every query that was begun."""
    release, begun, search = threading.Event(), [], server.backend.searcher.search

    def held_search(query, *arguments, **options):
        begun.append(query)
        if query.startswith("slow"):
            release.wait(60)
        return search(query, *arguments, **options)

    monkeypatch.setattr(server.backend.searcher, "search", held_search)
    yield release, begun
    release.set()


def ask(server, query, visitor):
    head = f"GET /api/search?q={query} HTTP/1.1\r\nX-Forwarded-For: 192.0.2.{visitor}\r\nConnection: close\r\n\r\n"
    return send(server.port, head.encode())


def test_one_visitors_slow_searches_hold_up_no_other_visitor_and_nobodys_hold_up_health(server, slow):
    release, begun = slow
    held = [ask(server, "slow", 9) for _ in range(5)]
    eventually(lambda: begun)
    assert server.get("api/search?q=honey").json()["total"]
    held.append(ask(server, "slower", 8))
    eventually(lambda: "slower" in begun)
    assert server.get("healthz", visitor=9).status_code == 200
    release.set()
    assert all(read_until_closed(connection).startswith(b"HTTP/1.1 200") for connection in held)


def test_a_search_whose_client_has_gone_is_never_begun(server, slow):
    release, begun = slow
    with ask(server, "slow", 1):
        eventually(lambda: begun)
        with ask(server, "abandoned", 1):
            eventually(lambda: server.backend._searches._waiting)
        eventually(lambda: not server.backend._searches._waiting)
    release.set()
    assert server.get("api/search?q=honey").status_code == 200
    assert begun == ["slow", "honey"]


def test_a_visitor_whose_queue_is_full_gets_a_429(server, slow, monkeypatch):
    monkeypatch.setattr(fair_queue, "MOST_WAITING_EACH", 1)
    with ask(server, "slow", 1):
        eventually(lambda: slow[1])
        with ask(server, "slow", 1):
            eventually(lambda: server.backend._searches._waiting)
            refused = server.get("api/search?q=honey")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")


def test_visitors_take_turns_and_a_full_queue_refuses_whoever_has_the_most(monkeypatch):
    monkeypatch.setattr(fair_queue, "MOST_WAITING", 5)
    queue, order, first, second = FairQueue(2, "test"), [], threading.Event(), threading.Event()
    held = [queue.submit("x", first.wait), queue.submit("y", second.wait)]
    try:
        eventually(lambda: all(future.running() for future in held))
        jobs = [queue.submit(visitor, lambda visitor=visitor: order.append(visitor)) for visitor in "aaaabbc"]
        first.set()
        refused = [isinstance(job.exception(30), QueueFull) for job in jobs]
    finally:
        first.set()
        second.set()
    assert "".join(order) == "abcab"
    assert refused == [False, False, True, True, False, False, False]


def test_a_result_leaves_memory_without_a_garbage_collection():
    gc.disable()
    try:
        result = weakref.ref(FairQueue(2, "test").submit("a", set).result(30))
        eventually(lambda: result() is None)
    finally:
        gc.enable()


def test_half_sent_requests_beyond_the_open_file_limit_lock_nobody_out(handbook, sitebee):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))

    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with sitebee.start("serve", "--port", 0, preexec_fn=few_files) as process:
        try:
            url = httpx.URL(process.stdout.readline().split()[1])
            for data in HALF_SENT:
                with ExitStack() as stack:
                    for _ in range(1050):
                        stack.enter_context(send(url.port, data))
                    for path in ("healthz", "?q=honey", "submit?url=meadow.test"):
                        assert httpx.get(url.join(path), timeout=20).status_code == 200
        finally:
            process.terminate()
        assert process.communicate()[1] == ""


def test_a_request_that_never_ends_is_closed(handbook, serve):
    server = serve(patience=0.3)
    after_a_whole_one = [b"GET /healthz HTTP/1.1\r\n\r\n" + data for data in HALF_SENT]
    connections = [send(server.port, data) for data in HALF_SENT + after_a_whole_one]
    assert [read_until_closed(connection).count(b"200 OK") for connection in connections] == [0, 0, 0, 1, 1, 1]


def test_endless_headers_and_endless_pipelining_are_refused(server):
    assert b"too large" in read_until_closed(send(server.port, b"GET / HTTP/1.1\r\nX: " + b"x" * 2**17))
    assert read_until_closed(send(server.port, b"GET /healthz HTTP/1.1\r\n\r\n" * 500)).count(b"200 OK") < 500
