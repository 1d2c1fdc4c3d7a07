"""Taking down a page, a folder or a pattern, and letting it in again."""

from sitebee.indexing.page.fate import KEPT
from sitebee.indexing.store.lookup import rows_for_url, sites_holding, url_or_path
from sitebee.indexing.store.removals import (
    is_pattern,
    pages_matching,
    removal_of,
    remove_matching,
    remove_pages,
    undo_removals,
)
from sitebee.indexing.urls.identity import alias_key, page_key
from sitebee.reports.effects import of_taking_down
from sitebee.web.admin.notices import Asked, NotDone, Notice, Question, published, to_be_crawled


def take_down(asked: Asked) -> Notice | Question:
    """A URL with pages under it stands for them all."""
    url = _url(asked)
    with asked.store.read() as db:
        is_page = any(row and row.fate in KEPT for _, row in rows_for_url(db, url))
        pattern = url if is_pattern(db, url) else f"{url.removesuffix('/')}/*"
        under = pages_matching(db, pattern) if pattern != url and "?" not in url and "#" not in url else []
        is_folder = any(alias_key(page.url) != alias_key(url) for page in under) or (url[-1] == "/" and not is_page)
        if pattern != url and not is_folder:
            return take_down_page(asked)
        if removal_of(db, pattern):
            raise NotDone(409, "already_taken_down", pattern)
    if not asked.is_confirmed:
        effect = of_taking_down(asked.store, pattern)
        return Question("ask_take_down_all", pattern, effect, lesser="take_down_page" if is_page else "")
    count = remove_matching(asked.store, pattern)
    if is_page and not url.endswith("/"):  # /blog is no part of /blog/*
        return published(asked.backend, Notice("done", "taken_down", pattern, count=count, sequel="page_stays"))
    return published(asked.backend, Notice("done", "taken_down" if count else "all_kept_out", pattern, count=count))


def take_down_page(asked: Asked) -> Notice | Question:
    url = _url(asked)
    with asked.store.read() as db:
        if removal_of(db, url):
            raise NotDone(409, "already_taken_down", url)
    if not asked.is_confirmed:
        return Question("ask_take_down", url, of_taking_down(asked.store, url))
    count = sum(removal.was_indexed for removal in remove_pages(asked.store, [url]))
    return published(asked.backend, Notice("done", "taken_down" if count else "kept_out", url, count=count))


def let_in(asked: Asked) -> Notice:
    with asked.store.read() as db:
        url = url_or_path(db, asked.text("url").strip())
    was_out = undo_removals(asked.store, [url])
    with asked.store.read() as db:
        wider = removal_of(db, url)
    if wider:
        return Notice("problem", "still_taken_down", url, wider, status=409)
    if not was_out:
        raise NotDone(409, "not_taken_down", url)
    return to_be_crawled(asked.store, "let_in_again", url)


def _url(asked: Asked) -> str:
    with asked.store.read() as db:
        url = url_or_path(db, asked.text("url").strip())
        if not sites_holding(db, url):
            raise NotDone(404, "on_no_site", url)
        # An address that is typed with no scheme gets https, which may not be the page's own.
        stored = (row.url for _, row in rows_for_url(db, url) if row and page_key(row.url) == page_key(url))
        return next(stored, url)
