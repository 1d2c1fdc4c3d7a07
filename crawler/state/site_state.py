"""One run's account of one site: what was known, what each visit found, and what follows from it.

New pages go straight to the store. A change to a page that is already there is staged until the run
has been judged as a whole. There is no stored frontier: a run that was cut off replays its crawl from
the links in the store, and fetches only what it had not dealt with.
"""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from sitebee.crawler.state import decision, schedule
from sitebee.crawler.state.announcements import Announcements
from sitebee.crawler.state.decision import Action, RunTerms, Seen
from sitebee.crawler.state.error_pages import error_words
from sitebee.crawler.state.losses import ON_ERROR_PAGE, Change, Loss, Texts, find_losses
from sitebee.crawler.state.rules_hash import rules_hash
from sitebee.crawler.state.texts import StoredTexts
from sitebee.crawler.state.visits import Visit, describe
from sitebee.crawler.state.write_buffer import SiteLost, WriteBuffer
from sitebee.indexing.extract.source import Extraction
from sitebee.indexing.page.content import Links, unpack
from sitebee.indexing.page.fate import KEPT, TRANSIENT, Fate
from sitebee.indexing.store import pages
from sitebee.indexing.store.list_memory import ListMemory, load_list_memory, save_list_memory
from sitebee.indexing.store.pages import PageState, Write
from sitebee.indexing.store.removals import erase_excluded, removals_for
from sitebee.indexing.store.site_rows import Site, save_version_lists
from sitebee.indexing.urls.identity import alias_key, follow_redirects, page_key
from sitebee.indexing.urls.scope import FOLLOW_ONLY
from sitebee.settings.site_options import DAY

_LINKS_READ_AHEAD = 256
# Their fate is decided afresh in each run, or their entries are not stored.
_ALWAYS_VISITED = frozenset({Fate.LISTING, Fate.ROBOTS, Fate.OUT_OF_SCOPE, Fate.TRAP, Fate.SIGN_IN})


