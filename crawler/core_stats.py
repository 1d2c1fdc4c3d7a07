"""Scrapy's counts of responses and items, kept without the signals that would cost a twentieth of a crawl."""

from collections.abc import Callable
from functools import partial

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats


def counter_of(crawler: Crawler, signal: str) -> Callable[[], None]:
    """CoreStats stops listening to this signal. The caller counts each time that it is sent."""
    extension = crawler.get_extension(CoreStats)
    if type(extension) is not CoreStats:
        return lambda: None
    crawler.signals.disconnect(getattr(extension, signal), getattr(signals, signal))
    return partial(extension.stats.inc_value, f"{signal}_count")
