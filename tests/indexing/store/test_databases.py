"""The databases that people have: an older SQLite, and PostgreSQL in any encoding."""

import re
import sqlite3
import time

import psycopg
import pytest

from sitebee.indexing.store.database import Store
from sitebee.settings import StoreError
from sitebee.settings.options import load_options
from tests.conftest import ROOT
from tests.website import page

# By SQLite's release notes, as SQLAlchemy and Alembic spell them or as plain SQL.
SINCE_3_35 = re.compile(r"\.returning\(|\bop\.drop_column\(|\"[^\"\n]*\b(RETURNING|DROP COLUMN|MATERIALIZED)\b")


def test_no_statement_needs_more_than_sqlite_3_34():
    sources = [
        path for folder in ("crawler", "indexing", "search", "sitebee") for path in (ROOT / folder).rglob("*.py")
    ]
    # That one statement is only ever sent to PostgreSQL.
    assert [path.name for path in sources if SINCE_3_35.search(path.read_text())] == ["host_turns.py"]


def test_an_older_sqlite_is_refused_before_anything_is_written(sitebee, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 26, 0))
    with pytest.raises(StoreError, match=r"needs 3\.34 or later"):
        Store(load_options(data=str(sitebee.data)), create=True)
    assert not sitebee.data.exists()


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_is_not_in_utf8_is_refused_with_the_remedy(sitebee, new_database, encoding):
    url, name = new_database(), f"db{time.monotonic_ns()}"
    with psycopg.connect(url, autocommit=True) as db:
        db.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    env = {"SITEBEE_DATABASE_URL": f"{url.rpartition('/')[0]}/{name}"}
    printed = sitebee.run("index", sitebee.write({"a.html": page("蜜蜂", "мёд")}), env=env, succeeds=False)
    assert f"the encoding {encoding}" in printed and "createdb --encoding UTF8" in printed


def test_the_clients_encoding_does_not_matter(sitebee, use, monkeypatch):
    use("postgres")
    monkeypatch.setenv("PGCLIENTENCODING", "SQL_ASCII")
    sitebee.index({"мёд.html": page("蜜蜂", "honey")})
    assert sitebee.search("honey").hits[0].title == "蜜蜂"
