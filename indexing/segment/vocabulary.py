"""An index's words as they are spelled, for completion and typo correction. Deleted pages count for nothing."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from sitebee.indexing.runtime.arrays import Array

_LAST_CHARACTER = "\U0010ffff"
_MOST_CANDIDATES = 1000  # from one segment, for one prefix


class Spellings:
    """Those of one segment, in order."""

    def __init__(self, lines: str, counts: Array) -> None:
        self.words, self._counts = lines.split("\n") if lines else [], counts

    def counts_without(self, deleted: Mapping[str, int]) -> Array:
        counts = self._counts.astype(np.int64)
        for word, count in deleted.items():
            if (at := self.find(word)) is not None:
                counts[at] -= count
        return counts.clip(0)

    def find(self, word: str) -> int | None:
        at = bisect_left(self.words, word)
        return at if at < len(self.words) and self.words[at] == word else None

    def near(self, word: str, edits: int) -> list[tuple[int, int]]:
        """The places of the words within this many edits or swaps, with their distances."""
        from rapidfuzz import distance, process

        order, lengths, letters = self._by_length
        start, end = lengths.searchsorted([len(word) - edits, len(word) + edits + 1])
        # An edit takes away one letter at most and brings one, which rules out nearly every word.
        ours, theirs = _letter_sets([word])[0], letters[start:end]
        close = np.flatnonzero(np.bitwise_count(theirs ^ ours) <= 2 * edits)
        close = close[np.bitwise_count(ours & ~theirs[close]) <= edits]
        candidates = order[start + close].tolist()
        choices = [self.words[at] for at in candidates]
        found = process.extract(word, choices, scorer=distance.OSA.distance, score_cutoff=edits, limit=None)
        return [(candidates[at], int(apart)) for _, apart, at in found]

    @cached_property
    def _by_length(self) -> tuple[Array, Array, Array]:
        lengths = np.fromiter(map(len, self.words), np.int64, len(self.words))
        order = lengths.argsort(kind="stable")
        return order, lengths[order], _letter_sets(self.words)[order]


class Vocabulary:
    def __init__(self, segments: Iterable[tuple[Spellings, Mapping[str, int]]]) -> None:
        """Each comes with the words of its deleted pages, and their counts."""
        self._parts = [(spellings, spellings.counts_without(deleted)) for spellings, deleted in segments]

    def starting_with(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The commonest such words, and perhaps more, with their counts."""
        ranges = [
            (spellings.words, start, counts[start:end])
            for spellings, counts in self._parts
            for start, end in [prefix_range(spellings.words, prefix)]
        ]
        least = max([_least_of_commonest(counts, limit) for *_, counts in ranges], default=0)
        sizes, words = [int(counts.sum()) for *_, counts in ranges], set[str]()
        # A word that occurs `least` times in all has, in some segment, at least that segment's share of them.
        for (own, start, counts), size in zip(ranges, sizes, strict=True):
            chosen = np.flatnonzero(counts >= max(least * size / (sum(sizes) or 1), 1))
            if len(chosen) > _MOST_CANDIDATES:
                chosen = chosen[(-counts[chosen]).argsort(kind="stable")[: max(limit, _MOST_CANDIDATES)]]
            words.update(map(own.__getitem__, (start + chosen).tolist()))
        return [(word, self._count(word)) for word in words]

    def near(self, word: str, edits: int) -> list[tuple[str, int, int]]:
        """Words within this many edits or swaps, with their distances and counts."""
        return [
            (spellings.words[at], apart, count)
            for spellings, counts in self._parts
            for at, apart in spellings.near(word, edits)
            if (count := counts.item(at))
        ]

    def _count(self, word: str) -> int:
        return sum([counts.item(at) for own, counts in self._parts if (at := own.find(word)) is not None])


def _least_of_commonest(counts: Array, limit: int) -> int:
    return int(np.partition(counts, -limit)[-limit]) if 0 < limit <= len(counts) else 0


def prefix_range(ordered: list[str], prefix: str) -> tuple[int, int]:
    return bisect_left(ordered, prefix), bisect_left(ordered, prefix + _LAST_CHARACTER)


def _letter_sets(words: list[str]) -> Array:
    """One bit for each letter that a word has."""
    codes = np.frombuffer("\n".join(["", *words]).encode("utf-32-le"), np.uint32)
    breaks = codes == ord("\n")
    sets: Array = np.bitwise_or.reduceat(np.where(breaks, 0, np.uint32(1) << (codes & 31)), np.flatnonzero(breaks))
    return sets
