"""Completions offer what stands together on pages."""

from sitebee import Searcher
from tests.search.pages import bodies, filler


def completions(sitebee, *typed):
    with Searcher(sitebee.data) as searcher:
        return [searcher.complete(text) for text in typed]


def test_words_that_only_share_a_page_are_not_offered_beside_a_phrase(sitebee):
    apart = {f"p{n}": f"Create {filler(n)} IndexError indexer" for n in range(3)}
    sitebee.index(bodies(sql="Use CREATE INDEX here", **apart))
    assert completions(sitebee, "CREATE INDEX", "create ind") == [["CREATE index"], ["create index"]]
    assert completions(sitebee, "create indexerr") == [["create indexerror"]]


def test_titles_and_headings_come_first(sitebee):
    pages = bodies(**{f"p{n}": f"A honey bee. {filler(n)}" for n in range(3)})
    sitebee.index(pages | {"h.html": "<title>Animals</title><p>Some<h2 id=b>Honey badger</h2><p>Fierce"})
    assert completions(sitebee, "honey b") == [["honey badger", "honey bee"]]


def test_a_word_gets_the_form_that_follows_the_word_before(sitebee):
    others = {f"p{n}": f"Поля сводной таблицы. {filler(n)} Знак табуляции, строка таблицы." for n in range(3)}
    sitebee.index(bodies(one="Это сводная таблица", **others))
    assert completions(sitebee, "сводная таб", "сводной таб") == [["сводная таблица"], ["сводной таблицы"]]


def test_a_name_is_offered_only_as_pages_write_it(sitebee):
    sitebee.index(bodies(p1="import pathlib; pathlib.Path() or pathlib.PathInfo"))
    assert sorted(completions(sitebee, "pathlib.Path")[0]) == ["pathlib.path", "pathlib.pathinfo"]
    title = "pathlib — Paths"
    entry = "<dl><dt id=pathlib.Path>pathlib.Path()<dd>A path.</dl>"
    sitebee.index({"pathlib.html": f"<title>{title}</title><p>Top<h2 id=top>{title} of files</h2>{entry}"})
    assert completions(sitebee, "pathlib.Path") == [["pathlib.Path"]]


def test_other_spacings_layouts_and_scripts_are_completed(sitebee):
    sitebee.index(bodies(p1="A gift card, 32 GB", p2="The dishwasher has Wi-Fi", p3="Доставка", p4="蜂蜜"))
    expected = {
        "giftc": "gift card",
        "wif": "wi-fi",
        "32g": "32 gb",
        "dish wa": "dishwasher",
        "ljcnf": "доставка",
        "dostavka": "доставка",
        "fengmi": "蜂蜜",
    }
    assert completions(sitebee, *expected) == [[offer] for offer in expected.values()]
