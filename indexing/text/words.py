"""Words, and the index terms that each one gives. The script decides how a word is analysed."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

import Stemmer

from sitebee.indexing.text import chinese

# Scripts written without spaces. Each character takes a position and is a term, as is each pair.
UNSPACED = chinese.HAN + "\u0e01-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3\uff66-\uff9f"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
_LETTERS = rf"[^\W{UNSPACED}]"
# An empty alternative is quicker than a question mark.
SPACED_WORD = rf"{_LETTERS}++(?:[{_MARKS}](?:[{_MARKS}]|{_LETTERS})*|)(?:[+＋][+＋]|[#＃](?![^\W\d])|)"

WORD = re.compile(rf"({SPACED_WORD})|([{UNSPACED}]+)")
# One match for each position that the index counts.
POSITION = re.compile(rf"{SPACED_WORD}|[\n{UNSPACED}]")

MAX_WORD_LENGTH = 100
_CAMEL_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=[A-Z][a-z]{2})|[+#]+")
_CYRILLIC = re.compile("[а-я]")
ACCENT = re.compile("(?<![\u0400-\u04ff])[\u0300-\u036f]+|[\u0300\u0301]")
PLAIN_LETTERS = str.maketrans({"ё": "е", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

# How a term stands in the text: as a word, as part of an identifier, or across Chinese words.
WHOLE, PART, LOOSE = range(3)

_SNOWBALL = frozenset("ca cs da de es et eu fi fr ga hu id it lt nl no pl pt ro sv tr".split())  # noqa: SIM905
STEMMER_BY_SCRIPT = {"GREEK": "el", "ARABIC": "ar", "DEVANAGARI": "hi", "TAMIL": "ta", "ARMENIAN": "hy"}


class _Stemmers(threading.local):
    """A stemmer keeps state, so each thread has its own."""

    def __init__(self) -> None:
        self.by_language: dict[str, Stemmer.Stemmer] = {}


_stemmers = _Stemmers()


@lru_cache(maxsize=512)
def latin_stemmer(language: str) -> str:
    """Which stemmer reads the Latin-script words of a page in this language."""
    language = {"nb": "no", "nn": "no"}.get(language, language)
    try:
        Stemmer.Stemmer(language)
    except KeyError:
        return "en"
    return language if language in _SNOWBALL else "en"


def fold(word: str) -> str:
    """Without case, accents or full-width forms."""
    if not word.isascii():
        decomposed = unicodedata.normalize("NFKD", word).casefold()
        word = unicodedata.normalize("NFC", ACCENT.sub("", decomposed)).translate(PLAIN_LETTERS)
    return (word.lower().strip("_") or "_")[:MAX_WORD_LENGTH]


def stem(folded: str, language: str) -> str:
    if len(folded) < 3 or not folded.isalpha():
        return folded
    if not folded.isascii():
        script = unicodedata.name(folded[0], "").partition(" ")[0]
        language = "ru" if _CYRILLIC.search(folded) else STEMMER_BY_SCRIPT.get(script, language)
    stemmers = _stemmers.by_language
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language, 0)
    stemmed: str = stemmers[language].stemWord(folded)
    return stemmed or folded


def term_of(folded: str, stemmers: Sequence[str]) -> tuple[str, ...]:
    """A query's language is unknown, so its words are stemmed for each language in the index."""
    return tuple(dict.fromkeys([stem(folded, language) for language in stemmers or ("en",)]))


def identifier_parts(word: str) -> list[str]:
    """The folded parts of HashMap, NET_READ_TIMEOUT or count++. A plain word has none, and so has C++."""
    if word.isalpha() and (word.islower() or word.istitle()):
        return []
    parts = [fold(part) for part in _CAMEL_HUMP.split(word[:MAX_WORD_LENGTH]) if part]
    return parts if len(parts) > 1 or (word[-1] in "+#" and len(word.rstrip("+#")) > 1) else []


def analyse(text: str, language: str) -> tuple[int, list[tuple[str, int, int]], list[str]]:
    """How many positions a text takes; its (term, position, kind) entries; its words for spelling."""
    position = 0
    entries: list[tuple[str, int, int]] = []
    spellings: list[str] = []
    for word, run in WORD.findall(text):
        if word:
            whole, parts = fold(word), identifier_parts(word)
            entries.append((stem(whole, language), position, WHOLE))
            spellings.append(whole)
            if parts:
                entries += [(stem(part, language), position, PART) for part in parts]
                spellings += parts
            position += 1
        else:
            run = chinese.simplified(run)
            words = chinese.cut(run)
            entries += _unspaced_entries(run, words, position)
            spellings += (word for word in words if 1 < len(word) <= 12)
            position += len(run)
    return position, entries, spellings


def _unspaced_entries(run: str, words: list[str], start: int) -> Iterator[tuple[str, int, int]]:
    offset = 0
    for word in words:
        end = offset + len(word)
        for at in range(offset, end):
            yield run[at], start + at, WHOLE if len(word) == 1 else LOOSE
            if at + 1 < len(run):
                yield run[at : at + 2], start + at, WHOLE if at + 1 < end else LOOSE
        offset = end
