"""What the owner's page shows."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime

import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.indexing.store.runs import Outcome, recent_runs
from sitebee.indexing.store.schema import runs, sites
from sitebee.indexing.store.site_rows import PENDING
from sitebee.indexing.text.cleaning import one_line
from sitebee.reports.status import SiteStatus, Totals, site_statuses, totals
from sitebee.reports.why import Why, why
from sitebee.settings import SitebeeError
from sitebee.settings.site_options import DAY
from sitebee.web import query_reports

SITES_ON_A_PAGE = 25
RUNS_SHOWN = 20
_PENDING_SHOWN = 100
_QUERIES_SHOWN = 12


@dataclass
class Bar:
    label: str
    total: int
    bad: int  # the part of the total that went wrong


@dataclass
class SiteRow:
    status: SiteStatus
    history: list[Bar]  # pages after each run, oldest first


@dataclass
class Dashboard:
    totals: Totals
    pending: list[SiteStatus]
    sites: list[SiteRow]
    last_page: int
    searches: list[Bar]
    runs: list[Bar]
    top_queries: list[query_reports.QueryRow]
    unanswered_queries: list[query_reports.QueryRow]
    why: Why | None

    @staticmethod
    def when(moment: float | None) -> str:
        return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M}" if moment else "never"


def dashboard(store: Store, page: int, address: str) -> Dashboard:
    overall, days = totals(store), query_reports.daily_counts(store)
    offset = (page - 1) * SITES_ON_A_PAGE
    shown = site_statuses(store, sites.c.state != PENDING, limit=SITES_ON_A_PAGE, offset=offset, trouble_first=True)
    return Dashboard(
        totals=overall,
        pending=list(site_statuses(store, sites.c.state == PENDING, limit=_PENDING_SHOWN)),
        sites=[SiteRow(status, _history(store, status.site.id)) for status in list(shown)],
        last_page=math.ceil((overall.sites - overall.pending) / SITES_ON_A_PAGE),
        searches=[Bar(day.isoformat(), searches, misses) for day, searches, misses in days],
        runs=_daily_runs(store, [count.day for count in days]),
        top_queries=query_reports.report_rows(store, "top", limit=_QUERIES_SHOWN),
        unanswered_queries=query_reports.report_rows(store, "no_results", limit=_QUERIES_SHOWN),
        why=_why(store, one_line(address)) if address else None,
    )


def _history(store: Store, site_id: int) -> list[Bar]:
    with store.read() as db:
        recent = recent_runs(db, site_id, RUNS_SHOWN)
    return [
        Bar(f"{Dashboard.when(run.finished_at)}, {run.outcome}", run.pages, int(run.outcome != Outcome.OK))
        for run in reversed(recent)
    ]


def _daily_runs(store: Store, days: list[date]) -> list[Bar]:
    start = datetime.fromisoformat(days[0].isoformat()).replace(tzinfo=UTC).timestamp()
    made: Counter[int] = Counter()
    failed: Counter[int] = Counter()
    with store.read() as db:
        for moment, outcome in db.execute(
            sa.select(runs.c.finished_at, runs.c.outcome).where(runs.c.finished_at >= start)
        ):
            place = int((moment - start) // DAY)
            made[place] += 1
            failed[place] += outcome != Outcome.OK
    return [Bar(day.isoformat(), made[place], failed[place]) for place, day in enumerate(days)]


def _why(store: Store, address: str) -> Why:
    try:
        return why(store, address)
    except SitebeeError as error:
        return Why(address, False, "cannot be looked up", str(error))
