"""sitebee beside its peers, in one run: indexing, crawling, searching and starting up."""

import argparse
import os
import random
import re
import shutil
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sitebee import Searcher
from tests.benchmarks import measure, peers
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import IMPOLITE, SITEBEE, latencies, median_seconds, nginx, run, sitebee, table

SITES = ["jdk", "boost", "django", "sqlite"]
BASE = "http://docs.test/"
QUERIES = 600
WARM_UP = ["warm up", '"the first"', "path:/a sample", "mispeling"]
POLITE_PAGES, DELAY = 200, 0.5


def sample_queries(pages, letters=r"[^\W\d]{3,}", sizes=(1, 2, 2, 3), joint=" "):
    """Distinct runs of words, half from titles and half from text."""
    chance, queries = random.Random(0), {}
    while len(queries) < QUERIES:
        _, title, text = chance.choice(pages)
        words, size = re.findall(letters, chance.choice([title, text])), chance.choice(sizes)
        if len(words) >= size:
            start = chance.randrange(len(words) - size + 1)
            queries[joint.join(words[start : start + size])] = None
    return list(queries)


def prepare_tantivy(site, folder):
    """Returns queries for the site."""
    pages = list(peers.plain_pages(site))
    peers.Tantivy(pages, folder, "en")
    return sample_queries(pages)


def with_typo(query):
    longest = max(query.split(), key=len)
    middle = len(longest) // 2
    return query.replace(longest, f"{longest[:middle]}q{longest[middle + 1 :]}", 1)


class SiteRun:
    def __init__(self, name, scratch):
        self.name, self.scratch, self.data = name, scratch, scratch / "ours"
        # A copy, since one file is going to change. Every engine gets the same files: the HTML.
        self.site = scratch / "site"
        for path in (original := prepare(name) / "site").rglob("*.html"):
            (self.site / path.relative_to(original)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, self.site / path.relative_to(original))

    def index_folder(self):
        return sitebee(self.data, "index", self.site, "--base-url", BASE)

    def folder(self):
        ours = self.index_folder()
        self.pagefind = peers.pagefind_index(self.site, self.scratch / "pagefind")
        omega = peers.omega_index(self.site, self.scratch / "omega")
        peer = min(self.pagefind.seconds, omega.seconds)
        yield (
            "folder to index, s",
            ours.seconds,
            peer,
            f"Pagefind {self.pagefind.seconds:.1f}, omindex {omega.seconds:.1f}",
        )
        yield "its memory, MB", round(ours.megabytes), round(self.pagefind.megabytes), "Pagefind"

    def crawl(self):
        data = self.scratch / "crawled"
        with nginx(self.site) as (url, log):
            ours = sitebee(data, "crawl", url, env=IMPOLITE)
            log.write_text("")
            index_before = sorted((data / "index").iterdir())
            again = sitebee(data, "recrawl", "--all", env=IMPOLITE)
            bodies = sum(line.startswith("200 ") for line in log.read_text().splitlines())
            is_untouched = index_before == sorted((data / "index").iterdir())
            # Left alone, wget follows links to other ports.
            flags = ["-q", "-r", "-l", "inf", "-nH", "--accept-regex", f"^{url}"]
            wget = run("wget", *flags, "-P", self.scratch / "mirror", url, accept=(0, 8))
        pagefind = peers.pagefind_index(self.scratch / "mirror", self.scratch / "mirror-pagefind")
        with Searcher(data) as searcher:
            pages = f"{searcher.page_count:,} pages of wget's {len(list((self.scratch / 'mirror').rglob('*.html'))):,}"
        peer = wget.seconds + pagefind.seconds
        yield (
            "crawl to index, s",
            ours.seconds,
            peer,
            f"wget {wget.seconds:.1f} + Pagefind; {pages}; {ours.megabytes:.0f} MB",
        )
        note = f"our first crawl; {bodies} bodies, index {'untouched' if is_untouched else 'rewritten'}"
        yield "unchanged recrawl, s", again.seconds, ours.seconds, note

    def one_change(self):
        files = sorted(self.site.rglob("*.html"))

        def change(addition, others):
            """A change counts once its new word is found, which it is not in a page's chrome."""
            for _ in range(100):
                path, word = random.choice(files), f"fresh{random.getrandbits(30)}"
                html = path.read_bytes()
                at = random.choice([0, *(end.end() for end in re.finditer(rb"</(p|h1|div)>", html))])
                for other in others:
                    other.write_bytes(other.read_bytes())
                path.write_bytes(html[:at] + addition.format(word).encode() + html[at:])
                os.sync()
                costs = measure.until_searchable(self.data, "index", self.site, "--base-url", BASE)
                with Searcher(self.data) as searcher:
                    if searcher.search(word).total:
                        return [cost.seconds for cost in costs]
            raise RuntimeError("no change was found")

        random.seed(0)
        changes = {
            "a rewritten build in which one page differs": (" {} ", files),
            "one file's links changed": (' <a href="/">{}</a> ', []),
        }
        for label, edit in changes.items():
            searchable, ended = map(statistics.median, zip(*(change(*edit) for _ in range(9)), strict=True))
            note = f"Pagefind's full rebuild; our run ends after {ended:.2f}"
            yield f"{label}, until searchable, s", searchable, self.pagefind.seconds, note

    def queries(self):
        # Elsewhere, since a heap that has held a whole site's text slows every engine in it.
        with ProcessPoolExecutor(1) as elsewhere:
            queries = elsewhere.submit(prepare_tantivy, self.site, self.scratch / "tantivy").result()
        tantivy = peers.Tantivy([], self.scratch / "tantivy", "en")
        os.sync()
        with Searcher(self.data) as searcher:
            for label, snippets in (("with snippets", True), ("without snippets", False)):
                searches = {
                    "ours": lambda query, snippets=snippets: searcher.search(query, snippets=snippets),
                    "peer": lambda query, snippets=snippets: tantivy.search(query, snippets),
                }
                times = latencies(searches, queries, WARM_UP)
                for at, percentile in enumerate(("p50", "p95")):
                    yield f"top 10 {label}, {percentile} ms", times["ours"][at], times["peer"][at], "Tantivy"
            features = {
                "plain": searcher.search,
                "phrase": lambda query: searcher.search(f'"{query}"'),
                "filters and facets": lambda query: searcher.search(
                    f"{query} site:docs.test path:/ type:html", facets=True
                ),
                "typo": lambda query: searcher.search(with_typo(query)),
                "completion": lambda query: searcher.complete(query[: query.rfind(" ") + 3]),
            }
            times = latencies(features, queries, WARM_UP)
        plain = times.pop("plain")[1]
        yield from ((f"{name}, p95 ms", p95, plain, "our plain query") for name, (_, p95) in times.items())
        process = median_seconds(lambda: sitebee(self.data, "search", queries.pop()), 9)
        yield "`sitebee search` as a process, s", process, 0.4, "the target"

    def rows(self):
        for job in (self.folder, self.crawl, self.queries, self.one_change):
            yield from job()


