"""From pages to postings, in bulk.

All pages become one stream of tokens, cut at spaces and ASCII punctuation in C. Each distinct token is
analysed once. One NumPy sort then puts every occurrence in order of term and position.
"""

import itertools
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from sitebee.indexing.runtime.arrays import Array, spread
from sitebee.indexing.segment import posting_marks
from sitebee.indexing.segment.passages import PageLayout
from sitebee.indexing.segment.posting_marks import FLAGS, POSITION_SHIFT, TextField, flag_table
from sitebee.indexing.segment.tokens import TokenNumbering
from sitebee.indexing.text.flags import DASHES, with_plain_dashes
from sitebee.indexing.text.folding import SOFT_HYPHEN
from sitebee.indexing.text.numbers import grouped_numbers, may_have_groups
from sitebee.indexing.text.words import FORM, LOOSE, PART, WORD, analyse, form_term

# Control bytes, which page text never holds, are the stream's own tokens. Their ids come first.
_PAGE, _PASSAGE, _LINE_END, _FIRST_FIELD = range(4)
_MARKERS = [bytes([0x10 + number]) for number in range(_FIRST_FIELD + len(TextField))]
_page, _passage, _line_end, *_field = (f" {marker.decode()} " for marker in _MARKERS)
_back_to_body = _field[TextField.BODY] + "\n"
_SEPARATORS = bytes(code for code in range(0x21, 0x80) if not chr(code).isalnum() and chr(code) not in "_+#")
_SEPARATORS += b"\0\t\v\f\r"
_FLAG_DASH = "\x01"  # stands in for the dashes that a token keeps
_THOUSANDS = "\x02"  # and for what groups a number's digits, which becomes an apostrophe: that does so in any language
_TO_SPACES = bytes.maketrans(_SEPARATORS + (_FLAG_DASH + _THOUSANDS).encode(), b" " * len(_SEPARATORS) + b"-'")
_SLICE = 2**16

_COUNTS = flag_table(
    lambda text_field, kind: posting_marks.COUNT_OF_KIND[kind] * (text_field < TextField.COMMENT), np.uint8
)
_MARKS = flag_table(
    lambda text_field, kind: (
        posting_marks.FIELD_MARKS[text_field]
        if kind != PART
        else posting_marks.IN_TITLE_PART * (text_field == TextField.TITLE)
    ),
    np.uint8,
)
_HAS_POSITION = flag_table(lambda text_field, kind: text_field < TextField.URL and kind != FORM, bool)


@dataclass(kw_only=True)
class Inverted:
    terms: list[str]  # sorted
    posting_bounds: Array  # term t has postings [bounds[t], bounds[t + 1])
    docs: Array
    counts: Array
    marks: Array
    occurrence_bounds: Array
    occurrences: Array
    page_lengths: Array  # in positions
    passage_lengths: Array
    title_lengths: Array
    text_lengths: Array
    spellings: Counter[str]


class _Lengths(TypedDict):
    page_lengths: Array
    passage_lengths: Array
    title_lengths: Array
    text_lengths: Array


class TokenStream:
    def __init__(self) -> None:
        self._next_id = itertools.count(len(_MARKERS)).__next__
        self._by_language: dict[str, TokenNumbering] = {}
        self._languages: list[str] = []  # of each page

    def add(self, page: PageLayout, language: str) -> None:
        parts = [_page, _field[TextField.TITLE], page.own_title, "\n"]
        for text_field, text in page.labels:
            parts += (_field[text_field], text, " ")
        for section in page.sections:
            text = _passage.join(section.passages)
            if section.text_field != TextField.COMMENT:
                text = text.replace("\n", _back_to_body, 1)
            parts += (_passage, _field[section.text_field], text)
        text = DASHES.sub(lambda dashes: " " + _FLAG_DASH * len(dashes[0]), with_plain_dashes("".join(parts)))
        if may_have_groups(text.encode()):
            text = grouped_numbers(language).sub(lambda number: number[0].replace(number[1], _THOUSANDS), text)
        if broken := {word.replace(SOFT_HYPHEN, ""): word for word in page.content.hyphenated}:
            text = WORD.sub(lambda word: broken.get(word[0], word[0]), text)
        if language not in self._by_language:
            self._by_language[language] = TokenNumbering({m: n for n, m in enumerate(_MARKERS)}, self._next_id)
        self._by_language[language].add(text.encode().replace(b"\n", _line_end.encode()).translate(_TO_SPACES))
        self._languages.append(language)

    def invert(self) -> Inverted:
        ids = self._ids()
        lexicon = _Lexicon(self._distinct_tokens(), _frequencies(ids, self._next_id()))
        self._by_language.clear()

        # Each large array goes as soon as it can: together they would set a crawl's peak memory.
        lengths, field_of_token = _measure(ids, lexicon.spans)
        keys = lexicon.expand(ids, field_of_token)
        del ids, field_of_token
        keys.sort()
        term_bounds = keys.searchsorted(np.arange(len(lexicon.terms) + 1) << 32)
        occurrences = keys.astype(np.uint32)
        del keys
        return _inverted(lexicon, lengths, occurrences, term_bounds)

    def _ids(self) -> Array:
        """Of all tokens, with the pages in the order in which they came."""
        streams = {language: numbering.take() for language, numbering in self._by_language.items()}
        if len(streams) == 1:
            return streams[self._languages[0]]
        pages = {language: iter(np.split(ids, np.flatnonzero(ids == _PAGE)[1:])) for language, ids in streams.items()}
        return np.concatenate([next(pages[language]) for language in self._languages])

    def _distinct_tokens(self) -> Iterator[tuple[int, str, str]]:
        for language, numbering in self._by_language.items():
            for token, number in itertools.islice(numbering.by_token.items(), len(_MARKERS), None):
                yield number, token.decode(), language


