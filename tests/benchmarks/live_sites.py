"""Crawl real wikis and blogs with no options, and count the requests beside those of wget and Scrapy.

    python -m tests.benchmarks.live_sites SCRIPTS [NAME...] [--no-peers] [--cache FOLDER] [--changes] [--port PORT]

SCRIPTS is the folder of the scripts that install, fill and serve the sites. They need root.
NAME=FOLDER measures a site that is already running, whose truth.json is in that folder.
--changes counts the requests of scheduled runs instead, before and after the script has changed its site.
Exits non-zero if a page is missed, or a crawl makes more requests than it should.
"""

import argparse
import hashlib
import http.client
import json
import pickle
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sitebee import Searcher
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.indexing.urls.identity import alias_key, normalize, split_origin
from sitebee.reports.why import why_each
from sitebee.settings.options import load_options
from tests.benchmarks import measure
from tests.servers import free_port
from tests.website import Reply, Website

SITES = {
    "mediawiki": ["mediawiki.py"],
    "mediawiki-short": ["mediawiki.py", "--short"],
    "mediawiki-no-sitemap": ["mediawiki.py", "--no-sitemap"],
    "mediawiki-query": ["mediawiki.py", "--query", "--no-sitemap"],
    "dokuwiki": ["dokuwiki.py"],
    "dokuwiki-pretty": ["dokuwiki.py", "--pretty"],
    "wordpress": ["wordpress.py"],
    "wordpress-plain": ["wordpress.py", "--plain"],
    "wordpress-blocks": ["wordpress.py", "--theme", "twentytwentythree"],
}
MOST_FOR_A_PAGE, MOST_WITHOUT_CONVENTIONS = 2, 3
MOST_WHEN_QUIET, MOST_AFTER_CHANGES = 10, 30
MOST_REQUESTS = 600  # a crawler that gets this far is stopped by errors
HOP_HEADERS = {"connection", "proxy-connection", "transfer-encoding", "content-length", "keep-alive"}
WITHOUT_CONVENTIONS = """
import sys
from sitebee.cli import main
from sitebee.indexing.urls import programs
programs.PROGRAMS.clear()
sys.exit(main())
"""
STOCK_SPIDER = """
import sys
from scrapy.crawler import CrawlerProcess
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule
import re

class Stock(CrawlSpider):
    name, start_urls, rules = "stock", [sys.argv[1]], [Rule(LinkExtractor(allow="^" + re.escape(sys.argv[1])))]

process = CrawlerProcess({"ROBOTSTXT_OBEY": True, "RETRY_ENABLED": False, "TELNETCONSOLE_ENABLED": False})
process.crawl(Stock)
process.start()
"""


class CountingProxy(Website):
    """Every crawler goes through it, so all are counted alike, and none can reach another server."""

    def __init__(self, origin, cache):
        super().__init__(fallback=self._forward)
        self._target, self._cache = origin, cache

    def requests_of(self, *command, accept=(0,)):
        self.log.clear()
        env = {"http_proxy": self.url, "https_proxy": self.url, "no_proxy": "", "NO_PROXY": "", "SITEBEE_DELAY": "0"}
        measure.run(*command, env=env, accept=accept)
        return min(sum(path.startswith(f"{self._target}/") for path in self.paths), MOST_REQUESTS + 1)

    def _forward(self, asked):
        if not asked.path.startswith(f"{self._target}/") or len(self.log) > MOST_REQUESTS:
            return Reply(status=403)
        if self._cache is None:
            return self._ask(asked)
        saved = self._cache / hashlib.sha256(asked.path.encode()).hexdigest()
        if not saved.exists():
            saved.write_bytes(pickle.dumps(self._ask(asked)))
        return pickle.loads(saved.read_bytes())

    def _ask(self, asked):
        unsent = HOP_HEADERS | {"accept-encoding"}
        connection = http.client.HTTPConnection(self._target.removeprefix("http://"), timeout=120)
        headers = {name: value for name, value in asked.headers.items() if name.lower() not in unsent}
        connection.request("GET", asked.path.removeprefix(self._target), headers=headers)
        with connection.getresponse() as answer:
            names = {name for name in answer.headers if name.lower() not in HOP_HEADERS | {"date", "server"}}
            given = {"Content-Type": None, "ETag": None} | {name: answer.headers.get_all(name) for name in names}
            return Reply(answer.read(), answer.status, given)


@contextmanager
def truth_of(name, scripts, port):
    """The list of a site's real pages, while it runs, and the command that controls it."""
    name, _, running = name.partition("=")
    if running:
        yield json.loads(Path(running, "truth.json").read_text("utf-8")), None
        return
    script, *flags = SITES[name]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)  # the database server is another user
        command = [sys.executable, scripts / script, "--port", port or free_port(), "--dir", Path(scratch, "site")]
        measure.run(*command, *flags)
        try:
            yield json.loads(Path(scratch, "site", "truth.json").read_text("utf-8")), command
        finally:
            measure.run(*command, "--stop")


def urls_of(page):
    return [normalize(url) for url in (page["url"], *page["also"])]


def missed(data, truth):
    with Store(load_options(data=data)) as store:
        return [page["url"] for page in truth if not any(each.indexed for each in why_each(store, urls_of(page)))]


