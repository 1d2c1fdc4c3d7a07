"""Writing pages, and reading them back for the next visit."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from zlib import crc32

import msgspec
import sqlalchemy as sa
from msgspec.structs import asdict, replace

from sitebee.indexing.page.content import Content, Links, unpack
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.store import changes
from sitebee.indexing.store.schema import contents, counters, link_hashes, outranked, pages, sites, staged
from sitebee.indexing.store.site_rows import IS_COLLECTION, of_site
from sitebee.indexing.text.fingerprints import fingerprint
from sitebee.indexing.urls.identity import alias_key, page_key

_TEXTS_AT_ONCE, _ROWS_AT_ONCE = 200, 500


class PageState(msgspec.Struct, gc=False):
    """What is known of a URL, apart from its text."""

    url: str
    fate: Fate
    site_id: int
    id: int = 0  # given at the first write
    failure: Fate | None = None  # how the last visit to a kept page went wrong
    detail: str = ""
    depth: int = 0
    run: int = 0  # the last run that dealt with it
    checked_at: int = 0  # the last visit that got an answer
    revisit: int = 0  # seconds from then to the next; zero until a second run has seen it
    rules_hash: int = 0  # the extraction rules that read it
    etag: str = ""
    last_modified: str = ""
    digest: int = 0
    links_digest: int = 0  # zero if it has none
    structure_digest: int = 0
    fingerprint: int = 0
    title: str = ""
    size: int = 0
    failing_since: float = 0  # when `failure` was first seen, or when the page was removed if that was recent
    source_digest: int = 0  # of the bytes that it was read from; zero if they must be read again in any case


class PageBody(msgspec.Struct, gc=False):
    """The rest of what a visit read. The empty PageBody erases a page's text."""

    language: str = ""
    type: str = ""
    day: int = 0
    link_share: int = 0
    twin: int = 0
    content: bytes | None = None
    links: bytes | None = None
    link_hashes: bytes = msgspec.field(default=b"", name="marks")  # its name in staged writes


class Write(msgspec.Struct, gc=False):
    state: PageState
    reading: PageBody | None = msgspec.field(default=None, name="version")  # its name in staged writes
    reindex: bool = False
    relink: bool = False  # the site's signals need working out again


_STATE_COLUMNS = [pages.c[name] for name in PageState.__struct_fields__]
_STATES = sa.select(*_STATE_COLUMNS, pages.c.language)
_UPDATE = pages.update().where(pages.c.id == sa.bindparam("page_id"))
_STAGED_IDS = sa.select(staged.c.page_id).where(staged.c.site_id == sa.bindparam("site_id"))
_CONTENTS, _LINKS = (
    sa.select(contents.c.page_id, column).where(contents.c.page_id.in_(sa.bindparam("ids", expanding=True)))
    for column in (contents.c.content, contents.c.links)
)
_FATES = {fate.value: fate for fate in Fate}
_NO_CONTENT = Content().encoded()


def url_hash(url: str) -> int:
    return crc32(alias_key(url).encode()) >> 1


def page_digest(title: str, language: str, content: bytes, *, is_bare: bool) -> int:
    """That of a bare title only has to tell it from the next, and small numbers are stored short."""
    digest = hash64(f"{title}\n{language}\n".encode() + content)
    return digest >> 33 if is_bare else digest


def _is_bare(page: PageState) -> bool:
    return not page.size and page.fate in KEPT


def _implied(page: PageState, language: str) -> tuple[int, int]:
    """The usual digest and fingerprint of a bare title. A directory has millions, so these are not stored."""
    return page_digest(page.title, language, _NO_CONTENT, is_bare=True), fingerprint(f"{page.title}\n", page.url)


def around(site_id: int, urls: Iterable[str]) -> sa.ColumnElement[bool]:
    """The site's rows for these URLs, for their aliases, and perhaps a few others."""
    return (pages.c.site_id == site_id) & pages.c.key.in_(set(map(url_hash, urls)))


def load_states(db: sa.Connection, site_id: int) -> list[PageState]:
    return _states(db, _STATES.where(of_site(site_id)).order_by(pages.c.id))


def states_of(db: sa.Connection, page_ids: Iterable[int]) -> list[PageState]:
    queries = (_STATES.where(pages.c.id.in_(ids)).order_by(pages.c.id) for ids in chunks(sorted(page_ids)))
    return [state for query in queries for state in _states(db, query)]


def find_states(db: sa.Connection, site_id: int, urls: Sequence[str]) -> dict[str, PageState]:
    """By page key, for those of a few hundred URLs that the site has a row for."""
    keys, query = set(map(page_key, urls)), _STATES.where(around(site_id, urls))
    return {key: state for state in _states(db, query) if (key := page_key(state.url)) in keys}


