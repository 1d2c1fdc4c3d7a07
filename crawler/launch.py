"""Starting runs from the CLI. Each returns whether the run succeeded."""

import asyncio
import math
import signal
import subprocess
import sys
import threading
import time
from itertools import count
from typing import Any

from crawler.parsers import Parsers
from crawler.session import Session
from crawler.summary import STOPPED_EARLY, Summary
from indexing.store.database import Store
from indexing.store.leases import due_sites, free_leases_of_the_dead
from indexing.store.sites import ask_for_full_visit
from settings import SitebeeError

_RECRAWL = [sys.executable, "-P", "-m", "search.cli", "recrawl"]
_POLL_SECONDS = 1
_MOST_RUNS = 3
_LONGEST_PAUSE = 600
_SECONDS_TO_STOP = 20


def run_spider(**arguments: Any) -> bool:
    """As `scrapy crawl site`, from any directory. A reactor cannot restart, so this works once in a process."""
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    settings = Settings()
    settings.setmodule("settings.scrapy_settings", priority="project")
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler("site")
    process.crawl(crawler, **arguments)
    process.start()
    return not (process.bootstrap_failed or crawler.stats.get_value("finish_reason_error"))


def run_folder(store: Store, parsers: Parsers, site_id: int, *, accept: bool) -> bool:
    """A folder needs no Scrapy, which would take longer to load than a small change takes to index."""
    import uvloop

    summary = Summary(named=True)

    async def run() -> None:
        if task := asyncio.current_task():
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        session = Session(store, parsers, summary, accept=accept)
        try:
            for attempt in count():
                ask_for_full_visit(store, [site_id])
                await session.run([site_id])
                if not summary.busy:
                    break
                # The other process listed the folder earlier, and so may miss what has changed since.
                if not attempt:
                    print("Waiting for another process that is indexing this folder.", file=sys.stderr)
                await asyncio.sleep(_POLL_SECONDS)
        except asyncio.CancelledError:
            await session.keep_progress()
            raise
        finally:
            session.close()

    try:
        uvloop.run(run())
    except (KeyboardInterrupt, asyncio.CancelledError):
        summary.show(STOPPED_EARLY)
        raise KeyboardInterrupt from None
    finally:
        summary.clear_progress()
    summary.show()
    return summary.succeeded


def watch(store: Store) -> None:
    """Start a run whenever sites are due, until SIGTERM or Ctrl-C. A long run does not hold up other sites."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    watcher = _Watcher(store)
    try:
        while not stopping.is_set():
            watcher.start_run_if_needed()
            stopping.wait(_POLL_SECONDS)
    finally:
        watcher.close()


class _Watcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._runs: dict[subprocess.Popen[bytes], set[int]] = {}  # with the sites that each has yet to take
        self._next_start, self._setbacks = -math.inf, 0

    def start_run_if_needed(self) -> None:
        try:
            free_leases_of_the_dead(self._store)
            due = set(due_sites(self._store, time.time(), only_free=True))
        except SitebeeError as error:
            print(f"sitebee: {error}", file=sys.stderr)
            return
        for run, untaken in list(self._runs.items()):
            untaken &= due
            if run.poll() is not None:
                del self._runs[run]
                # A run that failed without taking its sites, as on a full disk, would fail again at once.
                self._setbacks = self._setbacks + 1 if run.returncode and untaken else 0
                self._next_start = time.monotonic() + min(2**self._setbacks - 1, _LONGEST_PAUSE)
        # Any run also mends the index and catches it up, so now and then one starts with nothing due.
        is_idle = not self._runs and time.monotonic() - self._next_start > _LONGEST_PAUSE
        is_needed = due.difference(*self._runs.values()) or is_idle
        if is_needed and len(self._runs) < _MOST_RUNS and time.monotonic() >= self._next_start:
            self._runs[subprocess.Popen(_RECRAWL, process_group=0)] = due
            self._next_start = time.monotonic()

    def close(self) -> None:
        for run in self._runs:
            run.terminate()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for run in self._runs:
            try:
                run.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                run.kill()
