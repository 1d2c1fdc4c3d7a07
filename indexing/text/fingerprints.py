"""A number that is equal for texts that differ only in times, request ids and their page's own URL."""

import re
from urllib.parse import unquote
from zlib import crc32

from sitebee.indexing.urls.identity import split_origin

# Times, dates and hexadecimal ids. Starting with one set of characters lets the search skip ahead.
VOLATILE = re.compile(
    r"[\da-f](?:(?<=\d)\d*(?:[:./-]\d+)+\w*|(?<!\w.)(?:(?<=\d)|(?=[a-f-]*\d))[\da-f-]{5,}\b)", re.ASCII
)


def fingerprint(text: str, url: str) -> int:
    """Never zero."""
    path = split_origin(url)[1]
    if len(path) > 1:
        text = text.replace(path, "/").replace(unquote(path), "/")
    return crc32(VOLATILE.sub("", text).encode()) >> 1 or 1
