"""Worker processes for parsing and inverting. A job that crashes, hangs or balloons costs only itself.

concurrent.futures fails every waiting job when one worker dies, and cannot stop a job that hangs.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any

_SERVE = "from sitebee.indexing.runtime.worker_loop import serve; serve(sys.argv[1], *map(int, sys.argv[2:]))"
_SOCKET_BUFFER = 4 * 2**20
# Left to itself, glibc tidies up after each page's tree, returns its memory, and faults it in again for the next.
_TUNING = {
    "GLIBC_TUNABLES": "glibc.malloc.mxfast=0",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TRIM_THRESHOLD_": "16777216",
    "MALLOC_MMAP_THRESHOLD_": "2097152",
}


def python_command(code: str) -> list[str]:
    """Runs code in a new process that imports from where this one does."""
    return [sys.executable, "-c", f"import sys; sys.path[:] = {list(map(str, sys.path))!a}; {code}"]


class JobFailed(Exception):
    """The job raised, or took its process down."""


class _WorkerDied(Exception):
    def __init__(self, *, was_running: bool, timed_out: bool) -> None:
        self.was_running, self.timed_out = was_running, timed_out


class Workers:
    """Runs the functions of one module. Processes start when there is work for them."""

    def __init__(self, module: str, size: int, *, queued: int = 1, seconds: int = 0, memory: int = 0) -> None:
        self._size, self._start = size, partial(_Worker, module, seconds, memory)
        self._seconds, self._room = seconds, asyncio.Semaphore(size * queued)
        self._workers: list[_Worker] = []

    def warm_up(self, count: int | None = None) -> None:
        """Start processes now, so that their imports overlap with the caller's own work. It needs no event loop."""
        while len(self._workers) < min(count or self._size, self._size):
            self._workers.append(self._start())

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
            self._workers.append(worker := self._start())
        return worker


class _Worker(asyncio.Protocol):
    def __init__(self, module: str, seconds: int, memory: int) -> None:
        self.alive = True
        self.jobs: deque[asyncio.Future[Any]] = deque()
        self._received = bytearray()
        self._unsent: list[bytes] = []
        self._transport: asyncio.Transport | None = None
        self._connecting: asyncio.Task[object] | None = None
        self._socket, theirs = socket.socketpair()
        with theirs:
            for end in (self._socket, theirs):
                with suppress(OSError):  # it only saves waits, and macOS may refuse so much
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
            self._process = subprocess.Popen(
                [*python_command(_SERVE), module, str(theirs.fileno()), str(seconds), str(memory)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_TUNING | os.environ,
                process_group=0,  # Ctrl-C is for the parent; a worker ends when its socket does
            )

    def submit(self, message: bytes) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        if self._connecting is None:
            self._connecting = loop.create_task(loop.create_unix_connection(lambda: self, sock=self._socket))
        self.jobs.append(job := loop.create_future())
        framed = len(message).to_bytes(8), message
        if self._transport is None:
            self._unsent += framed
        elif not self._transport.is_closing():
            self._transport.writelines(framed)
        return job

    def stop(self) -> None:
        for job in self.jobs:
            job.cancel()
        if self._connecting:
            self._connecting.cancel()
        else:
            self._socket.close()
        if self._transport:
            self._transport.abort()
        self._process.kill()
        self._process.wait()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        transport.writelines(self._unsent)
        self._unsent = []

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
