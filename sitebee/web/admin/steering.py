"""Pins and synonyms: making them, and saying truly what each does."""

import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from sitebee.indexing.page.masks import mask_of
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.lookup import rows_for_url
from sitebee.indexing.store.steering_rules import add_rule, all_rules, delete_rule
from sitebee.indexing.text.cleaning import one_line
from sitebee.indexing.text.words import WORD
from sitebee.indexing.urls.identity import alias_key
from sitebee.reports.why import Why, why_each
from sitebee.search.query.parser import Expression, Text, parse
from sitebee.search.query.synonyms import LONGEST_SYNONYM, are_one, stands_in
from sitebee.search.results import Results
from sitebee.search.rule_sources import FRESH_SECONDS
from sitebee.search.searcher import Searcher
from sitebee.search.steering import MAX_PINS, pin_key
from sitebee.settings import InputError, SitebeeError
from sitebee.settings.steering_rules import Rule
from sitebee.web.admin.notices import Asked, NotDone, Notice
from sitebee.web.analytics.popularity import counted_form
from sitebee.web.backend import Backend
from sitebee.web.search.parameters import filters_in

_MOST_PINNED = 2 * MAX_PINS  # with those of sitebee.toml
_LIST_MARK = re.compile(r"[;；，、]|,(?!\d{3}\b)")  # 1,000 is one word


class RuleRow(NamedTuple):
    rule: Rule
    flaw: str = ""  # "gone" or "private", for a pin that visitors do not see


def pin(asked: Asked) -> Notice:
    store, query, given = asked.store, counted_form(asked.text("query")), one_line(asked.text("url"))
    if not WORD.search(query):
        raise NotDone(400, "bad_form")
    [page] = why_each(store, [given], with_links=False)
    if not page.indexed:
        raise NotDone(404, "pin_not_indexed", page.url)
    if page.url.startswith("file:"):
        raise NotDone(400, "pin_needs_base_url", page.url)
    with store.read() as db:
        [(site, _), *_] = rows_for_url(db, page.url)
        if sum(rule.kind == "pin" and applies_to(rule, query) for rule in all_rules(db)) >= MAX_PINS:
            raise NotDone(409, "too_many_pins", query, count=MAX_PINS)
    # Visitors' searches know a page by its masked URL.
    url = mask_of(site.id, site.url).url(page.url)
    if "#" not in url and (anchor := given.partition("#")[2]):
        url += f"#{anchor}"
    if not add_rule(store, "pin", query, url):
        raise NotDone(409, "rule_known")
    _wait_for_other_nodes(store)
    if page.hidden:
        return Notice("done", "pin_saved", query, url, sequel="pin_hidden")
    place = _place(asked.backend.searcher, query, url, asked.filters)
    if not place:
        return Notice("done", "pin_saved", query, url, sequel="pin_filtered")
    return Notice("done", "pin_added" if place == 1 else "pin_added_later", query, url, place)


def add_synonym(asked: Asked) -> Notice:
    """The owner may give a list of synonyms."""
    listed = filter(None, map(one_line, _LIST_MARK.split(asked.text("synonym"))))
    typed = [one_line(asked.text("query")), *listed]
    for text in typed:
        if not all(map(_is_plain, parse(text).expressions)) or text.startswith("-"):
            raise NotDone(400, "synonym_not_plain", text)
    query, *synonyms = map(counted_form, typed)
    are_phrases = all(WORD.search(text) and len(text.split()) <= LONGEST_SYNONYM for text in (query, *synonyms))
    if not (synonyms and are_phrases) or any(are_one(query, synonym) for synonym in synonyms):
        raise NotDone(400, "bad_synonym", count=LONGEST_SYNONYM)
    if not (added := [synonym for synonym in synonyms if add_rule(asked.store, "synonym", query, synonym)]):
        raise NotDone(409, "rule_known")
    _wait_for_other_nodes(asked.store)
    found = preview(asked.backend.for_staff.searcher, query, 1)
    sequel = "synonym_idle" if found and not found.total else ""
    return Notice("done", "synonym_added", query, ", ".join(added), sequel=sequel)


def delete(asked: Asked) -> Notice:
    if not (rule := delete_rule(asked.store, asked.number("rule"))):
        raise NotDone(404, "rule_gone")
    _wait_for_other_nodes(asked.store)
    return Notice("done", f"{rule.kind}_deleted", rule.query, rule.target)


def applies_to(rule: Rule, query: str) -> bool:
    if rule.kind == "pin":
        return pin_key(rule.query) == pin_key(query)
    return stands_in(rule.query, query) or stands_in(rule.target, query)


def rule_rows(backend: Backend, rules: Iterable[Rule]) -> list[RuleRow]:
    return [RuleRow(rule, _flaw(backend, rule) if rule.kind == "pin" else "") for rule in rules]


def preview(searcher: Searcher, query: str, limit: int, filters: Iterable[str] = ()) -> Results | None:
    """None if the search fails."""
    try:
        return searcher.search(query, limit, filters=filters_in(tuple(filters)), snippets=False) if query else None
    except SitebeeError:
        return None


def private_hits(backend: Backend, results: Results | None) -> set[str]:
    """The URLs of those that only staff find."""
    if results is None or backend.for_staff is backend:
        return set()
    # The store does not know a hit whose URL is masked.
    public = preview(backend.searcher, results.query, 10 * results.limit)
    shown = {hit.url for hit in public.hits} if public else set()
    pages = {hit.url: _look_up(backend.store(), hit.url) for hit in results.hits if hit.url not in shown}
    return {url for url, page in pages.items() if page.hidden or not page.checked_at}


def _flaw(backend: Backend, rule: Rule) -> str:
    page = _look_up(backend.store(), rule.target)
    if page.indexed:
        return "private" if page.hidden else ""
    return "" if _place(backend.searcher, rule.query, rule.target) else "gone"


def _look_up(store: Store, url: str) -> Why:
    try:
        return why_each(store, [url], with_links=False)[0]
    except InputError:
        return Why(url, False, "")


def _place(searcher: Searcher, query: str, url: str, filters: Iterable[str] = ()) -> int:
    """Where a pinned page stands among the hits, from 1, or 0."""
    results, key = preview(searcher, query, _MOST_PINNED, filters), alias_key(url.partition("#")[0])
    hits = enumerate(results.hits if results else (), 1)
    return next((place for place, hit in hits if hit.pinned and alias_key(hit.url.partition("#")[0]) == key), 0)


def _is_plain(expression: Expression) -> bool:
    """Only plain words are given their synonyms."""
    first = expression.options[0]
    return isinstance(first, Text) and expression == Expression([Text(first.text, first.start)])


def _wait_for_other_nodes(store: Store) -> None:
    if not store.is_sqlite:
        time.sleep(FRESH_SECONDS)  # by then every node has to read the rules again
