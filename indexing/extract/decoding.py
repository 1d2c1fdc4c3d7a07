"""The encoding of text files, records and lists of sites."""

import codecs
import re
from itertools import islice
from typing import NamedTuple

from frostwork.encoding import autodetect_encoding
from w3lib.encoding import read_bom, resolve_encoding

_WESTERN = "cp1252"
_FEWEST_TELLING_LETTERS = 4
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
# £, ¥ and fractions beside a number. To the guess they are letters of Central Europe, such as Ł.
_SIGN = re.compile(rb"(?<![A-Za-z\x80-\xff])[\xa3\xa5\xbc-\xbe](?:(?= ?\d)|(?<=\d.)(?![A-Za-z\x80-\xff]))")
_FEWEST_TELLING_SIGNS = 8
# GB 2312's signs and its 3,755 commonest characters.
_COMMON_CHINESE = re.compile(rb"(?:[\0-\x7f]|[\xa1-\xa3\xb0-\xd7][\xa1-\xfe])*+")
_SAMPLE_RUNS = 100_000


class Encoding(NamedTuple):
    codec: str
    doubt: str = ""  # when it is a toss-up, what to tell the owner

    @property
    def errors(self) -> str:
        return "sitebee.western" if self.codec == "utf-8" else "replace"

    def decode(self, data: bytes) -> str:
        return data.decode(self.codec, self.errors).removeprefix("\ufeff")


def encoding_of(data: bytes, declared: str | None = None, url: str | None = None) -> Encoding:
    """By the byte order mark, or else as declared, or else as Firefox guesses it."""
    if known := read_bom(data)[0] or declared:
        return Encoding(resolve_encoding(known) or known)
    guess = resolve_encoding(autodetect_encoding(data, url=url)) or _WESTERN
    if guess == "utf-8" or data.isascii():
        return Encoding(guess)
    # To the guess, one stray byte rules UTF-8 out. But text in another encoding is seldom good UTF-8 by chance.
    runs = [run[0] for run in islice(_NOT_ASCII.finditer(data), _SAMPLE_RUNS)]
    as_utf8 = b" ".join(runs).decode(errors="replace")
    stray = as_utf8.count("\ufffd")
    good = len(as_utf8) - as_utf8.count(" ") - stray
    rival = "cp1251" if guess == _WESTERN else _WESTERN
    if good >= stray:
        guess, rival, is_sure = "utf-8", _WESTERN, good >= 2 * stray
    elif guess == _WESTERN:  # whose words are mostly ASCII
        is_sure = 2 * sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs))
    elif signs := _western_signs(data, url):
        guess, rival, is_sure = _WESTERN, guess, signs >= _FEWEST_TELLING_SIGNS
    else:
        telling = set(data.decode(guess, "replace")) - set(data.decode(_WESTERN, "replace"))
        is_sure = len(telling) >= _FEWEST_TELLING_LETTERS
    return Encoding(guess, "" if is_sure else _doubt(data, guess, rival))


def name_from_url(name: bytes, url: str) -> str:
    """Older servers escape a file's name in their own encoding. It is too short for a guess to tell GBK."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return (
            name.decode("gbk", "replace")
            if _COMMON_CHINESE.fullmatch(name)
            else encoding_of(name, url=url).decode(name)
        )


def _western_signs(data: bytes, url: str | None) -> int:
    """How many there are, if the text is Western without them."""
    rest, count = _SIGN.subn(b"", data)
    if not count or rest.isascii():
        return count
    return count if resolve_encoding(autodetect_encoding(rest, url=url)) == _WESTERN else 0


def _doubt(data: bytes, guess: str, rival: str) -> str:
    """With a word that shows the difference. A letter such as ü is the same byte in many encodings."""
    words = [data[run.start() : run.start() + 20].split()[0] for run in islice(_NOT_ASCII.finditer(data), _SAMPLE_RUNS)]
    word = next((word for word in words if word.decode(guess, "replace") != word.decode(rival, "replace")), words[0])
    readings = (f"{word.decode(name, 'replace')!r} in {name}" for name in (guess, rival))
    return f"its encoding is unclear: it may hold {' or '.join(readings)}. Name it with --encoding"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """A stray byte in UTF-8 was most likely pasted in from a Western file."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode(_WESTERN, "replace"), error.end


codecs.register_error("sitebee.western", _as_western)
