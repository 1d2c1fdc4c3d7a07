"""Retrieval by name: pages whose title, heading, file name or links say exactly what the query says."""

from collections.abc import Sequence

from sitebee.indexing.engines.query_parts import WeightedClause
from sitebee.search.query.plan import Plan
from sitebee.search.rank.matches import Gains
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.term_weights import name_weights


def by_names(scorer: Scorer, plan: Plan, clauses: Sequence[WeightedClause]) -> Gains:
    entries, weights = scorer.snapshot.named(name_weights(plan, clauses, scorer.totals.stemmers, scorer.weights))
    return Gains(docs=entries >> 8, values=scorer.name_gains(entries & 0xFF) * weights)
