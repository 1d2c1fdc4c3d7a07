"""Words, and the index terms that each one gives. The script decides how a word is analysed."""

import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

import Stemmer

from sitebee.indexing.text import chinese, english, russian
from sitebee.indexing.text.flags import flags_in
from sitebee.indexing.text.folding import (
    APOSTROPHES,
    JOINERS,
    MARKS,
    MAX_WORD_LENGTH,
    NON_JOINER,
    SOFT_HYPHEN,
    lowered,
    unaccented,
)
from sitebee.indexing.text.folding import fold as fold
from sitebee.indexing.text.numbers import whole_numbers

# Scripts written without spaces. Each character takes a position and is a term, as is each pair.
UNSPACED = chinese.HAN + "\u0e01-\u0eff\u3005\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3\uff66-\uff9f"
_LETTERS = rf"[^\W{UNSPACED}{APOSTROPHES}]"
_MARK = rf"(?=[^\0-\x7f])[{MARKS}{JOINERS}]"
# An empty alternative is quicker than a question mark.
_SUFFIX = r"(?:[+＋][+＋]|[#＃](?![^\W\d])|)"
SPACED_WORD = rf"{_LETTERS}++(?:{_MARK}{_LETTERS}*+)*+{_SUFFIX}"

WORD = re.compile(rf"({SPACED_WORD})|([{UNSPACED}]+)")
# One match for each position that the index counts.
POSITION = re.compile(rf"{SPACED_WORD}|[\uff66-\uff9d][{chinese.VOICING}]|[\n{UNSPACED}]")
ASCII_POSITION = re.compile(rf"[0-9A-Za-z_]++{_SUFFIX}|\n")  # the same matches in ASCII text, twice as fast

# A part runs on, up to a capital that follows a small letter, or that starts a word after capitals or digits.
_PART = re.compile(rf"[^_{NON_JOINER}+#](?:[^A-Z_{NON_JOINER}+#]++|(?<![a-z])(?!(?<=[A-Z\d])[A-Z][a-z]{{2}})[A-Z])*+")
_PLAIN_WORD = re.compile(f"[A-Za-zА-я][a-zа-я]{{0,{MAX_WORD_LENGTH - 1}}}")
_NUMBERED = re.compile(r"([^\W\d_]{2,})\d+|\d+([^\W\d_]{2,})")
# A code's number is a part if it is long enough to say something. A hash has too many numbers for that.
_CODE = re.compile(r"[^\W\d_]*+(\d{3,}+)[^\W\d_]*+")
_VERSION = re.compile(r"v\d+")
_ASCII_WORD = re.compile(r"(?!_*+[vV]\d)\w++", re.ASCII)  # but no version, which has a second term
_SHORTEST_PIECE, _MOST_PIECES = 4, 12  # of a word with soft hyphens
_CYRILLIC = re.compile("[а-я]")

# How a term stands in the text: as a word, as part of one, or loosely: across Chinese words, or as a second reading.
# A FORM is a word as it is spelled, which counts for its page but has no position.
WHOLE, PART, LOOSE, FORM = range(4)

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


@lru_cache(maxsize=2**13)  # identifiers are made of few words
def stems(word: str, language: str) -> tuple[str, ...]:
    """Of a lowered word. A stemmer needs the accents, but the word may be typed without, so it can have two stems."""
    plain = unaccented(word)
    if plain == word:
        return (stem(word, language),)
    return tuple(dict.fromkeys([unaccented(stem(word, language)), stem(plain, language)]))


def term_of(word: str, stemmers: Sequence[str]) -> tuple[str, ...]:
    """A query's language is unknown, so its words are stemmed for each language in the index."""
    if len(stemmers) == 1 and word.isascii() and word.isalpha():  # most are
        return (stem(word[:MAX_WORD_LENGTH].lower(), stemmers[0]),)
    word = lowered(word)
    terms = [term for language in stemmers or ("en",) for term in stems(word, language)]
    if not word.isascii():
        terms += [term for form in russian.noun_forms(word) if len(term := stem(form, "ru")) > 2]
    return tuple(dict.fromkeys(terms))


