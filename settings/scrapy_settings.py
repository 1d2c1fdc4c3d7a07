"""Scrapy's settings for a project that has only sitebee's spider. The spider adds those that follow from options."""

BOT_NAME = "sitebee"
SPIDER_MODULES = ["sitebee.crawler.spider"]
ITEM_PIPELINES = {"sitebee.crawler.pipeline.StorePipeline": 900}

DOWNLOAD_DELAY_JITTER = 0

# The spider brings the settings that its own requests need. These handlers serve requests that users' components make.
DOWNLOAD_HANDLERS_BASE = dict.fromkeys(["http", "https"], "sitebee.crawler.fetch.wire.handler.StockHandlerOnDemand")
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
CONCURRENT_REQUESTS = 0
ASYNCIO_EVENT_LOOP = "uvloop.Loop"

# The telnet console and remote control, which listen on ports and run code, are left out.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
}
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "WARNING"
LOG_VERSIONS: list[str] = []
FEED_EXPORT_ENCODING = "utf-8"
