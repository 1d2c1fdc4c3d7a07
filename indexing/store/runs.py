"""The history of runs."""

from dataclasses import asdict, dataclass
from enum import StrEnum

import sqlalchemy as sa

from indexing.store.schema import runs

RUNS_KEPT = 60  # for each site


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    HELD = "held"  # most of the site looked wrong, so nothing was changed
    DEFERRED = "deferred"  # the site asked for a long wait
    MOVED = "moved"  # its address redirects to another site


@dataclass
class Run:
    site_id: int
    started_at: float
    finished_at: float
    outcome: str
    message: str = ""
    pages: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    failed: int = 0


RUN_COLUMNS = [runs.c[name] for name in Run.__dataclass_fields__]


def record_run(db: sa.Connection, run: Run, number: int) -> int:
    """`number` counts the site's runs. Returns the row's id."""
    if number > RUNS_KEPT:
        recent = (
            sa.select(runs.c.id).where(runs.c.site_id == run.site_id).order_by(runs.c.id.desc()).limit(RUNS_KEPT - 1)
        )
        db.execute(runs.delete().where(runs.c.site_id == run.site_id, runs.c.id.not_in(recent)))
    return int(db.execute(runs.insert().returning(runs.c.id), asdict(run)).scalar_one())


def recent_runs(db: sa.Connection, site_id: int | None = None, limit: int = RUNS_KEPT) -> list[Run]:
    """Newest first."""
    query = sa.select(*RUN_COLUMNS).order_by(runs.c.id.desc()).limit(limit)
    return [Run(*row) for row in db.execute(query if site_id is None else query.where(runs.c.site_id == site_id))]