def kept_aliases(db: sa.Connection, site_id: int, url: str) -> list[PageState]:
    """The site's pages at any spelling of a URL."""
    states = _states(db, _STATES.where(around(site_id, [url])).order_by(pages.c.id))
    return [state for state in states if state.fate in KEPT and alias_key(state.url) == alias_key(url)]


def _states(db: sa.Connection, query: sa.Executable) -> list[PageState]:
    return [_state(*row) for rows in db.execute(query).partitions(_ROWS_AT_ONCE) for row in rows]


def _state(*row: Any) -> PageState:
    state = PageState(*row[:-1])
    state.fate, state.failure = _FATES[state.fate], state.failure and _FATES[state.failure]
    if _is_bare(state):
        digest, title_print = _implied(state, language=row[-1])
        state.digest, state.fingerprint = state.digest or digest, state.fingerprint or title_print
    return state


def languages_and_types(db: sa.Connection, page_ids: Sequence[int]) -> dict[int, tuple[str, str]]:
    query = sa.select(pages.c.id, pages.c.language, pages.c.type)
    rows = (row for ids in chunks(page_ids) for row in db.execute(query.where(pages.c.id.in_(ids))))
    return {row.id: (row.language, row.type) for row in rows}


def load_links(db: sa.Connection, page_ids: Sequence[int]) -> Iterator[tuple[int, Links]]:
    for ids in chunks(page_ids):
        for page_id, blob in db.execute(_LINKS, {"ids": ids}).all():
            yield page_id, unpack(blob, Links)


def load_contents(db: sa.Connection, page_ids: Sequence[int]) -> Iterator[tuple[int, Content]]:
    """In the order asked for."""
    for ids in chunks(page_ids, _TEXTS_AT_ONCE):
        blobs = {row.page_id: row.content for row in db.execute(_CONTENTS, {"ids": ids})}
        yield from ((page_id, unpack(blobs.get(page_id), Content)) for page_id in ids)


def link_blobs(db: sa.Connection, site_id: int, first: int, end: int) -> dict[int, bytes | None]:
    """For a site's pages in a range of ids."""
    query = sa.select(contents.c.page_id, contents.c.links, pages.c.site_id).where(pages.c.id == contents.c.page_id)
    rows = db.execute(query.where(contents.c.page_id.between(first, end))).all()
    return {page_id: links for page_id, links, owner in rows if owner == site_id}


def save(db: sa.Connection, writes: Sequence[Write]) -> None:
    """Insert or update pages, in one statement of each kind. A page may appear once."""
    writes = _with_stored_readings(db, writes)
    new = [write for write in writes if not write.state.id]
    old = [write for write in writes if write.state.id]
    if new:
        for write, page_id in zip(new, changes.reserve(db, counters.c.last_page, len(new)), strict=True):
            write.state.id = page_id
        rows = [_row(write.state, write.reading or PageBody()) | {"key": url_hash(write.state.url)} for write in new]
        db.execute(pages.insert(), rows)
    for group in ([w for w in old if w.reading], [w for w in old if not w.reading]):
        if group:
            db.execute(_UPDATE, [_update_row(write) for write in group])
    _delete_contents(db, [write.state.id for write in old if write.reading])
    blobs = [
        {"page_id": write.state.id, "content": write.reading.content, "links": write.reading.links}
        for write in writes
        if write.reading and (write.reading.content or write.reading.links)
    ]
    if blobs:
        db.execute(contents.insert(), blobs)
    hashes = [
        {"page_id": write.state.id, "marks": write.reading.link_hashes}
        for write in writes
        if write.reading and write.reading.link_hashes and not _is_bare(write.state)
    ]
    if hashes:
        db.execute(link_hashes.insert(), hashes)
    _contest_again(db, [write.state.id for write in old if write.state.failure is None])
    changes.record(db, [write.state.id for write in writes if write.reindex])
    mark_signals_stale(db, sorted({write.state.site_id for write in writes if write.relink}))


def restamp(db: sa.Connection, states: Sequence[PageState]) -> None:
    """Save only the ETags and times of pages whose files were written again with the same contents."""
    db.execute(_UPDATE, [{"page_id": page.id, "etag": page.etag, "checked_at": page.checked_at} for page in states])
    _contest_again(db, [page.id for page in states])


