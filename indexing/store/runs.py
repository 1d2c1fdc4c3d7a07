"""The history of runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.store.schema import runs, sites
from sitebee.indexing.store.site_rows import Site

RUNS_KEPT = 60  # for each site
_TITLES_ONLY_RUNS_KEPT = 3  # a long history would outweigh such a site's pages


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    HELD = "held"  # most of the site looked wrong, so nothing was changed
    DEFERRED = "deferred"  # the site asked for a long wait
    MOVED = "moved"  # its URL redirects to another site


@dataclass
class Run:
    site_id: int
    started_at: float
    finished_at: float
    outcome: str
    message: str = ""  # in the shell's words
    pages: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0
    failed: int = 0
    causes: list[object] | None = None  # the message as data, which runs before 0.3 lack; see crawler/causes.py

    @property
    def health(self) -> str:
        """A run that leaves no pages may have done as it should, but its site is not well."""
        if self.outcome != Outcome.OK or self.pages:
            return self.outcome
        return Outcome.FAILED if self.failed else "empty"


class Stamp(NamedTuple):
    """The end of a run, and what it changes in its site's row."""

    site: Site
    run: Run
    values: dict[str, object]


HAS_GONE_WRONG = (runs.c.outcome != Outcome.OK) | ((runs.c.pages == 0) & (runs.c.failed > 0))
RUN_COLUMNS = [runs.c[name] for name in Run.__dataclass_fields__]
_OF_SITE = runs.c.site_id == sa.bindparam("site")
_LATEST = sa.select(sa.func.max(runs.c.id)).where(_OF_SITE).scalar_subquery()
_STAMP = sites.update().where(sites.c.id == sa.bindparam("site")).values(last_run_id=_LATEST)
_RECENT = sa.select(runs.c.id).where(_OF_SITE).order_by(runs.c.id.desc()).limit(sa.bindparam("kept"))
_PRUNE = runs.delete().where(_OF_SITE, runs.c.id.not_in(_RECENT))


def stamp_sites(db: sa.Connection, stamps: Sequence[Stamp]) -> None:
    if not stamps:
        return
    db.execute(runs.insert(), [vars(stamp.run) for stamp in stamps])
    by_columns: defaultdict[frozenset[str], list[dict[str, object]]] = defaultdict(list)
    pruned = []
    for site, _, values in stamps:
        by_columns[frozenset(values)].append(values | {"site": site.id})
        kept = _TITLES_ONLY_RUNS_KEPT if site.options.titles_only else RUNS_KEPT
        # A deferred run is recorded each time that it is taken up, and counts as a failure.
        if site.run + site.failures > kept:
            pruned.append({"site": site.id, "kept": kept})
    for rows in by_columns.values():
        db.execute(_STAMP, rows)
    if pruned:
        db.execute(_PRUNE, pruned)


def recent_runs(db: sa.Connection, site_id: int | None = None, limit: int = RUNS_KEPT) -> list[Run]:
    """Newest first."""
    query = sa.select(*RUN_COLUMNS).order_by(runs.c.id.desc()).limit(limit)
    return [Run(*row) for row in db.execute(query if site_id is None else query.where(runs.c.site_id == site_id))]
