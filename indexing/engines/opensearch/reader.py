"""What a search asks of OpenSearch: frequencies, counts, spellings and candidates."""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA

from sitebee.indexing.engines.opensearch import queries
from sitebee.indexing.engines.opensearch.client import Client, Json
from sitebee.indexing.engines.opensearch.documents import PackedPage, decode_page
from sitebee.indexing.engines.opensearch.joining import joined_segments
from sitebee.indexing.engines.opensearch.queries import Selection
from sitebee.indexing.engines.opensearch.state import State, read_state
from sitebee.indexing.engines.query_parts import (
    Filter,
    PageVersion,
    Pattern,
    SiteCount,
    Term,
    Totals,
    WeightedClause,
    asks_for_version,
)
from sitebee.indexing.fields import SEPARATOR, SINGLE, VERSION, key_of
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.versions import NUMBER_MASK, rank_of
from sitebee.settings.options import Options

DEEPEST_HIT = 10_000  # OpenSearch's own limit on paging
_SAMPLED_PAGES, _SAMPLED_FOR_QUERY = 500, 1500  # on each shard: for one prefix, and for all of a query's
_COPIES = {"filter": {"term": {"has_copies": True}}, "aggs": {"sets": {"cardinality": {"field": "group"}}}}


class MatchCounts(NamedTuple):
    total: int
    facets: dict[str, dict[str, int]]
    site_count: int  # counted no further than 2


class Candidates(NamedTuple):
    pages: list[PackedPage]  # in the engine's order
    copy_sets: list[int]  # one page stands for each. Their field in the index is "group".


class OpenSearchReader:
    def __init__(self, options: Options, *, public_only: bool) -> None:
        self._client, self._public_only = Client(options), public_only
        self._latest: tuple[State, float, OpenSearchView] | None = None  # with the time until which the view holds

    def view(self) -> "OpenSearchView":
        state, latest, now = read_state(self._client), self._latest, int(time.time())
        if latest is None or latest[0] != state or latest[1] <= now:
            totals = state.public if self._public_only else state.everything
            expired, valid_until = self._expiries(now)
            totals = totals._replace(page_count=max(totals.page_count - expired, 0))
            self._latest = latest = state, valid_until, OpenSearchView(self._client, totals, self._public_only, now)
        return latest[2]

    def close(self) -> None:
        self._client.close()

    def _expiries(self, now: int) -> tuple[int, float]:
        """How many pages have expired, and when the next one does."""
        coming = {"filter": {"range": {"expiry": {"gt": now}}}, "aggs": {"first": {"min": {"field": "expiry"}}}}
        query = queries.all_of([_on_side(self._public_only), {"exists": {"field": "expiry"}}])
        aggs = {"past": {"filter": _expired(now)}, "coming": coming}
        found = self._client.search({"size": 0, "query": query, "aggs": aggs})["aggregations"]
        return found["past"]["doc_count"], found["coming"]["first"]["value"] or math.inf


