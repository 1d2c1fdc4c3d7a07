"""The end of a site's run: judge it, apply or drop what it staged, and stamp the site."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field

import msgspec

from sitebee.crawler.causes import Cause, as_text, cause
from sitebee.crawler.state import schedule
from sitebee.crawler.state.build_stamps import discount_build_stamps
from sitebee.crawler.state.commit import Commit, certain_changes, commit
from sitebee.crawler.state.deploy_dates import forget_deploy_dates
from sitebee.crawler.state.losses import Change
from sitebee.crawler.state.review import Judgment, judge_run
from sitebee.crawler.state.sign_in_pages import is_sign_in_title, is_sign_in_url
from sitebee.crawler.state.site_state import SiteState
from sitebee.indexing.extract.source import LITTLE_KEPT
from sitebee.indexing.indexer import Indexer
from sitebee.indexing.page.fate import BROKEN, KEPT, Fate
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.store.runs import Outcome, Run, Stamp
from sitebee.indexing.store.site_rows import RELEASED, Site
from sitebee.indexing.urls.identity import follow_redirects, page_key
from sitebee.indexing.urls.shapes import LEFT_OUT

_FEW_PAGES = 5  # a sign-in page, and those for registering or a forgotten password
_PAGES_FOR_LONG_PASS = 100
_SHARE_INDEXED_EARLY = 0.1
_ADVICE = {Fate.NEEDS_JAVASCRIPT: [cause("needs_rendering")], Fate.ROBOTS: [cause("allow_in_robots")]}


class Stop(Exception):
    """The site cannot be visited further in this run."""

    def __init__(self, outcome: Outcome, *causes: Cause, is_our_fault: bool = False) -> None:
        """Our own fault, such as a missing secret, says nothing of the pages however long it lasts."""
        super().__init__(as_text(causes))
        self.outcome, self.causes = outcome, list(causes)
        self.is_our_fault = is_our_fault


@dataclass(frozen=True)
class Ending:
    """How the visiting of a site ended."""

    stop: Stop | None = None
    is_complete: bool = False  # every link was followed to its end
    is_vouched_for: bool = False  # the owner has asked for whatever has changed
    not_before: float = 0  # a wait that the site asked for and that is not over
    site_values: dict[str, object] = field(default_factory=dict)
    notes: list[Cause] = field(default_factory=list)
    version_lists: dict[str, dict[str, bool]] | None = None  # None if they were not looked for
    # One of ours that struck only some pages: it fails the run, and the rest take their course.
    fault: list[Cause] = field(default_factory=list)
    patterns: dict[str, bool] = field(default_factory=dict)  # as on the command line, and whether each matched anything
    left_out: int = 0  # URLs that were not asked for because of their shape, and have no rows
    keeps_denied: bool = False  # the login may be to blame for pages that are refused
    has_read_lists: bool = False


@dataclass
class SiteReport:
    name: str
    run: Run
    had_pages: bool
    skipped: Counter[str]
    failed: Counter[str]
    notes: list[str]
    patterns: dict[str, bool] = field(default_factory=dict)


async def close_run(site_state: SiteState, ending: Ending, indexer: Indexer) -> SiteReport:
    """Raises SiteLost if the site is no longer ours."""
    site = site_state.site
    run = Run(site.id, site.run_started_at or time.time(), time.time(), Outcome.OK)
    causes: list[Cause] = []
    if ending.stop:
        run.outcome, causes = ending.stop.outcome, ending.stop.causes
    await discount_build_stamps(site_state)
    at_stake = {key: page for key, page in site_state.kept() if key in site_state.staged or page.failure}
    judgment = await _judge(site_state, ending)
    if ending.has_read_lists and not ending.stop:
        changes = (Change(before, site_state.known.get(key, before)) for key, before in at_stake.items())
        site_state.remember_lists(change for change in changes if change.before.digest != change.after.digest)
    run.changed, run.removed = judgment.applied
    run.removed += sum(page.fate is Fate.INDEXED for page in site_state.excluded)
    if judgment.advice:
        run.outcome = run.outcome if ending.stop else Outcome.HELD
        causes = [*(causes or judgment.damage), *judgment.advice]
    is_up_to_date = run.outcome is Outcome.OK
    if ending.fault and not ending.stop:
        run.outcome, causes = Outcome.FAILED, ending.fault + causes
    await forget_deploy_dates(site_state)
    states = list(site_state.known.values())
    if ending.version_lists is not None:
        site_state.set_version_lists(ending.version_lists)
    if site_state.signals_stale and states:
        await _update_signals(site_state, states, indexer)
    report = _report(site_state, run, states, causes, ending.notes)
    report.patterns = ending.patterns
    report.skipped += Counter({LEFT_OUT: ending.left_out})
    values = ending.site_values | judgment.site_values
    # A fault that struck only some pages fails a run that has otherwise brought the site up to date.
    is_up_to_date &= run.outcome is Outcome.OK or bool(ending.fault)
    is_waiting = judgment.awaits_confirmation or (is_up_to_date and bool(ending.fault))
    values |= _site_values(site, run, ending.not_before, is_up_to_date=is_up_to_date, awaits_confirmation=is_waiting)
    await site_state.buffer.stamp(Stamp(site, run, values))
    return report


async def _judge(site_state: SiteState, ending: Ending) -> Judgment:
    stop = ending.stop
    if stop and stop.outcome is Outcome.DEFERRED:
        # A deferred run stays open, and is judged when it has been finished.
        return Judgment(await commit(site_state, Commit(certain_changes(site_state))), {})
    # The owner vouches for a change that they know of, which an outage that began just now is not.
    is_known = site_state.site.in_outage or not (stop and stop.outcome is Outcome.FAILED)
    return await judge_run(
        site_state,
        is_complete=ending.is_complete,
        was_stopped=stop is not None,
        is_our_fault=stop is not None and stop.is_our_fault,
        is_vouched_for=(site_state.site.accepts_hold or ending.is_vouched_for) and is_known,
        keeps_denied=ending.keeps_denied,
    )


async def _update_signals(site_state: SiteState, states: list[PageState], indexer: Indexer) -> None:
    buffer, site_id = site_state.buffer, site_state.site.id
    await buffer.written(site_id)
    # A few changes need not wait for a long pass. Many would be indexed twice, and a short pass is not worth a commit.
    size = min(site_state.site.pages, site_state.kept_count)
    if size >= _PAGES_FOR_LONG_PASS and 0 < indexer.backlog() <= size * _SHARE_INDEXED_EARLY:
        await indexer.catch_up(wait=False)
    from sitebee.indexing.signals.update import update_signals

    fates = await asyncio.to_thread(
        update_signals, buffer.store, site_id, lambda db: bool(buffer.leases.held(db, [site_id]))
    )
    for page in states:
        page.fate = fates.get(page.id, page.fate)


def _site_values(
    site: Site, run: Run, not_before: float, *, is_up_to_date: bool, awaits_confirmation: bool
) -> dict[str, object]:
    now, not_before = run.finished_at, max(not_before, site.not_before)
    failures = 0 if run.outcome is Outcome.OK else site.failures + 1
    if awaits_confirmation:
        due_at = max(not_before, schedule.confirmation_due_at(run.started_at, now, site.options))
    else:
        due_at = max(not_before, schedule.site_due_at(run.started_at, now, failures, site.options))
    values: dict[str, object] = {**RELEASED, "pages": run.pages, "failures": failures, "not_before": not_before}
    if run.outcome is Outcome.DEFERRED:
        return values | {"due_at": not_before if not_before > now else due_at}
    values |= {"due_at": due_at, "run_started_at": None, "accepts_hold": False}
    return values | {"indexed_at": now, "revisit_all": False} if is_up_to_date else values


def _report(
    site_state: SiteState, run: Run, states: list[PageState], causes: list[Cause], notes: list[Cause]
) -> SiteReport:
    site = site_state.site
    skipped: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for page in states:
        fate = page.failure or page.fate
        run.pages += page.fate is Fate.INDEXED
        if site.folder and page.fate not in KEPT and page_key(page.url) not in site_state.reached:
            continue  # its file went in an earlier run
        if fate in BROKEN:
            failed[page.detail if fate in (Fate.HTTP_ERROR, Fate.DENIED) else fate.label] += 1
        elif fate is not Fate.INDEXED:
            skipped[fate.label] += 1
    run.failed = failed.total()
    run.added = max(run.pages - site.pages + run.removed, 0)
    shells = skipped[Fate.NEEDS_JAVASCRIPT.label]
    if not run.pages and run.outcome is Outcome.OK and not run.removed:
        run.outcome, causes = Outcome.FAILED, _why_nothing(site_state, states)
    elif shells > run.pages and not site.options.render:
        notes = [*notes, cause("needs_rendering")]
    elif run.outcome is Outcome.OK and run.pages <= _FEW_PAGES and _starts_at_sign_in(site_state):
        notes = [*notes, cause("start_asks_to_sign_in")]
    if thin := [page.url for page in states if page.fate is Fate.INDEXED and LITTLE_KEPT in page.detail]:
        notes = [*notes, cause("little_kept", count=len(thin), url=thin[0])]
    # A run that has taken the last pages away, as the owner or the site asked, has not failed. It still says why.
    causes = causes or notes or ([] if run.pages else _why_nothing(site_state, states))
    run.message, run.causes = as_text(causes), msgspec.to_builtins(causes) or None
    return SiteReport(site.name, run, site.pages > 0, skipped, failed, list(map(str, notes)))


def _starts_at_sign_in(site_state: SiteState) -> bool:
    """Of a crawl that was given no login."""
    site = site_state.site
    if site.folder or site.options.logs_in or not (end := follow_redirects(site.url, site_state.redirect_target)):
        return False
    page = site_state.current(key := page_key(end))
    is_sent_there = key != page_key(site.url) and is_sign_in_url(end) and not is_sign_in_url(site.url)
    return is_sent_there or key in site_state.sign_in_pages or bool(page and is_sign_in_title(page.title))


def _why_nothing(site_state: SiteState, states: list[PageState]) -> list[Cause]:
    shell = next((page for page in states if page.fate is Fate.NEEDS_JAVASCRIPT), None)
    page = shell or site_state.destination(site_state.site.url) or next(iter(states), None)
    if page is None:
        return [cause("no_pages")]
    advice = [] if site_state.site.options.render and shell else _ADVICE.get(page.fate, [])
    if page.fate is Fate.NOINDEX and not site_state.site.submitted:
        advice = [cause("start_noindex")]
    if page.detail in ("HTTP 401", "HTTP 403") or _starts_at_sign_in(site_state):
        advice = [*advice, cause("may_need_login")]
    code = "nothing_indexed_in_detail" if page.detail else "nothing_indexed"
    return [cause(code, url=page.url, reason=page.fate.label, detailed_reason=page.detail), *advice]
