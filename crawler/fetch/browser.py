"""Scrapy imports every download handler at start-up. This one stands in for the browser's until a page needs it."""

from scrapy.crawler import Crawler


class BrowserOnDemand:
    lazy = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> object:
        from sitebee.crawler.fetch.rendering import BrowserHandler

        return BrowserHandler(crawler)
