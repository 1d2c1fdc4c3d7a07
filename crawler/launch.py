"""Starting runs from the CLI. Each returns whether the run succeeded."""

import asyncio
import gc
import signal
import subprocess
import sys
import threading
import time
from typing import Any

from crawler.session import Session
from crawler.summary import Summary
from indexing.store.database import Store
from indexing.store.leases import Leases, due_sites

_WATCH_POLL_SECONDS = 1
_MOST_RUNS = 3
_SETTLING_SECONDS = 5  # for a new run to take its sites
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


def run_folder(store: Store, site_id: int, *, accept: bool) -> bool:
    """A folder needs no Scrapy, which would take longer to load than a small change takes to index."""
    import uvloop

    summary = Summary(named=True)

    async def run() -> None:
        session = Session(store, summary, accept=accept)
        try:
            await session.run([site_id])
        except asyncio.CancelledError:
            await session.keep_progress()
            raise
        finally:
            session.close()

    gc.freeze()
    gc.set_threshold(20_000)
    uvloop.run(run())
    summary.show()
    return summary.succeeded


def watch(store: Store) -> None:
    """Start a run whenever sites are due, until SIGTERM or Ctrl-C. A long run does not hold up other sites."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    command = [sys.executable, "-P", "-m", "search.cli", "recrawl"]
    leases, last_start = Leases(store), 0.0
    runs: list[subprocess.Popen[bytes]] = []
    try:
        while not stopping.is_set():
            runs = [run for run in runs if run.poll() is None]
            leases.free_those_of_the_dead()
            may_start = len(runs) < _MOST_RUNS and (not runs or time.monotonic() - last_start > _SETTLING_SECONDS)
            if may_start and due_sites(store, time.time(), only_free=True):
                runs.append(subprocess.Popen(command, process_group=0))
                last_start = time.monotonic()
            stopping.wait(_WATCH_POLL_SECONDS)
    finally:
        for run in runs:
            run.terminate()
        for run in runs:
            try:
                run.wait(_SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                run.kill()
        leases.close()
