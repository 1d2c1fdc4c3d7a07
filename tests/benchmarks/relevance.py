"""MRR@10 beside the peers on judged documentation sites, and nDCG@10 on BEIR-style collections."""

import argparse
import json
import math
import statistics
import tempfile
from html import escape
from pathlib import Path
from urllib.parse import unquote

from sitebee import Searcher
from sitebee.settings.options import options_for
from tests.benchmarks import peers
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import judged_queries, sitebee, table

FITTED = ["python-tasks", "git-tasks", "jdk-questions", "man-zh", "jdk", "postgres", "office-zh", "office-ru", "python"]
UNSEEN = ["django", "sqlite", "office-de", "office-ja"]
BY_ENTRY = "#entry"  # after a site's name: a hit is right only if it opens the very entry
PEERS = ["Tantivy", "Omega", "Pagefind", "stock Whoosh"]
BASE = "http://docs.test/"


def mrr(rankings, judged):
    ranks = (
        next((rank for rank, path in enumerate(paths[:10], 1) if path in entry["relevant"]), math.inf)
        for paths, entry in zip(rankings, judged, strict=True)
    )
    return statistics.fmean(1 / rank for rank in ranks)


def our_paths(searcher, query, with_anchors=False):
    hits = searcher.search(query, snippets=with_anchors).hits
    return [unquote(hit.url.removeprefix(BASE)) + f"#{hit.anchor}" * with_anchors for hit in hits]


def index_site(name, data):
    # The peers read only HTML.
    sitebee(data, "index", prepare(name) / "site", "--base-url", BASE, "--include", "*.html")


def embed(data):
    sitebee(data, "rebuild", env={"SITEBEE_MEANING": "true"})


def our_rankings(data, queries, with_meaning, with_anchors=False):
    """By words, and then with meaning."""
    rankings = []
    for meaning in [False, True][: 1 + with_meaning]:
        if meaning:
            embed(data)
        with Searcher(options_for(data, meaning=meaning)) as searcher:
            rankings.append([our_paths(searcher, query, with_anchors) for query in queries])
    return rankings


def peer_rankings(name, scratch, queries):
    """In the order of PEERS."""
    site, language = prepare(name) / "site", peers.language_of(name)
    pages = list(peers.plain_pages(site))
    yield list(map(peers.Tantivy(pages, scratch / "tantivy", language).search, queries))
    peers.omega_index(site, scratch / "omega", language)
    yield peers.omega_search(scratch / "omega", queries, language)
    peers.pagefind_index(site, scratch / "pagefind")
    yield peers.pagefind_search(scratch / "pagefind", queries)
    yield list(map(peers.StockWhoosh(pages, scratch / "whoosh", language).search, queries))


def site_row(name, scratch, with_peers, with_meaning):
    name, is_by_entry = name.removesuffix(BY_ENTRY), name.endswith(BY_ENTRY)
    judged = judged_queries(prepare(name))
    queries = [entry["query"] for entry in judged]
    index_site(name, scratch / "ours")
    if is_by_entry:
        entries = [{"relevant": entry["links"]} for entry in judged]
        rankings = our_rankings(scratch / "ours", queries, with_meaning, with_anchors=True)
        return [
            name + BY_ENTRY,
            *(f"{mrr(ranking, entries):.3f}" for ranking in rankings),
            *[""] * len(PEERS * with_peers),
        ]
    rankings = our_rankings(scratch / "ours", queries, with_meaning)
    if with_peers:
        rankings += peer_rankings(name, scratch, queries)
    return [name, *(f"{mrr(ranking, judged):.3f}" for ranking in rankings)]


def read_lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def index_collection(folder, scratch):
    """Each document becomes a page. Its file name is a number, which says nothing of its subject."""
    (scratch / "site").mkdir(parents=True)
    for number, doc in enumerate(read_lines(folder / "corpus.jsonl")):
        page = f"<meta charset=utf-8><title>{escape(doc['title'])}</title><p>{escape(doc['text'])}"
        (scratch / "site" / f"d{number}.html").write_text(page, "utf-8")
    sitebee(scratch / "ours", "index", scratch / "site", "--base-url", BASE)


def collection_queries(folder):
    paths = {doc["_id"]: f"d{number}.html" for number, doc in enumerate(read_lines(folder / "corpus.jsonl"))}
    relevant = {}
    for line in (folder / "qrels.tsv").read_text().splitlines()[1:]:
        query, doc, _ = line.split("\t")
        relevant.setdefault(query, set()).add(paths[doc])
    queries = read_lines(folder / "queries.jsonl")
    return [
        {"query": query["text"], "relevant": relevant[query["_id"]]} for query in queries if query["_id"] in relevant
    ]


def ndcg(rankings, judged):
    def gain(ranks):
        return sum(1 / math.log2(rank + 2) for rank in ranks)

    return statistics.fmean(
        gain(rank for rank, path in enumerate(paths[:10]) if path in entry["relevant"])
        / gain(range(min(10, len(entry["relevant"]))))
        for paths, entry in zip(rankings, judged, strict=True)
    )


def collection_row(folder, scratch, with_meaning):
    index_collection(folder, scratch)
    judged = collection_queries(folder)
    rankings = our_rankings(scratch / "ours", [entry["query"] for entry in judged], with_meaning)
    return [folder.name, *(f"{ndcg(ranking, judged):.3f}" for ranking in rankings)]


def in_scratch(row, *arguments):
    with tempfile.TemporaryDirectory() as scratch:
        return row(arguments[0], Path(scratch), *arguments[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", default=[f"python-tasks{BY_ENTRY}", *FITTED, *UNSEEN])
    parser.add_argument("--collections", type=Path, help="a folder of collections in BEIR's layout")
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--meaning", action="store_true", help="add a column for search by meaning")
    arguments = parser.parse_args()
    meaning = ["with meaning"] * arguments.meaning
    heads = ["site", "sitebee", *meaning, *PEERS * arguments.peers]
    table(heads, (in_scratch(site_row, name, arguments.peers, arguments.meaning) for name in arguments.sites))
    if arguments.collections:
        folders = sorted(path.parent for path in arguments.collections.glob("*/qrels.tsv"))
        table(
            ["collection", "nDCG@10", *meaning],
            (in_scratch(collection_row, folder, arguments.meaning) for folder in folders),
        )


if __name__ == "__main__":
    main()
