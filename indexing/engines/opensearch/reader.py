"""What a search asks of OpenSearch: frequencies, counts, spellings and candidates.

An ordinary search is three requests: the state with the words' frequencies, the counts with the candidates, and the
bodies of the hits.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import OSA

from sitebee.indexing.engines.opensearch import counting, queries
from sitebee.indexing.engines.opensearch.client import Client, Json
from sitebee.indexing.engines.opensearch.counting import COPIES, among_addresses, hits_in, of_addresses
from sitebee.indexing.engines.opensearch.documents import ADDRESSES
from sitebee.indexing.engines.opensearch.joining import CandidateSnapshot
from sitebee.indexing.engines.opensearch.packed import Body, Candidate, Lookups, read_body, read_candidate
from sitebee.indexing.engines.opensearch.queries import Selection
from sitebee.indexing.engines.opensearch.state import IS_STATE, State, read_state, state_in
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
_FIELDS_ONLY = {"stored_fields": "_none_"}  # spares OpenSearch the unpacking of each hit's source
Alternatives = tuple[Pattern, ...]


class Survey(NamedTuple):
    """Of all of a selection's matches."""

    total: int
    site_count: int  # counted no further than 2
    has_every_word: bool  # some match has
    leaders: list[Candidate]


class _Commit(NamedTuple):
    state: State
    totals: Totals
    visible: Json
    valid_until: float  # when the next page expires


