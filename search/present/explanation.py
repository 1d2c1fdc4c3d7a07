"""The parts of each hit's score."""

from dataclasses import replace

import numpy as np

from sitebee.search.query.planner import Plan
from sitebee.search.rank.rerank import Order
from sitebee.search.rank.scoring import Matches, Scorer
from sitebee.search.results import Hit


def explained(hits: list[Hit], scorer: Scorer, plan: Plan, matches: Matches, order: Order) -> list[Hit]:
    """Gains, which add up, then factors. Each part is worked out once for all the hits."""
    places = order.places
    docs = matches.docs[places]
    parts: list[dict[str, float]] = [{} for _ in hits]
    for unit, entry in zip(plan.units, matches.found, strict=True):
        if len(entry.postings.docs):
            at = entry.postings.docs.searchsorted(docs)
            having = (entry.postings.docs.take(at, mode="clip") == docs).nonzero()[0]
            gains = entry.demand.weight * scorer.word_gains(entry.postings.take(at[having]))
            label = f"word {unit.label}"
            for number, gain in zip(having.tolist(), gains.astype(float).round(5).tolist(), strict=True):
                parts[number][label] = gain
    named, gains = scorer.name_gains(plan, [entry.demand for entry in matches.found])
    columns = {
        "exact names": np.bincount(named, gains, scorer.snapshot.size)[docs],
        "nearness": np.array([order.nearness.get(place, 0) for place in places.tolist()]),
        "page factor": scorer.standing[docs],
        "coverage factor": matches.factor[places] / scorer.standing[docs],
        "has every word": matches.complete[places],
    }
    for label, values in columns.items():
        for own, value in zip(parts, values.astype(float).round(5).tolist(), strict=True):
            own[label] = value
    return [replace(hit, explanation=own) for hit, own in zip(hits, parts, strict=True)]
