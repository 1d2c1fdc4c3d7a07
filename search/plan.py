"""What a query means: the terms that it looks for, and what each counts for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from indexing.engines.tree import AnyFilter, Filter, Pattern, Term
from indexing.text import chinese
from indexing.text.stopwords import STOP_WORDS
from indexing.text.words import WORD, fold, identifier_parts, term_of
from search.query import Clause, Query, Text
from search.spelling import Speller
from search.synonyms import Synonyms

MAX_UNITS = 200
MAX_PHRASE_TERMS = 200
PREFIX_EXPANSIONS = 100
_LONGEST_SYNONYM = 4  # words


class Role(IntEnum):
    REQUIRED = auto()  # phrases and title: words
    EXPECTED = auto()  # a page without it is a partial match
    STOP_WORD = auto()
    # These only refine the order of Chinese matches.
    ACROSS_WORDS = auto()
    CHARACTER = auto()


class Unit(NamedTuple):
    label: str
    role: Role
    patterns: tuple[Pattern, ...]  # any of them will do


class Name(NamedTuple):
    """Part of the query that may be exactly a page's title, heading or link text."""

    text: str
    units: range


@dataclass
class Plan:
    units: list[Unit] = field(default_factory=list)
    excluded: list[Pattern] = field(default_factory=list)
    filters: list[AnyFilter] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    suggestion: str | None = None

    @property
    def only_filters(self) -> bool:
        """Such a query lists the pages that pass."""
        return not self.units and any(not negated for _, negated in self.filters)


