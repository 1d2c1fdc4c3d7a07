"""What a search asks of OpenSearch: frequencies, counts, spellings and candidates."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from indexing.engines.opensearch import queries
from indexing.engines.opensearch.client import Client, Json
from indexing.engines.opensearch.documents import decode_segment
from indexing.engines.opensearch.queries import Selection
from indexing.engines.opensearch.state import read_state
from indexing.engines.snapshot import Snapshot
from indexing.engines.tree import Demand, Pattern, Term, Totals
from settings.options import Options

DEEPEST_HIT = 10_000  # OpenSearch's own limit on paging
_SAMPLED_PAGES = 500  # on each shard, for completions
_COPIES = {"filter": {"term": {"has_copies": True}}, "aggs": {"sets": {"cardinality": {"field": "group"}}}}


class Counts(NamedTuple):
    total: int
    facets: dict[str, dict[str, int]]
    site_count: int  # counted no further than 2


class Candidates(NamedTuple):
    snapshot: Snapshot  # in the engine's order
    groups: list[int]  # one page stands for each set of copies


class OpenSearchReader:
    def __init__(self, options: Options, *, public_only: bool) -> None:
        self._client, self._public_only = Client(options), public_only

    def view(self) -> "OpenSearchView":
        state = read_state(self._client)
        return OpenSearchView(self._client, state.public if self._public_only else state.everything, self._public_only)

    def close(self) -> None:
        self._client.close()


class OpenSearchView:
    def __init__(self, client: Client, totals: Totals, public_only: bool) -> None:
        self._client, self._totals = client, totals
        self._visible = {"terms": {"private": [False] if public_only else [False, True]}}
        self._word_fields = ["words"] if public_only else ["words", "private_words"]

    def totals(self) -> Totals:
        return self._totals

    def has(self, term: Term) -> bool:
        return bool(self._search({"terms": {"terms": term}}, track_total_hits=1)["hits"]["total"]["value"])

    def starting_with(self, prefix: str, limit: int) -> list[tuple[str, int]]:
        pattern = re.sub(r"\W", r"\\\g<0>", prefix) + ".*"
        rules = {"include": pattern, "size": limit, "execution_hint": "map"}
        counts = {field: {"terms": {"field": field, **rules}} for field in self._word_fields}
        query = queries.any_of({"prefix": {field: prefix}} for field in self._word_fields)
        found = self._search(query, aggs={"some": {"sampler": {"shard_size": _SAMPLED_PAGES}, "aggs": counts}})
        return [(b["key"], b["doc_count"]) for field in counts for b in found["aggregations"]["some"][field]["buckets"]]

    def near(self, word: str, edits: int) -> list[tuple[str, int, int]]:
        rules = {"max_edits": edits, "prefix_length": 0, "size": 20, "suggest_mode": "always", "accuracy": 0.1}
        wishes = {field: {"text": word, "term": {"field": field, **rules}} for field in self._word_fields}
        found = self._search({"match_none": {}}, suggest=wishes)["suggest"].values()
        options = (option for entries in found for entry in entries for option in entry["options"])
        return [(option["text"], OSA.distance(word, option["text"]), option["freq"]) for option in options]

    def frequencies(self, units: Sequence[Sequence[Pattern]]) -> list[int]:
        if not units:
            return []
        clauses = [queries.has_any(patterns) for patterns in units]
        found = self._search(queries.any_of(clauses), aggs={"each": {"filters": {"filters": clauses}}})
        return [bucket["doc_count"] for bucket in found["aggregations"]["each"]["buckets"]]

    def best_coverage(self, demands: Sequence[Demand]) -> float:
        return float(self._search(queries.coverage(demands), size=1, _source=False)["hits"]["max_score"] or 0)

    def count(self, selection: Selection, facets: Sequence[str], values: int) -> Counts:
        aggs: Json = {name: _by(name, values + 1) for name in facets}
        aggs |= {"copies": _COPIES, "sites": {"terms": {"field": "site", "size": 2}}}
        found = self._search(queries.matching(selection), aggs=aggs, track_total_hits=True)
        groups = found["aggregations"]
        counts = {name: dict(list(_counts(groups[name]).items())[:values]) for name in facets}
        return Counts(found["hits"]["total"]["value"] - _surplus(groups), counts, len(groups["sites"]["buckets"]))

    def hits_by_site(self, selection: Selection, sites: list[str]) -> dict[str, int]:
        query = queries.all_of([queries.matching(selection), {"terms": {"site": sites}}])
        return _counts(self._search(query, aggs={"site": _by("site", len(sites))})["aggregations"]["site"])

    def best(self, selection: Selection, count: int, *, sites: int) -> Candidates:
        """The leading pages, and the best page of each of the leading sites."""
        hits = self._ranked(selection, [], "group", size=count)
        if sites:
            hits += self._ranked(selection, [], "site", size=sites)
        return _candidates(hits)

    def in_order(self, selection: Selection, start: int, end: int, *, after: list[int], by_date: bool) -> Candidates:
        """A stretch of the matches other than the groups in `after`."""
        if start >= DEEPEST_HIT:
            return _candidates([])
        paging = {"from": start, "size": min(end, DEEPEST_HIT) - start}
        return _candidates(self._ranked(selection, after, "group", ["day"] * by_date, **paging))

    def urls_with(self, pattern: Pattern) -> list[str]:
        urls: list[str] = []
        last = [0]
        while hits := self._search(
            queries.has_any([pattern]), size=DEEPEST_HIT, _source=["url"], sort=["page"], search_after=last
        )["hits"]["hits"]:
            urls += (hit["_source"]["url"] for hit in hits)
            last = hits[-1]["sort"]
        return urls

    def _ranked(
        self, selection: Selection, skipped: list[int], one_per: str, first: Sequence[str] = (), **paging: int
    ) -> list[Json]:
        within = {"bool": {"filter": queries.matching(selection), "must_not": {"terms": {"group": skipped}}}}
        order = [*({field: "desc"} for field in first), "_score", "page"]
        options = {"collapse": {"field": one_per}, "docvalue_fields": ["group"], "_source": ["segment"], "sort": order}
        hits: list[Json] = self._search(queries.scored(selection, within), **options, **paging)["hits"]["hits"]
        return hits

    def _search(self, query: Json, **options: object) -> Json:
        body = {"size": 0, "track_total_hits": False, "query": {"bool": {"must": query, "filter": self._visible}}}
        return self._client.search(body | options)


def _candidates(hits: list[Json]) -> Candidates:
    segments: dict[int, str] = {}
    for hit in hits:
        segments.setdefault(hit["fields"]["group"][0], hit["_source"]["segment"])
    snapshot = Snapshot([decode_segment(encoded) for encoded in segments.values()], [np.zeros(0, int)] * len(segments))
    return Candidates(snapshot, list(segments))


def _by(field: str, size: int) -> Json:
    return {"terms": {"field": field, "size": size}, "aggs": {"copies": _COPIES}}


def _counts(aggregation: Json) -> dict[str, int]:
    return {bucket["key"]: bucket["doc_count"] - _surplus(bucket) for bucket in aggregation["buckets"] if bucket["key"]}


def _surplus(groups: Json) -> int:
    """Pages that share their hit with another."""
    return max(int(groups["copies"]["doc_count"] - groups["copies"]["sets"]["value"]), 0)
