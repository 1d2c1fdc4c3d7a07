"""A feed is a window on a site's latest changes: what one reading says beside another, and beside other feeds."""

import re
from collections.abc import Iterator, Mapping

from sitebee.indexing.store.list_memory import Listing
from sitebee.indexing.urls.identity import page_key

_SHORTEST_WINDOW = 10  # a feed with fewer entries has all that there are
_FOLDER = re.compile(r"[^/]*/(?:[^/?\d][^/?]*/(?=[^?]))?")  # the host, and a first folder that is not a year


def dropped_out(earlier: Mapping[str, float], dates: Mapping[str, float]) -> Iterator[str]:
    """The entries that are missing from within the window. Those that have scrolled off its end are not."""
    if not dates:
        return
    oldest, has_older = min(dates.values()), False
    for key, date in reversed(list(earlier.items())):
        if key in dates:
            has_older |= date == dates[key]
        elif date > oldest or (date == oldest and has_older):
            yield key


def has_overflowed(before: Listing, feed: Listing) -> bool:
    """Whether entries may have come and gone between two readings."""
    if len(feed.entries) < min(len(before.entries), _SHORTEST_WINDOW) or not (before.entries and feed.entries):
        return False
    has_overlap = any(before.entries.get(url) == date for url, date in feed.entries.items())
    return not has_overlap and not 0 < min(feed.entries.values()) < max(before.entries.values())


def telling_feeds(listings: Mapping[str, Listing]) -> set[str]:
    """The URLs of the feeds that tell something which the sitemaps and the feeds before them do not."""
    feeds = [(url, each) for url, each in listings.items() if each.is_feed]
    sitemaps = (each for each in listings.values() if feeds and not each.is_feed)
    told = {page_key(url) for each in sitemaps for url, date in each.entries.items() if date}
    telling: set[str] = set()
    windows: dict[str, float] = {}  # by folder: the date back to which a telling feed has all of its changes
    log_window = None  # a program's own list has all folders
    # A program's own list comes first, and then the feed that is nearest to the start page.
    feeds.sort(key=lambda feed: (feed[1].link_depth is not None, feed[1].link_depth, -len(feed[1].entries), feed[0]))
    for url, feed in feeds:
        dates = {page_key(link): date for link, date in feed.entries.items()}
        is_main = feed.link_depth is not None and feed.link_depth <= 1
        if feed.link_depth is not None and telling:
            # An entry from before a window is no news. But the start page's feeds must show that they overlap.
            starts = {key: windows.get(_folder(key), log_window) for key in dates.keys() - told}
            has_own = any(start is None or not 0 < dates[key] < start for key, start in starts.items())
            if not (has_own or (is_main and told.isdisjoint(dates))):
                continue
        if feed.link_depth is None or is_main or len(dates) > 1:  # a feed of one page has its comments or history
            telling.add(url)
            told.update(dates)
            start = min(dates.values()) if len(dates) >= _SHORTEST_WINDOW else 0
            if feed.link_depth is None:
                log_window = max(log_window or 0, min(dates.values(), default=0))
            else:
                windows = dict.fromkeys(map(_folder, dates), start) | windows
    return telling


def _folder(key: str) -> str:
    found = _FOLDER.match(key)
    return found[0] if found else ""
