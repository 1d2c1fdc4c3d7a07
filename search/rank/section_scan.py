"""The sections of a few pages, scored by the query's words. A page gains what its best does, and opens there."""

from copy import copy
from functools import cached_property
from itertools import accumulate

import msgspec
import numpy as np

from sitebee.indexing.runtime.arrays import Array, run_bounds
from sitebee.indexing.segment.places import AT_ANCHOR
from sitebee.indexing.segment.posting_marks import FLAGS, IS_COMMENT, TextField, flag_table
from sitebee.indexing.segment.sections import TITLE_LENGTHS
from sitebee.indexing.text.words import PART
from sitebee.search.query.plan import Plan, Role
from sitebee.search.rank.answers import Yardstick, answer_gains, counts_in_answer, with_rows, yardstick_of
from sitebee.search.rank.matches import ClausePostings
from sitebee.search.rank.occurrences import KEY_SHIFT, PATTERN_BITS, PATTERN_MASK, WORDS_WEIGHED, Occurrences
from sitebee.search.rank.scoring import Scorer, SectionCounts
from sitebee.search.rank.term_weights import PARTIAL_SHARE

# Each passage gets one byte of word bits for each of these.
_PRESENT, _SIDE_BY_SIDE, _IN_ORDER, _IN_HEADING = range(4)
_BIT_OF_RANK = np.append(1 << np.arange(WORDS_WEIGHED), 0)
_BIT_COUNTS = np.array([bits.bit_count() for bits in range(256)])
_IS_HEADING = flag_table(
    lambda text_field, kind: TextField.BODY < text_field < TextField.COMMENT and kind != PART, bool
)
_PLACES = 1 | _IS_HEADING.astype(np.int64) << 8 * _IN_HEADING
_NEAR, _LEAD = 2, 3  # positions: between words that stand together, and from an anchor to what it names
_LONGEST_NAME = 3  # words. In a query as short as this, a stop word may be what is asked for
_SECTIONS = 8  # more than a hit shows, since some have no title or share a link
_SECTION_SHARE = 0.6  # by weight, of the words that the page's best section has
_RIVAL_SHARE = 0.8  # of the best section's gain, for the second to be an answer too
_ABOVE_ANY_GAIN = 1000
_NO_GAIN = np.zeros(1)


class BestPassage(msgspec.Struct, gc=False):
    """Matches are (position, width), counted from the start of the passage."""

    passage: int = 0  # 0 if no word is in the text
    matches: list[tuple[int, int]] = []
    title_matches: list[tuple[int, int]] = []
    sections: list[int] = []  # a passage of each further section that matches, best first


class _Choices(msgspec.Struct, gc=False):
    """What hits are made from. They read single entries, which a memoryview gives faster than an array."""

    appeal: Array  # each row's claim to be shown
    order: memoryview  # the sections by doc, and then best first
    present: memoryview  # the worth of the words in each section
    section_rows: memoryview
    passages: memoryview
    row_keys: memoryview
    keys: memoryview


