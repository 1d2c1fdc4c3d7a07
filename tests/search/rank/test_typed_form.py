"""The form that was typed ranks above other forms of its word."""

from tests.search.pages import bodies, filler

PAIRS = [
    ("marketing", "market"),
    ("animation", "animal"),
    ("operator", "operation"),
    ("quickly", "quick"),
    ("knives", "knife"),
    ("giftcard", "gift card"),
]


def test_in_a_text(sitebee):
    texts = {f"p{n}{m}": f"{filler(n)} {word} {m}" for n, pair in enumerate(PAIRS) for m, word in enumerate(pair)}
    sitebee.index(bodies(**texts))
    for number, pair in enumerate(PAIRS):
        pages = [f"p{number}0.html", f"p{number}1.html"]
        assert [sitebee.found(word) for word in pair] == [pages, pages[::-1]], pair


def test_in_a_title(sitebee):
    sitebee.index(
        {
            "p1.html": "<title>Market team</title><p>We sell on Fridays.",
            "p2.html": "<title>Marketing team</title><p>We write the adverts.",
            "p3.html": "<title>Animal care</title><p>Each animal is fed, and no animal is left without another animal.",
            "p4.html": "<title>Animation basics</title><p>Draw a frame.",
        }
    )
    queries = ("market", "marketing", "marketing team", "animal", "animation")
    assert [sitebee.found(query)[0][1] for query in queries] == list("12234")