@lru_cache(maxsize=2**12)
def related_terms(word: str, term: tuple[str, ...]) -> tuple[str, ...]:
    """The stems of a word's irregular forms and near relatives, other than those of its own term."""
    word = fold(word)
    if word.isascii():
        found = [stem(form, "en") for form in english.irregular_forms(word)]
    else:
        found = russian.related_stems(word, term[0])
        of_forms = (stem(form, "ru") for form in sorted(russian.dictionary_forms(word)))
        # A short stem may be a word that is on every page, as that of "имя" is.
        found += (own for own in of_forms if len(own) > 2 or not russian.is_function_word(own))
    return tuple(own for own in dict.fromkeys(found) if own not in term)


def form_term(word: str) -> str:
    """What tells a folded English word such as "animation" from others with its stem, such as "animal".

    Empty for a word that is only inflected. Terms for all of those would make the index far larger.
    """
    if not word.isascii() or word.endswith("ed") or word[len(stem(word, "en")) :] in ("", "e", "s", "es"):
        return ""
    return f"={word.removesuffix('s')}"


def identifier_parts(word: str) -> list[str]:
    """The lowered parts of HashMap, NET_READ_TIMEOUT or count++. A plain word has none, and so has C++."""
    if word.isalpha() and (word.islower() or word.istitle()):
        return []
    parts = list(map(str.lower if word.isascii() else lowered, _PART.findall(word, 0, MAX_WORD_LENGTH)))
    return parts if len(parts) > 1 or (word[-1] in "+#" and len(word.rstrip("+#")) > 1) else []


def _parts(word: str) -> list[str]:
    """Those of an identifier, the name in Jinja2 or 64bit, and the number in W48213."""
    parts = identifier_parts(word)
    if word.replace("_", "").isalpha() or word.isdigit():
        return parts
    numbered = filter(None, map(_NUMBERED.fullmatch, parts or [word]))
    codes = filter(None, map(_CODE.fullmatch, [part for part in parts or [word] if not part.isdigit()]))
    return parts + [lowered(part) for found in (*numbered, *codes) for part in found.groups() if part]


def _hyphenated_parts(word: str) -> list[str]:
    """Soft hyphens may part syllables as well as words, so any run of pieces may be a word."""
    pieces = word[:MAX_WORD_LENGTH].split(SOFT_HYPHEN, _MOST_PIECES - 1)
    count = len(pieces)
    runs = ("".join(pieces[start:end]) for end in range(count + 1) for start in range(end) if end - start < count)
    return [lowered(run) for run in runs if len(run) >= _SHORTEST_PIECE]


def analyse(text: str, language: str) -> tuple[int, list[tuple[str, int, int]], list[str]]:
    """How many positions a text takes; its (term, position, kind) entries; its words for spelling."""
    if _PLAIN_WORD.fullmatch(text):  # most tokens are
        word = text.lower()
        return 1, [(stem(word, language), 0, WHOLE)], [word]
    if _ASCII_WORD.fullmatch(text):  # and most others are identifiers or numbers
        word, parts = lowered(text), _parts(text)
        of_parts = [(stems(part, language)[0], 0, PART) for part in parts]
        return 1, [(stem(word, language), 0, WHOLE), *of_parts], [word, *parts]
    position = 0
    entries: list[tuple[str, int, int]] = []
    spellings: list[str] = []
    flags, numbers = ({}, {}) if text.isidentifier() else (flags_in(text), whole_numbers(text, language))
    for match in WORD.finditer(text):
        word, run = match.groups()
        if word:
            whole, parts = lowered(word), _parts(word.replace(SOFT_HYPHEN, ""))
            first, *others = stems(whole, language)
            entries.append((first, position, WHOLE))
            spellings.append(unaccented(whole))
            if flags and match.start() in flags:
                others.append(flags[match.start()])
            if numbers and match.start() in numbers:
                others.append(numbers[match.start()][:MAX_WORD_LENGTH])
            if whole[0] == "v" and _VERSION.fullmatch(whole):
                others.append(whole[1:])
            if others:
                entries += [(term, position, LOOSE) for term in others]
            if parts:
                spellings += map(unaccented, parts)
            if SOFT_HYPHEN in word:
                parts += _hyphenated_parts(word)
            if parts:
                entries += [(term, position, PART) for part in parts for term in stems(part, language)]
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
