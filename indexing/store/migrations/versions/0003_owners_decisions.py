"""What an owner decides on /admin, and counts of searches with their filters and outcomes."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "steering_rules",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.add_column("sites", sa.Column("accepts_hold", sa.Boolean(), nullable=False, server_default=sa.false()))
    # Without it, the web app has never run here, and makes its own tables when it does.
    if sa.inspect(op.get_bind()).has_table("query_counts"):
        _widen_counts()


def _widen_counts() -> None:
    op.create_table(
        "search_counts",
        sa.Column("day", sa.Integer(), primary_key=True),
        sa.Column("query", sa.Text(), primary_key=True),
        sa.Column("filters", sa.Text(), primary_key=True),
        *(
            sa.Column(name, sa.BigInteger(), nullable=False)
            for name in ("searches", "misses", "corrected", "partial", "seen", "clicks")
        ),
    )
    op.execute("INSERT INTO search_counts SELECT day, query, '', searches, misses, 0, 0, 0, 0 FROM query_counts")
    op.drop_table("query_counts")
    op.create_table(
        "recent_searches",
        sa.Column("query", sa.Text(), primary_key=True),
        sa.Column("mark", sa.Integer(), primary_key=True),
        sa.Column("is_clicked", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False, index=True),
    )
