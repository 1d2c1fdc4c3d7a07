"""What the owner's page shows."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Annotated, Generic, Literal, TypeVar
from urllib.parse import urlencode

import msgspec
import sqlalchemy as sa
from msgspec import Meta

from sitebee.crawler.watch import is_watched
from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import rows_for_url
from sitebee.indexing.store.removals import all_removals, removal_of
from sitebee.indexing.store.runs import HAS_GONE_WRONG, Outcome, recent_runs
from sitebee.indexing.store.schema import runs, sites
from sitebee.indexing.store.site_rows import PENDING
from sitebee.indexing.store.steering_rules import all_rules
from sitebee.indexing.text.cleaning import one_line
from sitebee.reports.status import SiteStatus, site_statuses, totals, visited_so_far
from sitebee.reports.why import Why, why
from sitebee.settings import InputError
from sitebee.settings.site_options import DAY
from sitebee.web.admin import steering
from sitebee.web.analytics.popularity import DAYS_KEPT, RECENT_DAYS, counted_form
from sitebee.web.analytics.query_reports import REPORTS, Report, daily_counts, report_length, report_rows
from sitebee.web.backend import Backend
from sitebee.web.search.parameters import FilterList

ROWS_ON_A_PAGE = 25
RUNS_SHOWN = 20
_PENDING_SHOWN = 100
_HITS_SHOWN = 5

Text = Annotated[str, Meta(max_length=4096)]
View = Literal["sites", "queries", "steer", "pages", "site"]
Part = Literal["runs", "options", "failed", "broken", "left_out"]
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
    id: Annotated[int, Meta(ge=0, lt=2**62)] = 0  # of the site whose page is shown
    part: Part = "runs"
    fate: Annotated[int, Meta(ge=0, lt=2**15)] = 0  # of the left-out pages that are listed
    live: bool = False  # the page's script asks, for what changes during a crawl

    @property
    def shown(self) -> View:
        return "pages" if self.why else self.view

    def link(self, **changes: object) -> str:
        defaults, values = AdminParameters(), msgspec.structs.asdict(self) | {"live": False} | changes
        query = urlencode({name: value for name, value in values.items() if value != getattr(defaults, name)}, True)
        return f"admin?{query}" if query else "admin"

    @property
    def offset(self) -> int:
        return (self.page - 1) * ROWS_ON_A_PAGE


@dataclass
class Paged(Generic[T]):
    rows: list[T]
    total: int

    @classmethod
    def of(cls, rows: list[T], asked: AdminParameters) -> "Paged[T]":
        return cls(rows[asked.offset : asked.offset + ROWS_ON_A_PAGE], len(rows))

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
    visited: int | None  # by a crawl that is under way

    @property
    def pace(self) -> int:
        """The seconds after which the page should look again, or 0 if nothing is about to change."""
        status = self.status
        return 1 if status.is_being_crawled else 3 if status.site.is_recrawled and status.is_due else 0


def site_row(store: Store, status: SiteStatus) -> SiteRow:
    site = status.site
    visited = visited_so_far(store, site) if status.is_being_crawled and site.run_started_at else None
    return SiteRow(status, _history(store, site.id), visited)


def dashboard(backend: Backend, asked: AdminParameters) -> Values:
    return {"sites": _sites, "queries": _queries, "steer": _steering, "pages": _pages}[asked.shown](backend, asked)


def _sites(backend: Backend, asked: AdminParameters) -> Values:
    store, chosen = backend.store(), sites.c.state != PENDING
    if part := one_line(asked.site):
        chosen &= sites.c.url.icontains(part, autoescape=True) | sites.c.folder.icontains(part, autoescape=True)
    shown = list(site_statuses(store, chosen, limit=ROWS_ON_A_PAGE, offset=asked.offset, trouble_first=True))
    with store.read() as db:
        count = db.execute(sa.select(sa.func.count()).where(chosen)).scalar_one()
    rows, overall = [site_row(store, status) for status in shown], totals(store)
    searches = _daily_searches(store, RECENT_DAYS)
    return {
        "totals": overall,
        "findable": _findable_pages(backend),
        "is_watched": is_watched(store),
        "pending": list(site_statuses(store, sites.c.state == PENDING, limit=_PENDING_SHOWN)),
        "sites": Paged(rows, count),
        "pace": min((row.pace for row in rows if row.pace), default=0),
        "searches": searches,
        "runs": [] if asked.live else _daily_runs(store, [date.fromisoformat(bar.label) for bar in searches]),
    }


def _findable_pages(backend: Backend) -> int:
    """Only the visitors' index knows which pages a private site or sitebee.toml hides."""
    try:
        return backend.searcher.page_count
    except IndexUnavailable:
        return 0


