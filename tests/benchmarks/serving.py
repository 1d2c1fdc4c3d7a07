"""Searches a second through `sitebee serve`, under wrk: alone, and while the same site is crawled into it.

Needs wrk and nginx. Exits with 1 if any request failed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from sitebee import Searcher
from tests.benchmarks import measure
from tests.benchmarks.doc_sites import prepare

# wrk sends no User-Agent, and without one a search would be spared the work of being counted.
SCRIPT = """
local queries, at = {}, 0
for line in io.lines(os.getenv("QUERIES")) do queries[#queries + 1] = line end
request = function()
  at = at % #queries + 1
  return wrk.format("GET", os.getenv("ROUTE") .. queries[at], {["User-Agent"] = "Mozilla/5.0"})
end
done = function(summary, latency)
  local e = summary.errors
  print(string.format("[%f, %f, %f, %d]", summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000, e.connect + e.read + e.write + e.status + e.timeout))
end
"""
API, PAGE = "/api/search?q=", "/?q="


def varied_queries(home, data):
    """The judged queries, and runs of one to three words from the snippets that they find."""
    chance, queries = random.Random(0), [entry["query"] for entry in measure.judged_queries(home)]
    with Searcher(data) as searcher:
        snippets = [hit.snippet.split() for query in queries for hit in searcher.search(query).hits]
    for words in filter(None, snippets):
        start = chance.randrange(len(words))
        queries.append(" ".join(words[start : start + chance.randint(1, 3)]))
    queries = sorted(set(queries))
    chance.shuffle(queries)
    return queries


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("site", nargs="?", default="jdk")
    parser.add_argument("--seconds", type=int, default=12)
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--workers", default="2")
    arguments = parser.parse_args()
    home = prepare(arguments.site)
    if not measure.judged_queries(home):
        parser.error("that site has no judged queries")

    with tempfile.TemporaryDirectory() as scratch:
        data, script, listed = (Path(scratch, name) for name in ("data", "queries.lua", "queries.txt"))
        measure.sitebee(data, "index", home / "site", "--base-url", "https://docs.test/")
        queries = varied_queries(home, data)
        script.write_text(SCRIPT)
        listed.write_text("\n".join(quote(query, safe="") for query in queries))

        def load(server, route, seconds=arguments.seconds):
            command = ["wrk", "-t1", f"-c{arguments.connections}", f"-d{seconds}s", "-s", script, server]
            printed = subprocess.check_output(command, env=os.environ | {"QUERIES": str(listed), "ROUTE": route})
            rate, *rest = json.loads(printed.splitlines()[-1])
            return [round(rate), *rest]

        with measure.serving(data) as (server, _):
            load(server, API, seconds=2)
            rows = [["API, one process", *load(server, API)]]
        with (
            measure.serving(data, "--workers", arguments.workers) as (server, client),
            measure.nginx(home / "site") as (url, _),
        ):
            load(server, API, seconds=3)
            rows += [["API", *load(server, API)], ["search page", *load(server, PAGE)]]
            before = client.get("/healthz").json()["pages"]
            # One row for each stretch, until the crawl has made its last commit.
            with measure.running(data, "crawl", url, env=measure.IMPOLITE) as crawl:
                while crawl.poll() is None:
                    rows.append(["API, during a crawl", *load(server, API)])
            if crawl.returncode:
                raise RuntimeError("the crawl failed")
            after = client.get("/healthz").json()["pages"]
            print(f"{len(queries):,} distinct queries; {before:,} pages, and {after:,} after the crawl")
    measure.table(["load", "searches a second", "p50 ms", "p99 ms", "errors"], rows)
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
