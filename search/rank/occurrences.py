"""The occurrences of a query's words in a few pages, as one sorted array, within the budget."""

from itertools import accumulate

import numpy as np

from sitebee.indexing.engines.query_parts import Pattern
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.search.query import budget
from sitebee.search.rank.matches import ClausePostings
from sitebee.search.rank.retrieve.phrases import doc_bounds

WORDS_WEIGHED, _WORDS_MARKED = 8, 64  # the rarest. The others are only highlighted
# Patterns are numbered, and those of one clause and width share a number. A key is an occurrence, then that number.
PATTERN_BITS = 8
PATTERN_MASK, KEY_SHIFT = (1 << PATTERN_BITS) - 1, POSITION_SHIFT + PATTERN_BITS


class Occurrences:
    def __init__(self, snapshot: Snapshot, words: list[ClausePostings], docs: list[int]) -> None:
        """`docs` are ascending."""
        rarest = sorted([(-entry.clause.weight, at) for at, entry in enumerate(words)])[:_WORDS_MARKED]
        self.weights = [-weight for weight, _ in rarest[:WORDS_WEIGHED]]  # by rank
        patterns: dict[tuple[int, int, int], int] = {}
        lists = []
        seen: set[Pattern] = set()
        counts, share = [len(words[at].by_pattern) for _, at in rarest], None
        if sum(counts) * len(docs) > budget.SCAN_LOOKUPS:
            share = _fair_share(np.array(counts), budget.SCAN_LOOKUPS // len(docs))
        for rank, (_, at) in enumerate(rarest):
            for pattern, postings in zip(words[at].clause.patterns[:share], words[at].by_pattern, strict=False):
                if rank >= WORDS_WEIGHED and pattern in seen:
                    continue
                seen.add(pattern)
                traits = min(rank, WORDS_WEIGHED), at, pattern.width
                if traits in patterns or len(patterns) <= PATTERN_MASK:
                    number = patterns.setdefault(traits, len(patterns))
                    lists += [(number, segment, occurrences) for segment, occurrences in postings.occurrences]
        self.patterns = list(patterns)  # by number: its word's rank and place in the query, and its width
        self.keys = _gather(snapshot, docs, lists)


def _gather(snapshot: Snapshot, docs: list[int], lists: list[tuple[int, int, Array]]) -> Array:
    """The keys of all that fall inside the docs, in order of position."""
    bounds = {segment: doc_bounds(snapshot, segment, docs) for segment in {segment for _, segment, _ in lists}}
    stretches = [occurrences.searchsorted(bounds[segment]) for _, segment, occurrences in lists]
    if sum([len(occurrences) for _, _, occurrences in lists]) > budget.SCAN_OCCURRENCES:
        stretches = _shortened(stretches)
    pieces, tags = [], []
    for (number, segment, occurrences), stretch in zip(lists, stretches, strict=True):
        edges = stretch.tolist()
        pieces.append(b"".join(map(occurrences.data.__getitem__, map(slice, edges[::2], edges[1::2]))))
        tags.append(snapshot.position_bases[segment] << KEY_SHIFT | number)
    keys: Array = np.frombuffer(b"".join(pieces), np.uint32).astype(np.int64)
    keys <<= PATTERN_BITS
    keys += np.array(tags, np.int64).repeat([len(piece) // 4 for piece in pieces])
    keys.sort()
    return keys


def _shortened(stretches: list[Array]) -> list[Array]:
    """Starts and ends in turn, within the budget. A page keeps its first occurrences of each pattern."""
    edges = np.concatenate(stretches)
    sizes = edges[1::2] - edges[::2]
    if sizes.sum() <= budget.SCAN_OCCURRENCES:
        return stretches
    edges[1::2] = edges[::2] + np.minimum(sizes, _fair_share(sizes, budget.SCAN_OCCURRENCES))
    return np.split(edges, list(accumulate(map(len, stretches[:-1]))))


def _fair_share(sizes: Array, total: int) -> int:
    """The most that each may have, when they add up to over the total. Small sizes are met in full."""
    ordered = np.sort(sizes)
    shares = (total - ordered.cumsum() + ordered) // np.arange(len(ordered), 0, -1)
    return max(int(shares[(shares < ordered).argmax()]), 1)
