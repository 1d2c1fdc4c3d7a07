"""Removals by the owner, the times that holds go by, and sites that are private without a login."""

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
    op.alter_column("pages", "recipe", new_column_name="rules_hash")
    op.alter_column("pages", "likeness", new_column_name="fingerprint")
    op.add_column("pages", sa.Column("failing_since", sa.Double(), nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("in_outage", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("sites", sa.Column("accepted_at", sa.Double(), nullable=False, server_default="0"))
    op.add_column("sites", sa.Column("declared", sa.JSON()))
    op.create_index("ix_sites_private", "sites", ["private"])

    flags = (sa.column(name, sa.Boolean) for name in ("private", "in_outage", "signals_stale"))
    sites = sa.table("sites", sa.column("host"), sa.column("held_since"), sa.column("options", sa.JSON), *flags)
    op.execute(sites.update().where(sites.c.held_since.is_not(None)).values(in_outage=True))
    op.execute(sites.update().where(sites.c.options["public"].as_boolean() == sa.false()).values(private=True))
    # The link texts of pages that a private site now hides must no longer count.
    private_hosts = sa.select(sites.c.host).where(sites.c.private).correlate(None)
    op.execute(sites.update().where(~sites.c.private, sites.c.host.in_(private_hosts)).values(signals_stale=True))
