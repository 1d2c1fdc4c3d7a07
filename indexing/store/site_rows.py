"""A site as it is stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import msgspec
import sqlalchemy as sa

from sitebee.indexing.page.content import unpack
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.urls.scope import Scope, folder_of
from sitebee.settings.site_options import OWNERS_OPTIONS, SiteOptions

ACTIVE, PENDING, REJECTED = "active", "pending", "rejected"
ANY_HOST = "*"  # the host of a collection of records
IS_COLLECTION = sites.c.host == ANY_HOST
RELEASED = {"lease_owner": None, "lease_until": 0}


@dataclass
class Site:
    id: int
    key: str
    url: str
    host: str
    bare: bool
    folder: str
    given_options: dict[str, Any]
    state: str
    submitted: bool  # by a visitor: never fetched from a private address, never rendered
    private: bool  # hidden from visitors
    created_at: float
    indexed_at: float | None
    pages: int
    due_at: float
    not_before: float  # a wait that the site asked for
    revisit_all: bool
    failures: int
    held_since: float | None
    run: int
    run_started_at: float | None  # set while a run is unfinished
    last_run_id: int | None
    lease_owner: str | None
    lease_until: float
    traps: list[object]  # what its runs have learnt of the shapes of its URLs
    signals_stale: bool
    in_outage: bool  # the hold is on most of the site, not on some of its pages
    accepted_at: float  # when a held change was last taken as real
    declared: dict[str, Any] | None  # its entry in sitebee.toml, when that was last applied
    version_lists: dict[str, dict[str, bool]] | None  # what its versions.json files say, by their folders
    accepts_hold: bool  # the owner has asked for its next run to be as with --accept
    listed: bool  # from a list of sites, so perhaps not the owner's own
    login_memory: dict[str, list[str]] | None  # what its runs have learnt of its login

    @cached_property
    def options(self) -> SiteOptions:
        refused = dict.fromkeys(OWNERS_OPTIONS if self.submitted else (), False)
        return msgspec.convert(self.given_options | refused, SiteOptions)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.url, self.options, is_folder=bool(self.folder))

    @property
    def is_collection(self) -> bool:
        return self.host == ANY_HOST

    @property
    def is_recrawled(self) -> bool:
        return self.state == ACTIVE and not self.is_collection

    @property
    def name(self) -> str:
        """A private site is not named after the page where its crawls start, since it hides that page's folder."""
        url = folder_of(self.url) if self.private and not self.is_collection else self.url
        is_short = self.bare or self.is_collection
        return self.folder or (url.partition("://")[2].removesuffix("/") if is_short else url)


def unregistered_site(site_id: int, key: str) -> Site:
    """For working out what a new site would hide."""
    blank: dict[str, Any] = {field.name: None for field in fields(Site)}
    return replace(Site(**blank), id=site_id, key=key, given_options={}, private=False)


def collection_url(name: str) -> str:
    return f"records://{name}/"


_LISTED = pages.alias()  # made once, since making one costs as much as a small site's query
SITE_COLUMNS = [sites.c[field.name.removeprefix("given_")] for field in fields(Site)]


def select_sites(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Site]:
    return [Site(*row) for row in db.execute(sa.select(*SITE_COLUMNS).where(*conditions).order_by(sites.c.id))]


def of_site(site_id: int, page_id: sa.ColumnElement[int] = pages.c.id) -> sa.ColumnElement[bool]:
    """For reading all of a site's pages. They are met in the order in which they lie on disk, not in that of a hash."""
    return page_id.in_(sa.select(_LISTED.c.id).where(_LISTED.c.site_id == site_id))


def load_templates(db: sa.Connection, site_ids: Sequence[int]) -> defaultdict[int, frozenset[str]]:
    """Empty for a site that has none, or is gone."""
    query = sa.select(sites.c.id, sites.c.template)
    rows = (row for ids in chunks(site_ids) for row in db.execute(query.where(sites.c.id.in_(ids))))
    return defaultdict(frozenset, {row.id: unpack(row.template, frozenset[str]) for row in rows})


def save_version_lists(db: sa.Connection, site_id: int, lists: dict[str, dict[str, bool]]) -> None:
    db.execute(sites.update().where(sites.c.id == site_id).values(version_lists=lists, signals_stale=True))
