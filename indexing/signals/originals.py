"""Which of several copies of a page stands for them."""

import re
from functools import lru_cache

from sitebee.indexing.urls.identity import without_query
from sitebee.indexing.urls.versions import UNVERSIONED_RANK, Placing, folders_of

_LANGUAGE_FOLDER = re.compile(r"([a-z]{2})(?:[-_][a-z]{2,4})?", re.IGNORECASE)
# A page under one of these may be untranslated and say so. Other short names are more often sections.
_COMMON_LANGUAGES = frozenset(
    {"ar", "cs", "de", "en", "es", "fa", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "sv", "tr", "uk", "vi", "zh"}
)
_FOLDERS_LOOKED_AT = 3


def precedence(url: str, language: str, placing: Placing | None) -> tuple[int, int]:
    """Lower is better. It outranks what the copies say of each other, since each version names itself as canonical."""
    folder = without_query(url).rpartition("/")[0] + "/"
    return _translation_order(folder, language), -(placing.rank if placing else UNVERSIONED_RANK)


@lru_cache(maxsize=1024)
def _translation_order(folder: str, language: str) -> int:
    """A translation's folder is filled up with the original's pages, and the original is most often in English."""
    for _, segment, _ in folders_of(folder)[:_FOLDERS_LOOKED_AT]:
        code = match[1].lower() if (match := _LANGUAGE_FOLDER.fullmatch(segment)) else ""
        if code and (code == language or code in _COMMON_LANGUAGES):
            return 3 if language not in (code, "") else 1 if code == "en" else 2
    return 0
