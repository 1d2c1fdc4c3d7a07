"""Fitting a query to OpenSearch's limit on leaf queries, and to what positions cost there.

What does not fit is loosened or left out, so the engine finds too much. The caller checks each candidate.
"""

from collections.abc import Sequence

from sitebee.indexing.engines.opensearch.queries import has_any, leaf_count, passes_any
from sitebee.indexing.engines.query_parts import AnyFilter, Pattern

# Each of a query's 200 words is sent up to three times. With these, that leaves a few leaves for scoring.
_PHRASE_LEAVES = 40
_EXCLUDED_PHRASE_LEAVES = 40
_FILTER_LEAVES = 200


def alternatives(clauses: Sequence[tuple[Pattern, ...]]) -> list[tuple[Pattern, ...]]:
    """Each clause has one leaf. The first that need more share those that are spare."""
    fitted, spare = [], _PHRASE_LEAVES
    for patterns in clauses:
        sent = patterns
        if leaf_count(has_any(sent)) - 1 > spare:
            sent = _loosened(patterns, spare + 1)
        spare -= leaf_count(has_any(sent)) - 1
        fitted.append(sent)
    return fitted


def conditions(excluded: Sequence[Pattern], filters: Sequence[AnyFilter]) -> tuple[list[Pattern], list[AnyFilter]]:
    """All excluded words, which share a leaf, and the phrases and filters that there is room for."""
    patterns, room = [], _EXCLUDED_PHRASE_LEAVES
    for pattern in dict.fromkeys(excluded):
        if (size := leaf_count(has_any([pattern])) if len(pattern.terms) > 1 else 0) <= room:
            patterns.append(pattern)
            room -= size
    kept, room = [], _FILTER_LEAVES
    for either in filters:
        if (size := leaf_count(passes_any(either.filters))) <= room:
            kept.append(either)
            room -= size
    return patterns, kept


def _loosened(patterns: tuple[Pattern, ...], leaves: int) -> tuple[Pattern, ...]:
    """The start of a lone phrase, or else the longest word of each pattern, as the likeliest to be rare."""
    if len(patterns) == 1:
        terms = patterns[0].terms
        if (length := leaves // max(len(term) for _, term in terms)) > 1:
            return (patterns[0]._replace(terms=terms[:length]),)
    longest = (max((term for _, term in pattern.terms), key=lambda term: len(term[0])) for pattern in patterns)
    return tuple(Pattern(((0, term),)) for term in dict.fromkeys(longest))
