import asyncio
from contextlib import closing

import pytest

from sitebee.crawler.parsers import Parsers
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.fate import Fate


def page(number):
    return Source(f"https://a.test/{number}", f"<title>Page {number}</title><p>Some text.</p>".encode(), "html")


class CountingParsers(Parsers):
    jobs = 0

    async def run(self, *job):
        self.jobs += 1
        return await super().run(*job)


def with_parsers(work):
    async def run():
        with closing(CountingParsers(2)) as parsers:
            return await asyncio.wait_for(work(parsers), 60), parsers.jobs

    return asyncio.run(run())


def test_small_pages_that_arrive_together_share_jobs_and_each_gets_its_own_reading():
    read, jobs = with_parsers(lambda parsers: asyncio.gather(*(parsers.read(page(n)) for n in range(70))))
    assert [extraction.document.title for extraction in read] == [f"Page {n}" for n in range(70)]
    assert jobs == 3


def test_a_page_that_cannot_be_read_costs_the_others_of_its_job_nothing():
    sources = page(0), page(1)._replace(rules=None), page(2)
    read, _ = with_parsers(lambda parsers: asyncio.gather(*map(parsers.read, sources)))
    assert [extraction.fate for extraction in read] == [Fate.INDEXED, Fate.UNREADABLE, Fate.INDEXED]


def test_a_visit_that_is_cancelled_leaves_the_others_of_its_job_alone():
    async def work(parsers):
        first, second = (asyncio.create_task(parsers.read(page(n))) for n in range(2))
        await asyncio.sleep(0)
        first.cancel()
        return await second

    assert with_parsers(work)[0].document.title == "Page 1"


def test_closing_cancels_the_pages_that_wait_and_starts_no_job():
    async def work(parsers):
        reading = asyncio.create_task(parsers.read(page(0)))
        await asyncio.sleep(0)
        parsers.close()
        with pytest.raises(asyncio.CancelledError):
            await reading

    assert with_parsers(work)[1] == 0
