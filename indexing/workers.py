"""Worker processes for parsing and inverting. A job that crashes, hangs or balloons costs only itself.

concurrent.futures fails every waiting job when one worker dies, and cannot stop a job that hangs.
"""

import asyncio
import gc
import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

_BOOT = "import sys; sys.path[:] = sys.argv[4:]; from indexing.workers import serve; serve(*map(int, sys.argv[1:4]))"
_SOCKET_BUFFER = 4 * 2**20
# Left to itself, glibc tidies up after each page's tree, returns its memory, and faults it in again for the next.
_TUNING = {
    "GLIBC_TUNABLES": "glibc.malloc.mxfast=0",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": "16777216",
    "MALLOC_MMAP_THRESHOLD_": "2097152",
}


class JobFailed(Exception):
    """The job raised, or took its process down."""


class _WorkerDied(Exception):
    def __init__(self, *, was_running: bool, timed_out: bool) -> None:
        self.was_running, self.timed_out = was_running, timed_out


class Workers:
    """Runs functions named "module:function". Processes start when there is work for them."""

    def __init__(self, size: int, *, queued: int = 1, seconds: int = 0, memory: int = 0) -> None:
        self._size, self._seconds, self._memory = size, seconds, memory
        self._room = asyncio.Semaphore(size * queued)
        self._workers: list[_Worker] = []

    def warm_up(self, module: str, count: int) -> None:
        """Start processes now, so that their imports overlap with the caller's own work."""
        while len(self._workers) < min(count, self._size):
            self._workers.append(_Worker(self._seconds, self._memory))
            self._workers[-1].submit(pickle.dumps(("indexing.workers:preload", (module,)))).cancel()

    async def run(self, function: str, *arguments: object) -> Any:
        async with self._room:
            message = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
            crashes = 0
            while True:
                try:
                    succeeded, result = await self._least_busy().submit(message)
                except _WorkerDied as death:
                    # Something else may have killed the worker, so a crash gets a second chance.
                    crashes += death.was_running
                    if death.was_running and death.timed_out:
                        raise JobFailed(f"it took over {self._seconds} seconds") from None
                    if crashes > 1:
                        raise JobFailed("it crashed its worker process") from None
                else:
                    if succeeded:
                        return result
                    raise JobFailed(result)

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()

    def _least_busy(self) -> "_Worker":
        self._workers = [worker for worker in self._workers if worker.alive]
        worker = min(self._workers, key=lambda worker: len(worker.jobs), default=None)
        if worker is None or (worker.jobs and len(self._workers) < self._size):
            self._workers.append(worker := _Worker(self._seconds, self._memory))
        return worker


class _Worker(asyncio.Protocol):
    def __init__(self, seconds: int, memory: int) -> None:
        self.alive = True
        self.jobs: deque[asyncio.Future[Any]] = deque()
        self._received = bytearray()
        self._unsent: list[bytes] = []
        self._transport: asyncio.Transport | None = None
        ours, theirs = socket.socketpair()
        with theirs:
            for end in (ours, theirs):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), str(seconds), str(memory), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_TUNING | os.environ,
                process_group=0,  # Ctrl-C is for the parent; a worker ends when its socket does
            )
        self._loop = asyncio.get_running_loop()
        self._connecting = self._loop.create_task(self._loop.create_unix_connection(lambda: self, sock=ours))

    def submit(self, message: bytes) -> asyncio.Future[Any]:
        self.jobs.append(job := self._loop.create_future())
        framed = len(message).to_bytes(8) + message
        if self._transport is None:
            self._unsent.append(framed)
        elif not self._transport.is_closing():
            self._transport.write(framed)
        return job

    def stop(self) -> None:
        for job in self.jobs:
            job.cancel()
        self._connecting.cancel()
        if self._transport:
            self._transport.abort()
        self._process.kill()
        self._process.wait()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        transport.write(b"".join(self._unsent))
        self._unsent.clear()

    def data_received(self, data: bytes) -> None:
        self._received += data
        while len(self._received) >= (end := 8 + int.from_bytes(self._received[:8])):
            result = pickle.loads(self._received[8:end])
            del self._received[:end]
            if not (job := self.jobs.popleft()).done():
                job.set_result(result)

    def connection_lost(self, exc: Exception | None) -> None:
        self.alive = False
        self._process.kill()
        timed_out = self._process.wait() == -signal.SIGALRM
        for number, job in enumerate(self.jobs):
            if not job.done():
                job.set_exception(_WorkerDied(was_running=number == 0, timed_out=timed_out))


def preload(module: str) -> None:
    resolve_name(module)


def serve(descriptor: int, seconds: int, memory: int) -> None:
    """A worker's life. The alarm has no handler, so it ends the process even inside a C parser."""
    if memory:
        with suppress(ValueError):  # a tighter limit is already in force
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    gc.set_threshold(100_000)
    functions: dict[str, Any] = {}
    with socket.socket(fileno=descriptor) as channel, channel.makefile("rb", 2**16) as incoming:
        while length := int.from_bytes(incoming.read(8)):
            name, arguments = pickle.loads(incoming.read(length))
            signal.alarm(seconds)
            try:
                function = functions.get(name) or functions.setdefault(name, resolve_name(name))
                answer = pickle.dumps((True, function(*arguments)), pickle.HIGHEST_PROTOCOL)
            except Exception as error:
                answer = pickle.dumps((False, str(error) or type(error).__name__))
            signal.alarm(0)
            del arguments
            channel.sendall(len(answer).to_bytes(8) + answer)
