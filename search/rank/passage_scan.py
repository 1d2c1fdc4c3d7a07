"""Where the query's words stand in a few pages: how near each other, and in which passage best."""

from collections.abc import Mapping
from itertools import accumulate

import msgspec
import numpy as np

from sitebee.indexing.arrays import Array, run_bounds
from sitebee.indexing.engines.query_parts import Pattern
from sitebee.indexing.segment.posting_marks import FLAGS, POSITION_SHIFT, TextField, flag_table
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.text.words import PART
from sitebee.search.query import budget
from sitebee.search.rank.matches import ClausePostings
from sitebee.search.rank.retrieve.phrases import doc_bounds
from sitebee.search.rank.weights import Weights

# Each passage gets one byte of word bits for each of these.
_PRESENT, _SIDE_BY_SIDE, _IN_ORDER, _IN_HEADING = range(4)
_WORDS_WEIGHED = 8
_WORDS_MARKED = 64
_NEAR = 2  # positions
# Patterns are numbered, and those of one clause and width share a number. A key is an occurrence, then that number.
_PATTERN_BITS = 8
_PATTERN_MASK, _KEY_SHIFT = (1 << _PATTERN_BITS) - 1, POSITION_SHIFT + _PATTERN_BITS
_PLACES = flag_table(
    lambda text_field, kind: 1 | (text_field != TextField.BODY and kind != PART) << 8 * _IN_HEADING, np.int64
)
# What a word adds to a passage's claim to be shown, for each of its four bits.
_APPEAL = np.array([0.3, 0.3, 0.3, 0.1])
_ABOVE_ANY_SCORE = 8
_SECTIONS = 8  # more than a hit shows, since some have no title or share a link
_SECTION_SHARE = 0.6  # by weight, of the words that the page's best section has


class BestPassage(msgspec.Struct, gc=False):
    """Matches are (position, width), counted from the start of the passage."""

    passage: int = 0  # 0 if no word is in the text
    matches: list[tuple[int, int]] = []
    title_matches: list[tuple[int, int]] = []
    sections: list[int] = []  # those of the page that match, best first


