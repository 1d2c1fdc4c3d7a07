"""Ways to finish a query's last word, name or filter. Each finds a page together with the rest of the query."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from msgspec import structs

from sitebee.indexing.engines.query_parts import AnyFilter, Pattern
from sitebee.indexing.page.fields import facet_names, key_of, name_of
from sitebee.indexing.segment.snapshot import Postings
from sitebee.indexing.text.definitions import NAME_SEPARATOR
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import UNSPACED, fold
from sitebee.indexing.urls.identity import readable_host
from sitebee.search import wording
from sitebee.search.query import budget
from sitebee.search.query.filters import EVERY_PAGE
from sitebee.search.query.parser import parse
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.query.plan import Clause, Plan, Role
from sitebee.search.query.planner import Planner
from sitebee.search.query.ranges import with_ranges
from sitebee.search.query.spelling import Ending, Speller
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.pools import IndexView, Request
from sitebee.search.stages import answer, rank

_PAGES = 50  # the best ones, in which names are looked for
_PHRASES = 30  # the commonest words, which are tried after the word before them
_FILTER = re.compile(r'(?<!\S)([\w.-]+):(?!:)(?:"([^"]*)|([^\s"]*))\Z')
_EXCLUSION = re.compile(r"(?<!\S)-\w\S*\Z")
_IN_TITLE = re.compile(r"(?<!\S)title:\Z", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"(?<!\S)(\w+)[ -]\Z")
_TWO_WORDS = re.compile(r"(?<!\S)([^\W\d_]{1,20})[ -](\w{1,20})\Z")
_LAST_WORD = re.compile(rf"(?<!\S)[^\W_{UNSPACED}]{{3,20}}\Z")
_ANY_GAP = r"\W{1,2}"
_GAPS = " -.'"  # that a completion keeps, if pages write one between its two words
_LONGEST_GUESSED = 100  # characters
_CUTS = 3  # places at which an unknown word is split
QUALIFIER = re.compile(rf"(?<![\w$])([^\W\d][\w$]*+){NAME_SEPARATOR}(?=[^\W\d]\w*\Z)")


class Completer:
    """For one query, within the caller's filters."""

    def __init__(self, index: IndexView, speller: Speller, synonyms: Synonyms, filters: list[AnyFilter]) -> None:
        self._index, self._speller, self._synonyms, self._filters = index, speller, synonyms, filters

    def is_on_a_page(self, phrase: str) -> bool:
        return bool(self._found_with("", {Ending(0, phrase): self._phrase(phrase)}))

    def plan(self, text: str) -> Plan:
        return Planner(parse(text, self._index.words.totals().fields), self._speller, self._synonyms).plan()

    def completions(self, text: str, limit: int) -> list[str]:
        """The likeliest first."""
        if _EXCLUSION.search(text):
            return []
        if (found := _FILTER.search(text)) and name_of(found[1]) in facet_names(self._index.words.totals().fields):
            return list(self._values(text[: found.start()], found[1], found[2] or found[3] or ""))[:limit]
        if text.count('"') % 2:
            return [f'{phrase}"' for phrase in self._speller.offered(text, self._in_phrase(text), limit)]
        if found := QUALIFIER.search(text):
            return self._names(text, found, limit)
        # A word that no page has sets no bounds to the last one, so among several words a guess comes first.
        if " " in text:
            return self._guessed(text, limit) or self._of_last_word(text, limit) or self._respaced(text, limit)
        return self._of_last_word(text, limit) or self._respaced(text, limit) or self._guessed(text, limit)

    def _guessed(self, text: str, limit: int) -> list[str]:
        plan = self.plan(text) if len(text) <= _LONGEST_GUESSED else Plan()
        if not (plan.is_guess and plan.suggestion):
            return []
        return self._of_last_word(plan.suggestion, limit)

    def _of_last_word(self, text: str, limit: int) -> list[str]:
        if text.isidentifier() and not self._filters:
            return self._speller.offered(text, self._speller.endings(text, 2 * limit), limit)
        endings = self._speller.endings(text, max(limit, budget.PREFIX_EXPANSIONS))
        return self._speller.offered(text, self._in_context(text, endings, limit), limit)

    def _in_context(self, text: str, endings: list[Ending], limit: int) -> list[Ending]:
        """The words that follow the one before them on some page. Where that gives no choice, also those near it.

        Sharing a page is enough only for a word that is unfinished and has no such ending.
        """
        start = min((ending.start for ending in endings), default=0)
        head, in_title = _IN_TITLE.subn("", text[:start])
        before = _WORD_BEFORE.search(head) if not in_title else None
        patterns = {ending: self._phrase(ending.word)._replace(in_title=in_title > 0) for ending in endings}
        if not before or before[1].lower() in STOP_WORDS or not self._speller.has_word(before[1]):
            return self._found_with(head, patterns)
        found = self._after(head[: before.start()], before[1], endings, limit)
        whole = {ending: pattern for ending, pattern in patterns.items() if ending.word == fold(text[start:])}
        if len(found) < min(limit, 2):
            taken = {patterns[ending] for ending in found}
            found += self._found_with(head, {e: p for e, p in patterns.items() if p not in taken}, near=True)
        return found or self._found_with(head, whole) or self._found_with(head, patterns)

    def _respaced(self, text: str, limit: int) -> list[str]:
        """The last two words as the start of one, or the last word as one and the start of the next."""
        if found := _TWO_WORDS.search(text):
            joined = text[: found.end(1)] + found[2]
            if completions := self._of_last_word(joined, limit):
                return completions
        if not (last := _LAST_WORD.search(text)):
            return []
        head, word = text[: last.start()], last[0]
        cuts = [at for at in range(len(word) - 1, 0, -1) if not word[at - 1 : at + 1].isdigit()]
        known = self._speller.are_on_pages([self._phrase(word[:at]) for at in cuts])
        for at in list(compress(cuts, known))[:_CUTS]:
            spaced = f"{head}{word[:at]} {word[at:]}"
            endings = self._after(
                head, word[:at], self._speller.endings(spaced, budget.PREFIX_EXPANSIONS), limit, _ANY_GAP
            )
            after = partial(self._after, head, word[:at], endings[:1], 1)
            gap = next((gap for gap in _GAPS if endings and after(re.escape(gap))), " ")
            if completions := self._speller.offered(f"{head}{word[:at]}{gap}{word[at:]}", endings, limit):
                return completions
        return []

    def _in_phrase(self, text: str) -> list[Ending]:
        """For a text whose last quote is open."""
        start = text.rindex('"') + 1
        head, in_title = _IN_TITLE.subn("", text[: start - 1])
        endings = [] if head.endswith("-") else self._speller.endings(text, budget.PREFIX_EXPANSIONS)[:_PHRASES]
        patterns = {e: self._phrase(text[start : e.start] + e.word)._replace(in_title=in_title > 0) for e in endings}
        return self._found_with(head, patterns)

    def _values(self, head: str, field: str, typed: str) -> Iterator[str]:
        plan, name = self._narrowed(head), name_of(field)
        facets = answer(self._index, plan, _request(0, facets=True)).counts.facets or {}
        for stored in facets.get(name, ()):
            value = readable_host(stored) if name == "site" else stored
            if key_of(name, value).startswith(key_of(name, typed)) or stored.startswith(typed):
                yield f'{head}{field}:"{value}"' if " " in value else f"{head}{field}:{value}"

    def _names(self, text: str, qualifier: re.Match[str], limit: int) -> list[str]:
        """The names that pages define, or failing that, those that they write, or else two words side by side."""
        head, typed = text[: qualifier.end()], text[qualifier.end() :]
        if parts := self._defined(head, qualifier[1], typed):
            return [head + part for part in parts[:limit]]
        endings = self._speller.endings(text, budget.PREFIX_EXPANSIONS)
        after = partial(self._after, text[: qualifier.start()], qualifier[1], endings, limit)
        written = after(NAME_SEPARATOR) or after()
        return self._speller.offered(text, written, limit)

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

    def _after(self, head: str, word: str, endings: list[Ending], limit: int, gap: str = "") -> list[Ending]:
        """Those that stand right after this word, as pages write them there. Titles and headings come first.

        With a `gap`, which is a regular expression, pages must be seen to write just that between the two.
        """
        forms: defaultdict[Pattern, list[Ending]] = defaultdict(list)
        for ending in endings:
            forms[self._phrase(f"{word} {ending.word}")].append(ending)
        ranking, found = self._postings(head, list(forms)[:_PHRASES])
        claims = {p: (np.count_nonzero(wording.is_prominent(own)), len(own.docs)) for p, own in found.items()}
        best = sorted(found, key=claims.__getitem__, reverse=True)[: 2 * limit]
        if ranking and best:
            written = re.compile(rf"(?<!\w){re.escape(word)}(?:{gap or _ANY_GAP})(?=(\w+))", re.IGNORECASE)
            seen = wording.wordings(self._index, ranking.scorer.snapshot, [found[p] for p in best], written)
            for pattern, counts in zip(best, seen, strict=True):
                by_word = {ending.word: ending for ending in forms[pattern]}
                own = [by_word[fold(text)] for text, _ in counts.most_common() if fold(text) in by_word]
                # Pages may write only another form there, which the typed letters do not begin.
                if own or gap or any(self._phrase(f"{word} {text}") == pattern for text in counts):
                    forms[pattern] = own
        return [forms[pattern][0] for pattern in best if forms[pattern]]

    def _found_with(self, head: str, patterns: dict[Ending, Pattern], *, near: bool = False) -> list[Ending]:
        """Those on a page that the head finds, by the number of such pages. If `near`, near the head's last word."""
        ranking, found = self._postings(head, list(patterns.values()))
        words = (
            [entry.postings for entry in ranking.matches.by_clause[:-1] if entry.clause.makes_match] if ranking else []
        )
        if near and ranking and words:
            found = {p: wording.near(ranking.scorer.snapshot, own, words[-1]) for p, own in found.items()}
        pages = Counter({pattern: len(own.docs) for pattern, own in found.items()})
        # Forms of one word find the same pages, so only the commonest is offered.
        commonest = {pattern: ending for ending, pattern in reversed(patterns.items())}
        return [commonest[pattern] for pattern, count in pages.most_common() if count]

    def _postings(self, head: str, patterns: list[Pattern]) -> tuple[Ranking | None, dict[Pattern, Postings]]:
        """Of those patterns that are on pages that the head finds. One search settles them all."""
        distinct = tuple(dict.fromkeys(patterns))
        rankings = self._rankings(self._narrowed(head, distinct), ordered=False) if distinct else []
        if not rankings:
            return None, {}
        matches, is_match = rankings[0].matches, np.zeros(rankings[0].scorer.snapshot.size, bool)
        is_match[matches.docs] = True
        found = (postings.where(is_match[postings.docs]) for postings in matches.by_clause[-1].by_pattern)
        return rankings[0], {pattern: own for pattern, own in zip(distinct, found, strict=True) if len(own.docs)}

    def _narrowed(self, head: str, last: tuple[Pattern, ...] = ()) -> Plan:
        """For the pages that have one of the `last` patterns, and each word of the head that any page has."""
        plan = self.plan(head)
        clauses = [
            clause._replace(role=Role.REQUIRED) if clause.role is Role.EXPECTED and self._is_known(clause) else clause
            for clause in plan.clauses
        ]
        clauses += [Clause("", Role.REQUIRED, last)] if last else []
        filters = with_ranges([*plan.filters, *self._filters], self._index.scales, self._index.has_value)
        return replace(plan, clauses=clauses, filters=filters + [EVERY_PAGE] * (not clauses))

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
        if sections.opens[firsts.item(doc)] and snapshot.column("snippet_bound").item(doc) != 1:
            first, last = sections.of_passage[[firsts[doc], firsts[doc + 1] - 1]].tolist()
            yield from (sections.fields(first + at)[0] for at in keys[first : last + 1].nonzero()[0].tolist())
