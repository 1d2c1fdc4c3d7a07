"""A text as hashes of its words and of its runs of words, to tell how much of it has been seen before."""

import re
from array import array
from typing import NamedTuple
from zlib import crc32

from sitebee.indexing.text.fingerprints import VOLATILE

_LONGEST = 20_000  # characters
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")  # scripts without spaces go by characters


class Shingles(NamedTuple):
    words: bytes = b""  # packed as 64-bit numbers, which cross between processes cheaply
    runs: bytes = b""  # of three words within a line, so that a list in another order has the same ones


def words_of(text: str) -> list[str]:
    """Without times, dates and hexadecimal ids."""
    return _WORD.findall(VOLATILE.sub("", text).lower())


def shingles_of(text: str) -> Shingles:
    """Numbers count only in a text that is mostly numbers. Elsewhere they are sizes, counts and years."""
    lines = [_WORD.findall(line) for line in VOLATILE.sub("", text[:_LONGEST]).lower().split("\n")]
    worded = [[word for word in line if not word.isdigit()] for line in lines]
    words, runs = set[int](), set[int]()
    for line in filter(None, worded if 3 * sum(map(len, worded)) > sum(map(len, lines)) else lines):
        hashes = list(map(crc32, map(str.encode, line)))
        words.update(hashes)
        # Unlike that of a string, the hash of a tuple of numbers is the same in every process.
        runs.update(map(hash, zip(hashes, hashes[1:], hashes[2:], strict=False) if hashes[2:] else [tuple(hashes)]))
    return Shingles(array("q", words).tobytes(), array("q", runs).tobytes())
