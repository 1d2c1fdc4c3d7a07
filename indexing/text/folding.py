"""What makes no difference to a word: case, width, accents, optional vowel points and joiners."""

import re
import unicodedata

MAX_WORD_LENGTH = 100
SOFT_HYPHEN, NON_JOINER = "\xad", "\u200c"
JOINERS = f"{SOFT_HYPHEN}{NON_JOINER}\u200d\u180e"
# Unicode counts these as letters. Like every other apostrophe, they stand between words.
APOSTROPHES = "\u02b9-\u02bf\u02c8\u02ca\u02cb\ua78b\ua78c"
# Going through all of Unicode would slow every start.
_BLOCKS_WITH_MARKS = [
    (0x300, 0xE00),  # Thai and Lao come next, and are written without spaces
    (0xF00, 0x3000),
    (0xA660, 0xAC00),
    (0xFB1E, 0xFE30),
    (0x101FD, 0x12000),
    (0x16AF0, 0x17000),
    (0x1E000, 0x1E950),
]

# Marks that writers may leave out. The vowel signs of Indic scripts are not among them.
OPTIONAL = re.compile(
    f"[{JOINERS}\u034f\u0483-\u0489\u180b-\u180f\u20d0-\u20f0\ufe00-\ufe0f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u0898-\u089f\u08ca-\u08ff"  # Arabic vowels, and the tatweel
    "\u0711\u0730-\u074a\u07eb-\u07f3\u135d-\u135f"  # Syriac, N'Ko and Ethiopic
    "\u093c\u09bc\u0a3c\u0abc\u0b3c\u0c3c\u0cbc\u0951-\u0954\u1cd0-\u1ce8]+"  # the nukta, and Vedic accents
    "|(?<=[\u0400-\u04ff])[\u0300\u0301\u0304\u030f\u0311]+"  # Cyrillic stress; й and ї are letters of their own
    "|(?<=i)\u0307"  # left by the case of İ
)
ACCENT = re.compile("(?<![\u0400-\u04ff])[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]+")
_RUSSIAN = re.compile("[А-я]+")  # like ASCII, it has nothing to fold but its case
_DIGITS = "".join(chr(zero + digit) for zero in (0x660, 0x6F0, 0x966) for digit in range(10))  # Arabic, Persian, Hindi
SAME_LETTERS = str.maketrans("ёٱىیک" + _DIGITS, "еاييك" + "0123456789" * 3)
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def _marks() -> str:
    """As the inside of a character class."""
    codes = {
        code for block in _BLOCKS_WITH_MARKS for code in range(*block) if unicodedata.category(chr(code))[0] == "M"
    }
    firsts, lasts = (sorted(code for code in codes if code + step not in codes) for step in (-1, 1))
    return "".join(f"{first:c}-{last:c}" for first, last in zip(firsts, lasts, strict=True))


MARKS = _marks()


def lowered(word: str) -> str:
    """As `fold`, but with its accents, which stemmers go by."""
    if not (word.isascii() or _RUSSIAN.fullmatch(word)):
        decomposed = unicodedata.normalize("NFKD", word).casefold()
        word = unicodedata.normalize("NFC", OPTIONAL.sub("", decomposed)).translate(SAME_LETTERS)
    return (word.lower().strip("_") or "_")[:MAX_WORD_LENGTH]


def unaccented(word: str) -> str:
    if word.isascii() or _RUSSIAN.fullmatch(word):
        return word
    plain = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFD", word)))
    return plain.translate(PLAIN_LETTERS) or "_"


def fold(word: str) -> str:
    """Without case, accents, optional marks or full-width forms."""
    return unaccented(lowered(word))