def chinese_rows(scratch):
    run = SiteRun("office-zh", scratch)
    run.index_folder()
    pages = list(peers.plain_pages(run.site))
    chinese, plain = sample_queries(pages, "[一-鿿]", (2, 4, 6), ""), sample_queries(pages, "[A-Za-z]{3,}")
    with Searcher(run.data) as searcher:
        p95s = [latencies({"": searcher.search}, queries, ["预热"])[""][1] for queries in (chinese, plain)]
    yield "Chinese, p95 ms", *p95s, "our plain query on that site"
    process = median_seconds(lambda: sitebee(run.data, "search", chinese.pop()), 9)
    yield "`sitebee search` as a process, s", process, 0.8, "the target"


def general_rows(scratch):
    yield "`sitebee --help`, s", median_seconds(lambda: run(SITEBEE, "--help"), 9), 0.15, "the target"
    (scratch / "site").mkdir()
    for number in range(POLITE_PAGES):
        links = "".join(f'<a href="{2 * number + n}.html">on</a>' for n in (1, 2) if 2 * number + n < POLITE_PAGES)
        (scratch / "site" / f"{number or 'index'}.html").write_text(f"<title>Page {number}</title>{links}")
    with nginx(scratch / "site") as (url, _):
        polite = sitebee(scratch / "data", "crawl", url)
    yield f"a polite crawl of {POLITE_PAGES} pages, s", polite.seconds, POLITE_PAGES * DELAY, "pages times the delay"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", help=f"default: {' '.join(SITES)}, then Chinese and a polite crawl")
    arguments = parser.parse_args()
    jobs = {name: lambda scratch, name=name: SiteRun(name, scratch).rows() for name in arguments.sites or SITES}
    if not arguments.sites:
        jobs |= {"office-zh": chinese_rows, "any": general_rows}

    def rows():
        for name, job in jobs.items():
            with tempfile.TemporaryDirectory() as scratch:
                for label, ours, peer, note in job(Path(scratch)):
                    yield [name, label, ours, peer, f"{peer / ours:.2f}", note]

    table(["site", "job", "sitebee", "peer", "peer ÷ sitebee", "the peer"], rows())


if __name__ == "__main__":
    main()
