"""Running a coroutine for a caller who may be in any thread, or inside an event loop of their own."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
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
