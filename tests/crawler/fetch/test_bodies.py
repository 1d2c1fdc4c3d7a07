"""The budget that response bodies share"""

import asyncio
import gzip
import json
import threading
import weakref
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.settings import Settings

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.transport import Transport
from sitebee.crawler.fetch.wire.bodies import LARGE_BODY, BodyBudget
from sitebee.crawler.fetch.wire.byte_budget import Budget, Share
from sitebee.crawler.fetch.wire.handler import Limits, Want
from sitebee.indexing.page.fate import Fate
from sitebee.settings.options import Options
from sitebee.settings.scrapy_options import default_settings
from sitebee.settings.site_options import SiteOptions
from tests.indexing.extract.samples import pdf
from tests.website import Reply, page

LARGE = b"%PDF-" + bytes(range(256)) * (LARGE_BODY // 64)
REPLIES = {
    "/length": Reply(LARGE),
    "/no-length": Reply(LARGE, headers={"Content-Length": None, "Connection": "close"}),
    "/gzip": Reply(gzip.compress(LARGE), headers={"Content-Encoding": "gzip"}),
}


@asynccontextmanager
async def downloads(budget, timeout=60):
    """Yields a function that downloads a URL into a share of memory. Everything must be given back at the end."""
    options = Options(delay=0, connections=20, timeout=timeout)
    crawler = SimpleNamespace(settings=Settings(default_settings(options)), get_extension=lambda _: None)
    network = Network(crawler, options)
    network.bodies = network.handler._bodies = budget

    async def download(url, memory):
        site = SimpleNamespace(url=url, options=SiteOptions(), submitted=False, listed=False, not_before=0)
        limits = Limits(Want.PAGE, len(LARGE))
        response = await Transport(site, network).send(
            Request(url), url=url, limits=limits, memory=memory, form=b"", jar=None
        )
        return Answer.from_response(url, response, limits).fate or response.body

    try:
        async with asyncio.timeout(560):
            yield download
    finally:
        await network.aclose()
    assert not any(part.used for part in (budget.arriving, budget.small, budget.large, budget.disk))


@pytest.fixture
def budget(tmp_path):
    """Smaller than any large body."""
    budget = BodyBudget(tmp_path)
    budget.large.limit = budget.disk.limit = budget.arriving.limit = 1000
    return budget


def test_bodies_larger_than_the_budget_come_whole_and_one_at_a_time(website, budget):
    site, held = website(REPLIES), []

    async def parse(download, path):
        with Share() as memory:
            body = await download(site.origin + path, memory)
            held.append(path)
            await asyncio.sleep(0.05)
            assert (body == LARGE, held) == (True, [path])
            held.pop()

    async def run():
        async with downloads(budget) as download:
            await asyncio.gather(*(parse(download, path) for path in [*REPLIES] * 2))

    asyncio.run(run())


@pytest.mark.parametrize("part", ["disk", "large"])
def test_waiting_for_the_budget_does_not_count_against_the_timeout(website, budget, part, monkeypatch):
    site = website(REPLIES)

    async def run():
        loop, scarce = asyncio.get_running_loop(), getattr(budget, part)
        await scarce.take(1)
        async with downloads(budget, timeout=20) as download:
            with Share() as memory:
                task = asyncio.create_task(download(f"{site.url}length", memory))
                while not scarce._waiting:
                    await asyncio.sleep(0.01)
                monkeypatch.setattr(loop, "time", lambda clock=loop.time: clock() + 500)
                await asyncio.sleep(0.01)
                scarce.give_back(1)
                assert await task == LARGE

    asyncio.run(run())


def test_a_small_page_passes_large_bodies_that_are_stalled_or_waiting(website, budget):
    finish = threading.Event()

    def stall(asked):
        asked.connection.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" + LARGE[:-1])
        finish.wait(60)

    site = website(REPLIES | {"/stall": stall, "/": page("Small", "word " * 1000)})

    async def run():
        async with downloads(budget) as download:
            with Share() as parsing, Share() as small:
                await download(f"{site.url}length", parsing)
                stalled = [asyncio.create_task(download(f"{site.url}stall", Share())) for _ in range(3)]
                while len(budget.disk._waiting) < 2:
                    await asyncio.sleep(0.01)
                assert await download(site.url, small) == site.pages["/"].encode()
                for task in stalled:
                    task.cancel()
                await asyncio.wait(stalled)

    asyncio.run(run())
    finish.set()


def test_a_body_that_cannot_be_written_down_is_a_passing_failure(website, budget):
    site, budget.folder = website(REPLIES), f"{budget.folder}/missing"

    async def run():
        async with downloads(budget) as download:
            assert await download(f"{site.url}length", None) is Fate.UNREADABLE

    asyncio.run(run())


def test_a_share_granted_to_a_cancelled_task_goes_back():
    async def run():
        budget = Budget(10)
        await budget.take(10)
        task = asyncio.create_task(budget.take(5))
        await asyncio.sleep(0)
        budget.give_back(10)
        task.cancel()
        await asyncio.wait([task])
        return budget.used

    assert asyncio.run(run()) == 0


class Watcher:
    """A downloader middleware that prints how many large bodies are alive as each one comes."""

    def __init__(self):
        self.alive = weakref.WeakSet()

    def process_response(self, request, response):
        if len(response.body) > LARGE_BODY:
            self.alive.add(response)
            print(f"alive={len(self.alive)}")
        return response


def test_a_crawl_holds_few_large_files_and_sitemaps_at_once_however_many_sites_have_them(crawls):
    padding = b" " * 20 * 2**20
    listing = b"<urlset><url><loc>/a.pdf</loc></url></urlset>" + padding
    pages = {"/": page("Home"), "/sitemap.xml": Reply(listing), "/a.pdf": Reply(pdf("Report") + padding)}
    urls = " ".join(crawls.serve(number, pages).url for number in range(6))
    middlewares = json.dumps({f"{__name__}.Watcher": 1})
    printed = crawls.scrapy("-a", f"url={urls}", "-s", f"DOWNLOADER_MIDDLEWARES={middlewares}")
    alive = [int(line.removeprefix("alive=")) for line in printed.splitlines() if line.startswith("alive=")]
    assert "Indexed: 12 pages" in printed and len(alive) == 12 and max(alive) <= 3
