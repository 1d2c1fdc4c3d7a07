"""What a run does to the pages that were stored before it: apply its changes, or hold them back."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from sitebee.crawler.state.decision import kept_despite
from sitebee.crawler.state.losses import CERTAIN, Change, Loss, Texts, appearance, stand_in_hash
from sitebee.crawler.state.outage_guard import Verdict
from sitebee.crawler.state.site_state import SiteState, title_key
from sitebee.indexing.page.fate import KEPT, LINK_ENDS, Fate
from sitebee.indexing.store import pages
from sitebee.indexing.store.pages import Write, erasure
from sitebee.indexing.store.refreshes import refreshed_pages, without_refreshed
from sitebee.indexing.urls.identity import page_key


class Commit(NamedTuple):
    """Pages go by their keys."""

    applied: Sequence[str] = ()  # staged changes
    discarded: Sequence[str] = ()
    writes: Sequence[Write] = ()
    forgotten: Sequence[str] = ()


class Applied(NamedTuple):
    changed: int = 0
    removed: int = 0


def certain_changes(site_state: SiteState) -> list[str]:
    return [key for key, page in site_state.staged.items() if page.fate in CERTAIN]


def plan_commit(
    site_state: SiteState,
    losses: Sequence[Loss],
    verdict: Verdict,
    texts: Texts,
    *,
    is_complete: bool,
    is_site_at_fault: bool,
) -> Commit:
    kept_back = {page_key(loss.change.before.url): loss for loss in (*verdict.held, *verdict.unconfirmed)}
    forgotten = _stand_ins(site_state, list(kept_back.values()), texts)
    # The note on a page says how it looks wrong, and since when.
    notes = {
        key: _note(site_state, loss, texts)
        for key, loss in kept_back.items()
        if key in site_state.staged or (loss.change.before.failure is None and is_site_at_fault)
    }
    applied = site_state.staged.keys() - notes
    if verdict.is_outage:
        applied &= {page_key(loss.change.before.url) for loss in losses} | _withdrawals(site_state, texts)
    failed = [before for before, after in (loss.change for loss in verdict.given_up) if after is before]
    relink = not site_state.site.options.titles_only
    erasures = [erasure(page, page.failure or Fate.UNREACHABLE, page.detail, relink=relink) for page in failed]
    # Rows for URLs that hold no page, and that nothing leads to any more.
    strays = [key for key in site_state.known if is_complete and not verdict.is_outage and site_state.is_stray(key)]
    return Commit(
        sorted(applied), sorted(site_state.staged.keys() - applied), [*notes.values(), *erasures], forgotten + strays
    )


async def commit(site_state: SiteState, plan: Commit) -> Applied:
    if not any(plan):
        return Applied()
    site = site_state.site
    await site_state.buffer.written(site.id)
    applied = {key: site_state.staged.pop(key) for key in plan.applied}
    written = applied | {page_key(write.state.url): write.state for write in plan.writes}
    with site_state.buffer.transaction(site.id) as db:
        refreshed = refreshed_pages(db, [site.id])
        newer = refreshed.get(site.id, set())
        pages.save(db, without_refreshed(db, plan.writes, refreshed))
        ids = [page.id for page in applied.values()]
        for writes in pages.staged_writes(db, ids):
            pages.save(db, without_refreshed(db, writes, refreshed))
        pages.unstage(db, ids + [site_state.staged.pop(key).id for key in plan.discarded])
        changed = removed = 0
        for key, page in written.items():
            old, site_state.known[key] = site_state.known[key], page
            if old.fate is Fate.INDEXED:
                changed += page.fate in KEPT and page.digest != old.digest
                removed += page.fate not in KEPT
        forgotten = [site_state.known.pop(key) for key in plan.forgotten]
        pages.delete(db, [page for page in forgotten if page.id not in newer])
        if site.options.titles_only:
            _show_last_copies(db, site_state, newer)
        elif written or any(page.fate in LINK_ENDS for page in forgotten):
            pages.mark_signals_stale(db, [site.id])
            site_state.signals_stale = True
    return Applied(changed, removed)


def _withdrawals(site_state: SiteState, texts: Texts) -> set[str]:
    """The changes that take a page, or some of its words, from visitors, and that no accident looks like."""
    return set(certain_changes(site_state)) | {
        key
        for key, page in site_state.staged.items()
        if texts.restricts_quoting(page) and not texts.is_rewritten(Change(site_state.known[key], page))
    }


def _note(site_state: SiteState, loss: Loss, texts: Texts) -> Write:
    before, after = loss.change
    if after is before:
        return kept_despite(before, loss.failure, "not reached", site_state.terms())
    detail = f"“{after.title}” {stand_in_hash(after, texts)}" if after.fate in KEPT else after.detail
    return kept_despite(before, loss.failure, detail, site_state.terms())


def _stand_ins(site_state: SiteState, losses: Sequence[Loss], texts: Texts) -> list[str]:
    """The maintenance, challenge or login pages that came in under new URLs."""
    shown = {
        appearance(loss.stand_in): loss.stand_in for loss in losses if loss.stand_in and loss.stand_in.fate in KEPT
    }
    gists = {texts.gist(page) for page in shown.values() if page.size}
    return [
        key
        for key, page in (site_state.kept() if shown else ())
        if site_state.is_new(page) and (appearance(page) in shown or (page.size and texts.gist(page) in gists))
    ]


def _show_last_copies(db: sa.Connection, site_state: SiteState, refreshed: set[int]) -> None:
    """A bare title whose original has gone takes its place. For pages with text, the signals see to that."""
    shown = {title_key(page) for _, page in site_state.kept() if page.fate is Fate.INDEXED}
    for key, page in list(site_state.kept()):
        if title_key(page) not in shown and page.id not in refreshed:
            shown.add(title_key(page))
            site_state.known[key] = replace(page, fate=Fate.INDEXED, detail="" if page.failure is None else page.detail)
            pages.save(db, [Write(site_state.known[key], reindex=True)])
