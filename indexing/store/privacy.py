"""A private site hides what lies in its scope, also where a public site that overlaps it holds a copy."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import starmap
from urllib.parse import unquote

import sqlalchemy as sa

from sitebee.indexing.page.fate import Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store import changes
from sitebee.indexing.store.pages import delete_rows, mark_signals_stale
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.store.site_rows import ANY_HOST, IS_COLLECTION, RELEASED, Site, select_sites
from sitebee.indexing.urls.identity import host_and_parents, quote_file_name, site_host, split_origin
from sitebee.indexing.urls.scope import Seed

IS_FOLDER = sites.c.folder != ""
_IS_PRIVATE = sites.c.private == sa.true()
_PLACES = sa.select(sites.c.id, sites.c.url, sites.c.folder)


class RealPaths(dict[str, str]):
    """Where absolute paths lead now. Many folders have the same parents, which are looked at once."""

    def __missing__(self, path: str) -> str:
        parent, _, name = path.rpartition("/")
        is_plain = parent and name not in ("", ".", "..") and not os.path.islink(path)  # noqa: PTH114 - Path is slow
        self[path] = real = f"{self[parent].rstrip('/')}/{name}" if is_plain else os.path.realpath(path)
        return real


class PrivateScopes:
    """Those of all private sites, or `only` of some. A page is held against no site but those above its URL."""

    def __init__(self, db: sa.Connection, only: Sequence[Site] | None = None) -> None:
        self._db, self._only, self._real_paths = db, only, RealPaths()
        self._sites = {site.id: site for site in only or ()}

    def __bool__(self) -> bool:
        return bool(self._places)

    def hide(self, url: str, site_url: str) -> bool:
        """Whether a page of the site at `site_url` lies inside a private site."""
        if not self._places:
            return False
        above = [site_id for key in keys_above(url) for site_id in self._by_key.get(key, ())]
        found = [(site, url, site_url) for site in self._found(above)]
        if self._by_folder and url.startswith(site_url):
            found += self._same_files(url, site_url)
        return any(starmap(_holds, found))

    @cached_property
    def _places(self) -> Sequence[tuple[int, str, str] | sa.Row[int, str, str]]:
        if self._only is not None:
            return [(site.id, site.url, site.folder) for site in self._only]
        return self._db.execute(_PLACES.where(_IS_PRIVATE, ~IS_COLLECTION)).all()

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for site_id, url, _ in self._places:
            found[key_of(url)].append(site_id)
        return found

    @cached_property
    def _by_folder(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for site_id, _, folder in self._places:
            if folder:
                found[self._real_paths[folder]].append(site_id)
        return found

    @cached_property
    def _public_folders(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for _, url, folder in self._db.execute(_PLACES.where(IS_FOLDER, ~sites.c.private)).all():
            found[url].append(folder)
        return found

    def _same_files(self, url: str, site_url: str) -> Iterator[tuple[Site, str, str]]:
        """Folders can overlap on disk whatever their URLs are. Each private one, with both URLs as it has them."""
        steps = url.removeprefix(site_url).split("/")
        for folder in self._public_folders.get(site_url, ()):
            root = self._real_paths[folder].rstrip("/").split("/")
            parts = root + [unquote(step, errors="surrogateescape") for step in steps[:-1]]
            for depth in range(1, len(parts) + 1):
                for site in self._found(self._by_folder.get("/".join(parts[:depth]) or "/", [])):
                    base = site.url + "".join(f"{quote_file_name(part)}/" for part in root[depth:])
                    inside = "/".join(steps[max(depth - len(root), 0) :])
                    yield site, base + inside, base if depth <= len(root) else site_url

    def _found(self, site_ids: Sequence[int]) -> list[Site]:
        """Less any that has been removed meanwhile."""
        for site_id in site_ids:
            if site_id not in self._sites:
                self._sites |= {site.id: site for site in select_sites(self._db, sites.c.id == site_id)}
        return [self._sites[site_id] for site_id in site_ids if site_id in self._sites]


@lru_cache(maxsize=2**17)
def key_of(site_url: str) -> str:
    return Seed(site_url, bare=False).key


def keys_above(url: str) -> list[str]:
    """Those of all the sites that could span a URL."""
    steps = split_origin(url)[1].partition("?")[0].split("/")
    prefixes = ["/".join(steps[:end]) + "/" for end in range(1, len(steps) + 1)]
    return [host + prefix for host in host_and_parents(site_host(url)) for prefix in prefixes]


def _holds(site: Site, url: str, site_url: str) -> bool:
    """Patterns only count for a public site that has been carved out of the private one with them."""
    scope = site.scope
    return scope.spans(url) and not (scope.spans(site_url) and scope.refusal(site_url) and scope.refusal(url))


def is_hidden(db: sa.Connection, site: Site, url: str) -> bool:
    """Whether visitors may not see this page of this site."""
    return site.private or PrivateScopes(db).hide(url, site.url)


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
        _delete_copies(db, sorted(uncovered))
    _reindex(db, {page_id: (before | after)[page_id] for page_id in before.keys() ^ after.keys()})


def hide_copies(db: sa.Connection, site_id: int) -> None:
    """For a site that has just been registered."""
    _reindex(db, _hidden_copies(db, site_id))


def _delete_copies(db: sa.Connection, page_ids: Sequence[int]) -> None:
    counts = sa.select(pages.c.site_id, sa.func.count()).where(pages.c.fate == Fate.INDEXED).group_by(pages.c.site_id)
    for ids in chunks(page_ids):
        for site_id, count in db.execute(counts.where(pages.c.id.in_(ids))).all():
            left = sa.case((sites.c.pages > count, sites.c.pages - count), else_=0)
            db.execute(sites.update().where(sites.c.id == site_id).values(pages=left))
    delete_rows(db, page_ids)


def _reindex(db: sa.Connection, site_of_page: dict[int, int]) -> None:
    if site_of_page:
        changes.record(db, sorted(site_of_page))
        # The words of their links count for the pages that they lead to.
        mark_signals_stale(db, sorted(set(site_of_page.values())))
        # A copy may have to stand in for a page that is now hidden, which cannot wait for the end of a crawl.
        for ids in chunks(list(site_of_page)):
            with_copies = sa.select(pages.c.site_id).where(pages.c.id.in_(ids), pages.c.hit_group.is_not(None))
            db.execute(sites.update().where(sites.c.id.in_(with_copies)).values(RELEASED))


def _hidden_copies(db: sa.Connection, site_id: int) -> dict[int, int]:
    found = select_sites(db, sites.c.id == site_id, sites.c.private, ~IS_COLLECTION)
    return pages_hidden_by(db, found[0]) if found else {}


def pages_hidden_by(db: sa.Connection, site: Site) -> dict[int, int]:
    """The pages of other, public sites that this one hides if it is private, each with its site."""
    is_related: sa.ColumnElement[bool] = sites.c.host.in_([*host_and_parents(site.host), ANY_HOST])
    if site.options.subdomains:
        is_related |= sites.c.host.endswith(f".{site.host}", autoescape=True)
    path = ("" if site.options.subdomains else site.host) + site.scope.prefix[:-1]
    public = sa.select(sites.c.id).where(~sites.c.private, sites.c.id != site.id, is_related).correlate(None)
    is_near = pages.c.site_id.in_(public) & pages.c.url.contains(path, autoescape=True)
    conditions = [is_near, *map(pages.c.site_id.in_, chunks(_sharing_files(db, site)))]
    query = sa.select(pages.c.id, pages.c.url, pages.c.site_id, sites.c.url).join(sites, sites.c.id == pages.c.site_id)
    scopes = PrivateScopes(db, [site])
    return {
        page_id: site_id
        for condition in conditions
        for page_id, url, site_id, site_url in db.execute(query.where(condition)).all()
        if scopes.hide(url, site_url)
    }


def _sharing_files(db: sa.Connection, site: Site) -> list[int]:
    """The public sites whose folder lies inside this one's, or around it."""
    if not site.folder:
        return []
    real_paths = RealPaths()
    own = real_paths[site.folder].rstrip("/") + "/"
    rows = db.execute(_PLACES.where(IS_FOLDER, ~sites.c.private, sites.c.id != site.id)).all()
    others = ((site_id, real_paths[folder].rstrip("/") + "/") for site_id, _, folder in rows)
    return [site_id for site_id, other in others if own.startswith(other) or other.startswith(own)]