class _Lexicon:
    """For each distinct token: how many positions it spans, and which terms it puts at which of them."""

    def __init__(self, tokens: Iterator[tuple[int, str, str]], frequencies: Array) -> None:
        size, frequency = len(frequencies), frequencies.tolist()
        spans, firsts, counts = [0] * size, [0] * size, [0] * size
        spans[_LINE_END] = 1  # so that no phrase runs from one block into the next
        term_ids: defaultdict[str, int] = defaultdict(itertools.count().__next__)
        entry_terms, entry_places = array("I"), array("I")
        spellings: dict[str, int] = {}
        for number, token, language in tokens:
            spans[number], found, words = analyse(token, language)
            if language == "en" and spans[number] == len(words) == 1 and (form := form_term(words[0])):
                # It counts half for its stem, so that a query for the plain word prefers the plain word.
                found = [(found[0][0], 0, LOOSE), (form, 0, FORM), *found[1:]]
            firsts[number], counts[number] = len(entry_terms), len(found)
            for term, offset, kind in found:
                entry_terms.append(term_ids[term])
                entry_places.append(offset << POSITION_SHIFT | kind)
            for word in words:
                spellings[word] = spellings.get(word, 0) + frequency[number]
        self.spellings = Counter(spellings)
        self.terms = sorted(term_ids)
        rank = np.empty(len(self.terms), np.int64)
        rank[list(map(term_ids.__getitem__, self.terms))] = np.arange(len(rank))
        self._entries = rank[np.asarray(entry_terms)] << 32 | np.asarray(entry_places)
        self.spans, self._firsts, self._counts = (np.array(spans, np.uint32), np.array(firsts), np.array(counts))
        self._total = int(self._counts @ frequencies)

    def expand(self, ids: Array, field_of_token: Array) -> Array:
        """term << 32 | occurrence, for every term of every token. In slices, to keep temporaries small."""
        keys = np.empty(self._total, np.int64)
        filled = position = 0
        for start in range(0, len(ids), _SLICE):
            part = slice(start, start + _SLICE)
            tokens = ids[part].astype(np.intp)
            counts, spans = self._counts[tokens], self.spans[tokens]
            ends = position + spans.cumsum(dtype=np.int64)
            places, position = (ends - spans) << POSITION_SHIFT | field_of_token[part] << 2, int(ends[-1])
            found = self._entries[spread(self._firsts[tokens], counts)] + places.repeat(counts)
            keys[filled : filled + len(found)] = found
            filled += len(found)
        return keys


def _measure(ids: Array, spans: Array) -> tuple[_Lengths, Array]:
    """The lengths, and the text field of each token."""
    ends = spans[ids]
    ends.cumsum(out=ends)
    markers = np.flatnonzero((ids < len(_MARKERS)) & (ids != _LINE_END))
    kinds, places, end = ids[markers], ends[markers], ends[-1]
    switches = kinds >= _FIRST_FIELD
    field_of_run, run_lengths = (kinds[switches] - _FIRST_FIELD).astype(np.uint8), np.diff(places[switches], append=end)
    page_of_run = np.cumsum(field_of_run == TextField.TITLE) - 1
    lengths = _Lengths(
        page_lengths=np.diff(places[kinds == _PAGE], append=end),
        passage_lengths=np.diff(places[kinds <= _PASSAGE], append=end),
        title_lengths=run_lengths[field_of_run == TextField.TITLE] - 1,
        text_lengths=np.bincount(page_of_run, run_lengths * (field_of_run < TextField.COMMENT)).astype(np.uint32),
    )
    return lengths, np.append(np.uint8(0), field_of_run).repeat(np.diff(markers[switches], prepend=0, append=len(ids)))


def _frequencies(ids: Array, size: int) -> Array:
    """In parts, since bincount widens all that it is given."""
    counts: Array = np.sum([np.bincount(part, minlength=size) for part in np.array_split(ids, 8)], axis=0)
    return counts


def _inverted(lexicon: _Lexicon, lengths: _Lengths, occurrences: Array, term_bounds: Array) -> Inverted:
    """Gather the occurrences, which are in order of term and position, into postings."""
    page_count = len(lengths["page_lengths"])
    doc_at = np.repeat(np.arange(page_count, dtype=np.min_scalar_type(page_count)), lengths["page_lengths"])
    flags = occurrences.astype(np.uint8) & FLAGS
    docs = doc_at[occurrences >> POSITION_SHIFT]
    begins_posting = np.ones(len(docs) + 1, bool)
    begins_posting[1:-1] = docs[1:] != docs[:-1]
    begins_posting[term_bounds] = True
    starts = np.flatnonzero(begins_posting)
    firsts = starts[:-1]
    docs = docs[firsts].astype(np.uint32)
    marks = np.bitwise_or.reduceat(_MARKS[flags], firsts)
    counts = np.add.reduceat(_COUNTS[flags], firsts, dtype=np.uint32)
    counts = counts.clip(marks > 0, posting_marks.MAX_COUNT).astype(np.uint8)
    has_position = _HAS_POSITION[flags]
    occurrence_bounds = term_bounds - np.flatnonzero(~has_position).searchsorted(term_bounds)
    return Inverted(
        terms=lexicon.terms,
        posting_bounds=starts.searchsorted(term_bounds),
        docs=docs,
        counts=counts,
        marks=marks,
        occurrence_bounds=occurrence_bounds,
        occurrences=occurrences[has_position],
        spellings=lexicon.spellings,
        **lengths,
    )
