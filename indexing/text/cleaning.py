"""Text without control characters, so that it is safe in terminals, exports and the index."""

import re
import unicodedata
from itertools import accumulate, count
from operator import add

_ASCII_CONTROLS = bytes([*range(0x0A), *range(0x0B, 0x20), 0x7F])
_OTHER_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000"
_OTHER_SPACES += "".join(map(chr, range(0x2000, 0x200B)))
_HYPHENATED = re.compile(r"(?<![\w\xad])\w++(?:\xad++\w++)+")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in saved terminal output
_INVISIBLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)
_ASCII_STAND_INS = bytes.maketrans(
    _ASCII_CONTROLS, bytes(0x20 * (chr(code) in _OTHER_SPACES) for code in _ASCII_CONTROLS)
)
_PLAIN_ASCII = bytes([0x0A, *range(0x20, 0x7F)])
_UNUSUAL = re.compile(_INVISIBLE.pattern[:-1] + _OTHER_SPACES.replace("\n", "") + "]")


def printable(text: str) -> str:
    """Drop control and invisible characters. Line feeds stay."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_CONTROLS).decode()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text) if _INVISIBLE.search(_rare_part(text)) else text)


def hyphenated_words(text: str) -> list[str]:
    """Those with soft hyphens. Cleaning takes these out, but they show where the parts of a compound begin."""
    return sorted(set(_HYPHENATED.findall(unicodedata.normalize("NFC", text)))) if "\xad" in text else []


def without_colours(text: str) -> str:
    return _COLOUR_CODE.sub("", text)


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isascii() and line.isprintable() else printable(without_colours(line)).strip()


def line_starts(lines: list[str]) -> list[int]:
    """Where each starts in the text that they were split from, and then where another would."""
    return [0, *map(add, accumulate(map(len, lines)), count(1))]


def with_stand_ins(text: str) -> str:
    """Of the same length: a plain space for each other space, and a NUL for each invisible character."""
    text = text.replace("\xa0", " ").replace("\u200b", "\0")
    if text.isascii():
        return text.encode().translate(_ASCII_STAND_INS).decode()
    for character in set(_UNUSUAL.findall(_rare_part(text))):
        text = text.replace(character, " " if character in _OTHER_SPACES else "\0")
    return text


def spaced_printable(text: str) -> str:
    """As `printable`, but tabs stay, and other spaces become plain ones."""
    return "\t".join(with_stand_ins(part).replace("\0", "") for part in text.split("\t"))


def _rare_part(text: str) -> str:
    """All but plain ASCII, which is dropped in a fraction of the time that a pattern takes to pass over it."""
    return text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII).decode(errors="surrogatepass")
