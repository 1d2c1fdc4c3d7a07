"""What sitebee.toml hides, from the moment that it is saved until the store and the index have followed it."""

from collections.abc import Sequence

import sqlalchemy as sa

from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.store import changes, feed
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.declarations import apply_declarations, declared_states
from sitebee.indexing.store.privacy import PrivateScopes, pages_hidden_by
from sitebee.indexing.store.removals import is_excluded
from sitebee.indexing.store.schema import pages
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.store.sites import apply_patterns
from sitebee.settings.declared_sites import DeclaredSite


class PendingHiding:
    """It only reads. Private pages count with `public_only`, and excluded ones always."""

    def __init__(self, db: sa.Connection, entries: Sequence[DeclaredSite], *, public_only: bool) -> None:
        self._db, states = db, list(declared_states(db, entries))
        self.changed = [site for now, site in states if now is None or _bounds(now) != _bounds(site)]
        self._private = {site.id: site for site in self.changed if site.private and public_only}
        self._scopes = PrivateScopes(db, [site for site in self._private.values() if not site.is_collection])
        # Patterns that are stored already take pages out only when their site's next run starts.
        filtered = [*(site for _, site in states if site.revisit_all), *self.changed]
        self._filtered = {site.id: site for site in filtered if site.options.include or site.options.exclude}

    def hides(self, site_id: int, site_url: str, url: str) -> bool:
        if (site := self._filtered.get(site_id)) and is_excluded(site, url):
            return True
        return site_id in self._private or self._scopes.hide(url, site_url)

    def page_ids(self) -> set[int]:
        found = {page_id for site in self._private.values() for page_id in pages_hidden_by(self._db, site)}
        for site in (self._filtered | self._private).values():
            query = sa.select(pages.c.id, pages.c.url).where(pages.c.site_id == site.id, pages.c.fate.in_(KEPT))
            found.update(row.id for row in self._db.execute(query).all() if self.hides(site.id, site.url, row.url))
        return found


def _bounds(site: Site) -> object:
    options = site.options
    return site.private, site.url, site.folder, options.subdomains, set(options.include), set(options.exclude)


def hidden_in_log(store: Store, *, public_only: bool) -> set[int]:
    """The pages that the store has hidden or erased, and that the index may still show."""
    with store.read() as db:
        log = changes.log(db)
        changed = changes.changed_pages(db, log.forgotten, log.head.change)
    shown = feed.sizes(store, changed) if changed else []
    return set(changed) - {page.id for page in shown if not (public_only and page.private)}


def apply_hiding(store: Store, entries: Sequence[DeclaredSite]) -> None:
    """Make the store say what the file says, with no visit to any site."""
    apply_declarations(store)
    with store.read() as db:
        ids = [site.id for now, site in declared_states(db, entries) if now and now.revisit_all]
    apply_patterns(store, ids)
