"""A visitor's search: the searcher's call, with an unfinished last word."""

from dataclasses import replace
from typing import NamedTuple

from sitebee.indexing.text.cleaning import one_line
from sitebee.search.completion import ends_in_name
from sitebee.search.results import Results
from sitebee.search.searcher import Searcher
from sitebee.web.parameters import SearchParameters

_FAR_COMMONER = 5  # times as many pages
_NAMESAKES = 20  # completions among which a name that is whole already is looked for


class Searched(NamedTuple):
    results: Results
    text: str  # as it was searched
    is_half_typed: bool = False


def find(searcher: Searcher, asked: SearchParameters) -> Searched:
    query = one_line(asked.q)

    def search(text: str) -> Results:
        filters = asked.filters if query else {}
        results = searcher.search(text, asked.limit, asked.page, filters=filters, sort=asked.sort, facets=asked.facets)
        return replace(results, query=query)

    last = asked.q.rpartition(" ")[2].removeprefix("title:") if asked.typing else ""
    if ends_in_name(last) or ":" in last:
        names = searcher.complete(query, _NAMESAKES, filters=asked.filters)
        if names and query.lower() not in map(str.lower, names):
            results = search(names[0])
            return Searched(replace(results, suggestion=results.suggestion or names[0]), names[0], True)
    results = search(query)
    if last in results.prefixes:
        return Searched(results, query, True)
    if _is_half_typed(searcher, last):
        results = search(f"{query}*")
        suggestion = results.suggestion and results.suggestion.removesuffix("*")
        return Searched(replace(results, suggestion=suggestion), f"{query}*", True)
    return Searched(results, query)


def _is_half_typed(searcher: Searcher, word: str) -> bool:
    """Whether it is the start of a word that is far commoner than itself."""
    if not word.replace("_", "").isalnum():
        return False
    if not (completions := searcher.complete(word, 1)) or completions[0] == word.lower():
        return False
    return _FAR_COMMONER * searcher.search(f'"{word}"', 0).total < searcher.search(completions[0], 0).total
