"""Ways to finish a query's last word, name or filter. Each finds a page together with the rest of the query."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from msgspec import structs

from sitebee.indexing.engines.query_parts import AnyFilter, Filter, Pattern
from sitebee.indexing.fields import facet_names, key_of, name_of
from sitebee.indexing.text.definitions import NAME_SEPARATOR
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.urls import readable_host
from sitebee.search.query import budget
from sitebee.search.query.parser import parse
from sitebee.search.query.planner import Clause, Plan, Planner, Role, phrase_pattern
from sitebee.search.query.spelling import Ending, Speller
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import IndexView, Request
from sitebee.search.stages import answer, rank

_PAGES = 50  # the best ones, in which names are looked for
_PHRASES = 30  # the commonest words, which are tried after the word before them
_SHORT_PART = 2  # letters. Some page has nearly every such word.
_ANY_PAGE = AnyFilter([Filter("path", "", "/")])
_FILTER = re.compile(r'(?<!\S)([\w.-]+):(?!:)(?:"([^"]*)|([^\s"]*))\Z')
_EXCLUSION = re.compile(r"(?<!\S)-\w\S*\Z")
_IN_TITLE = re.compile(r"(?<!\S)title:\Z", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"(?<!\S)(\w+)[ -]\Z")
_QUALIFIER = re.compile(rf"(?<![\w$])([^\W\d][\w$]*+){NAME_SEPARATOR}(?=[^\W\d]\w*\Z)")


def ends_in_name(text: str) -> bool:
    """Whether it ends in a name of several parts, such as json.dumps or Eigen::LLT."""
    return _QUALIFIER.search(text) is not None


def ends_half_typed(text: str, plan: Plan) -> bool:
    """Whether it ends in such a name, with a last part that is no word of the index, or too short to tell."""
    found = _QUALIFIER.search(text) if plan.asked_name else None
    return found is not None and (len(last := text[found.end() :]) <= _SHORT_PART or last in plan.prefixes)


class Completer:
    """For one query, within the caller's filters."""

    def __init__(self, index: IndexView, speller: Speller, synonyms: Synonyms, filters: list[AnyFilter]) -> None:
        self._index, self._speller, self._synonyms, self._filters = index, speller, synonyms, filters

    def with_name_finished(self, text: str) -> Plan | None:
        """The plan for the likeliest name that the text's last one begins, unless a page writes or defines it."""
        if self._found_with("", {Ending(0, text): self._phrase(text.rpartition(" ")[2])}):
            return None
        names = self.completions(text, budget.PREFIX_EXPANSIONS)
        if not names or text.lower() in map(str.lower, names):
            return None
        plan = self._plan(names[0])
        return replace(plan, suggestion=plan.suggestion or names[0])

    def completions(self, text: str, limit: int) -> list[str]:
        """The likeliest first."""
        if _EXCLUSION.search(text):
            return []
        if (found := _FILTER.search(text)) and name_of(found[1]) in facet_names(self._index.words.totals().fields):
            return list(self._values(text[: found.start()], found[1], found[2] or found[3] or ""))[:limit]
        if text.count('"') % 2:
            return self._closed_phrases(text)[:limit]
        if found := _QUALIFIER.search(text):
            return self._names(text, found)[:limit]
        if text.isidentifier() and not self._filters:
            written = (e for e in self._speller.endings(text, 2 * limit) if self._speller.is_written(e.word))
            return [text[:start] + word for start, word in islice(written, limit)]
        endings = self._speller.endings(text, max(limit, budget.PREFIX_EXPANSIONS))
        return [text[:start] + word for start, word in self._in_context(text, endings, limit)]

    def _in_context(self, text: str, endings: list[Ending], limit: int) -> list[Ending]:
        """First the words that follow the one before them on some page, and then those that only share a page."""
        head, in_title = _IN_TITLE.subn("", text[: min((ending.start for ending in endings), default=0)])
        before = _WORD_BEFORE.search(head) if not in_title else None
        is_telling = before and before[1].lower() not in STOP_WORDS
        found = self._after(head[: before.start()], before[1], endings[:_PHRASES]) if before and is_telling else []
        if len(found) < limit:
            found += self._found_with(head, {e: self._phrase(e.word)._replace(in_title=in_title > 0) for e in endings})
        return list(dict.fromkeys(found))[:limit]

    def _closed_phrases(self, text: str) -> list[str]:
        """For a text whose last quote is open."""
        start = text.rindex('"') + 1
        head, in_title = _IN_TITLE.subn("", text[: start - 1])
        endings = [] if head.endswith("-") else self._speller.endings(text, budget.PREFIX_EXPANSIONS)[:_PHRASES]
        patterns = {e: self._phrase(text[start : e.start] + e.word)._replace(in_title=in_title > 0) for e in endings}
        return [f'{text[:at]}{word}"' for at, word in self._found_with(head, patterns)]

    def _values(self, head: str, field: str, typed: str) -> Iterator[str]:
        plan, name = self._narrowed(head), name_of(field)
        facets = answer(self._index, plan, _request(0, facets=True)).counts.facets or {}
        for stored in facets.get(name, ()):
            value = readable_host(stored) if name == "site" else stored
            if key_of(name, value).startswith(key_of(name, typed)) or stored.startswith(typed):
                yield f'{head}{field}:"{value}"' if " " in value else f"{head}{field}:{value}"

    def _names(self, text: str, qualifier: re.Match[str]) -> list[str]:
        """The names that pages define, or failing that, those that they write."""
        head, typed = text[: qualifier.end()], text[qualifier.end() :]
        if parts := self._defined(head, qualifier[1], typed):
            return [head + part for part in parts]
        written = self._after(
            text[: qualifier.start()], qualifier[1], self._speller.endings(text, budget.PREFIX_EXPANSIONS)
        )
        return [text[:start] + word for start, word in written]

    def _defined(self, head: str, qualifier: str, typed: str) -> list[str]:
        """The last parts of the names that the best pages define, in their own case, the shortest first."""
        words = self._speller.starting_with(typed.lower(), budget.PREFIX_EXPANSIONS)
        ending = re.compile(rf"(?:^|\.){re.escape(qualifier)}\.({re.escape(typed)}[^.]*)\Z", re.IGNORECASE)
        # The qualifier decides which pages are best, since a page that is about it defines its members.
        plan = self._narrowed(head, tuple(map(self._phrase, words)))
        parts = [
            found[1]
            for ranking in (self._rankings(plan) if words else ())
            for name in _definitions(ranking)
            if (found := ending.search(name))
        ]
        return sorted(dict.fromkeys(parts), key=lambda part: (not part.startswith(typed), len(part)))

    def _after(self, head: str, word: str, endings: list[Ending]) -> list[Ending]:
        """Those that stand right after this word."""
        return self._found_with(head, {ending: self._phrase(f"{word} {ending.word}") for ending in endings})

    def _found_with(self, head: str, patterns: dict[Ending, Pattern]) -> list[Ending]:
        """Those on a page that the head finds, by the number of such pages. One search settles them all."""
        distinct = tuple(dict.fromkeys(patterns.values()))
        pages: Counter[Pattern] = Counter()
        for ranking in self._rankings(self._narrowed(head, distinct), ordered=False) if distinct else ():
            is_match = np.zeros(ranking.scorer.snapshot.size, bool)
            is_match[ranking.matches.docs] = True
            for pattern, postings in zip(distinct, ranking.matches.by_clause[-1].by_pattern, strict=True):
                pages[pattern] += int(np.count_nonzero(is_match[postings.docs]))
        # Forms of one word find the same pages, so only the commonest is offered.
        commonest = {pattern: ending for ending, pattern in reversed(patterns.items())}
        return [commonest[pattern] for pattern, count in pages.most_common() if count]

    def _narrowed(self, head: str, last: tuple[Pattern, ...] = ()) -> Plan:
        """For the pages that have one of the `last` patterns, and each word of the head that any page has."""
        plan = self._plan(head)
        clauses = [
            clause._replace(role=Role.REQUIRED) if clause.role is Role.EXPECTED and self._is_known(clause) else clause
            for clause in plan.clauses
        ]
        clauses += [Clause("", Role.REQUIRED, last)] if last else []
        return replace(
            plan, clauses=clauses, filters=[*plan.filters, *self._filters, *([] if clauses else [_ANY_PAGE])]
        )

    def _plan(self, text: str) -> Plan:
        return Planner(parse(text, self._index.words.totals().fields), self._speller, self._synonyms).plan()

    def _is_known(self, clause: Clause) -> bool:
        return any(all(self._speller.has(term) for _, term in pattern.terms) for pattern in clause.patterns)

    def _rankings(self, plan: Plan, *, ordered: bool = True) -> list[Ranking]:
        pools = self._index.shortlist(plan, _request(_PAGES)).pools
        return [rank(pool if ordered else structs.replace(pool, end=pool.start), plan) for pool in pools]

    def _phrase(self, text: str) -> Pattern:
        return phrase_pattern(text, self._speller.stemmers)


def _request(hits: int, *, facets: bool = False) -> Request:
    return Request(start=0, end=hits, sort="relevance", facets=facets, snippets=False, explain=False)


def _definitions(ranking: Ranking) -> Iterator[str]:
    """The names that the ranked pages define."""
    snapshot = ranking.scorer.snapshot
    sections, firsts, keys = snapshot.sections, snapshot.first_passages, snapshot.column("section_name")
    for doc in ranking.matches.docs[ranking.places].tolist():
        if sections.opens[firsts.item(doc)]:
            first, last = sections.of_passage[[firsts[doc], firsts[doc + 1] - 1]].tolist()
            yield from (sections.fields(first + at)[0] for at in keys[first : last + 1].nonzero()[0].tolist())
