"""Stored pages as the pass over their site sees them, and which of them a link leads to."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter

import sqlalchemy as sa

from sitebee.indexing.extract.file_types import PAGE_SUFFIX
from sitebee.indexing.page.document import Signals
from sitebee.indexing.page.fate import GONE, KEPT, Fate
from sitebee.indexing.store.privacy import PrivateScopes
from sitebee.indexing.store.schema import pages, sites
from sitebee.indexing.store.site_rows import Site, of_site
from sitebee.indexing.urls.identity import alias_key, follow_redirects, page_key


class SitePage(Signals):
    """A page in the pass over its site."""

    fate: int = 0
    detail: str = ""
    id: int = 0
    key: int = 0
    url: str = ""
    title: str = ""
    language: str = ""
    type: str = ""
    size: int = 0
    digest: int = 0
    twin: int = 0
    depth: int = 0
    failure: int | None = None


_WRITTEN = ("fate", "detail", *Signals.__struct_fields__)
_ROWS = sa.select(*(pages.c[name] for name in SitePage.__struct_fields__))
# The owner may have taken a page out during the pass.
_UPDATE = pages.update().where(pages.c.id == sa.bindparam("page_id"), sa.or_(*(pages.c.fate == fate for fate in KEPT)))
_PAGE_NAME = re.compile(rf"/[^/.]*$|{PAGE_SUFFIX}", re.IGNORECASE)
_signals_of = attrgetter("id", *_WRITTEN)


def load_site_pages(db: sa.Connection, site_id: int) -> list[SitePage]:
    """In the order of their URLs, so that nothing can depend on the order in which they came."""
    return sorted([SitePage(*row) for row in db.execute(_ROWS.where(of_site(site_id))).all()], key=attrgetter("url"))


def hidden_pages(db: sa.Connection, site_id: int, kept: Sequence[SitePage]) -> set[int]:
    """The ids of those of a public site's pages that a private site hides."""
    scopes = PrivateScopes(db)
    url = scopes and db.scalar(sa.select(sites.c.url).where(sites.c.id == site_id, ~sites.c.private))
    return {page.id for page in kept if scopes.hide(page.url, url)} if isinstance(url, str) else set()


def save_signals(db: sa.Connection, rows: Sequence[SitePage]) -> None:
    if rows:
        names = "page_id", *_WRITTEN
        db.execute(_UPDATE, [dict(zip(names, _signals_of(row), strict=True)) for row in rows])


class LinkTargets:
    """Takes the kept pages in their order of preference, and any rows that may be redirects."""

    def __init__(self, kept: Sequence[SitePage], others: Iterable[SitePage]) -> None:
        self._redirects = {page_key(page.url): page.detail for page in others if page.fate == Fate.REDIRECT}
        self.by_key = {page_key(page.url): number for number, page in enumerate(kept)}
        self._kept = kept

    def find(self, url: str) -> int | None:
        """The place among the kept pages of the one that a link leads to."""
        if (key := page_key(url)) in self._redirects:
            key = page_key(url := follow_redirects(url, self._redirects.get) or url)
        number = self.by_key.get(key)
        return self._by_alias.get(alias_key(url)) if number is None else number

    @cached_property
    def _by_alias(self) -> dict[str, int]:
        return {alias_key(self._kept[number].url): number for number in reversed(range(len(self._kept)))}


class GonePages:
    """Tells, of a URL that leads to no kept page, whether its page was deleted or closed to the public."""

    def __init__(self, site: Site | None, rows: Sequence[SitePage]) -> None:
        others = [page for page in rows if page.fate not in KEPT]
        self._fates = {alias_key(page.url): page.fate for page in others if page.fate != Fate.REDIRECT}
        self._redirects = {page_key(page.url): page.detail for page in others if page.fate == Fate.REDIRECT}
        self._folder = site.scope if site and site.folder else None
        self._has_any = not GONE.isdisjoint(self._fates.values())
        # A link in a source file may well name a page that only its generator makes.
        self._is_built = 2 * sum(page.type == "html" for page in rows) > len(rows) - len(others)

    def __call__(self, url: str) -> bool:
        if self._folder is None and not self._has_any:
            return False
        if self._redirects:
            url = follow_redirects(url, self._redirects.get) or url
        if self._folder is None:
            return self._fates.get(alias_key(url)) in GONE
        # A deleted file's row is soon forgotten, so it must count just as a file that never was there.
        if self._folder.refusal(url) or not (name := _PAGE_NAME.search(url)):
            return False
        return (self._is_built or name[0] == ".md") and self._fates.get(alias_key(url), Fate.NOT_FOUND) in GONE
