import pytest

from sitebee.indexing.extract.source import MAX_LINKS, robots_directives
from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import FOLDER, document_of, reading_of, targets_of


@pytest.mark.parametrize(
    ("html", "targets"),
    [
        ("<base href=sub/><a href=a.html>a</a>", {"sub/a.html"}),
        ("<base href='http://[bad'><a href=a.html>a</a>", {"a.html"}),
        ("<frameset><frame src=left.html><frameset><frame src=right.html></frameset>", {"left.html", "right.html"}),
        ("<main>Text</main><iframe src=inner.html></iframe>", {"inner.html"}),
        ("<img usemap=#m><map name=m><area href=north.html></map>", {"north.html"}),
        ("<html><body></body></html><a href=late.html>late</a>", {"late.html"}),
        ("<a href=Vue.js>a</a><a href='my page.html'>b</a><a href=я>c</a>", {"Vue.js", "my%20page.html", "%D1%8F"}),
        ("<a href='http://[bad'>a</a><a href=' '>b</a><a href=' #top'>c</a><a>d</a><a href=good>e</a>", {"good"}),
        ("<a href=?page=2>next</a>", {"page.html?page=2"}),
        ("<a href=a rel='noopener NoFollow'>a</a><a href=b>b</a>", {"b"}),
        ("<meta name=ROBOTS content='index, nofollow'><a href=a>a</a>", set()),
        ("<link rel=alternate type=application/atom+xml href=feed><link rel=stylesheet href=a.css><p>x", {"feed"}),
        ("<link rel=next href=2><link rel=search href=find><p>x", {"2"}),
        ("<meta http-equiv=refresh content='600; url=later'><p>Text", {"later"}),
    ],
)
def test_links_are_found_where_a_browser_finds_them(html, targets):
    assert targets_of(html) == targets


def test_a_link_keeps_its_text():
    assert document_of("<p>See <a href=a#x>the <b>first</b>\n part</a>.").links == [(f"{FOLDER}a", "the first part")]


def test_a_query_is_sent_in_its_pages_encoding_and_a_path_in_utf8():
    assert targets_of("<meta charset=windows-1251><a href='я?q=я'>a</a>".encode("cp1251")) == {"%D1%8F?q=%FF"}


@pytest.mark.parametrize("content", ["0;url=new.html", "1; URL='new.html'", "0, new.html", ".5;url=new.html"])
def test_a_prompt_meta_refresh_is_a_redirect(content):
    extraction = reading_of(f'<meta http-equiv=Refresh content="{content}"><p>Moved')
    assert (extraction.fate, extraction.detail) == (Fate.REDIRECT, f"{FOLDER}new.html")


@pytest.mark.parametrize(
    "head",
    [
        "<noscript><meta http-equiv=refresh content='0;url=nojs.html'></noscript>",
        "<meta http-equiv=refresh content=5>",
        "<meta http-equiv=refresh content='5;url=page.html'>",
    ],
)
def test_a_refresh_in_noscript_or_to_the_same_page_is_no_redirect(head):
    assert reading_of(f"<head>{head}</head><p>Text").fate is Fate.INDEXED


@pytest.mark.parametrize(
    ("name", "fate"), [("robots", Fate.NOINDEX), ("sitebee", Fate.NOINDEX), ("other", Fate.INDEXED)]
)
def test_noindex_is_obeyed_when_it_is_meant_for_us_and_links_still_count(name, fate):
    extraction = reading_of(f"<meta name={name} content=noindex><a href=a>a</a>")
    assert (extraction.fate, len(extraction.document.links)) == (fate, 1)


@pytest.mark.parametrize(
    ("value", "asked"),
    [
        ("NONE", {"noindex", "nofollow"}),
        ("otherbot: noindex, nofollow", set()),
        ("otherbot: nofollow, sitebee: noindex", {"noindex"}),
        ("max-image-preview:none, nofollow", {"nofollow"}),
        ("unavailable_after: Fri, 25 Jun 2100 15:00:00 GMT, noindex", {"noindex"}),
    ],
)
def test_robots_directives_for_other_agents_are_not_ours(value, asked):
    assert robots_directives(value) & {"noindex", "nofollow"} == asked


def test_links_past_the_limit_are_dropped_and_that_is_said():
    extraction = reading_of("".join(f"<a href={number}>x</a>" for number in range(MAX_LINKS + 10)))
    assert (len(extraction.document.links), extraction.detail) == (
        MAX_LINKS,
        "only its first 100,000 links are followed",
    )
