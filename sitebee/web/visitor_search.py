"""A visitor's search: the searcher's call, with an unfinished last word."""

from dataclasses import replace
from typing import NamedTuple

from sitebee.indexing.text.cleaning import one_line
from sitebee.search.results import Results
from sitebee.search.searcher import Searcher
from sitebee.web.parameters import SearchParameters

_FAR_COMMONER = 5  # times as many pages


class Searched(NamedTuple):
    results: Results
    is_half_typed: bool = False


def find(searcher: Searcher, asked: SearchParameters) -> Searched:
    query = one_line(asked.q)

    def search(text: str) -> Results:
        filters = asked.filters if query else {}
        results = searcher.search(text, asked.limit, asked.page, filters=filters, sort=asked.sort, facets=asked.facets)
        return replace(results, query=query)

    if asked.typing and _is_half_typed(searcher, asked.q):
        results = search(f"{query}*")
        return Searched(replace(results, suggestion=results.suggestion and results.suggestion.removesuffix("*")), True)
    return Searched(search(query))


def _is_half_typed(searcher: Searcher, typed: str) -> bool:
    """Whether the last word is the start of a word that is far commoner than itself."""
    last = typed.rpartition(" ")[2]
    if not last.isalnum() or not (completions := searcher.complete(last, 1)) or completions[0] == last.lower():
        return False
    alone = searcher.search(f'"{last}"', 0)
    return alone.suggestion is not None or _FAR_COMMONER * alone.total < searcher.search(completions[0], 0).total
