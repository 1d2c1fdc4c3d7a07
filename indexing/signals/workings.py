"""What a pass over a whole site leaves in the store, so that a few edits can be followed up without another."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Self

import msgspec
import sqlalchemy as sa

from sitebee.indexing.content import unpack
from sitebee.indexing.packing import pack
from sitebee.indexing.store.schema import workings

_PAGES_IN_BLOCK = 64
_OUTLINE = -1  # its block


class Node(msgspec.Struct, array_like=True, gc=False):
    """A kept page in the link graph."""

    preference: int  # of several copies, the lowest is shown
    original: int  # the id of the page that links to this one count for
    is_hidden: bool
    rank: float
    texts: dict[str, int]  # of the links to it, each with the number of pages that use it
    owed: float = 0  # rank that edits have given or taken, and that has not been added and passed on


class Outline(msgspec.Struct, gc=False):
    size: int = 0  # kept pages
    consulted: set[int] = set()  # pages whose texts or links had a say in the template or the versions
    spreads: dict[str, int] = {}  # for the link texts that lead to many pages: to how many at most


class Workings:
    """Nodes are read and written in blocks, and only those that are asked for."""

    def __init__(self, site_id: int, outline: Outline, *, is_whole: bool) -> None:
        self.outline, self._site_id, self._is_whole = outline, site_id, is_whole
        self._blocks: defaultdict[int, dict[int, Node]] = defaultdict(dict)

    @classmethod
    def of(cls, site_id: int, outline: Outline, nodes: Mapping[int, Node]) -> Self:
        """They replace the site's stored workings. Without nodes, the site is left with none."""
        new = cls(site_id, outline, is_whole=True)
        for page_id, node in nodes.items():
            new._blocks[new._block_of(page_id)][page_id] = node
        return new

    @classmethod
    def stored(cls, db: sa.Connection, site_id: int) -> Self | None:
        data = db.scalar(sa.select(workings.c.data).where(workings.c.site_id == site_id, workings.c.block == _OUTLINE))
        return cls(site_id, unpack(data, Outline), is_whole=False) if data else None

    def nodes(self, db: sa.Connection, page_ids: Iterable[int]) -> dict[int, Node]:
        """Changes to them are saved. Raises KeyError for a page that the workings do not know."""
        places = {page_id: self._block_of(page_id) for page_id in page_ids}
        if missing := set(places.values()) - self._blocks.keys():
            query = sa.select(workings.c.block, workings.c.data).where(workings.c.site_id == self._site_id)
            for block, data in db.execute(query.where(workings.c.block.in_(missing))):
                self._blocks[block] = unpack(data, dict[int, Node])
        return {page_id: self._blocks[block][page_id] for page_id, block in places.items()}

    def save(self, db: sa.Connection) -> None:
        blocks = {**self._blocks, _OUTLINE: self.outline} if self._blocks else {}
        replaced = sa.true() if self._is_whole else workings.c.block.in_(blocks)
        db.execute(workings.delete().where(workings.c.site_id == self._site_id, replaced))
        if blocks:
            rows = [{"site_id": self._site_id, "block": block, "data": pack(value)} for block, value in blocks.items()]
            db.execute(workings.insert(), rows)

    def _block_of(self, page_id: int) -> int:
        """Pages that were stored together tend to link to each other."""
        return page_id // _PAGES_IN_BLOCK % (self.outline.size // _PAGES_IN_BLOCK + 1)
