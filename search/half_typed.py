"""What to search for when a query's last word, name or filter is unfinished.

The planner takes an unknown word for the start of those that it begins. These rules go further, by trying searches.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.words import fold
from sitebee.search.completion import QUALIFIER, Completer
from sitebee.search.errors import BadRange
from sitebee.search.query import budget
from sitebee.search.query.filters import Filters
from sitebee.search.query.plan import Plan
from sitebee.search.results import Results

_SHORT_PART = 2  # letters. Some page has nearly every such word.
_FAR_COMMONER = 5  # times as many pages
_NAMESAKES = 20  # completions among which a name that is whole already is looked for


class Searched(NamedTuple):
    results: Results
    text: str  # as it was searched
    is_half_typed: bool = False


class SearchBox(NamedTuple):
    """A `Searcher`'s two calls, and what the visitor has chosen beside the query."""

    search: Callable[..., Results]
    complete: Callable[..., list[str]]
    filters: Filters
    view: Mapping[str, object]  # further arguments of the search

    def whole(self, typed: str) -> Searched:
        return Searched(self._results(query := one_line(typed)), query)

    def typing(self, typed: str) -> Searched:
        """A range that is still being typed, such as price:50..1, is not yet an error."""
        try:
            return self._typing(typed)
        except BadRange:
            head, _, last = typed.rpartition(" ")
            if head.endswith(":"):  # a space follows the field's name
                head, _, last = head.rpartition(" ")
            if ":" not in last:
                raise
            return Searched(replace(self._results(text := one_line(head)), query=one_line(typed)), text, True)

    def _typing(self, typed: str) -> Searched:
        query, last = one_line(typed), typed.rpartition(" ")[2].removeprefix("title:")
        is_name = QUALIFIER.search(last) or ":" in last
        if is_name and (name := _likeliest(query, self.complete(query, _NAMESAKES, filters=self.filters))):
            results = self._results(name)
            return Searched(replace(results, query=query, suggestion=results.suggestion or name), name, True)
        results = self._results(query)
        if last in results.prefixes or not self._begins_a_commoner_word(last):
            return Searched(results, query, last in results.prefixes)
        results = self._results(f"{query}*")
        suggestion = results.suggestion and results.suggestion.removesuffix("*")
        return Searched(replace(results, query=query, suggestion=suggestion), f"{query}*", True)

    def entered(self, typed: str) -> Searched:
        """Enter must not take away what typing showed."""
        whole = self.whole(typed)
        return typing if not _is_answered(whole) and _is_answered(typing := self.typing(typed)) else whole

    def _results(self, text: str) -> Results:
        return replace(self.search(text, filters=self.filters, **self.view), query=text)

    def _begins_a_commoner_word(self, word: str) -> bool:
        if not (word.replace("_", "").isalnum() and (longer := _likeliest(word, self.complete(word, 1)))):
            return False
        if " " in longer or longer.isascii() != fold(word).isascii():  # it was split or guessed
            return False
        return _FAR_COMMONER * self.search(f'"{word}"', 0).total < self.search(longer, 0).total


def with_name_finished(text: str, plan: Plan, make_completer: Callable[[], Completer]) -> Plan:
    """For every search: a name such as json.du, if its last part is short or unknown and no page writes it."""
    found = QUALIFIER.search(text) if plan.asked_name else None
    if not found or (len(last := text[found.end() :]) > _SHORT_PART and last not in plan.prefixes):
        return plan
    completer = make_completer()
    is_written = completer.is_on_a_page(text.rpartition(" ")[2])
    if is_written or not (name := _likeliest(text, completer.completions(text, budget.PREFIX_EXPANSIONS))):
        return plan
    finished = completer.plan(name)
    return replace(finished, suggestion=finished.suggestion or name)


def _likeliest(text: str, completions: list[str]) -> str:
    """Empty if there is none, or if the text is whole already."""
    return completions[0] if completions and text.lower() not in map(str.lower, completions) else ""


def _is_answered(searched: Searched) -> bool:
    return any(hit.complete for hit in searched.results.hits)
