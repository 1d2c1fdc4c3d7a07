"""A titles-only directory of many sites: crawl speed, politeness, memory, disk and query time.

    python -m tests.benchmarks.directory [--hosts 70000] [--keep FOLDER]

Linux only. 70,000 hosts give 1.5 million pages; run it again with 7,000 to see how the figures grow.
"""

import argparse
import random
import re
import sqlite3
import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sitebee import Searcher
from tests.benchmarks import generated_web, measure

QUERIES = 300
SCRAPY = Path(sys.executable).with_name("scrapy")


def crawl(folder, hosts):
    with generated_web.serving(generated_web.real_words(), hosts) as (urls, counts):
        (folder / "sites.csv").write_text("".join(f"{rank},{url}\n" for rank, url in enumerate(urls, 1)))
        arguments = ["-a", f"sites={folder / 'sites.csv'}", "-a", "depth=1", "-a", "titles_only=1"]
        env = {"SITEBEE_DATA": str(folder / "data"), "SCRAPY_SETTINGS_MODULE": "sitebee.settings.scrapy_settings"}
        cost = measure.run(SCRAPY, "crawl", "site", *arguments, env=env)
    return cost, counts


def stored_titles(data):
    with closing(sqlite3.connect(data / "store.sqlite")) as store:
        return store.execute("SELECT url, title FROM pages WHERE fate = 0").fetchall()


def steady_rate(data):
    """Over the middle four fifths of the pages. A small run spends most of its time on the last slow hosts."""
    with closing(sqlite3.connect(data / "store.sqlite")) as store:
        moments = [moment for (moment,) in store.execute("SELECT checked_at FROM pages ORDER BY 1")]
    first, *_, last = statistics.quantiles(moments, n=10)
    return 0.8 * len(moments) / max(last - first, 1)


def draw_queries(titles):
    """One to three neighbouring words of a title, so common words are asked for as often as they are written."""
    chance, queries = random.Random(0), {}
    while len(queries) < QUERIES:
        words = re.findall(r"\w{3,}", chance.choice(titles)[1].lower())
        start = chance.randrange(len(words) or 1)
        if query := " ".join(words[start : start + chance.choice([1, 1, 2, 2, 3])]):
            queries[query] = None
    return list(queries)


def compare_searches(folder, titles, queries):
    (folder / "peers.sqlite").unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "peers.sqlite")) as peers, Searcher(folder / "data") as searcher:
        peers.executescript("""
            PRAGMA cache_size = -1000000;
            CREATE TABLE plain (url, title);
            CREATE VIRTUAL TABLE indexed USING fts5 (url UNINDEXED, title, tokenize = porter);""")
        for table in ("plain", "indexed"):
            peers.executemany(f"INSERT INTO {table} VALUES (?, ?)", titles)
        peers.execute("INSERT INTO indexed (indexed) VALUES ('optimize')")
        peers.commit()

        def like(query):
            words = [f"%{word}%" for word in query.split()]
            condition = " AND ".join(["title LIKE ?"] * len(words))
            return peers.execute(f"SELECT count(*) FROM plain WHERE {condition}", words).fetchall()

        def fts5(query):
            words = " ".join(f'"{word}"' for word in query.split())
            return peers.execute("SELECT * FROM indexed(?) ORDER BY rank LIMIT 10", [words]).fetchall()

        searches = {"sitebee": searcher.search, "SQLite LIKE, full scan": like, "SQLite FTS5, ranked": fts5}
        return measure.latencies(searches, queries, warm_up=["the", "функция", "表格"])


def report(folder, hosts):
    data = folder / "data"
    cost, counts = crawl(folder, hosts)
    titles = stored_titles(data)
    index = measure.megabytes_on_disk(data / "index")
    store = measure.megabytes_on_disk(data) - index
    queries = draw_queries(titles)
    plain_query = next(query for query in queries if query.isascii())
    commands = {"first query": ["search", plain_query], "status": ["status"], "sites list": ["sites", "list"]}
    rows = [
        ("hosts", f"{hosts:,}"),
        ("pages, of those served", f"{len(titles):,} of {sum(map(generated_web.page_count, range(hosts))):,}"),
        ("crawl and index, s", f"{cost.seconds:,.0f}"),
        ("pages a second", f"{len(titles) / cost.seconds:,.0f}"),
        ("pages a second, without the first and last tenth", f"{steady_rate(data):,.0f}"),
        ("broken delays, of all requests", f"{counts['broken delays']:,} of {counts['requests']:,}"),
        ("peak memory of all processes, MB", f"{cost.megabytes:,.0f}"),
        ("store, MB (bytes a page)", f"{store:,.1f} ({store * 1e6 / len(titles):.0f})"),
        ("index, MB (bytes a page)", f"{index:,.1f} ({index * 1e6 / len(titles):.0f})"),
    ]
    for name, command in commands.items():
        seconds = measure.median_seconds(lambda command=command: measure.sitebee(data, *command), repeats=3)
        rows.append((f"{name} in a fresh process, s", seconds))
    measure.table(["directory", ""], rows)
    times = compare_searches(folder, titles, queries)
    measure.table(["top 10", "p50 ms", "p95 ms"], [(name, *pair) for name, pair in times.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hosts", type=int, default=70_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder to leave the data in")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if given.keep:
            given.keep.mkdir(parents=True)
        report((given.keep or Path(scratch)).resolve(), given.hosts)
