"""Retrieval by words: every page that matches the plan, scored from postings alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from sitebee.indexing.engines.query_parts import Pattern, WeightedClause
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.snapshot import Postings
from sitebee.search.query.plan import Plan
from sitebee.search.rank.copies import one_for_each_group
from sitebee.search.rank.fuse import fuse
from sitebee.search.rank.matches import ClausePostings, Matches
from sitebee.search.rank.retrieve.matching import PatternFinder, union
from sitebee.search.rank.retrieve.names import by_names
from sitebee.search.rank.retrieve.phrases import Phrases
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.term_weights import least_coverage, weigh, word_count

_BEHIND_COMPLETE = 1e-3  # a factor that no title, link or boost makes up for


def by_words(scorer: Scorer, plan: Plan, clauses: Sequence[WeightedClause] | None = None) -> Matches:
    """`clauses` are given when the snapshot is too small a sample to weigh words by."""
    phrases, within = Phrases(scorer.snapshot), None
    # Excluded words are not counted: all together they have no more occurrences than the index has.
    exact = {pattern for clause in plan.clauses for pattern in clause.patterns if pattern.exact}
    exact.update(pattern for pattern in plan.excluded if len(pattern.terms) > 1)
    if exact and not phrases.are_affordable(exact):
        within = phrases.affordable_docs(exact, _likeliest(scorer, plan, phrases))
    matches = _match(scorer, plan, clauses, PatternFinder(scorer.snapshot, phrases, within))
    matches.cut_short = within is not None
    return matches


def _likeliest(scorer: Scorer, plan: Plan, phrases: Phrases) -> Array:
    """The docs that match if each phrase is taken for its rarest word and none is excluded, best first."""

    def loosened(pattern: Pattern) -> Pattern:
        return Pattern(((0, phrases.rarest(pattern)),)) if pattern.exact else pattern

    clauses = [
        clause._replace(patterns=tuple(dict.fromkeys(map(loosened, clause.patterns)))) for clause in plan.clauses
    ]
    plan = replace(plan, clauses=clauses, excluded=[pattern for pattern in plan.excluded if len(pattern.terms) == 1])
    rough = _match(scorer, plan, None, PatternFinder(scorer.snapshot))
    rough = fuse(scorer, rough, [by_names(scorer, plan, rough.clauses)])
    rough = one_for_each_group(scorer.snapshot, rough, plan.filters)
    docs: Array = rough.docs[(-rough.relevance * rough.factor).argsort(kind="stable")]
    return docs


def _match(scorer: Scorer, plan: Plan, clauses: Sequence[WeightedClause] | None, finder: PatternFinder) -> Matches:
    by_pattern = [list(map(finder.find, clause.patterns)) for clause in plan.clauses]
    unions = list(map(union, by_pattern))
    clauses = clauses or weigh(plan, [len(found.docs) for found in unions], scorer.totals.page_count, scorer.weights)
    by_clause = list(map(ClausePostings, clauses, unions, by_pattern))
    if deciding := _deciding_docs(by_clause, clauses):
        matches = _score(scorer, by_clause, clauses, deciding)
    else:
        docs = np.flatnonzero(scorer.snapshot.live) if plan.only_filters else np.zeros(0, np.intp)
        matches = _all_complete(by_clause, docs, np.ones(len(docs)))
    if plan.is_strict and matches.complete.any():
        matches.factor[~matches.complete] *= _BEHIND_COMPLETE
    passing = finder.allowed(plan, matches.docs)
    return matches if passing is None else matches.where(passing)


def _score(
    scorer: Scorer, by_clause: list[ClausePostings], clauses: Sequence[WeightedClause], deciding: list[Array]
) -> Matches:
    if len(by_clause) == 1:  # there is nothing to add up
        gains = scorer.word_gains(by_clause[0].postings).astype(float)
        return _all_complete(by_clause, deciding[0], clauses[0].weight * gains)
    sums = _Accumulator(scorer.snapshot.size, [entry.postings for entry in by_clause], deciding)
    relevance = sums.sum([clause.weight for clause in clauses], scorer.word_gains(sums.postings))
    if [clause.makes_match for clause in clauses].count(True) == 1:
        return _all_complete(by_clause, sums.candidates, relevance)

    coverage = sums.sum([clause.weight * clause.makes_match for clause in clauses])
    complete = sums.has_all([clause.is_essential for clause in clauses])
    good = complete | (coverage >= least_coverage(clauses, coverage.item(coverage.argmax())))
    if any(required := [clause.is_required for clause in clauses]):
        good &= sums.has_all(required)
    kept = good.nonzero()[0]
    return Matches(
        by_clause=by_clause,
        docs=sums.candidates[kept],
        relevance=relevance[kept],
        factor=scorer.coverage_factors(coverage[kept], word_count(clauses)),
        complete=complete[kept],
    )


def _all_complete(by_clause: list[ClausePostings], docs: Array, relevance: Array) -> Matches:
    complete = np.ones(len(docs), bool)
    return Matches(
        by_clause=by_clause, docs=docs, relevance=relevance, factor=complete.astype(np.float32), complete=complete
    )


def _deciding_docs(by_clause: list[ClausePostings], clauses: Sequence[WeightedClause]) -> list[Array]:
    """The docs of the clauses that can make a page a match. The commonest cannot, even all together."""
    deciding = [entry for entry in by_clause if entry.clause.makes_match and len(entry.postings.docs)]
    if len(deciding) > 1:
        deciding.sort(key=lambda entry: -entry.clause.weight)
        short = least_coverage(clauses, deciding[0].clause.weight)
        while len(deciding) > 1 and (short := short - deciding[-1].clause.weight) > 0:
            deciding.pop()
    return [entry.postings.docs for entry in deciding]


class _Accumulator:
    """The candidates' postings of all the clauses, end to end: a NumPy call costs more than hundreds of postings do."""

    def __init__(self, index_size: int, clauses: list[Postings], deciding: list[Array]) -> None:
        """`deciding` are the docs of those clauses that make a page a candidate."""
        self._is_candidate = np.zeros(index_size, bool)
        for docs in deciding:
            self._is_candidate[docs] = True
        self.candidates = self._is_candidate.nonzero()[0] if len(deciding) > 1 else deciding[0]
        # Only the entries of candidates are ever written or read, so this costs little even for millions of pages.
        self._place = np.empty(index_size, np.intp)
        self._place[self.candidates] = np.arange(len(self.candidates))

        self.postings = found = Postings.end_to_end(clauses)
        ends = np.array([0, *accumulate([len(clause.docs) for clause in clauses])])
        if len(deciding) < len(clauses):
            at = self._is_candidate[found.docs].nonzero()[0]
            self.postings, ends = found.take(at), at.searchsorted(ends)
        self._owners, self._sizes = self._place[self.postings.docs], ends[1:] - ends[:-1]

    def sum(self, by_clause: Sequence[float], by_posting: Array | None = None) -> Array:
        """For each candidate, over the clauses that it has. `by_posting` are factors."""
        values = np.array(by_clause, float).repeat(self._sizes)
        if by_posting is not None:
            values *= by_posting
        return np.bincount(self._owners, values, len(self.candidates))

    def has_all(self, wanted: Sequence[bool]) -> Array:
        has: Array = self.sum(wanted) == sum(wanted)
        return has
