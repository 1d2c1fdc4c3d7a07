"""`scrapy crawl site`: turns its arguments into sites, and runs a session over them."""

import asyncio
import gc
import logging
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.core.engine import EngineState
from scrapy.exceptions import CloseSpider

from sitebee.crawler.fetch.dns import Resolver
from sitebee.crawler.fetch.fetcher import Network
from sitebee.crawler.fetch.throttle import Pacer
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.pipeline import ItemPipeline
from sitebee.crawler.scheduler import Session
from sitebee.crawler.site_lists import import_sites
from sitebee.crawler.sources.web.site_crawl import SiteCrawl
from sitebee.crawler.state.run_end import Ending, Stop
from sitebee.crawler.state.site_state import Ledger
from sitebee.crawler.summary import STOPPED_EARLY, Summary
from sitebee.indexing.scope import parse_seed
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.sites import add_sites, any_has_pages, ask_for_full_visit
from sitebee.settings import SitebeeError
from sitebee.settings.options import load_options
from sitebee.settings.site_options import parse_switch


class SiteSpider(Spider):
    """Arguments: `url` (several are separated by spaces) or `sites` (a file), and any site option.

    With neither, it visits the sites that are due.
    """

    name = "site"

    def __init__(
        self,
        url: str = "",
        sites: str = "",
        accept: object = False,
        site_ids: list[int] | None = None,
        parsers: Parsers | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self._parsers = parsers
        self._urls, self._list, self._site_ids, self._site_options = url.split(), sites, site_ids, options
        self._accept = str(accept)
        self.resolver = Resolver()
        self._session: Session | None = None
        self._work: asyncio.Task[None] | None = None
        self._summary = Summary()
        self._problem = ""

    async def start(self) -> AsyncIterator[Any]:
        # Scrapy's queue is not used: each site keeps its own, and its pages go straight to the item pipeline.
        out = sys.stderr if self.settings["FEEDS"] else sys.stdout
        self._summary = Summary(named=bool(self._urls), listed=bool(self._list), out=out)
        self._work = asyncio.create_task(self._crawl())
        try:
            await self._work
        except (SitebeeError, OSError, UnicodeError) as error:
            self._problem = str(error)
        except Exception as error:
            # Scrapy would log it and exit with 0.
            self.logger.exception("Unexpected error")
            self._problem = f"Unexpected error: {error!r}."
        if self._problem or not self._summary.succeeded:
            raise CloseSpider("failed", error=True)
        return
        yield

    async def closed(self, reason: str) -> None:
        if self._work:
            await asyncio.wait([self._work])
        is_cut_short = self._work is None or self._work.cancelled()
        if is_cut_short:
            self._problem = STOPPED_EARLY if reason == "shutdown" else f"{reason}: {STOPPED_EARLY}"
            self.crawler.stats.set_value("finish_reason_error", reason == "shutdown")
        if session := self._session:
            if is_cut_short:
                await session.keep_progress()
            session.close()
            session.store.close()
        await self.resolver.close()
        self._summary.show(self._problem)

    async def _crawl(self) -> None:
        options, settings = load_options(), self.settings
        if self._site_options and not (self._urls or self._list):
            raise SitebeeError(f"{', '.join(self._site_options)}: site options need -a url=URL or -a sites=FILE.")
        if settings.getint("DEPTH_LIMIT"):
            self._site_options.setdefault("depth", settings.getint("DEPTH_LIMIT"))
        accept = parse_switch(self._accept, "accept")
        seeds = [parse_seed(url) for url in self._urls]
        store = Store(options, create=bool(seeds or self._list))
        parsers = self._parsers or Parsers(options.workers)
        self._session = session = Session(store, parsers, self._summary, accept=accept)
        parsers.warm_up(1)
        site_ids = self._site_ids
        if seeds:
            site_ids = add_sites(store, seeds, self._site_options)
            ask_for_full_visit(store, site_ids)
        if self._list:
            site_ids = (site_ids or []) + import_sites(store, Path(self._list), self._site_options)
        self._summary.had_pages = any_has_pages(store, site_ids)
        delay, connections = (settings.getfloat("DOWNLOAD_DELAY"), settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        pacer = Pacer(delay, connections, options.connections_per_address, options.max_wait)
        network, pipeline = Network(self.crawler, pacer, self.resolver), ItemPipeline(self.crawler)

        async def visit(ledger: Ledger, ending: Ending) -> None:
            try:
                # A feed export is expected to hold every page, not only those that changed.
                crawl = SiteCrawl(ledger, session, network, pipeline, read_all=bool(settings["FEEDS"]))
            except Stop as stop:
                stop.is_our_fault = True  # the site has not been asked anything yet
                raise
            try:
                await crawl.run(ending)
            except RuntimeError:
                # A closing engine refuses requests a moment before the cancellation gets here.
                if self.crawler.engine.state is EngineState.SPIDER_CLOSING:
                    raise asyncio.CancelledError from None
                raise

        # Scrapy's many modules are here to stay, and need not be walked at each collection.
        gc.freeze()
        gc.set_threshold(20_000)
        # Scrapy builds a record for each request and item, and only then looks at the level.
        logging.getLogger("scrapy").setLevel(settings["LOG_LEVEL"])
        await session.run(site_ids, visit)
