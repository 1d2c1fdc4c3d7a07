"""The site registry."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
import sqlalchemy as sa

from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.privacy import IS_FOLDER, RealPaths, hide_copies, overlaps_following
from sitebee.indexing.store.removals import erase_excluded, move_removals
from sitebee.indexing.store.schema import (
    contents,
    link_hashes,
    list_memories,
    pages,
    refresh_requests,
    refreshed,
    runs,
    sites,
    staged,
)
from sitebee.indexing.store.site_rows import ACTIVE, REJECTED, RELEASED, Site, collection_url, of_site, select_sites
from sitebee.indexing.urls.identity import normalize, site_host
from sitebee.indexing.urls.scope import Seed, parse_seed
from sitebee.settings import InputError
from sitebee.settings.site_options import ADDING_OPTIONS, SUBMITTED_SITE_LIMITS, SiteOptions, checked_site_options

# These do not bear on which pages a site has, or on how they are read.
_SCHEDULE_OPTIONS = frozenset({"interval", "max_interval", "max_time", "public", "versions"})
_NO_VISITORS_LIMITS = {name: getattr(SiteOptions(), name) for name in SUBMITTED_SITE_LIMITS}
_IDS = sa.select(sites.c.id, sites.c.key, sites.c.private).order_by(sites.c.id)
_FILES_COMPARED = 200
_SITES_WITH_DENIALS = sa.select(pages.c.site_id).where(pages.c.failure.in_([Fate.DENIED, Fate.SIGN_IN, Fate.REDIRECT]))


def find_site(store: Store, name: str) -> Site:
    """By id, URL or folder."""
    with store.read() as db:
        for condition in _meanings(db, name):
            found = select_sites(db, condition)
            if len(found) == 1:
                return found[0]
            if found:
                choices = ", ".join(f"{site.name} (id {site.id})" for site in found[:10])
                raise InputError(f"{name} could be any of: {choices}.")
    raise InputError(f"There is no site {name}. `sitebee sites list` shows them.")


def _meanings(db: sa.Connection, name: str) -> Iterator[sa.ColumnElement[bool]]:
    if name.isascii() and name.isdigit() and len(name) < 18:
        yield sites.c.id == int(name)
    yield sites.c.key == collection_url(name)
    with suppress(RuntimeError, ValueError):  # it is no path
        if name:
            folder = Path(name).expanduser()
            yield sites.c.folder == str(path_as_given(folder))
            yield sites.c.id.in_([site.id for site in _sites_in(db, folder)])
    yield sites.c.url == normalize(name.rstrip("/") + "/")
    try:
        seed = parse_seed(name)
    except InputError:
        return
    yield sites.c.key == seed.key
    if seed.key == f"{site_host(seed.url)}/":
        yield sites.c.host == site_host(seed.url)


def add_sites(
    store: Store, seeds: Sequence[Seed], options: Mapping[str, Any], defaults: Mapping[str, Any] | None = None
) -> list[int]:
    """Register the owner's sites, or update those already there. `defaults` are a list's, for its new sites."""
    given = checked_options(options)
    first = {**(defaults or {}), **given}
    ids: list[int] = []
    is_list = defaults is not None
    for batch in chunks(list({seed.key: seed for seed in seeds}.items())):
        keys = sites.c.key.in_([key for key, _ in batch])
        with store.write() as db:
            known = {site.key: site for site in select_sites(db, keys)}
            for key, seed in batch:
                if site := known.get(key):
                    # A proposed site becomes the owner's, and keeps neither a visitor's limits nor their URL.
                    seed_values = {"url": seed.url, "bare": seed.bare} if site.submitted or not seed.bare else {}
                    wanted = _NO_VISITORS_LIMITS | first if site.submitted else given
                    listed = is_list and (site.listed or site.submitted)
                    update_site(db, site, wanted, state=ACTIVE, submitted=False, listed=listed, **seed_values)
            if new := [(key, seed) for key, seed in batch if key not in known]:
                rows = [new_site(key, seed.url, first, bare=seed.bare, listed=is_list) for key, seed in new]
                db.execute(sites.insert(), rows)
            for row in db.execute(_IDS.where(keys)).all():
                ids.append(row.id)
                if row.private and row.key not in known:
                    hide_copies(db, row.id)
    return ids


def add_folder(store: Store, folder: Path, base_url: str | None, options: Mapping[str, Any]) -> int:
    """A folder keeps its base URL until it is given another, and takes over from an earlier build of its site."""
    folder = path_as_given(folder)
    given, key = checked_options(options), folder.as_uri()
    url = None if base_url is None else checked_base_url(base_url)
    with store.write() as db:
        if site := site_of_folder(db, folder, url):
            if (url := url or site.url) != site.url:
                move_removals(db, site.url, url)
            update_site(db, site, given, key=key, folder=str(folder), url=url, host=site_host(url))
            return site.id
        row = new_site(key, url or folder_url(folder), given, folder=str(folder))
        db.execute(sites.insert().values(row))
        site_id: int = db.execute(sa.select(sites.c.id).where(sites.c.key == key)).scalar_one()
        hide_copies(db, site_id)
        return site_id


def folder_url(folder: Path) -> str:
    """The base URL of a folder that is given none."""
    return str(normalize(folder.as_uri().rstrip("/") + "/"))


def site_of_folder(db: sa.Connection, folder: Path, url: str | None) -> Site | None:
    """The site that `add_folder` updates, if there is one."""
    for site in select_sites(db, sites.c.key == folder.as_uri()) or _sites_in(db, folder):
        return site
    same_url = select_sites(db, sites.c.url == url, IS_FOLDER) if url else []
    return next((site for site in same_url if _is_succeeded_by(db, site, folder)), None)


def path_as_given(path: Path) -> Path:
    """Absolute, but with its symbolic links, which may point elsewhere by the next run."""
    for start in (os.environ.get("PWD", ""), Path.cwd()):
        spelled = Path(os.path.normpath(Path(start, path)))
        if spelled.is_absolute() and os.path.realpath(spelled) == os.path.realpath(path):
            return spelled
    return path.resolve()


def _sites_in(db: sa.Connection, folder: Path) -> list[Site]:
    """Those whose folder is this one now, by whatever name."""
    real, real_paths = os.path.realpath(folder), RealPaths()
    rows = db.execute(sa.select(sites.c.id, sites.c.folder).where(IS_FOLDER)).all()
    return select_sites(db, sites.c.id.in_([site_id for site_id, other in rows if real_paths[other] == real]))


def _is_succeeded_by(db: sa.Connection, site: Site, folder: Path) -> bool:
    """Two folders may share a base URL if they hold different pages."""
    query = sa.select(pages.c.url).where(pages.c.site_id == site.id, pages.c.fate.in_(KEPT)).order_by(pages.c.key)
    paths = [folder / unquote(url.removeprefix(site.url)) for url in db.scalars(query.limit(_FILES_COMPARED))]
    return not Path(site.folder).exists() or 2 * sum(map(os.path.exists, paths)) >= max(len(paths), 1)


def new_site(key: str, url: str, options: dict[str, Any], **values: Any) -> dict[str, Any]:
    """A row for the sites table."""
    options = _combined({}, options)
    row = {"key": key, "url": url, "host": site_host(url), "options": options, "created_at": time.time()}
    return row | {"private": _is_private(options, was_private=False)} | values


def set_state(store: Store, site: Site, state: str) -> None:
    this_site = sites.update().where(sites.c.id == site.id)
    with store.write() as db:
        db.execute(this_site.where(sites.c.state != state).values(state=state, **RELEASED))
        if state == REJECTED:
            _remove_pages(db, site.id)
            # If it is approved after all, it starts as a new site.
            unset = dict.fromkeys(("held_since", "run_started_at", "last_run_id", "indexed_at"))
            db.execute(this_site.values(pages=0, due_at=0, failures=0, in_outage=False, accepts_hold=False, **unset))


def rejected_keys(store: Store) -> set[str]:
    with store.read() as db:
        return set(db.scalars(sa.select(sites.c.key).where(sites.c.state == REJECTED)))


def remove_site(store: Store, site: Site) -> None:
    with store.write() as db, overlaps_following(db, site.id):
        db.execute(sites.delete().where(sites.c.id == site.id))
        db.execute(runs.delete().where(runs.c.site_id == site.id))
        _remove_pages(db, site.id)


def apply_patterns(store: Store, ids: Sequence[int]) -> None:
    """Take out now what the sites' patterns leave out."""
    for chosen in _in_batches(ids):
        with store.write() as db:
            for site in select_sites(db, chosen, sites.c.run > 0):
                erase_excluded(db, site)


