"""Text as the terms to look for."""

from collections.abc import Sequence

from sitebee.indexing.engines.query_parts import Pattern, Term
from sitebee.indexing.text import chinese
from sitebee.indexing.text.words import WORD, term_of


def word_pattern(word: str, stemmers: Sequence[str]) -> Pattern:
    return Pattern(((0, term_of(word, stemmers)),))


def phrase_pattern(text: str, stemmers: Sequence[str]) -> Pattern:
    terms: list[tuple[int, Term]] = []
    width = 0
    for word, run in WORD.findall(text):
        if word:
            terms.append((width, term_of(word, stemmers)))
        else:
            run = chinese.simplified(run)
            terms += ((width + at, (run[at : at + 2],)) for at in range(max(len(run) - 1, 1)))
        width += len(run) or 1
    return Pattern(tuple(terms), width, exact=len(terms) > 1)
