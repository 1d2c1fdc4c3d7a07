"""Pages that the owner takes out by hand or by pattern. That needs no visit, so it works even during a hold."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.runtime.packing import hash64
from sitebee.indexing.store import pages as page_rows
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import KeptPage, kept_pages, rows_for_url, sites_holding
from sitebee.indexing.store.pages import PageState, erasure, load_states, states_of
from sitebee.indexing.store.schema import pages, removals, sites
from sitebee.indexing.store.site_rows import RELEASED, Site
from sitebee.indexing.urls.identity import (
    alias_key,
    follow_redirects,
    page_key,
    site_host,
    split_origin,
    without_anchor,
)
from sitebee.indexing.urls.scope import FOLLOW_ONLY, Patterns

_SHORTEST_OWN_TEXT = 200  # characters. Different pages often share a shorter one, such as "Coming soon".
_PATTERN_KEY = "*"  # it starts the key of a removal that is a pattern, since a page's own URL may hold a * too
LET_IN = "it was let in again, and may come back at its site's next crawl"


class Removal(NamedTuple):
    url: str
    along_with: str = ""  # the URL that the owner named, if this is a copy of that page or where it leads
    was_indexed: bool = False
    # By which it is known at another URL: its `_text_digest`, or that of the whole page if it has no text.
    digest: int = 0


class UrlPattern:
    """A URL whose path is a pattern, as in https://example.org/blog/*."""

    def __init__(self, url: str) -> None:
        self.url, self.key = url, _PATTERN_KEY + page_key(url)
        self._host, self._paths = site_host(url), Patterns((split_origin(url)[1],))

    def match(self, url: str) -> bool:
        return self._paths.match(split_origin(url)[1]) and site_host(url) == self._host


class Removals(NamedTuple):
    """Those that bear on one site."""

    urls: frozenset[str]  # as alias keys
    digests: frozenset[int]
    patterns: tuple[UrlPattern, ...] = ()

    def has_url(self, url: str) -> bool:
        if self.patterns and any(pattern.match(url) for pattern in self.patterns):
            return True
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
    with store.write() as db:
        found, doomed_by_site = _plan(db, urls)
        copied = {page.digest for _, doomed in doomed_by_site for page in doomed if page.size}
        for site, doomed in doomed_by_site:
            # A copy that a run has only staged is dropped.
            staged = (write.state for writes in page_rows.load_staged(db, site.id) for write in writes)
            page_rows.unstage(db, [page.id for page in staged if page.digest in copied])
            digests = _digests(db, doomed)
            for key, page in ((alias_key(page.url), page) for page in doomed):
                found[key] = found[key]._replace(was_indexed=True, digest=digests[page.id] or found[key].digest)
            _take_out(db, site, doomed)
        _store(db, found)
    return sorted(found.values(), key=lambda removal: (removal.along_with or removal.url, removal.along_with))


def pages_removed_with(db: sa.Connection, url: str) -> list[PageState]:
    """What `remove_pages` would erase."""
    return [page for _, doomed in _plan(db, [url])[1] for page in doomed]


def _plan(db: sa.Connection, urls: Sequence[str]) -> tuple[dict[str, Removal], list[tuple[Site, list[PageState]]]]:
    """The removals by key, and the pages that each site loses."""
    found = {alias_key(url): Removal(url) for url in urls}
    holders = {site.id: site for url in urls for site in sites_holding(db, url)}.values()
    states = {site.id: load_states(db, site.id) for site in holders}
    for site_states in states.values():
        found = {alias_key(other.url): other for other in _other_urls(site_states, found)} | found
    kept = {site.id: [(alias_key(page.url), page) for page in states[site.id] if page.fate in KEPT] for site in holders}
    originals = {page.digest: found[key] for each in kept.values() for key, page in each if page.size and key in found}
    for site in holders:
        found = {alias_key(copy.url): copy for copy in _copies(site, states[site.id], originals)} | found
    for site in holders:
        named = {page.id: found[key] for key, page in kept[site.id] if key in found}
        found = {alias_key(other.url): other for other in _with_same_text(db, site, named)} | found
    return found, [(site, [page for key, page in kept[site.id] if key in found]) for site in holders]


def is_pattern(db: sa.Connection, url: str) -> bool:
    return "*" in url and not any(row and row.fate in (*KEPT, Fate.REMOVED) for _, row in rows_for_url(db, url))


def pages_matching(db: sa.Connection, pattern: str) -> list[KeptPage]:
    """What `remove_matching` would erase."""
    match = UrlPattern(pattern).match
    return [page for site in sites_holding(db, pattern) for page in kept_pages(db, site.id) if match(page.url)]


def remove_matching(store: Store, url: str) -> int:
    """Erase the pages that a pattern matches, and keep out any that it will. Returns how many were in the index.

    It goes by URL alone: a section often holds copies of pages that are to stay, as an untranslated one does.
    """
    pattern, indexed = UrlPattern(url), set[str]()
    with store.write() as db:
        for site in sites_holding(db, url):
            doomed = states_of(db, [page.id for page in kept_pages(db, site.id) if pattern.match(page.url)])
            indexed.update(alias_key(page.url) for page in doomed if page.fate is Fate.INDEXED)
            _take_out(db, site, doomed)
        _store(db, {pattern.key: Removal(url)})
    return len(indexed)


