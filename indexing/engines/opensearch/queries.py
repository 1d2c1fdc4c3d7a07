"""Our clauses and filters in OpenSearch's query language. Its scores only choose candidates."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sitebee.indexing.engines.opensearch.client import Json
from sitebee.indexing.engines.opensearch.documents import QUANTITIES, URLS
from sitebee.indexing.engines.opensearch.paths import path_term
from sitebee.indexing.engines.query_parts import (
    ANY_PAGE,
    GROUP,
    AnyFilter,
    Bounds,
    Filter,
    Order,
    Pattern,
    WeightedClause,
)
from sitebee.indexing.page.fields import SEPARATOR
from sitebee.indexing.segment.segment import OWNERS_PATH

MAX_LEAVES = 1000  # OpenSearch refuses over 1,024 leaf queries, however they are nested. The reader adds a few.
AMOUNT = f"{QUANTITIES}.amount"
_MOST_GAINS = 400
_COMPLETE_BOOST, _STRICT_BOOST = 0.1, 1000
_NAME_BOOSTS = {"page_names": 0.4, "names": 0.25}
# By whether a pattern is exact, and whether it is in the title.
_FIELDS = {(False, False): "terms", (False, True): "title_terms", (True, False): "text", (True, True): "title"}
_FILTER_FIELDS = {"site": "sites", "url": "site", "language": "language", "type": "type", GROUP: "group"}
_LEAF_KINDS = {"term", "terms", "span_term", "prefix", "range", "match_all", "match_none"}


class Selection(NamedTuple):
    clauses: Sequence[WeightedClause]
    least_coverage: float
    excluded: Sequence[Pattern]
    filters: Sequence[AnyFilter]
    names: dict[int, float]
    only_complete: bool = False
    for_owner: bool = False  # whose filters also match the paths that visitors do not see
    is_strict: bool = False  # complete matches come before all others


def any_of(queries: Iterable[Json]) -> Json:
    """A lone query is not wrapped: OpenSearch spends more on reading a small query than on running it."""
    each = list(queries) or [{"match_none": {}}]
    return each[0] if len(each) == 1 else {"bool": {"should": each, "minimum_should_match": 1}}


def all_of(queries: Iterable[Json], none_of: Sequence[Json] = ()) -> Json:
    """For where scores do not count."""
    each = list(queries)
    return each[0] if len(each) == 1 and not none_of else {"bool": {"filter": each, "must_not": none_of}}


def one_of(field: str, values: Sequence[object]) -> Json:
    return {"term": {field: values[0]}} if len(values) == 1 else {"terms": {field: values}}


def has_any(patterns: Sequence[Pattern]) -> Json:
    """Plain words, of which a prefix brings a hundred, go in one leaf."""
    words: dict[str, list[str]] = {}
    for pattern in patterns:
        if len(pattern.terms) == 1:
            words.setdefault(_FIELDS[pattern.exact, pattern.in_title], []).extend(pattern.terms[0][1])
    phrases = [_phrase(pattern) for pattern in patterns if len(pattern.terms) > 1]
    return any_of([*(one_of(field, stems) for field, stems in words.items()), *phrases])


def passes_any(filters: Sequence[Filter], *, for_owner: bool = True) -> Json:
    """A query for URL entries. Plain values, of which a query may list hundreds, go in one leaf for each field."""
    values: dict[str, list[str]] = {}
    others = []
    for wanted in dict.fromkeys(filters):
        if wanted.path or wanted.bounds or wanted.field in ("after", "before", ANY_PAGE):
            others.append(_filter(wanted, ("", OWNERS_PATH) if for_owner else ("",)))
        else:
            field, value = term_of(wanted)
            values.setdefault(field, []).append(value)
    return any_of([*(one_of(field, terms) for field, terms in values.items()), *others])


def leaf_count(query: object) -> int:
    """How many leaves count towards OpenSearch's limit."""
    if isinstance(query, dict):
        return 1 if _LEAF_KINDS.intersection(query) else sum(map(leaf_count, query.values()))
    return sum(map(leaf_count, query)) if isinstance(query, list) else 0


def coverage(clauses: Sequence[WeightedClause]) -> Json:
    """Scores each page by the weight of the clauses that it meets."""
    return any_of(_constant(has_any(clause.patterns), clause.weight) for clause in clauses if clause.makes_match)


def matching(selection: Selection) -> Json:
    clauses = selection.clauses
    must = [has_any(clause.patterns) for clause in clauses if clause.is_required]
    if clauses and (selection.only_complete or sum(clause.makes_match for clause in clauses) == 1):
        must.append(complete_among(clauses))
    elif clauses:
        partial = {"function_score": {"query": coverage(clauses), "min_score": selection.least_coverage}}
        must.append(any_of([complete_among(clauses), partial]))
    if selection.filters:
        must.append(with_url(passing(selection)))
    return all_of(must, [has_any(selection.excluded)] if selection.excluded else [])


def passing(selection: Selection) -> Json:
    """A query for URL entries."""
    each = [(passes_any(filters, for_owner=selection.for_owner), negated) for filters, negated in selection.filters]
    return all_of([query for query, negated in each if not negated], [query for query, negated in each if negated])