class SectionScan:
    """Its rows are those passages of the docs that hold any of the words. Its sections are those of the rows."""

    def __init__(
        self,
        scorer: Scorer,
        plan: Plan,
        by_clause: list[ClausePostings],
        docs: list[int],
        *,
        best: float = 1,
        yardstick: Yardstick | None = None,
    ) -> None:
        """A question's sections are measured by a yardstick. If none is given, it is made to the `best` page score."""
        self._best, self.yardstick = best, yardstick
        self._scorer, self._snapshot, self._docs = scorer, scorer.snapshot, sorted(docs)
        self._numbers = {doc: number for number, doc in enumerate(self._docs)}
        words = [entry for entry in by_clause if entry.clause.makes_match and entry.clause.weight]
        self._has_pairs, self._asking = len(words) > 1, scorer.asking(plan)
        self._stop_words = [
            entry
            for clause, entry in zip(plan.clauses[:_LONGEST_NAME], by_clause, strict=False)
            if clause.role is Role.STOP_WORD and len(by_clause) <= _LONGEST_NAME
        ]
        self._across_words = [
            entry
            for clause, entry in zip(plan.clauses, by_clause, strict=True)
            if self._asking and clause.role is Role.ACROSS_WORDS and entry.clause.weight
        ]
        found = Occurrences(scorer.snapshot, words, self._docs)
        worths, total = [0.0], sum(found.weights)
        for weight in found.weights:
            worths += [worth + weight / total for worth in worths]
        self._worth = np.array(worths)  # of each byte of word bits
        self._weights, self._patterns = found.weights, found.patterns
        self._read(found.keys)

    def covers(self, docs: list[int]) -> bool:
        return self._numbers.keys() >= set(docs)

    def gains(self, docs: list[int]) -> list[float]:
        """What each doc gains by its best section."""
        if not len(self._keys):
            return [0] * len(docs)
        # The place after the last lets a doc that has none be looked up too.
        best = np.maximum.reduceat(np.concatenate([self._gains, _NO_GAIN]), self._doc_sections).tolist()
        bounds = self._section_bounds
        return [best[at] if bounds[at] < bounds[at + 1] else 0 for at in map(self._numbers.__getitem__, docs)]

    def with_named_section(self) -> set[int]:
        """The docs in which a section's title is the query's words, and no others."""
        if not len(self._keys):
            return set()
        whole, traits = (self._in_heading == len(self._worth) - 1).nonzero()[0], self._snapshot.section_spans.traits
        return {
            self._docs[self._section_docs.item(at)]
            for at in whole.tolist()
            if traits.item(self._sections.item(at)) & TITLE_LENGTHS == len(self._weights) + 1
        }

    def title_answers(self, doc: int) -> bool:
        """Whether it has all the words, so that the query is for the page as a whole."""
        if not len(self._keys):
            return False
        start, end = self._section_bounds[self._numbers[doc] :][:2]
        return start < end and bool(self._is_all_in_title[start])

    def sections_of(self, doc: int) -> tuple[Array, Array]:
        """The numbers of those that have any of the words, ascending, and their gains."""
        if not len(self._keys):
            return self._keys, self._keys
        own = slice(*self._section_bounds[self._numbers[doc] :][:2])
        return self._sections[own], self._gains[own]

    def of_shown_text(self) -> "SectionScan":
        """As if the hidden passages held none of the words."""
        if not (self._snapshot.has_hidden_text and len(self._keys)):
            return self
        is_hidden = self._snapshot.column("passage_is_hidden")[self._passages]
        if not np.count_nonzero(is_hidden):
            return self
        shown = copy(self)
        vars(shown).pop("_choices", None)
        is_shown = (is_hidden == 0) | self._is_title.repeat(np.diff(self._section_rows))
        shown._read(self._keys[is_shown.repeat(np.diff(self._row_keys))])
        return shown

    def best(self, doc: int, settled: int | None) -> BestPassage:
        """`settled` is the passage to show, if that is already known."""
        best, number = BestPassage(settled or 0), self._numbers[doc]
        if not len(self._keys):
            return best
        start, end = self._section_bounds[number : number + 2]
        choices = self._choices
        rows, passages = choices.section_rows, choices.passages
        if start < end and self._is_title.item(start):
            best.title_matches = self._matches(rows[start], rows[start] + 1, passages[rows[start]])
            end -= 1  # it is last in the order
        if start == end or settled == 0:
            return best
        ranked, present = choices.order[start:end][:_SECTIONS], choices.present
        if settled is None:
            best.passage, best.matches = self._in_section(ranked[0])
        else:
            row = int(self._passages.searchsorted(settled))
            if row < len(passages) and passages[row] <= settled + 1:
                best.matches = self._matches_from(row, settled)
        least = _SECTION_SHARE * max(map(present.__getitem__, ranked))
        best.sections = [passages[rows[section]] for section in ranked if present[section] > least]
        return best

    def rival(self, doc: int) -> tuple[BestPassage, float] | None:
        """The doc's second section, if it is nearly as good as the first, and how much less it gains."""
        if not len(self._keys):
            return None
        start, end = self._section_bounds[self._numbers[doc] :][:2]
        ranked = [at for at in self._choices.order[start:end][:2] if not self._is_title.item(at)]
        first, second = self._gains[ranked].tolist() if len(ranked) == 2 else (1, 0)
        is_rival = second > _RIVAL_SHARE * first and not self._is_all_in_title.item(ranked[0])
        return (BestPassage(*self._in_section(ranked[1])), first - second) if is_rival else None

    @cached_property
    def _choices(self) -> _Choices:
        firsts, present = self._section_rows[:-1], self._bits[:, _PRESENT]
        # A query that the title answers is for the page as a whole, so its first match will do.
        claims = np.where(self._is_all_in_title, 0, self._gains)
        claims[self._is_title] = -1
        order = (self._section_docs * _ABOVE_ANY_GAIN - claims).argsort(kind="stable")
        # The title holds for the whole page, so the passage to show is the one with the other words.
        given = self._given.repeat(self._section_rows[1:] - firsts)
        halves = self._worth / 2
        appeal = self._nearness + self._worth[present | given] + halves[self._bits[:, _IN_HEADING] & ~given]
        # An anchor just before the words marks where they are defined, and not only mentioned.
        anchored = (self._snapshot.column("passage_place")[self._passages] & AT_ANCHOR).nonzero()[0]
        if len(anchored):
            positions = self._keys[self._row_keys[anchored]] >> KEY_SHIFT
            anchored = anchored[positions - self._snapshot.passage_starts[self._passages[anchored]] < _LEAD]
            appeal[anchored] += halves[present[anchored]]
        if self._asking:
            # A question is answered by what the section is about, which its start says.
            opens = self._snapshot.section_spans.first_passages[self._sections] == self._passages[firsts]
            appeal[firsts] += opens * self._asking / 2
        worths = self._worth[np.bitwise_or.reduceat(present, firsts)]
        columns = order, worths, self._section_rows, self._passages, self._row_keys, self._keys
        return _Choices(appeal, *[column.data for column in columns])

    def _in_section(self, section: int) -> tuple[int, list[tuple[int, int]]]:
        """Its best passage, with the matches."""
        choices = self._choices
        row, end = choices.section_rows[section], choices.section_rows[section + 1]
        if end > row + 1:
            row += int(choices.appeal[row:end].argmax())
        return (passage := choices.passages[row]), self._matches_from(row, passage)

    def _matches_from(self, row: int, passage: int) -> list[tuple[int, int]]:
        """Those of the next passage too, in case the snippet runs on into it."""
        passages = self._choices.passages
        return self._matches(row, row + 1 + (row + 1 < len(passages) and passages[row + 1] == passage + 1), passage)

    def _matches(self, row: int, end: int, passage: int) -> list[tuple[int, int]]:
        start, patterns, choices = self._snapshot.passage_starts.item(passage), self._patterns, self._choices
        keys = choices.keys[choices.row_keys[row] : choices.row_keys[end]]
        return [((key >> KEY_SHIFT) - start, patterns[key & PATTERN_MASK][2]) for key in keys]

    def _read(self, keys: Array) -> None:
        self._keys = keys
        if len(keys):
            positions, flags = keys >> KEY_SHIFT, (keys >> PATTERN_BITS) & FLAGS
            self._locate(positions)
            if self._has_pairs:
                ranks, places, widths = np.array(self._patterns).T.take(keys & PATTERN_MASK, axis=1)
                self._note_nearness(positions, flags, _BIT_OF_RANK[ranks], places, widths)
                self._score(positions, flags, ranks)
            else:
                self._note_bits(_PLACES[flags])
                self._score(positions, flags, None)

    def _locate(self, positions: Array) -> None:
        # Passages are numbered within these docs: searching all of a site's would miss the CPU's cache at each step.
        firsts, starts = self._snapshot.first_passages.data, self._snapshot.passage_starts.data
        own = [starts[firsts[doc] : firsts[doc + 1]] for doc in self._docs]
        doc_passages = np.array([0, *accumulate(map(len, own))])
        passages = np.frombuffer(b"".join(own), np.int64)[1:].searchsorted(positions, "right")
        self._row_keys = run_bounds(passages)
        passages = passages[self._row_keys[:-1]]
        self._doc_rows = passages.searchsorted(doc_passages)
        docs, titles = doc_passages[1:].searchsorted(passages, "right"), self._snapshot.first_passages.take(self._docs)
        self._passages = passages + (titles - doc_passages[:-1])[docs]
        sections = self._snapshot.section_spans.of_passage[self._passages]
        self._section_rows = run_bounds(sections)
        first_rows = self._section_rows[:-1]
        self._sections, self._section_docs = sections[first_rows], docs[first_rows]
        self._is_title = self._passages[first_rows] == titles[self._section_docs]
        self._doc_sections = self._section_rows.searchsorted(self._doc_rows)
        self._section_bounds: list[int] = self._doc_sections.tolist()

    def _note_nearness(self, positions: Array, flags: Array, bits: Array, places: Array, widths: Array) -> None:
        evidence = bits * _PLACES[flags]
        steps, gaps = places[1:] - places[:-1], positions[1:] - (positions + widths)[:-1]
        together = ((steps != 0) & (gaps < _NEAR)) * (1 << 8 * _SIDE_BY_SIDE)
        together[(steps == 1) & (gaps < 1)] = 1 << 8 * _SIDE_BY_SIDE | 1 << 8 * _IN_ORDER
        after_another = np.zeros(len(bits) + 1, np.int64)
        after_another[1:-1] = (bits[1:] | bits[:-1]) * together
        after_another[self._row_keys[self._doc_rows]] = 0  # a page's first word does not follow another page's last
        evidence |= after_another[:-1]
        self._note_bits(evidence)
        worths = self._worth[self._bits]
        (worths * worths).dot(self._scorer.nearness, self._nearness)
        self._nearness[IS_COMMENT[flags[self._row_keys[:-1]]]] = 0

    def _note_bits(self, evidence: Array) -> None:
        firsts = self._row_keys[:-1]
        self._bits = np.bitwise_or.reduceat(evidence, firsts).view(np.uint8).reshape(-1, 8)[:, :4].astype(np.intp)
        self._nearness: Array = np.zeros(len(firsts))

    def _score(self, positions: Array, flags: Array, ranks: Array | None) -> None:
        """`ranks` is None if there is only one word."""
        spans, firsts, size = self._snapshot.section_spans, self._section_rows[:-1], len(self._sections)
        starts, bounds, words = spans.starts[self._sections], self._row_keys[self._section_rows], len(self._weights)
        owners = np.arange(size).repeat(bounds[1:] - bounds[:-1])
        cells = owners if ranks is None else ranks * size + owners
        scorer = self._scorer
        each = (
            counts_in_answer(scorer, flags, positions - starts[owners])
            if self._asking
            else scorer.section_counts[flags]
        )
        counts = np.bincount(cells, each, words * size)[: words * size].reshape(words, size)

        self._given = (self._bits[:, _PRESENT][firsts] * self._is_title)[self._doc_sections[self._section_docs]]
        self._is_all_in_title = self._given == (-1 if self._stop_words else len(self._worth) - 1)
        self._in_heading = in_heading = np.bitwise_or.reduceat(self._bits[:, _IN_HEADING], firsts)
        heading_words, heading_worth = _BIT_COUNTS[in_heading], self._worth[in_heading]
        if self._stop_words:
            stop_words = self._stop_words_in_headings() * (in_heading > 0)
            heading_words, heading_worth = heading_words + stop_words, heading_worth * (1 + stop_words)
        in_title, lengths = self._given & _BIT_OF_RANK[:words, None] != 0, spans.starts[1:][self._sections] - starts
        found = SectionCounts(counts, in_title, starts, lengths, spans.traits[self._sections])
        self._gains = self._scorer.section_gains(found, self._weights, heading_words, heading_worth)
        if self._has_pairs:
            self._gains += np.maximum.reduceat(self._nearness, firsts)
        if self._asking:
            self._gains *= 1 - self._asking * (1 - self._scorer.weights.keywords_if_asking)
            self._gains += self._asking * self._answer_gains(found)

    def _answer_gains(self, found: SectionCounts) -> Array:
        weights = self._weights
        if self._across_words:
            # They overlap the words, so they are kept apart from what says which words stand together.
            pairs = Occurrences(self._snapshot, self._across_words, self._docs)
            found, weights = with_rows(self._scorer, found, pairs), weights + pairs.weights
        self.yardstick = self.yardstick or yardstick_of(
            self._scorer, self._docs, found, weights, self._best, self._asking
        )
        # A section has already lost by the words that it lacks, so its page's factor for those is divided out.
        present = np.append(self._bits[:, _PRESENT], 0)
        on_page = self._worth[np.bitwise_or.reduceat(present, self._doc_rows)[self._section_docs]]
        coverage = self._scorer.coverage_factors(np.maximum(on_page, PARTIAL_SHARE), len(self._weights))
        gains: Array = answer_gains(self._scorer, self.yardstick, found) / coverage
        # A title that has all the words answers as well as any section.
        gains[self._is_title & self._is_all_in_title] = self.yardstick.best
        return gains

    def _stop_words_in_headings(self) -> Array:
        """For each section, whether its heading has one of the query's."""
        keys = Occurrences(self._snapshot, self._stop_words, self._docs).keys
        positions = keys[_IS_HEADING[(keys >> PATTERN_BITS) & FLAGS]] >> KEY_SHIFT
        spans = self._snapshot.section_spans
        ends = self._snapshot.passage_starts[spans.first_passages[self._sections] + 1]
        found: Array = positions.searchsorted(spans.starts[self._sections]) < positions.searchsorted(ends)
        return found
