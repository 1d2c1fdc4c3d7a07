"""An index after many small recrawls, against a fresh build of the same pages.

    python -m tests.benchmarks.aging [--site postgres] [--recrawls 200]

Before each recrawl five pages are edited, one is removed and one is added.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path

from sitebee import Searcher
from tests.benchmarks import measure
from tests.benchmarks.doc_sites import SITES, prepare

EDITS = 5


def change(site, chance, number):
    pages = sorted(path for path in site.rglob("*.html") if path.name != "index.html")
    *edited, renamed = chance.sample(pages, EDITS + 1)
    added = renamed.rename(site / f"added-{number}.html")
    for path in [*edited, added]:
        _insert(path, f"<p>Revised in edition {number}.</p>")
    _insert(site / "index.html", f'<a href="{added.name}">Edition {number}</a>')


def _insert(path, html):
    """After the first paragraph, which is nearly always in the main content."""
    old = path.read_bytes()
    path.write_bytes(old.replace(b"</p>", b"</p>" + html.encode(), 1) if b"</p>" in old else old + html.encode())


def main(site, recrawls):
    home, chance = prepare(site), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        pages, folders = Path(scratch, "site"), {name: Path(scratch, name) for name in ("aged", "fresh")}
        shutil.copytree(home / "site", pages)
        with measure.nginx(pages) as (url, _):
            measure.sitebee(folders["aged"], "crawl", url, env=measure.IMPOLITE)
            for number in range(recrawls):
                change(pages, chance, number)
                measure.sitebee(folders["aged"], "recrawl", "--all", "--accept", env=measure.IMPOLITE)
        shutil.copytree(folders["aged"], folders["fresh"], ignore=shutil.ignore_patterns("index"))
        measure.sitebee(folders["fresh"], "rebuild")
        queries = [judged["query"] for judged in measure.judged_queries(home)]
        with Searcher(folders["aged"]) as aged, Searcher(folders["fresh"]) as fresh:
            # Whichever goes second finds the query's words already analysed, so each goes first for half.
            halves = [
                measure.latencies({"aged": aged.search, "fresh": fresh.search}, queries[::2], ["warm up"]),
                measure.latencies({"fresh": fresh.search, "aged": aged.search}, queries[1::2], ["warm up"]),
            ]
        figures = {
            name: [measure.megabytes_on_disk(folder / "index")]
            + [(first + second) / 2 for first, second in zip(*(half[name] for half in halves), strict=True)]
            for name, folder in folders.items()
        }
    ratios = [old / new for old, new in zip(figures["aged"], figures["fresh"], strict=True)]
    rows = [(f"after {recrawls} recrawls", *figures["aged"]), ("fresh build", *figures["fresh"]), ("ratio", *ratios)]
    measure.table([site, "index MB", "p50 ms", "p95 ms"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--site",
        default="postgres",
        choices=[name for name, (*_, judge) in SITES.items() if judge.__name__ != "unjudged"],
    )
    parser.add_argument("--recrawls", type=int, default=200)
    main(**vars(parser.parse_args()))