def _contest_again(db: sa.Connection, page_ids: Sequence[int]) -> None:
    """These have just been read. One that had given way to a different reading is now the newer, changed or not."""
    if not page_ids or db.scalar(sa.select(outranked.c.page_id).limit(1)) is None:
        return
    winners = pages.alias()
    is_record = pages.c.site_id.in_(collections := sa.select(sites.c.id).where(IS_COLLECTION))
    query = sa.select(pages.c.id).where(
        pages.c.id == outranked.c.page_id,
        winners.c.id == outranked.c.winner_id,
        (pages.c.digest != winners.c.digest) | (pages.c.title != winners.c.title),
        (pages.c.size > 0) | (winners.c.size == 0),
        is_record | winners.c.site_id.not_in(collections),
    )
    for ids in chunks(page_ids):
        if newer := db.scalars(query.where(outranked.c.page_id.in_(ids))).all():
            db.execute(outranked.update().where(outranked.c.page_id.in_(newer)).values(winner_id=outranked.c.page_id))
            changes.record(db, newer)


def _with_stored_readings(db: sa.Connection, writes: Sequence[Write]) -> list[Write]:
    """A page whose text is the same keeps its date, and is indexed again only if the rest of its reading differs."""
    ids = [write.state.id for write in writes if write.reading and not write.reindex and write.state.fate in KEPT]
    query = sa.select(pages.c.id, pages.c.day, pages.c.type, pages.c.link_share)
    stored = {row.id: row for some in chunks(ids) for row in db.execute(query.where(pages.c.id.in_(some)))}
    return [
        replace(write, reading=replace(new, day=old.day), reindex=(new.type, new.link_share) != old[2:])
        if (new := write.reading) and (old := stored.get(write.state.id))
        else write
        for write in writes
    ]


def erasure(page: PageState, fate: Fate, detail: str, *, relink: bool) -> Write:
    """The write that takes a stored page's text away, without a visit."""
    gone = replace(page, fate=fate, detail=detail, failure=None, failing_since=time.time())
    gone.title = gone.etag = gone.last_modified = ""
    gone.size = gone.digest = gone.links_digest = gone.structure_digest = gone.fingerprint = gone.source_digest = 0
    return Write(gone, PageBody(), reindex=True, relink=relink)


def delete(db: sa.Connection, states: Sequence[PageState]) -> None:
    delete_rows(db, [state.id for state in states])
    changes.record(db, [state.id for state in states if state.fate in KEPT])


def delete_rows(db: sa.Connection, page_ids: Sequence[int]) -> None:
    _delete_contents(db, page_ids)
    unstage(db, page_ids)
    for ids in chunks(page_ids):
        db.execute(pages.delete().where(pages.c.id.in_(ids)))


def stage(db: sa.Connection, writes: Sequence[Write]) -> None:
    if not writes:
        return
    unstage(db, [write.state.id for write in writes])
    rows = [{"page_id": w.state.id, "site_id": w.state.site_id, "write": msgspec.msgpack.encode(w)} for w in writes]
    db.execute(staged.insert(), rows)


def load_staged(db: sa.Connection, site_id: int) -> Iterator[list[Write]]:
    return staged_writes(db, db.scalars(_STAGED_IDS, {"site_id": site_id}).all())


def staged_writes(db: sa.Connection, page_ids: Sequence[int]) -> Iterator[list[Write]]:
    """In batches, since each holds a page's text."""
    for ids in chunks(page_ids, _TEXTS_AT_ONCE):
        blobs = db.scalars(sa.select(staged.c.write).where(staged.c.page_id.in_(ids)))
        yield [msgspec.msgpack.decode(blob, type=Write) for blob in blobs]


def staged_write(db: sa.Connection, page_id: int) -> Write | None:
    return next(iter(next(staged_writes(db, [page_id]))), None)


def unstage(db: sa.Connection, page_ids: Sequence[int]) -> None:
    for ids in chunks(page_ids):
        db.execute(staged.delete().where(staged.c.page_id.in_(ids)))


def _row(state: PageState, reading: PageBody | None) -> dict[str, object]:
    row = asdict(state)
    if _is_bare(state):
        implied = _implied(state, reading.language if reading else "")
        row |= {name: 0 for name, value in zip(("digest", "fingerprint"), implied, strict=True) if row[name] == value}
    if reading:
        row |= asdict(reading)
        del row["content"], row["links"], row["link_hashes"]
    return row


def _update_row(write: Write) -> dict[str, object]:
    row = _row(write.state, write.reading)
    row["page_id"] = row.pop("id")
    del row["site_id"]
    if write.reading is None:
        del row["digest"]  # its text is the same
    return row


def _delete_contents(db: sa.Connection, page_ids: Sequence[int]) -> None:
    for ids in chunks(page_ids):
        for table in (contents, link_hashes):
            db.execute(table.delete().where(table.c.page_id.in_(ids)))


def mark_signals_stale(db: sa.Connection, site_ids: Sequence[int]) -> None:
    for ids in chunks(site_ids):
        db.execute(sites.update().where(sites.c.id.in_(ids)).values(signals_stale=True))
