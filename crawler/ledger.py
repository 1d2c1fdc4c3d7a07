"""One run's account of one site: what was known, what each visit found, and what follows from it.

New pages go straight to the store. A change to a page that is already there is staged until the run
has been judged as a whole. There is no stored frontier: a run that was cut off replays its crawl from
the links in the store, and fetches only what it had not dealt with.
"""

import time
from collections.abc import Iterator
from zlib import crc32

from crawler import guard, schedule
from crawler.journal import Journal, SiteLost
from crawler.visits import Visit, describe
from indexing.content import Links, unpack
from indexing.extract.source import EXTRACTION_VERSION, Reading, Rules
from indexing.fate import KEPT, TRANSIENT, Fate
from indexing.signals.touched import Touched
from indexing.store import pages
from indexing.store.pages import PageState, Version, Write
from indexing.store.sites import Site
from indexing.text.cleaning import one_line
from indexing.urls import alias_key, page_key
from settings.site_options import DAY

_REDIRECT_HOPS = 10
_LINKS_READ_AHEAD = 256
# Their fate is decided afresh in each run, or their entries are not stored.
_ALWAYS_VISITED = frozenset({Fate.LISTING, Fate.ROBOTS, Fate.OUT_OF_SCOPE, Fate.TRAP})


class Ledger:
    def __init__(self, site: Site, journal: Journal) -> None:
        self.site, self.journal = site, journal
        # Only a look at every page can lift a hold.
        self.revisit_all = site.revisit_all or site.held_since is not None
        self.touched = Touched(is_known=not site.signals_stale)
        self.notes: list[str] = []
        self.known: dict[str, PageState] = {}
        self.staged: dict[str, PageState] = {}
        self.reached: set[str] = set()  # whether or not they were due
        self._recipe = crc32(repr((EXTRACTION_VERSION, Rules.of(site.options), site.options.render)).encode()) >> 17
        self._links: dict[int, bytes | None] = {}
        self._load()
        self.kept_count = sum(page.fate in KEPT for page in self.known.values())
        self._titles = {title_key(page): key for key, page in self.known.items() if self._is_bare_title(page)}

    def current(self, key: str) -> PageState | None:
        return self.staged.get(key) or self.known.get(key)

    def is_kept(self, key: str) -> bool:
        return key in self.known and self.known[key].fate in KEPT

    def is_new(self, page: PageState) -> bool:
        """Whether a kept page came with this run. It goes by the stored row, so a resumed run agrees."""
        return page.run == self.site.run and not page.revisit

    def is_readable_as_stored(self, page: PageState) -> bool:
        """Whether its stored text and links are still what extraction would give."""
        return page.recipe == self._recipe and page.fate not in TRANSIENT

    def needs_visit(self, page: PageState, changed_at: float = 0) -> bool:
        """`changed_at` is what a sitemap or feed says."""
        if page.failure is not None or not self.is_readable_as_stored(page) or page.fate in _ALWAYS_VISITED:
            return True
        now, options = time.time(), self.site.options
        if page.run == self.site.run:
            # The run may have been cut off long ago.
            return now - page.checked_at > max(options.longest_interval, DAY)
        is_due = schedule.page_is_due(page, options, now)
        return is_due or self.revisit_all or page.depth == 0 or changed_at > page.checked_at

    def stored_links(self, key: str) -> list[str]:
        page = self.current(key)
        if page is None or page.fate is Fate.REDIRECT or not page.links_digest:
            return []
        if key in self.staged or not page.id:
            self.journal.flush_page(self.site.id, key)
        if key in self.staged:
            with self.journal.store.read() as db:
                write = pages.staged_write(db, page.id)
            if write is None or write.version is None:
                raise SiteLost
            return unpack(write.version.links, Links).urls()
        if page.id not in self._links:
            # Pages tend to come up in the order in which they were first stored.
            with self.journal.store.read() as db:
                self._links |= pages.link_blobs(db, self.site.id, page.id, page.id + _LINKS_READ_AHEAD)
        return unpack(self._links.pop(page.id, None), Links).urls()

    def confirm(self, key: str, depth: int) -> None:
        """The server says that the page has not changed."""
        page = self.known[key]
        # Of several copies, one that answers is shown.
        relink = page.failure is not None and not self.site.options.titles_only
        if page.failure is not None:
            page.failure, page.detail = None, ""
        page.revisit = self._next_revisit(page, changed=False)
        page.run, page.depth, page.checked_at = self.site.run, depth, int(time.time())
        self._write(key, Write(page, relink=relink))

    def record(self, visit: Visit) -> None:
        key = page_key(visit.url)
        self.journal.flush_page(self.site.id, key)  # so that it has its id
        old = self.known.get(key)
        was_kept = old is not None and old.fate in KEPT
        if old and was_kept and self._proves_nothing(visit, old):
            self._note_failure(key, old, visit.reading)
            return
        page, version = self._state_from(visit, key, old)
        is_kept = page.fate in KEPT
        same_text = old is not None and old.digest == page.digest and (old.fate == page.fate or (was_kept and is_kept))
        same_links = old is not None and old.links_digest == page.links_digest
        if old and (was_kept or not is_kept):
            page.revisit = self._next_revisit(old, changed=not (same_text and same_links))
        relink = not self.site.options.titles_only and (is_kept or was_kept or page.fate is Fate.REDIRECT)
        write = Write(page, version, reindex=is_kept or was_kept, relink=relink)
        if old and same_text and is_kept and page.size:
            # Which of several copies is shown is for the site's signals to say.
            page.fate, page.detail = old.fate, old.detail if old.failure is None else ""
        if old and was_kept and (key in self.staged or not (same_text or self.is_new(old))):
            self.staged[key] = page
            self.journal.add(key, write, staged=True)
            return
        if old and same_text:
            write.version = None if same_links else version
            write.reindex = is_kept and (old.url, old.fate) != (page.url, page.fate)
            write.relink &= write.reindex or not same_links or old.failure is not None or old.detail != page.detail
        self.known[key] = page
        self.kept_count += is_kept - was_kept
        self._write(key, write)

    def kept(self) -> Iterator[tuple[str, PageState]]:
        return ((key, page) for key, page in self.known.items() if page.fate in KEPT)

    def damage(self, *, count_unreached: bool = False) -> tuple[guard.Damage, list[PageState]]:
        """What this run would cost the pages that were stored before it, and which of them failed."""
        failed, arrivals = [], []
        for key, page in self.kept():
            if self.is_new(page):
                arrivals.append(page)
            elif key not in self.staged and (page.failure if page.run == self.site.run else count_unreached):
                failed.append(page)
        changes = [guard.Change(self.known[key], page) for key, page in self.staged.items()]
        return guard.assess(failed, changes, arrivals, self.destination), failed

    def destination(self, url: str) -> PageState | None:
        for _ in range(_REDIRECT_HOPS):
            page = self.current(page_key(url))
            if page is None or Fate.REDIRECT not in (page.fate, page.failure):
                return page
            url = page.detail
        return None

    def _state_from(self, visit: Visit, key: str, old: PageState | None) -> tuple[PageState, Version]:
        page = PageState(visit.url, visit.reading.fate, self.site.id, old.id if old else 0, depth=visit.depth)
        page.run, page.checked_at, page.recipe = self.site.run, int(time.time()), self._recipe
        version = describe(visit, page)
        # A page read only for its title costs little to read again, and validators would be a fifth of its row.
        if not self.site.options.titles_only or self.site.folder:
            page.etag, page.last_modified = visit.etag, visit.last_modified
        elif version.links:
            page.etag, page.last_modified = visit.etag, "" if visit.etag else visit.last_modified
        # Without text, only a title under two spellings of one address can be told for a copy.
        if self._is_bare_title(page) and (first := self._titles.setdefault(title_key(page), key)) != key:
            page.fate, page.detail = Fate.DUPLICATE, (self.current(first) or page).url
        return page, version

    def _next_revisit(self, page: PageState, *, changed: bool) -> int:
        """A second look within one run says nothing about how often a page changes."""
        if page.run == self.site.run:
            return page.revisit
        return schedule.next_revisit(page.revisit, changed, self.site.options)

    def _note_failure(self, key: str, page: PageState, reading: Reading) -> None:
        if page.run != self.site.run:
            page.run, page.revisit = self.site.run, page.revisit or 1  # zero would pass it for new
        page.failure, page.detail = reading.fate, one_line(reading.detail)
        self._write(key, Write(page))

    def _write(self, key: str, write: Write) -> None:
        if write.relink:
            self.touched.add(write.state)
        self.journal.add(key, write)

    def _proves_nothing(self, visit: Visit, old: PageState) -> bool:
        has_lasted = time.time() - old.checked_at > self.journal.store.options.hold_days * DAY
        return visit.reading.fate in TRANSIENT or (visit.temporary and not has_lasted)

    def _is_bare_title(self, page: PageState) -> bool:
        return self.site.options.titles_only and page.fate is Fate.INDEXED

    def _load(self) -> None:
        with self.journal.store.read() as db:
            self.known = {page_key(page.url): page for page in pages.load_states(db, self.site.id)}
            batches = pages.load_staged(db, self.site.id) if self.known else ()
            left = {page_key(write.state.url): write.state for writes in batches for write in writes}
        if left:
            self._resume(left)

    def _resume(self, left: dict[str, PageState]) -> None:
        """Take up what was staged. Bad news is asked for again: it may be from a bad night that has passed."""
        self.staged = {key: page for key, page in left.items() if page.run == self.site.run and self.is_kept(key)}
        stand_ins = self.damage()[0].stand_ins
        self.staged = {
            key: page
            for key, page in self.staged.items()
            if page.fate in KEPT and page.title == self.known[key].title and guard.look(page) not in stand_ins
        }
        with self.journal.transaction(self.site.id) as db:
            pages.unstage(db, [page.id for key, page in left.items() if key not in self.staged])


def title_key(page: PageState) -> tuple[str, str]:
    return alias_key(page.url), page.title
