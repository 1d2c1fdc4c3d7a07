"""The items of a user's own spider, gathered into batches of records."""

import logging
import re
import threading
import time
from collections.abc import Mapping
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.asyncio import run_in_thread

from sitebee.crawler.report import Report
from sitebee.crawler.sources.records.record import BODIES, Given
from sitebee.settings import SitebeeError
from sitebee.settings.scrapy_options import options_in

_MOST_ITEMS, _MOST_CHARACTERS, _LONGEST_WAIT = 5000, 32_000_000, 30

logger = logging.getLogger(__name__)


class ItemRecords:
    """The collection is named by the setting SITEBEE_COLLECTION, or else after the spider."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._turn = crawler, threading.Lock()
        self._name = crawler.settings.get("SITEBEE_COLLECTION") or re.sub(
            r"[^\w.-]+", "-", crawler.spidercls.name
        ).strip(".-")
        self._waiting: list[Given] = []
        self._count = self._characters = 0
        self._flushed_at, self._noted = time.monotonic(), set[str]()

    async def add(self, values: Mapping[str, Any]) -> None:
        self._count += 1
        self._waiting.append(Given(f"item {self._count}", values))
        self._characters += sum(len(str(values.get(key, ""))) for key in BODIES)
        is_full = len(self._waiting) >= _MOST_ITEMS or self._characters >= _MOST_CHARACTERS
        if is_full or time.monotonic() - self._flushed_at > _LONGEST_WAIT:
            await self.flush()

    async def flush(self) -> None:
        batch, self._waiting, self._characters, self._flushed_at = self._waiting, [], 0, time.monotonic()
        if not batch:
            return
        stats = self._crawler.stats
        try:
            report = await run_in_thread(self._store, batch)
        except (SitebeeError, OSError) as error:
            logger.error("%s items were not indexed: %s", len(batch), error)
            stats.set_value("finish_reason_error", True)  # Scrapy would otherwise exit with 0
            return
        for problem in report.problems:
            logger.warning("Not indexed: %s", problem)
        for note in set(report.notes) - self._noted:
            logger.info("%s", note)
        self._noted.update(report.notes)
        for name, count in {
            "added": report.added,
            "changed": report.changed,
            "bad": sum(report.failed.values()),
        }.items():
            stats.inc_value(f"sitebee/{name}", count)

    def _store(self, batch: list[Given]) -> Report:
        from sitebee.crawler.sources.records.collection import add_to_collection

        settings = self._crawler.settings
        with self._turn:
            return add_to_collection(
                options_in(settings), self._name, batch, None, {"public": settings.get("SITEBEE_PUBLIC")}
            )