def on_side(public_only: bool) -> Json:
    return {"term": {"private": False}} if public_only else {"term": {"is_only_for_visitors": False}}


def with_url(query: Json) -> Json:
    return {"nested": {"path": URLS, "query": query, "score_mode": "none"}}


def amounts_within(name: str, bounds: Bounds) -> Json:
    """A query for a URL entry's quantities."""
    ends = {end: amount for end, amount in (("gte", bounds.low), ("lte", bounds.high)) if math.isfinite(amount)}
    field = {"terms": {f"{QUANTITIES}.field": [name + SEPARATOR + basis for basis in bounds.bases]}}
    return all_of([field, {"range": {AMOUNT: ends}}]) if ends else field


def by_amount(order: Order, urls: Json) -> list[Json]:
    """For a search's `sort`. Only the amounts of the URL entries that pass `urls` count."""
    groups = ({"path": QUANTITIES, "filter": amounts_within(order.field, Bounds(bases))} for bases in order.groups)
    # OpenSearch fails if this filter matches any other kind of document.
    urls = all_of([urls, {"exists": {"field": f"{URLS}.page"}}])
    way = {"order": "desc", "mode": "max"} if order.is_descending else {"order": "asc", "mode": "min"}
    return [
        {AMOUNT: way | {"missing": "_last", "nested": {"path": URLS, "filter": urls, "nested": own}}} for own in groups
    ]


def scored(selection: Selection, within: Json) -> Json:
    clauses = [clause for clause in selection.clauses if clause.weight]
    gains = [_constant({"match_all": {}}, 0.01)]
    for clause in clauses:
        stems = dict.fromkeys(stem for pattern in clause.patterns[:3] for _, term in pattern.terms[:4] for stem in term)
        for field in ("terms", "prominent"):
            gains += ({"term": {field: {"value": stem, "boost": clause.weight}}} for stem in list(stems)[:4])
    for field, boost in _NAME_BOOSTS.items():
        gains += (_constant({"term": {field: key}}, boost * weight) for key, weight in selection.names.items())
    complete = _constant(complete_among(selection.clauses), _STRICT_BOOST if selection.is_strict else _COMPLETE_BOOST)
    copy = {"term": {"is_copy": True}}
    room = min(MAX_LEAVES - leaf_count([within, complete, copy]), _MOST_GAINS)
    relevance = {
        "function_score": {
            "query": {"bool": {"should": gains[:room]}},
            # Of a set of copies, the original should come out on top.
            "functions": [{"filter": copy, "weight": 0.001}],
        }
    }
    return {"bool": {"filter": within, "should": [relevance, complete]}}


def by_completeness(selection: Selection, within: Json) -> Json:
    return {"bool": {"filter": within, "should": _constant(complete_among(selection.clauses), _COMPLETE_BOOST)}}


def complete_among(clauses: Sequence[WeightedClause]) -> Json:
    """Among pages that meet the required clauses."""
    return all_of(has_any(clause.patterns) for clause in clauses if clause.is_essential and not clause.is_required)


def _constant(query: Json, score: float) -> Json:
    return {"constant_score": {"filter": query, "boost": score}}


def _phrase(pattern: Pattern) -> Json:
    field = _FIELDS[True, pattern.in_title]
    queries: list[Json] = []
    reached = 0
    for offset, term in pattern.terms:
        if offset > reached:
            queries.append({"span_gap": {field: offset - reached}})
        queries.append({"span_or": {"clauses": [{"span_term": {field: stem}} for stem in term]}})
        reached = offset + 1
    return {"span_near": {"clauses": queries, "slop": 0, "in_order": True}}


def term_of(wanted: Filter) -> tuple[str, str]:
    if field := _FILTER_FIELDS.get(wanted.field):
        return f"{URLS}.{field}", wanted.value
    return f"{URLS}.field_keys", wanted.field + SEPARATOR + wanted.value


def _filter(wanted: Filter, marks: Sequence[str]) -> Json:
    day, paths, folders = (f"{URLS}.{name}" for name in ("day", "paths", "folders"))
    if wanted.field == ANY_PAGE:
        return {"match_all": {}}
    if wanted.bounds:
        query = amounts_within(wanted.field, wanted.bounds)
        return {"nested": {"path": QUANTITIES, "query": query, "score_mode": "none"}}
    if wanted.field == "after":
        return {"range": {day: {"gte": max(int(wanted.value), 1)}}}
    if wanted.field == "before":
        return {"range": {day: {"gt": 0, "lt": int(wanted.value)}}}
    whole, starts = ([mark + path for path in own for mark in marks] for own in wanted.paths())
    leaves: list[Json] = [{"terms": {paths: [*map(path_term, whole)]}}, {"terms": {folders: [*map(path_term, starts)]}}]
    leaves += ({"prefix": {paths: path_term(start)}} for start in starts if not start.endswith(("/", "?")))
    return all_of([any_of(leaves), *([{"term": dict([term_of(wanted)])}] if wanted.field != "path" else [])])