def quality(data, truth):
    """The share of other pages among the top three hits for the real titles, and those of right titles and dates."""
    real = {alias_key(url) for page in truth for url in urls_of(page)}
    others, titles, dates = [], [], []
    with Searcher(data=data) as searcher:
        for page in (page for page in truth if not page["url"].endswith(".pdf")):
            hits, own = searcher.search(page["title"], 50).hits, set(map(alias_key, urls_of(page)))
            others += [alias_key(hit.url) not in real for hit in hits[:3]]
            hit = next((hit for hit in hits if alias_key(hit.url) in own), None)
            titles.append(bool(hit) and hit.title == page["title"])
            if page["shows_date"]:
                dates.append(bool(hit) and hit.date[:10] in (page["published"], page["edited"]))
    return [f"{sum(marks) / len(marks):.0%}" if marks else "" for marks in (others, titles, dates)]


def requests_of_peers(proxy, seed, scratch):
    wget = ["wget", "-q", "-r", "-l", "inf", "-nd", "-P", scratch / "wget", "--delete-after", seed]
    return [proxy.requests_of(*wget, accept=(0, 6, 8)), proxy.requests_of(sys.executable, "-c", STOCK_SPIDER, seed)]


def measured(name, truth, *, with_peers, cache):
    """A row of the table, and the targets that the site misses."""
    origin, count = split_origin(truth[0]["url"])[0], len(truth)
    proxy, seed = CountingProxy(origin, cache), f"{origin}/"
    try:
        with tempfile.TemporaryDirectory() as folder:
            data, bare_data = Path(folder, "data"), Path(folder, "bare")
            ours = proxy.requests_of(measure.SITEBEE, "--data", data, "crawl", seed)
            bare = proxy.requests_of(sys.executable, "-c", WITHOUT_CONVENTIONS, "--data", bare_data, "crawl", seed)
            peers = requests_of_peers(proxy, seed, Path(folder)) if with_peers else []
            lost, bare_lost, shares = missed(data, truth), missed(bare_data, truth), quality(data, truth)
    finally:
        proxy.close()
    faults = [f"missed {url}" for url in lost] + [f"missed {url} without conventions" for url in bare_lost]
    if ours > min([MOST_FOR_A_PAGE * count, *(peer / 2 for peer in peers)]) or bare > MOST_WITHOUT_CONVENTIONS * count:
        faults.append("too many requests")
    costs = [
        f"over {MOST_REQUESTS}" if requests > MOST_REQUESTS else f"{requests} ({requests / count:.1f})"
        for requests in (ours, bare, *peers)
    ]
    return [name, f"{count - len(lost)} of {count}", *shares, *costs], [f"{name}: {fault}" for fault in faults]


def measured_changes(name, truth, command):
    """The same for scheduled runs in which no page is due by its own clock."""
    origin = split_origin(truth[0]["url"])[0]
    proxy = CountingProxy(origin, None)
    try:
        with tempfile.TemporaryDirectory() as data:

            def scheduled_run():
                with Store(load_options(data=data)) as store, store.write() as db:
                    db.execute(sites.update().values(due_at=0))
                return proxy.requests_of(measure.SITEBEE, "--data", data, "recrawl")

            proxy.requests_of(measure.SITEBEE, "--data", data, "crawl", f"{origin}/")
            before = scheduled_run()
            changed = json.loads(subprocess.check_output([*map(str, command), "--change"]))
            requests = scheduled_run()
            faults = stale(data, truth, changed)
            after = scheduled_run()
    finally:
        proxy.close()
    row = [name, before, requests, after, "no" if faults else "yes"]
    if max(before, after) > MOST_WHEN_QUIET or requests > MOST_AFTER_CHANGES:
        faults.append("too many requests")
    return row, [f"{name}: {fault}" for fault in faults]


def stale(data, truth, changed):
    """What search still gets wrong. The scripts add one rare word to the new page, and one to the edited page."""
    faults, by_url = [], {normalize(page["url"]): page for page in truth}
    with Searcher(data=data) as searcher:
        for word, url in (("quinceharvest", changed["new"]), ("medlarorchard", changed["edited"])):
            if [normalize(hit.url) for hit in searcher.search(word).hits] != [normalize(url)]:
                faults.append(f"{word} does not find just {url}")
    gone = [by_url[normalize(url)] for url in changed["gone"]]
    return faults + [f"kept {page['url']}" for page in gone if not missed(data, [page])]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scripts", type=Path)
    parser.add_argument("names", nargs="*", default=list(SITES), help=", ".join(SITES))
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--cache", type=Path, help="keeps the answers of running sites, and replays them")
    parser.add_argument("--changes", action="store_true")
    parser.add_argument("--port", type=int, help="for the sites; any free one by default")
    options, faults = parser.parse_intermixed_args(), []
    if unknown := [name for name in options.names if "=" not in name and name not in SITES]:
        parser.error(f"no such site: {', '.join(unknown)}")
    if options.changes and any("=" in name for name in options.names):
        parser.error("--changes only changes sites that it has started")
    if options.cache:
        options.cache.mkdir(parents=True, exist_ok=True)

    def rows():
        for name in options.names:
            with truth_of(name, options.scripts, options.port) as (truth, command):
                cache = options.cache if "=" in name else None
                if options.changes:
                    row, found = measured_changes(name, truth, command)
                else:
                    name = name.partition("=")[0]
                    row, found = measured(name, truth, with_peers=not options.no_peers, cache=cache)
            faults.extend(found)
            yield row

    heads = ["site", "real pages indexed", "others in the top 3", "right titles", "right dates"]
    heads += ["requests (for each page)", "without conventions", *([] if options.no_peers else ["wget -r", "Scrapy"])]
    if options.changes:
        heads = ["site", "requests, no change", "after the changes", "no change again", "all changes found"]
    measure.table(heads, rows())
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
