"""Running the app under uvicorn, in this process or in several."""

import faulthandler
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

import uvicorn

from sitebee.settings import SitebeeError
from sitebee.settings.options import Options
from sitebee.web.app import build_app
from sitebee.web.serving.connections import connection_limit, limited_protocol
from sitebee.web.serving.rate_limit import Allowances, allowances_for

_SECONDS_TO_STOP = 10
_SECONDS_TO_SAVE = 10  # for a worker's counts, after that
_RESTART_SECONDS = 1
_BACKLOG = 2048


@contextmanager
def listening(host: str, port: int, workers: int) -> Iterator[list[socket.socket]]:
    """A socket for each worker. Linux deals connections out among them, where on a shared one a worker takes most."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with ExitStack() as stack:

        def listen(port: int, *, shared: bool) -> socket.socket:
            try:
                listener = socket.create_server((host, port), family=family, backlog=_BACKLOG, reuse_port=shared)
            except (OSError, OverflowError, TypeError) as error:
                advice = "Try another --port or --host."
                raise SitebeeError(f"Cannot listen on {host} port {port} ({error}). {advice}") from None
            return stack.enter_context(listener)

        # First alone, since a shared socket would join another server that is on the port already.
        alone = listen(port, shared=False)
        if workers == 1 or sys.platform != "linux":
            yield [alone] * workers
        else:
            port = alone.getsockname()[1]
            alone.close()
            yield [listen(port, shared=True) for _ in range(workers)]


def serve(options: Options, listeners: Sequence[socket.socket]) -> None:
    """Until a signal's handler raises. Requests that have begun are answered first, and their counts saved."""
    allowances = allowances_for(options)
    if len(listeners) == 1:
        _serve_here(options, listeners[0], allowances)
        return
    workers: dict[int, BaseProcess] = {}
    try:
        while True:
            for place, listener in enumerate(listeners):
                if (old := workers.get(place)) is None or not old.is_alive():
                    if old:
                        print(f"sitebee: A worker ended with status {old.exitcode}. Starting another.", file=sys.stderr)
                    workers[place] = _start_worker(options, listener, allowances)
            time.sleep(_RESTART_SECONDS)
            wait([worker.sentinel for worker in workers.values()])
    finally:
        _stop(list(workers.values()))


def _serve_here(options: Options, listener: socket.socket, allowances: Allowances | None) -> None:
    # A file that is cut short in the very middle of a search still ends the process, and should leave a trace.
    faulthandler.enable()
    config = uvicorn.Config(
        build_app(options, allowances),
        # An access log would hold visitors' addresses next to their queries.
        access_log=False,
        log_level="warning",
        server_header=False,
        ws="none",
        http=limited_protocol(connection_limit()),
        backlog=_BACKLOG,
        forwarded_allow_ips=list(options.trusted_proxies),
        timeout_graceful_shutdown=_SECONDS_TO_STOP,
    )
    uvicorn.Server(config).run([listener])


def _start_worker(options: Options, listener: socket.socket, allowances: Allowances | None) -> BaseProcess:
    # Not forked, since the recrawler's thread may hold a lock.
    worker = multiprocessing.get_context("spawn").Process(target=_work, args=(options, listener, allowances))
    # Ctrl-C reaches the workers too. They inherit this, and so print no traceback while they load.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        worker.start()
    finally:
        signal.signal(signal.SIGINT, handler)
    return worker


def _work(options: Options, listener: socket.socket, allowances: Allowances | None) -> None:
    def stop_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # A thread that wakes would preempt the one that is searching, only to wait for the interpreter's lock.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    threading.Thread(target=stop_with_parent, daemon=True).start()
    _serve_here(options, listener, allowances)


def _stop(workers: Sequence[BaseProcess]) -> None:
    for worker in workers:
        worker.terminate()
    deadline = time.monotonic() + _SECONDS_TO_STOP + _SECONDS_TO_SAVE
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
        worker.kill()
