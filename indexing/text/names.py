"""Keys that are equal when a query says exactly what a title, heading or link says."""

import re
from zlib import crc32

from sitebee.indexing.text import chinese
from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.indexing.text.words import WORD, fold, stem

MAX_NAME_LENGTH = 100
_TITLE_SEPARATOR = re.compile(r" (?:[-–—·»•/]|::) | ?[|｜] ?| (?=\(.*\)$)")
_NUMBERING = re.compile(r"^(?:\w+ )?(?:[A-Z]\.|\d+\.)(?:\d+\.?)* ")
_ARGUMENTS = re.compile(r"(?<=.)[(<\[=（]")


def title_segments(title: str) -> list[str]:
    """ "Install | Acme docs" has two."""
    return _TITLE_SEPARATOR.split(title)


def bare_name(text: str) -> str:
    """Without a section number before it, or arguments after it."""
    return _ARGUMENTS.split(_NUMBERING.sub("", text), maxsplit=1)[0]


def name_keys(text: str, language: str) -> tuple[int, ...]:
    """A key for the exact letters, and one for the same words in any order and form. Or none at all."""
    if len(text) > MAX_NAME_LENGTH:
        return ()
    letters, bag = "", 1
    for word, run in WORD.findall(text):
        if word:
            word = fold(word)
            letters += word
            if word not in STOP_WORDS:
                bag += crc32(stem(word, language).encode())
        else:
            run = chinese.simplified(run)
            letters += run
            bag += sum(crc32(character.encode()) for character in run if character not in STOP_WORDS)
    if not letters:
        return ()
    exact = crc32(letters.replace("_", "").encode())
    return (exact, bag & 0xFFFFFFFF) if bag > 1 else (exact,)
