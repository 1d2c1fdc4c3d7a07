"""What a run did to a site, which says how much of its signals must be worked out again."""

from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.fate import Fate
from sitebee.indexing.signals.rows import Row, load_rows
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.schema import contents, pages

MOST_EDITS = 200


class Unedited(NamedTuple):
    """A page as the site's signals last saw it."""

    row: Row
    content: bytes | None
    links: bytes | None


@dataclass
class Touched:
    is_known: bool = True  # False after a run that was cut off
    page_ids: set[int] = field(default_factory=set)  # a page that has no row counts as 0
    edited: dict[int, Unedited] | None = field(default_factory=dict)  # None if there is more to it than a few edits

    def __bool__(self) -> bool:
        return bool(self.page_ids) or not self.is_known

    def add(self, page: PageState, old: PageState | None, store: Store) -> None:
        """Call it before the store has the change."""
        self.page_ids.add(page.id)
        if not (old and self.is_known and len(self.page_ids) <= MOST_EDITS and _is_edit(old, page)):
            self.edited = None
        elif self.edited is not None and page.id not in self.edited:
            blobs = sa.select(contents.c.content, contents.c.links).where(contents.c.page_id == page.id)
            with store.read() as db:
                rows, stored = load_rows(db, pages.c.id == page.id), db.execute(blobs).first()
            # Another process may have removed it.
            self.edited = self.edited | {page.id: Unedited(rows[0], *stored)} if rows and stored else None

    def add_losses(self) -> None:
        """Rows have been deleted."""
        self.page_ids.add(0)
        self.edited = None


def _is_edit(old: PageState, new: PageState) -> bool:
    return old.url == new.url and all(
        page.size and page.fate is Fate.INDEXED and page.failure is None for page in (old, new)
    )
