"""A range with facets and a sort on a shop's records: in this process, through the command and over HTTP."""

import argparse
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from sitebee import Searcher
from tests.benchmarks import measure

KINDS = ["kettle", "teapot", "toaster", "grinder", "pan", "knife", "scale", "blender", "mug", "jug"]
COLOURS = ["red", "blue", "black", "white", "steel", "green"]
SEARCHES, COMMANDS = 200, 20


def records(count):
    """Nearly each has a price of its own, and each has its own SKU, which are the costly cases for facets."""
    chance = random.Random(0)
    for number in range(count):
        kind, colour = chance.choice(KINDS), chance.choice(COLOURS)
        fields = {
            "price": f"${chance.lognormvariate(4, 1):,.2f}" if number % 100 else "on request",
            "weight": f"{chance.uniform(0.1, 9):.1f} kg",
            "brand": f"maker{chance.randrange(300)}",
            "sku": f"KT-{number}",
            "availability": chance.choice(["in stock", "out of stock"]),
            "tag": [kind, colour],
        }
        text = f"A {colour} {kind} for the kitchen, of series {chance.randrange(5000)}."
        url = f"https://shop.test/{number}"
        yield {"url": url, "title": f"{colour} {kind}", "text": text, "image": f"{url}.jpg", "fields": fields}


def asked(words, count):
    """Queries, each with a range and a sort."""
    chance = random.Random(1)
    for _ in range(count):
        low = chance.randrange(50)
        yield chance.choice(words), f"{low}..{low + chance.randrange(10, 500)}", chance.choice(["price", "-price"])


def timings(search, cases, clock=time.perf_counter):
    """Of the first search, and p50 and p95 of the others, in ms."""
    times = []
    for case in cases:
        started = clock()
        search(*case)
        times.append(1000 * (clock() - started))
    cuts = statistics.quantiles(times[1:], n=20)
    return [f"{each:.1f}" for each in (times[0], cuts[9], cuts[18])]


def in_process(data, words, clock):
    with Searcher(data) as searcher:

        def search(query, prices, sort):
            assert searcher.search(query, filters={"price": prices}, sort=sort, facets=True).ranges

        return timings(search, asked(words, SEARCHES), clock)


def rows(data):
    for name, words in {"a word of a tenth": KINDS, "a word of all": ["kitchen"], "no words": [""]}.items():
        yield [f"Python, {name}", *in_process(data, words, time.perf_counter)]
        yield [f"Python, {name}, CPU time", *in_process(data, words, time.process_time)]
    words = [*KINDS, ""]
    with measure.serving(data) as (_, client):

        def over_http(query, prices, sort):
            client.get("/api/search", params={"q": query, "filter": f"price:{prices}", "sort": sort, "facets": 1})

        yield ["HTTP", *timings(over_http, asked(words, SEARCHES))]

    def by_command(query, prices, sort):
        measure.sitebee(data, "search", query, "--filter", f"price={prices}", "--sort", sort, "--facets")

    yield ["`sitebee search`", *timings(by_command, asked(words, COMMANDS))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=100_000)
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "shop.jsonl")
        path.write_text("".join(json.dumps(record) + "\n" for record in records(size)))
        measure.sitebee(data := Path(scratch, "data"), "add", "shop", path)
        measure.table([f"{size:,} records", "first, ms", "p50", "p95"], list(rows(data)))