class OpenSearchView:
    def __init__(self, client: Client, totals: Totals, public_only: bool, now: int) -> None:
        self._client, self._totals, self._public_only = client, totals, public_only
        self._visible = {"bool": {"filter": _on_side(public_only), "must_not": _expired(now)}}
        self._word_fields = ["words"] if public_only else ["words", "private_words"]

    def totals(self) -> Totals:
        return self._totals

    def has(self, term: Term) -> bool:
        return bool(self._search({"terms": {"terms": term}}, track_total_hits=1)["hits"]["total"]["value"])

    def starting_with(self, prefix: str, limit: int, prefix_count: int) -> list[tuple[str, int]]:
        pattern = _escaped(prefix) + ".*"
        rules = {"include": pattern, "size": limit, "execution_hint": "map"}
        counts = {field: {"terms": {"field": field, **rules}} for field in self._word_fields}
        sample = {"shard_size": min(_SAMPLED_PAGES, _SAMPLED_FOR_QUERY // prefix_count)}
        query = queries.any_of({"prefix": {field: prefix}} for field in self._word_fields)
        found = self._search(query, aggs={"some": {"sampler": sample, "aggs": counts}})
        return [(b["key"], b["doc_count"]) for field in counts for b in found["aggregations"]["some"][field]["buckets"]]

    def near(self, word: str, edits: int) -> list[tuple[str, int, int]]:
        rules = {"max_edits": edits, "prefix_length": 0, "size": 20, "suggest_mode": "always", "accuracy": 0.1}
        suggesters = {field: {"text": word, "term": {"field": field, **rules}} for field in self._word_fields}
        found = self._search({"match_none": {}}, suggest=suggesters)["suggest"].values()
        options = (option for entries in found for entry in entries for option in entry["options"])
        return [(option["text"], OSA.distance(word, option["text"]), option["freq"]) for option in options]

    def frequencies(self, clauses: Sequence[Sequence[Pattern]]) -> list[int]:
        if not clauses:
            return []
        each = [queries.has_any(patterns) for patterns in clauses]
        found = self._search(_without_copies(queries.any_of(each)), aggs={"each": {"filters": {"filters": each}}})
        return [bucket["doc_count"] for bucket in found["aggregations"]["each"]["buckets"]]

    def best_coverage(self, clauses: Sequence[WeightedClause]) -> float:
        return float(self._search(queries.coverage(clauses), size=1, _source=False)["hits"]["max_score"] or 0)

    def count(self, selection: Selection, facets: Sequence[str], values: int) -> MatchCounts:
        aggs: Json = {f"facet{number}": _commonest(name, values + 1) for number, name in enumerate(facets)}
        aggs |= {"copies": _COPIES, "sites": {"terms": {"field": "site", "size": 2}}}
        found = self._search(self._matching(selection), aggs=aggs, track_total_hits=True)
        groups = found["aggregations"]
        offered = {}
        for number, name in enumerate(facets):
            spellings = [bucket["key"].rpartition(SEPARATOR)[2] for bucket in groups[f"facet{number}"]["buckets"]]
            by_key = {key_of(name, value): value for value in reversed(list(filter(None, spellings))[:values])}
            offered[name] = {value: Filter(name, key) for key, value in by_key.items()}
        total = found["hits"]["total"]["value"] - _surplus(groups)
        return MatchCounts(total, self._totals_with(selection, offered), len(groups["sites"]["buckets"]))

    def _totals_with(self, selection: Selection, offered: dict[str, dict[str, Filter]]) -> dict[str, dict[str, int]]:
        """What each filter would give, asked just as it would be."""
        each = [queries.passes_any([wanted]) for filters in offered.values() for wanted in filters.values()]
        aggs = {"each": {"filters": {"filters": each}, "aggs": {"copies": _COPIES}}}
        buckets = self._search(self._matching(selection), aggs=aggs)["aggregations"]["each"]["buckets"] if each else []
        totals = (bucket["doc_count"] - _surplus(bucket) for bucket in buckets)
        counted = {name: Counter({value: next(totals) for value in values}) for name, values in offered.items()}
        return {name: dict(counts.most_common()) for name, counts in counted.items() if counts or name in SINGLE}

    def versions(self, groups: Sequence[int]) -> dict[int, list[PageVersion]]:
        field = "public_url" if self._public_only else "url"
        query = queries.all_of([{"terms": {"group": groups}}, {"exists": {"field": "version"}}])
        columns = ["group", "version", "version_rank", "is_variant"]
        found = defaultdict(list)
        for hit in self._search(query, size=DEEPEST_HIT, _source=[field], docvalue_fields=columns)["hits"]["hits"]:
            group, label, rank, is_variant = (hit["fields"][name][0] for name in columns)
            found[group].append(PageVersion(label, hit["_source"][field], rank, is_variant))
        return found

    def sites(self) -> list[SiteCount]:
        versions = {"terms": {"field": "version", "size": 1000}, "aggs": {"rank": {"max": {"field": "version_rank"}}}}
        aggs = {
            "sites": {
                "terms": {"field": "site", "size": DEEPEST_HIT},
                "aggs": {"versions": versions, "copies": _COPIES},
            }
        }
        return [
            SiteCount(
                site["key"],
                site["doc_count"] - _surplus(site),
                {v["key"]: _rank(v) for v in site["versions"]["buckets"]},
            )
            for site in self._search({"match_all": {}}, aggs=aggs)["aggregations"]["sites"]["buckets"]
        ]

    def hits_by_site(self, selection: Selection, sites: list[str]) -> dict[str, int]:
        query = queries.all_of([self._matching(selection), {"terms": {"site": sites}}])
        return _counts(self._search(query, aggs={"site": _by("site", len(sites))})["aggregations"]["site"])

    def best(self, selection: Selection, count: int, *, sites: int) -> Candidates:
        """The leading pages, and the best page of each of the leading sites."""
        hits = self._ranked(selection, [], "group", size=count)
        if sites:
            hits += self._ranked(selection, [], "site", size=sites)
        return self._candidates(hits)

    def in_order(self, selection: Selection, start: int, end: int, *, after: list[int], by_date: bool) -> Candidates:
        """A stretch of the matches other than the sets of copies in `after`."""
        if start >= DEEPEST_HIT:
            return self._candidates([])
        paging = {"from": start, "size": min(end, DEEPEST_HIT) - start}
        return self._candidates(self._ranked(selection, after, "group", ["day"] * by_date, **paging))

    def snapshot(self, candidates: Candidates, terms: Iterable[str]) -> Snapshot:
        """The candidates as an index in which only these terms can be looked up."""
        segments = joined_segments(candidates.pages, terms)
        snapshot = Snapshot(segments, [np.zeros(0, int)] * len(segments))
        return snapshot.for_visitors if self._public_only else snapshot

    def urls_with(self, pattern: Pattern) -> list[str]:
        urls: list[str] = []
        last, field = [0], "public_url" if self._public_only else "url"
        while hits := self._search(
            _without_copies(queries.has_any([pattern])),
            size=DEEPEST_HIT,
            _source=[field],
            sort=["page"],
            search_after=last,
        )["hits"]["hits"]:
            urls += (hit["_source"][field] for hit in hits)
            last = hits[-1]["sort"]
        return urls

    def _ranked(
        self, selection: Selection, skipped: list[int], one_per: str, first: Sequence[str] = (), **paging: int
    ) -> list[Json]:
        within = {"bool": {"filter": self._matching(selection), "must_not": {"terms": {"group": skipped}}}}
        order = [*({field: "desc"} for field in first), "_score", "page"]
        options = {"collapse": {"field": one_per}, "docvalue_fields": ["group"], "_source": ["segment"], "sort": order}
        hits: list[Json] = self._search(queries.scored(selection, within), **options, **paging)["hits"]["hits"]
        return self._best_versions(selection, hits) if hits and VERSION in self._totals.fields else hits

    def _best_versions(self, selection: Selection, hits: list[Json]) -> list[Json]:
        """For each hit, the best version of its page that matches as fully as any."""
        groups = [hit["fields"]["group"][0] for hit in hits]
        within = queries.all_of([self._matching(selection), {"terms": {"group": groups}}])
        rank = "version_number" if asks_for_version(selection.filters) else "version_rank"
        order = ["_score", {rank: "desc"}, "is_variant", "page"]
        options = {"collapse": {"field": "group"}, "docvalue_fields": ["group"], "_source": ["segment"], "sort": order}
        found = self._search(queries.by_completeness(selection, within), size=len(groups), **options)["hits"]["hits"]
        best = {hit["fields"]["group"][0]: hit for hit in found}
        return [best.get(group, hit) for group, hit in zip(groups, hits, strict=True)]

    def _matching(self, selection: Selection) -> Json:
        return queries.matching(selection._replace(for_owner=not self._public_only))

    def _candidates(self, hits: list[Json]) -> Candidates:
        segments: dict[int, str] = {}
        for hit in hits:
            segments.setdefault(hit["fields"]["group"][0], hit["_source"]["segment"])
        return Candidates(list(map(decode_page, segments.values())), list(segments))

    def _search(self, query: Json, **options: object) -> Json:
        body = {"size": 0, "track_total_hits": False, "query": {"bool": {"must": query, "filter": self._visible}}}
        return self._client.search(body | options)


def _on_side(public_only: bool) -> Json:
    return {"terms": {"private": [False] if public_only else [False, True]}}


def _expired(now: int) -> Json:
    return {"range": {"expiry": {"lte": now}}}


def _without_copies(query: Json) -> Json:
    return {"bool": {"filter": query, "must_not": {"term": {"is_copy": True}}}}


def _commonest(name: str, size: int) -> Json:
    if name in SINGLE:
        return {"terms": {"field": name, "size": size}}
    return {"terms": {"field": "field_labels", "size": size, "include": _escaped(name + SEPARATOR) + ".*"}}


def _escaped(text: str) -> str:
    return re.sub(r"\W", r"\\\g<0>", text)


def _by(field: str, size: int) -> Json:
    return {"terms": {"field": field, "size": size}, "aggs": {"copies": _COPIES}}


def _counts(aggregation: Json) -> dict[str, int]:
    return {bucket["key"]: bucket["doc_count"] - _surplus(bucket) for bucket in aggregation["buckets"] if bucket["key"]}


def _rank(bucket: Json) -> int:
    """A maximum comes back as a float, which keeps the standing but not every number."""
    standing: int = int(bucket["rank"]["value"]) & ~NUMBER_MASK
    return standing | rank_of(bucket["key"]) & NUMBER_MASK


def _surplus(groups: Json) -> int:
    """Pages that share their hit with another."""
    return max(int(groups["copies"]["doc_count"] - groups["copies"]["sets"]["value"]), 0)
