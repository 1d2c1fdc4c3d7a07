"""What would be stored of one page or file. It is read as a run would read it, and then thrown away."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec

from sitebee.crawler.job import Job
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.runner import run_in_child
from sitebee.crawler.sources.folder.projects import Projects, Withheld
from sitebee.crawler.state.visits import Visit, describe
from sitebee.indexing.extract.source import Rules
from sitebee.indexing.markdown import to_markdown
from sitebee.indexing.page.content import Content, Links, day_text, unpack
from sitebee.indexing.page.fate import KEPT, Fate
from sitebee.indexing.runtime.event_loop import run_to_end
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import rows_for_url, sites_holding, url_of
from sitebee.indexing.store.pages import load_contents, load_links
from sitebee.indexing.store.sites import checked_options
from sitebee.indexing.urls.identity import MAX_REDIRECTS, normalize, site_host
from sitebee.indexing.urls.scope import FOLLOW_ONLY, Scope, parse_seed
from sitebee.settings import InputError, SitebeeError, StoreError
from sitebee.settings.declared_sites import declared_sites
from sitebee.settings.options import Options
from sitebee.settings.site_options import SiteOptions

_ONE_PAGE = {"depth": 0, "max_time": "none"}


class Preview(NamedTuple):
    url: str
    title: str
    date: str
    language: str
    fields: dict[str, list[str]]
    markdown: str
    note: str


def preview(target: str, options: Options, given: dict[str, Any]) -> Preview:
    """The options of the site that the page belongs to apply, with `given` on top."""
    path = Path(target)
    is_file = "://" not in target and path.is_file()
    if not is_file and "://" not in target and (path.exists() or target.startswith((".", "/", "~"))):
        raise InputError(f"{target} is not a file. Give one file, or one page's URL.")
    url, folder_url, site_options = _site_of(target, options, is_file=is_file)
    site_options |= checked_options(given)
    return _of_file(path, url, folder_url, options, site_options) if is_file else _of_url(target, options, site_options)


def _site_of(target: str, options: Options, *, is_file: bool) -> tuple[str, str, dict[str, Any]]:
    """The page's URL, its site's, and its site's options."""
    path = Path(target).resolve()
    url, site_options = (str(normalize(path.as_uri())) if is_file else parse_seed(target).url), {}
    site_url = url[: url.rindex("/") + 1]
    try:
        with Store(options) as store, store.read() as db:
            url = url_of(db, target, otherwise=url)
            holders = [site for site in sites_holding(db, url) if Scope(site.url, site.options).spans(url)]
            if holder := max(holders, key=lambda site: len(site.url), default=None):
                site_url, site_options = holder.url, holder.given_options
    except StoreError:
        pass  # there need be no data yet
    for site in declared_sites(options.sites):
        in_folder = is_file and site.folder and path.is_relative_to(Path(site.folder).resolve())
        if in_folder or (site.url and Scope(parse_seed(site.url).url, SiteOptions()).spans(url)):
            site_options = site_options | site.options
            if in_folder and url.startswith("file:"):
                site_url = f"{normalize(Path(site.folder).resolve().as_uri())}/"
    return url, site_url, dict(site_options)


def _of_file(path: Path, url: str, folder_url: str, options: Options, site_options: dict[str, Any]) -> Preview:
    if path.stat().st_size > options.max_bytes:
        raise _not_stored(url, Fate.TOO_LARGE, f"over {options.max_bytes:,} bytes")
    terms = Projects(path.resolve().parent).ruling(str(path.resolve()))
    if isinstance(terms, Withheld):
        raise _not_stored(url, Fate.UNPUBLISHED, terms.reason)
    with closing(Parsers(1)) as parsers:

        async def read() -> Visit:
            try:
                rules = Rules.of(msgspec.convert(site_options, SiteOptions))
                return Visit(url, 1, (await parsers.read_files([(str(path), url, terms)], rules))[0])
            finally:
                parsers.close()

        page, reading = describe(run_to_end(read()), 0)
    if page.fate in KEPT and _is_follow_only(url, folder_url, site_options):
        raise _not_stored(url, Fate.FOLLOW_ONLY, FOLLOW_ONLY)
    if page.fate not in KEPT:
        raise _not_stored(url, page.fate, page.detail)
    content = unpack(reading.content, Content)
    markdown = to_markdown(url, content, unpack(reading.links, Links)) or ""
    return Preview(url, page.title, day_text(reading.day), reading.language, content.fields, markdown, page.detail)


def _is_follow_only(url: str, folder_url: str, site_options: dict[str, Any]) -> bool:
    return Scope(folder_url, msgspec.convert(site_options, SiteOptions), is_folder=True).is_follow_only(url)


def _of_url(target: str, options: Options, site_options: dict[str, Any]) -> Preview:
    for _ in range(MAX_REDIRECTS):
        with TemporaryDirectory() as data:
            scratch = msgspec.structs.replace(options, data=data, database_url="", opensearch_url="", sites=())
            report = run_in_child(Job(scratch, (target,), site_options=site_options | _ONE_PAGE, verbose=False))
            url = parse_seed(target).url
            with Store(scratch) as store, store.read() as db:
                for _ in range(MAX_REDIRECTS):
                    row = next((row for _, row in rows_for_url(db, url)), None)
                    if row is None or row.fate != Fate.REDIRECT:
                        break
                    url = row.detail
                if row is not None and row.fate in KEPT:
                    [(_, content)], [*links] = load_contents(db, [row.id]), load_links(db, [row.id])
                    markdown = to_markdown(row.url, content, links[0][1] if links else Links()) or ""
                    return Preview(
                        row.url, row.title, day_text(row.day), row.language, content.fields, markdown, row.detail
                    )
        if row is not None:
            raise _not_stored(row.url, Fate(row.fate), row.detail)
        # A redirect out of the page's own folder ends a crawl, but is no matter here. Secrets stay on their host.
        if url == parse_seed(target).url or site_host(url) != site_host(parse_seed(target).url):
            break
        target = url
    raise SitebeeError(" ".join(report.problems))


def _not_stored(url: str, fate: Fate, detail: str) -> SitebeeError:
    return SitebeeError(f"{url} would not be stored: {fate.label}{detail and f' ({detail})'}.")
