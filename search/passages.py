"""Where the query's words stand in a few pages: how near each other, and in which passage best."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from indexing.arrays import Array
from indexing.engines.snapshot import Snapshot
from indexing.engines.zones import FLAGS, POSITION_SHIFT, Zone, flag_table
from indexing.text.words import PART
from search.scoring import Found
from search.weights import Weights

# Each passage gets one byte of word bits for each of these.
_PRESENT, _SIDE_BY_SIDE, _IN_ORDER, _IN_HEADING = range(4)
_WORDS_WEIGHED = 8
_WORDS_MARKED = 64
_NEAR = 2  # positions
_NEEDLE_BITS = 8
_BITS = ((np.arange(256)[:, None] >> np.arange(_WORDS_WEIGHED)) & 1).astype(np.float32)
_PLACES = flag_table(lambda zone, kind: 1 | (zone != Zone.BODY and kind != PART) << 8 * _IN_HEADING, np.uint32)


class Best(NamedTuple):
    """Matches are (position, width), counted from the start of the passage."""

    passage: int  # 0 if no word is in the text
    matches: list[tuple[int, int]]
    title_matches: list[tuple[int, int]]


class PassageScan:
    def __init__(self, snapshot: Snapshot, found: list[Found], docs: Array) -> None:
        self._snapshot, self._docs = snapshot, np.sort(docs)
        needed = [entry for entry in found if entry.demand.is_needed and entry.demand.weight]
        self.word_count = len(needed)
        rarest = sorted(range(len(needed)), key=lambda at: -needed[at].demand.weight)[:_WORDS_MARKED]
        weights = np.array([needed[at].demand.weight for at in rarest[:_WORDS_WEIGHED]], np.float32)
        self._worth = _BITS[:, : len(weights)] @ (weights / (weights.sum() or 1))

        needles: dict[tuple[int, int, int], int] = {}  # (bit, place in the query, width), numbered
        lists = []
        for rank, at in enumerate(rarest):
            for pattern, part in zip(needed[at].demand.patterns, needed[at].parts, strict=True):
                needle = (1 << rank) * (rank < _WORDS_WEIGHED), at, pattern.width
                if needle in needles or len(needles) < 1 << _NEEDLE_BITS:
                    number = needles.setdefault(needle, len(needles))
                    lists += [(number, segment, occurrences) for segment, occurrences in part.occurrences]
        self._widths = [width for _, _, width in needles]
        keys = self._gather(lists)
        self._positions, self._needles = (keys >> (POSITION_SHIFT + _NEEDLE_BITS), keys & ((1 << _NEEDLE_BITS) - 1))
        if len(keys):
            self._sum_up(np.array(list(needles)), (keys >> _NEEDLE_BITS) & FLAGS)

    def covers(self, docs: Array) -> bool:
        return set(self._docs.tolist()).issuperset(docs.tolist())

    def nearness(self, docs: Array, weights: Weights) -> Array:
        """What each doc gains by its best passage."""
        gains = np.zeros(len(self._docs), np.float32)
        if len(self._positions) and self.word_count > 1:
            worth = np.array([weights.same_passage, weights.side_by_side, weights.in_order, weights.same_heading])
            np.maximum.at(gains, self._owners, (self._worth.take(self._bits) ** 2 @ worth).astype(np.float32))
        return gains.take(self._docs.searchsorted(docs))

    def best(self, docs: list[int]) -> list[Best]:
        if not len(self._positions):
            return [Best(0, [], []) for _ in docs]
        worth, (present, side_by_side, in_order, in_heading) = self._worth, self._bits.T
        is_title = self._passages == self._snapshot.first_passages.take(self._docs).take(self._owners)
        title_bits = np.zeros(len(self._docs), np.uint8)
        title_bits[self._owners[is_title]] = present[is_title]
        # The title holds for the whole page, so the passage to show is the one with the other words.
        given = title_bits.take(self._owners)
        scores = worth[present | given] + 0.6 * worth[in_heading & ~given] + 0.1 * worth[in_heading]
        scores += 0.3 * (worth[present] + worth[side_by_side] + worth[in_order]) + 0.01
        scores[is_title] = 0
        owners = self._docs.searchsorted(docs)
        starts, ends = (self._owners.searchsorted(owners).tolist(), self._owners.searchsorted(owners, "right").tolist())
        chosen = []
        for start, end in zip(starts, ends, strict=True):
            at = start + int(scores[start:end].argmax()) if start < end else None
            title_matches = self._matches(start) if start < end and is_title[start] else []
            if at is None or is_title[at]:
                chosen.append(Best(0, [], title_matches))
            else:
                # Those of the next passage too, in case the snippet runs on into it.
                runs_on = at + 1 < end and self._passages[at + 1] == self._passages[at] + 1
                chosen.append(Best(int(self._passages[at]), self._matches(at, 1 + runs_on), title_matches))
        return chosen

    def _matches(self, at: int, passages: int = 1) -> list[tuple[int, int]]:
        part = slice(self._firsts[at], self._firsts[at + passages])
        start = int(self._snapshot.passage_starts[self._passages[at]])
        found = zip(self._positions[part].tolist(), self._needles[part].tolist(), strict=True)
        return [(position - start, self._widths[needle]) for position, needle in found]

    def _gather(self, lists: list[tuple[int, int, Array]]) -> Array:
        """occurrence << 8 | needle for all that fall inside the docs, in order of position."""
        snapshot, docs = self._snapshot, self._docs.tolist()
        spans = snapshot.doc_starts.take(self._docs[:, None] + (0, 1))
        bounds: dict[int, Array] = {}
        slices, tags = [], []
        for needle, segment, occurrences in lists:
            base = snapshot.position_bases[segment]
            if segment not in bounds:
                first, end = (bisect_left(docs, doc) for doc in snapshot.doc_bases[segment : segment + 2])
                bounds[segment] = ((spans[first:end].ravel() - base) << POSITION_SHIFT).astype(np.uint32)
            edges = occurrences.searchsorted(bounds[segment]).tolist()
            inside = [occurrences[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
            slices += inside
            tags += [base << (POSITION_SHIFT + _NEEDLE_BITS) | needle] * len(inside)
        if not slices:
            return np.zeros(0, np.int64)
        keys: Array = np.concatenate(slices, dtype=np.int64) << _NEEDLE_BITS
        keys += np.array(tags).repeat([len(part) for part in slices])
        keys.sort()
        return keys

    def _sum_up(self, needles: Array, flags: Array) -> None:
        bits = needles[:, 0].take(self._needles)
        evidence = (bits * _PLACES.take(flags)).astype(np.uint32)
        if self.word_count > 1:
            places, widths = needles[:, 1].take(self._needles), needles[:, 2].take(self._needles[:-1])
            steps, gaps = places[1:] - places[:-1], self._positions[1:] - self._positions[:-1] - widths
            pairs = (bits[1:] | bits[:-1]) * ((steps != 0) & (gaps < _NEAR))
            evidence[1:] |= (pairs << 8 * _SIDE_BY_SIDE | pairs * ((steps == 1) & (gaps <= 0)) << 8 * _IN_ORDER).astype(
                np.uint32
            )
        passages = self._snapshot.passage_starts.searchsorted(self._positions, "right") - 1
        begins = np.ones(len(passages) + 1, bool)
        np.not_equal(passages[1:], passages[:-1], begins[1:-1])
        self._firsts = begins.nonzero()[0]
        self._passages = passages.take(self._firsts[:-1])
        self._bits = np.bitwise_or.reduceat(evidence, self._firsts[:-1]).view(np.uint8).reshape(-1, 4)
        self._owners = self._snapshot.first_passages.take(self._docs).searchsorted(self._passages, "right") - 1
