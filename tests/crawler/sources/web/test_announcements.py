import time

import pytest

from sitebee.crawler.state.announcements import Announcements
from sitebee.crawler.state.feeds import dropped_out, telling_feeds
from sitebee.crawler.state.losses import Change
from sitebee.crawler.state.schedule import Lists
from sitebee.indexing.extract.listings import read_listing
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.list_memory import Listing, ListMemory
from sitebee.indexing.store.pages import PageState

DAY, NOW = 86_400, int(time.time())
MAP, FEED = "http://s/sitemap.xml", "http://s/feed"


def listing(dates, **facts):
    return Listing({f"http://s/{name}": date for name, date in dates.items()}, **facts)


def feed(dates, **facts):
    return listing(dates, is_feed=True, **facts)


def pages(names, checked_at=NOW - 100):
    return {
        f"s/{name}": PageState(f"http://s/{name}", Fate.INDEXED, 1, depth=1, checked_at=checked_at) for name in names
    }


@pytest.mark.parametrize(
    ("earlier", "now", "left"),
    [
        ({"c": 3, "b": 2, "a": 1}, {"d": 4, "c": 3, "b": 2}, []),
        ({"c": 3, "b": 2, "a": 1}, {"c": 3, "a": 1}, ["b"]),
        ({"c": 3, "b": 2}, {"c": 3, "a": 1}, ["b"]),
        ({"c": 0, "b": 0, "a": 0}, {"d": 0, "c": 0, "b": 0}, []),
        ({"c": 0, "b": 0, "a": 0}, {"d": 0, "b": 0}, ["c"]),
        ({"c": 3, "b": 2}, {}, []),
    ],
)
def test_scrolling_off_a_feed_is_not_leaving_it(earlier, now, left):
    assert list(dropped_out(earlier, now)) == left


def test_only_feeds_with_something_of_their_own_are_kept():
    posts = {f"blog/{n}": n for n in range(1, 31)}
    feeds = {
        "main": feed(dict(list(posts.items())[20:]), link_depth=1),
        "same as rss": feed(dict(list(posts.items())[20:]), link_depth=1),
        "tag": feed({"blog/25": 25, "blog/3": 3}, link_depth=2),
        "old tag": feed({"blog/4": 4, "blog/3": 3}, link_depth=2),
        "comments": feed({"blog/2": 99}, link_depth=2),
        "quiet section": feed({"news/a": 2, "news/b": 1}, link_depth=2),
    }
    assert telling_feeds(feeds) == {"main", "quiet section"}


@pytest.mark.parametrize(
    ("earlier", "date", "is_due"),
    [(1000, 1000, False), (1000, 2000, True), (2000, 1000, True), (4e9 + 0.5, 4e9 + 0.5, False)],
)
def test_a_date_counts_when_it_differs_from_the_last_one_whatever_our_clock_says(earlier, date, is_due):
    news = Announcements(ListMemory({MAP: listing({"a": earlier})}), pages("a"))
    assert bool(news.take(MAP, listing({"a": date}))) == is_due


@pytest.mark.parametrize(("names", "etag", "due"), [("ab", "1", 2), ("abcdef", "1", 0), ("abcdef", "2", 6)])
def test_many_pages_with_todays_date_are_only_due_after_a_new_build(names, etag, due):
    dates = dict.fromkeys(names, time.time() // DAY * DAY)
    news = Announcements(ListMemory({MAP: listing(dates, etag="1")}), pages(names))
    assert len(news.take(MAP, listing(dates, etag=etag))) == due


def test_a_page_has_not_left_if_it_moved_to_another_sitemap_or_its_own_has_failed():
    before = {"1": listing({"a": 0, "b": 0}), "2": listing({"c": 0}), "3": listing({"d": 0}), "4": listing({"e": 0})}
    news = Announcements(ListMemory(before), pages("abcde"))
    news.take("1", listing({"b": 0}))
    news.take("2", listing({"a": 0, "c": 0}))
    assert news.end_sitemaps({"3"}) == {"s/e"}
    assert news.to_remember([]).listings.keys() == {"1", "2", "3"}


def test_news_that_a_run_had_no_time_for_is_due_in_the_next():
    news = Announcements(ListMemory({MAP: listing({"a": 1, "b": 1})}), pages("ab"))
    news.take(MAP, listing({"a": 2}))
    news.end_sitemaps(set())
    later = Announcements(news.to_remember([]), pages("ab"))
    assert (later.due, later.left) == ({"s/a", "s/b"}, {"s/b"})


@pytest.mark.parametrize(("first", "worth"), [(5, Lists.RELIABLE), (50, Lists.UNPROVEN)])
def test_a_feed_that_has_overflowed_proves_nothing_about_the_rest(first, worth):
    before = feed({n: n for n in range(1, 11)}, tells_edits=True, unbroken_since=1)
    news = Announcements(ListMemory({FEED: before}, proofs=3), known := pages(["quiet"]))
    news.take(FEED, feed({n: n for n in range(first, first + 10)}))
    assert news.worth_for("s/quiet", known["s/quiet"]) is worth


def test_a_feed_speaks_for_other_pages_only_once_an_edit_has_brought_one_into_it():
    news = Announcements(ListMemory({FEED: feed({"a": 1})}, proofs=3), known := pages("ab"))
    news.take(FEED, feed({"b": NOW, "a": 1}))
    assert news.worth_for("s/a", known["s/a"]) is Lists.UNPROVEN
    assert news.to_remember([Change(known["s/b"], known["s/b"])]).listings[FEED].tells_edits


@pytest.mark.parametrize("body", [b"[1]", b'[{"link": 5}]', b'{"query": []}', b'{"error": {}}', b"[" * 100_000, b"{"])
def test_json_that_is_no_list_of_changes_gives_nothing(body):
    extraction = read_listing(Source(FEED, body, "listing"))
    assert not (extraction.entries or extraction.is_feed)
