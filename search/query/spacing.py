"""Words that a page spaces or punctuates in another way than the query does: Wi-Fi and wifi, 32 GB and 32gb.

The index has a page's words as they are written. So a query's neighbouring words are also looked for as one, and one
word also as a phrase of its pieces.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

from sitebee.indexing.engines.query_parts import Pattern, Term
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import fold, term_of
from sitebee.search.query import budget
from sitebee.search.query.patterns import phrase_pattern, word_pattern
from sitebee.search.query.spelling import Speller

_LONGEST_KNOWN, _LONGEST_UNKNOWN = 12, 28  # characters of a word that is split
_SHORT_WORD = 6  # letters. Of a longer one, the first two and the last three are seldom a word.
_MOST_PIECES, _MOST_SPLITS = 6, 3
_SHORTEST_CODE = 7  # digits. Fewer are an amount or a version, which a space or a point would make another.
_DIGITS = re.compile(r"\d+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?: \d{3})+(?!\d)\w*")
_PARTICLES = ("in", "on")  # stop words that end compounds, as in login and add-on


class Word(NamedTuple):
    text: str
    start: int  # in the query
    expression: int  # the number of the one that it is part of


def joined_words(words: Sequence[Word], speller: Speller) -> dict[int, list[Pattern]]:
    """By each word's start, what pages write as one word where the query has it with its neighbours."""
    found, stemmers = defaultdict[int, list[Pattern]](list), speller.stemmers
    for run, joined in _runs(words):
        if "." not in joined:
            others = [word_pattern(joined, stemmers)] if speller.has_word(joined) else []
        else:
            others = [pattern := phrase_pattern(joined, stemmers)] * speller.are_on_pages([pattern])[0]
        # A code may be grouped in one way in the query, and in another on the page.
        if not others and run[0].expression == run[-1].expression and _is_unknown_code(run, speller):
            others = [phrase_pattern(text, stemmers) for text in splits_of_unknown(joined, speller)]
        # The s of "user's" is only an ending.
        if others and len(run[-1].text) < 4 and others[0] == word_pattern(run[0].text, stemmers):
            continue
        for word in run if others else ():
            found[word.start] += others
    return found


def splits_of_known(word: str, speller: Speller) -> list[Pattern]:
    """For a folded word that some page has. Nearly every query has such words, so only two pieces are tried."""
    if (splits := speller.memory.splits.get(word)) is None:
        stemmers = speller.stemmers
        halves = [at for at, longer in _halves(word, stemmers) if speller.has(longer)]
        likely = [
            Pattern(((0, left), (1, term_of(word[at:], stemmers))), 2, exact=True)
            for at in halves
            # What leaves the word's own stem is only an ending.
            if (left := term_of(word[:at], stemmers)) != term_of(word, stemmers)
        ]
        speller.memory.splits[word] = splits = list(compress(likely, speller.are_on_pages(likely)))
    return splits


def splits_of_unknown(word: str, speller: Speller) -> list[str]:
    """The phrases on pages whose words make up this folded one, of as few words as may be."""
    if len(word) > _LONGEST_UNKNOWN or not word.isalnum() or not speller.may_split():
        return []
    cuts = [0, *_cuts(word), len(word)]
    spans = [(start, end) for start in cuts for end in cuts if start < end]
    known = speller.are_on_pages([word_pattern(word[start:end], speller.stemmers) for start, end in spans])
    ends: dict[int, list[int]] = {len(word): []}  # of the known pieces from each cut, after which the rest is known too
    for (start, end), is_known in zip(reversed(spans), reversed(known), strict=True):
        if is_known and end in ends:
            ends.setdefault(start, []).append(end)
    begun = [[word[:end]] for end in ends.get(0, ()) if word[:end] != "s"]  # which is an apostrophe's
    for _ in range(_MOST_PIECES - 1):
        longer = [[*pieces, word[at:end]] for pieces in begun for at in [len("".join(pieces))] for end in ends[at]]
        phrases = [phrase_pattern(" ".join(pieces), speller.stemmers) for pieces in longer[: budget.SPLITS]]
        begun = list(compress(longer, speller.are_on_pages(phrases)))
        # The index has a number in groups of three as one word too, so such a phrase is part of a longer number.
        whole = [" ".join(pieces) for pieces in begun if "".join(pieces) == word]
        if whole := [text for text in whole if not _THOUSANDS.fullmatch(text) or not word.isdigit()]:
            return whole[:_MOST_SPLITS]
    return []


