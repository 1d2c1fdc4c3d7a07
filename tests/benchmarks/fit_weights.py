"""Fit search/rank/weights.py by coordinate descent: with each site left out in turn, then on all of them."""

import argparse
import dataclasses
import functools
import statistics
import tempfile
from pathlib import Path
from urllib.parse import unquote

from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.search.query.parser import parse
from sitebee.search.query.planner import Planner
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.retrieve.pools import Pool
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.weights import Weights
from sitebee.search.stages import rank
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import judged_queries, table
from tests.benchmarks.relevance import BASE, FITTED, index_site, mrr

STEPS = (1.6, 1 / 1.6)
LEAST_GAIN = 0.0007  # less than this is noise
BOUNDS = {"b": 0.95, "link_list": 0.9, "partial_name": 1, "reworded_name": 1}
# These sites' queries say too little about them; tests/searching/test_ranking.py holds the cases that set them.
FIXED = ("front_page", "stop_word", "link_list", "definition_name")


def judge(name, data):
    """A function from weights to MRR@10 on one site."""
    snapshot, judged = WhooshReader(data / "index", public_only=False).snapshot(), judged_queries(prepare(name))
    plans = [Planner(parse(entry["query"]), Speller(snapshot), Synonyms(())).plan() for entry in judged]
    paths = [unquote(snapshot.passage(first)[0].removeprefix(BASE)) for first in snapshot.first_passages[:-1].tolist()]

    @functools.cache
    def score(weights):
        scorer, rankings = Scorer(snapshot, weights), []
        for plan in plans:
            ranking = rank(Pool(scorer, start=0, end=10), plan)
            rankings.append([paths[doc] for doc in ranking.matches.docs[ranking.places].tolist()])
        return mrr(rankings, judged)

    return score


def fit(judges, rounds, weights):
    def mean(weights):
        return statistics.fmean(score(weights) for score in judges)

    for _ in range(rounds):
        for name in (field.name for field in dataclasses.fields(Weights) if field.name not in FIXED):
            for step in STEPS:
                value = min(float(f"{getattr(weights, name) * step:.2g}"), BOUNDS.get(name, 100))
                if mean(trial := dataclasses.replace(weights, **{name: value})) > mean(weights) + LEAST_GAIN:
                    weights = trial
                    break
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        for name in FITTED:
            index_site(name, Path(scratch, name))
        judges = {name: judge(name, Path(scratch, name)) for name in FITTED}
        best = fit(judges.values(), rounds, Weights())
        print(best, flush=True)

        def row(name):
            without = fit([score for other, score in judges.items() if other != name], rounds, Weights())
            return [name, *(f"{judges[name](weights):.3f}" for weights in (Weights(), without, best))]

        table(["site", "at the start", "fitted without it", "fitted on all"], map(row, FITTED))


if __name__ == "__main__":
    main()
