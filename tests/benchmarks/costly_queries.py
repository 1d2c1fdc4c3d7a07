"""Fuzz a real site with costly queries, and print the worst CPU time and extra memory of each kind."""

import argparse
import random
import tempfile
import time
import tracemalloc
from collections import defaultdict
from pathlib import Path
from string import ascii_lowercase

import msgspec

from sitebee import Searcher
from sitebee.settings.options import options_for
from tests.benchmarks.measure import table
from tests.benchmarks.relevance import index_site
from tests.costly_queries import ALPHABET, PREFIX_GROUPS, costly_options, costly_query


def commonest_words(searcher):
    """By how common they are among words with their first letter, and then by how many pages have them."""
    ranked = [entry for letter in ascii_lowercase for entry in enumerate(searcher.complete(letter, 20))]
    return [word for _, word in sorted(ranked, key=lambda e: (e[0], -searcher.search(f'"{e[1]}"', 0).total))]


def cost(call, *arguments, **options):
    """Seconds and megabytes. Tracing slows a call, so it is made twice."""
    started = time.process_time()
    call(*arguments, **options)
    seconds = time.process_time() - started
    tracemalloc.start()
    call(*arguments, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def fuzz(data, count, seed):
    rng, costs = random.Random(seed), defaultdict(list)
    with Searcher(data) as plain:
        words = commonest_words(plain)
        groups = [[*rng.sample(words[:60], 10), *(f"{word} {rng.choice(words[:9])}" for word in words[:9])]] * 3
        with Searcher(msgspec.structs.replace(options_for(data), synonyms=groups)) as with_synonyms:
            plain.search("中文 mispeling path:/")  # what a process loads once
            for query in (ALPHABET, PREFIX_GROUPS):
                costs[f"`{query[:14]} …`"].append(cost(plain.search, query, 1000))
            for _ in range(count):
                kind, query = costly_query(rng, words)
                kind, searcher = ("any, with synonyms", with_synonyms) if rng.random() < 0.1 else (kind, plain)
                costs["completions"].append(cost(searcher.complete, query, 20))
                costs[kind].append(cost(searcher.search, query, **costly_options(rng)))
    costs["all"] = [each for found in costs.values() for each in found]
    rows = ([kind, len(found), *map(max, zip(*found, strict=True))] for kind, found in costs.items())
    table(["kind", "queries", "worst CPU seconds", "worst extra MB"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", nargs="?", default="jdk")
    parser.add_argument("--data", type=Path, help="a data directory to search, in place of indexing the site")
    parser.add_argument("--queries", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.data:
            index_site(arguments.site, Path(scratch))
        fuzz(arguments.data or Path(scratch), arguments.queries, arguments.seed)


if __name__ == "__main__":
    main()
