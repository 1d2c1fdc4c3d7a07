"""What /admin shows of one site."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from sitebee.crawler.watch import is_watched
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.runs import recent_runs
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.scope import folder_of
from sitebee.reports import site_pages
from sitebee.reports.clutter import clutter_in
from sitebee.reports.status import SiteStatus
from sitebee.reports.why import Why, broken_links
from sitebee.web.admin import option_form
from sitebee.web.admin.dashboard import ROWS_ON_A_PAGE, AdminParameters, Paged, Values, site_row
from sitebee.web.admin.site_actions import is_in_config
from sitebee.web.backend import Backend

_REPORTS_KEPT, _REPORT_SECONDS = 16, 300


def site_page(backend: Backend, asked: AdminParameters, status: SiteStatus) -> Values:
    store, site = backend.store(), status.site
    row = site_row(store, status)
    values: Values = {"row": row, "site": site, "is_declared": is_in_config(backend, site), "pace": row.pace}
    values["is_named_for_folder"] = site.private and site.is_recrawled and folder_of(site.url) != site.url
    match asked.part:
        case "runs":
            with store.read() as db:
                runs = recent_runs(db, site.id)
            clutter = [] if status.is_being_crawled or asked.live else _kept(clutter_in, store, site)
            return values | {"runs": Paged.of(runs, asked), "clutter": clutter, "is_watched": is_watched(store)}
        case _ if asked.live:
            return values
        case "options":
            return values | {"fields": option_form.fields_of(site), "seen": option_form.fingerprint(site)}
        case "failed":
            return values | {"urls": Paged(*site_pages.failed_pages(store, site, ROWS_ON_A_PAGE, asked.offset))}
        case "broken":
            return values | {"urls": Paged.of(_kept(_broken_links, store, site), asked)}
    counts = site_pages.left_out_counts(store, site)
    fate = asked.fate or next(iter(counts), 0)
    urls = Paged(*site_pages.left_out_pages(store, site, fate, ROWS_ON_A_PAGE, asked.offset))
    return values | {"counts": counts, "fate": fate, "urls": urls}


def _broken_links(store: Store, site: Site) -> list[Why]:
    return list(broken_links(store, site))


def _kept(report: Callable[[Store, Site], list[Any]], store: Store, site: Site) -> list[Any]:
    """These read the whole site, so each is kept for a few minutes, or until the site changes."""
    state = store.options.data, site.id, site.created_at, site.last_run_id, site.pages, str(site.given_options)
    shelf = _shelf(report, state, time.monotonic() // _REPORT_SECONDS)
    if not shelf:
        shelf.append(report(store, site))
    return shelf[0]


@lru_cache(_REPORTS_KEPT)
def _shelf(*key: object) -> list[list[Any]]:
    return []
