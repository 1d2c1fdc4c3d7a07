"""When a page, and a site, is next due."""

import math
from enum import Enum, auto

from sitebee.indexing.store.pages import PageState
from sitebee.settings.site_options import DAY, SiteOptions

# Chosen with tests/benchmarks/freshness.py. One quiet visit says little, so the wait grows slowly.
_SOONER, _LATER = 0.5, 1.1
_WITH_RELIABLE_LISTS = 4
_LONGEST_REVISIT = 2**31 - 1  # what its column holds
_FIRST_RETRY = 3600
_LONGEST_RETRY = 7 * DAY
# A daily cron job never starts at quite the same second, and must still find a daily site due.
_SLACK = 0.95


class Lists(Enum):
    """What the site's lists of changes do for a page. Without any, a new page is due in the very next run."""

    NONE = auto()
    UNPROVEN = auto()
    RELIABLE = auto()


def next_revisit(current: int, changed: bool, options: SiteOptions) -> int:
    """Seconds until a page is looked at again, given how long it waited this time."""
    wanted = current * (_SOONER if changed else _LATER)
    return math.ceil(min(max(wanted, options.interval), options.longest_interval, _LONGEST_REVISIT))


def page_is_due(page: PageState, options: SiteOptions, now: float, lists: Lists = Lists.NONE) -> bool:
    """Pages are only visited when their site is, so the nearest run has to do."""
    wait = min(page.revisit if lists is Lists.NONE else page.revisit or options.interval, options.longest_interval)
    if lists is Lists.RELIABLE:
        wait = max(wait, min(wait * _WITH_RELIABLE_LISTS, options.max_interval or math.inf))
    return now + options.interval / 2 >= page.checked_at + wait


def site_due_at(started_at: float, now: float, failures: int, options: SiteOptions) -> float:
    if not failures:
        return _after(options.interval, started_at, now)
    first = min(_FIRST_RETRY, options.interval)
    wait: float = min(first * 2 ** min(failures - 1, 30), max(_LONGEST_RETRY, options.interval))
    return now + _SLACK * wait


def confirmation_due_at(started_at: float, now: float, options: SiteOptions) -> float:
    """Late enough for a bad night to be over, and soon enough for a page that has been withdrawn."""
    return _after(min(options.interval, DAY), started_at, now)


def _after(interval: float, started_at: float, now: float) -> float:
    """A run that outlasts the interval leaves the site a rest all the same."""
    return max(started_at + _SLACK * interval, now + 0.1 * interval)
