"""What a site's runs remember of its sitemaps, feeds and other lists."""

import msgspec
import sqlalchemy as sa

from sitebee.indexing.page.content import unpack
from sitebee.indexing.runtime.packing import pack
from sitebee.indexing.store.schema import list_memories


class Listing(msgspec.Struct, omit_defaults=True):
    """One list, as it was last read. A sitemap names all of its pages, and a feed only the latest."""

    entries: dict[str, float] = {}  # by URL: the last change, or 0
    read_at: int = 0  # in full
    link_depth: int | None = None  # of one that only a link leads to

    sitemaps: dict[str, float] = {}  # of an index
    names_host: bool = False  # it has entries on the site's host, if only outside the site's folder
    etag: str = ""
    last_modified: str = ""
    checked_at: int = 0  # in full or not
    index_date: float = 0  # what its index said of it then
    has_belied_index: bool = False  # it has changed while that date stayed

    is_feed: bool = False
    tells_edits: bool = False  # an edit brings any page into it
    unbroken_since: int = 0  # no entry has scrolled off unread since then


class ListMemory(msgspec.Struct, omit_defaults=True):
    """Pages go by their keys."""

    listings: dict[str, Listing] = {}  # by URL
    programs: dict[str, str] = {}  # their names by their roots
    refused: dict[str, int] = {}  # when a list was last found to be missing, or closed to us
    owed: dict[str, bool] = {}  # announced, and not visited yet: whether each has left its list
    gone: set[str] = set()  # those that left their list, and then the index
    proofs: int = 0  # announced changes since the last one that was not


def load_list_memory(db: sa.Connection, site_id: int) -> ListMemory:
    return unpack(db.scalar(sa.select(list_memories.c.memory).where(list_memories.c.site_id == site_id)), ListMemory)


def save_list_memory(db: sa.Connection, site_id: int, memory: ListMemory) -> None:
    db.execute(list_memories.delete().where(list_memories.c.site_id == site_id))
    db.execute(list_memories.insert().values(site_id=site_id, memory=pack(memory)))
