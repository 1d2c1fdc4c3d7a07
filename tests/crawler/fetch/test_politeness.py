"""Each site here is a case of its own. One run crawls them all side by side."""

import asyncio
import time
from itertools import pairwise

import pytest

from sitebee.crawler.fetch.robots import MAX_ROBOTS_BYTES
from sitebee.crawler.fetch.throttle import Throttle
from tests.website import Reply, page, redirect

DELAY = 0.1
FORBID = "User-agent: *\nDisallow: /b\n"


def small_site(**replies):
    pages = {"/": page("Home", "home", ["a", "b", "c"])} | {f"/{name}": page(name, name * 5) for name in "abc"}
    return pages | {"/robots.txt" if name == "robots" else f"/{name}": reply for name, reply in replies.items()}


def at_first(*replies):
    waiting = list(replies)
    return lambda _: waiting.pop(0) if waiting else page("Recovered", "at last")


def gaps(site):
    return [later.at - earlier.at for earlier, later in pairwise(site.log)]


def gap_after(site, path):
    return gaps(site)[site.paths.index(path)]


@pytest.fixture(scope="module")
def crawl(shared):
    cases = {
        "plain": small_site(),
        "slow robots": small_site(robots=Reply(FORBID, pause=0.5)),
        "robots 500": small_site(robots=Reply(status=500)),
        "robots 429": small_site(robots=Reply(status=429)),
        "robots dropped": small_site(robots=lambda _: None),
        "robots 404": small_site(robots=Reply(FORBID, 404)),
        "robots 403": small_site(robots=Reply(FORBID, 403)),
        "robots oversized": small_site(robots=FORBID + "# filler\n" * (MAX_ROBOTS_BYTES // 4)),
        "robots elsewhere": small_site(robots=redirect(shared.serve("keeper", {"/rules": FORBID}).url + "rules")),
        "crawl-delay": small_site(robots="User-agent: *\nCrawl-delay: 0.6"),
        "long crawl-delay": small_site(robots="User-agent: *\nCrawl-delay: 3600"),
        "retry-after": small_site(a=at_first(Reply(status=429, headers={"Retry-After": "2"}))),
        "retry-after on 403": small_site(a=Reply(status=403, headers={"Retry-After": "1"})),
        "long retry-after": small_site(a=Reply(status=503, headers={"Retry-After": "3600"})),
        "overloaded": {"/": at_first(Reply(status=503), Reply(status=503))},
        "slowing": small_site(a=Reply(page("Slow"), pause=0.5)),
        "down": {"/": page("Home", "", range(50))} | {f"/{number}": Reply(status=500) for number in range(50)},
        "tags": small_site(
            a=Reply(page("A", "", ["from-a"]), headers={"X-Robots-Tag": "noindex"}),
            b=Reply(page("B", "", ["from-b"]), headers={"X-Robots-Tag": "sitebee: nofollow"}),
            c=page("C", "<a rel=nofollow href=from-c>c</a>", head="<meta name=robots content=noindex>"),
        ),
    }
    urls = [shared.serve(name, pages).url for name, pages in cases.items()]
    down = shared.sites["down"]
    down.pages["/"] = lambda _, home=down.pages["/"]: home if down.paths.count("/") == 1 else Reply(status=500)
    env = {
        "SITEBEE_DELAY": str(DELAY),
        "SITEBEE_CONTACT": "mailto:me@site.test",
        "SITEBEE_CONNECTIONS_PER_ADDRESS": "50",
    }
    shared.crawl(*urls, env=env, succeeds=False)
    return shared


def test_requests_are_never_closer_than_the_delay(crawl):
    assert min(gap for site in crawl.sites.values() for gap in gaps(site)) >= DELAY


def test_the_user_agent_is_honest_and_gives_the_contact(crawl):
    (agent,) = {asked.headers["User-Agent"] for asked in crawl.sites["plain"].log}
    assert agent.startswith("sitebee/") and "+mailto:me@site.test" in agent


@pytest.mark.parametrize("case", ["slow robots", "robots oversized", "robots elsewhere"])
def test_robots_txt_is_obeyed_however_it_arrives(crawl, case):
    assert [path for path in crawl.sites[case].paths if len(path) == 2] == ["/a", "/c"]
    assert crawl.why("/b", case).detail == "Disallow: /b"


@pytest.mark.parametrize("case", ["robots 500", "robots 429", "robots dropped"])
def test_nothing_is_fetched_when_robots_txt_cannot_be_had(crawl, case):
    assert set(crawl.sites[case].paths) == {"/robots.txt"}
    assert "nothing may be fetched" in crawl.said_of(case)


@pytest.mark.parametrize("case", ["robots 404", "robots 403"])
def test_the_body_of_a_missing_robots_txt_is_not_obeyed(crawl, case):
    assert crawl.why("/b", case).indexed


def test_crawl_delay_holds_from_the_first_page(crawl):
    assert min(gaps(crawl.sites["crawl-delay"])) >= 0.6


def test_retry_after_holds_the_whole_host_and_then_the_page_is_tried_again(crawl):
    assert gap_after(crawl.sites["retry-after"], "/a") >= 2
    assert crawl.why("/a", "retry-after").indexed
    assert gap_after(crawl.sites["retry-after on 403"], "/a") >= 1


@pytest.mark.parametrize(("case", "last"), [("long crawl-delay", "/robots.txt"), ("long retry-after", "/a")])
def test_a_wait_that_is_too_long_defers_the_site(crawl, case, last):
    assert crawl.sites[case].paths[-1] == last
    assert "deferred" in crawl.said_of(case) and "3,600 seconds" in crawl.said_of(case)


def test_a_wait_outlasts_the_run_that_was_told_of_it(crawl):
    site = crawl.sites["long retry-after"]
    before = site.paths
    assert "Retry-After" in crawl.run("crawl", site.url, succeeds=False)
    assert site.paths == before


def test_each_503_doubles_the_pause(crawl):
    _, first, second, *_ = gaps(crawl.sites["overloaded"])
    assert first >= 0.5 and second >= 1
    assert crawl.why("/", "overloaded").indexed


def test_a_slow_answer_lengthens_the_pause(crawl):
    assert gap_after(crawl.sites["slowing"], "/a") >= 0.5 + 0.75


def test_a_site_that_goes_down_is_left_alone(crawl):
    assert len(crawl.sites["down"].log) < 20
    assert "The site is failing (HTTP 500)" in crawl.said_of("down")


def test_noindex_and_nofollow_are_obeyed_in_headers_tags_and_links(crawl):
    assert [crawl.reason(path, "tags") for path in ("/a", "/b", "/c")] == ["noindex", "indexed", "noindex"]
    assert [path for path in crawl.sites["tags"].paths if "from" in path] == ["/from-a"]


def test_a_noindex_header_added_to_an_unchanged_page_is_obeyed(crawls):
    site = crawls.serve("site", small_site())
    crawls.crawl(site.url)
    site.pages["/a"] = Reply(site.pages["/a"], headers={"X-Robots-Tag": "noindex"})
    crawls.crawl(site.url)
    assert (crawls.found("aaaaa"), crawls.found("bbbbb")) == ([], ["b"])


def test_sites_on_one_address_share_its_connections(crawls):
    slow = {"/": Reply(page("Home", "text"), pause=0.3)}
    sites = [crawls.serve(number, slow) for number in range(4)]
    crawls.crawl(*(site.url for site in sites), env={"SITEBEE_CONNECTIONS_PER_ADDRESS": "1"})
    times = sorted(asked.at for site in sites for asked in site.log if asked.path == "/")
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.3


def test_a_host_that_no_site_is_using_keeps_its_pause():
    async def wait_for_second_use():
        throttle = Throttle(0.2, 1, 1, 10)
        host, address, started = throttle.host("site.test"), throttle.address("shared"), time.monotonic()
        await host.enter(address)
        host.leave(address, started, started, overloaded=False)
        throttle.retire(host)
        del host
        await throttle.host("site.test").enter(address)
        return time.monotonic() - started

    assert asyncio.run(wait_for_second_use()) >= 0.2


def test_robots_txt_is_fetched_again_after_a_day(crawls):
    site = crawls.serve("site", small_site())
    site.pages["/robots.txt"] = lambda _: FORBID if "/" in site.paths else ""
    script = "import sitebee.cli, sitebee.crawler.fetch.fetcher as r; r.ROBOTS_LIFETIME = 0; exit(sitebee.cli.main())"
    crawls.run("-c", script, "crawl", site.url, program="python")
    assert crawls.reason("/b") == "forbidden by robots.txt"
