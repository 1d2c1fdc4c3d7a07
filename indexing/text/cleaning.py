"""Text without control characters, so that it is safe in terminals, exports and the index."""

import re
import unicodedata

_ASCII_CONTROLS = dict.fromkeys([*range(0x0A), *range(0x0B, 0x20), 0x7F])
_INVISIBLE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"
)


def printable(text: str) -> str:
    """Drop control and invisible characters. Line feeds stay."""
    if text.isascii():
        return text.translate(_ASCII_CONTROLS)
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def one_line(text: str) -> str:
    return printable(" ".join(text.split())).strip()
