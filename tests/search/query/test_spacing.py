"""Words that the query spaces, punctuates or groups in another way than the page."""

import re

from tests.search.pages import bodies, marked

# Each is found by the others.
SPELLINGS = [
    ("Wi-Fi", "wifi", "wi fi"),
    ("Gift card", "giftcard", "gift-card"),
    ("numeric types", "numerictypes"),
    ("Dishwasher", "dish washer"),
    ("Node.js", "nodejs"),
    ("U.S.A.", "usa"),
    ("state-of-the-art", "stateoftheart"),
    ("T-shirt", "tshirt", "t shirt"),
    ("log in", "login"),
    ("don't", "dont", "don’t"),
    ("веб-сайт", "вебсайт"),
    ("32 GB", "32gb"),
    ("500ml", "500 ml"),
    ("1.5 L", "1.5l"),
    ("BP-2041", "BP2041", "bp 2041"),
    ("RTX 3060 Ti", "rtx3060ti"),
    ("KX-4410Z", "KX4410-Z", "kx4410z"),
    ("978-0-306-40615-7", "9780306406157", "978-0306406157"),
    ("ｶﾞｲﾄﾞﾌﾞｯｸ", "ガイドブック"),
]
OTHERS = "A shirt, a dish and a gift. 64 GB, 750ml, 2.5 L, BP-2042."


def test_each_spelling_finds_the_others_and_marks_all_of_it(sitebee):
    for turn in range(3):
        written = [group[turn % len(group)] for group in SPELLINGS]
        sitebee.index(bodies(other=OTHERS, **{f"p{n}": f"See {text} here" for n, text in enumerate(written)}))
        for number, group in enumerate(SPELLINGS):
            for query in group:
                results = sitebee.search(query)
                assert results.hits, (written[number], query)
                hit = results.hits[0]
                assert (hit.url.rpartition("/")[2], hit.complete, results.suggestion) == (f"p{number}.html", True, None)
                if re.findall(r"\w+", query.lower()) != re.findall(r"\w+", written[number].lower()):
                    assert letters("".join(marked(hit))) == letters(written[number]), query


def letters(text):
    return "".join(filter(str.isalnum, text))


def test_a_site_with_both_spellings_gives_both(sitebee):
    pairs = [
        ("Wi-Fi", "wifi"),
        ("e-mail", "email"),
        ("file system", "filesystem"),
        ("32 GB", "32GB"),
        ("won't", "wont"),
    ]
    sitebee.index(bodies(**{f"p{n}{m}": f"See {text}" for n, pair in enumerate(pairs) for m, text in enumerate(pair)}))
    for number, pair in enumerate(pairs):
        for query in pair:
            assert sorted(sitebee.found(query)) == [f"p{number}0.html", f"p{number}1.html"], query


def test_operators_take_other_spellings_but_quotes_do_not(sitebee):
    sitebee.index({"p1.html": "<title>Wi-Fi</title><p>One", "p2.html": "<title>Giftcard</title><p>On Wi-Fi"})
    assert sitebee.found("title:wifi") == ["p1.html"]
    assert sitebee.found("title:gift-card") == ["p2.html"]
    assert len(sitebee.found("wifi OR zebra")) == 2
    assert sitebee.found('"wifi"') == []


def test_words_are_not_made_by_chance(sitebee):
    sitebee.index(bodies(p1="The user's table has a form at the top. Don't ask.", p2="A stable format for a task."))
    for query in ("stable", "format", "task"):
        assert sitebee.found(query) == ["p2.html"]
    assert [hit.complete for hit in sitebee.search("top form at").hits] == [True]


def test_a_different_number_is_no_match(sitebee):
    sitebee.index(bodies(p1="1.5 or 19.99", p2="750ml and 64 GB", p3="500ml", p4="W48213", p5="27"))
    for query in ("15", "1999", "32gb", "250ml", "4821", "W48214", "2 7", "2.7"):
        assert sitebee.found(query) == [], query
    assert sitebee.found("500 ml") == sitebee.found("500") == ["p3.html"]
    assert sitebee.found("48213") == sitebee.found("W-48213") == ["p4.html"]


def test_grouped_digits_are_one_number(sitebee):
    written = ["20,000", "20000", "20&nbsp;000", "约20,000元", "20,000,000", "120,000", "2,000", "20.000"]
    sitebee.index(bodies(**{f"p{n}": f"About {text} bees" for n, text in enumerate(written)}))
    for query in ("20000", "20,000"):
        assert sorted(sitebee.found(query)) == [f"p{n}.html" for n in range(4)], query
    assert "p1.html" in sitebee.found("20 000")
    assert sorted(marked(hit)[0] for hit in sitebee.search("20000").hits) == ["20 000", "20,000", "20,000", "20000"]
    assert sitebee.found("20000000") == ["p4.html"]
    assert sitebee.found("200000") == sitebee.found("200") == []
    sitebee.index(bodies(p1="Costs 4,999.50", p2="Costs 1,234,999.50"))
    assert (sitebee.found("4999.50"), sitebee.found("234999.50"), sitebee.found("4999.51")) == (["p1.html"], [], [])
    sitebee.index({"de.html": "<html lang=de><title>Bienen</title><p>Etwa 30.000 oder 1,500 Kilo, auch 40000"})
    assert sitebee.found("30000") == sitebee.found("40.000") == ["de.html"]
    assert sitebee.found("1500") == []


def test_a_quoted_flag_keeps_its_dashes(sitebee):
    sitebee.index(bodies(p1="Wait, wait, and then run wait again.", p2="Then run --wait for it."))
    assert sitebee.found('"--wait"') == sitebee.found('"run --wait"') == ["p2.html"]
    assert sitebee.found('"--again"') == ["p1.html"]
