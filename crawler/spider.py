"""`scrapy crawl site`: turns its arguments into sites, and visits them."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, closing
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.core.engine import EngineState
from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings
from twisted.internet.defer import AlreadyCalledError

from sitebee.crawler.fetch.network import Network
from sitebee.crawler.job import Job
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.pipeline import ItemPipeline, StorePipeline
from sitebee.crawler.refresher import Refresher
from sitebee.crawler.report import Report
from sitebee.crawler.scheduler import Scheduler
from sitebee.crawler.site_lists import import_sites
from sitebee.crawler.sources.web.page_refresh import PageRefresh
from sitebee.crawler.sources.web.site_crawl import SiteCrawl
from sitebee.crawler.state.run_end import Ending, Stop
from sitebee.crawler.state.site_state import SiteState
from sitebee.crawler.summary import STOPPED_EARLY, Summary
from sitebee.indexing.runtime.collector import collect_seldom
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.declarations import apply_declarations
from sitebee.indexing.store.refreshes import RefreshRequest, waiting_sites
from sitebee.indexing.store.sites import add_sites, any_has_pages, ask_for_full_visit
from sitebee.indexing.urls.scope import Seed, parse_seed
from sitebee.settings import InputError, SitebeeError
from sitebee.settings.scrapy_options import default_settings, options_in
from sitebee.settings.site_options import parse_switch

_OWN_PROJECT = "sitebee.settings.scrapy_settings"
_SCRAPYD_ARGUMENTS = ("_job", "_version")
_SETTINGS: dict[str, Any] = {
    # Scope, robots.txt, redirects, retries, cookies and proxies are decided for each site by the crawler's own
    # modules. Scrapy's versions know one global scope and ignore what sites ask. DOWNLOADER_MIDDLEWARES still apply.
    "DOWNLOADER_MIDDLEWARES_BASE": {"scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900},
    "RESPONSE_MAX_ACTIVE_SIZE": 0,  # bodies have a budget of their own
}


class SiteSpider(Spider):
    """Arguments: `url` (several are separated by spaces) or `sites` (a file), and any site option.

    With neither, it visits the sites that are due.
    """

    name = "site"
    custom_settings = _SETTINGS

    def __init__(self, job: Job | None = None, parsers: Parsers | None = None, **arguments: Any) -> None:
        """The Python API gives a `job`, and takes the `report` and any `error` from here instead of seeing them."""
        super().__init__()
        self.report = Report(ok=False)
        self.error: SitebeeError | None = None
        self._given_job, self._parsers, self._arguments = job, parsers, arguments
        self._scheduler: Scheduler | None = None
        self._work: asyncio.Task[None] | None = None
        self._summary = Summary()

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        try:
            # Just above Scrapy's defaults, which a runner applies once more when it is given a ready crawler.
            settings.setdict(default_settings(options_in(settings)), priority="command")
        except SitebeeError as error:
            sys.exit(str(error))
        settings.set("ITEM_PIPELINES", {}, priority="command")  # likewise
        # Wherever else a project names it, that place counts.
        settings.setdefault_in_component_priority_dict("ITEM_PIPELINES", StorePipeline, 900)

    async def start(self) -> AsyncIterator[Any]:
        # Scrapy's queue is not used: each site keeps its own, and its pages go straight to the item pipeline.
        self._work = asyncio.create_task(self._crawl())
        try:
            await self._work
        except SitebeeError as error:
            self.error = error
        except (OSError, UnicodeError) as error:
            self.error = SitebeeError(str(error))
        except Exception as error:
            # Scrapy would log it and exit with 0.
            self.logger.exception("Unexpected error")
            self.error = SitebeeError(f"Unexpected error: {error!r}.")
        if self.error or not self._summary.has_succeeded():
            raise CloseSpider("failed", error=True)
        return
        yield

    async def closed(self, reason: str) -> None:
        if self._work:
            await asyncio.wait([self._work])
        problem = str(self.error or "")
        if is_cut_short := self._work is None or self._work.cancelled():
            problem = STOPPED_EARLY if reason == "shutdown" else f"{reason}: {STOPPED_EARLY}"
            self.crawler.stats.set_value("finish_reason_error", reason == "shutdown")
        if scheduler := self._scheduler:
            if is_cut_short:
                await scheduler.keep_progress()
            scheduler.close()
            scheduler.store.close()
        self.report = self._summary.report(problem)
        if not self._given_job:
            self.report.show(sys.stderr if self.settings["FEEDS"] else sys.stdout)

    def _job_of_arguments(self) -> Job:
        arguments = dict(self._arguments)
        for name in _SCRAPYD_ARGUMENTS:
            arguments.pop(name, None)
        urls, site_list = tuple(arguments.pop("url", "").split()), arguments.pop("sites", "")
        accept = parse_switch(str(arguments.pop("accept", False)), "accept")
        if arguments and not (urls or site_list):
            raise InputError(f"{', '.join(arguments)}: site options need -a url=URL or -a sites=FILE.")
        if depth := self.settings.getint("DEPTH_LIMIT"):
            arguments.setdefault("depth", depth)
        return Job(options_in(self.settings), urls, site_list, arguments, accept=accept)

    def _register(self, store: Store, job: Job, seeds: list[Seed]) -> list[int] | None:
        """Returns the sites to visit. None means any that are due."""
        self._summary.remarks = apply_declarations(store) if job.remarks is None else job.remarks
        site_ids = add_sites(store, seeds, job.site_options) if seeds else []
        if site_ids:
            ask_for_full_visit(store, site_ids)
        if job.site_list:
            listed, self._summary.bad_lines = import_sites(store, Path(job.site_list), job.site_options)
            site_ids += listed
        return [*site_ids, *job.site_ids] or None

    async def _crawl(self) -> None:
        job, settings = self._given_job or self._job_of_arguments(), self.settings
        options = job.options
        self._summary = summary = Summary(
            named=bool(job.urls or job.refreshes), listed=bool(job.site_list), verbose=job.verbose
        )
        seeds = list(map(parse_seed, job.urls))  # before a data directory is made for them
        store = Store(options, create=bool(job.urls or job.site_list or options.sites))
        parsers = self._parsers or Parsers(options.workers)
        self._scheduler = scheduler = Scheduler(store, parsers, summary, accept=job.accept)
        parsers.warm_up(1)
        site_ids = self._register(store, job, seeds)
        summary.had_pages = any_has_pages(store, site_ids)
        network, pipeline = Network(self.crawler, options, store), ItemPipeline(self.crawler)

        def open_crawl(site_state: SiteState) -> SiteCrawl:
            try:
                # A feed export is expected to hold every page, not only those that changed.
                return SiteCrawl(
                    site_state, parsers, summary.progress, network, pipeline, read_all=bool(settings["FEEDS"])
                )
            except Stop as stop:
                stop.is_our_fault = True  # the site has not been asked anything yet
                raise

        async def visit(site_state: SiteState) -> Ending:
            try:
                return await open_crawl(site_state).run()
            except (RuntimeError, AlreadyCalledError):
                # A closing engine refuses items a moment before the cancellation gets here.
                if self.crawler.engine.state is EngineState.SPIDER_CLOSING:
                    raise asyncio.CancelledError from None
                raise

        if os.environ.get("SCRAPY_SETTINGS_MODULE") == _OWN_PROJECT:
            collect_seldom()
        # Scrapy builds a record for each request and item, and only then looks at the level.
        logging.getLogger("scrapy").setLevel(settings["LOG_LEVEL"])
        async with aclosing(network):
            is_refresh = bool(job.refreshes or job.serves_refreshes)
            # With no watcher to do it, a run for all sites takes the requests that came over HTTP.
            if is_refresh or (site_ids is None and not job.is_watchers and waiting_sites(store)):
                with closing(
                    Refresher(store, parsers, summary, partial(PageRefresh, open_crawl=open_crawl))
                ) as refresher:
                    await (
                        refresher.serve()
                        if job.serves_refreshes
                        else refresher.refresh(starmap(RefreshRequest, job.refreshes))
                    )
            if not is_refresh:
                await scheduler.run(site_ids, visit)
