from datetime import UTC, datetime
from itertools import permutations

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitebee.crawler.state.visits import Visit, describe
from sitebee.indexing.extract import directives
from sitebee.indexing.extract.directives import robots_directives
from sitebee.indexing.extract.extractor import read
from sitebee.indexing.extract.source import Source
from sitebee.indexing.page.content import Content, unpack
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.quoting import quotable
from sitebee.indexing.runtime.packing import decompress
from tests.indexing.extract.samples import FOLDER, document_of, pdf, reading_of


def stored(extraction):
    return describe(Visit(FOLDER, 1, extraction), 1)[1].content


def quoted(extraction):
    return quotable(unpack(stored(extraction), Content))


@pytest.mark.parametrize("separator", [" ", ",", ", ", ";", " ; ", "\n", "|"])
def test_rules_keep_their_meaning_in_any_order_and_with_any_separator(separator):
    rules = ["NoIndex", "max-snippet:-1", "max-image-preview: none", "unavailable_after: Fri, 01 Jan 2100 00:00:00 GMT"]
    for order in permutations(rules):
        assert robots_directives(separator.join(order)) == {"noindex", "unavailable_after:4102444800"}


@pytest.mark.parametrize(
    ("value", "limit"),
    [
        ("nosnippet", 0),
        ("max-snippet:0", 0),
        ("max-snippet:-1", None),
        ("max-snippet: 50, max-snippet:20, max-snippet:-1", 20),
        ("max-snippet:50 nosnippet", 0),
        ("max-snippet:many", None),
        ("otherbot: nosnippet, sitebee: max-snippet:30", 30),
    ],
)
def test_the_most_restrictive_snippet_limit_wins(value, limit):
    assert directives.max_snippet(robots_directives(value)) == limit


@pytest.mark.parametrize(
    ("date", "hour"),
    [
        ("2030-06-25", 0),
        ("2030-06-25T15:00:00Z", 15),
        ("2030-06-25T15:00:00+02:00", 13),
        ("2030-06-25 15:00:00", 15),
        ("25 Jun 2030", 0),
        ("25 Jun 2030 15:00:00 PST", 23),
        ("Tue, 25 Jun 2030 15:00:00 -0100", 16),
        ("Tuesday, 25-Jun-30 15:00:00 GMT", 15),
        ("25-Jun-2030 15:00:00 EST", 20),
        ("2031-01-01, unavailable_after: 2030-06-25", 0),
    ],
)
@pytest.mark.parametrize("sequel", [", nofollow", " nofollow"])
def test_dates_are_read_in_each_published_format(date, hour, sequel):
    moment = int(datetime(2030, 6, 25, hour, tzinfo=UTC).timestamp())
    found = robots_directives(f"unavailable_after: {date}{sequel}")
    assert (directives.unavailable_after(found), "nofollow" in found) == (moment, True)


@given(st.lists(st.sampled_from([*" ,:-+.T0", "Jun", "25", "2030", "9999", "15:00", "GMT", "Fri"])).map("".join))
def test_a_bad_date_costs_no_other_rule(date):
    assert "noindex" in robots_directives(f"unavailable_after: {date}, sitebee: noindex")


@pytest.mark.parametrize(
    ("value", "changes"),
    [("nofollow", True), ("nosnippet", True), ("unavailable_after: 2100-01-01", True), ("all, max-snippet:-1", False)],
)
def test_only_restrictions_change_what_is_stored(value, changes):
    assert directives.changes_what_is_stored(robots_directives(value)) is changes


@pytest.mark.parametrize(
    ("kind", "body"), [("pdf", pdf("Words")), ("text", b"Words"), ("markdown", b"Words"), ("html", b"<p>Words")]
)
def test_headers_hold_for_every_file_type(kind, body):
    def extraction(header):
        return read(Source(FOLDER, body, kind, robots=robots_directives(header)))

    assert quoted(extraction("max-snippet:3")).text == "Wor"
    assert extraction("unavailable_after: 1 Jan 1960").fate is Fate.EXPIRED


def test_front_matter_limits_snippets_too():
    assert quoted(reading_of("---\nrobots: max-snippet:3\n---\nWords", "a.md")).text == "Wor"


def test_ordinary_pages_are_packed_as_in_the_release():
    blob = stored(reading_of("<meta name=robots content='max-snippet:-1'><p>Words"))
    assert decompress(blob) == msgspec.msgpack.encode(["", "Words", [], "", ""])
    assert unpack(blob, Content) == Content(text="Words")


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("<p>a <span @> b <b>c</b> </span> d", "a d"),
        ("<p>a<div @>\n <h2>b <a href=#b>¶</a></h2> <ul><li>c</ul> </div><h2>d</h2>", "a\nd"),
        ("<section @><main><p>b</main></section>", ""),
        ("<p>е\u0301\xad <span @>b\x01\xad</span> &#x87; d", "е\u0301 ‡ d"),
    ],
)
def test_data_nosnippet_hides_its_text_and_changes_nothing_else(body, shown):
    extraction, plain = reading_of(body.replace("@", "DATA-NOSNIPPET=false")), document_of(body.replace("@", ""))
    assert (extraction.document.text, extraction.document.headings) == (plain.text, plain.headings)
    assert quoted(extraction).text == shown


def test_a_hidden_heading_does_not_become_the_title():
    assert document_of("<p>a<h1 data-nosnippet>Hidden</h1><h2>Shown</h2>").title == "Shown"


def test_nothing_is_quoted_when_the_hidden_part_cannot_be_told():
    edited = reading_of("<p>a <span data-nosnippet>b</span>")
    edited.document.text = f"From a pipeline: {edited.document.text}"
    too_deep = reading_of("<div>" * 3000 + "a <span data-nosnippet>b</span>")
    assert quoted(edited).text == quoted(too_deep).text == ""


@pytest.mark.parametrize(
    ("script", "moves"),
    [
        ('location.href="/login"', True),
        ("alert('Expired'); window.top.location.replace('\\/login')", True),
        ("window.onload = function () { location = '/login' }", True),
        ("if (!token) location.href = '/login'", False),
        ("function leave() { location.href = '/login' }", False),
    ],
)
def test_a_short_page_whose_script_leaves_at_once_is_a_redirect(script, moves):
    reading = reading_of(f"<script>{script}</script>")
    assert ((reading.fate, reading.detail) == (Fate.REDIRECT, "https://site.test/login")) == moves
