"""Removals, the times that holds go by, sites that are private without a login, declared sites, and versions."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "removals",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("along_with", sa.Text(), nullable=False),
        sa.Column("digest", sa.BigInteger(), nullable=False),
    )
    op.create_index("ix_removals_host", "removals", ["host"])
    op.create_table(
        "vectors",
        sa.Column(
            "page_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("state", sa.SmallInteger(), nullable=False),
        sa.Column("model", sa.Text()),
        sa.Column("fingerprint", sa.BigInteger()),
        sa.Column("first_hash", sa.BigInteger()),
        sa.Column("digest", sa.BigInteger()),
        sa.Column("excerpts", sa.LargeBinary()),
    )
    op.create_index("ix_vectors_first_hash", "vectors", ["first_hash"])
    op.alter_column("pages", "recipe", new_column_name="rules_hash")
    op.alter_column("pages", "likeness", new_column_name="fingerprint")
    op.add_column("pages", sa.Column("failing_since", sa.Double(), nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("in_outage", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("sites", sa.Column("accepted_at", sa.Double(), nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("declared", sa.JSON()))
    op.add_column("sites", sa.Column("version_lists", sa.JSON()))
    op.add_column("pages", sa.Column("version", sa.Text()))
    op.add_column("pages", sa.Column("version_rank", sa.BigInteger()))
    op.add_column("pages", sa.Column("hit_group", sa.BigInteger()))
    op.create_index("ix_sites_private", "sites", ["private"])
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE sites DROP CONSTRAINT sites_key_key, ADD EXCLUDE USING hash (key WITH =)")

    flags = (sa.column(name, sa.Boolean) for name in ("private", "in_outage", "signals_stale"))
    sites = sa.table("sites", sa.column("id"), sa.column("held_since"), sa.column("options", sa.JSON), *flags)
    op.execute(sites.update().where(sites.c.held_since.is_not(None)).values(in_outage=True))
    op.execute(sites.update().where(sites.c.options["public"].as_boolean() == sa.false()).values(private=True))
    # Versions must be found, and the link texts of pages that a private site now hides must no longer count.
    pages = sa.table("pages", sa.column("site_id"), sa.column("size"))
    op.execute(
        sites.update()
        .where(sites.c.id.in_(sa.select(pages.c.site_id).where(pages.c.size > 0)))
        .values(signals_stale=True)
    )
