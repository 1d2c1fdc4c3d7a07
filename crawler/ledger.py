"""One run's account of one site: what was known, what each visit found, and what follows from it.

New pages go straight to the store. A change to a page that is already there is staged until the run
has been judged as a whole. There is no stored frontier: a run that was cut off replays its crawl from
the links in the store, and fetches only what it had not dealt with.
"""

import time
from collections.abc import Iterator
from zlib import crc32

from msgspec.structs import replace

from crawler import guard, schedule
from crawler.journal import Journal
from crawler.visits import Visit, describe
from indexing.content import Links, unpack
from indexing.document import KEPT, TRANSIENT, Fate
from indexing.extract.source import EXTRACTION_VERSION, Rules
from indexing.store import pages
from indexing.store.pages import PageState, Version, Write
from indexing.store.sites import Site
from indexing.text.cleaning import one_line
from indexing.urls import alias_key, page_key
from settings.site_options import DAY

_REDIRECT_HOPS = 10
_LINKS_READ_AHEAD = 256


class Ledger:
    def __init__(self, site: Site, journal: Journal) -> None:
        self.site, self.journal = site, journal
        self.revisit_all = site.revisit_all
        self.notes: list[str] = []
        self.known: dict[str, PageState] = {}
        self.staged: dict[str, PageState] = {}
        self.reached: set[str] = set()  # whether or not they were due
        self._recipe = crc32(repr((EXTRACTION_VERSION, Rules.of(site.options), site.options.render)).encode()) >> 17
        self._links: dict[int, bytes | None] = {}
        self._load()
        # Pages with higher ids are new in this process's part of the run.
        self.last_old_id = max((page.id for page in self.known.values()), default=0)
        self.kept_count = sum(page.fate in KEPT for page in self.known.values())
        self.relinked = site.signals_stale
        self._titles = {(alias_key(p.url), p.title): p.url for p in self.known.values() if self._is_bare_title(p)}

    def current(self, key: str) -> PageState | None:
        return self.staged.get(key) or self.known.get(key)

    def is_kept(self, key: str) -> bool:
        return key in self.known and self.known[key].fate in KEPT

    def is_readable_as_stored(self, page: PageState) -> bool:
        """Whether its stored text and links are still what extraction would give."""
        return page.recipe == self._recipe and page.fate not in TRANSIENT

    def needs_visit(self, page: PageState, changed_at: float = 0) -> bool:
        """`changed_at` is what a sitemap or feed says."""
        if page.failure is not None or not self.is_readable_as_stored(page) or page.fate in _ALWAYS_VISITED:
            return True
        if page.run == self.site.run:
            return False
        is_due = schedule.page_is_due(page, self.site.options, time.time())
        return is_due or self.revisit_all or page.depth == 0 or changed_at > page.checked_at

    def stored_links(self, key: str) -> list[str]:
        page = self.current(key)
        if page is None or page.fate is Fate.REDIRECT or not page.links_digest:
            return []
        if self.journal.holds(self.site.id, key) and (key in self.staged or not page.id):
            self.journal.flush()
        if key in self.staged or page.id not in self._links:
            with self.journal.store.read() as db:
                if key in self.staged:
                    version = next(pages.load_staged(db, self.site.id, page.id))[0].version or Version()
                    return unpack(version.links, Links).urls()
                # Pages tend to come up in the order in which they were first stored.
                self._links |= pages.link_blobs(db, self.site.id, page.id, page.id + _LINKS_READ_AHEAD)
        return unpack(self._links.pop(page.id, None), Links).urls()

    def confirm(self, key: str, depth: int) -> None:
        """The server says that the page has not changed."""
        page = self.known[key]
        self.relinked |= page.failure is not None
        if page.failure is not None:
            page.failure, page.detail = None, ""
        page.run, page.depth, page.checked_at = self.site.run, depth, int(time.time())
        page.revisit = schedule.next_revisit(page.revisit, False, self.site.options)
        self.journal.add(key, Write(page))

    def record(self, visit: Visit) -> None:
        key, now, reading = page_key(visit.url), int(time.time()), visit.reading
        if self.journal.holds(self.site.id, key):
            self.journal.flush()
        old = self.known.get(key)
        was_kept = self.is_kept(key)
        if old and was_kept and self._proves_nothing(visit, old, now):
            old.failure, old.detail, old.run = reading.fate, one_line(reading.detail), self.site.run
            self.journal.add(key, Write(old))
            return
        page = PageState(
            visit.url, reading.fate, self.site.id, old.id if old else 0, None, "", visit.depth, self.site.run, now
        )
        page.recipe, page.etag, page.last_modified = self._recipe, visit.etag, visit.last_modified
        version = describe(visit, page)
        if self._is_bare_title(page):
            # Without text, only a title under two spellings of one address can be told for a copy.
            original = self._titles.setdefault((alias_key(page.url), page.title), page.url)
            if page_key(original) != key:
                page.fate, page.detail = Fate.DUPLICATE, original
        is_kept = page.fate in KEPT
        same_text = old is not None and old.digest == page.digest and (old.fate == page.fate or (was_kept and is_kept))
        same_links = old is not None and old.links_digest == page.links_digest
        page.revisit = schedule.next_revisit(
            old.revisit if old else 0, not (same_text and same_links), self.site.options
        )
        relink = not self.site.options.titles_only and (is_kept or was_kept or page.fate is Fate.REDIRECT)
        if old and same_text:
            if is_kept and page.size:
                page.fate, page.detail = old.fate, old.detail if old.failure is None else ""
            reindex = is_kept and (old.url, old.fate) != (page.url, page.fate)
            relink &= reindex or not same_links or old.failure is not None
            write = Write(page, None if same_links else version, reindex, relink)
        else:
            write = Write(page, version, is_kept or was_kept, relink)
        is_staged = was_kept and not same_text and 0 < page.id <= self.last_old_id
        (self.staged if is_staged else self.known)[key] = page
        self.kept_count += 0 if is_staged else is_kept - was_kept
        self.relinked |= write.relink
        self.journal.add(key, write, staged=is_staged)

    def kept(self) -> Iterator[tuple[str, PageState]]:
        return ((key, page) for key, page in self.known.items() if page.fate in KEPT)

    def damage(self, *, count_unreached: bool = False) -> tuple[guard.Damage, list[PageState]]:
        """What this run would cost the pages that were stored before it, and which of them failed."""
        failed = [
            page
            for key, page in self.kept()
            if key not in self.staged and (page.failure is not None if page.run == self.site.run else count_unreached)
        ]
        changes = [guard.Change(self.known[key], page) for key, page in self.staged.items()]
        return guard.assess(failed, changes, self.destination), failed

    def destination(self, url: str) -> PageState | None:
        for _ in range(_REDIRECT_HOPS):
            page = self.current(page_key(url))
            if page is None or page.fate is not Fate.REDIRECT:
                return page
            url = page.detail
        return None

    def erased(self, page: PageState) -> Write:
        """For a page whose failures have lasted long enough to count as evidence."""
        gone = replace(
            page, fate=page.failure or Fate.UNREACHABLE, failure=None, title="", size=0, etag="", last_modified=""
        )
        gone.digest = gone.links_digest = gone.likeness = 0
        return Write(gone, Version(), reindex=True, relink=True)

    def _proves_nothing(self, visit: Visit, old: PageState, now: int) -> bool:
        has_lasted = now - old.checked_at > self.journal.store.options.hold_days * DAY
        return visit.reading.fate in TRANSIENT or (visit.temporary and not has_lasted)

    def _is_bare_title(self, page: PageState) -> bool:
        return self.site.options.titles_only and page.fate is Fate.INDEXED

    def _load(self) -> None:
        with self.journal.store.read() as db:
            self.known = {page_key(page.url): page for page in pages.load_states(db, self.site.id)}
            for writes in pages.load_staged(db, self.site.id) if self.known else ():
                self.staged |= {page_key(w.state.url): w.state for w in writes if w.state.run == self.site.run}


# Their fate is decided afresh in each run, or their entries are not stored.
_ALWAYS_VISITED = frozenset({Fate.LISTING, Fate.ROBOTS, Fate.OUT_OF_SCOPE, Fate.TRAP})
