"""A hit opens at the section, row or anchor that answers, and sections decide among pages."""

from sitebee import Searcher
from tests.conftest import BASE
from tests.search.pages import filler

LONG = "".join(f"<p>{filler(seed, 60)}" for seed in range(8))
PLACES = f"""<title>Reference</title><h2 id=all>Functions</h2>{LONG}
<div class=note><h3>Note</h3><p>Mind the numbat.</div>
<table><tr id=trim><td>trim<td>Cuts the ends.<tr><td><a id=split></a>split<td>Parts at a quokka.
<tr><td>join<td>Adds a dingo.</table>
<ul><li id=first>An emu.<li id=second>A koala.</ul><p>{filler(9)}</p><a name=old></a>Loose wallaby text.
<p id=secret-plan>A bilby <span data-nosnippet>secret plan</span>.</p>
<h2 id=far>Far</h2>{LONG}<p>Well-known, the platypus & its eggs are odd things.
<p>A <b data-nosnippet>echidna</b> here."""


def test_any_anchor_counts_and_the_snippet_starts_at_the_row(sitebee):
    sitebee.index({"a.html": PLACES})
    with Searcher(sitebee.data) as searcher:
        hits = {
            word: searcher.search(word).hits[0] for word in ("ends", "quokka", "dingo", "koala", "wallaby", "bilby")
        }
        assert {word: (hit.anchor, hit.snippet.split()[:2]) for word, hit in hits.items()} == {
            "ends": ("trim", ["trim", "Cuts"]),
            "quokka": ("split", ["split", "Parts"]),
            "dingo": ("split", ["join", "Adds"]),
            "koala": ("second", ["A", "koala."]),
            "wallaby": ("old", ["Loose", "wallaby"]),
            "bilby": ("old", ["A", "bilby"]),
        }
        assert {hit.section for hit in hits.values()} == {searcher.search("numbat").hits[0].section} == {"Functions"}
        assert hits["quokka"].link == f"{BASE}a.html#split"
        assert "Parts at a quokka" in searcher.page(f"{BASE}a.html").section("split")
        assert "secret" not in repr([*hits.values(), searcher.search("plan").hits])


def test_a_match_far_below_its_anchor_gets_a_text_fragment(sitebee):
    limited = PLACES.replace("Reference</title>", "Limited</title><meta name=robots content=max-snippet:20>")
    sitebee.index({"a.html": PLACES, "b.html": limited})
    with Searcher(sitebee.data) as searcher:
        hits = {hit.title: hit for hit in searcher.search("platypus").hits}
        assert hits["Reference"].anchor == "far"
        assert hits["Reference"].link.startswith(
            f"{BASE}a.html#far:~:text=Well%2Dknown%2C%20the%20platypus%20%26%20its"
        )
        assert hits["Limited"].link == f"{BASE}b.html#far"
        assert not any("echidna" in hit.link for word in ("echidna", "here") for hit in searcher.search(word).hits)


def test_a_changed_anchor_is_indexed(sitebee):
    for anchor in ("before", "after"):
        sitebee.index({"a.html": f"<title>A</title><p>{filler(1)}<ul><li id={anchor}>A koala.</ul>"})
        with Searcher(sitebee.data) as searcher:
            assert searcher.search("koala").hits[0].anchor == anchor


def test_a_question_goes_to_the_section_that_the_site_links_to(sitebee):
    entry = "<dl><dt id={0}>{0}()<dd>Suspends the program for some seconds.</dl>".format
    pages = {
        "a.html": f"<title>Polling</title><p>{filler(1)}{entry('poll')}",
        "b.html": f"<title>Clocks</title><p>{filler(2)}{entry('doze')}{entry('nap')}",
    }
    for anchor in ("nap", "doze"):
        links = f"<a href=a.html>one</a> <a href=b.html#{anchor}>two</a>"
        sitebee.index(pages | {f"{n}.html": f"<title>Use {n}</title><p>{filler(n)} {links}" for n in range(3, 6)})
        with Searcher(sitebee.data) as searcher:
            assert searcher.search("how do I suspend my program for seconds").hits[0].link == f"{BASE}b.html#{anchor}"


def test_links_to_a_main_heading_do_not_make_the_introduction_the_answer(sitebee):
    page = f"""<title>Clocks</title><h1 id=clocks>Clocks</h1><p>Functions that suspend a thread. {filler(1)}
    <dl><dt id=nap>nap()<dd>Suspends the program for some seconds. {filler(2)}</dl>"""
    links = {f"{n}.html": f"<p>{filler(n)} <a href=a.html#clocks>see</a>" for n in range(3, 40)}
    sitebee.index({"a.html": page} | links)
    assert sitebee.search("how do I suspend my program for seconds").hits[0].link == f"{BASE}a.html#nap"


def test_an_entry_on_the_subject_beats_a_much_linked_one_that_mentions_it(sitebee):
    page = f"""<title>Types</title><h1>Types</h1><p>{filler(1)}
    <dl><dt id=text>text()<dd>{filler(2, 60)} You may trim its margin.
    <dt id=trim>trim(margin)<dd>Trims the margin. {filler(3, 60)}</dl>"""
    links = {n: f"<a href=a.html#{'trim' if n < 7 else 'text'}>see</a>" for n in range(4, 150)}
    sitebee.index({"a.html": page} | {f"{n}.html": f"<p>{filler(n)} {link}" for n, link in links.items()})
    assert sitebee.search("how do I trim a margin").hits[0].link == f"{BASE}a.html#trim"


