"""The end of a site's run: judge it, apply or drop what it staged, and stamp the site."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field

import sqlalchemy as sa

from crawler import guard, schedule
from crawler.ledger import Ledger
from indexing.document import BROKEN, KEPT, Fate
from indexing.store import pages
from indexing.store.leases import RELEASED
from indexing.store.pages import PageState
from indexing.store.runs import Outcome, Run, record_run
from indexing.store.schema import sites
from indexing.urls import page_key
from settings.site_options import DAY

_ADVICE = {
    Fate.NEEDS_JAVASCRIPT: " The pages are empty shells that JavaScript fills: crawl with --render.",
    Fate.ROBOTS: " The site's robots.txt must allow the user agent sitebee.",
}
_STAMP = sites.update().where(sites.c.id == sa.bindparam("site_id"))


class Stop(Exception):
    """The site cannot be visited further in this run."""

    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


@dataclass
class Ending:
    """How the visiting ended."""

    stop: Stop | None = None
    is_complete: bool = False  # every link was followed to its end
    accept: bool = False  # the owner vouches for whatever has changed
    not_before: float = 0  # a wait that the site asked for and that is not over
    site_values: dict[str, object] = field(default_factory=dict)


@dataclass
class SiteReport:
    name: str
    run: Run
    had_pages: bool
    skipped: Counter[str]
    failed: Counter[str]
    notes: list[str]


async def close_run(ledger: Ledger, ending: Ending) -> SiteReport | None:
    """None if the site is no longer ours. The journal must have been flushed."""
    site, store, now = ledger.site, ledger.journal.store, time.time()
    run = Run(site.id, site.run_started_at or now, now, Outcome.OK)
    values = dict(ending.site_values)
    if ending.stop:
        run.outcome, run.message = ending.stop.outcome, str(ending.stop)

    def is_ours(db: sa.Connection) -> bool:
        return bool(ledger.journal.leases.held(db, [site.id]))

    is_deferred = run.outcome is Outcome.DEFERRED
    if not is_deferred and ledger.last_old_id:
        with store.write() as db:
            if not is_ours(db):
                return None
            _settle(db, ledger, ending, run, values)
    states = list(ledger.known.values())
    if ledger.relinked and states:
        from indexing.signals.update import update_signals

        fates = await asyncio.to_thread(update_signals, store, site.id, is_ours)
        for page in states:
            page.fate = fates.get(page.id, page.fate)
    report = _report(ledger, run, states)

    failures = 0 if run.outcome is Outcome.OK else site.failures + 1
    values |= RELEASED | {"pages": run.pages, "failures": failures}
    values["not_before"] = not_before = max(ending.not_before, site.not_before)
    values["due_at"] = max(not_before, schedule.site_due_at(run.started_at, now, failures, site.options))
    if is_deferred and not_before > now:
        values["due_at"] = not_before
    if not is_deferred:
        values |= {"run_started_at": None, "revisit_all": False}
    if run.outcome is Outcome.OK:
        values["indexed_at"] = now
    with store.write() as db:
        if not is_ours(db):
            return None
        db.execute(_STAMP, {"site_id": site.id, "last_run_id": record_run(db, run, site.run), **values})
    return report


def _settle(db: sa.Connection, ledger: Ledger, ending: Ending, run: Run, values: dict[str, object]) -> None:
    site, hold_days = ledger.site, ledger.journal.store.options.hold_days
    damage, failed = ledger.damage(count_unreached=ending.stop is not None)
    stored = sum(page.id <= ledger.last_old_id for _, page in ledger.kept())
    values["held_since"] = None
    if damage.is_most_of(stored):
        held_since = site.held_since or run.finished_at
        if not (ending.accept or (site.held_since and run.finished_at - held_since >= hold_days * DAY)):
            values["held_since"] = held_since
            run.outcome = run.outcome if ending.stop else Outcome.HELD
            until = time.strftime("%Y-%m-%d", time.localtime(held_since + hold_days * DAY))
            run.message = (
                f"{run.message or damage.describe(stored) + '.'} All stored pages were kept. "
                f"The change is accepted if it lasts until {until}, or at once with --accept."
            )
            _hold(db, ledger, damage)
            return
        erasures = [ledger.erased(page) for page in failed]
        pages.save(db, erasures)
        ledger.relinked |= not site.options.titles_only
        ledger.staged |= {page_key(write.state.url): write.state for write in erasures}
    for writes in pages.load_staged(db, site.id) if ledger.staged else ():
        pages.save(db, [write for write in writes if write.state.run == site.run])
        ledger.relinked |= any(write.relink for write in writes)
    pages.clear_staged(db, site.id)
    for key, page in ledger.staged.items():
        if ledger.known[key].fate is Fate.INDEXED:
            run.changed += page.fate in KEPT
            run.removed += page.fate not in KEPT
    ledger.known |= ledger.staged
    if ending.is_complete:
        # Rows for URLs that hold no page, and that nothing leads to any more.
        _forget(db, ledger, [k for k, p in ledger.known.items() if p.fate not in KEPT and k not in ledger.reached])


def _hold(db: sa.Connection, ledger: Ledger, damage: guard.Damage) -> None:
    """Keep what was stored, and take back the maintenance or login page that stood in for it."""
    pages.clear_staged(db, ledger.site.id)
    new = ((key, page) for key, page in ledger.kept() if page.id > ledger.last_old_id)
    _forget(db, ledger, [key for key, page in new if guard.look(page) in damage.stand_ins])


def _forget(db: sa.Connection, ledger: Ledger, keys: list[str]) -> None:
    pages.delete(db, [ledger.known.pop(key) for key in keys])


def _report(ledger: Ledger, run: Run, states: list[PageState]) -> SiteReport:
    site = ledger.site
    skipped: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for page in states:
        fate = page.failure or page.fate
        run.pages += page.fate is Fate.INDEXED
        if fate in BROKEN:
            failed[page.detail if fate is Fate.HTTP_ERROR else fate.label] += 1
        elif fate is not Fate.INDEXED:
            skipped[fate.label] += 1
    run.failed = failed.total()
    run.added = max(run.pages - site.pages + run.removed, 0)
    shells = skipped[Fate.NEEDS_JAVASCRIPT.label]
    if not run.pages and run.outcome is Outcome.OK and not run.removed:
        run.outcome, run.message = Outcome.FAILED, _why_nothing(ledger, states)
    elif shells > run.pages and not site.options.render:
        ledger.notes.append(_ADVICE[Fate.NEEDS_JAVASCRIPT].strip())
    run.message = run.message or " ".join(ledger.notes)
    return SiteReport(site.name, run, site.pages > 0, skipped, failed, ledger.notes)


def _why_nothing(ledger: Ledger, states: list[PageState]) -> str:
    shell = next((page for page in states if page.fate is Fate.NEEDS_JAVASCRIPT), None)
    page = shell or ledger.destination(ledger.site.url) or next(iter(states), None)
    if page is None:
        return "No pages were found."
    advice = "" if ledger.site.options.render and shell else _ADVICE.get(page.fate, "")
    if page.detail in ("HTTP 401", "HTTP 403"):
        advice = " If the site needs a login, see --auth-env, --cookie-env and --header-env."
    return f"Nothing could be indexed. {page.url}: {page.fate.label}{page.detail and f' ({page.detail})'}.{advice}"
