"""The first stage of ranking: every matching page, scored from postings alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from indexing.engines.snapshot import Postings, Snapshot
from indexing.engines.zones import Array
from indexing.text.names import name_keys
from search import matching
from search.plan import Plan, Role, Unit
from search.weights import Weights

# By weight, a partial match has at least this share of what the best page has, and an average word's share.
PARTIAL_SHARE = 0.2
# A word on over this share of a site is its own stop word: it scores, but a complete match can do without it.
COMMON_SHARE, _FEWEST_FOR_COMMON = 0.1, 100
_ROUNDING = 1e-6


class Found(NamedTuple):
    unit: Unit
    postings: Postings
    parts: list[Postings]  # one for each of the unit's patterns
    weight: float  # the weights of the words that a page should have add up to 1

    @property
    def is_needed(self) -> bool:
        return self.unit.role in (Role.REQUIRED, Role.EXPECTED)


@dataclass
class Matches:
    found: list[Found]
    docs: Array  # ascending
    relevance: Array  # words and names
    factor: Array  # the page's standing, and its share of the words
    complete: Array  # it has every word

    def where(self, chosen: Array) -> "Matches":
        return Matches(
            self.found, self.docs[chosen], self.relevance[chosen], self.factor[chosen], self.complete[chosen]
        )


class Scorer:
    """Holds what the weights make of one snapshot's pages."""

    def __init__(self, snapshot: Snapshot, weights: Weights) -> None:
        self.snapshot, self.weights = snapshot, weights
        w, column = weights, snapshot.column
        lengths = column("text_length").astype(np.float32) / np.float32(snapshot.mean_length)
        self._per_count = 0.5 / (1 - w.b + w.b * lengths)
        self._title_share = np.maximum(column("title_length"), 1).astype(np.float32) ** -w.title_length_power
        link_share = column("link_share").astype(np.float32) / 100
        self.standing: Array = (1 + w.authority * column("authority").astype(np.float32)) * (
            1 - w.link_list * link_share
        )
        self.standing *= 1 + w.front_page * column("is_front_page").astype(np.float32)

        title, part, url, heading, definition, *links = ((np.arange(256) >> bit) & 1 for bit in range(8))
        level = sum(links)
        counts = w.title_count * (title | part) + w.heading_count * (heading | definition) + w.link_count * level
        gains = w.url * url + np.maximum(w.heading * heading, w.definition * definition) + w.link * level
        self._place_count, self._place_gain = counts.astype(np.float32), gains.astype(np.float32)
        self._title_gain = np.maximum(w.title * title, w.title_part * part).astype(np.float32)
        called = [w.title_name * title, w.heading_name * heading, w.definition_name * definition, w.term_name * part]
        self._name_gain = np.maximum.reduce(called) + w.url_name * url + w.link_name * level
        self._role_weights = {
            Role.STOP_WORD: w.stop_word,
            Role.ACROSS_WORDS: w.across_words,
            Role.CHARACTER: w.character,
        }

    def match(self, plan: Plan) -> Matches:
        found = self._find(plan)
        needed = [entry for entry in found if entry.is_needed]
        if not plan.units and any(not negated for _, negated in plan.filters):
            docs = np.flatnonzero(self.snapshot.live)
            matches = Matches([], docs, np.ones(len(docs)), self.standing[docs], np.ones(len(docs), bool))
        elif any(len(entry.postings.docs) for entry in needed):
            matches = self._score(plan, found, needed)
        else:
            return Matches(found, *(np.zeros(0, dtype) for dtype in (int, float, float, bool)))
        passing = matching.allowed(self.snapshot, plan, matches.docs)
        return matches if passing is None else matches.where(passing)

    def word_gains(self, docs: Array, counts: Array, marks: Array) -> Array:
        places = marks.astype(np.intp)
        count = counts * self._per_count.take(docs) + self._place_count.take(places)
        gains: Array = count / (count + self.weights.k1) + self._place_gain.take(places)
        gains += self._title_gain.take(places) * self._title_share.take(docs)
        return gains

    def name_gains(self, plan: Plan, found: list[Found]) -> tuple[Array, Array]:
        """Docs, which may repeat, and what each gains."""
        shares: dict[int, float] = {}
        for text, units in plan.names:
            is_whole = len(units) == len(found)
            share = (
                1 if is_whole else self.weights.partial_name * sum(found[u].weight * found[u].is_needed for u in units)
            )
            for language in self.snapshot.stemmers if share else ():
                for key, worth in zip(name_keys(text, language), (1, self.weights.reworded_name), strict=False):
                    shares[key] = max(share * worth, shares.get(key, 0))
        named = self.snapshot.named(list(shares))
        if not named:
            return np.zeros(0, int), np.zeros(0)
        entries, worths = np.concatenate([entries for _, entries in named]), list(shares.values())
        entry_worths = np.array([worths[at] for at, _ in named]).repeat([len(entries) for _, entries in named])
        return entries >> 8, self._name_gain.take(entries & 0xFF) * entry_worths

    def _find(self, plan: Plan) -> list[Found]:
        found, seen = [], set()
        for unit in plan.units:
            # A repeated word keeps its place in the query, and counts once.
            is_repeat = (unit.patterns, unit.role) in seen
            seen.add((unit.patterns, unit.role))
            if is_repeat:
                found.append(Found(unit._replace(role=Role.STOP_WORD), Postings(), [], 0))
                continue
            parts = [matching.find(self.snapshot, pattern) for pattern in unit.patterns]
            postings = matching.union(parts)
            pages = len(postings.docs)
            rarity = math.log(1 + (self.snapshot.page_count - pages + 0.5) / (pages + 0.5)) if pages else 0
            found.append(Found(unit, postings, parts, rarity * self._role_weights.get(unit.role, 1)))
        total = sum(entry.weight for entry in found if entry.is_needed) or 1
        return [entry._replace(weight=entry.weight / total) for entry in found]

    def _score(self, plan: Plan, found: list[Found], needed: list[Found]) -> Matches:
        present = [entry for entry in found if len(entry.postings.docs)]
        is_match = np.zeros(self.snapshot.size, bool)
        for entry in needed:
            is_match[entry.postings.docs] = True
        docs = np.flatnonzero(is_match) if len(needed) > 1 else needed[0].postings.docs
        # Only the entries for matches are ever written or read, so this costs little even for millions of pages.
        place = np.empty(self.snapshot.size, np.int32)
        place[docs] = np.arange(len(docs), dtype=np.int32)

        relevance, coverage = np.zeros(len(docs), np.float32), np.zeros(len(docs))
        required, telling = np.zeros((2, len(docs)), np.uint8)
        common = max(_FEWEST_FOR_COMMON, COMMON_SHARE * self.snapshot.page_count)
        essential = [entry.unit for entry in needed if len(entry.postings.docs) <= common] or [e.unit for e in needed]
        for entry in present:
            own, counts, marks, _ = entry.postings
            if not entry.is_needed:
                wanted = is_match.take(own).nonzero()[0]
                own, counts, marks = own.take(wanted), counts.take(wanted), marks.take(wanted)
            at: Array | slice = slice(None) if len(own) == len(docs) else place.take(own).astype(np.intp)
            relevance[at] += entry.weight * self.word_gains(own, counts, marks)
            if entry.is_needed:
                coverage[at] += entry.weight
            if entry.unit.role is Role.REQUIRED:
                required[at] += 1
            if entry.unit in essential:
                telling[at] += 1
        named, gains = self.name_gains(plan, found)
        wanted = is_match.take(named)
        np.add.at(relevance, place.take(named[wanted]), gains[wanted].astype(np.float32))

        complete = telling == len(essential)
        matches = Matches(found, docs, relevance, self.standing.take(docs), complete)
        if len(needed) == 1:
            return matches
        matches.factor *= coverage.astype(np.float32) ** self.weights.coverage_power
        good = coverage >= max(1 / len(needed), PARTIAL_SHARE) * coverage.max() - _ROUNDING
        good &= required == sum(entry.unit.role is Role.REQUIRED for entry in needed)
        return matches.where(good.nonzero()[0])
