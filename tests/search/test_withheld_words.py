"""Words that a page withholds find it, and are never offered."""

import time
from datetime import UTC, datetime

from sitebee import Searcher
from tests.search.pages import filler
from tests.website import page

NOSNIPPET = '<meta name="robots" content="nosnippet">'


def offers(searcher, word):
    """Of a word that stands after "honey"."""
    typed = [word[:5], f"honey {word[:5]}", f'"honey {word[:5]}', f"title:{word[:5]}", f"note:{word[:5]}"]
    said = [text for start in typed for text in searcher.complete(start)]
    for query in (word[:-2], f"{word[:3]}x{word[4:]}", "honey"):
        results = searcher.search(query, facets=True)
        said += [results.suggestion, results.facets, *results.hits]
    return word in repr(said).lower()


def test_withheld_words_are_found_and_not_offered(sitebee):
    pages = {
        "element.html": page("Element", "honey <span data-nosnippet>honey zebrafish 秘密会议</span> honey walrus"),
        "whole.html": page("Narwhal", "honey pangolin", head=NOSNIPPET),
        "link.html": page("Link", "honey <span data-nosnippet><a href=target.html>honey quokkas</a></span>"),
        "target.html": page("Target", filler(1)),
        "api.html": page("API", "<dl><dt id=bee.wombats>wombats()<dd>honey</dl>", head=NOSNIPPET),
        "other.html": page("Other", "wombats"),
    }
    sitebee.index(pages, "--field", "note=p")
    with Searcher(sitebee.data, public_only=True) as searcher:
        for word in ("zebrafish", "pangolin", "quokkas"):
            assert searcher.search(word).total
            assert searcher.search(f"{word[:5]}*").total
            assert not offers(searcher, word), word
        assert offers(searcher, "walrus")
        assert searcher.complete("narw") == ["narwhal"]
        assert searcher.complete("bee.wom") == []
        assert (searcher.complete("秘"), searcher.search("会意").suggestion) == ([], None)


def test_a_word_stops_completing_when_its_page_withholds_it(sitebee):
    others = {f"{n}.html": page(f"Page {n}", filler(n)) for n in range(8)}
    sitebee.index(others | {"a.html": page("A", "honey zebrafish")})
    sitebee.index({"a.html": page("A", "honey <span data-nosnippet>zebrafish</span>")})
    with Searcher(sitebee.data) as searcher:
        assert not offers(searcher, "zebrafish")


def test_the_text_of_an_expired_pages_links_is_not_offered(sitebee, monkeypatch):
    moment = int(time.time()) + 3600
    rule = f'<meta name="robots" content="unavailable_after: {datetime.fromtimestamp(moment, UTC).isoformat()}">'
    sitebee.index({"a.html": page("A", "<a href=b.html>honey zebrafish</a>", head=rule), "b.html": page("B", "honey")})
    with Searcher(sitebee.data, public_only=True) as searcher:
        assert offers(searcher, "zebrafish")
        monkeypatch.setattr(time, "time", lambda: moment)
        assert not offers(searcher, "zebrafish")
