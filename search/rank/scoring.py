"""The first stage of ranking: every matching page, scored from postings alone."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from sitebee.indexing.arrays import Array
from sitebee.indexing.engines.tree import Demand, Pattern, Totals
from sitebee.indexing.segment.snapshot import Postings, Snapshot
from sitebee.search.query.planner import Plan
from sitebee.search.query.term_weights import least_coverage, name_worths, weigh
from sitebee.search.rank import matching
from sitebee.search.rank.accumulator import Tally
from sitebee.search.rank.phrases import Phrases
from sitebee.search.rank.weights import Weights


class Found(msgspec.Struct, gc=False):
    demand: Demand
    postings: Postings
    parts: list[Postings]  # one for each of the demand's patterns


class Matches(msgspec.Struct, gc=False):
    found: list[Found]
    docs: Array  # ascending
    relevance: Array  # words and names
    factor: Array  # the page's standing, and its share of the words
    complete: Array  # it has every word
    cut_short: bool = False

    def where(self, chosen: Array) -> "Matches":
        at = chosen.nonzero()[0] if chosen.dtype == bool else chosen
        return Matches(
            self.found, self.docs[at], self.relevance[at], self.factor[at], self.complete[at], self.cut_short
        )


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
        phrases, within = Phrases(self.snapshot), None
        # Excluded words are not counted: all together they have no more occurrences than the index has.
        exact = {pattern for unit in plan.units for pattern in unit.patterns if pattern.exact}
        exact.update(pattern for pattern in plan.excluded if len(pattern.terms) > 1)
        if exact and not phrases.are_affordable(exact):
            within = phrases.affordable_docs(exact, self._likeliest(plan, phrases))
        matches = self._match(plan, demands, matching.Finder(self.snapshot, phrases, within))
        matches.cut_short = within is not None
        return matches

    def _likeliest(self, plan: Plan, phrases: Phrases) -> Array:
        """The docs that match if each phrase is taken for its rarest word and none is excluded, best first."""

        def loosened(pattern: Pattern) -> Pattern:
            return Pattern(((0, phrases.rarest(pattern)),)) if pattern.exact else pattern

        units = [unit._replace(patterns=tuple(dict.fromkeys(map(loosened, unit.patterns)))) for unit in plan.units]
        words = [pattern for pattern in plan.excluded if len(pattern.terms) == 1]
        rough = self._match(replace(plan, units=units, excluded=words), None, matching.Finder(self.snapshot))
        docs: Array = rough.docs[np.lexsort((-rough.relevance * rough.factor, ~rough.complete))]
        return docs

    def _match(self, plan: Plan, demands: Sequence[Demand] | None, finder: matching.Finder) -> Matches:
        snapshot = self.snapshot
        parts = [list(map(finder.find, unit.patterns)) for unit in plan.units]
        unions = list(map(matching.union, parts))
        demands = demands or weigh(plan, [len(union.docs) for union in unions], self.totals.page_count, self.weights)
        found = list(map(Found, demands, unions, parts))
        if telling := _telling(found, demands):
            matches = self._score(plan, found, demands, telling)
        else:
            docs = np.flatnonzero(snapshot.live) if plan.only_filters else np.zeros(0, np.intp)
            matches = Matches(found, docs, np.ones(len(docs)), self.standing[docs], np.ones(len(docs), bool))
        passing = finder.allowed(plan, matches.docs)
        return matches if passing is None else matches.where(passing)

    def word_gains(self, postings: Postings) -> Array:
        docs, places = postings.docs, postings.marks.astype(np.intp)
        count = postings.counts * self._per_count[docs]
        count += self._place_count[places]
        gains: Array = count / (count + self.weights.k1)
        gains += self._place_gain[places]
        gains += self._title_gain[places] * self._title_share[docs]
        return gains

    def name_gains(self, plan: Plan, demands: Sequence[Demand]) -> tuple[Array, Array]:
        """Docs, which may repeat, and what each gains."""
        worths = name_worths(plan, demands, self.totals.stemmers, self.weights)
        entries, entry_worths = self.snapshot.named(worths)
        return entries >> 8, self._name_gain[entries & 0xFF] * entry_worths

    def _score(self, plan: Plan, found: list[Found], demands: Sequence[Demand], telling: list[Array]) -> Matches:
        tally = Tally(self.snapshot.size, [entry.postings for entry in found], telling)
        docs = tally.candidates
        relevance = tally.sum([demand.weight for demand in demands], self.word_gains(tally.postings))
        named, gains = self.name_gains(plan, demands)
        if len(named):
            relevance += tally.sum_by_doc(named, gains)
        if [demand.is_needed for demand in demands].count(True) == 1:
            return Matches(found, docs, relevance, self.standing[docs], np.ones(len(docs), bool))

        coverage = tally.sum([demand.weight * demand.is_needed for demand in demands])
        complete = tally.has_all([demand.is_essential for demand in demands])
        good = complete | (coverage >= least_coverage(demands, coverage.item(coverage.argmax())))
        if any(required := [demand.is_required for demand in demands]):
            good &= tally.has_all(required)
        kept = good.nonzero()[0]
        docs = docs[kept]
        factor = self.standing[docs] * coverage[kept].astype(np.float32) ** self.weights.coverage_power
        return Matches(found, docs, relevance[kept], factor, complete[kept])


def _telling(found: list[Found], demands: Sequence[Demand]) -> list[Array]:
    """The docs of the words that can make a page a match. The commonest words cannot, even all together."""
    needed = [entry for entry in found if entry.demand.is_needed and len(entry.postings.docs)]
    if len(needed) > 1:
        needed.sort(key=lambda entry: -entry.demand.weight)
        short = least_coverage(demands, needed[0].demand.weight)
        while len(needed) > 1 and (short := short - needed[-1].demand.weight) > 0:
            needed.pop()
    return [entry.postings.docs for entry in needed]
