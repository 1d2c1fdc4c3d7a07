"""Index engines. An engine stores terms and hands back postings; what they mean is decided in `search`."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Protocol

from sitebee.indexing.store.cursor import Cursor
from sitebee.settings import SitebeeError

if TYPE_CHECKING:
    from sitebee.indexing.segment.page import IndexPage

# Raise this when analysis or a stored layout changes: the next run then rebuilds the index from the store.
FORMAT = 4


class IndexUnavailable(SitebeeError):
    """There is no index to search, or its server is down."""


class HiddenPages(Protocol):
    """Pages that a reader must leave out, although the index still has them."""

    def edition(self) -> int:
        """When it changes, the reader asks for the pages again, as it does at each commit."""

    def page_ids(self, cursor: Cursor) -> Collection[int]: ...

    def stand_ins(self, page_ids: Sequence[int]) -> "list[IndexPage]":
        """These exact copies of hidden pages, each with its text."""
