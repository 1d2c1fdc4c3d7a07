import asyncio
import os
import signal
import socket
import sys
from pkgutil import resolve_name

import pytest

from sitebee.indexing.runtime.workers import JobFailed, Workers


def call(name, *arguments):
    return resolve_name(name)(*arguments)


def outcomes(*jobs, **limits):
    async def run():
        workers = Workers(__name__, 1, queued=8, **limits)
        try:
            return await asyncio.gather(*(workers.run("call", *job) for job in jobs), return_exceptions=True)
        finally:
            workers.close()

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("job", "limits", "message"),
    [
        (("builtins:int", "x"), {}, "invalid literal"),
        (("os:_exit", 1), {}, "crashed"),
        (("time:sleep", 60), {"seconds": 1}, "took over 1 seconds"),
        pytest.param(
            ("builtins:bytearray", 2**30),
            {"memory": 2**28},
            "MemoryError",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the limit"),
        ),
    ],
    ids=["raises", "crashes", "hangs", "balloons"],
)
def test_a_bad_job_costs_only_itself(job, limits, message):
    before, failure, after = outcomes(("builtins:abs", -1), job, ("builtins:abs", -2), **limits)
    assert (before, after) == (1, 2)
    assert isinstance(failure, JobFailed) and message in str(failure)


def test_large_jobs_and_answers_arrive_whole_even_where_a_large_socket_buffer_is_refused(monkeypatch):
    def refuse(*_):
        raise OSError("No buffer space available")

    monkeypatch.setattr(socket.socket, "setsockopt", refuse)
    data = os.urandom(10_000_000)
    assert outcomes(("builtins:bytes", data), ("builtins:len", data)) == [data, len(data)]


def test_a_worker_that_is_killed_from_outside_is_replaced():
    async def run():
        workers = Workers("os", 1)
        try:
            os.kill(first := await workers.run("getpid"), signal.SIGKILL)
            return first, await workers.run("getpid")
        finally:
            workers.close()

    first, second = asyncio.run(run())
    assert first != second