def expected_terms(words: Sequence[Word], stemmers: Sequence[str]) -> Iterator[Term]:
    """What will be looked up for known words, so that a cluster can be asked for it at once."""
    yield from (term_of(joined, stemmers) for _, joined in _runs(words) if "." not in joined)
    yield from (longer for word in words for _, longer in _halves(fold(word.text), stemmers))


def _runs(words: Sequence[Word]) -> Iterator[tuple[tuple[Word, ...], str]]:
    """Each pair of neighbours, the words of each expression, and all those of a short query. Each also as one word."""
    if len(words) < 2:
        return
    runs: list[tuple[Word, ...]] = [
        (left, right)
        for at, (left, right) in enumerate(pairwise(words))
        if right.expression - left.expression < 2
        and _may_join(left, right, is_apart=not at or words[at - 1].expression != left.expression)
    ]
    if len(words) > 2:
        expressions = defaultdict(list)
        for word in words:
            expressions[word.expression].append(word)
        # In a longer name, such as alter-table-stmt, only a short piece is half a word.
        runs = [run for run in runs if len(expressions[run[0].expression]) < 3 or _has_fragment(run)]
        runs += (tuple(run) for run in (*expressions.values(), words) if 2 < len(run) <= _MOST_PIECES)
    elif not runs and words[1].expression - words[0].expression < 2 and words[0].text.lower() not in ("a", "the"):
        runs.append(tuple(words))
    for run in runs:
        joined = "".join(texts := [word.text for word in run]).lower()
        if joined.isalpha() or _keeps_numbers(texts):
            yield run, joined


def _may_join(left: Word, right: Word, *, is_apart: bool) -> bool:
    """`is_apart` unless the left one ends another word, as in "don't"."""
    if left.expression == right.expression:
        return True
    first = left.text.lower()
    return (first == "t" and is_apart) or _may_be_compound(first, right.text.lower())


def _has_fragment(run: Sequence[Word]) -> bool:
    return any(len(word.text) < 4 or not word.text.isalpha() for word in run)


def _may_be_compound(left: str, right: str) -> bool:
    """Stop words make other words by chance: neither "for mat" nor "form at" is a format."""
    return left not in STOP_WORDS and (right not in STOP_WORDS or right in _PARTICLES)


def _keeps_numbers(texts: list[str]) -> bool:
    """1 and 5 do not make 15, but groups of three make an amount, and the groups of a long code make the code."""
    if not any(left[-1].isdigit() and right[0].isdigit() for left, right in pairwise(texts)):
        return True
    joined = "".join(texts)
    is_code = joined.isalnum() and max(map(len, _DIGITS.findall(joined)), default=0) >= _SHORTEST_CODE
    return is_code or bool(_THOUSANDS.fullmatch(" ".join(texts)))


def _is_unknown_code(run: Sequence[Word], speller: Speller) -> bool:
    return any(_DIGITS.search(word.text) for word in run) and not all(speller.has_word(word.text) for word in run)


def _cuts(word: str) -> list[int]:
    """Where a word may be split: anywhere but inside a number."""
    numbers = (found.span() for found in _DIGITS.finditer(word) if len(found[0]) < _SHORTEST_CODE)
    inside = {at for start, end in numbers for at in range(start + 1, end)}
    return [at for at in range(1, len(word)) if at not in inside]


def _halves(word: str, stemmers: Sequence[str]) -> list[tuple[int, Term]]:
    """Where one word may be two, with the term of the longer, which rules out most places."""
    length = len(word)
    if not (2 < length <= _LONGEST_KNOWN and word.isalnum()) or word in STOP_WORDS:
        return []
    if not word.isalpha():
        cuts = [at for at in range(1, length) if word[at - 1].isdigit() != word[at].isdigit()]
    elif word.isascii() and length > 3:
        places = range(1, length - 1) if length <= _SHORT_WORD else range(3, length - 3)
        cuts = [at for at in places if _may_be_compound(word[:at], word[at:])]
        cuts += [length - 1] * word.endswith("nt")  # as in don't
    else:
        return []
    return [(at, term_of(word[:at] if 2 * at > length else word[at:], stemmers)) for at in cuts]
