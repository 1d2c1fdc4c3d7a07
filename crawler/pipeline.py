"""The item, its way down Scrapy's pipeline, and the stage that stores it. Earlier stages may change or drop a page."""

from contextvars import ContextVar
from dataclasses import dataclass, fields
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from sitebee.crawler.core_stats import counter_of
from sitebee.crawler.sources.records.items import ItemRecords
from sitebee.indexing.page.document import Document, DocumentValues

_FIELDS = frozenset(field.name for field in fields(DocumentValues))


@dataclass(repr=False)
class PageItem(DocumentValues):
    def __repr__(self) -> str:
        return f"PageItem({self.url})"


class PipelineError(Exception):
    pass


@dataclass
class _Trip:
    document: Document | None = None
    is_dropped: bool = False
    error: BaseException | None = None


# A stage may hand on another object than it was given, so the way back cannot travel on the item.
_trip: ContextVar[_Trip] = ContextVar("trip")


class StorePipeline:
    """Stores the pages of sitebee's spider. The items of any other spider become records."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._records: ItemRecords | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_item(self, item: object) -> object:
        values = vars(item) if isinstance(item, PageItem) else _values_of(item)
        if trip := _trip.get(None):
            trip.document = Document(**{key: value for key, value in values.items() if key in _FIELDS})
        else:
            self._records = self._records or ItemRecords(self._crawler)
            await self._records.add(values)
        return item

    async def close_spider(self) -> None:
        if self._records:
            await self._records.flush()


def only_stores(settings: BaseSettings) -> bool:
    """Whether pages pass through no pipeline of the user's."""
    stages = settings.getwithbase("ITEM_PIPELINES")
    return all(order is None or load_object(stage) is StorePipeline for stage, order in stages.items())


def _values_of(item: object) -> dict[str, Any]:
    from itemadapter import ItemAdapter  # it loads all of pydantic, where that is installed

    if not ItemAdapter.is_item(item):
        raise TypeError(f"an earlier pipeline returned {type(item).__name__} instead of the item")
    return dict(ItemAdapter(item))


class ItemPipeline:
    """Scrapy logs a stage's error and goes on. Only its signals tell that from a page that was dropped on purpose."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._count_item = crawler, counter_of(crawler, "item_scraped")
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process(self, document: Document) -> Document | None:
        """The page as it reached StorePipeline, or None if it was dropped first. Raises PipelineError."""
        _trip.set(trip := _Trip())
        item = PageItem(**{name: getattr(document, name) for name in _FIELDS})
        await self._crawler.engine.scraper.start_itemproc_async(item, response=None)
        if trip.error:
            raise PipelineError(repr(trip.error))
        if not trip.is_dropped:
            self._count_item()
        if not (trip.document or trip.is_dropped):
            raise PipelineError("StorePipeline is not in ITEM_PIPELINES")
        if trip.document:
            trip.document.hyphenated = document.hyphenated
            linked = {url for url, _ in trip.document.links}
            trip.document.link_anchors = [link for link in document.link_anchors if link.rpartition("#")[0] in linked]
            trip.document.structure = document.structure if trip.document.text == document.text else b""
        return trip.document

    def _dropped(self) -> None:
        _trip.get().is_dropped = True

    def _failed(self, failure: Failure) -> None:
        _trip.get().error = failure.value
