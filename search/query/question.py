"""A query as the model reads it: what is asked, without filters and exclusions."""

from collections.abc import Callable
from typing import NamedTuple

from sitebee.indexing.text import chinese
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD
from sitebee.search.query.parser import Query, Text

_MOST_WORDS = 64
# Letters to a token. A model cuts random letters into ones and twos, and a misspelt word finer than a good one.
_READABLE, _WELL_KNOWN = 2.0, 3.0
_FIRST_UNSPACED = "\u3040"  # from here on, a character is a syllable or a word

Pieces = Callable[[str], int]  # counts the tokens of a word


class Question(NamedTuple):
    text: str
    length: int  # in words
    is_readable: bool  # most of its words are words to the model
    ignores_correction: bool


def question_of(query: Query, corrected: Query | None, pieces: Pieces) -> Question | None:
    """None if the query only sets conditions."""
    text = _asked(query)
    words, is_kept = _words(text), False
    if corrected:
        # A word that the site lacks is corrected even when it is a good word, which is the model's to understand.
        other = _asked(corrected)
        changed = set(map(str.lower, words)).difference(map(str.lower, _words(other)))
        is_kept = all(word < _FIRST_UNSPACED and _is_known(word, pieces, _WELL_KNOWN) for word in changed)
        if not is_kept:
            text, words = other, _words(other)
    if not (telling := [word for word in words if word.lower() not in STOP_WORDS]):
        return None
    readable = sum(word >= _FIRST_UNSPACED or _is_known(word, pieces, _READABLE) for word in telling)
    return Question(text, len(words), 2 * readable > len(telling), is_kept)


def _asked(query: Query) -> str:
    wanted = [expression for expression in query.expressions if not expression.negated]
    texts = [option for expression in wanted for option in expression.options if isinstance(option, Text)]
    if all(text.quoted or text.in_title or text.prefix for text in texts):
        return ""
    return " ".join(text.text for text in texts[:_MOST_WORDS])


def _words(text: str) -> list[str]:
    return [word for spaced, run in WORD.findall(text) for word in ([spaced] if spaced else chinese.cut(run))][
        :_MOST_WORDS
    ]


def _is_known(word: str, pieces: Pieces, letters_per_token: float) -> bool:
    return word.isalpha() and pieces(word) <= max(len(word) / letters_per_token, 1)
