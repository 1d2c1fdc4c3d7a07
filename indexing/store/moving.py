"""Copy a whole store into another, as from SQLite into PostgreSQL."""

from collections.abc import Sequence

import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.indexing.store.leases import free_leases_of_the_dead
from sitebee.indexing.store.schema import metadata, pages, sites
from sitebee.settings import SitebeeError

_ROWS_AT_ONCE = 500


def copy_store(source: Store, target: Store, more_tables: Sequence[sa.Table] = ()) -> int:
    """All or nothing. The source is left as it is. Returns the number of page rows."""
    free_leases_of_the_dead(source)
    with source.read() as old, target.write() as new:
        old.exec_driver_sql("BEGIN")  # one view of all tables
        if old.scalar(sa.select(sites.c.id).where(sites.c.lease_owner.is_not(None)).limit(1)):
            raise SitebeeError(f"A crawl is using {source.name}. Stop it first.")
        if new.scalar(sa.select(sites.c.id).limit(1)):
            raise SitebeeError(f"{target.name} already holds sites. Move into an empty database.")
        for table in [*metadata.sorted_tables, *more_tables]:
            new.execute(table.delete())
            for rows in old.execute(table.select()).mappings().partitions(_ROWS_AT_ONCE):
                new.execute(table.insert(), list(map(dict, rows)))
            if (key := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, key.name)
                new.execute(sa.select(sa.func.setval(sequence, sa.func.max(key))))
        return new.execute(sa.select(sa.func.count()).select_from(pages)).scalar_one()
