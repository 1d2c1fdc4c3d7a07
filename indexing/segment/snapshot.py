"""Segments seen as one index at one commit. Docs and positions are numbered across all of them."""

import math
import time
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import msgspec
import numpy as np

from sitebee.indexing.page.content import unpack
from sitebee.indexing.page.masks import labelled_mask
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.field_table import FieldTable
from sitebee.indexing.segment.posting_marks import POSITION_SHIFT, is_shown_label
from sitebee.indexing.segment.sections import SectionSpans, SectionTable
from sitebee.indexing.segment.segment import OWNERS_PATH, Segment
from sitebee.indexing.segment.vocabulary import Vocabulary, prefix_range
from sitebee.indexing.text.words import latin_stemmer

_NONE = np.zeros(0, np.intp)
_NO_OCCURRENCES = np.zeros(0, np.uint32)
_NO_BYTES = np.zeros(0, np.uint8)
Term = tuple[str, ...]  # one word's stems under each of the index's stemmers


class Totals(NamedTuple):
    """Of the whole index."""

    page_count: int
    mean_length: float
    stemmers: list[str]
    fields: Sequence[str] = ()  # those with several values that some page has


class Postings(msgspec.Struct, gc=False):
    docs: Array = _NONE  # ascending
    counts: Array = _NO_BYTES
    marks: Array = _NO_BYTES
    occurrences: Sequence[tuple[int, Array]] = ()  # segment number, and ascending occurrences in that segment

    @staticmethod
    def end_to_end(lists: Sequence["Postings"]) -> "Postings":
        """Its docs are no longer in order."""
        return Postings(
            np.concatenate([postings.docs for postings in lists]),
            np.concatenate([postings.counts for postings in lists]),
            np.concatenate([postings.marks for postings in lists]),
        )

    def take(self, at: Array) -> "Postings":
        return Postings(self.docs[at], self.counts[at], self.marks[at], self.occurrences)

    def where(self, chosen: Array) -> "Postings":
        return self.take(chosen.nonzero()[0])


