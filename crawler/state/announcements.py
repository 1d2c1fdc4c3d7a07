"""What a site's lists say that they did not say last time, and how far their silence can be trusted.

A list only makes a page due. What becomes of the page is for its own answer to say.
"""

import math
import time
from collections.abc import Iterable, Mapping, Set
from functools import cached_property

from sitebee.crawler.state.feeds import dropped_out, has_overflowed, telling_feeds
from sitebee.crawler.state.losses import CERTAIN, Change
from sitebee.crawler.state.schedule import Lists
from sitebee.indexing.page.fate import KEPT, TRANSIENT, VIEWS, Fate
from sitebee.indexing.store.list_memory import Listing, ListMemory
from sitebee.indexing.store.pages import PageState
from sitebee.indexing.urls.identity import page_key
from sitebee.settings.site_options import DAY

_PROOFS_NEEDED = 3
_FEW_OF_THE_DAY = 3
_ABSENT = frozenset({Fate.NOT_FOUND, Fate.SOFT_404, Fate.NOINDEX, Fate.SIGN_IN})


def latest_moment(date: float) -> int:
    """A date without a time could mean any moment of that day."""
    return int(date + DAY if date and date % DAY == 0 else date)


class Announcements:
    """Pages go by their keys."""

    def __init__(self, memory: ListMemory, known: Mapping[str, PageState]) -> None:
        self.memory, self._known, self._started_at = memory, known, int(time.time())
        self.listings: dict[str, Listing] = {}  # those that hold good in this run
        self.programs, self.refused = dict(memory.programs), dict(memory.refused)
        self.due = set(memory.owed)
        self.left = {key for key, has_left in memory.owed.items() if has_left}  # these are due too
        self.excused: set[str] = set()  # those that change because others have
        self._forgotten: set[str] = set()
        self._named: set[str] = set()
        self._in_sitemaps: set[str] = set()
        self._dated: set[str] = set()  # by a sitemap
        self._brought_in: dict[str, Listing] = {}  # stored pages that have just come into a feed
        self._edits_told_since = math.inf

    def take(self, url: str, listing: Listing, removed: Iterable[str] = (), *, has_gap: bool = False) -> set[str]:
        """A list as it stands now. Returns the pages that it makes due.

        `removed` are URLs that it says have gone. With `has_gap` it had more changes than were read.
        """
        before, now = self.memory.listings.get(url), time.time()
        dates = _by_key(listing)
        earlier = _by_key(before) if before else {}
        if listing.is_feed:
            self._note_feed(listing, before, dates.keys() - earlier.keys(), has_gap=has_gap)
        else:
            # A page may have come from another sitemap.
            others = self._earlier_in_sitemaps if dates.keys() - earlier.keys() else {}
            earlier |= {key: others[key] for key in dates if key in others and key not in earlier}
            self._in_sitemaps.update(dates)
            self._dated.update(key for key, date in dates.items() if date)
        self.listings[url] = listing
        self._named.update(dates)
        pages = {key: page for key in dates if (page := self._known.get(key))}
        news = {key for key, page in pages.items() if self._is_news(key, page, dates[key], earlier, before)}
        if before and listing.is_feed:
            # Whatever comes into a feed is news, unless it only fills the window up from behind.
            oldest = min(earlier.values(), default=0)
            news.update(key for key in pages.keys() - earlier.keys() if not 0 < dates[key] <= oldest)
        # A second edit on one day leaves the date as it was. Many such pages wait for a new build, or the day's end.
        of_the_day = {key for key in pages if dates[key] % DAY == 0 and abs(dates[key] - now) < DAY}
        of_the_day = {key for key in of_the_day if pages[key].checked_at < latest_moment(dates[key])}
        if len(of_the_day) <= _FEW_OF_THE_DAY or (before and _edition(before) != _edition(listing)):
            news |= of_the_day
        self.due |= news
        missing = news.intersection(map(page_key, removed))
        if before and listing.is_feed:
            missing.update(dropped_out(earlier, dates))
        elif before and listing.link_depth is not None:
            missing |= earlier.keys() - self._in_sitemaps
        return news | self._leave(missing)

    def end_sitemaps(self, failed: Set[str]) -> set[str]:
        """After all that can be found without a link. Returns the pages that have left them."""
        if not self._in_sitemaps:  # which is no deletion
            return set()
        listings = self.memory.listings.items()
        earlier = {url: each for url, each in listings if each.link_depth is None}
        unread = {url for url in earlier if url in failed}
        waiting = list(unread)
        while waiting:
            children = (earlier[waiting.pop()].sitemaps.keys() & earlier.keys()) - unread - self.listings.keys()
            unread |= children
            waiting += children
        self._forgotten |= earlier.keys() - unread - self.listings.keys()
        had = {key for url, each in earlier.items() if not (url in unread or each.is_feed) for key in _by_key(each)}
        return self._leave(had - self._in_sitemaps)

    def forget(self, url: str) -> None:
        self._forgotten.add(url)

    def linked_lists(self) -> dict[str, int]:
        """Those that are read in every run, with their depths."""
        return {
            url: listing.link_depth
            for url, listing in self.memory.listings.items()
            if listing.link_depth is not None and (url in self._telling_feeds or not listing.is_feed)
        }

    def is_idle(self, page: PageState) -> bool:
        """Whether it is a feed that tells nothing, or a page whose return its list would announce."""
        if page.fate is Fate.LISTING:
            listing = self.memory.listings.get(page.url)
            return listing is not None and listing.is_feed and page.url not in self._telling_feeds
        return (key := page_key(page.url)) in self.memory.gone and key not in self.due

    def worth_for(self, key: str, page: PageState) -> Lists:
        """They are reliable if a change to the page would have been announced, as the last few were."""
        if self.memory.proofs >= _PROOFS_NEEDED and page.fate in KEPT and self._cover(key, page):
            return Lists.RELIABLE
        return Lists.UNPROVEN if self._named or self.memory.listings else Lists.NONE

    def to_remember(self, changes: Iterable[Change]) -> ListMemory:
        """When the run has been judged. `changes` are those to stored pages that it has made."""
        known, proofs, has_missed = self._known, self.memory.proofs, False
        for before, after in changes:
            key = page_key(before.url)
            if before.depth == 0 or before.rules_hash != after.rules_hash or key in self.excused:
                continue
            if before.fate in VIEWS or after.fate in CERTAIN or after.fate is Fate.ROBOTS:  # no list announces these
                continue
            if key in self.due:
                proofs += 1
                if key in self._brought_in and after.fate in KEPT:
                    self._brought_in[key].tells_edits = True
            # A page that no list names, and whose links have changed, is itself a list of what is announced.
            elif key in self._named or after.fate not in KEPT or before.links_digest == after.links_digest:
                has_missed |= self._cover(key, before)
        listings = {url: each for url, each in self.memory.listings.items() if url not in self._forgotten}
        listings = {
            url: each
            for url, each in (listings | self.listings).items()
            if each.link_depth is None or ((row := known.get(page_key(url))) and row.fate in {Fate.LISTING, *TRANSIENT})
        }
        kept = {key for key in self.due if key in known and known[key].fate in KEPT}
        owed = {key: key in self.left for key in kept if known[key].checked_at < self._started_at}
        gone = ((self.memory.gone - self.due) | (self.left - kept)) & known.keys()
        proofs = 0 if has_missed or not listings else min(proofs, _PROOFS_NEEDED)
        return ListMemory(listings, self.programs, self.refused, owed, gone, proofs)

    def _cover(self, key: str, page: PageState) -> bool:
        return key in self._dated or page.checked_at >= self._edits_told_since

    def _note_feed(self, feed: Listing, before: Listing | None, newcomers: Set[str], *, has_gap: bool) -> None:
        if before is None:
            feed.unbroken_since = self._started_at
        else:
            feed.tells_edits |= before.tells_edits
            is_broken = has_gap or has_overflowed(before, feed)
            feed.unbroken_since = self._started_at if is_broken else before.unbroken_since
            self._brought_in |= dict.fromkeys(newcomers, feed)
        if feed.tells_edits:
            self._edits_told_since = min(self._edits_told_since, feed.unbroken_since)

    def _is_news(
        self, key: str, page: PageState, date: float, earlier: Mapping[str, float], before: Listing | None
    ) -> bool:
        """Dates are compared with the list's own earlier ones, so it does not matter whose clock is right."""
        moment = latest_moment(date)
        if key in earlier:
            return bool(date) and (date != earlier[key] or page.checked_at < moment <= self._started_at)
        if key in self.memory.gone or (before and page.fate in _ABSENT and not date):
            return True
        return moment > page.checked_at

    def _leave(self, keys: Set[str]) -> set[str]:
        left = {key for key in keys if key in self._known and self._known[key].fate in KEPT}
        self.left |= left
        self.due |= left
        return left

    @cached_property
    def _telling_feeds(self) -> set[str]:
        """Beside the sitemaps and programs' lists that this run could read."""
        linked = {url: each for url, each in self.memory.listings.items() if each.link_depth is not None}
        return telling_feeds(self.listings | linked)

    @cached_property
    def _earlier_in_sitemaps(self) -> dict[str, float]:
        dates: dict[str, float] = {}
        for listing in self.memory.listings.values():
            dates |= {} if listing.is_feed else _by_key(listing)
        return dates


def _by_key(listing: Listing) -> dict[str, float]:
    return {page_key(url): date for url, date in listing.entries.items()}


def _edition(listing: Listing) -> object:
    return listing.etag, listing.last_modified, listing.entries