class OpenSearchReader:
    def __init__(self, options: Options, *, public_only: bool, masked: bool) -> None:
        self._client, self._public_only, self._masked = Client(options), public_only, masked
        self._commit: _Commit | None = None

    def view(self, expected: Callable[[Totals], list[Term]]) -> "OpenSearchView":
        """For one search. The frequencies of the terms that it is expected to ask about come along with the state."""
        commit, now, known = self._commit, int(time.time()), {}
        if commit and (clauses := [_word(term) for term in expected(commit.totals)]):
            matching, aggs = _frequency_query(clauses)
            query = queries.any_of([IS_STATE, queries.all_of([matching, commit.visible])])
            answer = self._client.search({"query": query, "post_filter": IS_STATE, "aggs": aggs, "sort": "_doc"})
            state, known = state_in(answer, self._client), _frequencies(clauses, answer)
        else:
            state = read_state(self._client)
        if commit is None or commit.state != state or commit.valid_until <= now:
            totals = state.public if self._public_only else state.everything
            expired, valid_until = self._expiries(now)
            totals = totals._replace(page_count=max(totals.page_count - expired, 0))
            visible = queries.all_of([_on_side(self._public_only)], [_expired(now)])
            self._commit = commit = _Commit(state, totals, visible, valid_until)
            known = {}
        return OpenSearchView(self._client, commit, known, public_only=self._public_only, masked=self._masked)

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
    def __init__(
        self, client: Client, commit: _Commit, known: dict[Alternatives, int], *, public_only: bool, masked: bool
    ) -> None:
        self._client, self._totals, self._visible = client, commit.totals, commit.visible
        self._masked, self._frequencies = masked, known
        self._url_field = "public_url" if masked else "url"
        self._word_fields = ["words"] if public_only else ["words", "private_words"]

    def totals(self) -> Totals:
        return self._totals

    def has(self, term: Term) -> bool:
        return self.frequencies([_word(term)])[0] > 0

    def starting_with(self, prefix: str, limit: int, prefix_count: int) -> list[tuple[str, int]]:
        rules = {"include": counting.starting_with(prefix), "size": limit, "execution_hint": "map"}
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

    def frequencies(self, clauses: Sequence[Alternatives]) -> list[int]:
        if unknown := [patterns for patterns in clauses if patterns and patterns not in self._frequencies]:
            query, aggs = _frequency_query(unknown)
            self._frequencies |= _frequencies(unknown, self._search(query, aggs=aggs))
        return [self._frequencies.get(patterns, 0) for patterns in clauses]

    def best_coverage(self, clauses: Sequence[WeightedClause]) -> float:
        return float(self._search(queries.coverage(clauses), size=1, **_FIELDS_ONLY)["hits"]["max_score"] or 0)

    def survey(self, selection: Selection, lookups: Lookups, leaders: int) -> Survey:
        every_word = queries.all_of(
            queries.has_any(clause.patterns) for clause in selection.clauses if clause.makes_match and clause.weight
        )
        aggs = COPIES | {"sites": {"terms": {"field": "site", "size": 2}}, "every_word": {"filter": every_word}}
        if leaders:
            answer, found = self._ranked(selection, lookups, "group", size=leaders, aggs=aggs, track_total_hits=True)
        else:
            answer, found = self._search(self._matching(selection), aggs=aggs, track_total_hits=True), []
        groups = answer["aggregations"]
        total = hits_in(groups | {"doc_count": answer["hits"]["total"]["value"]})
        return Survey(total, len(groups["sites"]["buckets"]), groups["every_word"]["doc_count"] > 0, found)

    def facets(self, selection: Selection, names: Sequence[str], values: int) -> dict[str, dict[str, int]]:
        """The commonest values, each with what a filter for it would give, asked just as that would be."""
        found = self._of_addresses(
            selection, {str(at): counting.commonest_values(name, values + 1) for at, name in enumerate(names)}
        )
        offered = {}
        for at, name in enumerate(names):
            spellings = [bucket["key"].rpartition(SEPARATOR)[2] for bucket in found[str(at)]["buckets"]]
            by_key = {key_of(name, value): value for value in reversed(list(filter(None, spellings))[:values])}
            offered[name] = {value: Filter(name, key) for key, value in by_key.items()}
        each = [queries.passes_any([wanted]) for filters in offered.values() for wanted in filters.values()]
        aggs = {"each": {"filters": {"filters": each}, "aggs": {"pages": {"reverse_nested": {}, "aggs": COPIES}}}}
        buckets = self._of_addresses(selection, aggs)["each"]["buckets"] if each else []
        totals = (hits_in(bucket["pages"]) for bucket in buckets)
        counted = {name: Counter({value: next(totals) for value in own}) for name, own in offered.items()}
        return {name: dict(counts.most_common()) for name, counts in counted.items() if counts or name in SINGLE}

    def versions(self, groups: Sequence[int]) -> dict[int, list[PageVersion]]:
        query = queries.all_of([{"terms": {"group": groups}}, {"term": {"field_names": VERSION}}])
        found: dict[int, list[PageVersion]] = defaultdict(list)
        for hit in self._search(query, size=DEEPEST_HIT, docvalue_fields=["group"])["hits"]["hits"]:
            found[hit["fields"]["group"][0]] += (
                PageVersion(own["version"], own[self._url_field], own["version_rank"], own["is_variant"])
                for own in hit["_source"][ADDRESSES]
                if own.get("version")
            )
        return found

    def sites(self) -> list[SiteCount]:
        rank = {"rank": {"max": {"field": f"{ADDRESSES}.version_rank"}}}
        versions = {"versions": {"terms": {"field": f"{ADDRESSES}.version", "size": 1000}, "aggs": rank}}
        aggs = _by_site(DEEPEST_HIT, among_addresses({"match_all": {}}, versions))
        return [
            SiteCount(
                site["key"], hits_in(site), {v["key"]: _rank(v) for v in of_addresses(site)["versions"]["buckets"]}
            )
            for site in self._search({"match_all": {}}, aggs=aggs)["aggregations"]["sites"]["buckets"]
        ]

    def hits_by_site(self, selection: Selection, sites: list[str]) -> dict[str, int]:
        query = queries.all_of([self._matching(selection), {"terms": {"site": sites}}])
        found = self._search(query, aggs=_by_site(len(sites), {}))["aggregations"]["sites"]["buckets"]
        return {site["key"]: hits_in(site) for site in found}

    def best_of_sites(self, selection: Selection, lookups: Lookups, count: int) -> list[Candidate]:
        """The best page of each of the leading sites."""
        return self._ranked(selection, lookups, "site", size=count)[1]

    def in_order(
        self, selection: Selection, lookups: Lookups, start: int, end: int, *, after: Sequence[int], by_date: bool
    ) -> list[Candidate]:
        """A stretch of the matches other than the sets of copies in `after`."""
        if start >= DEEPEST_HIT:
            return []
        paging: Json = {"from": start, "size": min(end, DEEPEST_HIT) - start}
        return self._ranked(selection, lookups, "group", after, by_date, **paging)[1]

    def pages(self, selection: Selection, lookups: Lookups, count: int) -> list[Candidate]:
        """Some of the matches, in no order, with every version of each."""
        options = {"size": min(count, DEEPEST_HIT)} | _FIELDS_ONLY | lookups.fetching()
        return list(map(read_candidate, self._search(self._matching(selection), **options)["hits"]["hits"]))

    def snapshot(self, candidates: list[Candidate], lookups: Lookups) -> Snapshot:
        snapshot = CandidateSnapshot(candidates, lookups, self._bodies)
        return snapshot.for_visitors if self._masked else snapshot

    def urls_with(self, pattern: Pattern) -> list[str]:
        query = queries.all_of([queries.has_any([pattern])], [{"term": {"is_copy": True}}])
        urls, last = list[str](), [0]
        while hits := self._search(query, size=DEEPEST_HIT, sort=["page"], search_after=last)["hits"]["hits"]:
            urls += (hit["_source"][ADDRESSES][0][self._url_field] for hit in hits)
            last = hits[-1]["sort"]
        return urls

    def _ranked(
        self,
        selection: Selection,
        lookups: Lookups,
        one_per: str,
        skipped: Sequence[int] = (),
        by_date: bool = False,
        **options: object,
    ) -> tuple[Json, list[Candidate]]:
        within = queries.all_of([self._matching(selection)], [{"terms": {"group": skipped}}] if skipped else [])
        has_versions = VERSION in self._totals.fields
        options |= _FIELDS_ONLY | ({"docvalue_fields": ["group"]} if has_versions else lookups.fetching())
        order = [*[{"day": "desc"}] * by_date, "_score", "page"]
        answer = self._search(queries.scored(selection, within), collapse={"field": one_per}, sort=order, **options)
        if (hits := answer["hits"]["hits"]) and has_versions:
            return answer, self._best_versions(selection, lookups, [hit["fields"]["group"][0] for hit in hits])
        return answer, list(map(read_candidate, hits))

    def _best_versions(self, selection: Selection, lookups: Lookups, groups: list[int]) -> list[Candidate]:
        """For each set, the best version of its page that matches as fully as any."""
        within = queries.all_of([self._matching(selection), {"terms": {"group": groups}}])
        rank = "version_number" if asks_for_version(selection.filters) else "version_rank"
        highest = {"order": "desc", "mode": "max", "nested": {"path": ADDRESSES, "filter": self._passing(selection)}}
        options = {
            "collapse": {"field": "group"},
            "sort": ["_score", {f"{ADDRESSES}.{rank}": highest}, "is_variant", "page"],
        }
        options |= _FIELDS_ONLY | lookups.fetching()
        hits = self._search(queries.by_completeness(selection, within), size=len(groups), **options)["hits"]["hits"]
        best = {candidate.group: candidate for candidate in map(read_candidate, hits)}
        return [best[group] for group in groups if group in best]

    def _bodies(self, candidates: list[Candidate]) -> dict[int, Body]:
        """Less those of pages that have just changed or left."""
        heads = {candidate.page_id: candidate.head for candidate in candidates}
        options = {"size": len(heads), "docvalue_fields": ["page", "body"]} | _FIELDS_ONLY
        hits = self._search({"ids": {"values": list(heads)}}, **options)["hits"]["hits"] if heads else []
        found = ((hit["fields"]["page"][0], hit["fields"]["body"][0]) for hit in hits)
        return {page_id: body for page_id, encoded in found if (body := read_body(encoded, heads[page_id]))}

    def _of_addresses(self, selection: Selection, aggs: Json) -> Json:
        aggs = among_addresses(self._passing(selection), aggs)
        return of_addresses(self._search(self._matching(selection), aggs=aggs)["aggregations"])

    def _matching(self, selection: Selection) -> Json:
        return queries.matching(selection._replace(for_owner=not self._masked))

    def _passing(self, selection: Selection) -> Json:
        return queries.passing(selection._replace(for_owner=not self._masked))

    def _search(self, query: Json, **options: object) -> Json:
        body = {"size": 0, "track_total_hits": False, "query": {"bool": {"must": query, "filter": self._visible}}}
        return self._client.search(body | options)


def _on_side(public_only: bool) -> Json:
    return {"term": {"private": False}} if public_only else {"exists": {"field": "private"}}


def _expired(now: int) -> Json:
    return {"range": {"expiry": {"lte": now}}}


def _word(term: Term) -> Alternatives:
    return (Pattern(((0, term),)),)


def _frequency_query(clauses: list[Alternatives]) -> tuple[Json, Json]:
    each = list(map(queries.has_any, clauses))
    return queries.any_of(each), {"each": {"filters": {"filters": each}}}


def _frequencies(clauses: list[Alternatives], answer: Json) -> dict[Alternatives, int]:
    counts = (bucket["doc_count"] for bucket in answer["aggregations"]["each"]["buckets"])
    return dict(zip(clauses, counts, strict=True))


def _by_site(size: int, aggs: Json) -> Json:
    return {"sites": {"terms": {"field": "site", "size": size}, "aggs": COPIES | aggs}}


def _rank(bucket: Json) -> int:
    """A maximum comes back as a float, which keeps the standing but not every number."""
    standing: int = int(bucket["rank"]["value"]) & ~NUMBER_MASK
    return standing | rank_of(bucket["key"]) & NUMBER_MASK
