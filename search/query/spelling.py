"""What the index knows of words: whether it has one, how one goes on, and what a typo was meant to be."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import dropwhile
from typing import NamedTuple, Protocol

from sitebee.indexing.engines.query_parts import Term, Totals
from sitebee.indexing.text import chinese
from sitebee.indexing.text.words import WORD, fold, term_of
from sitebee.search.query import homophones
from sitebee.search.query.dictionary import Dictionary

_SHORTEST_TYPO, _LONGEST_TYPO = 4, 40
_SHORTEST_PREFIX, _TWO_EDITS_FROM = 3, 8  # letters
_MOST_CORRECTIONS = 6  # in one query, and as many unknown words are tried as prefixes
_MOST_CHARACTERS = 32  # of Chinese, that are checked for slips in one query
_MOST_COMPLETIONS = 1000
_CHINESE_CONTEXT = 32  # characters that decide where the last word begins

IsWord = Callable[[str], bool]


class Words(Protocol):
    """An index's vocabulary. Spellings may repeat, and may be left over from deleted pages."""

    def totals(self) -> Totals: ...

    def has(self, term: Term) -> bool: ...

    def starting_with(self, prefix: str, limit: int, prefix_count: int) -> Iterable[tuple[str, int]]:
        """Spellings and their counts. An index that samples them shares its work among the query's prefixes."""

    def near(self, word: str, edits: int) -> Iterable[tuple[str, int, int]]:
        """Spellings, their distances and their counts."""


class Ending(NamedTuple):
    start: int  # where in the typed text the word begins
    word: str


class Speller:
    """For one query."""

    def __init__(self, words: Words, dictionary: Dictionary | None = None, is_word: IsWord | None = None) -> None:
        """A word that passes `is_word` is taken as it is typed, even if no page has it."""
        self.dictionary, self._is_word = dictionary or Dictionary(), is_word or (lambda _: False)
        self._pairs: dict[str, bool] = {}
        self._words, self.has, self.stemmers = words, words.has, words.totals().stemmers
        self._corrections_left, self._characters_left = _MOST_CORRECTIONS, _MOST_CHARACTERS
        self._prefixes_left = _MOST_CORRECTIONS

    def starting_with(self, prefix: str, limit: int, prefix_count: int = 1) -> list[str]:
        """Commonest first."""
        counts: Counter[str] = Counter()
        for word, count in self._words.starting_with(prefix, limit, prefix_count):
            counts[word] += count
        return sorted(counts, key=lambda word: (-counts[word], word))[:limit]

    def endings(self, text: str, limit: int) -> list[Ending]:
        """What the text's last word may be the start of: the owner's words, and then the commonest. Check each."""
        last = [None, *WORD.finditer(text)][-1]
        if last is None or last.end() < len(text):
            return []
        limit = min(limit, _MOST_COMPLETIONS)
        prefix = fold(last[1]) if last[1] else chinese.cut(chinese.simplified(last[2][-_CHINESE_CONTEXT:]))[-1]
        start = last.start() if last[1] else len(text) - len(prefix)
        own = self.dictionary.endings(chinese.simplified(last[2]))[:limit] if last[2] else []
        found = [Ending(len(text) - typed, word) for typed, word in own]
        found += (Ending(start, word) for word in self.starting_with(prefix, limit))
        return list({text[: ending.start] + ending.word: ending for ending in found}.values())

    def is_written(self, word: str) -> bool:
        """The vocabulary also holds words of pages that are gone or private."""
        if (found := WORD.match(word)) and found[2]:
            return homophones.is_written(word, self._has_pair)
        return self.has(term_of(word, self.stemmers))

    def continuations(self, word: str, limit: int) -> list[str]:
        """The words that an unknown one begins, commonest first."""
        # Codes and versions differ by a digit on purpose.
        if len(word) < _SHORTEST_PREFIX or word[-1].isdigit() or not self._prefixes_left or self._is_word(word):
            return []
        self._prefixes_left -= 1
        return list(dropwhile(lambda found: not self.is_written(found), self.starting_with(word, limit)))

    def chinese_correction(self, run: str) -> str:
        """The run, of the same length, with its slips put right."""
        if not (self._corrections_left and 1 < len(run) <= self._characters_left and chinese.is_han(run)):
            return run
        self._characters_left -= len(run)
        words = self.dictionary.cut(run)
        settled = [word in self.dictionary for word in words for _ in word]
        for start, end in homophones.slips(run, words, self._has_pair):
            is_open = self._corrections_left and not any(settled[start:end])
            if is_open and (word := homophones.meant(run, start, end, self._has_pair)):
                self._corrections_left -= 1
                run = run[:start] + word + run[end:]
                settled[start:end] = [True] * len(word)
        return run

    def _has_pair(self, pair: str) -> bool:
        if pair not in self._pairs:
            self._pairs[pair] = self.has((pair,))
        return self._pairs[pair]

    def correction(self, word: str) -> str | None:
        # Codes and versions differ by a digit on purpose.
        if not _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO or not word.replace("_", "").isalpha():
            return None
        if not self._corrections_left or self._is_word(word):
            return None
        self._corrections_left -= 1
        counts: Counter[tuple[int, str]] = Counter()
        for match, edits, count in self._words.near(word, 2 if len(word) >= _TWO_EDITS_FROM else 1):
            counts[edits, match] += count
        ranked = sorted(counts, key=lambda found: (found[0], -counts[found], found[1]))
        return next((match for _, match in ranked if self.has(term_of(match, self.stemmers))), None)
