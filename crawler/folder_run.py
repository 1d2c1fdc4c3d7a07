"""A run over one folder. It needs no Scrapy, which would take longer to load than a small change takes to index."""

import asyncio
import sys
from itertools import count

from sitebee.crawler.parsers import Parsers
from sitebee.crawler.report import Report
from sitebee.crawler.scheduler import Scheduler
from sitebee.crawler.summary import STOPPED_EARLY, Summary
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.sites import ask_for_full_visit

_POLL_SECONDS = 1


async def run_folder(store: Store, parsers: Parsers, site_id: int, *, accept: bool, verbose: bool) -> Report:
    summary = Summary(named=True, verbose=verbose)
    scheduler = Scheduler(store, parsers, summary, accept=accept)
    try:
        for attempt in count():
            ask_for_full_visit(store, [site_id])
            await scheduler.run([site_id])
            if not summary.busy:
                break
            # The other process listed the folder earlier, and so may miss what has changed since.
            if verbose and not attempt:
                print("Waiting for another process that is indexing this folder.", file=sys.stderr)
            await asyncio.sleep(_POLL_SECONDS)
    except asyncio.CancelledError:
        await scheduler.keep_progress()
        if verbose:
            summary.report(STOPPED_EARLY).show()
        raise
    finally:
        scheduler.close()
        summary.progress.clear()
    return summary.report()
