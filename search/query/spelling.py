"""What the index knows of words: whether it has one, how one goes on, and what a typo was meant to be."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, compress, dropwhile, islice
from typing import NamedTuple, Protocol, cast

from sitebee.indexing.engines.query_parts import Pattern, Term, Totals
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text import chinese
from sitebee.indexing.text.folding import MAX_WORD_LENGTH
from sitebee.indexing.text.words import POSITION, WORD, fold, term_of
from sitebee.search.query import homophones, page_counts
from sitebee.search.query.dictionary import Dictionary

_SHORTEST_TYPO, _LONGEST_TYPO = 4, 40
_SHORTEST_PREFIX, _TWO_EDITS_FROM = 3, 8  # letters
_MOST_CORRECTIONS = 6  # in one query, and as many unknown words are split, and tried as prefixes
_MOST_CHARACTERS = 32  # of Chinese, that are checked for slips in one query
_MOST_REMEMBERED = 20_000
_MOST_COMPLETIONS = 1000
_CHINESE_CONTEXT = 32  # characters that decide where the last word begins

IsWord = Callable[[str], bool]


class Words(Protocol):
    """An index's vocabulary. Spellings may repeat, and may be left over from deleted pages."""

    def totals(self) -> Totals: ...

    def has(self, term: Term) -> bool: ...

    def shown(self, terms: Sequence[Term]) -> list[bool]:
        """Whether a page has each in a place that it lets us quote. Only such words are offered."""

    def starting_with(self, prefix: str, limit: int, prefix_count: int) -> Iterable[tuple[str, int]]:
        """Spellings and their counts. An index that samples them shares its work among the query's prefixes."""

    def near(self, word: str, edits: int) -> Iterable[tuple[str, int, int]]:
        """Spellings, their distances and their counts."""


class Ending(NamedTuple):
    start: int  # where in the typed text the word begins
    word: str


class Memory:
    """What queries have found out about words, while the index stays at one commit. Most words come up again."""

    def __init__(self, totals: Totals | None = None) -> None:
        self._totals = totals  # a view has new ones whenever its pages change
        self.known: dict[str, bool] = {}
        self.splits: dict[str, list[Pattern]] = {}
        self.strays: dict[str, str] = {}  # guesses, or empty for words that need none
        self.scripts: tuple[bool, bool] | None = None  # whether pages have Russian, and Chinese

    def renewed(self, words: Words) -> "Memory":
        """Itself, unless it is outdated or full."""
        size = len(self.known) + len(self.splits) + len(self.strays)
        is_good = words.totals() is self._totals and size < _MOST_REMEMBERED
        return self if is_good else Memory(words.totals())


class Speller:
    """For one query."""

    def __init__(
        self,
        words: Words,
        dictionary: Dictionary | None = None,
        is_word: IsWord | None = None,
        memory: Memory | None = None,
    ) -> None:
        """A word that passes `is_word` is taken as it is typed, even if no page has it."""
        self.dictionary, self.is_word = dictionary or Dictionary(), is_word or (lambda _: False)
        self.fields = words.totals().fields
        self.memory = memory or Memory()
        self._pairs: dict[str, bool] = {}
        self._words, self.has, self.stemmers = words, words.has, words.totals().stemmers
        self._corrections_left, self._characters_left = _MOST_CORRECTIONS, _MOST_CHARACTERS
        self._prefixes_left = self._splits_left = _MOST_CORRECTIONS
        self._index = cast("Snapshot | page_counts.Cluster", words)

    def renewed(self) -> "Speller":
        """For another reading of the query, with a new share of work."""
        return Speller(self._words, self.dictionary, self.is_word, self.memory)

    def has_word(self, word: str) -> bool:
        """In any of its forms."""
        if (known := self.memory.known.get(word := word[:MAX_WORD_LENGTH])) is None:
            self.memory.known[word] = known = self.has(term_of(word, self.stemmers))
        return known

    def are_on_pages(self, patterns: Sequence[Pattern]) -> list[bool]:
        return page_counts.are_on_pages(self._index, patterns) if patterns else []

    def page_counts(self, patterns: Sequence[Pattern]) -> list[int]:
        return page_counts.page_counts(self._index, patterns)

    def may_split(self) -> bool:
        """Counts one more unknown word against the query's share."""
        self._splits_left -= 1
        return self._splits_left >= 0

    def starting_with(self, prefix: str, limit: int, prefix_count: int = 1) -> list[str]:
        """Commonest first."""
        counts: Counter[str] = Counter()
        for word, count in self._words.starting_with(prefix, limit, prefix_count):
            counts[word] += count
        return sorted(counts, key=lambda word: (-counts[word], word))[:limit]

    def endings(self, text: str, limit: int) -> list[Ending]:
        """What the text's last word may be the start of: the owner's words, and then the commonest. See `offered`."""
        last = [None, *WORD.finditer(text)][-1]
        if last is None or last.end() < len(text):
            return []
        limit = min(limit, _MOST_COMPLETIONS)
        prefix = fold(last[1]) if last[1] else chinese.cut(chinese.simplified(last[2][-_CHINESE_CONTEXT:]))[-1]
        # A half-width kana may be two characters.
        start = last.start() if last[1] else [*POSITION.finditer(text, last.start())][-len(prefix)].start()
        own = self.dictionary.endings(chinese.simplified(last[2]))[:limit] if last[2] else []
        found = [Ending(len(text) - typed, word) for typed, word in own]
        found += (Ending(start, word) for word in self.starting_with(prefix, limit))
        return list({text[: ending.start] + ending.word: ending for ending in found}.values())

    def offered(self, text: str, endings: Sequence[Ending], limit: int) -> list[str]:
        """The text with each of the first endings that may be shown. A cluster is asked about several at once."""
        runs = (compress(run, self._shown([ending.word for ending in run])) for run in chunks(endings, max(limit, 1)))
        return [text[:start] + word for start, word in islice(chain.from_iterable(runs), limit)]

    def may_offer(self, word: str) -> bool:
        """Whether a page has it in a place that may be shown."""
        return self._shown([word])[0]

    def _shown(self, words: list[str]) -> list[bool]:
        terms = list(map(self._terms, words))
        answers = iter(self._words.shown([term for own in terms for term in own]))
        return [all(list(islice(answers, len(own)))) for own in terms]

    def _terms(self, word: str) -> list[Term]:
        if (found := WORD.match(word)) and found[2]:
            return [(word[at : at + 2],) for at in range(len(word) - 1)]
        return [term_of(word, self.stemmers)]

    def is_written(self, word: str) -> bool:
        """The vocabulary also holds words of pages that are gone or private."""
        return all(map(self.has, self._terms(word)))

    def continuations(self, word: str, limit: int) -> list[str]:
        """The words that an unknown one begins, commonest first."""
        # Codes and versions differ by a digit on purpose.
        if len(word) < _SHORTEST_PREFIX or word[-1].isdigit() or not self._prefixes_left or self.is_word(word):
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
            if is_open and (word := homophones.meant(run, start, end, self._has_pair)) and self.may_offer(word):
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
        if not self._corrections_left or self.is_word(word):
            return None
        self._corrections_left -= 1
        return next(filter(self.may_offer, self.near(word, 2 if len(word) >= _TWO_EDITS_FROM else 1)), None)

    def near(self, word: str, edits: int) -> list[str]:
        """The nearest first, and then the commonest. See `may_offer`."""
        counts: Counter[tuple[int, str]] = Counter()
        for match, apart, count in self._words.near(word, edits):
            counts[apart, match] += count
        return [match for _, match in sorted(counts, key=lambda found: (found[0], -counts[found], found[1]))]
