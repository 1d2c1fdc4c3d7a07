"""The first stage of ranking: every matching page, scored from postings alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from indexing.arrays import Array
from indexing.engines.snapshot import Postings, Snapshot
from indexing.engines.tree import Demand, Totals
from search import matching
from search.demands import least_coverage, name_worths, weigh
from search.plan import Plan
from search.weights import Weights


class Found(NamedTuple):
    demand: Demand
    postings: Postings
    parts: list[Postings]  # one for each of the demand's patterns


@dataclass
class Matches:
    found: list[Found]
    docs: Array  # ascending
    relevance: Array  # words and names
    factor: Array  # the page's standing, and its share of the words
    complete: Array  # it has every word

    def where(self, chosen: Array) -> "Matches":
        at = chosen.nonzero()[0] if chosen.dtype == bool else chosen
        return Matches(self.found, self.docs[at], self.relevance[at], self.factor[at], self.complete[at])


class Scorer:
    """Holds what the weights make of one snapshot's pages. The snapshot may be a sample of a larger index."""

    def __init__(self, snapshot: Snapshot, weights: Weights, totals: Totals | None = None) -> None:
        self.snapshot, self.weights, self.totals = snapshot, weights, totals or snapshot.totals()
        w = weights

        def column(name: str) -> Array:
            return snapshot.column(name).astype(np.float32)

        self._per_count = 0.5 / (1 - w.b + w.b * column("text_length") / self.totals.mean_length)
        self._title_share = np.maximum(column("title_length"), 1) ** -w.title_length_power
        self.standing: Array = (1 + w.authority * column("authority")) * (1 + w.front_page * column("is_front_page"))
        self.standing *= 1 - w.link_list * column("link_share") / 100

        # Tables over the 256 combinations of marks.
        title, part, url, heading, definition, *links = ((np.arange(256) >> bit) & 1 for bit in range(8))
        level = sum(links)
        counts = w.title_count * (title | part) + w.heading_count * (heading | definition) + w.link_count * level
        gains = w.url * url + np.maximum(w.heading * heading, w.definition * definition) + w.link * level
        self._place_count, self._place_gain = counts.astype(np.float32), gains.astype(np.float32)
        self._title_gain = np.maximum(w.title * title, w.title_part * part).astype(np.float32)
        called = [w.title_name * title, w.heading_name * heading, w.definition_name * definition, w.term_name * part]
        self._name_gain = (np.maximum.reduce(called) + w.url_name * url + w.link_name * level).astype(np.float32)

    def match(self, plan: Plan, demands: Sequence[Demand] | None = None) -> Matches:
        """`demands` are given when the snapshot is too small a sample to weigh words by."""
        parts = [[matching.find(self.snapshot, pattern) for pattern in unit.patterns] for unit in plan.units]
        unions = [matching.union(lists) for lists in parts]
        demands = demands or weigh(plan, [len(union.docs) for union in unions], self.totals.page_count, self.weights)
        found = list(map(Found, demands, unions, parts))
        if any(len(entry.postings.docs) for entry in found if entry.demand.is_needed):
            matches = self._score(plan, found)
        else:
            docs = np.flatnonzero(self.snapshot.live) if plan.only_filters else np.zeros(0, np.intp)
            matches = Matches(found, docs, np.ones(len(docs)), self.standing[docs], np.ones(len(docs), bool))
        passing = matching.allowed(self.snapshot, plan, matches.docs)
        return matches if passing is None else matches.where(passing)

    def word_gains(self, docs: Array, counts: Array, marks: Array) -> Array:
        places = marks.astype(np.intp)
        count = counts * self._per_count[docs] + self._place_count[places]
        gains: Array = count / (count + self.weights.k1) + self._place_gain[places]
        gains += self._title_gain[places] * self._title_share[docs]
        return gains

    def name_gains(self, plan: Plan, found: list[Found]) -> tuple[Array, Array]:
        """Docs, which may repeat, and what each gains."""
        worths = name_worths(plan, [entry.demand for entry in found], self.totals.stemmers, self.weights)
        entries, entry_worths = self.snapshot.named(worths)
        return entries >> 8, self._name_gain[entries & 0xFF] * entry_worths

    def _score(self, plan: Plan, found: list[Found]) -> Matches:
        demands = [entry.demand for entry in found]
        needed = [entry.postings.docs for entry in found if entry.demand.is_needed]
        is_match = np.zeros(self.snapshot.size, bool)
        for own in needed:
            is_match[own] = True
        docs = is_match.nonzero()[0] if len(needed) > 1 else needed[0]
        # Only the entries of matches are ever written or read, so this costs little even for millions of pages.
        place = np.empty(self.snapshot.size, np.intp)
        place[docs] = np.arange(len(docs))

        relevance, coverage = np.zeros((2, len(docs)), np.float32)
        required, essential = np.zeros((2, len(docs)), np.uint8)
        for demand, (own, counts, marks, _), _ in found:
            if not demand.is_needed:
                wanted = is_match[own].nonzero()[0]
                own, counts, marks = own[wanted], counts[wanted], marks[wanted]
            at: Array | slice = slice(None) if len(own) == len(docs) else place[own]
            relevance[at] += demand.weight * self.word_gains(own, counts, marks)
            if demand.is_needed:
                coverage[at] += demand.weight
            if demand.is_required:
                required[at] += 1
            if demand.is_essential:
                essential[at] += 1
        named, gains = self.name_gains(plan, found)
        wanted = is_match[named]
        np.add.at(relevance, place[named[wanted]], gains[wanted])

        complete = essential == sum(demand.is_essential for demand in demands)
        matches = Matches(found, docs, relevance, self.standing[docs], complete)
        if len(needed) == 1:
            return matches
        good = complete | (coverage >= least_coverage(demands, float(coverage.max())))
        kept = (good & (required == sum(demand.is_required for demand in demands))).nonzero()[0]
        matches = matches.where(kept)
        matches.factor *= coverage[kept] ** self.weights.coverage_power
        return matches