def ask_for_full_visit(store: Store, ids: Sequence[int] | None = None, *, only_held: bool = False) -> None:
    """Make sites due now, every page of them. None means all sites."""
    # Those that were due already keep their place in the queue, so a stopped run goes on with what is left.
    now = time.time()
    due_at = sa.case((sites.c.due_at > now, now), else_=sites.c.due_at)
    request = sites.update().values(revisit_all=True, due_at=due_at)
    if only_held:
        request = request.where(sites.c.held_since.is_not(None) | sites.c.id.in_(_SITES_WITH_DENIALS))
    with store.write() as db:
        for chosen in _in_batches(ids):
            db.execute(request.where(chosen))


def ask_to_accept_hold(store: Store, site: Site) -> None:
    """For a run that another process will make."""
    with store.write() as db:
        db.execute(sites.update().where(sites.c.id == site.id).values(accepts_hold=True, revisit_all=True, due_at=0))


def any_has_pages(store: Store, ids: Sequence[int] | None) -> bool:
    """None means all sites."""
    query = sa.select(sites.c.id).where(sites.c.pages > 0).limit(1)
    with store.read() as db:
        return any(db.scalar(query.where(chosen)) for chosen in _in_batches(ids))


def _in_batches(ids: Sequence[int] | None) -> Iterator[sa.ColumnElement[bool]]:
    return iter([sa.true()]) if ids is None else (sites.c.id.in_(batch) for batch in chunks(ids))


