"""The number by which a stored page remembers how it was read. When its site's differs, it is read again."""

from enum import IntFlag
from zlib import crc32

from sitebee.indexing.extract.source import EXTRACTION_VERSION, Rules
from sitebee.indexing.store.pages import PageState
from sitebee.settings.site_options import SiteOptions

_FLAG_BITS = 0b11


class Ignored(IntFlag):
    """Directives that the owner overrules. What came in by that must go again when they no longer do."""

    NOINDEX = 1
    NOFOLLOW = 2


def rules_hash(options: SiteOptions, *, is_follow_only: bool) -> int:
    """It fits 16 bits. It is negative if a directive is ignored, and its last bits then say which."""
    value = crc32(repr((EXTRACTION_VERSION, Rules.of(options), options.render, is_follow_only)).encode()) >> 17
    ignored = Ignored.NOINDEX * options.ignore_noindex | Ignored.NOFOLLOW * options.ignore_nofollow
    return -(value & ~_FLAG_BITS | ignored) if ignored else value


def ignored_in(page: PageState) -> Ignored:
    return Ignored(-page.rules_hash & _FLAG_BITS if page.rules_hash < 0 else 0)