class Planner:
    def __init__(self, query: Query, speller: Speller, synonyms: Synonyms) -> None:
        self._query, self._speller, self._synonyms = query, speller, synonyms
        self._plan = Plan()
        self._corrections: list[tuple[int, int, str]] = []
        self._said: list[str] = []

    def plan(self) -> Plan:
        plan = self._plan
        for clause in self._with_synonym_phrases(self._query.clauses):
            if filters := [option for option in clause.options if isinstance(option, Filter)]:
                self._add_filters(filters, clause.negated)
            elif len(plan.units) < MAX_UNITS:
                self._add_texts([option for option in clause.options if isinstance(option, Text)], clause.negated)
        if not any(unit.role in (Role.REQUIRED, Role.EXPECTED) for unit in plan.units):
            plan.units = [u._replace(role=Role.EXPECTED) if u.role is Role.STOP_WORD else u for u in plan.units]
        # A repeated word counts once. Its place stays, since names refer to units by number.
        firsts = {unit[1:]: at for at, unit in reversed(list(enumerate(plan.units)))}
        plan.units = [u if firsts[u[1:]] == at else Unit("", Role.STOP_WORD, ()) for at, u in enumerate(plan.units)]
        if len(self._said) > 1:
            plan.names.append(Name(" ".join(self._said), range(len(plan.units))))
        if self._corrections:
            plan.suggestion = self._query.text
            for start, end, word in reversed(self._corrections):
                plan.suggestion = plan.suggestion[:start] + word + plan.suggestion[end:]
        return plan

    def _add_filters(self, filters: list[Filter], negated: bool) -> None:
        """Two sites, or two types, can only mean either."""
        for others, others_negated in self._plan.filters:
            if not (negated or others_negated) and others[0].field == filters[0].field not in ("after", "before"):
                others.extend(filters)
                return
        self._plan.filters.append(AnyFilter(filters, negated))

    def _add_texts(self, texts: list[Text], negated: bool) -> None:
        first, units = texts[0], self._plan.units
        if negated:
            self._plan.excluded += (pattern._replace(exact=True) for pattern in self._patterns(first))
            return
        start, said = len(units), first.text
        if len(texts) > 1 or first.quoted or first.prefix or first.in_title:
            patterns = tuple(dict.fromkeys(pattern for text in texts for pattern in self._patterns(text)))
            strict = all(text.quoted or text.in_title for text in texts)
            units.append(Unit(" OR ".join(t.text for t in texts), Role.REQUIRED if strict else Role.EXPECTED, patterns))
        else:
            said = self._add_words(first)
        self._said.append(said)
        self._plan.names.append(Name(said, range(start, len(units))))

    def _add_words(self, text: Text) -> str:
        """Returns the text as corrected."""
        units, said = self._plan.units, []
        matches = list(WORD.finditer(text.text))
        for match in matches[: MAX_UNITS - len(units)]:
            start = len(units)
            if match[2]:
                said.append(chinese.simplified(match[2]))
                units += self._unspaced_units(said[-1][:MAX_UNITS])
            else:
                words = self._findable(match[1], text.start + match.start())
                said.append("".join(words))
                units += (self._unit(word, Pattern(((0, self._term(word)),))) for word in words)
            if len(matches) > 1:
                self._plan.names.append(Name(said[-1], range(start, len(units))))
        return " ".join(said)

    def _findable(self, typed: str, start: int) -> list[str]:
        """The word itself if the index has it, else its parts, else its correction."""
        word, speller = fold(typed), self._speller
        if speller.has(self._term(word)) or word in STOP_WORDS or (self._synonyms and self._synonyms.of(word)):
            return [word]
        correction = speller.correction(word)
        parts = identifier_parts(typed)
        if parts and (not correction or all(speller.has(self._term(part)) for part in parts)):
            return parts
        if correction:
            self._corrections.append((start, start + len(typed), correction))
        return [correction or word]

    def _unspaced_units(self, run: str) -> Iterator[Unit]:
        def unit(text: str, role: Role) -> Unit:
            return Unit(text, role, (Pattern(((0, (text,)),), len(text)),))

        offset = 0
        for word in chinese.cut(run):
            if offset:
                yield unit(run[offset - 1 : offset + 1], Role.ACROSS_WORDS)
            offset += len(word)
            if self._synonyms and self._synonyms.of(word):
                yield self._unit(word, self._phrase(word))
                continue
            role = Role.STOP_WORD if word in STOP_WORDS else Role.EXPECTED
            yield from (unit(word[at : at + 2], role) for at in range(max(len(word) - 1, 1)))
            if len(word) > 1 and role is Role.EXPECTED:
                yield from (unit(character, Role.CHARACTER) for character in word)

    def _unit(self, word: str, pattern: Pattern) -> Unit:
        others = [self._phrase(text) for text in self._synonyms.of(word)] if self._synonyms else []
        role = Role.STOP_WORD if word in STOP_WORDS and not others else Role.EXPECTED
        return Unit(word, role, (pattern, *(other for other in others if other.terms)))

    def _patterns(self, text: Text) -> list[Pattern]:
        word = WORD.search(text.text)
        if text.prefix and word and word[1]:
            prefix = fold(word[1])
            words = [prefix, *self._speller.starting_with(prefix, PREFIX_EXPANSIONS)]
            return [Pattern(((0, term),), in_title=text.in_title) for term in dict.fromkeys(map(self._term, words))]
        pattern = self._phrase(text.text)
        return [pattern._replace(exact=pattern.exact or text.quoted, in_title=text.in_title)]

    def _phrase(self, text: str) -> Pattern:
        return phrase_pattern(text, self._speller.stemmers)

    def _term(self, word: str) -> Term:
        return term_of(word, self._speller.stemmers)

    def _with_synonym_phrases(self, clauses: list[Clause]) -> list[Clause]:
        """Turn a run of words that has synonyms, like "thread pool" or wi-fi, into one clause with OR."""
        if not self._synonyms:
            return clauses
        plain = [
            first if isinstance(first := c.options[0], Text) and c == Clause([Text(first.text, first.start)]) else None
            for c in clauses
        ]
        joined, at = [], 0
        while at < len(clauses):
            clause, taken = clauses[at], 1
            for count in range(min(_LONGEST_SYNONYM, len(clauses) - at), 0, -1):
                run = [text for text in plain[at : at + count] if text]
                words = " ".join(text.text for text in run)
                if len(run) == count and len(self._phrase(words).terms) > 1 and (others := self._synonyms.of(words)):
                    texts = [Text(text, run[0].start) for text in (words, *others) if WORD.search(text)]
                    clause, taken = Clause([*texts]), count
                    break
            joined.append(clause)
            at += taken
        return joined


def phrase_pattern(text: str, stemmers: Sequence[str]) -> Pattern:
    terms: list[tuple[int, Term]] = []
    width = 0
    for word, run in WORD.findall(text):
        run = chinese.simplified(run)
        if word:
            terms.append((width, term_of(fold(word), stemmers)))
        else:
            terms += ((width + at, (run[at : at + 2],)) for at in range(max(len(run) - 1, 1)))
        width += len(run) or 1
    return Pattern(tuple(terms[:MAX_PHRASE_TERMS]), width, exact=len(terms) > 1)