def _remove_pages(db: sa.Connection, site_id: int) -> None:
    changes.record_site(db, site_id)
    for table in (contents, link_hashes):
        db.execute(table.delete().where(of_site(site_id, table.c.page_id)))
    for table in (staged, list_memories, refresh_requests, refreshed, pages):
        db.execute(table.delete().where(table.c.site_id == site_id))


def with_options(site: Site, given: dict[str, Any]) -> Site:
    """The site as `update_site` would leave it."""
    options = _combined(site.given_options, given)
    return replace(site, given_options=options, private=_is_private(options, was_private=site.private))


def update_site(db: sa.Connection, site: Site, given: dict[str, Any], **values: Any) -> None:
    updated = with_options(site, given)
    options, values["private"] = updated.given_options, updated.private
    values = {name: value for name, value in values.items() if value != getattr(site, name)}
    changed = {name for name in given if getattr(updated.options, name) != getattr(site.options, name)}
    if changed or "url" in values:
        # A process that is crawling the site goes by the old options, so it loses its lease.
        values |= {"options": options, "due_at": 0, **RELEASED}
    if changed - _SCHEDULE_OPTIONS:
        # Pages that an unfinished run has passed were judged by the old options.
        values |= {"revisit_all": True, "run_started_at": None, "traps": []}
    if "versions" in changed or (changed & {"include", "exclude"} and not site.options.titles_only):
        values["signals_stale"] = True
    if values:
        with overlaps_following(db, site.id) if site.private or "private" in values else nullcontext():
            db.execute(sites.update().where(sites.c.id == site.id).values(values))
    if "private" in values:
        changes.record_site(db, site.id)


def _combined(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """An empty entry in a list clears the stored ones."""
    options = stored | given
    for name in ADDING_OPTIONS:
        if name in given:
            kept = stored.get(name, ()) if given[name] and all(given[name]) else ()
            options[name] = list(dict.fromkeys(filter(None, [*kept, *given[name]])))
    return options


def _is_private(options: dict[str, Any], *, was_private: bool) -> bool:
    """Dropping the login does not publish the pages that were fetched with it."""
    typed = msgspec.convert(options, SiteOptions)
    return was_private or typed.logs_in if typed.public is None else not typed.public


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    given = checked_site_options(options)
    if given.get("ca_file"):
        given["ca_file"] = str(Path(given["ca_file"]).expanduser().resolve())
    if rules := [*given.get("keep", ()), *given.get("drop", ()), *given.get("fields", {}).values()]:
        from sitebee.indexing.extract.html.selectors import check_rules

        check_rules(filter(None, rules))
    return given


def checked_base_url(text: str) -> str:
    url = normalize(text) if "://" in text else parse_seed(text).url
    if url is None or "?" in url:
        raise InputError(f"{text!r} is not a base URL like https://example.org/docs/.")
    return url.rstrip("/") + "/"
