"""Links in a folder that lead to no file. A crawl finds dead links by asking for them, but a folder is only listed."""

import os
from pathlib import Path
from urllib.parse import unquote

import sqlalchemy as sa

from sitebee.indexing.extract.file_types import KINDS_BY_SUFFIX, MARKUP_KINDS, suffix_of
from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.store.pages import load_links
from sitebee.indexing.store.schema import pages
from sitebee.indexing.store.site_rows import Site, of_site
from sitebee.indexing.urls.identity import alias_key, without_query


def missing_files(db: sa.Connection, site: Site) -> list[str]:
    """Their URLs. There are none for a site that is no folder on this machine."""
    if not (site.folder and os.path.isdir(site.folder)):  # noqa: PTH112 (it never raises)
        return []
    kept = db.execute(sa.select(pages.c.id, pages.c.url).where(of_site(site.id), pages.c.fate.in_(sorted(KEPT)))).all()
    linked = {url for _, links in load_links(db, [page.id for page in kept]) for url in links.urls()}
    absent = [
        url
        for url in linked.difference(page.url for page in kept)
        if url.startswith(site.url)
        and not site.scope.refusal(url, any_type=True)
        and not os.path.lexists(_path_of(url, site))
    ]
    served = {_served_as(page.url) for page in kept} if absent else set()
    return [url for url in absent if _served_as(url) not in served]


def _served_as(url: str) -> str:
    """Hosts and generators serve guide.md or guide.html as guide.html, guide or guide/."""
    bare = without_query(url)
    stem = bare.rpartition(".")[0] if KINDS_BY_SUFFIX.get(suffix_of(bare)) in ("html", *MARKUP_KINDS) else bare
    return alias_key(stem.removesuffix("/index"))


def _path_of(url: str, site: Site) -> Path:
    return Path(site.folder, unquote(without_query(url).removeprefix(site.url), errors="surrogateescape").lstrip("/"))
