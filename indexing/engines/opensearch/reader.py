"""What a search asks of OpenSearch: frequencies, counts, spellings and candidates.

An ordinary search is three requests: the state with the words' frequencies, the counts with the candidates, and the
bodies of the hits.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from rapidfuzz.distance import OSA

from sitebee.indexing.engines import HiddenPages
from sitebee.indexing.engines.opensearch import counting, queries
from sitebee.indexing.engines.opensearch.amounts import ClusterAmounts
from sitebee.indexing.engines.opensearch.client import Client, Json
from sitebee.indexing.engines.opensearch.counting import COPIES, among_urls, hits_in, of_urls
from sitebee.indexing.engines.opensearch.documents import URLS
from sitebee.indexing.engines.opensearch.joining import CandidateSnapshot
from sitebee.indexing.engines.opensearch.packed import Body, Candidate, Lookups, read_body, read_candidate
from sitebee.indexing.engines.opensearch.queries import Selection
from sitebee.indexing.engines.opensearch.state import IS_STATE, State, read_state, state_in
from sitebee.indexing.engines.query_parts import (
    Bounds,
    Filter,
    Order,
    PageVersion,
    Pattern,
    SiteCount,
    Term,
    Totals,
    WeightedClause,
    asks_for_version,
)
from sitebee.indexing.page.fields import MAX_FACETS, SEPARATOR, SINGLE, VERSION, facet_names, key_of
from sitebee.indexing.runtime.batches import chunks
from sitebee.indexing.segment.snapshot import Snapshot
from sitebee.indexing.urls.versions import NUMBER_MASK, rank_of
from sitebee.settings.options import Options

DEEPEST_HIT = 10_000  # OpenSearch's own limit on paging
_MOST_TERMS = 65_536  # and its limit on one terms query
_COUNTED_AT_ONCE = 5000  # values. An answer may have 65,535 buckets, with those inside them.
_SAMPLED_PAGES, _SAMPLED_FOR_QUERY = 500, 1500  # on each shard: for one prefix, and for all of a query's
_FIELDS_ONLY = {"stored_fields": "_none_"}  # spares OpenSearch the unpacking of each hit's source
Alternatives = tuple[Pattern, ...]


class Survey(NamedTuple):
    """Of all of a selection's matches."""

    total: int
    partial: int  # how many of them lack a word
    site_count: int  # counted no further than 2
    has_every_word: bool  # some match has
    leaders: list[Candidate]


class _Commit(NamedTuple):
    state: State
    totals: Totals
    visible: Json
    valid_until: float  # when the next page expires
    edition: int  # of the hidden pages


class OpenSearchReader:
    def __init__(self, options: Options, *, public_only: bool, masked: bool, hidden: HiddenPages | None = None) -> None:
        self._client, self._public_only, self._masked = Client(options), public_only, masked
        self._hidden = hidden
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
        edition = self._hidden.edition() if self._hidden else 0
        if commit is None or (commit.state, commit.edition) != (state, edition) or commit.valid_until <= now:
            totals = state.public if self._public_only else state.everything
            hidden = sorted(self._hidden.page_ids(state.cursor)) if self._hidden else []
            left_out = [_expired(now), *map(_with_pages, chunks(hidden, _MOST_TERMS))]
            gone, valid_until = self._count(left_out, now)
            totals = totals._replace(page_count=max(totals.page_count - gone, 0))
            visible = queries.all_of([queries.on_side(self._public_only)], left_out)
            self._commit = commit = _Commit(state, totals, visible, valid_until, edition)
            known = {}
        return OpenSearchView(self._client, commit, known, public_only=self._public_only, masked=self._masked)

    def close(self) -> None:
        self._client.close()

    def _count(self, left_out: list[Json], now: int) -> tuple[int, float]:
        """How many pages are left out, and when the next one expires."""
        coming = {"filter": {"range": {"expiry": {"gt": now}}}, "aggs": {"first": {"min": {"field": "expiry"}}}}
        query = queries.all_of(
            [queries.on_side(self._public_only), queries.any_of([{"exists": {"field": "expiry"}}, *left_out])]
        )
        aggs = {"past": {"filter": queries.any_of(left_out)}, "coming": coming}
        found = self._client.search({"size": 0, "query": query, "aggs": aggs})["aggregations"]
        return found["past"]["doc_count"], found["coming"]["first"]["value"] or math.inf


