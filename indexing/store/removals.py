"""Pages that the owner takes out by hand or by pattern. That needs no visit, so it works even during a hold."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.store import pages as page_rows
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import sites_holding
from sitebee.indexing.store.pages import PageState, erasure, load_states
from sitebee.indexing.store.schema import pages, removals, sites
from sitebee.indexing.store.site_rows import RELEASED, Site
from sitebee.indexing.urls.identity import alias_key, follow_redirects, page_key, site_host, without_anchor
from sitebee.indexing.urls.scope import Scope

_SHORTEST_OWN_TEXT = 200  # characters. Different pages often share a shorter one, such as "Coming soon".


class Removal(NamedTuple):
    url: str
    along_with: str = ""  # the URL that the owner named, if this is a copy of that page or where it leads
    was_indexed: bool = False
    # By which it is known at another URL: its `_text_digest`, or that of the whole page if it has no text.
    digest: int = 0


class Removals(NamedTuple):
    """Those that bear on one site."""

    urls: frozenset[str]  # as alias keys
    digests: frozenset[int]

    def has_url(self, url: str) -> bool:
        return bool(self.urls) and not self.urls.isdisjoint(map(alias_key, (url, without_anchor(url))))

    def cover(self, page: PageState, text: str, stored: PageState | None, store: Store) -> bool:
        """Whether a page that has just been read must stay out. `stored` is what its URL held until now."""
        if self.has_url(page.url) or (page.size > 0 and page.digest in self.digests):
            return True
        if not self.digests or self.digests.isdisjoint(_readings(page.title, text)):
            return False
        if stored is None or stored.fate not in KEPT:
            return True
        # A page that had this text all along, as another size of a product has, was no copy, and was left in.
        with store.read() as db:
            return _digests(db, [stored])[stored.id] != _text_digest(page.title, text)


def _text_digest(title: str, text: str) -> int:
    """The same whether the text comes as HTML, Markdown or a record, and whatever its dates and fields are."""
    heading, _, rest = text.partition("\n")
    words = " ".join((rest if rest and heading in title else text).split())
    return hash64((words if len(words) >= _SHORTEST_OWN_TEXT else f"{title}\n{words}").encode(errors="replace"))


def _readings(title: str, text: str) -> set[int]:
    """A copy may have the heading above the text, or run into it, and a title of its own."""
    texts = (text, text.partition("\n")[2], text.removeprefix(title).lstrip())
    return {_text_digest(title, each) for each in texts if each}


def _digests(db: sa.Connection, states: Sequence[PageState]) -> dict[int, int]:
    """What `Removal.digest` is for each page, by id."""
    contents = page_rows.load_contents(db, [page.id for page in states])
    return {
        page.id: _text_digest(page.title, content.text) if content.text else page.digest if page.size else 0
        for page, (_, content) in zip(states, contents, strict=True)
    }


def remove_pages(store: Store, urls: Sequence[str]) -> list[Removal]:
    """Erase these pages from every site, and keep them out. A URL need not have been crawled yet.

    Copies go too, since one of them would otherwise take the page's place.
    """
    found = {alias_key(url): Removal(url) for url in urls}
    with store.write() as db:
        holders = {site.id: site for url in urls for site in sites_holding(db, url)}.values()
        states = {site.id: load_states(db, site.id) for site in holders}
        for site_states in states.values():
            found = {alias_key(other.url): other for other in _other_urls(site_states, found)} | found
        originals = {
            page.digest: removal
            for site_states in states.values()
            for page in site_states
            if page.fate in KEPT and page.size and (removal := found.get(alias_key(page.url)))
        }
        for site in holders:
            found = {alias_key(copy.url): copy for copy in _copies(db, site, states[site.id], originals)} | found
        for site in holders:
            named = {page.id: found[alias_key(page.url)] for page in states[site.id] if alias_key(page.url) in found}
            found = {alias_key(other.url): other for other in _with_same_text(db, site, named)} | found
            doomed = [page for page in states[site.id] if page.fate in KEPT and alias_key(page.url) in found]
            digests = _digests(db, doomed)
            for key, page in ((alias_key(page.url), page) for page in doomed):
                found[key] = found[key]._replace(was_indexed=True, digest=digests[page.id] or found[key].digest)
            _erase(db, site, doomed, Fate.REMOVED)
            # A process that is crawling the site does not know of the removal, so it starts on it afresh.
            db.execute(sites.update().where(sites.c.id == site.id).values(RELEASED))
        _store(db, found)
    return sorted(found.values(), key=lambda removal: (removal.along_with or removal.url, removal.along_with))


def move_removals(db: sa.Connection, old_base: str, new_base: str) -> None:
    """What was removed from a folder stays out under its new base URL."""
    prefix, moved = page_key(old_base), {}
    for row in db.execute(removals.select().where(removals.c.host == site_host(old_base))):
        if (key := page_key(row.url)).startswith(prefix):
            url = new_base + key.removeprefix(prefix)
            moved[alias_key(url)] = Removal(url, row.along_with or row.url, digest=row.digest)
    _store(db, moved)


def _store(db: sa.Connection, by_key: dict[str, Removal]) -> None:
    known = {
        key
        for keys in chunks(list(by_key))
        for key in db.scalars(sa.select(removals.c.key).where(removals.c.key.in_(keys)))
    }
    for key in by_key.keys() - known:
        url, along_with, _, digest = by_key[key]
        db.execute(
            removals.insert().values(key=key, host=site_host(url), url=url, along_with=along_with, digest=digest)
        )


def undo_removals(store: Store, urls: Sequence[str]) -> list[str]:
    """Let these pages in again at their sites' next runs, which fall due now. Returns those that had been removed."""
    asked = set(map(alias_key, urls))
    with store.write() as db:
        causes = {
            row: alias_key(row.along_with) if row.along_with else row.key for row in db.execute(removals.select())
        }
        asked |= {cause for row, cause in causes.items() if row.key in asked}
        undone = {row.key: row.url for row, cause in causes.items() if cause in asked}
        for keys in chunks(list(undone)):
            db.execute(removals.delete().where(removals.c.key.in_(keys)))
        for site in {site.id: site for url in undone.values() for site in sites_holding(db, url)}.values():
            db.execute(sites.update().where(sites.c.id == site.id).values(due_at=0, run_started_at=None, **RELEASED))
            # Its row stays, so that it is asked for even if nothing links to it.
            is_removed = (pages.c.site_id == site.id) & (pages.c.fate == Fate.REMOVED)
            db.execute(pages.update().where(is_removed).values(failing_since=time.time(), etag=""))
    return sorted(undone.values())