def _queries(backend: Backend, asked: AdminParameters) -> Values:
    store = backend.store()
    lengths = {report: report_length(store, report, asked.days) for report in REPORTS}
    rows = report_rows(store, asked.report, asked.days, ROWS_ON_A_PAGE, asked.offset)
    with store.read() as db:
        rules = all_rules(db)
    return {
        "lengths": lengths,
        "queries": Paged(rows, lengths[asked.report]),
        "measure": REPORTS[asked.report],
        "rules": steering.rule_rows(backend, rules),
    }


def _steering(backend: Backend, asked: AdminParameters) -> Values:
    query = counted_form(asked.q)
    results, candidates = (
        steering.preview(backend.for_staff.searcher, text, _HITS_SHOWN, asked.filter)
        for text in (query, one_line(asked.find))
    )
    readings = [query, results.suggestion] if results and results.suggestion else [query]
    with backend.store().read() as db:
        rules = [rule for rule in all_rules(db) if any(steering.applies_to(rule, text) for text in readings)]
    return {
        "query": query,
        "results": results,
        "candidates": candidates,
        "private_hits": steering.private_hits(backend, results) | steering.private_hits(backend, candidates),
        "rules": steering.rule_rows(backend, rules),
    }


def _pages(backend: Backend, asked: AdminParameters) -> Values:
    store = backend.store()
    answer = _why(store, one_line(asked.why)) if asked.why else None
    with store.read() as db:
        removal = removal_of(db, answer.url) if answer and answer.reason == Fate.REMOVED.label else None
        holders = [site for site, _ in rows_for_url(db, answer.url)] if answer and answer.site else []
        last_runs = [run for site in holders[:1] for run in recent_runs(db, site.id, 1)]
    # Where a page's detail ends in its site's last message, that is worded by its causes.
    detail = answer.detail if answer else ""
    run = next((run for run in last_runs if run.message and detail.endswith(run.message)), None)
    return {
        "why": answer,
        "detail": detail.removesuffix(run.message).strip() if run else detail,
        "run": run,
        "removal": removal,
        "removals": Paged.of(all_removals(store), asked),
    }


def when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M}"


def _daily_searches(store: Store, days: int) -> list[Bar]:
    return [Bar(day.isoformat(), searches, misses) for day, searches, misses in daily_counts(store, days)]


def _history(store: Store, site_id: int) -> list[Bar]:
    with store.read() as db:
        recent = recent_runs(db, site_id, RUNS_SHOWN)
    return [
        Bar(when(run.finished_at), run.pages, int(run.health not in (Outcome.OK, "empty"))) for run in reversed(recent)
    ]


def _daily_runs(store: Store, days: list[date]) -> list[Bar]:
    start = datetime.fromisoformat(days[0].isoformat()).replace(tzinfo=UTC).timestamp()
    place = sa.cast(runs.c.finished_at - start, sa.BigInteger) // DAY
    query = sa.select(place.label("place"), sa.func.count(), sa.func.count().filter(HAS_GONE_WRONG))
    with store.read() as db:
        counts = {at: each for at, *each in db.execute(query.where(runs.c.finished_at >= start).group_by("place"))}
    return [Bar(day.isoformat(), *counts.get(at, (0, 0))) for at, day in enumerate(days)]


def _why(store: Store, url: str) -> Why:
    try:
        return why(store, url)
    except InputError:
        return Why(url, False, "cannot be looked up", "give its whole address, like https://example.org/docs/old.html")
