"""The site registry."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from indexing.batches import chunks
from indexing.content import unpack
from indexing.scope import Seed, parse_seed
from indexing.store import changes
from indexing.store.database import Store
from indexing.store.schema import contents, pages, runs, sites, staged
from indexing.urls import normalize, site_host
from settings import SitebeeError
from settings.site_options import SiteOptions, checked_site_options

ACTIVE, PENDING, REJECTED = "active", "pending", "rejected"
RELEASED = {"lease_owner": None, "lease_until": 0}
# These do not bear on which pages a site has, or on how they are read.
_SCHEDULE_OPTIONS = frozenset({"interval", "max_interval", "max_time", "public"})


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
    private: bool  # behind a login: hidden from the web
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
    traps: list[str]
    signals_stale: bool

    @cached_property
    def options(self) -> SiteOptions:
        return msgspec.convert(self.given_options, SiteOptions)

    @property
    def name(self) -> str:
        return self.folder or (self.url.partition("://")[2].removesuffix("/") if self.bare else self.url)


SITE_COLUMNS = [column for column in sites.c if column.name != "template"]


def select_sites(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[Site]:
    return [Site(*row) for row in db.execute(sa.select(*SITE_COLUMNS).where(*conditions).order_by(sites.c.id))]


def load_templates(db: sa.Connection, site_ids: Sequence[int]) -> defaultdict[int, frozenset[str]]:
    """Empty for a site that has none, or is gone."""
    query = sa.select(sites.c.id, sites.c.template)
    rows = (row for ids in chunks(site_ids) for row in db.execute(query.where(sites.c.id.in_(ids))))
    return defaultdict(frozenset, {row.id: unpack(row.template, frozenset[str]) for row in rows})


def find_site(store: Store, name: str) -> Site:
    """By id, address or folder."""
    with store.read() as db:
        for condition in _meanings(name):
            found = select_sites(db, condition)
            if len(found) == 1:
                return found[0]
            if found:
                choices = ", ".join(f"{site.name} (id {site.id})" for site in found[:10])
                raise SitebeeError(f"{name} could be any of: {choices}.")
    raise SitebeeError(f"There is no site {name}. `sitebee sites list` shows them.")


def _meanings(name: str) -> Iterator[sa.ColumnElement[bool]]:
    if name.isascii() and name.isdigit() and len(name) < 18:
        yield sites.c.id == int(name)
    with suppress(RuntimeError, ValueError):  # it is no path
        if name:
            yield sites.c.folder == str(Path(name).expanduser().resolve())
    yield sites.c.url == normalize(name.rstrip("/") + "/")
    try:
        seed = parse_seed(name)
    except SitebeeError:
        return
    yield sites.c.key == seed.key
    if seed.key == f"{site_host(seed.url)}/":
        yield sites.c.host == site_host(seed.url)


def add_sites(
    store: Store, seeds: Sequence[Seed], options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> list[int]:
    """Register the owner's sites, or update those already there. `defaults` apply to new sites only."""
    given = _checked(options)
    first = {**(defaults or {}), **given}
    ids: list[int] = []
    for batch in chunks(list({seed.key: seed for seed in seeds}.items())):
        keys = sites.c.key.in_([key for key, _ in batch])
        with store.write() as db:
            known = {site.key: site for site in select_sites(db, keys)}
            for key, seed in batch:
                if site := known.get(key):
                    address = {} if seed.bare else {"url": seed.url, "bare": False}
                    _update(db, site, given, state=ACTIVE, submitted=False, **address)
            if new := [new_site(key, seed.url, first, bare=seed.bare) for key, seed in batch if key not in known]:
                db.execute(sites.insert(), new)
            ids += db.scalars(sa.select(sites.c.id).where(keys).order_by(sites.c.id))
    return ids


def add_folder(store: Store, folder: Path, base_url: str | None, options: Mapping[str, Any]) -> int:
    """A folder keeps its base URL until it is given another, and takes over from one that has moved."""
    given, key = _checked(options), folder.as_uri()
    url = None if base_url is None else _base_url(base_url)
    with store.write() as db:
        same_url = select_sites(db, sites.c.url == url, sites.c.folder != "") if url else []
        moved = [site for site in same_url if not Path(site.folder).exists()]
        for site in select_sites(db, sites.c.key == key) or moved:
            url = url or site.url
            _update(db, site, given, key=key, folder=str(folder), url=url, host=site_host(url))
            return site.id
        row = new_site(key, url or str(normalize(key.rstrip("/") + "/")), given, folder=str(folder))
        return int(db.execute(sites.insert().values(row).returning(sites.c.id)).scalar_one())


