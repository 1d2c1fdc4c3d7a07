"""A private site hides what lies in its scope, also where a public site that overlaps it holds a copy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import starmap
from pathlib import Path

import sqlalchemy as sa

from sitebee.indexing.scope import Scope
from sitebee.indexing.store import changes
from sitebee.indexing.store.pages import delete_rows, mark_signals_stale
from sitebee.indexing.store.schema import pages, sites, workings
from sitebee.indexing.store.site_rows import ANY_HOST, IS_COLLECTION, Site, select_sites
from sitebee.indexing.urls import host_and_parents, quote_file_name, site_host

_IS_FOLDER = sites.c.folder != ""


class PrivateScopes:
    def __init__(self, db: sa.Connection) -> None:
        self._db, self._hosts = db, set(db.scalars(sa.select(sites.c.host).where(sites.c.private == sa.true())))
        self._by_host: dict[str, list[_PrivateScope]] = {}

    def __bool__(self) -> bool:
        return bool(self._hosts)

    def hide(self, url: str, site_url: str) -> bool:
        """Whether a page of the site at `site_url` lies inside a private site."""
        scopes = [*self._on(site_host(url)), *self._of_folders] if self._hosts else []
        return any(scope.hides(url, site_url) for scope in scopes)

    @cached_property
    def _of_folders(self) -> list["_PrivateScope"]:
        """Folders can overlap on disk whatever their URLs are."""
        return [_PrivateScope(self._db, site) for site in select_sites(self._db, sites.c.private, _IS_FOLDER)]

    def _on(self, host: str) -> list["_PrivateScope"]:
        if host not in self._by_host:
            hosts = self._hosts.intersection(host_and_parents(host))
            found = select_sites(self._db, sites.c.private, ~_IS_FOLDER, sites.c.host.in_(hosts)) if hosts else []
            self._by_host[host] = [_PrivateScope(self._db, site) for site in found]
        return self._by_host[host]


def is_hidden(db: sa.Connection, site: Site, url: str) -> bool:
    """Whether visitors may not see this page of this site."""
    return site.private or PrivateScopes(db).hide(url, site.url)


class _PrivateScope:
    def __init__(self, db: sa.Connection, site: Site) -> None:
        self._scope = Scope(site.url, site.options)
        others = select_sites(db, _IS_FOLDER, ~sites.c.private) if site.folder else []
        self._same_files = [(other.url, *bases) for other in others if (bases := _shared_files(other, site))]

    def hides(self, url: str, site_url: str) -> bool:
        spellings = [(url, site_url)] + [
            (own + url.removeprefix(theirs), own if theirs == site_url else site_url)
            for other_url, theirs, own in self._same_files
            if other_url == site_url and url.startswith(theirs)
        ]
        return any(starmap(self._holds, spellings))

    def _holds(self, url: str, site_url: str) -> bool:
        """Patterns only count for a public site that has been carved out of this one with them."""
        scope = self._scope
        return scope.spans(url) and not (scope.spans(site_url) and scope.refusal(site_url) and scope.refusal(url))


def _shared_files(site: Site, other: Site) -> tuple[str, str] | None:
    """If one site's folder lies inside the other's: the URL of the inner folder on each."""
    inner = max((Path(os.path.realpath(each.folder)) for each in (site, other)), key=lambda path: len(path.parts))

    def url_on(each: Site) -> str:
        parts = inner.relative_to(os.path.realpath(each.folder)).parts
        return each.url + "".join(f"{quote_file_name(part)}/" for part in parts)

    try:
        return url_on(site), url_on(other)
    except ValueError:
        return None


@contextmanager
def overlaps_following(db: sa.Connection, site_id: int) -> Iterator[None]:
    """Around a change to a site: public copies of its pages are hidden or shown to match.

    Only making the site public shows them. If it shrinks or is removed, they are deleted instead.
    """
    before = _hidden_copies(db, site_id)
    yield
    after = _hidden_copies(db, site_id)
    uncovered = before.keys() - after.keys()
    if uncovered and db.scalar(sa.select(sites.c.private).where(sites.c.id == site_id)) is not False:
        delete_rows(db, sorted(uncovered))
    _reindex(db, {page_id: (before | after)[page_id] for page_id in before.keys() ^ after.keys()})


def hide_copies(db: sa.Connection, site_id: int) -> None:
    """For a site that has just been registered."""
    _reindex(db, _hidden_copies(db, site_id))


def _reindex(db: sa.Connection, site_of_page: dict[int, int]) -> None:
    if site_of_page:
        changes.record(db, sorted(site_of_page))
        # The words of their links count for the pages that they lead to.
        site_ids = sorted(set(site_of_page.values()))
        mark_signals_stale(db, site_ids)
        # A run that is under way has not seen that mark, and must not build on the last pass.
        db.execute(workings.delete().where(workings.c.site_id.in_(site_ids)))


def _hidden_copies(db: sa.Connection, site_id: int) -> dict[int, int]:
    """The pages of public sites that this one hides, each with its site."""
    for site in select_sites(db, sites.c.id == site_id, sites.c.private, ~IS_COLLECTION):
        scope = _PrivateScope(db, site)
        is_related: sa.ColumnElement[bool] = sites.c.host.in_([*host_and_parents(site.host), ANY_HOST])
        if site.folder:
            is_related |= _IS_FOLDER
        if site.options.subdomains:
            is_related |= sites.c.host.endswith(f".{site.host}", autoescape=True)
        return {
            page.id: other.id
            for other in select_sites(db, is_related, ~sites.c.private)
            for page in db.execute(sa.select(pages.c.id, pages.c.url).where(pages.c.site_id == other.id))
            if scope.hides(page.url, other.url)
        }
    return {}
