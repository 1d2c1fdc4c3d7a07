"""Near-copies, found by comparing samples of their three-word runs."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from zlib import crc32

import numpy as np

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.template import blank_out
from sitebee.indexing.runtime.arrays import run_bounds

_SKETCH_SIZE = 128
_PROBES = 4
_CANDIDATES_PER_PROBE = 8
_FEWEST_WORDS = 30
_LEAST_SIMILARITY = 0.85  # Jaccard

Sketch = Sequence[int]


def sketch(content: Content, template: frozenset[str]) -> Sketch:
    """The smallest hashes of the word triples in a page's own text. Empty if it is too short to judge."""
    lines = content.text.split("\n")
    blank_out(lines, template)
    text = " ".join(lines)
    words = text.encode().split()
    if len(text) > 20 * len(words):  # written without spaces
        hashes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    else:
        hashes = np.fromiter(map(crc32, words), np.uint64, len(words))
    if len(hashes) < _FEWEST_WORDS:
        return []
    triples = np.zeros(len(hashes) - 2, np.uint64)
    for part in (hashes[:-2], hashes[1:-1], hashes[2:]):
        triples = (triples ^ (triples >> np.uint64(29)) ^ part) * np.uint64(0x9E3779B97F4A7C15)
    triples.sort()
    return array("Q", triples[run_bounds(triples)[:-1][:_SKETCH_SIZE]].tobytes())


def originals(sketches: Iterable[tuple[int, Sketch]]) -> dict[int, int]:
    """Map each page to an earlier one that it nearly repeats."""
    original_of: dict[int, int] = {}
    by_hash: defaultdict[int, list[tuple[int, Sketch]]] = defaultdict(list)
    for page, hashes in sketches:
        candidates = dict(
            candidate for probe in hashes[:_PROBES] for candidate in by_hash[probe][:_CANDIDATES_PER_PROBE]
        )
        ours = set(hashes)
        original = next((other for other, theirs in candidates.items() if are_near_copies(ours, theirs)), None)
        if original is None:
            for probe in hashes[:_PROBES]:
                by_hash[probe].append((page, hashes))
        else:
            original_of[page] = original
    return original_of


def are_near_copies(ours: set[int], theirs: Sketch) -> bool:
    shared = ours.intersection(theirs)
    if len(shared) < _LEAST_SIMILARITY * len(ours):
        return False
    sample = sorted(ours.union(theirs))[:_SKETCH_SIZE]
    return len(shared.intersection(sample)) >= _LEAST_SIMILARITY * len(sample)