def all_removals(store: Store) -> list[Removal]:
    with store.read() as db:
        return [Removal(row.url, row.along_with) for row in db.execute(removals.select().order_by(removals.c.url))]


def is_removed(db: sa.Connection, url: str) -> bool:
    return db.scalar(sa.select(removals.c.key).where(removals.c.key == alias_key(url))) is not None


def removals_for(db: sa.Connection, site: Site) -> Removals:
    on_site: sa.ColumnElement[Any] = sa.true() if site.is_collection else removals.c.host == site.host
    if site.options.subdomains:
        on_site |= removals.c.host.endswith(f".{site.host}", autoescape=True)
    rows = db.execute(sa.select(removals.c.key, removals.c.digest).where(on_site)).all()
    return Removals(frozenset(row.key for row in rows), frozenset(row.digest for row in rows))


def is_excluded(site: Site, url: str) -> bool:
    return site.scope.spans(url) and site.scope.refusal(url) is not None


def erase_excluded(db: sa.Connection, site: Site) -> list[PageState]:
    """Erase the stored pages that the site's patterns leave out. Returns them as they were."""
    query = sa.select(pages.c.id, pages.c.url).where(pages.c.site_id == site.id, pages.c.fate.in_(KEPT))
    ids = {row.id for row in db.execute(query) if is_excluded(site, row.url)}
    doomed = [page for page in load_states(db, site.id) if page.id in ids] if ids else []
    _erase(db, site, doomed, Fate.OUT_OF_SCOPE, site.scope)
    return doomed


def _erase(db: sa.Connection, site: Site, doomed: Sequence[PageState], fate: Fate, scope: Scope | None = None) -> None:
    if not doomed:
        return
    relink = not site.options.titles_only
    details = (scope.refusal(page.url) or "" if scope else "" for page in doomed)
    page_rows.unstage(db, [page.id for page in doomed])
    page_rows.save(db, [erasure(page, fate, why, relink=relink) for page, why in zip(doomed, details, strict=True)])
    left = max(site.pages - sum(page.fate is Fate.INDEXED for page in doomed), 0)
    db.execute(sites.update().where(sites.c.id == site.id).values(pages=left))


def _with_same_text(db: sa.Connection, site: Site, named: dict[int, Removal]) -> Iterator[Removal]:
    """Pages that share a hit with a named one and have its very text, as an untranslated page has."""
    hit = sa.func.coalesce(pages.c.hit_group, pages.c.copy_of)
    rows = db.execute(
        sa.select(pages.c.id, pages.c.url, hit).where(
            pages.c.site_id == site.id, pages.c.fate.in_(KEPT), hit.is_not(None)
        )
    ).all()
    hits = {hit for page_id, _, hit in rows if page_id in named}
    urls = {page_id: url for page_id, url, hit in rows if hit in hits}
    texts = {page_id: content.text for page_id, content in page_rows.load_contents(db, list(urls))}
    causes = {
        texts[page_id]: removal.along_with or removal.url for page_id, removal in named.items() if texts.get(page_id)
    }
    return (Removal(url, causes[texts[page_id]]) for page_id, url in urls.items() if texts[page_id] in causes)


def _other_urls(states: Sequence[PageState], named: dict[str, Removal]) -> Iterator[Removal]:
    by_key = {page_key(page.url): page for page in states}
    redirects = {key: page.detail for key, page in by_key.items() if page.fate is Fate.REDIRECT}
    for page in states:
        if "#" in page.url and (whole := named.get(alias_key(without_anchor(page.url)))):
            yield Removal(page.url, whole.along_with or whole.url)  # a record that is a part of the page
        elif removal := named.get(alias_key(page.url)):
            cause = removal.along_with or removal.url
            end = by_key.get(page_key(follow_redirects(page.url, redirects.get) or page.url))
            # A page that has gone is often sent to the front page, which is another matter.
            if end and end.fate in KEPT and (end is page or end.depth):
                yield Removal(end.url, cause)


def _copies(db: sa.Connection, site: Site, states: Sequence[PageState], originals: dict[int, Removal]) -> list[Removal]:
    """A site's exact copies of these pages, which are given by digest. One that a run has only staged is dropped."""
    causes = {
        digest: removal.along_with or removal.url
        for digest, removal in originals.items()
        if site.is_collection or site.scope.has_host(removal.url)
    }
    staged = (write.state for writes in page_rows.load_staged(db, site.id) for write in writes)
    page_rows.unstage(db, [page.id for page in staged if page.digest in causes])
    return [Removal(page.url, causes[page.digest]) for page in states if page.fate in KEPT and page.digest in causes]
