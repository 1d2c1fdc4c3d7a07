import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitebee import Searcher
from tests.search.pages import bodies, filler


def dated(day, language, title, text):
    return f'<html lang="{language}"><meta name="date" content="{day}"><title>{title}</title><p>{text}'


@pytest.fixture
def library(sitebee):
    pages = {
        "guide/pool.html": dated("2021-03-01", "en", "Thread pool", "common A thread pool reuses workers."),
        "guide/swim.html": dated("2023-06-15", "en", "Swimming", "common The pool has a loose thread."),
        "api/lock.html": dated("2022-01-01", "ru", "Locks", "common Mutex threading -Xmx"),
    }
    sitebee.index(pages)
    sitebee.index({"notes.md": "# Notes\ncommon thread"}, base="https://blog.other.test:8443/", name="other")
    return sitebee


POOL, SWIM, LOCK, NOTES = "guide/pool.html", "guide/swim.html", "api/lock.html", "notes.md"
MEANINGS = {
    '"thread pool"': {POOL},
    '"pool thread"': set(),
    "common -pool": {LOCK, NOTES},
    'common -"thread pool"': {SWIM, LOCK, NOTES},
    "mutex OR swimming": {LOCK, SWIM},
    '"loose thread" OR mutex': {LOCK, SWIM},
    "mut*": {LOCK},
    "title:pool": {POOL},
    'title:"thread pool"': {POOL},
    "title:swi*": {SWIM},
    "common -title:pool": {SWIM, LOCK, NOTES},
    "common site:other.test": {NOTES},
    "common site:https://www.docs.test/guide": {POOL, SWIM},
    "common site:blog.other.test:8443": {NOTES},
    "common site:her.test": set(),
    "common -site:docs.test": {NOTES},
    "common site:docs.test site:other.test": {POOL, SWIM, LOCK, NOTES},
    "site:other.test": {NOTES},
    "common lang:ru": {LOCK},
    "common lang:fr": set(),
    "common type:md": {NOTES},
    "common path:/guide/": {POOL, SWIM},
    "common path:api OR type:markdown": {LOCK, NOTES},
    "common after:2022 before:2023-06-15": {LOCK},
    "common before:2022-01-01": {POOL},
    # Malformed, and so text.
    '"loose thread': {SWIM},
    "after:mutex": {LOCK},
    "type:mutex": {LOCK},
    "OR mutex OR": {LOCK},
    "-Xmx": {LOCK},
    "(mutex": {LOCK},
    '"" * - :': set(),
}


def test_each_piece_of_syntax_means_what_the_manual_says(library):
    assert {query: set(library.found(query)) for query in MEANINGS} == MEANINGS
    assert {query: library.search(query, limit=1).total for query in MEANINGS} == {
        q: len(f) for q, f in MEANINGS.items()
    }


def test_the_site_argument_filters_like_the_operator(library):
    assert library.found("common", site="other.test") == [NOTES]
    assert library.found("common", site="not a host") == library.found("", site="docs.test") == []


def test_facets_count_every_match(library):
    assert library.search("common", limit=1, facets=True).facets == {
        "site": {"docs.test": 3, "blog.other.test:8443": 1},
        "language": {"en": 2, "ru": 1},
        "type": {"html": 3, "markdown": 1},
    }


def test_results_sort_by_date(library):
    hits = library.search("common site:docs.test", sort="date").hits
    assert [hit.date for hit in hits] == ["2023-06-15", "2022-01-01", "2021-03-01"]


def test_an_explanation_adds_up_to_the_score(library):
    for hit in library.search("thread pool", explain=True).hits:
        *gains, page, coverage = hit.explanation.values()
        raw = sum(gains) * page * coverage
        assert hit.score == pytest.approx(raw / (1 + raw), abs=1e-3)


def test_a_phrase_does_not_cross_blocks_or_enter_identifiers(sitebee):
    sitebee.index(bodies(p1="red</p><p>fox", p2="DarkRed fox", p3="<b>red</b>, fox", p4="re<i>d</i> fox"))
    assert sorted(sitebee.found('"red fox"')) == ["p3.html", "p4.html"]


def test_pages_of_results_neither_overlap_nor_skip(sitebee):
    for site in ("a", "b"):
        pages = {
            f"{n}.html": f"<title>P{n}</title><p>{'red ' * (n % 5 + 1)} {filler(f'{site}{n}', n)} fox"
            for n in range(45)
        }
        sitebee.index(pages, base=f"https://{site}.test/", name=site)
    whole = sitebee.search("red fox", limit=1000)
    paged = [hit.url for page in range(1, 15) for hit in sitebee.search("red fox", limit=7, page=page).hits]
    assert whole.total == len(set(paged)) == 90
    assert paged == [hit.url for hit in whole.hits]
    assert sitebee.search("red fox", page=10**9).hits == []


def test_hits_are_frozen_and_limits_are_checked(library):
    with pytest.raises(dataclasses.FrozenInstanceError):
        library.search("common").hits[0].url = ""
    with pytest.raises(ValueError, match="1000"):
        library.search("common", limit=1001)


def test_no_query_text_can_raise(library):
    pieces = [
        '"',
        "-",
        " ",
        "*",
        " OR ",
        "title:",
        "site:",
        "path:",
        "after:",
        "lang:",
        "thread",
        "pool",
        "中文",
        "я",
        "_",
        "\ud800",
    ]

    with Searcher(library.data) as searcher:

        @settings(max_examples=150)
        @given(st.lists(st.sampled_from(pieces) | st.text(max_size=4), max_size=9).map("".join))
        def check(query):
            results = searcher.search(query, facets=True, explain=True)
            assert len(results.hits) == results.total <= 4
            assert isinstance(searcher.complete(query), list)

        check()
        for huge in (
            "thread " * 5000,
            " ".join(f"w{n}" for n in range(3000)),
            "数据库连接" * 999,
            f'"{"a b " * 900}"',
            "x" * 10**6,
        ):
            assert searcher.search(huge).total <= 4
