"""Russian typed with the English keyboard layout or in Latin letters, and the reverse of each."""

import re
from itertools import chain

from sitebee.indexing.text.stopwords import STOP_WORDS
from sitebee.search.query import budget
from sitebee.search.query.spelling import Speller

# QWERTY and ЙЦУКЕН, key by key, and then with Shift where that changes more than the case.
_LATIN_KEYS = "qwertyuiop[]asdfghjkl;'zxcvbnm,.`" + '{}:"<>~'
_RUSSIAN_KEYS = "йцукенгшщзхъфывапролджэячсмитьбюё" + "хъжэбюё"
_TO_RUSSIAN = str.maketrans(_LATIN_KEYS, _RUSSIAN_KEYS)
_TO_LATIN = str.maketrans(_RUSSIAN_KEYS[::-1], _LATIN_KEYS[::-1])  # the key without Shift wins
_RUSSIAN = re.compile("[а-яё]+")
_LATIN = re.compile("[a-z][a-z']*")

# What the common ways to romanise Russian have in common. Longer spellings come first.
_LETTERS = (
    "shch:щ sch:щ shh:щ zh:ж kh:х ch:ч sh:ш ts:ц tz:ц ya:я ja:я yu:ю ju:ю yo:е jo:е ye:е x:кс ':ь "
    "a:а b:б c:ц d:д e:е f:ф g:г h:х i:и j:й k:к l:л m:м n:н o:о p:п q:к r:р s:с t:т u:у v:в w:в y:ы z:з"
)
_CYRILLIC_OF = dict(pair.split(":") for pair in _LETTERS.split())
_SPELLING = re.compile("|".join(_CYRILLIC_OF))
_SHORT_I = re.compile("(?<=[аеиоуыэюя])ы")
# What is left of a romanised word when spellings that sound alike are made one.
_ALIKE = [
    (re.compile(spellings), sound)
    for spellings, sound in (
        ("[^a-z]", ""),
        ("shch|sch", "sh"),
        ("dzh|j", "y"),
        ("ph", "f"),
        ("(?<=[kt])h", ""),
        ("x", "ks"),
        ("ts|c(?!h)|q", "k"),
        ("w", "v"),
        ("z(?!h)", "s"),
        ("oo", "u"),
        ("ee|y", "i"),
        ("ie", "e"),
        (r"(.)\1+", r"\1"),
    )
]
_SHORTEST_NEAR, _LONGEST = 4, 40  # letters


def in_other_layout(text: str) -> str:
    """What the same keys would have written."""
    text = text.lower()
    return text.translate(_TO_LATIN if _RUSSIAN.search(text) else _TO_RUSSIAN)


def in_other_script(word: str) -> str:
    """Letter by letter. Empty unless the word is in plain Latin or Russian letters."""
    from anyascii import anyascii

    if _LATIN.fullmatch(word := word.lower()):
        return _SHORT_I.sub("й", _SPELLING.sub(lambda found: _CYRILLIC_OF[found[0]], word))
    return anyascii(word).replace("'", "") if _RUSSIAN.fullmatch(word) else ""


def transliterated(word: str, speller: Speller) -> str:
    """The word on a page that sounds like this one, in the other script. People drop soft signs, and spell by ear."""
    if len(word) > _LONGEST or not (guess := in_other_script(word)):
        return ""
    if guess in STOP_WORDS:
        return guess
    # A cluster leaves the word itself out of those near it.
    near = [guess] * (guess in speller.starting_with(guess, budget.PREFIX_EXPANSIONS))
    sound, near = _sound(guess), near or (speller.near(guess, 2) if len(guess) >= _SHORTEST_NEAR else [])
    alike = (found for found in near if found.isascii() == guess.isascii() and _sound(found) == sound)
    return next(filter(speller.may_offer, chain(alike, [guess])), "")


def _sound(word: str) -> str:
    from anyascii import anyascii

    word = anyascii(word)
    for spellings, sound in _ALIKE:
        word = spellings.sub(sound, word)
    return word
