"""Fit search/rank/weights.py: with each site left out in turn, and then on all of them.

Each query is run once, and what its leading pages have is kept, so that trying a set of weights takes milliseconds.
The few weights of answers and of meaning are chosen from grids. The printed figures come from real searches.
"""

import argparse
import dataclasses
import itertools
import math
import tempfile
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from sitebee.indexing.engines.whoosh.reader import WhooshReader
from sitebee.indexing.segment.snapshot import Postings
from sitebee.search.meaning import Meaning
from sitebee.search.query.parser import parse
from sitebee.search.query.planner import Planner
from sitebee.search.query.spelling import Speller
from sitebee.search.query.synonyms import Synonyms
from sitebee.search.rank.opening import first_positions
from sitebee.search.rank.retrieve.names import by_names
from sitebee.search.rank.retrieve.pools import Pool
from sitebee.search.rank.scoring import Scorer
from sitebee.search.rank.term_weights import discounts, word_count
from sitebee.search.rank.weights import Weights
from sitebee.search.stages import rank
from sitebee.settings.options import options_for
from tests.benchmarks import relevance
from tests.benchmarks.doc_sites import QUERIES_PER_SITE, prepare
from tests.benchmarks.measure import judged_queries, table
from tests.benchmarks.relevance import BASE, FITTED, collection_queries, index_collection, index_site, mrr

CANDIDATES = 40  # for each query
STEPS = (1.6, 1.6, 1.6, 1.25, 1.25, 1.1)  # one for each round
SHARPNESS = 14  # of the comparison of two scores. A smooth rank lets no single query decide.
PULL = 0.001  # towards the start: the MRR that a weight must gain to move by a factor of e
NOW = Weights()
# The weights that are fitted, and where every fit starts. The judged queries say too little about the others:
# tests/search holds the cases that set those.
START = {
    "k1": 4,
    "b": 0.4,
    "title_count": 3,
    "heading_count": 1,
    "link_count": 1,
    "title": 0.4,
    "title_part": 0.15,
    "title_length_power": 0.5,
    "url": 0.1,
    "heading": 0.15,
    "link": 0.05,
    "opening": 0.3,
    "opening_width": 50,
    "opening_growth": 0.3,
    "partial_name": 0.4,
    "authority": 0.01,
    "stop_word": 0.3,
    "across_words": 0.3,
    "character": 0.2,
    "coverage_power": 1,
    "coverage_easing": 0.3,
}
BOUNDS = {"b": 0.95, "partial_name": 1, "stop_word": 0.6, "across_words": 1}


def grid(**choices):
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]


ANSWERS = grid(answer=(0.6, 1, 1.5), answer_link=(0.1, 0.7))
MEANING = grid(meaning_of_four=(1, 2, 3), meaning_of_seven=(2.5, 4, 6))


def weights_of(values):
    return dataclasses.replace(NOW, **values)


