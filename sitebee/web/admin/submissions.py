"""Sites that visitors propose, and what a visitor may know of their fate."""

import re
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from sitebee.indexing.engines import IndexUnavailable
from sitebee.indexing.page.fate import Fate
from sitebee.indexing.page.masks import mask_of
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.store.site_rows import ACTIVE, PENDING, Site, select_sites
from sitebee.indexing.store.sites import new_site, update_site
from sitebee.indexing.urls.identity import (
    follow_redirects,
    host_and_parents,
    page_key,
    site_host,
    split_origin,
    without_port,
)
from sitebee.indexing.urls.ip_ranges import is_public
from sitebee.indexing.urls.scope import Scope, Seed, parse_seed
from sitebee.search.searcher import Searcher
from sitebee.settings import SitebeeError
from sitebee.settings.site_options import DAY, SUBMITTED_SITE_LIMITS, SiteOptions
from sitebee.web.analytics.visitors import RateLimit
from sitebee.web.tables import shelved_submissions

LONGEST_URL = 500
_NUMERIC_HOST = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)$|^\[")
_NOT_YET_VISITED = (sites.c.state == ACTIVE) & sites.c.submitted & sites.c.last_run_id.is_(None)


class State(StrEnum):
    PENDING = "pending"
    REJECTED = "rejected"
    QUEUED = "queued"
    INDEXED = "indexed"
    FORBIDDEN = "forbidden"  # by its robots.txt
    NOINDEX = "noindex"  # its start page asks not to be indexed
    FAILED = "failed"


_STATE_OF_START_PAGE = {Fate.ROBOTS: State.FORBIDDEN, Fate.NOINDEX: State.NOINDEX}


class Refusal(StrEnum):
    NOT_AN_ADDRESS = "not_an_address"
    NOT_PUBLIC = "not_public"
    TOO_MANY = "too_many"
    QUEUE_FULL = "queue_full"


class Refused(SitebeeError):
    def __init__(self, reason: Refusal) -> None:
        super().__init__(reason)
        self.reason = reason


class Submission(NamedTuple):
    url: str
    state: State
    pages: int = 0


def submit(store: Store, text: str, visitor_address: str) -> bool:
    """Propose a site. False if it is known already; raises Refused."""
    seed, options = _public_seed(text), store.options
    with store.write() as db:
        if _status(store, db, seed) and not _under_wrong_url(db, seed):
            return False
        if not RateLimit("submit", options.submissions_per_day, DAY).take(db, visitor_address):
            raise Refused(Refusal.TOO_MANY)
        # Taking a turn has made other nodes wait, so what is read from here on stays true.
        if site := _under_wrong_url(db, seed):
            update_site(db, site, {}, url=seed.url, bare=seed.bare, last_run_id=None)
            return True
        if _status(store, db, seed):
            return False
        seed = _from_the_top(seed)
        queue = sa.select(sa.func.count()).where((sites.c.state == PENDING) | _NOT_YET_VISITED)
        if db.execute(queue).scalar_one() >= options.max_pending:
            raise Refused(Refusal.QUEUE_FULL)
        if _sites_holding(db, seed):
            db.execute(shelved_submissions.insert().values(key=seed.key, url=seed.url, host=site_host(seed.url)))
        else:
            values = {"bare": seed.bare, "submitted": True, "state": ACTIVE if options.auto_approve else PENDING}
            db.execute(sites.insert().values(new_site(seed.key, seed.url, dict(SUBMITTED_SITE_LIMITS), **values)))
    return True


def submission_status(store: Store, searcher: Searcher, text: str) -> Submission | None:
    """None for a site that nobody has proposed or added. A private site counts as not added."""
    seed = _public_seed(text)
    with store.read() as db:
        submission = _status(store, db, seed)
    if submission is None or submission.state is not State.INDEXED:
        return submission
    # The store also counts the pages that a private site or sitebee.toml hides.
    place = split_origin(submission.url)[0] + Scope(submission.url, SiteOptions()).prefix
    shown = 0
    with suppress(IndexUnavailable):
        shown = searcher.search("", 1, filters={"site": place}, snippets=False).total
    return submission._replace(pages=shown) if shown else submission._replace(state=State.QUEUED)


def _from_the_top(seed: Seed) -> Seed:
    """A proposal covers its page's whole folder or host, so whoever comes first must not choose where that starts."""
    origin, path = split_origin(seed.url)
    prefix = Scope(seed.url, SiteOptions()).prefix
    return seed if f"{path}/" == prefix else seed._replace(url=origin + prefix)


def _under_wrong_url(db: sa.Connection, seed: Seed) -> Site | None:
    """The same proposed site, if nothing could be read from its start address and this is another."""
    for site in select_sites(db, sites.c.key == seed.key, sites.c.submitted):
        if (site.url, site.bare) != seed and _state(db, site) in (State.FAILED, State.FORBIDDEN, State.NOINDEX):
            return site
    return None


def _public_seed(text: str) -> Seed:
    """Refusing local addresses here is a courtesy. The guard is the crawler's, as it connects."""
    try:
        seed = parse_seed(text)
    except SitebeeError:
        raise Refused(Refusal.NOT_AN_ADDRESS) from None
    if len(seed.url) > LONGEST_URL:
        raise Refused(Refusal.NOT_AN_ADDRESS)
    host = without_port(site_host(seed.url))
    if _NUMERIC_HOST.search(host):
        if not is_public(host.strip("[]")):
            raise Refused(Refusal.NOT_PUBLIC)
    elif host.rpartition(".")[2] == "localhost":
        raise Refused(Refusal.NOT_PUBLIC)
    elif "." not in host:
        raise Refused(Refusal.NOT_AN_ADDRESS)
    return seed


def _status(store: Store, db: sa.Connection, seed: Seed) -> Submission | None:
    holders = _sites_holding(db, seed)
    if public := [site for site in holders if not site.private]:
        site = max(public, key=lambda site: (site.state == ACTIVE, len(site.key)))
        return Submission(mask_of(site.id, site.url).url(site.url), _state(db, site))
    shelved = shelved_submissions.select().where(shelved_submissions.c.host == site_host(seed.url))
    for row in db.execute(shelved).all() if holders else ():
        if _holds(row.key, row.url, SiteOptions(), seed):
            state = State.QUEUED if store.options.auto_approve else State.PENDING
            return Submission(mask_of(0, row.url).url(row.url), state)
    return None


def _sites_holding(db: sa.Connection, seed: Seed) -> list[Site]:
    related = select_sites(db, sites.c.host.in_(host_and_parents(site_host(seed.url))))
    return [site for site in related if _holds(site.key, site.url, site.options, seed)]


def _holds(key: str, url: str, options: SiteOptions, seed: Seed) -> bool:
    """Include and exclude patterns play no part: what the owner left out is not for a visitor to add."""
    scope = Scope(url, options)
    return key == seed.key or (scope.has_host(seed.url) and seed.key[seed.key.index("/") :].startswith(scope.prefix))


def _state(db: sa.Connection, site: Site) -> State:
    """A run's own message is for the owner, and would tell a stranger what answers at an address."""
    if site.state != ACTIVE:
        return State(site.state)
    if site.pages:
        return State.INDEXED
    if site.last_run_id is None or site.run_started_at:
        return State.QUEUED
    query = sa.select(pages.c.url, pages.c.fate, pages.c.detail).where(pages.c.site_id == site.id)
    rows = {page_key(row.url): row for row in db.execute(query)}
    redirects = {key: row.detail for key, row in rows.items() if row.fate == Fate.REDIRECT}
    start = rows.get(page_key(follow_redirects(site.url, redirects.get) or site.url))
    return _STATE_OF_START_PAGE.get(start.fate, State.FAILED) if start else State.FAILED
