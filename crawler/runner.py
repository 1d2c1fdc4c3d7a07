"""Starting runs from the CLI. Each returns whether the run succeeded."""

import asyncio
import signal
import sys
from itertools import count
from typing import Any

from sitebee.crawler.parsers import Parsers
from sitebee.crawler.scheduler import Session
from sitebee.crawler.summary import STOPPED_EARLY, Summary
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.sites import ask_for_full_visit

_POLL_SECONDS = 1


def run_spider(**arguments: Any) -> bool:
    """As `scrapy crawl site`, from any directory. A reactor cannot restart, so this works once in a process."""
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    settings = Settings()
    settings.setmodule("sitebee.settings.scrapy_settings", priority="project")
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
