"""The pass over a whole site: when it runs, and what it leaves."""

import asyncio
import random
from collections import defaultdict

import pytest

from sitebee import Searcher
from sitebee.indexing.engines.whoosh.writer import WhooshWriter
from sitebee.indexing.indexer import update_index
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.signals import update
from sitebee.indexing.signals.site_pages import load_site_pages
from sitebee.indexing.signals.whole_site import WholeSite
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.link_hashes import linkers
from sitebee.indexing.store.pages import load_links
from sitebee.indexing.store.sites import add_sites
from sitebee.indexing.urls.identity import page_key
from sitebee.indexing.urls.scope import parse_seed
from sitebee.settings.options import load_options
from tests.search.manuals import manual

NAMES = [f"p{number}.html" for number in range(25)] + [f"d{number}/index.html" for number in range(5)]
ADDRESSES = [*NAMES, "d0/", "d1", "moved.html", "missing.html"]
LINK_TEXTS = ["next", "next", "next", "more", "more", "", *"abcdefgh"]


class EditedSite:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pages = {name: self.new_page() for name in NAMES}

    def words(self):
        return " ".join(f"w{self.random.randrange(500)}" for _ in range(120))

    def links(self, count):
        return [(self.random.choice(ADDRESSES), self.random.choice(LINK_TEXTS)) for _ in range(count)]

    def new_page(self):
        links = self.links(4)
        return {"title": f"T{self.random.randrange(12)}", "text": self.words(), "links": links, "canonical": ""}

    def change(self):
        """Returns the name of the page that it changed or removed."""
        name, other = self.random.choice(NAMES), self.pages[self.random.choice(sorted(self.pages))]
        page = self.pages.setdefault(name, self.new_page())
        changes = [
            *[{"text": self.words()}] * 5,
            {"title": other["title"]},
            {"title": other["title"], "text": other["text"]},
            *[{"title": other["title"], "text": f"{other['text']} w{self.random.randrange(500)}"}] * 3,
            *[{"text": f"{page['text']} w{self.random.randrange(500)}"}] * 2,
            *[{"links": page["links"][: self.random.randrange(6)] + self.links(1)}] * 6,
            *[{"links": [(self.random.choice(ADDRESSES), text) for _, text in page["links"]]}] * 2,
            {"canonical": self.random.choice(["", *NAMES[:3]])},
            None,
        ]
        if change := self.random.choice(changes):
            page.update(change)
        else:
            del self.pages[name]
        return name

    def html(self, name):
        page = self.pages[name]
        menu, *links = (f'<a href="/{address}">{text}</a>' for address, text in page["links"])
        head = f"<title>{page['title']}</title><link rel=canonical href='{page['canonical']}'>"
        return f"{head}<nav>{menu}</nav><main><p>{page['text']} {' '.join(links)}</main>"


def assert_hashes_match_links(store):
    with store.read() as db:
        rows, expected = {row.id: row for row in load_site_pages(db, 1)}, defaultdict(set)
        redirects = [(row.url, [row.detail]) for row in rows.values() if row.fate == Fate.REDIRECT]
        for source, urls in redirects + [(rows[id].url, links.urls()) for id, links in load_links(db, list(rows))]:
            for url in urls:
                expected[page_key(url)].add(source)
        keys = [f"docs.test/{address}" for address in ADDRESSES]
        for asked in (keys, keys[:1]):
            found = linkers(db, 1, asked)
            assert [{url for _, url in found.get(key, [])} for key in asked] == [expected[key] for key in asked]


def opened(sitebee):
    return Store(load_options(data=str(sitebee.data)))


def hide(sitebee, folder):
    with opened(sitebee) as store:
        add_sites(store, [parse_seed(f"https://docs.test/{folder}")], {"public": False})


def seen_by_visitors(sitebee, query):
    with opened(sitebee) as store:
        update_index(store)
    with Searcher(sitebee.data, public_only=True) as searcher:
        return [hit.url.removeprefix("https://docs.test/") for hit in searcher.search(query).hits]


