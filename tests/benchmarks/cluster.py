"""The cluster against one machine: ranking on both engines, workers with one killed, and cost for each page.

python -m tests.benchmarks.cluster jdk    one site's row, without the workers
"""

import argparse
import json
import os
import random
import tempfile
from unittest.mock import patch

import psycopg
from opensearchpy import Urllib3HttpConnection

from sitebee import Searcher
from tests import servers
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import judged_queries, latencies, sitebee, table
from tests.benchmarks.relevance import index_site, mrr, our_paths
from tests.trials.workers import check_workers

SITES = ["jdk", "postgres", "office-zh", "office-ru"]
WARM_UP_SEARCHES = 3000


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
    with servers.postgres(brief=False) as new_database:
        if hosts := 2000 * (not arguments.sites) if arguments.hosts is None else arguments.hosts:
            print(json.dumps(check_workers(new_database, hosts, 50)._asdict()), flush=True)
        with servers.opensearch(brief=False) as [(url, _)]:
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
