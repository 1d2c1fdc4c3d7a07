"""What the table says of a fact is what becomes of it."""

from dataclasses import fields

import pytest
from msgspec.structs import replace

from sitebee.indexing.page import quoting
from sitebee.indexing.page.content import OTHER_FACTS, Content, Links
from sitebee.indexing.page.document import (
    FILTERED,
    IN_LINKS,
    IN_ROW,
    SEARCHED,
    SHOWN,
    TITLES_ONLY,
    UNMASKED,
    Document,
    facts,
)
from sitebee.indexing.page.masks import Mask
from sitebee.indexing.runtime.packing import pack
from sitebee.indexing.segment.batch import analyse_batch
from sitebee.indexing.segment.columns import COLUMNS, LABELS, NUMBERS
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.store.schema import pages
from sitebee.search.results import Hit, Page
from tests.indexing.extract.samples import document_of

URL, TOKEN = "https://docs.test/a", "q7Zx2Lk9Vb4Nw8Rt"


def holding(word):
    """A content in which each fact that is text has this word, followed by the fact's name."""
    texts = {name: word + name for name in ("description", "text", "comments")}
    more = {
        "fields": {"own": [f"{word}fields"]},
        "breadcrumbs": [f"{word}breadcrumbs"],
        "site_name": f"{word}site_name",
    }
    return Content(**texts, **more, headings=[(0, 0, f"{word}headings")], hyphenated=[f"{word}hyphenated"])


def test_each_fact_has_its_place():
    assert set(facts(IN_ROW)) <= set(pages.c.keys())
    assert Links.__struct_fields__[len(facts(IN_LINKS)) :] == ("headings",)  # which follows from two other facts
    assert {*facts(without=IN_ROW | IN_LINKS), "others"} == {*Content.__struct_fields__, *OTHER_FACTS}
    assert set(facts(SHOWN)) <= {field.name for field in fields(Hit)}
    assert set(facts(SHOWN)) & set(OTHER_FACTS) <= {field.name for field in fields(Page)}
    assert set(facts(IN_ROW | FILTERED)) <= set(LABELS)


def test_stored_bytes_are_those_of_earlier_releases():
    assert Content.of(Document(URL, text="a")).encoded() == b"\x95\xa0\xa1a\x90\xa0\xa0"


def test_a_fact_is_masked_unless_it_says_otherwise():
    mask = Mask(1, f"{URL}?token={TOKEN}")
    masked = mask.content(replace(holding(TOKEN), published=TOKEN))
    assert [name for name in Content.__struct_fields__ if TOKEN in repr(getattr(masked, name))] == ["published"]
    assert "published" in facts(UNMASKED)
    assert mask.others({"comments": [f"{URL}.png?t={TOKEN}", TOKEN]}) == {"comments": [f"{URL}.png", "*" * 16]}
    assert Mask(1, "file:///home/ann/").others({"comments": "file:///home/ann/a"}) == {"comments": "local://folder-1/a"}


@pytest.mark.parametrize("name", ["description", "text", "comments", "fields", "breadcrumbs", "site_name"])
def test_only_what_says_so_is_searched(name):
    inverted, _ = analyse_batch([IndexPage(id=1, site_id=1, url=URL, title="", content=pack(holding("zz")))])
    assert (f"zz{name}" in inverted.spellings) == (name in facts(SEARCHED))


def test_a_page_with_nosnippet_shows_only_what_is_no_quote():
    shown = quoting.quotable(replace(holding("zz"), max_snippet=0, others={"comments": "zz"}))
    assert [name for name in Content.__struct_fields__ if "zz" in repr(getattr(shown, name))] == ["fields", "site_name"]


def test_a_titles_only_site_keeps_only_what_says_so():
    html = """<html lang=en><title>T</title><meta name=keywords content=k><meta name=description content=d>
    <link rel=canonical href=c.html><h1>H</h1><p>text <a href=b.html>b</a>"""
    document, empty = document_of(html, titles_only=True), Document("")
    kept = {name for name in facts() if getattr(document, name) != getattr(empty, name)}
    assert {"url", "title", "language", "canonical", "navigation"} <= kept <= set(facts(TITLES_ONLY))


def test_a_segment_has_the_declared_columns():
    _, forward = analyse_batch([IndexPage(id=n, site_id=1, url=URL, title="T", authority=n) for n in (1, 2)])
    sizes = {name: len(forward.column(name)) for name in COLUMNS}
    assert {sizes[name] for name in (*NUMBERS, *LABELS)} == {2}
    assert forward.column("authority").tolist() == [1, 2]
