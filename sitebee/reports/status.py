"""How each site is doing."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.leases import dead_owners, is_due
from sitebee.indexing.store.runs import HAS_GONE_WRONG, RUN_COLUMNS, Outcome, Run
from sitebee.indexing.store.schema import outranked, pages, runs, sites, staged
from sitebee.indexing.store.site_rows import ACTIVE, PENDING, SITE_COLUMNS, Site, of_site
from sitebee.settings import SitebeeError
from sitebee.settings.site_options import DAY

_WITH_LAST_RUN = sites.outerjoin(runs, runs.c.id == sites.c.last_run_id)
# Only a site with no pages can be in trouble with no failures, so few runs are looked at.
_EMPTIED = sa.exists().where(runs.c.id == sites.c.last_run_id, HAS_GONE_WRONG).correlate(sites)
IN_TROUBLE = (sites.c.failures > 0) | ((sites.c.pages == 0) & _EMPTIED)
# Only the URLs that several sites hold are looked at.
_OUTRANKED = sa.select(sa.func.count()).where(
    pages.c.id.in_(sa.select(outranked.c.page_id)), pages.c.fate == Fate.INDEXED
)
# A site's count is stored when its run ends. Until then its rows are counted.
_COUNTED = sa.select(sa.func.count()).where(pages.c.site_id == sites.c.id, pages.c.fate == Fate.INDEXED)
_PAGES_NOW = sa.case(
    (sites.c.run_started_at.is_(None), sites.c.pages), else_=_COUNTED.correlate(sites).scalar_subquery()
)


@dataclass
class SiteStatus:
    site: Site
    last_run: Run | None
    accepted_at: float | None  # when a held change will be taken as real
    is_being_crawled: bool
    pages: int  # in the index, or on their way there

    @property
    def health(self) -> str:
        site = self.site
        if site.state != ACTIVE:
            return site.state
        if self.is_being_crawled:
            return "crawling"
        if site.run_started_at and not (self.last_run and self.last_run.outcome == Outcome.DEFERRED):
            return "interrupted"
        health = self.last_run.health if self.last_run else "new"
        return "empty" if health == Outcome.OK and not site.pages else health

    @property
    def is_due(self) -> bool:
        return self.site.due_at <= time.time()

    def as_json(self) -> dict[str, Any]:
        site, run = self.site, self.last_run and vars(self.last_run)
        if run:
            run = run | {name: iso_time(run[name]) for name in ("started_at", "finished_at")}
            del run["site_id"], run["causes"]
        return {
            "id": site.id,
            "url": site.url,
            "folder": site.folder or None,
            "state": site.state,
            "health": self.health,
            "private": site.private,
            "submitted": site.submitted,
            "pages": self.pages,
            "last_indexed": iso_time(site.indexed_at),
            "next_due": iso_time(site.due_at or site.created_at) if site.is_recrawled else None,
            "failures": site.failures,
            "held_since": iso_time(site.held_since),
            "held_until": iso_time(self.accepted_at),
            "options": site.given_options,
            "last_run": run,
        }


@dataclass
class Totals:
    sites: int
    pages: int  # private ones too. A URL that several sites hold counts once
    due: int
    in_trouble: int
    held: int
    moved: int
    pending: int


def site_statuses(
    store: Store,
    *conditions: sa.ColumnElement[bool],
    limit: int | None = None,
    offset: int = 0,
    trouble_first: bool = False,
) -> Iterator[SiteStatus]:
    order = [sites.c.held_since.is_(None), ~IN_TROUBLE] if trouble_first else []
    chosen = sa.select(sites.c.id).where(*conditions).order_by(*order, sites.c.id).limit(limit).offset(offset)
    query = sa.select(*SITE_COLUMNS, *RUN_COLUMNS, _PAGES_NOW).select_from(_WITH_LAST_RUN)
    query = query.order_by(*order, sites.c.id)
    split, hold = len(SITE_COLUMNS), store.options.hold_days * DAY
    now, dead = time.time(), set[str]()
    with suppress(SitebeeError):  # a user who may only read the data cannot try the locks
        dead = dead_owners(store)
    with store.read() as db:
        for row in db.execute(query.where(sites.c.id.in_(chosen)) if limit or offset else query.where(*conditions)):
            site = Site(*row[:split])
            last_run = Run(*row[split:-1]) if row[split] else None
            is_being_crawled = site.lease_until > now and site.lease_owner not in dead
            yield SiteStatus(site, last_run, site.held_since and site.held_since + hold, is_being_crawled, row[-1])


def visited_so_far(store: Store, site: Site) -> int:
    """It is counted from the rows that a run writes anyway, so a crawl does nothing for it."""
    is_staged = pages.c.id.in_(sa.select(staged.c.page_id).where(staged.c.site_id == site.id))
    visited = sa.func.count().filter((pages.c.run == site.run) | is_staged)
    with store.read() as db:
        return db.execute(sa.select(visited).where(of_site(site.id))).scalar_one()


def totals(store: Store) -> Totals:
    def count(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
        return sa.func.count().filter(condition)

    query = sa.select(
        count(sites.c.state == ACTIVE),
        sa.func.coalesce(sa.func.sum(_PAGES_NOW), 0) - _OUTRANKED.scalar_subquery(),
        count(is_due(time.time())),
        count(IN_TROUBLE),
        count(sites.c.held_since.is_not(None)),
        count(runs.c.outcome == Outcome.MOVED),
        count(sites.c.state == PENDING),
    )
    with store.read() as db:
        return Totals(*db.execute(query.select_from(_WITH_LAST_RUN)).one())


def iso_time(moment: float | None) -> str | None:
    return datetime.fromtimestamp(int(moment), UTC).isoformat() if moment else None
