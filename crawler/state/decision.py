"""What one visit does to one page: a pure function of what was stored and what was seen."""

from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from sitebee.crawler.state import schedule
from sitebee.crawler.state.sign_in_pages import is_sign_in_url
from sitebee.indexing.page.fate import GONE, KEPT, LINK_ENDS, TRANSIENT, Fate
from sitebee.indexing.store.pages import PageBody, PageState, Write
from sitebee.settings.site_options import SiteOptions

_REFUSALS = frozenset({Fate.DENIED, Fate.SIGN_IN, Fate.NOT_FOUND, Fate.SOFT_404})  # they count as one kind


class RunTerms(NamedTuple):
    number: int
    now: float
    options: SiteOptions
    hold_seconds: float


class Seen(NamedTuple):
    state: PageState
    reading: PageBody
    is_temporary: bool = False  # a redirect that may be taken back
    due_at: int = 0  # when the page must be looked at again, however quiet it is


class Action(Enum):
    WRITE = auto()  # no stored page is at stake
    KEEP = auto()  # the stored page stays, with a note of what went wrong
    STAGE = auto()  # the stored page changes or goes, if the guard agrees when the run ends


class Decision(NamedTuple):
    action: Action
    write: Write


def decide(stored: PageState | None, seen: Seen, run: RunTerms, *, is_staged: bool = False) -> Decision:
    """`is_staged`: an earlier visit in this run has staged a change to the page."""
    page = replace(seen.state, id=stored.id if stored else 0, run=run.number, checked_at=int(run.now))
    was_kept, is_kept = stored is not None and stored.fate in KEPT, page.fate in KEPT
    is_link_end = page.fate in LINK_ENDS or (stored is not None and stored.fate in LINK_ENDS)
    goes_or_returns = (page.fate in GONE) != (stored is not None and stored.fate in GONE)
    relink = not run.options.titles_only and (is_link_end or goes_or_returns)
    write = Write(page, seen.reading, reindex=is_kept or was_kept, relink=relink)
    if stored is None:
        return Decision(Action.WRITE, write)
    if was_kept and _proves_nothing(stored, seen, run):
        return Decision(Action.KEEP, kept_despite(stored, page.fate, page.detail, run))

    same_text = stored.digest == page.digest and (stored.fate == page.fate or (was_kept and is_kept))
    same_links = stored.links_digest == page.links_digest
    same_links &= page.fate is not Fate.REDIRECT or stored.detail == page.detail
    same_markup = same_links and stored.structure_digest == page.structure_digest
    if was_kept or not is_kept:
        page.revisit = _next_revisit(stored, run, changed=not (same_text and same_markup))
    if seen.due_at:
        page.revisit = min(page.revisit, max(seen.due_at - page.checked_at, 1))
    if not is_kept:
        page.failing_since = run.now if was_kept else _still_recent(stored, run)
    if same_text and is_kept and page.size:
        # Which of several copies is shown is for the site's signals to say.
        page.fate, page.detail = stored.fate, stored.detail if stored.failure is None else ""
    if was_kept and (is_staged or not (same_text or is_new(stored, run.number))):
        return Decision(Action.STAGE, write)
    if same_text:
        write.reading = None if same_markup else seen.reading
        is_moved = is_kept and (stored.url, stored.fate) != (page.url, page.fate)
        # The index takes rows, entries and anchors from the structure.
        write.reindex = is_moved or (is_kept and stored.structure_digest != page.structure_digest)
        write.relink &= is_moved or not same_links or stored.failure is not None or stored.detail != page.detail
    return Decision(Action.WRITE, write)


def unchanged(stored: PageState, depth: int, run: RunTerms) -> Write:
    """The server says that the page is as stored."""
    page = replace(stored, run=run.number, depth=depth, checked_at=int(run.now))
    page.revisit = _next_revisit(stored, run, changed=False)
    if stored.failure is None:
        return Write(page)
    # Of several copies, one that answers is shown.
    return Write(replace(page, failure=None, detail="", failing_since=0), relink=not run.options.titles_only)


def kept_despite(stored: PageState, failure: Fate, detail: str, run: RunTerms) -> Write:
    # A wait of zero would pass the page for new.
    revisit = stored.revisit if stored.run == run.number else stored.revisit or 1
    since = failing_since(stored, failure, run.now)
    page = replace(stored, run=run.number, revisit=revisit, failure=failure, detail=detail, failing_since=since)
    return Write(page, relink=stored.failure is None and not run.options.titles_only)


def failing_since(stored: PageState, failure: Fate, now: float) -> float:
    """Each kind of failure is timed from its own first sight."""
    is_same = stored.failure is failure or (stored.failure in _REFUSALS and failure in _REFUSALS)
    return (is_same and stored.failing_since) or now


def is_new(page: PageState, run: int) -> bool:
    """Whether a kept page came with this run. It goes by the stored row, so a resumed run agrees."""
    return page.run == run and not page.revisit


def bars_the_way(stored: PageState | None, title: str, *, logs_in: bool, by_redirect: bool) -> bool:
    """Whether a sign-in page stands in for another, rather than being a page of the site like any other."""
    if logs_in or stored is None:
        return logs_in or by_redirect
    if stored.fate in KEPT:
        return stored.title != title and not is_sign_in_url(stored.url)
    return by_redirect or stored.fate in (Fate.SIGN_IN, Fate.DENIED)


def _proves_nothing(stored: PageState, seen: Seen, run: RunTerms) -> bool:
    if seen.state.fate in TRANSIENT or seen.state.fate is Fate.SIGN_IN:
        return True
    return seen.is_temporary and run.now - failing_since(stored, Fate.REDIRECT, run.now) < run.hold_seconds


def _still_recent(removed: PageState, run: RunTerms) -> float:
    return removed.failing_since if run.now - removed.failing_since < run.hold_seconds else 0


def _next_revisit(page: PageState, run: RunTerms, *, changed: bool) -> int:
    """A second look within one run says nothing about how often a page changes."""
    return page.revisit if page.run == run.number else schedule.next_revisit(page.revisit, changed, run.options)
