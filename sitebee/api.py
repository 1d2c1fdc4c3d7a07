"""The calls that change the index. Each loads what it needs when it runs, which keeps start-up short."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitebee.crawler.job import Job
from sitebee.crawler.parsers import Parsers
from sitebee.crawler.report import Report
from sitebee.crawler.runner import run_here, run_in_child
from sitebee.indexing.urls.scope import parse_seed
from sitebee.settings import InputError, SitebeeError
from sitebee.settings.options import Data, Options, options_for
from sitebee.settings.site_options import checked_site_options

if TYPE_CHECKING:
    from sitebee.indexing.store.database import Store


def crawl(
    urls: str | Iterable[str],
    *,
    data: Data = None,
    accept: bool = False,
    verbose: bool = False,
    subprocess: bool = True,
    **options: Any,
) -> Report:
    """Crawl sites now, and register them for recrawls. `options` are any site options and any other options.

    The spider runs in a child process. `subprocess=False` runs it in this one: once, and in the main thread.
    """
    settings, site_options = _split(data, options)
    urls = tuple(_several(urls))
    if not [parse_seed(url) for url in urls]:
        raise InputError("Give the address of at least one site.")
    return _run(Job(settings, urls, site_options=site_options, accept=accept, verbose=verbose), subprocess)


def recrawl(
    sites: str | int | Iterable[str | int] = (),
    *,
    data: Data = None,
    all: bool = False,
    accept: bool = False,
    verbose: bool = False,
    subprocess: bool = True,
    **options: Any,
) -> Report:
    """Visit the due pages of the sites and folders that are due. `sites`, or `all`, are visited now and in full."""
    from sitebee.indexing.store.database import Store
    from sitebee.indexing.store.declarations import apply_declarations
    from sitebee.indexing.store.sites import ask_for_full_visit

    settings = options_for(data, **options)
    with _system_errors(), Store(settings, create=bool(settings.sites)) as store:
        remarks = apply_declarations(store)  # first, since they may be among those that are meant
        ids = [_id_to_recrawl(store, name) for name in _several(sites)]
        if all or ids or accept:
            ask_for_full_visit(store, ids or None, only_held=not (all or ids))
    return _run(Job(settings, site_ids=tuple(ids), remarks=remarks, accept=accept, verbose=verbose), subprocess)


def refresh(
    urls: str | Iterable[str], *, data: Data = None, verbose: bool = False, subprocess: bool = True, **options: Any
) -> Report:
    """Read these pages of registered sites and folders now, whether they have changed, are new or are gone.

    A URL that no registered site takes in is named in `problems`, and is not fetched.
    """
    from sitebee.indexing.store.database import Store
    from sitebee.indexing.store.declarations import apply_declarations
    from sitebee.indexing.store.lookup import url_of
    from sitebee.indexing.store.refreshes import requests_for

    settings, given = options_for(data, **options), _several(urls)
    if not given:
        raise InputError("Give the URL of at least one page.")
    wanted, refusals = dict[tuple[int, str], None](), []
    with _system_errors(), Store(settings, create=bool(settings.sites)) as store:
        remarks = apply_declarations(store)
        with store.read() as db:
            for url in given:
                try:
                    wanted |= dict.fromkeys((each.site_id, each.url) for each in requests_for(db, url_of(db, url)))
                except InputError as error:
                    refusals.append(f"{url} was not refreshed: {str(error).rstrip('.')}.")
        job = Job(settings, refreshes=tuple(wanted), remarks=remarks, verbose=verbose)
        report = (run_in_child if subprocess else run_here)(job) if wanted else Report()
    return _shown(replace(report, ok=report.ok and not refusals, problems=refusals + report.problems), verbose)


def index_folder(
    folder: str | os.PathLike[str],
    base_url: str | None = None,
    *,
    data: Data = None,
    accept: bool = False,
    verbose: bool = False,
    **options: Any,
) -> Report:
    """Index a folder of pages, and register it for recrawls. `base_url` is where the folder is published."""
    settings, site_options = _split(data, options)
    if not (os.fspath(folder) and Path(folder).is_dir()):
        raise InputError(f"{os.fspath(folder)!r} is missing or is not a folder. Nothing was changed.")
    with _system_errors(), closing(Parsers(settings.workers)) as parsers:
        # They load on another core while this one loads the store.
        parsers.warm_up(1 if settings.data_dir.exists() else None)
        from sitebee.crawler.scheduler import run_folder
        from sitebee.indexing.runtime.event_loop import run_to_end
        from sitebee.indexing.store.database import Store
        from sitebee.indexing.store.declarations import apply_declarations
        from sitebee.indexing.store.sites import add_folder

        with Store(settings, create=True) as store:
            apply_declarations(store)
            site_id = add_folder(store, Path(folder), base_url, site_options)
            return _shown(run_to_end(run_folder(store, parsers, site_id, accept=accept, verbose=verbose)), verbose)


def add_records(
    name: str,
    records: Iterable[object],
    *,
    base_url: str | None = None,
    data: Data = None,
    verbose: bool = False,
    **options: Any,
) -> Report:
    """Add pages of your own to the collection `name`. A record replaces an earlier one with the same URL."""
    from sitebee.crawler.sources.records.collection import add_to_collection
    from sitebee.crawler.sources.records.record import numbered

    settings, site_options = _split(data, options)
    with _system_errors():
        report = add_to_collection(settings, name, numbered(records), base_url, site_options, verbose=verbose)
        return _shown(report, verbose)


def remove_records(
    name: str,
    urls: str | Iterable[str],
    *,
    base_url: str | None = None,
    data: Data = None,
    verbose: bool = False,
    **options: Any,
) -> Report:
    """Delete records from the collection `name`. A URL that it does not hold is skipped."""
    from sitebee.crawler.sources.records.collection import remove_from_collection

    with _system_errors():
        return _shown(remove_from_collection(options_for(data, **options), name, _several(urls), base_url), verbose)


def _split(data: Data, options: dict[str, Any]) -> tuple[Options, dict[str, Any]]:
    """The installation's options, and the site's."""
    own = {name: value for name, value in options.items() if name in Options.__struct_fields__}
    site_options = {name: value for name, value in options.items() if name not in own}
    checked_site_options(site_options)  # before any process is started
    return options_for(data, **own), site_options


def _several(values: object) -> list[str]:
    return list(map(str, values)) if isinstance(values, Iterable) and not isinstance(values, str) else [str(values)]


def _run(job: Job, in_child: bool) -> Report:
    with _system_errors():
        return _shown(run_in_child(job) if in_child else run_here(job), job.verbose)


def _shown(report: Report, verbose: bool) -> Report:
    if verbose:
        report.show()
    return report


@contextmanager
def _system_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SitebeeError(str(error)) from error


def _is_page(store: "Store", name: str) -> bool:
    from sitebee.indexing.store.lookup import url_of
    from sitebee.indexing.store.refreshes import requests_for

    with suppress(InputError), store.read() as db:
        return bool(requests_for(db, url_of(db, name)))
    return False


def _id_to_recrawl(store: "Store", name: str) -> int:
    from sitebee.indexing.store.site_rows import ACTIVE
    from sitebee.indexing.store.sites import find_site

    try:
        site = find_site(store, name)
    except InputError:
        if _is_page(store, name):
            raise InputError(f"{name} is a page, and not a site. `sitebee refresh {name}` reads it now.") from None
        raise
    if site.is_collection:
        raise InputError(f"{site.name} is a collection of records, and has nothing to crawl. Add its records again.")
    if site.state != ACTIVE:
        raise InputError(f"{site.name} is {site.state}. `sitebee sites approve {site.id}` lets it be crawled.")
    return site.id
