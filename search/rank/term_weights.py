"""How much each clause of a query counts, and how much of it a page must have."""

import math
from collections.abc import Sequence

from sitebee.indexing.engines.query_parts import WeightedClause
from sitebee.indexing.text.definitions import AskedName, ending_keys, longest_ending, whole_key
from sitebee.indexing.text.name_keys import name_keys
from sitebee.search.query.plan import Plan, Role
from sitebee.search.rank.weights import Weights

# By weight, a partial match has at least this share of what the best page has, and an average word's share.
PARTIAL_SHARE = 0.2
# A word on over this share of a site is its own stop word: it scores, but a complete match can do without it.
COMMON_SHARE, _FEWEST_FOR_COMMON = 0.1, 100
# A definition gains this many times what a title of the same name does. No mention of a name can outweigh it,
# but a plain word that ends a name, like "session", is as likely to be a topic.
_WHOLE_NAME, _NAME_ENDING, _WORD_ENDING = 8.0, 4.0, 0.5
_AS_TYPED = 0.5  # what a word's very form counts for, beside the word
ROUNDING = 1e-5


def weigh(plan: Plan, frequencies: Sequence[int], page_count: int, weights: Weights) -> list[WeightedClause]:
    """`frequencies` says how many pages have each of the plan's clauses."""
    by_role = discounts(weights)
    rarities = [math.log(1 + (max(page_count - n, 0) + 0.5) / (n + 0.5)) if n else 0 for n in frequencies]
    deciding = {at for at, clause in enumerate(plan.clauses) if clause.role not in by_role}
    if command := sum([rarities[at] for name in plan.names if name.is_command for at in deciding & {*name.clauses}]):
        # However rare a flag is, its two clauses count for no more than the command that it belongs to.
        rarities = [min(n, command / 2) if at in plan.flag_clauses else n for at, n in enumerate(rarities)]
    total = sum(rarities[at] for at in deciding) or 1
    common = math.inf if plan.is_strict else max(_FEWEST_FOR_COMMON, COMMON_SHARE * page_count)
    essential = {at for at in deciding if frequencies[at] <= common} or deciding
    return [
        WeightedClause(
            patterns=clause.patterns,
            weight=rarities[at] * by_role.get(clause.role, 1) / total,
            makes_match=at in deciding,
            is_essential=at in essential,
            is_required=clause.role is Role.REQUIRED,
        )
        for at, clause in enumerate(plan.clauses)
    ]


def discounts(weights: Weights) -> dict[Role, float]:
    """For the clauses that a page need not have."""
    return {
        Role.STOP_WORD: weights.stop_word,
        Role.AS_TYPED: _AS_TYPED,
        Role.ACROSS_WORDS: weights.across_words,
        Role.CHARACTER: weights.character,
    }


def word_count(clauses: Sequence[WeightedClause]) -> int:
    """How long the query is, by the words that count and that some page has."""
    return sum([clause.makes_match and clause.weight > 0 for clause in clauses]) or 1


def least_coverage(clauses: Sequence[WeightedClause], best: float) -> float:
    """The weight that a partial match needs, when the best page has `best`."""
    return max(1 / sum(clause.makes_match for clause in clauses), PARTIAL_SHARE) * best - ROUNDING


def _definition_weights(asked: AskedName) -> dict[int, float]:
    as_typed, without_case = ending_keys(longest_ending(asked.name))
    weight = _NAME_ENDING if asked.is_like_code else _WORD_ENDING
    return {without_case: weight, as_typed: weight, whole_key(asked.name): _WHOLE_NAME}


def name_weights(
    plan: Plan, clauses: Sequence[WeightedClause], stemmers: Sequence[str], weights: Weights
) -> dict[int, float]:
    """Name keys, and what share of a name's gain each brings."""
    by_key = _definition_weights(plan.asked_name) if plan.asked_name else {}
    for text, numbers, is_command in plan.names:
        covered = sum(clauses[at].weight for at in numbers if clauses[at].makes_match)
        share = 1 if is_command or len(numbers) == len(clauses) else weights.partial_name * covered
        for language in stemmers if share else ():
            for key, weight in zip(name_keys(text, language), (1, weights.reworded_name), strict=False):
                by_key[key] = max(share * weight, by_key.get(key, 0))
    return by_key
