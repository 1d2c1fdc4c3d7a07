"""`scrapy crawl site`, with Scrapy's own flags and pipelines."""

import gc
import json
import sqlite3
import threading
from contextlib import closing
from itertools import pairwise

import psutil
import pytest
from scrapy.exceptions import DropItem

from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.page.content import Links, unpack
from tests.servers import free_port
from tests.website import Reply, page

PAGES = {
    "/": page("Home", "<h2 id=intro>Intro</h2>honey ", ["draft", "bad#why"], "<meta name=description content=Bees>"),
    "/draft": page("Draft", "honey draft"),
    "/bad": page("Bad", "honey bad"),
}


class Editor:
    def process_item(self, item):
        if item.title == "Draft":
            raise DropItem("a draft")
        if item.title == "Bad":
            raise RuntimeError("a bug in a user's pipeline")
        item.title = "Edited"
        return item


@pytest.fixture(scope="module")
def crawl(shared):
    site = shared.serve("site", PAGES)
    pipelines = json.dumps({f"{__name__}.Editor": 100, "sitebee.crawler.pipeline.StorePipeline": 900})
    flags = [
        "-s",
        f"ITEM_PIPELINES={pipelines}",
        "-s",
        "DOWNLOAD_DELAY=0.2",
        "-s",
        "USER_AGENT=custom",
        "-a",
        "_job=as-scrapyd-gives-it",
        "-L",
        "CRITICAL",
    ]
    shared.printed = shared.scrapy("-a", f"url={site.url}", "-O", shared.folder / "pages.jsonl", *flags, succeeds=False)
    return shared


def test_a_feed_export_holds_the_items(crawl):
    (item,) = map(json.loads, (crawl.folder / "pages.jsonl").read_text().splitlines())
    assert (item["url"], item["description"], item["headings"][0]["anchor"]) == (
        crawl.sites["site"].url,
        "Bees",
        "intro",
    )
    assert [f"{item['url']}draft", "link"] in item["links"]


def test_a_users_pipeline_can_change_or_drop_a_page_and_its_bug_costs_one_page(crawl):
    assert [hit.title for hit in crawl.search("honey").hits] == ["Edited"]
    assert crawl.reason("/draft") == "dropped by an item pipeline"
    assert crawl.reason("/bad") == "error in an item pipeline" and "a bug in a user's pipeline" in crawl.printed


def test_links_to_sections_come_through_a_users_pipeline(crawl):
    with closing(sqlite3.connect(crawl.data / "store.sqlite")) as store:
        [[links]] = store.execute("SELECT links FROM contents JOIN pages ON id = page_id WHERE title = 'Edited'")
    assert unpack(links, Links).anchors == [f"{crawl.sites['site'].url}bad#why"]


def test_scrapys_settings_override_our_options(crawl):
    log = crawl.sites["site"].log
    assert {asked.headers["User-Agent"] for asked in log} == {"custom"}
    assert min(later.at - earlier.at for earlier, later in pairwise(log)) >= 0.2


class Census:
    """With the collector off, whatever is in a reference cycle stays."""

    def open_spider(self):
        gc.disable()

    def close_spider(self):
        print("sites in memory:", sum(isinstance(thing, SiteState | Fetcher) for thing in gc.get_objects()))


def test_a_finished_site_leaves_memory_without_the_collector(sitebee, website):
    answering, failing = website(PAGES), website(fallback=Reply(status=500))
    pipelines = json.dumps({f"{__name__}.Census": 100, "sitebee.crawler.pipeline.StorePipeline": 900})
    urls = f"url={answering.url} {failing.url} http://127.0.0.1:{free_port()}/"
    printed = sitebee.scrapy("-a", urls, "-s", f"ITEM_PIPELINES={pipelines}", succeeds=False)
    assert "Sites: 3 (2 failed, 1 ok)" in printed and "sites in memory: 0" in printed


class CollectorsPace:
    def close_spider(self):
        print("collects after", gc.get_threshold()[0])


def test_our_own_project_collects_garbage_seldom(sitebee, website):
    pipelines = json.dumps({f"{__name__}.CollectorsPace": 100, "sitebee.crawler.pipeline.StorePipeline": 900})
    printed = sitebee.scrapy("-a", f"url={website(PAGES).url}", "-s", f"ITEM_PIPELINES={pipelines}")
    assert "collects after 100000" in printed


class StatsPrinter:
    def __init__(self, crawler):
        self.stats = crawler.stats

    from_crawler = classmethod(lambda cls, crawler: cls(crawler))

    def close_spider(self):
        print("counted", [self.stats.get_value(f"{name}_count") for name in ("response_received", "item_scraped")])


def test_scrapys_stats_count_each_response_and_item_once(sitebee, website):
    site = website({"/": '<title>Home</title><a href="/a">a</a>', "/a": "<title>A</title>honey"})
    pipelines = json.dumps({f"{__name__}.StatsPrinter": 100, "sitebee.crawler.pipeline.StorePipeline": 900})
    printed = sitebee.scrapy("-a", f"url={site.url}", "-s", f"ITEM_PIPELINES={pipelines}")
    assert f"counted [{len(site.log)}, 2]" in printed


class Stamper:
    def process_request(self, request):
        request.headers["X-Stamp"] = "mine"


def test_a_users_downloader_middleware_sees_every_request(crawls):
    site = crawls.serve("site", PAGES)
    crawls.scrapy("-a", f"url={site.url}", "-s", f'DOWNLOADER_MIDDLEWARES={{"{__name__}.Stamper": 100}}')
    assert {asked.headers["X-Stamp"] for asked in site.log} == {"mine"}


def test_scrapys_page_count_ends_a_crawl(crawls):
    site = crawls.serve("site", fallback=lambda asked: page(asked.path, "honey", [f"{asked.path}a"]))
    printed = crawls.scrapy("-a", f"url={site.url}", "-s", "CLOSESPIDER_PAGECOUNT=10")
    assert "closespider_pagecount" in printed and 10 <= len(site.log) < 20


def test_a_crawl_that_gets_nothing_exits_non_zero(crawls):
    assert "not found" in crawls.scrapy("-a", f"url={crawls.serve('site').url}", succeeds=False)


def test_a_bad_argument_is_named(crawls):
    assert "depth" in crawls.scrapy("-a", f"url={crawls.serve('site').url}", "-a", "depth=deep", succeeds=False)


def test_outside_the_checkout_scrapy_needs_only_the_settings_module_and_opens_no_port(crawls):
    asked, checked = threading.Event(), threading.Event()

    def slow_page(_):
        asked.set()
        checked.wait(30)
        return page("Home", "honey")

    site = crawls.serve("site", {"/": slow_page})
    env = {"SCRAPY_SETTINGS_MODULE": "sitebee.settings.scrapy_settings"}
    with crawls.start("crawl", "site", "-a", f"url={site.url}", program="scrapy", env=env) as process:
        assert asked.wait(60)
        states = {connection.status for connection in psutil.Process(process.pid).net_connections()}
        checked.set()
        process.communicate()
    assert states == {psutil.CONN_ESTABLISHED}
    assert (process.returncode, crawls.found("honey")) == (0, [""])
