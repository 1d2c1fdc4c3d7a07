"""Pages read back from the store, one by URL or all in turn."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

import sqlalchemy as sa

from sitebee.indexing.markdown import to_markdown
from sitebee.indexing.page.content import Content, Links, unpack
from sitebee.indexing.page.document import SHOWN, facts
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.page.masks import BLANK, Mask, mask_of, place_in_folder
from sitebee.indexing.page.quoting import quotable
from sitebee.indexing.page.template import without_site_picture
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import page_url, rows_for_url
from sitebee.indexing.store.outranking import is_outranked
from sitebee.indexing.store.pending import PendingHiding
from sitebee.indexing.store.privacy import PrivateScopes, is_hidden
from sitebee.indexing.store.schema import contents, pages, sites
from sitebee.indexing.store.site_rows import Site, load_templates, select_sites
from sitebee.indexing.urls.identity import page_key
from sitebee.indexing.urls.versions import UNVERSIONED_RANK
from sitebee.search.results import Page
from sitebee.settings.declared_sites import DeclaredSite, hiding_sites

_Row = sa.Row[*tuple[Any, ...]]
Versions = Literal["distinct", "each", "current"]
_BATCH = 200
_SHOWN = facts(SHOWN)
_PAGES = sa.select(
    pages.c.id, pages.c.url, pages.c.title, pages.c.language, pages.c.type, contents.c.content, contents.c.links
).outerjoin(contents, contents.c.page_id == pages.c.id)
_OF_SITE = pages.c.site_id, sites.c.url.label("site_url"), sites.c.private
_GROUPED = (
    sa.select(*pages.c["id", "url", "fate", "digest", "version", "hit_group"], *_OF_SITE)
    .join(sites, sites.c.id == pages.c.site_id)
    .where(pages.c.fate.in_(KEPT), pages.c.hit_group.is_not(None))
    .order_by(sa.func.coalesce(pages.c.version_rank, UNVERSIONED_RANK), pages.c.id.desc())
)


def stored_page(
    store: Store, url: str, declared: Sequence[DeclaredSite] = (), *, public_only: bool, quotable_only: bool = False
) -> Page | None:
    """With `public_only` the page is masked, and holds only the text that may be quoted."""
    with store.read() as db:
        pending = PendingHiding(db, declared, public_only=public_only)
        for site, row in _rows_for_url(db, url, public_only):
            if row is None or row.fate not in KEPT or pending.hides(site.id, site.url, row.url):
                continue
            if not (public_only and is_hidden(db, site, row.url)):
                # A crawl may have removed it since.
                found = db.execute(_PAGES.where(pages.c.id == row.id)).first()
                mask = mask_of(site.id, site.url) if public_only else None
                template = load_templates(db, [site.id])[site.id]
                return _page(found, template, mask, quotable_only=public_only or quotable_only) if found else None
    return None


def all_pages(store: Store, *, public_only: bool = False, versions: Versions = "distinct") -> Iterator[Page]:
    """`public_only` means what it does for `stored_page`. A version that is an exact copy comes only with "each"."""
    with store.read() as db:
        pending = PendingHiding(db, hiding_sites(store.options.sites), public_only=public_only).page_ids()
        is_shown = ~is_outranked(for_visitors=public_only)
        chosen = _chosen(_shown(db, db.execute(_GROUPED.where(is_shown)).all(), pending, public_only), versions)
        single = db.scalars(
            sa.select(pages.c.id).where(pages.c.fate == Fate.INDEXED, pages.c.hit_group.is_(None), is_shown)
        ).all()
    query = _PAGES.join(sites, sites.c.id == pages.c.site_id).add_columns(*_OF_SITE).order_by(pages.c.id)
    for ids in chunks(sorted(chosen.union(single)), _BATCH):
        with store.read() as db:
            rows = db.execute(query.where(pages.c.id.in_(ids), pages.c.fate.in_(KEPT))).all()
            shown = _shown(db, rows, pending, public_only)
            templates = load_templates(db, sorted({row.site_id for row in shown}))
        for row in shown:
            mask = mask_of(row.site_id, row.site_url) if public_only else None
            if page := _page(row, templates[row.site_id], mask, quotable_only=public_only):
                yield page


def _shown(db: sa.Connection, rows: Sequence[_Row], pending: set[int], public_only: bool) -> list[_Row]:
    scopes = PrivateScopes(db)
    rows = [row for row in rows if row.id not in pending]
    return [row for row in rows if not (public_only and (row.private or scopes.hide(row.url, row.site_url)))]


def _chosen(rows: Sequence[_Row], versions: Versions) -> set[int]:
    """Among pages that have copies or versions, the best last. Only those that may be shown stand for the others."""
    originals = [row for row in rows if row.fate == Fate.INDEXED]
    texts = {(row.site_id, row.digest) for row in originals}
    stand_ins = {text: row.id for row in rows if (text := (row.site_id, row.digest)) not in texts}
    distinct = {*(row.id for row in originals), *stand_ins.values()}
    if versions == "current":
        return set({row.hit_group: row.id for row in rows if row.id in distinct}.values())
    return distinct | {row.id for row in rows if versions == "each" and row.version is not None}


def _rows_for_url(db: sa.Connection, given: str, public_only: bool) -> Iterator[tuple[Site, _Row | None]]:
    """A URL is a URL or its masked form. A visitor's guess at what a mask hides tells them nothing."""
    if in_folder := place_in_folder(given):
        site_id, path = in_folder
        for site in select_sites(db, sites.c.id == site_id, sites.c.url.startswith("file:")):
            yield from (entry for entry in rows_for_url(db, site.url + path) if entry[0].id == site_id)
        return
    url = page_url(db, given)
    if url is None or (public_only and url.startswith("file:")):
        return
    for site, row in rows_for_url(db, url):
        mask = mask_of(site.id, site.url)
        if not public_only or mask.url(url) == url:
            yield site, row
        if public_only and mask.has_secrets:
            yield from ((site, row) for row in _rows_behind_mask(db, site, mask, page_key(url)))


def _rows_behind_mask(db: sa.Connection, site: Site, mask: Mask, key: str) -> list[_Row]:
    path = key.partition("?")[0]
    clue = path.partition(BLANK)[0] if BLANK in path else f"{path}?"
    query = pages.select().where(pages.c.site_id == site.id, pages.c.url.contains(clue, autoescape=True))
    return [row for row in db.execute(query.order_by(pages.c.fate, pages.c.id)) if page_key(mask.url(row.url)) == key]


def _page(row: _Row, template: frozenset[str], mask: Mask | None, *, quotable_only: bool = False) -> Page | None:
    """None once it has expired."""
    content, stored_links = unpack(row.content, Content), unpack(row.links, Links)
    markdown_at = partial(to_markdown, row.url, content, stored_links, mask=mask, quotable_only=quotable_only)
    url, title, links = row.url, row.title, stored_links.content
    if content.has_expired:
        return None
    content.others = without_site_picture(content.others, template)
    if mask:
        url, title, content = mask.url(url), mask.text(title), mask.content(content)
        links = [(shown, mask.text(text)) for target, text in links if (shown := mask.link(target))]
    if quotable_only and content.limits_quoting:
        # The store does not say where on the page a link stands, so any link's text may be hidden.
        content, links = quotable(content), [(target, "") for target in dict(links)]
    page = Page(
        url=url,
        title=title,
        description=content.description,
        text=content.text,
        headings=content.outline(),
        links=links,
        language=row.language,
        type=row.type,
        published=content.published,
        modified=content.modified,
        **content.others_among(_SHOWN),
    )
    page._attach(markdown_at)
    return page
