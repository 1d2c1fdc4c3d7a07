"""Brings the registry into line with the sites that sitebee.toml declares.

Each site's row remembers its last declaration. That tells an option that has left the file from one that a command set.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import Site, select_sites, unregistered_site
from sitebee.indexing.store.sites import (
    add_folder,
    add_sites,
    checked_base_url,
    checked_options,
    folder_url,
    path_as_given,
    site_of_folder,
    with_options,
)
from sitebee.indexing.urls.identity import site_host
from sitebee.indexing.urls.scope import parse_seed
from sitebee.settings import InputError
from sitebee.settings.config_file import CONFIG_FILE
from sitebee.settings.declared_sites import DeclaredSite, declared_sites
from sitebee.settings.options import Options
from sitebee.settings.site_options import ADDING_OPTIONS, SiteOptions

_DEFAULTS = SiteOptions()


def apply_declarations(store: Store) -> list[str]:
    """Every entry is checked before any is applied. Returns notes on the sites that have left the file."""
    entries = _by_key(declared_sites(store.options.sites))
    if not entries:
        return []
    with store.read() as db:
        before = {site.key: site for site in select_sites(db, sites.c.declared.is_not(None) | sites.c.key.in_(entries))}
    for key, entry in entries.items():
        site = before.pop(key, None)
        if site is None and (site := _same_url(entry, [s for s in before.values() if s.key not in entries])):
            del before[site.key]
            _change_source(store, site, key, entry.folder)
        _register(store, entry, site)
    return [
        f"{site.name} is no longer in {CONFIG_FILE}. It stays until `sitebee sites remove {site.id}`."
        for site in before.values()
    ]


def is_declared(options: Options, site: Site) -> bool:
    return site.key in _by_key(declared_sites(options.sites))


def declared_states(db: sa.Connection, entries: Sequence[DeclaredSite]) -> Iterator[tuple[Site | None, Site]]:
    """Each entry's site as it is, and as applying the entry would leave it. A new site has a negative id."""
    declared = select_sites(db, sites.c.declared.is_not(None)) if entries else []
    by_key, by_address = {site.key: site for site in declared}, {s.declared["url"]: s for s in declared if s.declared}
    for number, entry in enumerate(entries, 1):
        with suppress(InputError):  # the next run reports it
            key, folder = _key(entry), path_as_given(Path(entry.folder))
            url = entry.url and (checked_base_url(entry.url) if entry.folder else parse_seed(entry.url).url)
            site = by_key.get(key) or next(iter(select_sites(db, sites.c.key == key)), None)
            if site is None and entry.folder:
                site = site_of_folder(db, folder, url)
            site = site or (by_address.get(entry.url) if entry.url else None)
            after = site or unregistered_site(-number, key)
            if entry.folder:
                url = url or after.url or folder_url(folder)
                after = replace(after, url=url, host=site_host(url), folder=str(folder))
            elif site is None or site.key != key:
                after = replace(after, url=url, host=site_host(url), folder="")
            yield site, with_options(after, checked_options(_changes(site, entry.options)))


def _key(entry: DeclaredSite) -> str:
    return path_as_given(Path(entry.folder)).as_uri() if entry.folder else parse_seed(entry.url).key


def _by_key(entries: list[DeclaredSite]) -> dict[str, DeclaredSite]:
    found: dict[str, DeclaredSite] = {}
    for number, entry in enumerate(entries, 1):
        try:
            checked_options(entry.options)
            if entry.folder and entry.url:
                checked_base_url(entry.url)
            if found.setdefault(_key(entry), entry) is not entry:
                raise InputError(f"{entry.folder or entry.url} is declared twice.")
        except InputError as error:
            raise InputError(f"{CONFIG_FILE}, site {number}: {error}") from None
    return found


def _same_url(entry: DeclaredSite, others: list[Site]) -> Site | None:
    """The site of an entry that has gained, lost or changed its folder."""
    return next((site for site in others if entry.url and site.declared and site.declared["url"] == entry.url), None)


def _change_source(store: Store, site: Site, key: str, folder: str) -> None:
    values = {"key": key, "folder": folder and str(path_as_given(Path(folder))), "bare": False}
    with store.write() as db:
        db.execute(sites.update().where(sites.c.id == site.id).values(**values, due_at=0, revisit_all=True))


def _register(store: Store, entry: DeclaredSite, site: Site | None) -> None:
    declared = {"url": entry.url, "options": msgspec.json.decode(msgspec.json.encode(entry.options))}
    given = _changes(site, declared["options"])
    if entry.folder:
        site_id = add_folder(store, Path(entry.folder), entry.url or None, given)
    else:
        [site_id] = add_sites(store, [parse_seed(entry.url)], given)
    if site is None or site.declared != declared:
        with store.write() as db:
            db.execute(sa.update(sites).where(sites.c.id == site_id).values(declared=declared))


def _changes(site: Site | None, options: dict[str, Any]) -> dict[str, Any]:
    """The file has its way, except that it never undoes a command that hid pages."""
    if site is None or not site.declared:
        return options
    earlier = site.declared["options"]
    cleared = {name: getattr(_DEFAULTS, name) for name in earlier.keys() - options.keys() - {"public"}}
    given = {name: "none" if value is None else value for name, value in (cleared | options).items()}
    for name in ADDING_OPTIONS:
        by_command = [entry for entry in getattr(site.options, name) if entry not in earlier.get(name, ())]
        given[name] = ["", *options.get(name, ()), *by_command]
    if earlier.get("public") and given.get("public"):
        del given["public"]
    return given