def test_a_question_weighs_its_words_by_their_rarity_among_sections(sitebee):
    # Every page has both words, so only the sections show that one of them is everywhere.
    common = "".join(f"<h2 id=c{n}>Part {n}</h2><p>{'A value. ' * 4} {filler(n, 20)}" for n in range(12))
    page = f"<title>Types</title>{common}<h2 id=rare>Last</h2><p>To swap. {filler(20, 60)}"
    sitebee.index({"a.html": page, "b.html": f"<title>Other</title><p>{filler(1, 300)} value {filler(2, 300)} swap"})
    with Searcher(sitebee.data) as searcher:
        for limit in (1, 100):
            assert searcher.search("how do I swap a value", limit).hits[0].link == f"{BASE}a.html#rare"


def test_a_long_title_that_is_typed_whole_beats_a_linked_section_with_its_words(sitebee):
    title = "Moving a hive over a long distance"
    pages = {
        "title.html": f"<title>{title}</title><p>{filler(1, 200)}",
        "other.html": f"<title>Work</title><p>{filler(2)}<h2 id=go>Long distance</h2><p>{'Moving a hive over. ' * 3}",
    }
    sitebee.index(pages | {f"{n}.html": f"<p>{filler(n)} <a href=other.html#go>see</a>" for n in range(3, 9)})
    assert sitebee.found(title)[0] == "title.html"


def test_a_term_far_down_its_page_beats_a_page_that_begins_by_mentioning_it(sitebee):
    long = "".join(f"<p>{filler(seed, 300)}" for seed in range(9))
    terms = f"<title>Glossary</title>{long}<dl><dt id=term>bee space<dd>The gap between frames.</dl>"
    mention = f"<title>Space for a bee</title><p>Bee space matters. Keep the bee space clear. {long}"
    sitebee.index({"terms.html": terms, "mention.html": mention})
    assert sitebee.search("bee space").hits[0].link == f"{BASE}terms.html#term"


def test_a_name_opens_the_heading_that_is_just_that(sitebee):
    sitebee.index(
        {
            "terms.html": "<title>Glossary</title><dl><dt id=async>asynchronous context manager<dd>Awaits."
            "<dt id=plain>context manager<dd>Enters.</dl>",
            "compound.html": "<title>Compound statements</title><h1>Compound statements</h1><p>Many."
            "<h2 id=if>The if statement</h2><p>Chooses, with tests.<h2 id=with>The with statement</h2><p>Wraps.",
            "errors.html": "<title>Built-in Exceptions</title><h1>Built-in Exceptions</h1><p>All of them."
            "<dl><dt id=Group.exceptions>exceptions<dd>A tuple.</dl>",
        }
    )
    with Searcher(sitebee.data) as searcher:
        asked = ("context manager", "with statement", "exceptions", "Group.exceptions")
        assert [searcher.search(query).hits[0].anchor for query in asked] == ["plain", "with", "", "Group.exceptions"]


def test_the_two_best_sections_of_a_page_each_have_a_snippet(sitebee):
    sitebee.index(
        {
            "a.html": "<title>Care</title><h2 id=young>Young</h2><p>Feed a wombat milk."
            "<h2 id=old>Old</h2><p>Feed a wombat grass.",
            "b.html": f"<title>Other</title><p>{filler(1, 200)} wombat {filler(2, 200)} feed",
        }
    )
    with Searcher(sitebee.data) as searcher:
        results = searcher.search("feed wombat")
        first = results.hits[0]
        assert (results.total, first.snippet) == (2, "Feed a wombat milk.")
        assert [(each.link, each.snippet) for each in first.sections] == [(f"{BASE}a.html#old", "Feed a wombat grass.")]


def test_the_visitors_language_comes_first_among_equals(sitebee):
    words = {"de": "Zählt auf", "en": "Counts up", "fr": "Compte tout"}
    pages = {f"{code}.html": f"<html lang={code}><title>{own}</title><p>zscan {own}" for code, own in words.items()}
    sitebee.index(
        pages | {"all.html": "<html lang=es><title>hscan</title>", "more.html": "<html lang=en><p>Also hscan"}
    )
    with Searcher(sitebee.data) as searcher:
        assert [searcher.search("zscan", prefer_language=code).hits[0].language for code in words] == list(words)
        assert searcher.search("hscan", prefer_language="en").hits[0].language == "es"


def test_words_just_after_an_anchor_beat_an_earlier_mention(sitebee):
    entry = "<a name=vacuum></a><p><b>PRAGMA auto_vacuum</b><p>Shrinks the file."
    sitebee.index({"a.html": f"<title>Settings</title><h2 id=all>All</h2><p>First<p>See auto_vacuum.{LONG}{entry}"})
    with Searcher(sitebee.data) as searcher:
        assert searcher.search("auto_vacuum").hits[0].anchor == "vacuum"
