"""How much each part of a query counts, and how much of it a page must have."""

import math
from collections.abc import Sequence

from sitebee.indexing.engines.tree import Demand
from sitebee.indexing.text.names import name_keys
from sitebee.search.query.planner import Plan, Role
from sitebee.search.rank.weights import Weights

# By weight, a partial match has at least this share of what the best page has, and an average word's share.
PARTIAL_SHARE = 0.2
# A word on over this share of a site is its own stop word: it scores, but a complete match can do without it.
COMMON_SHARE, _FEWEST_FOR_COMMON = 0.1, 100
ROUNDING = 1e-5


def weigh(plan: Plan, frequencies: Sequence[int], page_count: int, weights: Weights) -> list[Demand]:
    """`frequencies` says how many pages have each of the plan's units."""
    discounts = {
        Role.STOP_WORD: weights.stop_word,
        Role.ACROSS_WORDS: weights.across_words,
        Role.CHARACTER: weights.character,
    }
    rarities = [math.log(1 + (max(page_count - n, 0) + 0.5) / (n + 0.5)) if n else 0 for n in frequencies]
    needed = {at for at, unit in enumerate(plan.units) if unit.role not in discounts}
    total = sum(rarities[at] for at in needed) or 1
    common = max(_FEWEST_FOR_COMMON, COMMON_SHARE * page_count)
    essential = {at for at in needed if frequencies[at] <= common} or needed
    return [
        Demand(
            patterns,
            rarities[at] * discounts.get(role, 1) / total,
            at in needed,
            at in essential,
            role is Role.REQUIRED,
        )
        for at, (_, role, patterns) in enumerate(plan.units)
    ]


def least_coverage(demands: Sequence[Demand], best: float) -> float:
    """The weight that a partial match needs, when the best page has `best`."""
    return max(1 / sum(demand.is_needed for demand in demands), PARTIAL_SHARE) * best - ROUNDING


def name_worths(plan: Plan, demands: Sequence[Demand], stemmers: Sequence[str], weights: Weights) -> dict[int, float]:
    """Name keys, and what share of a name's gain each brings."""
    worths: dict[int, float] = {}
    for text, units in plan.names:
        covered = sum(demands[at].weight for at in units if demands[at].is_needed)
        share = 1 if len(units) == len(demands) else weights.partial_name * covered
        for language in stemmers if share else ():
            for key, worth in zip(name_keys(text, language), (1, weights.reworded_name), strict=False):
                worths[key] = max(share * worth, worths.get(key, 0))
    return worths
