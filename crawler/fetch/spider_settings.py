"""The settings that our requests need. The spider applies them as its own, in whichever Scrapy project it runs."""

from typing import Any

SPIDER_SETTINGS: dict[str, Any] = {
    # Scope, robots.txt, redirects, retries, cookies and proxies are decided for each site by the crawler's own
    # modules. Scrapy's versions know one global scope and ignore what sites ask. DOWNLOADER_MIDDLEWARES still apply.
    "DOWNLOADER_MIDDLEWARES_BASE": {"scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": 900},
    "RESPONSE_MAX_ACTIVE_SIZE": 0,  # bodies have a budget of their own
}

# For projects that name one of Scrapy's middlewares, or a subclass of one, in DOWNLOADER_MIDDLEWARES.
REQUEST_META = dict.fromkeys(
    ["allow_offsite", "dont_merge_cookies", "dont_obey_robotstxt", "dont_redirect", "dont_retry", "verbatim_url"], True
)