def _take_out(db: sa.Connection, site: Site, doomed: Sequence[PageState]) -> None:
    _erase(db, site, doomed, lambda url: (Fate.REMOVED, ""))
    # A process that is crawling the site does not know of the removal, so it starts on it afresh.
    db.execute(sites.update().where(sites.c.id == site.id).values(RELEASED))


def move_removals(db: sa.Connection, old_base: str, new_base: str) -> None:
    """What was removed from a folder stays out under its new base URL."""
    prefix, moved = page_key(old_base), {}
    for row in db.execute(removals.select().where(removals.c.host == site_host(old_base))):
        if (key := page_key(row.url)).startswith(prefix):
            url = new_base + key.removeprefix(prefix)
            key = UrlPattern(url).key if row.key.startswith(_PATTERN_KEY) else alias_key(url)
            moved[key] = Removal(url, row.along_with or row.url, digest=row.digest)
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
            row: alias_key(row.along_with) if row.along_with else alias_key(row.url)
            for row in db.execute(removals.select())
        }
        asked |= {cause for row, cause in causes.items() if alias_key(row.url) in asked}
        rows = [row for row, cause in causes.items() if cause in asked]
        undone, freed = {row.key: row.url for row in rows}, _removals_of(rows)
        for keys in chunks(list(undone)):
            db.execute(removals.delete().where(removals.c.key.in_(keys)))
        for site in {site.id: site for url in undone.values() for site in sites_holding(db, url)}.values():
            db.execute(sites.update().where(sites.c.id == site.id).values(due_at=0, run_started_at=None, **RELEASED))
            # Its row stays, so that it is asked for even if nothing links to it.
            is_removed = (pages.c.site_id == site.id) & (pages.c.fate == Fate.REMOVED)
            db.execute(pages.update().where(is_removed).values(failing_since=time.time(), etag=""))
            still_out = removals_for(db, site)
            out = db.execute(sa.select(pages.c.id, pages.c.url).where(is_removed)).all()
            for ids in chunks([row.id for row in out if freed.has_url(row.url) and not still_out.has_url(row.url)]):
                db.execute(pages.update().where(pages.c.id.in_(ids)).values(detail=LET_IN))
    return sorted(undone.values())


def all_removals(store: Store) -> list[Removal]:
    with store.read() as db:
        return [Removal(row.url, row.along_with) for row in db.execute(removals.select().order_by(removals.c.url))]


def removal_of(db: sa.Connection, url: str) -> str | None:
    """The URL or pattern that keeps a page out, as `undo_removals` takes it."""
    is_wide = (removals.c.host == site_host(url)) & removals.c.key.startswith(_PATTERN_KEY, autoescape=True)
    patterns = db.scalars(sa.select(removals.c.url).where(is_wide).order_by(removals.c.url)).all()
    own = db.scalar(sa.select(removals.c.url).where(removals.c.key == alias_key(url)))
    return own or next((each for each in patterns if each == url or UrlPattern(each).match(url)), None)


def removals_for(db: sa.Connection, site: Site) -> Removals:
    on_site: sa.ColumnElement[Any] = sa.true() if site.is_collection else removals.c.host == site.host
    if site.options.subdomains:
        on_site |= removals.c.host.endswith(f".{site.host}", autoescape=True)
    return _removals_of(db.execute(removals.select().where(on_site)).all())


def _removals_of(rows: Sequence[sa.Row[*tuple[Any, ...]]]) -> Removals:
    patterns = tuple(UrlPattern(row.url) for row in rows if row.key.startswith(_PATTERN_KEY))
    own = [row for row in rows if not row.key.startswith(_PATTERN_KEY)]
    return Removals(frozenset(row.key for row in own), frozenset(row.digest for row in own), patterns)


def is_excluded(site: Site, url: str) -> bool:
    return site.scope.spans(url) and site.scope.refusal(url) is not None


def erase_excluded(db: sa.Connection, site: Site) -> list[PageState]:
    """Erase the stored pages that the site's patterns leave out. Returns them as they were."""
    kept = kept_pages(db, site.id)
    ids = [page.id for page in kept if is_excluded(site, page.url) or site.scope.is_follow_only(page.url)]
    return erase_left_out(db, site, ids)


def erase_left_out(db: sa.Connection, site: Site, page_ids: Sequence[int]) -> list[PageState]:
    """For pages that are out of its scope, or only to be followed. Returns them as they were."""

    def why(url: str) -> tuple[Fate, str]:
        refusal = site.scope.refusal(url)
        return (Fate.OUT_OF_SCOPE, refusal) if refusal else (Fate.FOLLOW_ONLY, FOLLOW_ONLY)

    _erase(db, site, doomed := states_of(db, page_ids), why)
    return doomed


def _erase(db: sa.Connection, site: Site, doomed: Sequence[PageState], why: Callable[[str], tuple[Fate, str]]) -> None:
    """`why` gives the fate of a URL, and its detail."""
    if not doomed:
        return
    relink = not site.options.titles_only
    page_rows.unstage(db, [page.id for page in doomed])
    page_rows.save(db, [erasure(page, *why(page.url), relink=relink) for page in doomed])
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


def _copies(site: Site, states: Sequence[PageState], originals: dict[int, Removal]) -> list[Removal]:
    """A site's exact copies of these pages, which are given by digest."""
    causes = {
        digest: removal.along_with or removal.url
        for digest, removal in originals.items()
        if site.is_collection or site.scope.has_host(removal.url)
    }
    return [Removal(page.url, causes[page.digest]) for page in states if page.fate in KEPT and page.digest in causes]
