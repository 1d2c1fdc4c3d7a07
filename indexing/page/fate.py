"""What can become of a URL."""

from enum import IntEnum


class Fate(IntEnum):
    """The numbers are stored: never reuse one."""

    INDEXED = 0
    DUPLICATE = 1
    REDIRECT = 2
    NOT_FOUND = 3
    SOFT_404 = 4
    NOINDEX = 5
    ROBOTS = 6
    OUT_OF_SCOPE = 7
    TRAP = 8
    EMPTY = 9
    NEEDS_JAVASCRIPT = 10
    LISTING = 11
    UNSUPPORTED = 12
    TOO_LARGE = 13
    UNREADABLE = 14
    HTTP_ERROR = 15
    UNREACHABLE = 16
    REDIRECT_LOOP = 17
    DROPPED = 18
    UNPUBLISHED = 19
    EXPIRED = 20
    DENIED = 21
    TAKEN_DOWN = 22
    SIGN_IN = 23
    REPLACED = 24
    BUSY = 25
    PIPELINE_ERROR = 26
    REMOVED = 27
    IGNORED = 28
    BY_PRODUCT = 29
    FOLLOW_ONLY = 35
    ARCHIVE = 41
    ATTACHMENT = 42
    STUB = 43
    REVISION = 44
    EDIT_FORM = 45

    @property
    def label(self) -> str:
        return _LABELS.get(self) or self.name.lower().replace("_", " ")


_LABELS = {
    Fate.BY_PRODUCT: "by-product of a site generator",
    Fate.FOLLOW_ONLY: "only followed for its links",
    Fate.ATTACHMENT: "attachment page",
    Fate.STUB: "redirect stub",
    Fate.REVISION: "old revision",
    Fate.SOFT_404: "not-found page served as 200",
    Fate.ROBOTS: "forbidden by robots.txt",
    Fate.TRAP: "crawler trap",
    Fate.NEEDS_JAVASCRIPT: "empty without JavaScript",
    Fate.LISTING: "sitemap or feed",
    Fate.UNSUPPORTED: "unsupported file type",
    Fate.HTTP_ERROR: "HTTP error",
    Fate.UNPUBLISHED: "not meant for publishing",
    Fate.EXPIRED: "past its unavailable_after date",
    Fate.DENIED: "access denied",
    Fate.TAKEN_DOWN: "unavailable for legal reasons",
    Fate.SIGN_IN: "sign-in page",
    Fate.REPLACED: "replaced by a text that other pages show too",
    Fate.BUSY: "asked for a long wait",
    Fate.PIPELINE_ERROR: "error in an item pipeline",
    Fate.IGNORED: "ignored by a downloader middleware",
    Fate.REMOVED: "removed by the owner",
    Fate.DROPPED: "dropped by an item pipeline",
}

# The page only shows what others hold. The pass over its site decides that, each time afresh.
VIEWS = frozenset({Fate.ARCHIVE, Fate.ATTACHMENT, Fate.STUB, Fate.REVISION, Fate.EDIT_FORM})
# The page's text is in the store.
KEPT = frozenset({Fate.INDEXED, Fate.DUPLICATE}) | VIEWS
# The page was deleted or closed to the public, so what lists still show of it must not be found.
GONE = frozenset(
    {
        *(Fate.NOT_FOUND, Fate.SOFT_404, Fate.TAKEN_DOWN, Fate.REPLACED, Fate.REMOVED),
        *(Fate.DENIED, Fate.SIGN_IN, Fate.UNPUBLISHED, Fate.EXPIRED),
    }
)
# A link to it counts for a page.
LINK_ENDS = KEPT | {Fate.REDIRECT}
# The visit went badly, which by itself says nothing about the page: a stored copy stays.
TRANSIENT = frozenset(
    {
        Fate.HTTP_ERROR,
        Fate.UNREACHABLE,
        Fate.REDIRECT_LOOP,
        Fate.UNREADABLE,
        Fate.TOO_LARGE,
        Fate.DENIED,
        Fate.BUSY,
        Fate.IGNORED,
        Fate.PIPELINE_ERROR,
    }
)
BROKEN = TRANSIENT - {Fate.IGNORED} | {Fate.NOT_FOUND, Fate.SOFT_404, Fate.TAKEN_DOWN, Fate.REPLACED}
