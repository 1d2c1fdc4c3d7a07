"""The cluster against one machine: ranking on both engines, workers with one killed, and cost for each page.

python -m tests.benchmarks.cluster jdk    one site's row, without the workers
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psycopg
from opensearchpy import Urllib3HttpConnection

from sitebee import Searcher
from tests import servers
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import SITEBEE, judged_queries, latencies, sitebee, table
from tests.benchmarks.relevance import index_site, mrr, our_paths

PAGES = ("/", "/a", "/b", "/c")
SITES = ["jdk", "postgres", "office-zh", "office-ru"]
WARM_UP_SEARCHES = 3000


class Outcome(NamedTuple):
    pages: int
    expected_pages: int
    are_equal: bool
    overlaps: int  # sites that two workers were on at once
    taken_over: int


class _Web(ThreadingHTTPServer):
    """Many sites on one port: each address in 127.0.0.0/8 is one. Workers are told apart by their contact."""

    request_queue_size = 1024

    def __init__(self):
        super().__init__(("", 0), _Page)
        self.visitors = defaultdict(list)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def verify_request(self, request, address):
        return address[0].startswith("127.")

    def handle_error(self, *_):
        """A killed worker hangs up."""


class _Page(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.headers["Host"]
        self.server.visitors[host].append(self.headers["User-Agent"].rpartition("+")[2].rstrip(")"))
        links = "".join(f'<a href="{path}">go</a>' for path in PAGES)
        self.send_response(200 if self.path in PAGES else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<title>{self.path} of {host}</title><p>All about {self.path}</p>{links}".encode())

    def log_message(self, *_):
        pass


def check_workers(new_database, site_count, at_once):
    with tempfile.TemporaryDirectory() as scratch, _Web() as web:
        hosts = (f"http://127.1.{n // 250}.{n % 250 + 1}:{web.server_port}/\n" for n in range(site_count))
        Path(scratch, "sites.txt").write_text("".join(hosts))

        def crawl(workers):
            data = f"{scratch}/{workers[0]}"  # an index belongs to one store
            env = {"SITEBEE_DATABASE_URL": new_database(), "SITEBEE_DATA": data, "SITEBEE_DELAY": "0.1"}
            env = os.environ | env | {"SITEBEE_SITES_AT_ONCE": str(at_once), "SITEBEE_WORKERS": "1"}
            subprocess.run(
                [SITEBEE, "sites", "import", f"{scratch}/sites.txt"], env=env, check=True, capture_output=True
            )
            web.visitors.clear()
            options = {"stdout": subprocess.DEVNULL}
            running = [
                subprocess.Popen([SITEBEE, "recrawl"], env=env | {"SITEBEE_CONTACT": w}, **options) for w in workers
            ]
            if len(workers) > 1:
                while running[0].poll() is None and not _is_midway(web, workers[0], site_count):
                    time.sleep(0.01)
                running[0].kill()
            assert [process.wait() for process in running][-1] == 0
            exported = subprocess.run([SITEBEE, "export"], env=env, check=True, capture_output=True).stdout
            return sorted(exported.splitlines())

        alone, together = crawl(["alone"]), crawl(["killed", "second", "third"])
        web.shutdown()
    turns = [[w for n, w in enumerate(log) if not n or log[n - 1] != w] for log in web.visitors.values()]
    taken_over = sum(len(workers) == 2 and workers[0] == "killed" for workers in turns)
    return Outcome(
        len(together), len(alone), alone == together, sum(len(w) > 1 for w in turns) - taken_over, taken_over
    )


def _is_midway(web, worker, site_count):
    logs = list(web.visitors.values())
    return len(logs) > site_count / 3 and any(log == [worker] for log in logs)


def timed(searcher, index_url, queries, warm_up_count):
    """Java compiles OpenSearch while it runs. It warms up on other queries, and its caches are then emptied."""
    words, rng = " ".join(queries).replace(".", " ").split(), random.Random(0)
    for _ in range(warm_up_count):
        searcher.search(" ".join(rng.sample(words, rng.randint(2, 3))))
    servers.ask(f"{index_url}/_cache/clear?query=true&request=true", "POST")
    return latencies({"": searcher.search}, queries)[""]


def traffic(searcher, queries):
    """Mean requests, kB sent and kB received for each search."""
    perform, exchanges = Urllib3HttpConnection.perform_request, []

    def counted(connection, method, url, params, body, **options):
        status, headers, answer = perform(connection, method, url, params, body, **options)
        exchanges.append((1, len(body) / 1000, len(answer.encode()) / 1000))
        return status, headers, answer

    with patch.object(Urllib3HttpConnection, "perform_request", counted):
        for query in queries:
            searcher.search(query)
    return [sum(column) / len(queries) for column in zip(*exchanges, strict=True)]


def engine_row(name, new_database, url):
    judged = judged_queries(prepare(name))
    queries = [entry["query"] for entry in judged]
    cluster = {"SITEBEE_DATABASE_URL": new_database(), "SITEBEE_OPENSEARCH_URL": url, "SITEBEE_OPENSEARCH_INDEX": name}
    with tempfile.TemporaryDirectory() as data:
        index_site(name, data)
        with Searcher(data) as local, patch.dict(os.environ, cluster):
            moving = sitebee(data, "move-to-cluster")
            with Searcher(data) as remote:
                scores = [
                    mrr([our_paths(searcher, query) for query in queries], judged) for searcher in (local, remote)
                ]
                times = [timed(remote, f"{url}/{name}", queries, count) for count in (0, WARM_UP_SEARCHES)]
                pages, exchanged = remote.page_count, traffic(remote, queries)
    with psycopg.connect(cluster["SITEBEE_DATABASE_URL"]) as db:
        [stored] = db.execute("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables").fetchone()
    servers.ask(f"{url}/{name}/_flush", "POST")
    indexed = servers.ask(f"{url}/{name}/_stats/store")["_all"]["primaries"]["store"]["size_in_bytes"]
    costs = [*exchanged, float(stored) / pages / 1000, indexed / pages / 1000, pages / moving.seconds]
    return [name, *(f"{score:.3f}" for score in scores), *(f"{p50:.1f} / {p95:.1f}" for p50, p95 in times), *costs]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sites", nargs="*")
    parser.add_argument("--hosts", type=int, help="for the workers: 2000, or none if sites are named")
    arguments = parser.parse_args()
    with servers.postgres() as new_database:
        if hosts := 2000 * (not arguments.sites) if arguments.hosts is None else arguments.hosts:
            print(json.dumps(check_workers(new_database, hosts, 50)._asdict()), flush=True)
        with servers.opensearch() as [(url, _)]:
            heads = [
                "site",
                "MRR Whoosh",
                "MRR OpenSearch",
                "p50 / p95 ms, just started",
                "p50 / p95 ms, warm",
                "requests",
                "kB sent",
                "kB received",
                "store kB/page",
                "index kB/page",
                "pages/s",
            ]
            table(heads, (engine_row(name, new_database, url) for name in arguments.sites or SITES))


if __name__ == "__main__":
    main()