def test_any_run_leaves_nothing_for_another_pass_to_change(sitebee):
    site = EditedSite(0)
    moved = {"moved.html": '<meta http-equiv="refresh" content="0; url=/p3.html">'}
    sitebee.index(moved | {name: site.html(name) for name in site.pages})
    with opened(sitebee) as store:
        for _ in range(30):
            names = {site.change() for _ in range(site.random.choice([1, 1, 1, 2]))}
            for name in names:
                (sitebee.folder / "site" / name).unlink(missing_ok=True)
            sitebee.index({name: site.html(name) for name in names if name in site.pages})
            with store.read() as db:
                assert WholeSite(db, 1).changed_pages() == []
            assert_hashes_match_links(store)


def numbered(count):
    return {f"p{n}.html": f"<title>Page {n}</title><p>About w{n}" for n in range(count)}


@pytest.fixture
def commits(monkeypatch):
    """How many pages each commit was for. None is all of them."""
    sizes, commit = [], WhooshWriter.update
    monkeypatch.setattr("sitebee.crawler.scheduler.Scheduler._follow_with_index", lambda self: asyncio.sleep(0))

    async def counted(self, page_ids, cursor, *, afresh):
        sizes.append(page_ids and len(page_ids))
        await commit(self, page_ids, cursor, afresh=afresh)

    monkeypatch.setattr(WhooshWriter, "update", counted)
    return sizes


LINKING = {"p0.html": '<title>Page 0</title><p>About <a href="p1.html">zebra</a>'}


def test_only_a_few_changes_to_a_large_site_are_indexed_before_its_pass(sitebee, commits):
    sitebee.index(numbered(120))
    sitebee.index(LINKING)
    sitebee.index({name: f"{html} again" for name, html in numbered(120).items()})
    assert commits == [None, 1, 1, 120]


def test_a_small_site_is_committed_once(sitebee, commits):
    sitebee.index(numbered(30))
    sitebee.index(LINKING)
    assert commits == [None, 2]


def test_a_changed_page_is_searchable_before_the_pass_which_stays_owed_after_a_crash(sitebee, monkeypatch):
    sitebee.index(numbered(120))
    with monkeypatch.context() as patch, pytest.raises(ExceptionGroup):
        patch.setattr(update, "WholeSite", lambda *_: 1 / 0)
        sitebee.index(LINKING)
    assert sitebee.found("zebra") == ["p0.html"]
    sitebee.index({})
    assert sorted(sitebee.found("zebra")) == ["p0.html", "p1.html"]


def test_pages_that_are_hidden_during_a_pass_name_no_other_page(sitebee, monkeypatch):
    sitebee.index(numbered(2) | {"staff/plan.html": '<title>Plan</title><p>See <a href="/p1.html">zebra</a>'})
    assert "p1.html" in sitebee.found("zebra")

    def hide_meanwhile(*arguments):
        site = WholeSite(*arguments)
        hide(sitebee, "staff/")
        return site

    monkeypatch.setattr(update, "WholeSite", hide_meanwhile)
    sitebee.index({"p0.html": "<title>Page 0</title><p>About other things"})
    assert "p1.html" not in sitebee.found("zebra")


TEXT = " ".join(f"w{n}" for n in range(80))
PRIVATE_ORIGINALS = {
    "exact": ("", ""),
    "near": ("", " more"),
    "canonical": ("<link rel=canonical href=/a/p.html>", TEXT.replace("w", " x")),
}


@pytest.mark.parametrize("kind", PRIVATE_ORIGINALS)
def test_a_public_page_is_no_copy_of_a_private_one(sitebee, kind):
    head, more = PRIVATE_ORIGINALS[kind]
    pages = {"a/p.html": f"<title>T</title><p>{TEXT}", "open/p.html": f"<title>T</title>{head}<p>{TEXT}{more}"}
    sitebee.index(numbered(1) | pages)
    assert sitebee.found("w70") == ["a/p.html"]
    hide(sitebee, "a/")
    assert seen_by_visitors(sitebee, "w70") == ["open/p.html"]
    with opened(sitebee) as store, store.read() as db:
        [page] = (page for page in load_site_pages(db, 1) if "/open/" in page.url)
    assert (page.fate, page.detail) == (Fate.INDEXED, "")
    assert page.copy_of in (None, page.digest)
    assert len(sitebee.found("w70")) == (2 if kind == "canonical" else 1)


def test_an_old_version_stands_in_for_a_private_one(sitebee):
    sitebee.index(manual("v1/") | manual("v2/"))
    hide(sitebee, "v2/")
    assert seen_by_visitors(sitebee, "routing") == ["v1/routing/index.html"]
    assert sitebee.found("routing") == ["v2/routing/index.html"]
