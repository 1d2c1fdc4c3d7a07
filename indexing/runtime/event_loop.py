"""An event loop for a caller who may be in any thread or in a loop of their own, and room for its connections."""

import asyncio
import resource
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

import uvloop

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """It gets a thread and a loop of its own. Ctrl-C cancels it, and waits for it to tidy up."""
    runner = asyncio.Runner(loop_factory=uvloop.new_event_loop)
    task = runner.get_loop().create_task(work)

    async def result() -> T:
        return await task

    def run() -> T:
        with runner:
            return runner.run(result())

    with ThreadPoolExecutor(1, "sitebee") as thread:
        future = thread.submit(run)
        try:
            wait([future])
        except BaseException:
            if not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise
    return future.result()


def raise_file_limit(wanted: int) -> int:
    """Returns how many files the process may then have open, which can be fewer or more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return wanted
    with suppress(ValueError, OSError):  # the system may allow less than the hard limit says
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, raised), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