class Snapshot:
    def __init__(
        self, segments: Sequence[Segment], deleted: Sequence[Array], deleted_words: Sequence[bytes] = ()
    ) -> None:
        self.segments, self._deleted_words = segments, deleted_words or [b""] * len(segments)
        self._is_for_visitors = False
        self._columns: dict[str, Array] = {}
        self._labelled: dict[str, tuple[list[str], Array]] = {}
        self.doc_bases = self._bases("length")
        self.size = self.doc_bases[-1]
        self.listed = np.ones(self.size, bool)  # neither deleted nor expired
        for base, docs in zip(self.doc_bases, deleted, strict=False):
            self.listed[base + docs.astype(np.intp)] = False
        expiries = self.column("expiry")
        self.listed &= (expiries == 0) | (expiries > np.float64(time.time()))
        self.is_whole = bool(self.listed.all())
        self.live = self.listed & (self.column("is_textless") == 0)  # the docs that have a text
        coming = expiries[self.listed & (expiries > 0)]
        self.valid_until = float(coming.min()) if len(coming) else math.inf  # when the next of its pages expires
        self.page_count = int(np.count_nonzero(self.live))
        self.fields = FieldTable([segment.field_labels for segment in segments], self.listed)
        languages, numbers = self.labelled("language")
        mean_length = float(self.column("text_length").sum(where=self.live)) / max(self.page_count, 1)
        stemmers = sorted({latin_stemmer(languages[at]) for at in np.bincount(numbers[self.live]).nonzero()[0]})
        self._totals = Totals(self.page_count, max(mean_length, 1), stemmers, self.fields.names)

    @cached_property
    def for_visitors(self) -> "Snapshot":
        """The same pages under their masked URLs."""
        view = copy(self)
        view._is_for_visitors = True
        return view

    def column(self, name: str) -> Array:
        if name not in self._columns:
            self._columns[name] = np.concatenate([_NO_BYTES, *(s.forward.column(name) for s in self.segments)])
        return self._columns[name]

    def labelled(self, name: str) -> tuple[list[str], Array]:
        """The distinct sites, languages or types, and which of them each doc has."""
        if name not in self._labelled:
            numbers: dict[str, int] = {}
            parts = [_NO_BYTES.astype(np.int32)]
            for segment in self.segments:
                own = [numbers.setdefault(label, len(numbers)) for label in segment.forward.labels[name]]
                parts.append(np.array(own, np.int32)[segment.forward.column(name)])
            self._labelled[name] = list(numbers), np.concatenate(parts)
        return self._labelled[name]

    def postings(self, term: str) -> Postings:
        key = term.encode()
        gaps, counts, marks, occurrences, leaps = [], [], [], [], []
        size = last_doc = 0
        for number, segment in enumerate(self.segments):
            if entry := segment.lookup(key):
                gaps.append(entry.gaps)
                counts.append(entry.counts)
                marks.append(entry.marks)
                occurrences.append((number, segment.forward.occurrences[entry.first_occurrence : entry.end_occurrence]))
                # Each segment counts its docs from zero.
                base = self.doc_bases[number]
                leaps.append((size, base + entry.gaps[0] - last_doc))
                size, last_doc = size + len(entry.gaps), base + entry.last_doc
        if not size:
            return Postings()
        docs = np.concatenate(gaps, dtype=np.intp)
        for at, leap in leaps:
            docs[at] = leap
        both = np.frombuffer(b"".join(counts + marks), np.uint8)
        found = Postings(np.add.accumulate(docs, out=docs), both[:size], both[size:], occurrences)
        return found if self.is_whole else found.where(self.live[docs])

    def totals(self) -> Totals:
        return self._totals

    def has(self, term: Term) -> bool:
        for base, segment in zip(self.doc_bases, self.segments, strict=False):
            for stem in term:
                entry = segment.lookup(stem.encode())
                if entry and (self.live.item(base + entry.last_doc) or self.live[base:][np.cumsum(entry.gaps)].any()):
                    return True
        return False

    def shown(self, terms: Sequence[Term]) -> list[bool]:
        return [any(map(self._shows, term)) for term in terms]

    def _shows(self, stem: str) -> bool:
        key, starts, is_quotable = stem.encode(), self.passage_starts, self.is_quotable
        for base, segment in zip(self.position_bases, self.segments, strict=False):
            if (entry := segment.lookup(key)) and entry.first_occurrence < entry.end_occurrence:
                found = segment.forward.occurrences[entry.first_occurrence : entry.end_occurrence]
                # The first one nearly always settles it.
                if is_quotable.item(starts.searchsorted(base + (found.item(0) >> POSITION_SHIFT), "right") - 1):
                    return True
                if is_quotable[starts.searchsorted(base + (found >> POSITION_SHIFT).astype(int), "right") - 1].any():
                    return True
        postings = self.postings(stem)
        return bool(is_shown_label(postings.marks, self.column("is_front_page")[postings.docs]).any())

    @cached_property
    def is_quotable(self) -> Array:
        """For each passage, whether a snippet may show it."""
        of_docs = self.live & (self.column("snippet_bound") != 1)
        quotable: Array = of_docs.repeat(self.column("passage_count")) & (self.column("passage_is_hidden") == 0)
        return quotable

    @cached_property
    def has_hidden_text(self) -> bool:
        return bool(self.column("passage_is_hidden").any())

    def starting_with(self, prefix: str, limit: int, prefix_count: int) -> list[tuple[str, int]]:
        return self._vocabulary.starting_with(prefix, limit)

    def near(self, word: str, edits: int) -> list[tuple[str, int, int]]:
        return self._vocabulary.near(word, edits)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        deleted = (unpack(packed, dict[str, int]) for packed in self._deleted_words)
        return Vocabulary(zip((segment.spellings for segment in self.segments), deleted, strict=True))

    def occurrences(self, terms: Sequence[str]) -> list[Array]:
        """For each segment, where any of the terms stands, in order. Deleted pages are included."""
        found = []
        for segment in self.segments:
            entries = filter(None, map(segment.lookup, map(str.encode, terms)))
            lists = [segment.forward.occurrences[entry.first_occurrence : entry.end_occurrence] for entry in entries]
            found.append(lists[0] if len(lists) == 1 else np.sort(np.concatenate([_NO_OCCURRENCES, *lists])))
        return found

    def named(self, weights: Mapping[int, float]) -> tuple[Array, Array]:
        """The pages that go by any of these name keys, as doc << 8 | marks, each with its key's weight."""
        wanted = np.array(list(weights), np.uint32)
        entries, facts = [], []
        for base, segment in zip(self.doc_bases, self.segments, strict=False):
            for first_doc, keys, table in segment.forward.name_tables:
                starts, ends = keys.searchsorted(wanted).tolist(), keys.searchsorted(wanted, "right").tolist()
                for weight, start, end in zip(weights.values(), starts, ends, strict=True):
                    if start < end:
                        entries.append(table[start:end])
                        facts.append((end - start, base + first_doc << 8, weight))
        if not entries:
            return _NONE, _NONE
        sizes, bases, values = zip(*facts, strict=True)
        return np.concatenate(entries) + np.array(bases).repeat(sizes), np.array(values).repeat(sizes)

    def with_paths(self, whole: Sequence[str], starts: Sequence[str]) -> Array:
        """Whether each doc's path is one of these, or has one of these starts."""
        chosen = np.zeros(self.size, bool)
        for base, segment in zip(self.doc_bases, self.segments, strict=False):
            paths, docs = segment.sorted_paths
            for mark in ("",) if self._is_for_visitors else ("", OWNERS_PATH):
                for path in whole:
                    chosen[base + docs[bisect_left(paths, mark + path) : bisect_right(paths, mark + path)]] = True
                for start in starts:
                    chosen[base + docs[slice(*prefix_range(paths, mark + start))]] = True
        return chosen

    def card(self, doc: int) -> tuple[str, str, list[str], dict[str, Any]]:
        """A page's URL, title and breadcrumbs, and its other facts that are shown."""
        first = self.first_passages.item(doc)
        url, title, others, *breadcrumbs = self.sections.page(first) or (*self.passage(first), "")
        shown = msgspec.json.decode(others) if others else {}
        if self._is_for_visitors:
            labels, numbers = self.labelled("mask")
            if label := labels[numbers.item(doc)]:
                mask = labelled_mask(label)
                url, shown = mask.url(url), shown and mask.others(shown)
        return url, title, breadcrumbs, shown

    def passage(self, number: int) -> tuple[str, str]:
        at = bisect_right(self._passage_bases, number) - 1
        return self.segments[at].forward.passage(number - self._passage_bases[at])

    @cached_property
    def group_numbers(self) -> Array | None:
        """For each doc, a number that it shares with its copies, or 0. None if no page has any."""
        groups, (copies, originals) = self.column("group").copy(), self.exact_copies
        groups[copies] = groups[originals]
        grouped = np.concatenate([np.flatnonzero((groups != 0) & self.live), copies])
        _, numbers, sizes = np.unique(groups[grouped], return_inverse=True, return_counts=True)
        if len(sizes) == len(grouped):
            return None
        sets = np.zeros(self.size, np.int32)
        sets[grouped] = np.where(sizes[numbers] > 1, numbers + 1, 0)
        return sets

    @cached_property
    def sections(self) -> SectionTable:
        return SectionTable(self.column("passage_opens"), [segment.forward for segment in self.segments])

    @cached_property
    def section_spans(self) -> SectionSpans:
        return SectionSpans(self.column("passage_traits"), self.passage_starts)

    @cached_property
    def exact_copies(self) -> tuple[Array, Array]:
        """The docs that are only URLs, and the doc that has the text of each."""
        copies, ids = np.flatnonzero(self.listed & ~self.live), self.column("text_id")
        originals = np.flatnonzero(self.live & (ids != 0)) if len(copies) else _NONE
        if not len(originals):
            return _NONE, _NONE
        originals = originals[ids[originals].argsort()]
        found = originals.take(ids[originals].searchsorted(ids[copies]), mode="clip")
        has_original = ids[found] == ids[copies]
        return copies[has_original], found[has_original]

    def hits_by_number(self, docs: Array, numbers: Array) -> Array:
        """How many of the docs have each number. A group counts once under each."""
        if self.group_numbers is not None:
            sets = self.group_numbers[docs]
            once = np.unique(numbers[sets > 0].astype(np.int64) << 32 | sets[sets > 0]) >> 32
            numbers = np.concatenate([numbers[sets == 0], once])
        return np.bincount(numbers)

    def in_group_of(self, doc: int) -> list[int]:
        """The doc with its copies and other versions."""
        if self.group_numbers is None or not (number := self.group_numbers.item(doc)):
            return [doc]
        docs, sets = self._by_group
        found: list[int] = docs[sets.searchsorted(number) : sets.searchsorted(number, "right")].tolist()
        return found

    @cached_property
    def _by_group(self) -> tuple[Array, Array]:
        sets = _NONE if self.group_numbers is None else self.group_numbers
        docs = sets.argsort(kind="stable")
        return docs, sets[docs]

    @cached_property
    def doc_starts(self) -> Array:
        """Each doc's first position, and the end of the last."""
        return self._starts("length")

    @cached_property
    def passage_starts(self) -> Array:
        return self._starts("passage_length")

    @cached_property
    def first_passages(self) -> Array:
        return self._starts("passage_count")

    @cached_property
    def position_bases(self) -> list[int]:
        bases: list[int] = self.doc_starts[self.doc_bases].tolist()
        return bases

    @cached_property
    def _passage_bases(self) -> list[int]:
        bases: list[int] = self.first_passages[self.doc_bases].tolist()
        return bases

    def _starts(self, lengths: str) -> Array:
        starts = np.concatenate([[0], *(segment.forward.column(lengths) for segment in self.segments)], dtype=np.int64)
        return starts.cumsum(out=starts)

    def _bases(self, column: str) -> list[int]:
        return [0, *accumulate(len(segment.forward.column(column)) for segment in self.segments)]
