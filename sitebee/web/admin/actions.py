"""What an owner can decide on /admin. Each decision ends in a notice of what has happened, or why nothing has."""

import time
from collections.abc import Callable, Mapping
from typing import Literal

import msgspec

from sitebee.crawler.watch import is_watched
from sitebee.indexing.indexer import update_index
from sitebee.indexing.page.masks import mask_of
from sitebee.indexing.store import sites as registry
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import rows_for_url, sites_holding, url_of
from sitebee.indexing.store.removals import is_removed, remove_pages, undo_removals
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_rows import ACTIVE, REJECTED, select_sites
from sitebee.indexing.store.steering_rules import add_rule, all_rules, delete_rule
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.words import WORD
from sitebee.indexing.urls.scope import parse_seed
from sitebee.reports.status import SiteStatus, site_statuses
from sitebee.reports.why import why
from sitebee.search.query.synonyms import LONGEST_SYNONYM
from sitebee.search.rule_sources import FRESH_SECONDS
from sitebee.search.steering import MAX_PINS
from sitebee.settings import InputError, SitebeeError
from sitebee.web.analytics.popularity import counted_form

Form = Mapping[str, str]


class Notice(msgspec.Struct, frozen=True):
    kind: Literal["done", "question", "problem"]
    message: str  # its name in the locale files, which may use the fields below
    subject: str = ""
    detail: str = ""
    count: int = 0
    sequel: str = ""  # the name of a second message
    status: int = 200


class _NotDone(Exception):
    def __init__(self, status: int, message: str, subject: str = "", detail: str = "", count: int = 0) -> None:
        self.notice = Notice("problem", message, subject, detail, count, "nothing_changed", status)


def decide(store: Store, form: Form) -> Notice:
    try:
        if (decision := _DECISIONS.get(form.get("action", ""))) is None:
            raise _NotDone(400, "bad_form")
        return decision(store, form)
    except _NotDone as refusal:
        return refusal.notice
    except InputError:
        return _NotDone(400, "bad_address", one_line(form.get("url", ""))).notice
    except SitebeeError as error:
        return _NotDone(503, "store_failed", detail=str(error)).notice


def _add_site(store: Store, form: Form) -> Notice:
    seed, is_private = parse_seed(form.get("url", "")), "private" in form
    with store.read() as db:
        known = select_sites(db, sites.c.key == seed.key)
    for site in known:
        if site.state == ACTIVE and not site.submitted:
            raise _NotDone(409, "site_known", site.name)
    registry.add_sites(store, [seed], {"public": False} if is_private else {})
    notice = _to_be_crawled(store, "site_added", seed.url)
    return _published(store, notice) if is_private else notice


def _approve(store: Store, form: Form) -> Notice:
    site = _site(store, form, proposed=True).site
    if site.state == ACTIVE:
        raise _NotDone(409, "already_approved", site.name)
    registry.set_state(store, site, ACTIVE)
    return _to_be_crawled(store, "approved", site.name)


def _reject(store: Store, form: Form) -> Notice:
    site = _site(store, form, proposed=True).site
    if site.state == REJECTED:
        raise _NotDone(409, "already_rejected", site.name)
    if (site.pages or site.run_started_at) and "confirmed" not in form:
        return Notice("question", "ask_reject", site.name, count=site.pages)
    registry.set_state(store, site, REJECTED)
    notice = Notice("done", "rejected_with_pages" if site.pages else "rejected", site.name, count=site.pages)
    return _published(store, notice) if site.state == ACTIVE else notice


def _recrawl(store: Store, form: Form) -> Notice:
    site = _idle_site(store, form).site
    registry.ask_for_full_visit(store, [site.id])
    return _to_be_crawled(store, "recrawl_asked", site.name)


def _accept_hold(store: Store, form: Form) -> Notice:
    status = _idle_site(store, form)
    if not status.site.held_since:
        raise _NotDone(409, "not_held", status.site.name)
    if "confirmed" not in form:
        return Notice("question", "ask_accept", status.site.name, status.last_run.message if status.last_run else "")
    registry.ask_to_accept_hold(store, status.site)
    return _to_be_crawled(store, "accept_asked", status.site.name)


def _take_down(store: Store, form: Form) -> Notice:
    with store.read() as db:
        url = url_of(db, form.get("url", ""))
        if not sites_holding(db, url):
            raise _NotDone(404, "on_no_site", url)
        if is_removed(db, url):
            raise _NotDone(409, "already_taken_down", url)
    if "confirmed" not in form:
        return Notice("question", "ask_take_down", url)
    count = sum(removal.was_indexed for removal in remove_pages(store, [url]))
    return _published(store, Notice("done", "taken_down" if count else "kept_out", url, count=count))