def new_site(key: str, url: str, options: dict[str, Any], **values: Any) -> dict[str, Any]:
    """A row for the sites table."""
    row = {"key": key, "url": url, "host": site_host(url), "options": options, "created_at": time.time()}
    return row | {"private": _is_private(options, was_private=False)} | values


def set_state(store: Store, site: Site, state: str) -> None:
    this_site = sites.update().where(sites.c.id == site.id)
    with store.write() as db:
        db.execute(this_site.where(sites.c.state != state).values(state=state, **RELEASED))
        if state == REJECTED:
            _remove_pages(db, site.id)
            db.execute(this_site.values(pages=0, due_at=0, failures=0, held_since=None, run_started_at=None))


def remove_site(store: Store, site: Site) -> None:
    with store.write() as db:
        db.execute(sites.delete().where(sites.c.id == site.id))
        db.execute(runs.delete().where(runs.c.site_id == site.id))
        _remove_pages(db, site.id)


def ask_for_full_visit(store: Store, ids: Sequence[int] | None = None, *, only_held: bool = False) -> None:
    """Make sites due now, every page of them. None means all sites."""
    # Those that were due already keep their place in the queue, so a stopped run goes on with what is left.
    now = time.time()
    due_at = sa.case((sites.c.due_at > now, now), else_=sites.c.due_at)
    request = sites.update().values(revisit_all=True, due_at=due_at)
    if only_held:
        request = request.where(sites.c.held_since.is_not(None))
    with store.write() as db:
        for chosen in _in_batches(ids):
            db.execute(request.where(chosen))


def any_has_pages(store: Store, ids: Sequence[int] | None) -> bool:
    """None means all sites."""
    query = sa.select(sites.c.id).where(sites.c.pages > 0).limit(1)
    with store.read() as db:
        return any(db.scalar(query.where(chosen)) for chosen in _in_batches(ids))


def _in_batches(ids: Sequence[int] | None) -> Iterator[sa.ColumnElement[bool]]:
    return iter([sa.true()]) if ids is None else (sites.c.id.in_(batch) for batch in chunks(ids))


def _remove_pages(db: sa.Connection, site_id: int) -> None:
    changes.record_site(db, site_id)
    db.execute(contents.delete().where(contents.c.page_id.in_(sa.select(pages.c.id).where(pages.c.site_id == site_id))))
    for table in (staged, pages):
        db.execute(table.delete().where(table.c.site_id == site_id))


def _update(db: sa.Connection, site: Site, given: dict[str, Any], **values: Any) -> None:
    options = site.given_options | given
    values["private"] = _is_private(options, was_private=site.private)
    values = {name: value for name, value in values.items() if value != getattr(site, name)}
    typed = msgspec.convert(options, SiteOptions)
    changed = {name for name in given if getattr(typed, name) != getattr(site.options, name)}
    if changed or "url" in values:
        # A process that is crawling the site goes by the old options, so it loses its lease.
        values |= {"options": options, "due_at": 0, **RELEASED}
    if changed - _SCHEDULE_OPTIONS:
        # Pages that an unfinished run has passed were judged by the old options.
        values |= {"revisit_all": True, "run_started_at": None, "traps": []}
    if values:
        db.execute(sites.update().where(sites.c.id == site.id).values(values))
    if "private" in values:
        changes.record_site(db, site.id)


def _is_private(options: dict[str, Any], *, was_private: bool) -> bool:
    """Dropping the login does not publish the pages that were fetched with it."""
    typed = msgspec.convert(options, SiteOptions)
    return (was_private or typed.logs_in) and not typed.public


def _checked(options: Mapping[str, Any]) -> dict[str, Any]:
    given = checked_site_options(options)
    if given.get("ca_file"):
        given["ca_file"] = str(Path(given["ca_file"]).expanduser().resolve())
    if given.get("keep") or given.get("drop"):
        from indexing.extract.regions import check_rules

        check_rules(given.get("keep", ()) + given.get("drop", ()))
    return given


def _base_url(text: str) -> str:
    url = normalize(text) if "://" in text else parse_seed(text).url
    if url is None or "?" in url:
        raise SitebeeError(f"{text!r} is not a base URL like https://example.org/docs/.")
    return url.rstrip("/") + "/"
