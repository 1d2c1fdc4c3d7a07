"""Searches a second through `sitebee serve`, under wrk: alone, and while the same site is crawled into it.

    python -m tests.benchmarks.serving ~/.cache/doc-sites/jdk [--seconds 20] [--connections 8]

The folder comes from tests.benchmarks.doc_sites. Needs wrk and nginx. Exits with 1 if any request failed.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from tests.benchmarks import measure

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
    from sitebee import Searcher

    chance, queries = random.Random(0), [entry["query"] for entry in measure.judged_queries(home)]
    with Searcher(data) as searcher:
        snippets = [hit.snippet.split() for query in queries for hit in searcher.search(query).hits]
    for words in filter(None, snippets):
        start = chance.randrange(len(words))
        queries.append(" ".join(words[start : start + chance.randint(1, 3)]))
    queries = sorted(set(queries))
    chance.shuffle(queries)
    return queries


@contextmanager
def running(data, *arguments, env=None):
    command = [measure.SITEBEE, "--data", data, *arguments]
    with subprocess.Popen(command, env=os.environ | (env or {}), stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--connections", type=int, default=8)
    arguments = parser.parse_args()
    site, port = arguments.home.resolve() / "site", measure.free_port()
    if not measure.judged_queries(arguments.home):
        parser.error("that site has no judged queries")
    server = f"http://127.0.0.1:{port}"

    with tempfile.TemporaryDirectory() as scratch:
        data, script, listed = (Path(scratch, name) for name in ("data", "queries.lua", "queries.txt"))
        measure.sitebee(data, "index", site, "--base-url", "https://docs.test/")
        queries = varied_queries(arguments.home, data)
        script.write_text(SCRIPT)
        listed.write_text("\n".join(quote(query, safe="") for query in queries))

        def load(route, seconds=arguments.seconds):
            command = ["wrk", "-t1", f"-c{arguments.connections}", f"-d{seconds}s", "-s", script, server]
            printed = subprocess.check_output(command, env=os.environ | {"QUERIES": str(listed), "ROUTE": route})
            rate, *rest = json.loads(printed.splitlines()[-1])
            return [round(rate), *rest]

        def page_count():
            with urlopen(f"{server}/healthz") as response:
                return json.load(response)["pages"]

        unlimited = {"SITEBEE_REQUESTS_PER_MINUTE": "0"}
        with running(data, "serve", "--port", str(port), env=unlimited), measure.nginx(site) as (url, _):
            measure.wait_for_port(port)
            load(API, seconds=1)
            rows, before = [["API", *load(API)], ["search page", *load(PAGE)]], page_count()
            # One row for each stretch, until the crawl has made its last commit.
            with running(data, "crawl", url, env=measure.IMPOLITE) as crawl:
                while crawl.poll() is None:
                    rows.append(["API, during a crawl", *load(API)])
            if crawl.returncode:
                raise RuntimeError("the crawl failed")
            print(f"{len(queries):,} distinct queries; {before:,} pages, and {page_count():,} after the crawl")
    measure.table(["load", "searches a second", "p50 ms", "p99 ms", "errors"], rows)
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