class OpenSearchView:
    def __init__(
        self, client: Client, commit: _Commit, known: dict[Alternatives, int], *, public_only: bool, masked: bool
    ) -> None:
        self._client, self._totals, self._visible = client, commit.totals, commit.visible
        self._masked, self._frequencies = masked, known
        self.scales = commit.state.public_scales if public_only else commit.state.scales
        self._url_field = "public_url" if masked else "url"
        self._word_fields = ["words"] if public_only else ["words", "private_words"]

    def totals(self) -> Totals:
        return self._totals

    def has(self, term: Term) -> bool:
        return self.frequencies([_word(term)])[0] > 0

    def shown(self, terms: Sequence[Term]) -> list[bool]:
        found: list[bool] = []
        for some in chunks(terms, queries.MAX_LEAVES // 4):
            each = [queries.all_of([queries.one_of("terms", t)], [queries.one_of("withheld_terms", t)]) for t in some]
            query = queries.one_of("terms", [stem for term in some for stem in term])
            answer = self._search(query, aggs={"each": {"filters": {"filters": each}}})
            found += (bucket["doc_count"] > 0 for bucket in answer["aggregations"]["each"]["buckets"])
        return found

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
        if sum(clause.makes_match for clause in selection.clauses) > 1 and not selection.only_complete:
            aggs["complete"] = {"filter": queries.complete_among(selection.clauses), "aggs": COPIES}
        if leaders:
            answer, found = self._ranked(selection, lookups, "group", size=leaders, aggs=aggs, track_total_hits=True)
        else:
            answer, found = self._search(self._matching(selection), aggs=aggs, track_total_hits=True), []
        groups = answer["aggregations"]
        total = hits_in(groups | {"doc_count": answer["hits"]["total"]["value"]})
        partial = total - hits_in(groups["complete"]) if "complete" in aggs else 0
        return Survey(
            total, max(partial, 0), len(groups["sites"]["buckets"]), groups["every_word"]["doc_count"] > 0, found
        )

    def has_value(self, wanted: Filter) -> bool:
        query = queries.with_url(queries.passes_any([wanted]))
        return bool(self._search(query, size=1, **_FIELDS_ONLY)["hits"]["hits"])

    def amounts(self, selection: Selection, within: Mapping[str, Bounds]) -> ClusterAmounts:
        return ClusterAmounts(partial(self._of_urls, selection), within)

    def facets(self, selection: Selection, size_of: Callable[[str], int]) -> dict[str, dict[str, int]]:
        """The commonest values, each with what a filter for it would give."""
        names = facet_names(self._commonest_names(selection))
        found = self._of_urls(
            selection, {str(at): counting.commonest_values(name, size_of(name) + 1) for at, name in enumerate(names)}
        )
        offered = {}
        for at, name in enumerate(names):
            spellings = [bucket["key"].rpartition(SEPARATOR)[2] for bucket in found[str(at)]["buckets"]]
            by_key = {key_of(name, value): value for value in reversed(list(filter(None, spellings))[: size_of(name)])}
            offered[name] = {value: Filter(name, key) for key, value in by_key.items()}
        totals = Counter[Filter]()
        for filters in chunks([wanted for own in offered.values() for wanted in own.values()], _COUNTED_AT_ONCE):
            totals.update(self._totals_with(selection, filters))
        counted = {name: Counter({value: totals[own[value]] for value in own}) for name, own in offered.items()}
        return {name: dict(counts.most_common()) for name, counts in counted.items() if counts or name in SINGLE}

    def _commonest_names(self, selection: Selection) -> Sequence[str]:
        if len(self._totals.fields) <= MAX_FACETS:
            return self._totals.fields
        aggs = {"names": {"terms": {"field": "field_names", "size": MAX_FACETS}}}
        found = self._search(self._matching(selection), aggs=aggs)["aggregations"]["names"]
        return [bucket["key"] for bucket in found["buckets"]]

    def _totals_with(self, selection: Selection, filters: Sequence[Filter]) -> Counter[Filter]:
        """The hits that each filter would leave. One pass over the matches counts the values of every field."""
        by_term = {queries.term_of(wanted): wanted for wanted in filters}
        terms: defaultdict[str, list[str]] = defaultdict(list)
        for field, term in by_term:
            terms[field].append(term)
        pages = {"pages": {"reverse_nested": {}, "aggs": COPIES}}
        aggs = {
            field: {"terms": {"field": field, "include": own, "size": len(own)}, "aggs": pages}
            for field, own in terms.items()
        }
        found = self._of_urls(selection, aggs) if aggs else {}
        return Counter(
            {by_term[field, b["key"]]: hits_in(b["pages"]) for field in aggs for b in found[field]["buckets"]}
        )

    def versions(self, groups: Sequence[int]) -> dict[int, list[PageVersion]]:
        query = queries.all_of([{"terms": {"group": groups}}, {"term": {"field_names": VERSION}}])
        found: dict[int, list[PageVersion]] = defaultdict(list)
        for hit in self._every_hit(query, docvalue_fields=["group"]):
            found[hit["fields"]["group"][0]] += (
                PageVersion(own["version"], own[self._url_field], own["version_rank"], own["is_copy"])
                for own in hit["_source"][URLS]
                if own.get("version")
            )
        return found

    def sites(self) -> list[SiteCount]:
        rank = {"rank": {"max": {"field": f"{URLS}.version_rank"}}}
        versions = {"versions": {"terms": {"field": f"{URLS}.version", "size": DEEPEST_HIT}, "aggs": rank}}
        aggs = COPIES | among_urls({"match_all": {}}, versions)
        return [
            SiteCount(name, hits_in(site), {v["key"]: _rank(v) for v in of_urls(site)["versions"]["buckets"]})
            for name, site in counting.by_value(lambda paged: self._search({"match_all": {}}, aggs=paged), "site", aggs)
        ]

    def hits_by_site(self, selection: Selection, sites: list[str]) -> dict[str, int]:
        query = queries.all_of([self._matching(selection), {"terms": {"site": sites}}])
        aggs = {"sites": {"terms": {"field": "site", "size": len(sites)}, "aggs": COPIES}}
        found = self._search(query, aggs=aggs)["aggregations"]["sites"]["buckets"]
        return {site["key"]: hits_in(site) for site in found}

    def best_of_sites(self, selection: Selection, lookups: Lookups, count: int) -> list[Candidate]:
        """The best page of each of the leading sites."""
        return self._ranked(selection, lookups, "site", size=count)[1]

    def in_order(
        self, selection: Selection, lookups: Lookups, start: int, end: int, *, after: Sequence[int], sort: str | Order
    ) -> list[Candidate]:
        """A stretch of the matches other than the sets of copies in `after`."""
        if start >= DEEPEST_HIT:
            return []
        paging: Json = {"from": start, "size": min(end, DEEPEST_HIT) - start}
        return self._ranked(selection, lookups, "group", after, sort, **paging)[1]

    def pages(self, selection: Selection, lookups: Lookups, count: int) -> list[Candidate]:
        """Some of the matches, in no order, with every version of each."""
        options = {"size": min(count, DEEPEST_HIT)} | _FIELDS_ONLY | lookups.fetching()
        return list(map(read_candidate, self._search(self._matching(selection), **options)["hits"]["hits"]))

    def snapshot(self, candidates: list[Candidate], lookups: Lookups) -> Snapshot:
        snapshot = CandidateSnapshot(candidates, lookups, self._bodies)
        return snapshot.for_visitors if self._masked else snapshot

    def urls_with(self, pattern: Pattern) -> list[str]:
        query = queries.all_of([queries.has_any([pattern])], [{"term": {"is_exact_copy": True}}])
        return [hit["_source"][URLS][0][self._url_field] for hit in self._every_hit(query)]

    def _every_hit(self, query: Json, **options: object) -> Iterator[Json]:
        last = [0]
        while True:
            hits = self._search(query, size=DEEPEST_HIT, sort=["page"], search_after=last, **options)["hits"]["hits"]
            yield from hits
            if len(hits) < DEEPEST_HIT:
                return
            last = hits[-1]["sort"]

    def _ranked(
        self,
        selection: Selection,
        lookups: Lookups,
        one_per: str,
        skipped: Sequence[int] = (),
        sort: str | Order = "relevance",
        **options: object,
    ) -> tuple[Json, list[Candidate]]:
        within = queries.all_of([self._matching(selection)], [{"terms": {"group": skipped}}] if skipped else [])
        has_versions = VERSION in self._totals.fields
        options |= _FIELDS_ONLY | ({"docvalue_fields": ["group"]} if has_versions else lookups.fetching())
        order: list[Json | str] = [*[{"day": "desc"}] * (sort == "date"), "_score", "page"]
        if isinstance(sort, Order):
            order[:0] = queries.by_amount(sort, self._passing(selection))
        answer = self._search(queries.scored(selection, within), collapse={"field": one_per}, sort=order, **options)
        if (hits := answer["hits"]["hits"]) and has_versions:
            return answer, self._best_versions(selection, lookups, [hit["fields"]["group"][0] for hit in hits])
        return answer, list(map(read_candidate, hits))

    def _best_versions(self, selection: Selection, lookups: Lookups, groups: list[int]) -> list[Candidate]:
        """For each set, the best version of its page that matches as fully as any."""
        within = queries.all_of([self._matching(selection), {"terms": {"group": groups}}])
        rank = "version_number" if asks_for_version(selection.filters) else "version_rank"
        highest = {"order": "desc", "mode": "max", "nested": {"path": URLS, "filter": self._passing(selection)}}
        options = {
            "collapse": {"field": "group"},
            "sort": ["_score", {f"{URLS}.{rank}": highest}, "is_copy", "page"],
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

    def _of_urls(self, selection: Selection, aggs: Json) -> Json:
        aggs = among_urls(self._passing(selection), aggs)
        return of_urls(self._search(self._matching(selection), aggs=aggs)["aggregations"])

    def _matching(self, selection: Selection) -> Json:
        return queries.matching(selection._replace(for_owner=not self._masked))

    def _passing(self, selection: Selection) -> Json:
        return queries.passing(selection._replace(for_owner=not self._masked))

    def _search(self, query: Json, **options: object) -> Json:
        body = {"size": 0, "track_total_hits": False, "query": {"bool": {"must": query, "filter": self._visible}}}
        return self._client.search(body | options)


def _with_pages(page_ids: Sequence[int]) -> Json:
    return queries.with_url({"terms": {f"{URLS}.page": page_ids}})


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


def _rank(bucket: Json) -> int:
    """A maximum comes back as a float, which keeps the standing but not every number."""
    standing: int = int(bucket["rank"]["value"]) & ~NUMBER_MASK
    return standing | rank_of(bucket["key"]) & NUMBER_MASK
