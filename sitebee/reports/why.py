"""Why a URL is, or is not, in the index; and which links are broken."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from sitebee.crawler.report import counted
from sitebee.crawler.state.sign_in_pages import is_sign_in_url
from sitebee.indexing.extract.dates import iso_moment
from sitebee.indexing.page.content import Content, is_past, unpack
from sitebee.indexing.page.fate import BROKEN, KEPT, Fate
from sitebee.indexing.store import link_hashes
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import rows_for_url, url_or_path
from sitebee.indexing.store.privacy import is_hidden
from sitebee.indexing.store.removals import LET_IN, removal_of
from sitebee.indexing.store.runs import recent_runs
from sitebee.indexing.store.schema import contents, pages, sites
from sitebee.indexing.store.site_rows import ACTIVE, Site, select_sites
from sitebee.indexing.urls.identity import alias_key, page_key, split_origin
from sitebee.indexing.urls.shapes import LEFT_OUT, Lessons, lessons_of, tool_in_query
from sitebee.reports.missing_files import missing_files
from sitebee.reports.status import iso_time

MOST_LINKERS = 20
HAS_FAILED = sa.func.coalesce(pages.c.failure, pages.c.fate).in_(sorted(BROKEN))
_NOT_IN_FOLDER, _NO_FILE = "not in the folder", "there is no such file"
_NOT_YET = "not crawled yet"
_NO_VISIT = (
    "a page links to it but no visit is on record, as happens when a private site that held it is removed, "
    "so a recrawl may bring it in"
)
_SUPPORT_FILE = re.compile(r"(\.(css|m?js|webmanifest)|/robots\.txt)(\?|$)")


@dataclass
class Why:
    url: str
    indexed: bool
    reason: str
    detail: str = ""
    site: str | None = None
    checked_at: str | None = None
    linked_from: list[str] = field(default_factory=list)  # the first few
    link_count: int = 0
    hidden: bool = False  # from visitors


def why(store: Store, url: str) -> Why:
    return why_each(store, [url])[0]


def why_each(store: Store, given_urls: Iterable[str], *, with_links: bool = True) -> list[Why]:
    """In order. A site's links are read once, however many of its URLs are asked about."""
    with store.read() as db:
        asked = [
            (url, rows_for_url(db, url)) for url in (_usual_spelling(db, url_or_path(db, each)) for each in given_urls)
        ]
        keys = {page_key(url) for url, _ in asked}
        owners = {site.id: site for _, found in asked for site, _ in found[:1]}
        linkers = {site.id: link_hashes.linkers(db, site.id, keys) if with_links else {} for site in owners.values()}
        answers = []
        for url, found in asked:
            answer = Why(url, False, "out of scope", "it is on another site than any that is registered")
            for site, row in found[:1]:
                sources = linkers[site.id].get(page_key(url), [])
                answer = why_stored(db, row) if row else Why(url, False, *_why_never_visited(db, site, url, sources))
                answer.detail = "; ".join(filter(None, [answer.detail, *_outranked(site, found[1:])]))
                answer.hidden = is_hidden(db, site, url)
                _add_linkers(answer, site, sources)
            if removal := removal_of(db, url):
                along = f"with all of {removal}; " if "*" in removal else ""
                answer.reason, answer.detail = Fate.REMOVED.label, f"{along}`sitebee remove --undo` lets it in again"
            answers.append(answer)
    return answers


def broken_links(store: Store, site: Site | None = None) -> Iterator[Why]:
    with store.read() as db:
        having = sites.c.id.in_(sa.select(pages.c.site_id).where(HAS_FAILED)) | (sites.c.folder != "")
        for owner in [site] if site else select_sites(db, having):
            rows = db.execute(pages.select().where(pages.c.site_id == owner.id, HAS_FAILED)).all()
            dead = {page_key(url): Why(url, False, _NOT_IN_FOLDER, _NO_FILE) for url in missing_files(db, owner)}
            dead |= {page_key(row.url): why_stored(db, row) for row in rows}
            linkers = link_hashes.linkers(db, owner.id, dead.keys())
            lessons = lessons_of(owner.traps)
            for key, answer in sorted(dead.items()):
                sources = linkers.get(key)
                if sources and not _is_tool(answer, lessons, [source for _, source in sources]):
                    yield _add_linkers(answer, owner, sources)


def _is_tool(dead: Why, lessons: Lessons, linkers: list[str]) -> bool:
    """A program's link to a form or a view, which no author can mend."""
    is_login = dead.reason == Fate.DENIED.label and is_sign_in_url(dead.url)
    return is_login or bool(tool_in_query(dead.url) or lessons.tool_rule(dead.url, linkers))


