"""The changes of release 0.3."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("counters", sa.Column("extraction_version", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("login_memory", sa.JSON(none_as_null=True)))
    op.add_column("pages", sa.Column("source_digest", sa.BigInteger(), nullable=False, server_default="0"))
    _create_outranked()
    op.add_column("pages", sa.Column("repeats", sa.Text()))
    # It held the names of closed traps. The next run learns them again, as shapes.
    op.execute("UPDATE sites SET traps = '[]' WHERE CAST(traps AS TEXT) != '[]'")
    op.add_column("pages", sa.Column("anchor_links", sa.Text()))
    op.add_column("runs", sa.Column("causes", sa.JSON(none_as_null=True)))
    _owe_signals()
    _mark_listed_sites()
    _create_list_memories()
    _add_refreshes()


def _add_refreshes() -> None:
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "refresh_requests",
        sa.Column("id", row_id, primary_key=True),
        sa.Column("site_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.Double(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "refreshed",
        sa.Column("id", row_id, primary_key=True),
        sa.Column("site_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("page_id", sa.BigInteger(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "host_turns",
        sa.Column("host", sa.BigInteger(), primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("last", "free", "booked")),
    )


def _mark_listed_sites() -> None:
    """They are known by the two limits that every site of a list was given."""
    op.add_column("sites", sa.Column("listed", sa.Boolean(), nullable=False, server_default=sa.false()))
    sites = sa.table("sites", sa.column("options"), sa.column("listed", sa.Boolean))
    options = sa.cast(sites.c.options, sa.Text)
    op.execute(sites.update().where(options.like('%"max_pages"%'), options.like('%"max_time"%')).values(listed=True))


def _create_outranked() -> None:
    """It is filled when the index is rebuilt."""
    op.create_table(
        "outranked",
        sa.Column("page_id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
        sa.Column("site_id", sa.BigInteger(), nullable=False),
        sa.Column("winner_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("is_for_visitors", sa.Boolean(), nullable=False),
        sa.Column("copied_digest", sa.BigInteger(), index=True),
    )


def _create_list_memories() -> None:
    op.create_table(
        "list_memories",
        sa.Column("site_id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False),
        sa.Column("memory", sa.LargeBinary(), nullable=False),
    )


def _owe_signals() -> None:
    """Signals used to depend on earlier runs, and a public page could be the copy of a private one."""
    op.drop_table("workings")
    sites = sa.table("sites", sa.column("id"), sa.column("signals_stale", sa.Boolean))
    pages = sa.table("pages", sa.column("site_id"), sa.column("authority"))
    with_signals = sa.select(pages.c.site_id).where(pages.c.authority.is_not(None)).group_by(pages.c.site_id)
    op.execute(
        sites.update().where(sites.c.id.in_(with_signals.having(sa.func.count() > 1))).values(signals_stale=True)
    )
