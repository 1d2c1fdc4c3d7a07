"""What a run does to the pages that were stored before it: apply its changes, or hold them back."""

from collections.abc import Sequence

import sqlalchemy as sa
from msgspec.structs import replace

from crawler import guard
from crawler.ledger import Ledger, title_key
from indexing.fate import KEPT, Fate
from indexing.store import pages
from indexing.store.pages import PageState, Version, Write
from indexing.store.runs import Run
from indexing.urls import page_key


async def hold_back(ledger: Ledger, damage: guard.Damage) -> None:
    """Keep what was stored, and take back the maintenance or login page that stood in for it."""
    stand_ins = [key for key, page in ledger.kept() if ledger.is_new(page) and guard.look(page) in damage.stand_ins]
    if ledger.staged or stand_ins:
        await ledger.journal.written(ledger.site.id)
        with ledger.journal.transaction(ledger.site.id) as db:
            pages.unstage(db, [page.id for page in ledger.staged.values()])
            _forget(db, ledger, stand_ins)


async def apply_changes(ledger: Ledger, run: Run, given_up: Sequence[PageState], *, is_complete: bool) -> None:
    """`given_up` have failed for long enough, or the owner says, that it counts as evidence."""
    # Rows for URLs that hold no page, and that nothing leads to any more.
    strays = [key for key, page in ledger.known.items() if page.fate not in KEPT and key not in ledger.reached]
    strays = strays if is_complete else []
    if not (ledger.staged or given_up or strays):
        return
    site = ledger.site
    erasures = [Write(_erased(page), Version(), reindex=True, relink=not site.options.titles_only) for page in given_up]
    await ledger.journal.written(site.id)
    with ledger.journal.transaction(site.id) as db:
        pages.save(db, erasures)
        for writes in pages.load_staged(db, site.id):
            pages.save(db, writes)
        pages.unstage(db, [page.id for page in ledger.staged.values()])
        changed = ledger.staged | {page_key(write.state.url): write.state for write in erasures}
        for key, page in changed.items():
            if not site.options.titles_only:
                ledger.touched.add(page, ledger.known[key])
            if ledger.known[key].fate is Fate.INDEXED:
                run.changed += page.fate in KEPT and page.digest != ledger.known[key].digest
                run.removed += page.fate not in KEPT
        ledger.known |= changed
        _forget(db, ledger, strays)
        if site.options.titles_only:
            _show_last_copies(db, ledger)


def _erased(page: PageState) -> PageState:
    gone = replace(page, fate=page.failure or Fate.UNREACHABLE, failure=None)
    gone.title = gone.etag = gone.last_modified = ""
    gone.size = gone.digest = gone.links_digest = gone.likeness = 0
    return gone


def _forget(db: sa.Connection, ledger: Ledger, keys: list[str]) -> None:
    pages.delete(db, [ledger.known.pop(key) for key in keys])


def _show_last_copies(db: sa.Connection, ledger: Ledger) -> None:
    """A bare title whose original has gone takes its place. For pages with text, the signals see to that."""
    shown = {title_key(page) for _, page in ledger.kept() if page.fate is Fate.INDEXED}
    for _, page in ledger.kept():
        if title_key(page) not in shown:
            shown.add(title_key(page))
            page.fate, page.detail = Fate.INDEXED, "" if page.failure is None else page.detail
            pages.save(db, [Write(page, reindex=True)])
