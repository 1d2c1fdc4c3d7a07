"""The parts of each hit's score."""

import numpy as np

from sitebee.search.query.plan import Plan
from sitebee.search.rank.boosts import Boosts
from sitebee.search.rank.rerank import Ranking
from sitebee.search.rank.retrieve.names import by_names


def explanations(ranking: Ranking, plan: Plan, boosts: Boosts | None, language: str) -> list[dict[str, float]]:
    """Gains, which add up, then factors. Each part is worked out once for all the hits."""
    scorer, matches, places = ranking.scorer, ranking.matches, ranking.places
    docs = matches.docs[places]
    parts: list[dict[str, float]] = [{} for _ in places]
    for clause, entry in zip(plan.clauses, matches.by_clause, strict=True):
        if len(entry.postings.docs):
            at = entry.postings.docs.searchsorted(docs)
            having = (entry.postings.docs.take(at, mode="clip") == docs).nonzero()[0]
            gains = entry.clause.weight * scorer.word_gains(entry.postings.take(at[having]))
            label = f"word {clause.label}"
            for number, gain in zip(having.tolist(), gains.astype(float).round(5).tolist(), strict=True):
                parts[number][label] = gain
    columns = {
        "exact names": by_names(scorer, plan, matches.clauses).of(matches.docs)[places],
        "opening": np.zeros(len(places)) if ranking.opening is None else ranking.opening[places],
        "section": np.array([ranking.section_gains.get(place, 0) for place in places.tolist()]),
        "page factor": scorer.page_factors[docs],
        "coverage factor": matches.factor[places] / scorer.page_factors[docs],
    }
    if ranking.blend:
        columns = {"meaning": ranking.blend.gains.of(matches.docs)[places]} | columns
    if boosts:
        columns["boost"] = boosts.factors(scorer.snapshot)[matches.shown[places]]
        columns["coverage factor"] = columns["coverage factor"] / columns["boost"]
    if (preferred := scorer.language_factors(language, docs)) is not None:
        columns |= {"language factor": preferred, "coverage factor": columns["coverage factor"] / preferred}
    for label, values in columns.items():
        for own, value in zip(parts, values.astype(float).round(5).tolist(), strict=True):
            own[label] = value
    return parts
