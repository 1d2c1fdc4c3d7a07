"""The tables. A change here needs a migration in migrations/versions, and a new REVISION."""

from typing import Any

import msgspec
from sqlalchemy import (
    DDL,
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    event,
)

from sitebee.indexing.page.document import RANKED, Signals, facts

REVISION = "0005"

metadata = MetaData()
# SQLite only makes a key the row id, and so stores it for free, when its type is spelled INTEGER.
_Id = BigInteger().with_variant(Integer, "sqlite")


class _FileType(TypeDecorator[str]):
    """Nearly every page is HTML, which is stored as the empty string."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: object) -> str | None:
        return "" if value == "html" else value

    def process_result_value(self, value: str | None, dialect: object) -> str | None:
        return "html" if value == "" else value


def _column(name: str, kind: Any, default: object) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _signal(field: msgspec.structs.FieldInfo) -> Column[Any]:
    is_level = field.name in facts(RANKED, of=Signals)
    return Column(field.name, SmallInteger if is_level else Text if field.type == str | None else BigInteger)


# One row. Writers update it, which also puts `changes` in commit order.
counters = Table(
    "counters",
    metadata,
    Column("store_id", Text, primary_key=True),
    _column("last_page", BigInteger, 0),
    _column("last_change", BigInteger, 0),
    _column("forgotten_change", BigInteger, 0),
    _column("extraction_version", Integer, 0),  # the latest for which the sites have been made due
)

sites = Table(
    "sites",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("key", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False, index=True),
    _column("bare", Boolean, False),
    _column("folder", Text, ""),
    _column("options", JSON, {}),
    _column("state", Text, "active"),
    _column("submitted", Boolean, False),
    _column("private", Boolean, False),
    Column("created_at", Double, nullable=False),
    Column("indexed_at", Double),
    _column("pages", Integer, 0),
    _column("due_at", Double, 0),
    _column("not_before", Double, 0),
    _column("revisit_all", Boolean, False),
    _column("failures", Integer, 0),
    Column("held_since", Double),
    _column("run", Integer, 0),
    Column("run_started_at", Double),
    Column("last_run_id", BigInteger),
    Column("lease_owner", Text),
    _column("lease_until", Double, 0),
    _column("traps", JSON, []),
    Column("template", LargeBinary),
    _column("signals_stale", Boolean, False),
    _column("in_outage", Boolean, False),
    _column("accepted_at", Double, 0),
    Column("declared", JSON(none_as_null=True)),
    Column("version_lists", JSON(none_as_null=True)),
    _column("accepts_hold", Boolean, False),
    _column("listed", Boolean, False),
    Column("login_memory", JSON(none_as_null=True)),
    Index("ix_sites_private", "private"),
    Index("ix_sites_due", "due_at"),
    Index("ix_sites_lease", "lease_owner"),
    sqlite_autoincrement=True,  # a removed site's id must not pass to another
)
# A key can be longer than the 2,704 bytes that PostgreSQL's B-tree takes. A hash index takes any length.
_HASHED_KEY = "ALTER TABLE sites DROP CONSTRAINT sites_key_key, ADD EXCLUDE USING hash (key WITH =)"
event.listen(sites, "after_create", DDL(_HASHED_KEY).execute_if(dialect="postgresql"))  # type: ignore[no-untyped-call]

# One row for each URL met. The bulky parts are in `contents`, so that scans and revisits stay cheap.
pages = Table(
    "pages",
    metadata,
    Column("id", _Id, primary_key=True, autoincrement=False),
    Column("site_id", BigInteger, nullable=False),
    Column("key", Integer, nullable=False),  # a hash that the usual spellings of one URL share
    Column("url", Text, nullable=False),
    Column("fate", SmallInteger, nullable=False),
    Column("failure", SmallInteger),
    Column("detail", Text, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("run", Integer, nullable=False),
    Column("checked_at", BigInteger, nullable=False),
    Column("revisit", Integer, nullable=False),
    Column("rules_hash", SmallInteger, nullable=False),
    Column("etag", Text, nullable=False),
    Column("last_modified", Text, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("links_digest", Integer, nullable=False),
    Column("fingerprint", Integer, nullable=False),
    Column("title", Text, nullable=False),
    Column("language", Text, nullable=False),
    Column("type", _FileType, nullable=False),
    Column("day", Integer, nullable=False),
    Column("size", Integer, nullable=False),
    Column("link_share", SmallInteger, nullable=False),
    Column("twin", Integer, nullable=False),  # a hash of the title and main heading, which near copies share
    *map(_signal, msgspec.structs.fields(Signals)),
    _column("failing_since", Double, 0),
    _column("structure_digest", Integer, 0),
    _column("source_digest", BigInteger, 0),
    Index("ix_pages_site_key", "site_id", "key"),
)

contents = Table(
    "contents",
    metadata,
    Column("page_id", _Id, primary_key=True, autoincrement=False),
    Column("links", LargeBinary),
    Column("content", LargeBinary),
)

# Where each page links or redirects to, in a form that the database can search; see link_hashes.py.
link_hashes = Table(
    "link_marks",
    metadata,
    Column("page_id", _Id, primary_key=True, autoincrement=False),
    Column("marks", LargeBinary, nullable=False),
)

# The pages that give way to another site's page at their URL; see outranking.py.
outranked = Table(
    "outranked",
    metadata,
    Column("page_id", _Id, primary_key=True, autoincrement=False),
    Column("site_id", BigInteger, nullable=False),
    Column("winner_id", BigInteger, nullable=False, index=True),  # its own, from a new reading until that is judged
    Column("is_for_visitors", Boolean, nullable=False),  # they are still shown it, since the winner is private
    Column("copied_digest", BigInteger, index=True),  # its digest, if its site may have exact copies of it
)

# For search by meaning. Only `state` is set until the page is first embedded.
vectors = Table(
    "vectors",
    metadata,
    Column("page_id", _Id, primary_key=True, autoincrement=False),
    Column("state", SmallInteger, nullable=False),
    Column("model", Text),
    Column("fingerprint", BigInteger),
    Column("first_hash", BigInteger, index=True),
    Column("digest", BigInteger),
    Column("excerpts", LargeBinary),
)

# Changes to stored pages wait here until their run has proved sound.
staged = Table(
    "staged",
    metadata,
    Column("page_id", _Id, primary_key=True, autoincrement=False),
    Column("site_id", BigInteger, nullable=False, index=True),
    Column("write", LargeBinary, nullable=False),
)

# Pages that were asked for over HTTP, until they have been read.
refresh_requests = Table(
    "refresh_requests",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("site_id", BigInteger, nullable=False, index=True),
    Column("url", Text, nullable=False),
    _column("failures", Integer, 0),
    _column("not_before", Double, 0),
    sqlite_autoincrement=True,  # a request that is under way must not close a later one
)

# Pages that have been refreshed since a run last took their site. That run must not write over them.
refreshed = Table(
    "refreshed",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("site_id", BigInteger, nullable=False, index=True),
    Column("page_id", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

# See host_turns.py. Only a cluster uses it.
host_turns = Table(
    "host_turns",
    metadata,
    Column("host", BigInteger, primary_key=True, autoincrement=False),  # a hash
    *(_column(name, Double, 0) for name in ("last", "free", "booked")),
)

# What a site's sitemaps and feeds said when they were last read. A site without any has no row.
list_memories = Table(
    "list_memories",
    metadata,
    Column("site_id", _Id, primary_key=True, autoincrement=False),
    Column("memory", LargeBinary, nullable=False),
)

# Pages that the index has yet to look at again.
changes = Table(
    "changes",
    metadata,
    Column("number", _Id, primary_key=True, autoincrement=False),
    Column("page_id", BigInteger, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("site_id", BigInteger, nullable=False, index=True),
    Column("started_at", Double, nullable=False),
    Column("finished_at", Double, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("message", Text, nullable=False),
    *(Column(name, Integer, nullable=False) for name in ("pages", "added", "changed", "removed", "failed")),
    Column("causes", JSON(none_as_null=True)),
)

# Pins and synonyms from /admin; see settings/steering_rules.py.
steering_rules = Table(
    "steering_rules",
    metadata,
    Column("id", _Id, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("kind", "query", "target")),
    sqlite_autoincrement=True,  # a form that is sent twice must not delete another rule
)

# URLs that the owner has taken out. They outlast the sites that held them.
removals = Table(
    "removals",
    metadata,
    Column("id", _Id, primary_key=True),
    Column("key", Text, nullable=False),
    Column("host", Text, nullable=False, index=True),
    Column("url", Text, nullable=False),
    Column("along_with", Text, nullable=False),
    Column("digest", BigInteger, nullable=False),
)
