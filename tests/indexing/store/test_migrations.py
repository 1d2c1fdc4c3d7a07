import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from sitebee.indexing.store import schema
from sitebee.indexing.store.database import Store, upgrade
from sitebee.settings.options import load_options
from sitebee.web import tables
from tests.search.pages import bodies


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_the_migrations_make_the_tables_that_a_new_store_gets(request, tmp_path, backend):
    url = request.getfixturevalue("new_database")() if backend == "postgres" else ""
    engine = sa.create_engine(url.replace(":", "+psycopg:", 1) or f"sqlite:///{tmp_path}/store.sqlite")
    with engine.begin() as db:
        upgrade(db)
        context = MigrationContext.configure(db)
        differences = compare_metadata(context, [schema.metadata, tables.metadata])
        assert context.get_current_revision() == schema.REVISION
        # On PostgreSQL an exclusion constraint keeps a site's key unique, and Alembic does not see those.
        assert [found[1].columns.keys() for found in differences] == [["key"]] * (backend == "postgres")
    engine.dispose()
    with Store(load_options(data=str(tmp_path), database_url=url)) as store, store.read() as db:
        assert len(db.execute(schema.counters.select()).all()) == 1


def test_a_store_from_a_newer_release_is_refused_and_left_alone(sitebee):
    sitebee.index(bodies(p1="zebra"))
    with closing(sqlite3.connect(sitebee.data / "store.sqlite")) as db:
        with db:
            db.execute("UPDATE alembic_version SET version_num = '9999'")
        assert "newer sitebee" in sitebee.run("rebuild", succeeds=False)
        assert db.execute("SELECT count(*) FROM pages").fetchone() == (1,)


def test_a_file_that_is_no_store_is_a_plain_error(sitebee):
    sitebee.data.mkdir()
    (sitebee.data / "store.sqlite").write_text("not a database, though it has the name of one")
    assert "Cannot use the page store" in sitebee.run("status", succeeds=False)
