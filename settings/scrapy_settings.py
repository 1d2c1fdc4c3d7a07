"""Scrapy's settings for a project that has only sitebee's spider. The spider adds those that follow from options."""

BOT_NAME = "sitebee"
SPIDER_MODULES = ["sitebee.crawler.spider"]
ITEM_PIPELINES = {"sitebee.crawler.pipeline.StorePipeline": 900}

DOWNLOAD_DELAY_JITTER = 0
DOWNLOAD_VERIFY_CERTIFICATES = True

# Scope, robots.txt, retries and redirects are decided for each site by the crawler's own modules, which
# also bound how much is in flight. Scrapy's versions know one global scope and ignore what sites ask.
DOWNLOAD_HANDLERS_BASE = dict.fromkeys(["http", "https"], "sitebee.crawler.fetch.handler.HttpHandler")
DOWNLOAD_HANDLERS_BY_NAME = {"browser": "sitebee.crawler.fetch.browser.BrowserOnDemand"}
DOWNLOADER_MIDDLEWARES_BASE: dict[str, int] = {}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
CONCURRENT_REQUESTS = 0
RESPONSE_MAX_ACTIVE_SIZE = 0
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