class Site:
    def __init__(self, data, judged):
        self.snapshot = snapshot = WhooshReader(data / "index", public_only=False).snapshot()
        self.data, self.judged = data, judged
        self.plans = [Planner(parse(entry["query"]), Speller(snapshot), Synonyms(())).plan() for entry in self.judged]
        self.paths = [unquote(snapshot.card(doc)[0].removeprefix(BASE)) for doc in range(snapshot.size)]
        scorer = Scorer(snapshot, weights_of(START))
        found = [self._features(scorer, plan, entry) for plan, entry in zip(self.plans, self.judged, strict=True)]
        found = [features for features in found if features]
        sizes = [len(features["docs"]) for features in found]
        self.starts, self.query_of = np.cumsum([0, *sizes[:-1]]), np.arange(len(found)).repeat(sizes)
        for start, features in zip(self.starts, found, strict=True):
            features["owners"] += start
        self.kept = {name: np.concatenate([features[name] for features in found]) for name in found[0]}

    @cached_property
    def with_meaning(self):
        """Each query's plan and similarities."""
        relevance.embed(self.data)
        meaning, found = Meaning(options_for(self.data), store=None), []
        for query in (parse(entry["query"]) for entry in self.judged):
            plan = Planner(query, Speller(self.snapshot, is_word=meaning.word_test(query)), Synonyms(())).plan()
            found.append((plan, meaning.similarities(query, plan.suggestion and parse(plan.suggestion), self.snapshot)))
        return found

    @cached_property
    def mrr_by_answers(self):
        return [self.mrr(weights_of(values)) for values in ANSWERS]

    @cached_property
    def mrr_by_meaning(self):
        return [self.mrr(weights_of(values), with_meaning=True) for values in MEANING]

    def mrr(self, weights, with_meaning=False):
        scorer, rankings = Scorer(self.snapshot, weights), []
        for plan, similar in self.with_meaning if with_meaning else ((plan, None) for plan in self.plans):
            ranking = rank(Pool(scorer, start=0, end=10), plan, meaning=lambda _, similar=similar: similar)
            rankings.append([self.paths[doc] for doc in ranking.matches.shown[ranking.places].tolist()])
        return mrr(rankings, self.judged)

    def smooth_mrr(self, weights):
        kept, scorer = self.kept, Scorer(self.snapshot, weights)
        owners, words, size = kept["owners"], kept["words"], len(kept["docs"])
        gains = scorer.word_gains(Postings(kept["docs"][owners], kept["counts"], kept["marks"]))
        gains += scorer.opening_gains(kept["firsts"], words[owners])
        by_role = np.array([discounts(weights).get(role, 1) for role in range(kept["roles"].max() + 1)])
        summed = np.bincount(owners, gains * kept["shares"] * by_role[kept["roles"]], size)
        summed += kept["whole_names"] + kept["partial_names"] * weights.partial_name
        summed += kept["section"]
        factors = scorer.page_factors[kept["docs"]] * scorer.coverage_factors(kept["coverage"], words)
        scores = np.log(np.maximum(summed * factors, 1e-12))
        best = np.maximum.reduceat(np.where(kept["relevant"], scores, -np.inf), self.starts)
        ahead = ~kept["relevant"] * (1 + np.tanh(SHARPNESS * (scores - best[self.query_of]))) / 2
        return (1 / (1 + np.add.reduceat(ahead, self.starts))).sum() / len(self.judged)

    def _features(self, scorer, plan, entry):
        """Of the leading pages, and of their postings. None unless a right page is among them."""
        ranking, start = rank(Pool(scorer, start=0, end=CANDIDATES), plan), scorer.weights
        matches = ranking.matches.where(places := np.sort(ranking.places))
        docs, clauses, words = matches.docs, matches.clauses, word_count(matches.clauses)
        relevant = np.array([self.paths[doc] in entry["relevant"] for doc in matches.shown.tolist()])
        if not relevant.any():
            return None
        whole = dataclasses.replace(plan, names=[name for name in plan.names if len(name.clauses) == len(clauses)])
        whole_names = by_names(scorer, whole, clauses).of(docs)
        firsts, columns = first_positions(self.snapshot, matches.by_clause, docs), []
        coverage = np.zeros(len(docs))
        for clause, found, first in zip(plan.clauses, matches.by_clause, firsts, strict=True):
            _, owners, at = np.intersect1d(docs, found.postings.docs, True, True)
            coverage[owners] += found.clause.weight * found.clause.makes_match
            each = np.ones(len(at), int)
            share = found.clause.weight / discounts(start).get(clause.role, 1)
            postings = found.postings.take(at)
            columns.append((owners, postings.counts, postings.marks, first[owners], each * clause.role, each * share))
        by_posting = map(np.concatenate, zip(*columns, strict=True))
        return {
            **dict(zip(("owners", "counts", "marks", "firsts", "roles", "shares"), by_posting, strict=True)),
            "docs": docs,
            "relevant": relevant,
            "coverage": coverage,
            "words": np.full(len(docs), words),
            "whole_names": whole_names,
            "partial_names": (by_names(scorer, plan, clauses).of(docs) - whole_names) / start.partial_name,
            "section": np.array([ranking.section_gains.get(place, 0) for place in places.tolist()]),
        }


def fit(sites, with_meaning):
    chosen = ANSWERS[np.mean([site.mrr_by_answers for site in sites], axis=0).argmax()]
    if with_meaning:
        chosen = chosen | MEANING[np.mean([site.mrr_by_meaning for site in sites], axis=0).argmax()]
    return dataclasses.replace(fit_words(sites), **chosen)


def best_peer(name, scratch, judged):
    rankings = relevance.peer_rankings(name, scratch, [entry["query"] for entry in judged])
    score, peer = max(zip((mrr(ranking, judged) for ranking in rankings), relevance.PEERS, strict=True))
    return f"{score:.3f} ({peer})"


def fit_words(sites):
    """By coordinate descent."""

    def merit(values):
        pull = PULL * sum(math.log(values[name] / START[name]) ** 2 for name in START)
        return np.mean([site.smooth_mrr(weights_of(values)) for site in sites]) - pull

    values, best = START, merit(START)
    for step in STEPS:
        for name in START:
            for factor in (step, 1 / step):
                trial = values | {name: min(float(f"{values[name] * factor:.2g}"), BOUNDS.get(name, math.inf))}
                if (found := merit(trial)) > best:
                    values, best = trial, found
                    break
    return weights_of(values)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=FITTED)
    parser.add_argument("--collection", type=Path, action="append", default=[], help="a folder in BEIR's layout")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the indexes for the next run")
    parser.add_argument("--meaning", action="store_true", help="fit and measure search by meaning too")
    parser.add_argument("--peers", action="store_true", help="add a column for the best of the peers")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.data or Path(scratch)
        for name in arguments.sites:
            if not (folder / name).exists():
                index_site(name, folder / name)
        sites = {name: Site(folder / name, judged_queries(prepare(name))) for name in arguments.sites}
        for source in arguments.collection:
            if not (folder / source.name).exists():
                index_collection(source, folder / source.name)
            sites[source.name] = Site(folder / source.name / "ours", collection_queries(source)[:QUERIES_PER_SITE])
        print(fit(sites.values(), arguments.meaning), flush=True)
        modes = [False, True][: 1 + arguments.meaning]

        def row(name):
            site, without = (
                sites[name],
                fit([site for other, site in sites.items() if other != name], arguments.meaning),
            )
            cells = [f"{site.mrr(weights, mode):.3f}" for mode in modes for weights in (NOW, without)]
            if arguments.peers:
                cells.append(relevance.in_scratch(best_peer, name, site.judged) if name in arguments.sites else "")
            return [name, *cells]

        heads = ["words", "fitted without it", "with meaning", "fitted without it"][: 2 * len(modes)]
        table(["site", *heads, *["best peer"] * arguments.peers], map(row, sites))


if __name__ == "__main__":
    main()
