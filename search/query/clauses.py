"""The clause for each kind of word, with its other forms and its synonyms."""

import re
from collections.abc import Iterator

from sitebee.indexing.engines.query_parts import Pattern, Term
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD, fold, related_terms, term_of
from sitebee.search.query import budget
from sitebee.search.query.parser import Expression, Text
from sitebee.search.query.patterns import phrase_pattern
from sitebee.search.query.plan import Clause, Role
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import LONGEST_SYNONYM, Synonyms

_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[.,]\d{3})+")
_WITH_DECIMALS = re.compile(r"([1-9][0-9]{3,14})\.([0-9]+)")
_FLAG_NAME = re.compile(r"\w+((?:-\w+){0,7})", re.ASCII)


class ClauseMaker:
    """For one query."""

    def __init__(self, speller: Speller, synonyms: Synonyms) -> None:
        self._speller, self._synonyms = speller, synonyms
        self._synonyms_left = budget.SYNONYMS
        self._terms: dict[str, Term] = {}
        self._known: dict[str, bool] = {}
        self.cut_short = False  # some synonyms were left out

    def word(self, word: str) -> Clause:
        term = self.term(word)
        clause, others = self._clause(fold(word), Pattern(((0, term),))), self.related(word)
        return with_patterns(clause, [Pattern(((0, others),))]) if others else clause

    def related(self, word: str) -> Term:
        """In another language than English, "men" is no form of "man"."""
        has_language = not word.isascii() or "en" in self._speller.stemmers
        return related_terms(word, self.term(word)) if has_language else ()

    def number(self, number: str) -> Clause:
        """English groups thousands with commas, and most other languages with points."""
        clause = self._clause(number, self.phrase(number))
        if amount := _WITH_DECIMALS.fullmatch(number):
            grouped = self.phrase(f"{int(amount[1]):,}.{amount[2]}")
            return with_patterns(clause, [_starting_with(amount[1], grouped)])
        if not _IN_THOUSANDS.fullmatch(number):
            return clause
        whole = self.phrase(number.replace(",", "").replace(".", ""))
        if self._speller.stemmers != ["en"]:
            return with_patterns(clause, [whole])
        return self._clause(number, whole) if "," in number else clause

    def flag(self, term: str, text: str) -> Clause:
        """`text` starts with the flag's name."""
        name = _FLAG_NAME.match(text)
        rest = name[1] if name else ""
        return Clause(term + rest, Role.EXPECTED, (_starting_with(term, self.phrase(f"x{rest}")),))

    def is_known(self, typed: str) -> bool:
        if typed not in self._known:
            word, speller, synonyms = fold(typed), self._speller, self._synonyms
            is_known = word in STOP_WORDS or speller.has_word(typed) or bool(synonyms and synonyms.of(word))
            others = () if is_known else self.related(typed)
            self._known[typed] = is_known or bool(others and speller.has(others))
        return self._known[typed]

    def unspaced_clauses(self, run: str) -> Iterator[Clause]:
        def clause(text: str, role: Role) -> Clause:
            return Clause(text, role, (Pattern(((0, (text,)),), len(text)),))

        offset = 0
        for word in self._speller.dictionary.cut(run):
            if offset:
                yield clause(run[offset - 1 : offset + 1], Role.ACROSS_WORDS)
            offset += len(word)
            if word in self._speller.dictionary or (self._synonyms and self._synonyms.of(word)):
                yield self._clause(word, self.phrase(word)._replace(exact=True))
                continue
            role = Role.STOP_WORD if word in STOP_WORDS else Role.EXPECTED
            yield from (clause(word[at : at + 2], role) for at in range(max(len(word) - 1, 1)))
            if len(word) > 1 and role is Role.EXPECTED:
                yield from (clause(character, Role.CHARACTER) for character in word)

    def _clause(self, word: str, pattern: Pattern) -> Clause:
        others = [self.phrase(text) for text in self._synonyms_of(word)] if self._synonyms else []
        role = Role.STOP_WORD if word in STOP_WORDS and not others else Role.EXPECTED
        return Clause(word, role, (pattern, *(other for other in others if other.terms)))

    def _synonyms_of(self, text: str) -> list[str]:
        every = self._synonyms.of(text)
        others = list(every[: self._synonyms_left])
        self.cut_short |= len(others) < len(every)
        self._synonyms_left -= len(others)
        return others

    def phrase(self, text: str) -> Pattern:
        return phrase_pattern(text, self._speller.stemmers)

    def term(self, word: str) -> Term:
        if word not in self._terms:
            self._terms[word] = term_of(word, self._speller.stemmers)
        return self._terms[word]

    def with_synonym_phrases(self, expressions: list[Expression]) -> list[Expression]:
        """Turn a run of words that has synonyms, like "thread pool" or wi-fi, into one expression with OR."""
        if not self._synonyms:
            return expressions
        plain = [
            first
            if isinstance(first := e.options[0], Text) and e == Expression([Text(first.text, first.start)])
            else None
            for e in expressions
        ]
        joined, at = [], 0
        while at < len(expressions):
            expression, taken = expressions[at], 1
            for count in range(min(LONGEST_SYNONYM, len(expressions) - at), 0, -1):
                run = [text for text in plain[at : at + count] if text]
                words = " ".join(text.text for text in run)
                if len(run) == count and len(self.phrase(words).terms) > 1 and (others := self._synonyms_of(words)):
                    texts = [Text(text, run[0].start) for text in (words, *others) if WORD.search(text)]
                    expression, taken = Expression([*texts]), count
                    break
            joined.append(expression)
            at += taken
        return joined


def _starting_with(term: str, phrase: Pattern) -> Pattern:
    """A flag, and a number in groups, have a term of their own in the place of their first word."""
    return phrase._replace(terms=((0, (term,)), *phrase.terms[1:]))


def with_patterns(clause: Clause, others: list[Pattern]) -> Clause:
    return clause._replace(patterns=tuple(dict.fromkeys([*clause.patterns, *others]))) if others else clause
