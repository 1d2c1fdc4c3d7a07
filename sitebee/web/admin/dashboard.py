"""What the owner's page shows."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Annotated, Generic, Literal, TypeVar
from urllib.parse import urlencode

import msgspec
import sqlalchemy as sa
from msgspec import Meta

from sitebee.crawler.watch import is_watched
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.removals import all_removals
from sitebee.indexing.store.runs import Outcome, recent_runs
from sitebee.indexing.store.schema import runs, sites
from sitebee.indexing.store.site_rows import PENDING
from sitebee.indexing.store.steering_rules import all_rules
from sitebee.indexing.text.cleaning import one_line
from sitebee.reports.status import SiteStatus, site_statuses, totals
from sitebee.reports.why import Why, why
from sitebee.search.results import Results
from sitebee.search.searcher import Searcher
from sitebee.settings import SitebeeError
from sitebee.settings.site_options import DAY
from sitebee.web.analytics.popularity import DAYS_KEPT, RECENT_DAYS, counted_form
from sitebee.web.analytics.query_reports import REPORTS, Report, daily_counts, report_length, report_rows
from sitebee.web.backend import Backend
from sitebee.web.search.parameters import FilterList, filters_in

ROWS_ON_A_PAGE = 25
RUNS_SHOWN = 20
_PENDING_SHOWN = 100
_HITS_SHOWN = 5

Text = Annotated[str, Meta(max_length=4096)]
View = Literal["sites", "queries", "steer", "pages"]
Values = dict[str, object]  # for a view's template
T = TypeVar("T")


class AdminParameters(msgspec.Struct, frozen=True):
    view: View = "sites"
    page: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    site: Text = ""  # a part of the sites' URLs
    report: Report = "no_results"
    days: Annotated[int, Meta(ge=1, le=DAYS_KEPT)] = RECENT_DAYS
    q: Text = ""  # the query to steer
    filter: FilterList = ()  # with which it was made
    find: Text = ""  # words by which to find a page to pin
    why: Text = ""

    @property
    def shown(self) -> View:
        return "pages" if self.why else self.view

    def link(self, **changes: object) -> str:
        defaults, values = AdminParameters(), msgspec.structs.asdict(self) | changes
        query = urlencode({name: value for name, value in values.items() if value != getattr(defaults, name)}, True)
        return f"admin?{query}" if query else "admin"

    @property
    def offset(self) -> int:
        return (self.page - 1) * ROWS_ON_A_PAGE


@dataclass
class Paged(Generic[T]):
    rows: list[T]
    total: int

    @property
    def last_page(self) -> int:
        return max(math.ceil(self.total / ROWS_ON_A_PAGE), 1)


@dataclass
class Bar:
    label: str
    total: int
    bad: int  # the part of the total that went wrong


@dataclass
class SiteRow:
    status: SiteStatus
    history: list[Bar]  # pages after each run, oldest first


def dashboard(backend: Backend, asked: AdminParameters) -> Values:
    store = backend.store()
    if asked.shown == "steer":
        return _steering(store, backend.for_staff.searcher, asked)
    return {"sites": _sites, "queries": _queries, "pages": _pages}[asked.shown](store, asked)


def _sites(store: Store, asked: AdminParameters) -> Values:
    chosen = sites.c.state != PENDING
    if part := one_line(asked.site):
        chosen &= sites.c.url.icontains(part, autoescape=True) | sites.c.folder.icontains(part, autoescape=True)
    shown = list(site_statuses(store, chosen, limit=ROWS_ON_A_PAGE, offset=asked.offset, trouble_first=True))
    with store.read() as db:
        count = db.execute(sa.select(sa.func.count()).where(chosen)).scalar_one()
    return {
        "totals": totals(store),
        "is_watched": is_watched(store),
        "pending": list(site_statuses(store, sites.c.state == PENDING, limit=_PENDING_SHOWN)),
        "sites": Paged([SiteRow(status, _history(store, status.site.id)) for status in shown], count),
        "searches": (searches := _daily_searches(store, RECENT_DAYS)),
        "runs": _daily_runs(store, [date.fromisoformat(bar.label) for bar in searches]),
        "when": _when,
    }


def _queries(store: Store, asked: AdminParameters) -> Values:
    lengths = {report: report_length(store, report, asked.days) for report in REPORTS}
    rows = report_rows(store, asked.report, asked.days, ROWS_ON_A_PAGE, asked.offset)
    with store.read() as db:
        rules = all_rules(db)
    return {
        "lengths": lengths,
        "queries": Paged(rows, lengths[asked.report]),
        "measure": REPORTS[asked.report],
        "rules": rules,
    }


def _steering(store: Store, searcher: Searcher, asked: AdminParameters) -> Values:
    def search(text: str) -> Results | None:
        try:
            return (
                searcher.search(text, _HITS_SHOWN, filters=filters_in(asked.filter), snippets=False) if text else None
            )
        except SitebeeError:
            return None

    query = counted_form(asked.q)
    with store.read() as db:
        rules = [rule for rule in all_rules(db) if rule.query in query or rule.target == query]
    return {"query": query, "results": search(query), "candidates": search(one_line(asked.find)), "rules": rules}


def _pages(store: Store, asked: AdminParameters) -> Values:
    removals = all_removals(store)
    answer = _why(store, one_line(asked.why)) if asked.why else None
    return {
        "why": answer,
        "is_taken_down": answer and answer.reason == Fate.REMOVED.label,
        "removals": Paged(removals[asked.offset : asked.offset + ROWS_ON_A_PAGE], len(removals)),
    }


def _when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M}"


def _daily_searches(store: Store, days: int) -> list[Bar]:
    return [Bar(day.isoformat(), searches, misses) for day, searches, misses in daily_counts(store, days)]


def _history(store: Store, site_id: int) -> list[Bar]:
    with store.read() as db:
        recent = recent_runs(db, site_id, RUNS_SHOWN)
    return [Bar(_when(run.finished_at), run.pages, int(run.outcome != Outcome.OK)) for run in reversed(recent)]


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


def _why(store: Store, url: str) -> Why:
    try:
        return why(store, url)
    except SitebeeError as error:
        return Why(url, False, "cannot be looked up", str(error))
