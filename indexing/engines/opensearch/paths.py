"""Paths as OpenSearch terms. Lucene refuses a long term or prefix, so a path is indexed in pieces.

Each piece starts with a hash of all that comes before it. So a path's last piece stands for the whole path, and as a
prefix it finds exactly the paths that start with it.
"""

import re

from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.urls.identity import MAX_URL_LENGTH

_PIECE = 200  # characters
_LONGEST_FILTER = MAX_URL_LENGTH + _PIECE  # a record's fragment can make a path longer than any filter
_FOLDER_END = re.compile(r"[/?]")


def path_term(path: str) -> str:
    return _piece(path, len(path) // _PIECE * _PIECE)


def path_terms(path: str) -> list[str]:
    return [_piece(path, start) for start in range(0, min(len(path), _LONGEST_FILTER) + 1, _PIECE)]


def folder_terms(path: str) -> list[str]:
    """These spare the commonest filters a prefix query."""
    return [path_term(path[: end.end()]) for end in _FOLDER_END.finditer(path, 0, _LONGEST_FILTER)]


def _piece(path: str, start: int) -> str:
    return (f"#{hash64(path[:start].encode())} " if start else "") + path[start : start + _PIECE]
