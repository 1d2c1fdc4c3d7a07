"""The vectors of pages, which follow the change log as the index does. No model is needed to keep them in step."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.outranking import is_outranked
from sitebee.indexing.store.schema import pages, vectors

_IS_INDEXED = (pages.c.fate == Fate.INDEXED) & ~is_outranked(for_visitors=True)


class State(IntEnum):
    STALE = 0  # the page has changed, though perhaps not in the parts that are embedded
    CLAIMED = 1  # being embedded. A change meanwhile makes it stale again, so that the change is not lost
    CURRENT = 2


class PageVectors(NamedTuple):
    page_id: int
    model: str
    fingerprint: int  # of the model
    first_hash: int  # of the first excerpt's text, by which a copy of the page finds these
    digest: int  # of the excerpts
    excerpts: bytes  # see meaning/table.py


_FIELDS = [vectors.c[name] for name in PageVectors._fields]
_HAS_VECTORS = vectors.c.excerpts.is_not(None)


def follow(db: sa.Connection, page_ids: Sequence[int] | None) -> int:
    """Take note that these pages (None: all) have changed. Returns how many have left, and so lost their vectors."""
    if db.scalar(sa.select(vectors.c.page_id).limit(1)) is None:
        return 0
    has_left = ~sa.exists().where(pages.c.id == vectors.c.page_id, _IS_INDEXED)
    dropped = 0
    for chosen in [sa.true()] if page_ids is None else map(vectors.c.page_id.in_, chunks(page_ids)):
        dropped += db.execute(vectors.delete().where(chosen, has_left)).rowcount
        db.execute(vectors.update().where(chosen).values(state=State.STALE))
    return dropped


def pages_by_language(db: sa.Connection) -> dict[str, int]:
    query = sa.select(pages.c.language, sa.func.count()).where(_IS_INDEXED).group_by(pages.c.language)
    return dict(db.execute(query).all())


def model_in_use(db: sa.Connection) -> str | None:
    model: str | None = db.scalar(sa.select(vectors.c.model).where(_HAS_VECTORS).limit(1))
    return model


def waiting(db: sa.Connection, model: str) -> list[int]:
    """The indexed pages whose vectors may be missing, out of date, or another model's."""
    is_done = sa.exists().where(
        vectors.c.page_id == pages.c.id, vectors.c.state == State.CURRENT, vectors.c.model == model
    )
    return list(db.scalars(sa.select(pages.c.id).where(_IS_INDEXED, ~is_done).order_by(pages.c.id)))


def adopt(db: sa.Connection, model: str, fingerprint: int) -> None:
    """Vectors of different models cannot be compared, so those of any other go."""
    db.execute(vectors.delete().where(vectors.c.fingerprint != fingerprint))
    db.execute(vectors.update().where(vectors.c.model != model).values(model=model))


def claim(db: sa.Connection, page_ids: Sequence[int]) -> None:
    is_claimed = vectors.c.page_id.in_(page_ids)
    db.execute(vectors.update().where(is_claimed).values(state=State.CLAIMED))
    if new := set(page_ids).difference(db.scalars(sa.select(vectors.c.page_id).where(is_claimed))):
        db.execute(vectors.insert(), [{"page_id": page_id, "state": State.CLAIMED} for page_id in new])


def save(db: sa.Connection, claimed: Sequence[int], rows: Sequence[PageVectors]) -> None:
    """A claimed page with no row has left the index."""
    db.execute(vectors.delete().where(vectors.c.page_id.in_(set(claimed) - {row.page_id for row in rows})))
    state = sa.case((vectors.c.state == State.CLAIMED, int(State.CURRENT)), else_=int(State.STALE))
    for row in rows:
        db.execute(vectors.update().where(vectors.c.page_id == row.page_id).values(state=state, **row._asdict()))


def load(db: sa.Connection, page_ids: Sequence[int]) -> list[PageVectors]:
    """In order of id."""
    query = sa.select(*_FIELDS).where(_HAS_VECTORS).order_by(vectors.c.page_id)
    found = (db.execute(query.where(vectors.c.page_id.in_(ids))) for ids in chunks(sorted(page_ids)))
    return [PageVectors(*row) for rows in found for row in rows]


def starting_with(db: sa.Connection, first_hashes: Sequence[int]) -> list[int]:
    """For each of these first excerpts, one page that has it."""
    query = sa.select(sa.func.min(vectors.c.page_id)).where(vectors.c.first_hash.in_(first_hashes))
    return list(db.scalars(query.group_by(vectors.c.first_hash)))


def digests(db: sa.Connection) -> list[tuple[int, int]]:
    query = sa.select(vectors.c.page_id, vectors.c.digest).where(_HAS_VECTORS).order_by(vectors.c.page_id)
    return [(page_id, digest) for page_id, digest in db.execute(query)]
