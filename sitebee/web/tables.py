"""What the web app remembers. It lives in the page store, so that any node can answer any request."""

import sqlalchemy as sa
from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text
from sqlalchemy.dialects import postgresql, sqlite

from sitebee.indexing.store.database import Store
from sitebee.settings.options import Options

metadata = MetaData()

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", LargeBinary, nullable=False),
)

MEASURES = (
    "searches",
    "misses",  # those that found nothing
    "corrected",  # those that were answered for another spelling
    "partial",  # those where no hit had every word
    "seen",  # those whose hits a person saw, and so could click
    "clicks",  # those where a hit was opened
)

search_counts = Table(
    "search_counts",
    metadata,
    Column("day", Integer, primary_key=True),  # since 1970, in UTC
    Column("query", Text, primary_key=True),
    Column("filters", Text, primary_key=True),
    *(Column(name, BigInteger, nullable=False) for name in MEASURES),
)

# Who has just made which search, so that a reload is not counted.
recent_searches = Table(
    "recent_searches",
    metadata,
    Column("query", Text, primary_key=True),
    Column("mark", Integer, primary_key=True),
    Column("is_clicked", Boolean, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
)

# Marks are explained in visitors.py.
query_visitors = Table(
    "query_visitors",
    metadata,
    Column("query", Text, primary_key=True),
    Column("mark", Integer, primary_key=True),
    Column("day", Integer, nullable=False),
)

# Recent submissions and sign-ins, for rate limits.
attempts = Table(
    "attempts",
    metadata,
    Column("action", Text, nullable=False),
    Column("mark", Integer, nullable=False),
    Column("expires_at", Double, nullable=False),
    Index("ix_attempts_mark", "mark"),
)

# Proposals that fall inside a private site. They must look like any other, and change nothing.
shelved_submissions = Table(
    "shelved_submissions",
    metadata,
    Column("key", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False, index=True),
)

# Those of staff too.
sessions = Table(
    "admin_sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
)


class WebStore(Store):
    """The page store, with these tables added on first use."""

    def __init__(self, options: Options, *, create: bool = False) -> None:
        super().__init__(options, create=create)
        with self.read() as db:
            is_complete = metadata.tables.keys() <= set(sa.inspect(db).get_table_names())
        if not is_complete:
            with self.lock("migration"), self.write() as db:
                metadata.create_all(db)


def insert_into(db: sa.Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """For ON CONFLICT, which SQLAlchemy spells once for each database."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)
