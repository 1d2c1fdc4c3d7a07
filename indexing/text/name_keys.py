"""Keys that are equal when a query says exactly what a title, heading or link says."""

from functools import lru_cache
from zlib import crc32

from sitebee.indexing.text import chinese
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD, fold, stem

_MAX_NAME_LENGTH = 100


def name_keys(text: str, language: str) -> tuple[int, ...]:
    """A key for the exact letters, and one for the same words in any order and form. Or none at all."""
    if len(text) > _MAX_NAME_LENGTH:
        return ()
    letters, bag = "", 1
    for word, run in WORD.findall(text):
        if word:
            folded, key = _folded_with_key(word, language)
            letters += folded
            bag += key
        else:
            run = chinese.simplified(run)
            letters += run
            bag += sum(crc32(character.encode()) for character in run if character not in STOP_WORDS)
    if not letters:
        return ()
    exact = crc32(letters.replace("_", "").encode())
    return (exact, bag & 0xFFFFFFFF) if bag > 1 else (exact,)


@lru_cache(maxsize=2**14)
def _folded_with_key(word: str, language: str) -> tuple[str, int]:
    word = fold(word)
    return word, 0 if word in STOP_WORDS else crc32(stem(word, language).encode())