class PassageScan:
    """Its rows are those passages of the docs that hold any of the words."""

    def __init__(self, snapshot: Snapshot, by_clause: list[ClausePostings], docs: list[int]) -> None:
        self._snapshot, docs = snapshot, sorted(docs)
        scanned = [entry for entry in by_clause if entry.clause.makes_match and entry.clause.weight]
        self._has_pairs = len(scanned) > 1
        rarest = sorted([(-entry.clause.weight, at) for at, entry in enumerate(scanned)])[:_WORDS_MARKED]
        worths, total = [0.0], sum([weight for weight, _ in rarest[:_WORDS_WEIGHED]])
        for weight, _ in rarest[:_WORDS_WEIGHED]:
            worths += [worth + weight / total for worth in worths]
        self._worth = np.array(worths)  # of each byte of word bits

        patterns: dict[tuple[int, int, int], int] = {}  # (bit, place in the query, width), numbered
        lists = []
        seen: set[Pattern] = set()
        counts, share = [len(scanned[at].by_pattern) for _, at in rarest], None
        if sum(counts) * len(docs) > budget.SCAN_LOOKUPS:
            share = _fair_share(np.array(counts), budget.SCAN_LOOKUPS // len(docs))
        for rank, (_, at) in enumerate(rarest):
            for pattern, postings in zip(scanned[at].clause.patterns[:share], scanned[at].by_pattern, strict=False):
                if rank >= _WORDS_WEIGHED and pattern in seen:
                    continue
                seen.add(pattern)
                traits = (1 << rank) * (rank < _WORDS_WEIGHED), at, pattern.width
                if traits in patterns or len(patterns) <= _PATTERN_MASK:
                    number = patterns.setdefault(traits, len(patterns))
                    lists += [(number, segment, occurrences) for segment, occurrences in postings.occurrences]
        self._patterns = list(patterns)
        self._numbers = {doc: number for number, doc in enumerate(docs)}
        self._keys = self._gather(docs, lists)
        if len(self._keys):
            self._sum_up(docs)

    def covers(self, docs: list[int]) -> bool:
        return self._numbers.keys() >= set(docs)

    def nearness(self, docs: list[int], weights: Weights) -> list[float]:
        """What each doc gains by its best passage."""
        if not (len(self._keys) and self._has_pairs):
            return [0] * len(docs)
        worth = np.array([weights.same_passage, weights.side_by_side, weights.in_order, weights.same_heading])
        # The row after the last lets a doc that has none be looked up too.
        gains = np.zeros(len(self._worths) + 1)
        (self._worths * self._worths).dot(worth, gains[:-1])
        bounds, best = self._doc_rows.tolist(), np.maximum.reduceat(gains, self._doc_rows).tolist()
        return [best[at] if bounds[at] < bounds[at + 1] else 0 for at in map(self._numbers.__getitem__, docs)]

    def best(self, docs: list[int], settled: Mapping[int, int]) -> list[BestPassage]:
        """`settled` has the docs whose passage is already known."""
        if not len(self._keys):
            return [BestPassage()] * len(docs)
        present, in_heading = self._bits[:, _PRESENT], self._bits[:, _IN_HEADING]
        first_rows, sizes = self._doc_rows[:-1], self._doc_rows[1:] - self._doc_rows[:-1]
        in_title = self._passages.take(first_rows, mode="clip") == self._doc_passages[:-1]
        # The title holds for the whole page, so the passage to show is the one with the other words.
        given = (present.take(first_rows, mode="clip") * in_title).repeat(sizes)
        scores = self._worths.dot(_APPEAL) + self._worth[present | given] + 0.6 * self._worth[in_heading & ~given]

        bounds, has_title, passages = self._doc_rows.tolist(), in_title.tolist(), self._passages.data
        shifts = self._snapshot.first_passages[list(self._numbers)] - self._doc_passages[:-1]
        numbers = self._passages + shifts.repeat(sizes)
        sections, section_bounds = self._best_sections(numbers, scores, sizes)
        chosen = []
        for doc in docs:
            number = self._numbers[doc]
            row, end, best = bounds[number], bounds[number + 1], BestPassage()
            if has_title[number]:
                best.title_matches = self._matches(row, row + 1)
                row += 1
            if doc in settled:
                best.passage = settled[doc]
                row += int(numbers[row:end].searchsorted(best.passage))
            elif row < end:
                row += int(scores[row:end].argmax())
                best.passage = numbers.item(row)
            if row < end and numbers.item(row) == best.passage:
                # Those of the next passage too, in case the snippet runs on into it.
                best.matches = self._matches(row, row + 1 + (row + 1 < end and passages[row + 1] == passages[row] + 1))
            if best.passage:
                start = section_bounds[number]
                best.sections = sections[start : min(start + _SECTIONS, section_bounds[number + 1])].tolist()
            chosen.append(best)
        return chosen

    def _best_sections(self, passages: Array, scores: Array, sizes: Array) -> tuple[Array, list[int]]:
        """The matching sections in order of doc and score, and where those of each doc begin."""
        snapshot = self._snapshot
        sections = snapshot.sections.of_passage[passages]
        is_shown = snapshot.column("passage_is_hidden")[passages] == 0
        firsts = run_bounds(sections)[:-1]
        docs = np.arange(len(sizes)).repeat(sizes)[firsts]
        present = self._bits[:, _PRESENT] * is_shown
        # A title's row is its doc's first, and is no section.
        present[self._passages == self._doc_passages[:-1].repeat(sizes)] = 0
        worths = self._worth[np.bitwise_or.reduceat(present, firsts)]
        most = np.zeros(len(sizes))
        np.maximum.at(most, docs, worths)
        kept = (worths > _SECTION_SHARE * most[docs]).nonzero()[0]
        docs, keys = docs[kept], (np.maximum.reduceat(scores * is_shown, firsts) + worths)[kept]
        order = (docs * _ABOVE_ANY_SCORE - keys).argsort(kind="stable")
        return sections[firsts[kept[order]]], docs.searchsorted(np.arange(len(sizes) + 1)).tolist()

    def _matches(self, row: int, end: int) -> list[tuple[int, int]]:
        start, patterns = self._passage_starts.item(self._passages.item(row)), self._patterns
        keys = self._keys[self._row_keys.item(row) : self._row_keys.item(end)].tolist()
        return [((key >> _KEY_SHIFT) - start, patterns[key & _PATTERN_MASK][2]) for key in keys]

    def _gather(self, docs: list[int], lists: list[tuple[int, int, Array]]) -> Array:
        """The keys of all that fall inside the docs, in order of position."""
        snapshot = self._snapshot
        bounds = {segment: doc_bounds(snapshot, segment, docs) for segment in {segment for _, segment, _ in lists}}
        stretches = [occurrences.searchsorted(bounds[segment]) for _, segment, occurrences in lists]
        if sum([len(occurrences) for _, _, occurrences in lists]) > budget.SCAN_OCCURRENCES:
            stretches = _shortened(stretches)
        pieces, tags = [], []
        for (number, segment, occurrences), stretch in zip(lists, stretches, strict=True):
            edges = stretch.tolist()
            pieces.append(b"".join(map(occurrences.data.__getitem__, map(slice, edges[::2], edges[1::2]))))
            tags.append(snapshot.position_bases[segment] << _KEY_SHIFT | number)
        keys: Array = np.frombuffer(b"".join(pieces), np.uint32).astype(np.int64)
        keys <<= _PATTERN_BITS
        keys += np.array(tags, np.int64).repeat([len(piece) // 4 for piece in pieces])
        keys.sort()
        return keys

    def _sum_up(self, docs: list[int]) -> None:
        positions = self._keys >> _KEY_SHIFT
        bits, places, widths = np.array(self._patterns).T.take(self._keys & _PATTERN_MASK, axis=1)
        evidence = bits * _PLACES[(self._keys >> _PATTERN_BITS) & FLAGS]
        if self._has_pairs:
            steps, gaps = places[1:] - places[:-1], positions[1:] - (positions + widths)[:-1]
            together = ((steps != 0) & (gaps < _NEAR)) * (1 << 8 * _SIDE_BY_SIDE)
            together[(steps == 1) & (gaps < 1)] = 1 << 8 * _SIDE_BY_SIDE | 1 << 8 * _IN_ORDER
            evidence[1:] |= (bits[1:] | bits[:-1]) * together

        # Passages are numbered within these docs: searching all of a site's would miss the CPU's cache at each step.
        firsts, starts = self._snapshot.first_passages.data, self._snapshot.passage_starts.data
        own = [starts[firsts[doc] : firsts[doc + 1]] for doc in docs]
        self._passage_starts = np.frombuffer(b"".join(own), np.int64)
        self._doc_passages = np.array([0, *accumulate(map(len, own))])
        passages = self._passage_starts[1:].searchsorted(positions, "right")
        self._row_keys = run_bounds(passages)
        self._passages = passages[self._row_keys[:-1]]
        self._doc_rows = self._passages.searchsorted(self._doc_passages)
        evidence = np.bitwise_or.reduceat(evidence, self._row_keys[:-1])
        self._bits = evidence.view(np.uint8).reshape(-1, 8)[:, :4].astype(np.intp)
        self._worths = self._worth[self._bits]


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
