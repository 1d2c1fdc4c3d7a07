"""What a run does to the pages that were stored before it: apply its changes, or hold them back."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa
from msgspec.structs import replace

from sitebee.crawler.state.decision import kept_despite
from sitebee.crawler.state.losses import CERTAIN, Change, Loss, Texts, look, stand_in_mark
from sitebee.crawler.state.outage_guard import Verdict
from sitebee.crawler.state.site_state import Ledger, title_key
from sitebee.indexing.fate import KEPT, Fate
from sitebee.indexing.store import pages
from sitebee.indexing.store.pages import Write, erasure
from sitebee.indexing.urls import page_key


class Commit(NamedTuple):
    """Pages go by their keys."""

    applied: Sequence[str] = ()  # staged changes
    discarded: Sequence[str] = ()
    writes: Sequence[Write] = ()
    forgotten: Sequence[str] = ()


class Applied(NamedTuple):
    changed: int = 0
    removed: int = 0


def certain_changes(ledger: Ledger) -> list[str]:
    return [key for key, page in ledger.staged.items() if page.fate in CERTAIN]


def plan_commit(
    ledger: Ledger, losses: Sequence[Loss], verdict: Verdict, texts: Texts, *, is_complete: bool, is_site_at_fault: bool
) -> Commit:
    kept_back = {page_key(loss.change.before.url): loss for loss in (*verdict.held, *verdict.unconfirmed)}
    forgotten = _stand_ins(ledger, list(kept_back.values()), texts)
    # The note on a page says how it looks wrong, and since when.
    notes = {
        key: _note(ledger, loss, texts)
        for key, loss in kept_back.items()
        if key in ledger.staged or (loss.change.before.failure is None and is_site_at_fault)
    }
    applied = ledger.staged.keys() - notes
    if verdict.is_outage:
        applied &= {page_key(loss.change.before.url) for loss in losses} | _withdrawals(ledger, texts)
    failed = [before for before, after in (loss.change for loss in verdict.given_up) if after is before]
    relink = not ledger.site.options.titles_only
    erasures = [erasure(page, page.failure or Fate.UNREACHABLE, page.detail, relink=relink) for page in failed]
    # Rows for URLs that hold no page, and that nothing leads to any more.
    strays = [key for key in ledger.known if is_complete and not verdict.is_outage and ledger.is_stray(key)]
    return Commit(
        sorted(applied), sorted(ledger.staged.keys() - applied), [*notes.values(), *erasures], forgotten + strays
    )


async def commit(ledger: Ledger, plan: Commit) -> Applied:
    if not any(plan):
        return Applied()
    site = ledger.site
    await ledger.journal.written(site.id)
    with ledger.journal.transaction(site.id) as db:
        pages.save(db, plan.writes)
        applied = {key: ledger.staged.pop(key) for key in plan.applied}
        ids = [page.id for page in applied.values()]
        for writes in pages.staged_writes(db, ids):
            pages.save(db, writes)
        pages.unstage(db, ids + [ledger.staged.pop(key).id for key in plan.discarded])
        changed = removed = 0
        for key, page in (applied | {page_key(write.state.url): write.state for write in plan.writes}).items():
            old, ledger.known[key] = ledger.known[key], page
            if not site.options.titles_only:
                ledger.touched.add(page, old)
            if old.fate is Fate.INDEXED:
                changed += page.fate in KEPT and page.digest != old.digest
                removed += page.fate not in KEPT
        pages.delete(db, [ledger.known.pop(key) for key in plan.forgotten])
        if site.options.titles_only:
            _show_last_copies(db, ledger)
    return Applied(changed, removed)


def _withdrawals(ledger: Ledger, texts: Texts) -> set[str]:
    """The changes that take a page, or some of its words, from visitors, and that no accident looks like."""
    return set(certain_changes(ledger)) | {
        key
        for key, page in ledger.staged.items()
        if texts.restricts_quoting(page) and not texts.is_rewritten(Change(ledger.known[key], page))
    }


def _note(ledger: Ledger, loss: Loss, texts: Texts) -> Write:
    before, after = loss.change
    if after is before:
        return kept_despite(before, loss.failure, "not reached", ledger.terms())
    detail = f"“{after.title}” {stand_in_mark(after, texts)}" if after.fate in KEPT else after.detail
    return kept_despite(before, loss.failure, detail, ledger.terms())


def _stand_ins(ledger: Ledger, losses: Sequence[Loss], texts: Texts) -> list[str]:
    """The maintenance, challenge or login pages that came in under new addresses."""
    shown = {look(loss.stand_in): loss.stand_in for loss in losses if loss.stand_in and loss.stand_in.fate in KEPT}
    gists = {texts.gist(page) for page in shown.values() if page.size}
    return [
        key
        for key, page in (ledger.kept() if shown else ())
        if ledger.is_new(page) and (look(page) in shown or (page.size and texts.gist(page) in gists))
    ]


def _show_last_copies(db: sa.Connection, ledger: Ledger) -> None:
    """A bare title whose original has gone takes its place. For pages with text, the signals see to that."""
    shown = {title_key(page) for _, page in ledger.kept() if page.fate is Fate.INDEXED}
    for key, page in list(ledger.kept()):
        if title_key(page) not in shown:
            shown.add(title_key(page))
            ledger.known[key] = replace(page, fate=Fate.INDEXED, detail="" if page.failure is None else page.detail)
            pages.save(db, [Write(ledger.known[key], reindex=True)])