def _outranked(winner: Site, others: list[tuple[Site, Any]]) -> Iterator[str]:
    def reading(site: Site) -> str:
        return f"the record in {site.name}" if site.is_collection else f"the page as read for {site.name}"

    for site, row in others:
        if row and row.fate in KEPT and row.is_for_visitors is not None:
            yield f"{reading(winner)} outranks {reading(site)}" + ", which visitors still find" * row.is_for_visitors


def _usual_spelling(db: sa.Connection, url: str) -> str:
    """/guide, /guide/ and /guide/index.html are one page, unless a visit has shown otherwise."""
    rows = {spelling: row for spelling in _spellings(url) for _, row in rows_for_url(db, spelling)[:1] if row}
    own = rows.get(url)
    if own and not (own.fate in (Fate.REDIRECT, Fate.DUPLICATE) and alias_key(own.detail) == alias_key(url)):
        return url
    # The likeliest is the one that is indexed, and the least telling is one that only leads to another.
    return min(rows, key=lambda each: (rows[each].fate == Fate.REDIRECT, rows[each].fate), default=url)


def _spellings(url: str) -> list[str]:
    origin, rest = split_origin(url)
    path, mark, query = rest.partition("?")
    folder = alias_key(f"//{path}")
    endings = ("/", "", "/index.html", "/index.htm", "/index.php") if "#" not in url else ()
    return [url, *(f"{origin}{folder}{ending}{mark}{query}" for ending in endings if folder or ending)]


def _add_linkers(answer: Why, site: Site, sources: list[tuple[int, str]]) -> Why:
    answer.site, answer.link_count = site.name, len(sources)
    answer.linked_from = [source for _, source in sorted(sources)[:MOST_LINKERS]]
    return answer


def why_stored(db: sa.Connection, row: sa.Row[*tuple[Any, ...]]) -> Why:
    fate, detail = Fate(row.fate), row.detail
    if fate is Fate.REMOVED and detail == LET_IN:
        return Why(row.url, False, _NOT_YET, detail)
    stored = db.scalar(sa.select(contents.c.content).where(contents.c.page_id == row.id)) if fate in KEPT else None
    expiry = unpack(stored, Content).unavailable_after
    if expiry and is_past(expiry):
        fate, detail = Fate.EXPIRED, iso_moment(expiry)
    elif fate in KEPT and row.failure is not None:
        detail = f"the stored copy is kept; the last visit got: {Fate(row.failure).label} ({detail})"
    elif fate in (Fate.DUPLICATE, Fate.REDIRECT):
        detail = f"{'of' if fate is Fate.DUPLICATE else 'to'} {detail}"
    elif fate is Fate.INDEXED and row.copy_of not in (None, row.digest):
        detail = "it shares one hit with its canonical page or a near-copy"
    elif expiry and not detail:
        detail = f"until its unavailable_after date, {iso_moment(expiry)}"
    return Why(row.url, fate is Fate.INDEXED, fate.label, detail, checked_at=iso_time(row.checked_at))


def _why_never_visited(db: sa.Connection, site: Site, url: str, linkers: list[tuple[int, str]]) -> tuple[str, str]:
    if refusal := site.scope.refusal(url):
        return "out of scope", refusal
    if site.state != ACTIVE:
        return "not crawled", f"its site is {site.state}"
    if site.folder:
        return _NOT_IN_FOLDER, f"{_NO_FILE}, or it is hidden, or a support file such as an image"
    depth = site.options.depth
    if linkers and depth is not None and min(linkers)[0] >= depth:
        return "depth limit", f"it is more than {counted(depth, 'link')} from the start"
    last_run = next(iter(recent_runs(db, site.id, 1)), None)
    if last_run is None or site.run_started_at:
        return _NOT_YET, "its site's crawl has not finished"
    if linkers and (rule := lessons_of(site.traps).rule(url, [source for _, source in linkers])):
        return LEFT_OUT, f"{rule}; an --include pattern that names it takes it in"
    if linkers:
        return "not reached", last_run.message or _NO_VISIT
    if _SUPPORT_FILE.search(url):
        return "not a page", "its name marks it as a style sheet, script or other support file, and no link leads to it"
    limited = "" if depth is None else f" within the depth limit of {depth}"
    return ("not discovered", f"no crawled page{limited} has a followable link to it. {last_run.message}".strip())