def _let_in(store: Store, form: Form) -> Notice:
    with store.read() as db:
        url = url_of(db, form.get("url", ""))
    if not undo_removals(store, [url]):
        raise _NotDone(409, "not_taken_down", url)
    return _to_be_crawled(store, "let_in_again", url)


def _pin(store: Store, form: Form) -> Notice:
    query, given = counted_form(form.get("query", "")), one_line(form.get("url", ""))
    if not WORD.search(query):
        raise _NotDone(400, "bad_form")
    page = why(store, given)
    if not page.indexed:
        raise _NotDone(404, "pin_not_indexed", page.url)
    if page.url.startswith("file:"):
        raise _NotDone(400, "pin_needs_base_url", page.url)
    with store.read() as db:
        [(site, _), *_] = rows_for_url(db, page.url)
        if sum(rule.kind == "pin" and rule.query == query for rule in all_rules(db)) >= MAX_PINS:
            raise _NotDone(409, "too_many_pins", query, count=MAX_PINS)
    # Visitors' searches know a page by its masked URL.
    url = mask_of(site.id, site.url).url(page.url)
    if "#" not in url and (anchor := given.partition("#")[2]):
        url += f"#{anchor}"
    if not add_rule(store, "pin", query, url):
        raise _NotDone(409, "rule_known")
    return _in_force(store, Notice("done", "pin_added", query, url, sequel="pin_hidden" if page.hidden else ""))


def _add_synonym(store: Store, form: Form) -> Notice:
    pair = [counted_form(form.get(name, "")) for name in ("query", "synonym")]
    if pair[0] == pair[1] or not all(WORD.search(text) and len(text.split()) <= LONGEST_SYNONYM for text in pair):
        raise _NotDone(400, "bad_synonym", count=LONGEST_SYNONYM)
    if not add_rule(store, "synonym", *pair):
        raise _NotDone(409, "rule_known")
    return _in_force(store, Notice("done", "synonym_added", pair[0], pair[1]))


def _delete_rule(store: Store, form: Form) -> Notice:
    if not (rule := delete_rule(store, _number(form, "rule"))):
        raise _NotDone(404, "rule_gone")
    return _in_force(store, Notice("done", f"{rule.kind}_deleted", rule.query, rule.target))


_DECISIONS: dict[str, Callable[[Store, Form], Notice]] = {
    "add_site": _add_site,
    "approve": _approve,
    "reject": _reject,
    "recrawl": _recrawl,
    "accept_hold": _accept_hold,
    "take_down": _take_down,
    "let_in": _let_in,
    "pin": _pin,
    "add_synonym": _add_synonym,
    "delete_rule": _delete_rule,
}


def _number(form: Form, name: str) -> int:
    if not ((text := form.get(name, "")).isdecimal() and len(text) < 18):
        raise _NotDone(400, "bad_form")
    return int(text)


def _site(store: Store, form: Form, *, proposed: bool = False) -> SiteStatus:
    found = list(site_statuses(store, sites.c.id == _number(form, "site")))
    if not found:
        raise _NotDone(404, "site_gone")
    if proposed and not found[0].site.submitted:
        raise _NotDone(409, "not_proposed", found[0].site.name)
    return found[0]


def _idle_site(store: Store, form: Form) -> SiteStatus:
    """The end of a run sets when its site is next due, and so would undo a request made meanwhile."""
    status = _site(store, form)
    if not status.site.is_recrawled:
        raise _NotDone(409, "not_crawlable", status.site.name)
    if status.is_being_crawled:
        raise _NotDone(409, "being_crawled", status.site.name)
    return status


def _to_be_crawled(store: Store, message: str, subject: str) -> Notice:
    return Notice("done", message, subject, sequel="crawl_soon" if is_watched(store) else "crawl_waits")


def _published(store: Store, notice: Notice) -> Notice:
    """The store has changed by now, so a failure here is not one of the decision."""
    try:
        update_index(store)
    except (SitebeeError, OSError) as error:
        return Notice("problem", "index_behind", notice.subject, str(error), status=503)
    return notice


def _in_force(store: Store, notice: Notice) -> Notice:
    if not store.is_sqlite:
        time.sleep(FRESH_SECONDS)  # by then every node has to read the rules again
    return notice
