"""The words of a segment as they are spelled, for completion and typo correction."""

from bisect import bisect_left
from functools import cached_property

import numpy as np

from sitebee.indexing.arrays import Array

_LAST_CHARACTER = "\U0010ffff"


class Vocabulary:
    def __init__(self, lines: str, counts: Array) -> None:
        self._words, self._counts = lines.split("\n") if lines else [], counts

    def starting_with(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        """The commonest such words, with their counts."""
        start, end = prefix_range(self._words, prefix)
        chosen = np.arange(start, end)
        if len(chosen) > limit:
            chosen = start + np.argpartition(self._counts[start:end], -limit)[-limit:]
        return [
            (self._words[at], count) for at, count in zip(chosen.tolist(), self._counts[chosen].tolist(), strict=True)
        ]

    def near(self, word: str, edits: int) -> list[tuple[str, int, int]]:
        """Words within this many edits or swaps, with their distances and counts."""
        from rapidfuzz import distance, process

        order, lengths, letters = self._by_length
        start, end = lengths.searchsorted([len(word) - edits, len(word) + edits + 1])
        # An edit takes away one letter at most and brings one, which rules out nearly every word.
        ours, theirs = _letter_sets([word])[0], letters[start:end]
        close = np.flatnonzero(np.bitwise_count(theirs ^ ours) <= 2 * edits)
        close = close[np.bitwise_count(ours & ~theirs[close]) <= edits]
        candidates = order[start + close].tolist()
        choices = [self._words[at] for at in candidates]
        found = process.extract(word, choices, scorer=distance.OSA.distance, score_cutoff=edits, limit=None)
        return [(match, int(apart), int(self._counts[candidates[at]])) for match, apart, at in found]

    @cached_property
    def _by_length(self) -> tuple[Array, Array, Array]:
        lengths = np.fromiter(map(len, self._words), np.int64, len(self._words))
        order = lengths.argsort(kind="stable")
        return order, lengths[order], _letter_sets(self._words)[order]


def prefix_range(ordered: list[str], prefix: str) -> tuple[int, int]:
    return bisect_left(ordered, prefix), bisect_left(ordered, prefix + _LAST_CHARACTER)


def _letter_sets(words: list[str]) -> Array:
    """One bit for each letter that a word has."""
    codes = np.frombuffer("\n".join(["", *words]).encode("utf-32-le"), np.uint32)
    breaks = codes == ord("\n")
    sets: Array = np.bitwise_or.reduceat(np.where(breaks, 0, np.uint32(1) << (codes & 31)), np.flatnonzero(breaks))
    return sets
