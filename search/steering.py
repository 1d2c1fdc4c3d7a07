"""The owner's pins, synonyms, boosts and Chinese words, and a search that obeys them."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import msgspec

from sitebee.indexing.engines.query_parts import AnyFilter, Filter
from sitebee.indexing.page.fields import SKU, key_of
from sitebee.indexing.urls.identity import normalize
from sitebee.search.bands import with_hit
from sitebee.search.query import strays
from sitebee.search.query.dictionary import Dictionary
from sitebee.search.query.filters import url_filter
from sitebee.search.query.plan import Plan
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.boosts import Boosts
from sitebee.search.rank.retrieve.pools import IndexView, Request
from sitebee.search.results import Hit
from sitebee.search.stages import FoundHits, answer
from sitebee.settings import InputError
from sitebee.settings.declared_sites import declared_sites
from sitebee.settings.options import Options
from sitebee.settings.steering_rules import Rules

MAX_PINS = 10  # for one query
_PINNED = "pinned"
_AROUND = " ?!.,。？！"
_FILTER_WORD = re.compile(r'-?[\w.-]+:(?:"[^"]*"|\S+)')


class Pin(NamedTuple):
    """A page that comes first."""

    page: Filter
    anchor: str = ""
    reason: str = _PINNED  # as an explanation names it


class Steering:
    def __init__(self, options: Options, rules: Rules = ()) -> None:
        self.options, self.boosts = options, Boosts(declared_sites(options.sites))
        self.dictionary = Dictionary(options.chinese_words)
        self.rules = rules
        self.synonyms = Synonyms([*options.synonyms, *((r.query, r.target) for r in rules if r.kind == "synonym")])
        self._pins: dict[str, list[str]] = {}
        for query, given in options.pins.items():
            urls = [given] if isinstance(given, str) else list(given)
            if len(urls) > MAX_PINS or not all(map(normalize, urls)):
                raise InputError(f"pins: {query!r} needs a whole URL, or a list of up to {MAX_PINS}.")
            self._pins.setdefault(pin_key(query), []).extend(urls)
        for rule in rules:
            if rule.kind == "pin":
                self._pins.setdefault(pin_key(rule.query), []).append(rule.target)

    def pins_for(self, query: str, plan: Plan) -> list[Pin]:
        """A typo that was corrected, a last word that was taken as a prefix, and filters leave a query the same."""
        if not (self._pins and plan.clauses):
            return []
        texts = [text.removesuffix("*") for text in (query, plan.suggestion) if text]
        texts += [_FILTER_WORD.sub("", text) for text in texts] if plan.filters else []
        urls = next((self._pins[key] for key in map(pin_key, texts) if key in self._pins), [])
        return [Pin(url_filter(str(normalize(url))), url.partition("#")[2]) for url in urls]


def product_named(index: IndexView, query: str, plan: Plan) -> list[Pin]:
    """The product whose SKU is the whole query, apart from its filters."""
    if not (plan.clauses and SKU in index.words.totals().fields):
        return []
    text = _FILTER_WORD.sub("", query) if plan.filters else query
    wanted = Filter(SKU, key_of(SKU, text.strip().removesuffix("*").strip('"')))
    return [Pin(wanted, reason=SKU)] if index.has_value(wanted) else []


def found_as_typed(index: IndexView, plan: Plan) -> list[Pin]:
    """The stray pages that have the query's own words, where the plan also looks for a guess."""
    if not plan.as_typed:
        return []
    first = Request(start=0, end=strays.MOST_PAGES, sort="relevance", facets=False, snippets=False, explain=False)
    hits = answer(index, replace(plan.as_typed, filters=plan.filters), first).hits
    return [Pin(url_filter(hit.url), reason="as typed") for hit in hits if hit.complete]


def answer_with_pins(index: IndexView, plan: Plan, request: Request, pins: list[Pin]) -> FoundHits:
    """Each pinned page is looked up in the index under the query's filters, so it is one that this searcher may see."""
    pinned: list[Hit] = []
    shown, more_facets = list[AnyFilter](), list[dict[str, dict[str, int]]]()
    unmatched: list[Hit] = []
    for pin in pins:
        filters = [*plan.filters, AnyFilter([pin.page]), *shown]
        first = msgspec.structs.replace(request, start=0, end=1, ranges={}, names_page=True)
        found = answer(index, replace(plan, filters=filters), first)
        if not found.hits:
            found = answer(index, Plan(filters=filters, excluded=plan.excluded), first)
            found.hits = [replace(hit, complete=False) for hit in found.hits]
            more_facets += [found.counts.facets or {}] if found.hits else []
            unmatched += found.hits
        for hit, page in zip(found.hits, found.pages, strict=True):
            explanation = None if hit.explanation is None else {pin.reason: 1} | hit.explanation
            anchor, is_owners = pin.anchor or hit.anchor, pin.reason == _PINNED
            pinned.append(replace(hit, pinned=is_owners, missing=(), anchor=anchor, explanation=explanation))
            shown.append(AnyFilter([page], negated=True))
    if not pinned:
        return answer(index, plan, request)
    start, end = (max(bound - len(pinned), 0) for bound in (request.start, request.end))
    others = replace(plan, filters=[*plan.filters, *shown])
    rest = answer(index, others, msgspec.structs.replace(request, start=start, end=end, facets=False))
    facets, ranges = None, {}
    if request.facets:
        natural = answer(index, plan, msgspec.structs.replace(request, start=0, end=0)).counts
        facets, ranges = _added([natural.facets or {}, *more_facets]), natural.ranges
        for hit in unmatched:
            ranges = with_hit(ranges, hit, index.scales(), request.ranges)
    counts = msgspec.structs.replace(rest.counts, total=len(pinned) + rest.counts.total, facets=facets, ranges=ranges)
    return FoundHits(pinned[request.start : request.end] + rest.hits, counts, rest.cut_short, [])


def _added(facets: list[dict[str, dict[str, int]]]) -> dict[str, dict[str, int]]:
    names = dict.fromkeys(name for each in facets for name in each)
    return {name: dict(sum((Counter(each.get(name)) for each in facets), Counter()).most_common()) for name in names}


def pin_key(query: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", query).casefold().split()).strip(_AROUND)