class SiteState:
    def __init__(self, site: Site, buffer: WriteBuffer) -> None:
        self.site, self.buffer = site, buffer
        # Only a look at every page can lift a hold.
        self.revisit_all = site.revisit_all or site.held_since is not None
        self.excluded = self._erase_excluded()
        self.signals_stale = site.signals_stale or bool(self.excluded and not site.options.titles_only)
        self.known: dict[str, PageState] = {}
        self.staged: dict[str, PageState] = {}
        self.reached: set[str] = set()  # whether or not they were due
        self.orphans: set[str] = set()  # those that were asked for although no link led to them
        self.sign_in_pages: set[str] = set()  # those that this run has read
        self._rules_hashes = {each: rules_hash(site.options, is_follow_only=each) for each in (False, True)}
        self._links: dict[int, bytes | None] = {}
        self._load()
        self.kept_count = sum(page.fate in KEPT for page in self.known.values())
        self._titles = {title_key(page): key for key, page in self.known.items() if self._is_bare_title(page)}

    def terms(self) -> RunTerms:
        return RunTerms(self.site.run, time.time(), self.site.options, self.buffer.store.options.hold_days * DAY)

    def current(self, key: str) -> PageState | None:
        return self.staged.get(key) or self.known.get(key)

    def is_kept(self, key: str) -> bool:
        return key in self.known and self.known[key].fate in KEPT

    def is_new(self, page: PageState) -> bool:
        return decision.is_new(page, self.site.run)

    def has_stored(self, page: PageState) -> bool:
        """Whether the store holds a text for this URL."""
        return self.is_kept(page_key(page.url))

    def is_removed(self, url: str) -> bool:
        """By the owner."""
        return self._removals.has_url(url)

    def was_linked(self, key: str) -> bool:
        return key in self.reached and key not in self.orphans

    def is_stray(self, key: str) -> bool:
        """A row that holds no page, and that nothing leads to. That of a page just removed tells the recent size."""
        page = self.known[key]
        if page.fate in KEPT or key in self.reached:
            return False
        is_recent = self.site.folder and time.time() - page.failing_since < self.terms().hold_seconds
        return page.fate is Fate.REDIRECT or not is_recent

    def is_readable_as_stored(self, page: PageState) -> bool:
        """Whether its stored text and links are still what extraction would give."""
        return page.rules_hash == self._rules_hash(page.url) and page.fate not in TRANSIENT

    @cached_property
    def announcements(self) -> Announcements:
        if self.site.options.titles_only:
            return Announcements(ListMemory(), self.known)
        with self.buffer.store.read() as db:
            return Announcements(load_list_memory(db, self.site.id), self.known)

    def is_round_due(self, since: float) -> bool:
        """Whether it is time to look again at something that is only looked at in the slow round."""
        options = self.site.options
        return self.revisit_all or not 0 <= time.time() - since < options.longest_interval - options.interval / 2

    def is_idle(self, page: PageState) -> bool:
        """Whether the site's lists make it needless to ask for a URL that would otherwise be asked for in each run."""
        if page.fate in KEPT or page.depth == 0 or page.rules_hash != self._rules_hash(page.url):
            return False
        if page.fate is Fate.LISTING and page.url in self.announcements.listings:
            return True
        return not self.is_round_due(page.checked_at) and self.announcements.is_idle(page)

    def needs_visit(self, page: PageState) -> bool:
        if self.is_idle(page):
            return False
        if page.failure is not None or not self.is_readable_as_stored(page) or page.fate in _ALWAYS_VISITED:
            return True
        now, options = time.time(), self.site.options
        if page.run == self.site.run:
            # The run may have been cut off long ago.
            return now - page.checked_at > max(options.longest_interval, DAY)
        # A page that was removed lately may have had a bad night.
        if self.revisit_all or page.depth == 0 or page.failing_since > 0:
            return True
        key, lists = page_key(page.url), self.announcements
        return key in lists.due or schedule.page_is_due(page, options, now, lists.worth_for(key, page))

    def current_links(self, key: str) -> list[str]:
        """As this run has found them, or else as stored."""
        if key not in self.staged or not self.staged[key].links_digest:
            return [] if key in self.staged else self.stored_links(key)
        self.buffer.flush_page(self.site.id, key)
        with self.buffer.store.read() as db:
            write = pages.staged_write(db, self.staged[key].id)
        if write is None or write.reading is None:
            raise SiteLost
        return unpack(write.reading.links, Links).urls()

    def stored_links(self, key: str) -> list[str]:
        page = self.known.get(key)
        if page is None or not page.links_digest:
            return []
        if not page.id:
            self.buffer.flush_page(self.site.id, key)
        if page.id not in self._links:
            # Pages tend to come up in the order in which they were first stored.
            with self.buffer.store.read() as db:
                self._links |= pages.link_blobs(db, self.site.id, page.id, page.id + _LINKS_READ_AHEAD)
        return unpack(self._links.pop(page.id, None), Links).urls()

    def stored_text(self, key: str) -> str:
        if not self.is_kept(key):
            return ""
        self.buffer.flush_page(self.site.id, key)
        with self.buffer.store.read() as db:
            return next(pages.load_contents(db, [self.known[key].id]))[1].text

    def confirm(self, key: str, depth: int) -> None:
        """The server says that the page has not changed."""
        self.buffer.flush_page(self.site.id, key)  # so that it has its id
        self._write(key, decision.unchanged(self.known[key], depth, self.terms()))

    def record(self, visit: Visit) -> None:
        key = page_key(visit.url)
        self.buffer.flush_page(self.site.id, key)
        if visit.asks_to_sign_in:
            self.sign_in_pages.add(key)
        seen = self._seen(visit, key)
        action, write = decision.decide(self.known.get(key), seen, self.terms(), is_staged=key in self.staged)
        if action is Action.STAGE:
            self.staged[key] = write.state
            self.buffer.add(key, write, staged=True)
        else:
            self._write(key, write)

    def set_version_lists(self, lists: dict[str, dict[str, bool]]) -> None:
        if lists != (self.site.version_lists or {}):
            with self.buffer.transaction(self.site.id) as db:
                save_version_lists(db, self.site.id, lists)
            self.signals_stale = True

    def remember_lists(self, changes: Iterable[Change]) -> None:
        """Once `changes` are in the store. Until then, a run that is cut off finds the same news again."""
        if (memory := self.announcements.to_remember(changes)) != self.announcements.memory:
            with self.buffer.transaction(self.site.id) as db:
                save_list_memory(db, self.site.id, memory)

    def kept(self) -> Iterator[tuple[str, PageState]]:
        return ((key, page) for key, page in self.known.items() if page.fate in KEPT)

    def texts(self) -> Texts:
        return StoredTexts(self.buffer, self.site, self.staged.values())

    def losses(self, texts: Texts, *, count_unreached: bool = False) -> list[Loss]:
        changes, arrivals = [Change(self.known[key], page) for key, page in self.staged.items()], []
        for key, page in self.kept():
            if self.is_new(page):
                arrivals.append(page)
            elif key not in self.staged and (page.failure if page.run == self.site.run else count_unreached):
                changes.append(Change(page, page))
        return find_losses(changes, arrivals, self.destination, texts)

    def redirect_target(self, key: str) -> str | None:
        page = self.current(key)
        return page.detail if page and Fate.REDIRECT in (page.fate, page.failure) else None

    def destination(self, url: str) -> PageState | None:
        end = follow_redirects(url, self.redirect_target)
        return self.current(page_key(end)) if end else None

    def _seen(self, visit: Visit, key: str) -> Seen:
        if visit.extraction.fate is Fate.INDEXED and self.site.scope.is_follow_only(visit.url):
            visit = replace(visit, extraction=Extraction(Fate.FOLLOW_ONLY, FOLLOW_ONLY, visit.extraction.document))
        page, reading = describe(visit, self.site.id)
        text = visit.extraction.document.text if visit.extraction.document else ""
        if page.fate is Fate.INDEXED and self._removals.cover(page, text, self.known.get(key), self.buffer.store):
            # Its links are still followed, as those of a page with noindex are.
            visit = replace(visit, extraction=Extraction(Fate.REMOVED, document=visit.extraction.document))
            page, reading = describe(visit, self.site.id)
        page.rules_hash = self._rules_hash(page.url)
        if page.fate is Fate.NOINDEX:
            page.fingerprint = visit.extraction.fingerprint
            if (document := visit.extraction.document) and error_words(f"{document.title} {document.text}"):
                page.detail = f"{page.detail}, {ON_ERROR_PAGE}".removeprefix(", ")
        # A page read only for its title costs little to read again, and validators would be a fifth of its row.
        if not self.site.options.titles_only or self.site.folder:
            page.etag, page.last_modified = visit.etag, visit.last_modified
        elif reading.links:
            page.etag, page.last_modified = visit.etag, "" if visit.etag else visit.last_modified
        # Without text, only a title under two spellings of one URL can be told for a copy.
        if self._is_bare_title(page) and (first := self._titles.setdefault(title_key(page), key)) != key:
            page.fate, page.detail = Fate.DUPLICATE, (self.current(first) or page).url
        if visit.extraction.delayed_until:
            page.etag = page.last_modified = ""  # its noindex will mean something else, though the page stays the same
        return Seen(page, reading, visit.temporary, visit.extraction.delayed_until)

    def _rules_hash(self, url: str) -> int:
        return self._rules_hashes[bool(self.site.options.follow_only) and self.site.scope.is_follow_only(url)]

    def _write(self, key: str, write: Write) -> None:
        self.kept_count += (write.state.fate in KEPT) - self.is_kept(key)
        self.signals_stale |= write.relink
        self.known[key] = write.state
        self.buffer.add(key, write)

    def _is_bare_title(self, page: PageState) -> bool:
        return self.site.options.titles_only and page.fate is Fate.INDEXED

    def _erase_excluded(self) -> list[PageState]:
        options = self.site.options
        if not (self.revisit_all and (options.include or options.exclude or options.follow_only)):
            return []
        with self.buffer.transaction(self.site.id) as db:
            return erase_excluded(db, self.site)

    def _load(self) -> None:
        with self.buffer.store.read() as db:
            self._removals = removals_for(db, self.site)
            self.known = {page_key(page.url): page for page in pages.load_states(db, self.site.id)}
            batches = pages.load_staged(db, self.site.id) if self.known else ()
            left = {page_key(write.state.url): write.state for writes in batches for write in writes}
        if left:
            self._resume(left)

    def _resume(self, left: dict[str, PageState]) -> None:
        """Take up what was staged. Bad news is asked for again: it may be from a bad night that has passed."""
        self.staged = {key: page for key, page in left.items() if page.run == self.site.run and self.is_kept(key)}
        lost = {loss.change.before.id for loss in self.losses(self.texts())}
        self.staged = {
            key: page
            for key, page in self.staged.items()
            if page.fate in KEPT and page.title == self.known[key].title and page.id not in lost
        }
        with self.buffer.transaction(self.site.id) as db:
            pages.unstage(db, [page.id for key, page in left.items() if key not in self.staged])


def title_key(page: PageState) -> tuple[str, str]:
    return alias_key(page.url), page.title
