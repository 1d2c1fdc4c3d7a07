"""However much a query asks for, it is answered, and no hit is a page that it rules out."""

import random

import pytest

from sitebee import Searcher
from sitebee.search.query import budget
from tests.costly_queries import costly_options, costly_query
from tests.search.pages import bodies

WORDS = [f"w{number}" for number in range(600)]


@pytest.fixture
def herd(sitebee):
    """One page has a long text, one has all but its end, and one has none of it."""
    sitebee.index(bodies(p1=f"zebra {' '.join(WORDS)} stripe", p2=f"zebra {' '.join(WORDS[:-1])}", p3="zebra foal"))
    return sitebee


def each(form, words):
    return " ".join(map(form.format, words))


def test_a_condition_holds_however_much_comes_before_it(herd):
    absent = [f"x{number}" for number in range(450)]
    leads = [
        "zebra " * 150,
        "zebra " * 1000,
        "zebra " * 5000,
        f"zebra {'.'.join(absent)}",
        f"zebra {each('-{}', absent)}",
        f"zebra {each('-path:{}', absent)}",
        "zebra " + each('-"zebra {}"', absent),
        f"zebra {each('{}*', absent[:90])}",
    ]
    conditions = {
        "-w1": ["p3.html"],
        "path:p2.html": ["p2.html"],
        '"w599 stripe"': ["p1.html"],
        '-"w7 w8"': ["p3.html"],
    }
    for lead in leads:
        assert {last: herd.found(f"{lead} {last}") for last in conditions} == conditions, lead[:30]


def test_a_long_phrase_counts_to_its_last_word(herd):
    phrase = " ".join(WORDS[200:])
    assert herd.found(f'"{phrase}"') == ["p1.html"]
    assert sorted(herd.found(f'zebra -"{phrase}"')) == ["p2.html", "p3.html"]


def test_every_one_of_many_phrases_is_required(herd):
    assert herd.found(" ".join(f'"w{number} w{number + 1}"' for number in range(450, 599))) == ["p1.html"]


def test_an_excluded_prefix_keeps_all_its_words_among_many_prefixes(herd):
    groups = " ".join(f"zeb* OR w{number % 20}* OR x{number}* OR y*" for number in range(60))
    assert herd.found(f"{groups} -w59*") == ["p3.html"]


def test_a_query_with_more_conditions_than_can_be_checked_finds_nothing(herd):
    for many in (
        each("-x{}", range(1001)),
        each("-x{}*", range(31)),
        each('"{}"', WORDS[:201]),
        each("-site:host{}.example.org", range(900)),
    ):
        results = herd.search(f"zebra {many}")
        assert (results.hits, results.cut_short) == ([], True)


def test_quotes_and_dashes_deep_in_a_pasted_text_rule_nothing_out(herd):
    cause = 'Caused by: Error: For input string: "absent" with -foal\n'
    for frames in (60, 400, 4000):
        trace = "\tat zebra.Zebra(Zebra:1)\n" * frames
        assert len(herd.found(f"{trace}{cause}{trace}{cause}... 2 more")) == 3
    assert herd.found(f"{'zebra ' * 150} path:p2.html {'zebra ' * 150}") == ["p2.html"]


def test_results_say_whether_their_query_was_cut_short(herd):
    whole = ["zebra", '"w1 w2" -foal w1*', each("{}", WORDS[:100]), f"zebra {each('-x{}', range(300))} stripe"]
    cut = [
        each("{}", WORDS[:101]),
        "zebra" + " " * 10_000 + "foal",
        ".".join(WORDS[:201]),
        "斑" * 201,
        " OR ".join(WORDS[:401]),
        each("w{}*", range(31)),
    ]
    assert [herd.search(query).cut_short for query in whole + cut] == [False] * len(whole) + [True] * len(cut)


def test_phrases_over_the_budget_are_looked_for_in_the_likeliest_pages(sitebee, monkeypatch):
    pages = {f"p{n}": f"{'red fox ' * 10} {'old dog' * (n % 2)} n{n}" for n in range(20)}
    sitebee.index(bodies(**pages | {"p18": "red fox vixen"}))
    query = 'vixen "red fox" -"old dog"', '"red fox" -"old dog"'
    whole = [sitebee.found(text) for text in query]
    monkeypatch.setattr(budget, "PHRASE_STEPS", 150)
    monkeypatch.setattr(budget, "PHRASE_STEPS_PER_POSITION", 0)
    assert sitebee.found(query[0]) == whole[0] == ["p18.html"]
    assert set() < set(sitebee.found(query[1])) < set(whole[1])
    assert sitebee.search(query[1]).cut_short


def test_no_costly_query_is_refused(herd):
    rng = random.Random(0)
    with Searcher(herd.data) as searcher:
        for _ in range(40):
            query = costly_query(rng, ["zebra", *WORDS])[1]
            hits = searcher.search(f"-foal {query}", **costly_options(rng)).hits
            assert not any(hit.url.endswith("p3.html") for hit in hits)
