"""Scrapy's own HTTP handler, for requests that users' components make. It is slow to import, and seldom needed."""

from scrapy.crawler import Crawler


class StockHandlerOnDemand:
    lazy = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> object:
        from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler

        return HTTP11DownloadHandler.from_crawler(crawler)
