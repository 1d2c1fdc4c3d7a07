"""Our query tree in OpenSearch's query language. Its scores only choose candidates."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from indexing.engines.opensearch.client import Json
from indexing.engines.tree import AnyFilter, Demand, Filter, Pattern

_COMPLETE_BOOST = 1000
_NAME_BOOSTS = {"page_names": 0.4, "names": 0.25}


class Selection(NamedTuple):
    demands: Sequence[Demand]
    least_coverage: float
    excluded: Sequence[Pattern]
    filters: Sequence[AnyFilter]
    names: dict[int, float]
    only_complete: bool = False


def any_of(clauses: Iterable[Json]) -> Json:
    return {"bool": {"should": list(clauses) or [{"match_none": {}}], "minimum_should_match": 1}}


def all_of(clauses: Iterable[Json]) -> Json:
    return {"bool": {"filter": list(clauses)}}


def has_any(patterns: Sequence[Pattern]) -> Json:
    """Plain words, of which a prefix brings a hundred, go in one clause."""
    words: dict[str, list[str]] = {}
    for pattern in patterns:
        if not pattern.exact:
            words.setdefault("title_terms" if pattern.in_title else "terms", []).extend(pattern.terms[0][1])
    phrases = [_phrase(pattern) for pattern in patterns if pattern.exact]
    return any_of([*({"terms": {field: stems}} for field, stems in words.items()), *phrases])


def coverage(demands: Sequence[Demand]) -> Json:
    """Scores each page by the weight of the demands that it meets."""
    return any_of(_constant(has_any(demand.patterns), demand.weight) for demand in demands if demand.is_needed)


def matching(selection: Selection) -> Json:
    demands = selection.demands
    must = [has_any(demand.patterns) for demand in demands if demand.is_required]
    if demands:
        partial = {"function_score": {"query": coverage(demands), "min_score": selection.least_coverage}}
        must.append(_complete(demands) if selection.only_complete else any_of([_complete(demands), partial]))
    must_not = [has_any([pattern]) for pattern in selection.excluded]
    for filters, negated in selection.filters:
        (must_not if negated else must).append(any_of(map(_filter, filters)))
    return {"bool": {"filter": must, "must_not": must_not}}


def scored(selection: Selection, within: Json) -> Json:
    demands = [demand for demand in selection.demands if demand.weight]
    gains = [_constant({"match_all": {}}, 0.01)]
    for demand in demands:
        stems = dict.fromkeys(stem for pattern in demand.patterns[:3] for _, term in pattern.terms[:4] for stem in term)
        for field in ("terms", "prominent"):
            gains += ({"term": {field: {"value": stem, "boost": demand.weight}}} for stem in list(stems)[:4])
    for field, boost in _NAME_BOOSTS.items():
        gains += (_constant({"term": {field: key}}, boost * worth) for key, worth in selection.names.items())
    relevance = {
        "function_score": {
            "query": {"bool": {"should": gains[:400]}},
            # Of a set of copies, the original should come out on top.
            "functions": [{"filter": {"term": {"is_variant": True}}, "weight": 0.001}],
        }
    }
    complete = _constant(_complete(selection.demands), _COMPLETE_BOOST)
    return {"bool": {"filter": within, "should": [relevance, complete]}}


def _complete(demands: Sequence[Demand]) -> Json:
    return all_of(has_any(demand.patterns) for demand in demands if demand.is_essential)


def _constant(clause: Json, score: float) -> Json:
    return {"constant_score": {"filter": clause, "boost": score}}


def _phrase(pattern: Pattern) -> Json:
    field = "title" if pattern.in_title else "text"
    if len(pattern.terms) == 1:
        return {"terms": {field: pattern.terms[0][1]}}
    clauses: list[Json] = []
    reached = 0
    for offset, term in pattern.terms:
        if offset > reached:
            clauses.append({"span_gap": {field: offset - reached}})
        clauses.append({"span_or": {"clauses": [{"span_term": {field: stem}} for stem in term]}})
        reached = offset + 1
    return {"span_near": {"clauses": clauses, "slop": 0, "in_order": True}}


def _filter(wanted: Filter) -> Json:
    match wanted.field:
        case "site":
            return all_of([{"term": {"sites": wanted.value}}, *[{"prefix": {"path": wanted.path}}] * bool(wanted.path)])
        case "path":
            return {"prefix": {"path": wanted.value}}
        case "after":
            return {"range": {"day": {"gte": max(int(wanted.value), 1)}}}
        case "before":
            return {"range": {"day": {"gt": 0, "lt": int(wanted.value)}}}
    return {"term": {"language" if wanted.field == "lang" else wanted.field: wanted.value}}
