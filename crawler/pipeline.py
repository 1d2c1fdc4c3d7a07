"""The item, its way down Scrapy's pipeline, and the stage that stores it. Earlier stages may change or drop a page."""

from contextvars import ContextVar
from dataclasses import dataclass, fields

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from sitebee.indexing.document import Document

_FIELDS = frozenset(field.name for field in fields(Document))


@dataclass(repr=False)
class PageItem(Document):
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
    async def process_item(self, item: object) -> object:
        if isinstance(item, Document):
            _trip.get().document = Document(**{name: getattr(item, name) for name in _FIELDS})
        elif ItemAdapter.is_item(item):
            _trip.get().document = Document(
                **{key: value for key, value in ItemAdapter(item).items() if key in _FIELDS}
            )
        else:
            raise TypeError(f"an earlier pipeline returned {type(item).__name__} instead of the item")
        return item


class ItemPipeline:
    """Scrapy logs a stage's error and goes on. Only its signals tell that from a page that was dropped on purpose."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._dropped, signals.item_dropped)
        crawler.signals.connect(self._failed, signals.item_error)

    async def process(self, document: Document) -> Document | None:
        """The page as it reached StorePipeline, or None if it was dropped first. Raises PipelineError."""
        _trip.set(trip := _Trip())
        await self._crawler.engine.scraper.start_itemproc_async(PageItem(**vars(document)), response=None)
        if trip.error:
            raise PipelineError(repr(trip.error))
        if not (trip.document or trip.is_dropped):
            raise PipelineError("StorePipeline is not in ITEM_PIPELINES")
        return trip.document

    def _dropped(self) -> None:
        _trip.get().is_dropped = True

    def _failed(self, failure: Failure) -> None:
        _trip.get().error = failure.value
