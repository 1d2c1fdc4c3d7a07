"""A wiki whose revisions have hashes for URLs, and are met before its pages, loses no page to them."""

import random
from urllib.parse import quote, quote_plus

import pytest

from tests.crawler.sources.web.test_shapes import prose, word
from tests.website import page

NAMES = [f"{word(9000 + number)} {word(8000 + number)}" for number in range(60)]
REAL = {name: f"/read?name={quote_plus(name)}" for name in NAMES}


def hash_of(seed):
    return f"a1{random.Random(seed).getrandbits(64):016x}"


def wiki(revision):
    """The front page links to the log of all edits, and only revisions and histories link to pages."""
    pages, log = {}, []
    for name, url in REAL.items():
        history, old = f"/past?name={quote(name)}", [revision.format(hash_of(f"{name} {n}")) for n in range(4)]
        pages[url] = page(f"Acme: {name}", prose(name), [history])
        pages[history] = page(f"Acme: History of {name}", "Edits", [url, *old])
        pages |= {
            each: page(f"Acme: Update of {name}", f"{prose(name)} {prose(each, 3)}", [url, f"/dump{each}"])
            for each in old
        }
        pages |= {f"/dump{each}": page("Bytes", prose(f"dump {each}")) for each in old}
        log += [*old, history]
    return pages | {"/": page("Acme", "welcome", ["/log"]), "/log": page("Acme: Log", "All edits", log)}


def shop():
    """Its products have hashes too, and differ in a number from the page that they name and link to."""
    items = {f"/item/{hash_of(n)}": page(f"Bolts {n}", f"{prose(0)} size {n}", ["/bolts"]) for n in range(80)}
    return items | {"/": page("Shop", "welcome", ["/bolts"]), "/bolts": page("Bolts", prose(0), items)}


WIKIS = {"path": "/edit/{}", "query": "/edit?id={}"}


@pytest.fixture(scope="module")
def crawl(shared):
    for name, revision in WIKIS.items():
        shared.serve(name, wiki(revision))
    shared.sites["path"].pages |= {
        "/": page("Acme", "welcome", ["/help?on=edit", "/log"]),
        "/help?on=edit": page("How to edit", prose("help")),  # every revision looks like a view of it
    }
    shared.serve("shop", shop())
    shared.crawl(*(site.url for site in shared.sites.values()))
    return shared


@pytest.mark.parametrize("name", WIKIS)
def test_every_page_is_indexed(crawl, name):
    assert [url for url in REAL.values() if not crawl.why(url, name).indexed] == []


@pytest.mark.parametrize("name", WIKIS)
def test_revisions_end_soon(crawl, name):
    assert sum(path.startswith("/edit") for path in crawl.sites[name].paths) < 50  # of 240


def test_pages_of_their_own_may_have_hashes(crawl):
    assert set(shop()) <= set(crawl.sites["shop"].paths)
