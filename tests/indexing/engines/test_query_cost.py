"""What costly queries take of memory, on a site where every page has most words."""

import random
import tracemalloc
from copy import copy
from string import ascii_lowercase
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sitebee import Searcher
from sitebee.indexing.engines.opensearch import fitting, queries
from sitebee.search.query import budget
from sitebee.search.query.parser import parse
from sitebee.search.query.planner import Planner
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.term_weights import weigh
from sitebee.search.rank.weights import Weights
from tests.conftest import Sitebee
from tests.costly_queries import ALPHABET, PREFIX_GROUPS, costly_options, costly_query
from tests.search.pages import bodies

WORDS = [f"{letter}{number}" for number in range(100) for letter in ascii_lowercase]
MOST_MEGABYTES = 100


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    rng, sitebee = random.Random(0), Sitebee(tmp_path_factory.mktemp("cost"))
    weights = [1 / (rank + 10) for rank in range(len(WORDS))]
    sitebee.index(bodies(**{f"p{n}": " ".join(rng.choices(WORDS, weights, k=2000)) for n in range(600)}))
    with Searcher(sitebee.data) as searcher:
        searcher.search("中文 mispeling")  # what a process loads once
        yield searcher


def traced(call, *arguments, **options):
    """What it returns, and its peak memory in megabytes."""
    tracemalloc.start()
    try:
        return call(*arguments, **options), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("query", [ALPHABET, PREFIX_GROUPS], ids=["every letter", "groups"])
def test_many_prefixes_find_and_mark_every_page_in_little_memory(searcher, query):
    results, megabytes = traced(searcher.search, query, 1000)
    assert megabytes < MOST_MEGABYTES
    assert len(results.hits) == 600
    assert all(hit.matches for hit in results.hits)


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_no_query_raises_or_takes_much_memory(searcher, seed):
    rng = random.Random(seed)
    query = costly_query(rng, WORDS)[1]
    assert traced(searcher.search, query, **costly_options(rng))[1] < MOST_MEGABYTES
    assert traced(searcher.complete, query)[1] < 10


@settings(max_examples=200)
@given(st.integers(0, 2**32))
def test_no_plan_is_over_the_budget_or_over_the_clause_limit_of_opensearch(searcher, seed):
    rng = random.Random(seed)
    synonyms = Synonyms([[*WORDS[:5], *(f"{word} {word}" for word in WORDS[:40])]] * rng.randrange(2))
    words = copy(searcher._index.latest().words)
    words.starting_with = Mock(wraps=words.starting_with)
    plan = Planner(parse(costly_query(rng, WORDS)[1]), Speller(words), synonyms).plan()
    clauses = weigh(plan, [1] * len(plan.clauses), 600, Weights())
    assert words.starting_with.call_count <= 2 * budget.PREFIXES
    assert sum(clause.makes_match for clause in clauses) <= budget.WORDS
    assert sum(len(clause.patterns) for clause in plan.clauses) <= 2 * budget.EXPANSIONS

    asked = fitting.alternatives([clause.patterns for clause in clauses])
    sent = [replace(clause, patterns=patterns) for clause, patterns in zip(clauses, asked, strict=True)]
    selection = queries.Selection(sent, 0, *fitting.conditions(plan.excluded, plan.filters), {})
    assert queries.leaf_count(queries.scored(selection, queries.matching(selection))) <= queries.MAX_LEAVES
