"""What the index knows of words: whether it has one, how one goes on, and what a typo was meant to be."""

from collections import Counter

from indexing.engines.snapshot import Snapshot
from search.plan import Term, term_of

_SHORTEST_TYPO, _LONGEST_TYPO = 4, 40
_TWO_EDITS_FROM = 8  # letters
_MOST_CORRECTIONS = 6  # in one query


class Speller:
    """For one query."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.stemmers = snapshot.stemmers
        self._corrections_left = _MOST_CORRECTIONS

    def has(self, term: Term) -> bool:
        return any(map(self._snapshot.has, term))

    def completions(self, prefix: str, limit: int) -> list[str]:
        """Commonest first. Some may be left over from deleted pages."""
        counts: Counter[str] = Counter()
        for vocabulary in self._snapshot.vocabularies:
            for word, count in vocabulary.starting_with(prefix, limit):
                counts[word] += count
        return sorted(counts, key=lambda word: (-counts[word], word))[:limit]

    def correction(self, word: str) -> str | None:
        # Codes and versions differ by a digit on purpose.
        if not _SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO or not word.replace("_", "").isalpha():
            return None
        if not self._corrections_left:
            return None
        self._corrections_left -= 1
        counts: Counter[tuple[int, str]] = Counter()
        for vocabulary in self._snapshot.vocabularies:
            for match, edits, count in vocabulary.near(word, 2 if len(word) >= _TWO_EDITS_FROM else 1):
                counts[edits, match] += count
        ranked = sorted(counts, key=lambda found: (found[0], -counts[found], found[1]))
        return next((match for _, match in ranked if self.has(term_of(match, self.stemmers))), None)
