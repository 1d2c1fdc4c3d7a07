"""Every command and endpoint on 20 pages, on jdk, and on ten times jdk. Nothing should grow faster than its job."""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from parsel import Selector

from sitebee import Searcher, refresh
from tests.benchmarks import measure
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import IMPOLITE, SITEBEE, cost_table, milliseconds, nginx, run, serving, sitebee

EDITIONS = ["Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Grove", "Heath", "Islet", "Knoll"]
SIZES = {20: (1, 19), 10_000: (1, None), 100_000: (10, None)}  # editions, and the pages of each if not all
ENDPOINTS = [
    "/",
    "/?q=string+list",
    "/api/search?q=string+list",
    "/api/search?q=string&page=900",
    '/api/search?q="the+specified"&facets=1',
    "/api/search?q=strnig+path:/Amber/&sort=date",
    "/api/search?q=how+do+I+read+a+file+line+by+line%3F",
    "/api/suggest?q=str",
    "/api/popular",
    "/submit",
    "/healthz",
    "/admin",
]


def make_site(folder, editions, pages):
    """Editions of jdk, each under its own name, so that they are near-copies of each other and not copies."""
    jdk = prepare("jdk") / "site"
    files = sorted(jdk.rglob("*.html"))
    files = files[len(files) // 2 :][:pages] if pages else files
    for edition in editions:
        for path in files:
            (target := folder / edition / path.relative_to(jdk)).parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(path.read_bytes().replace(b"Java SE", edition.encode()))
    starts = [path.relative_to(jdk) for path in files] if pages else ["index.html"]
    links = "".join(f'<a href="{edition}/{start}">{edition}</a>' for edition in editions for start in starts)
    (folder / "index.html").write_text(f"<title>Editions</title>{links}")
    return folder / editions[0] / files[-1].relative_to(jdk)


def has_hits(data, query):
    with Searcher(data) as searcher:
        return bool(searcher.search(query).total)


def write_news(site, number):
    """A page that nothing links to. Returns its path, and a query that finds only it."""
    (path := site / "news" / f"{number}.html").parent.mkdir(exist_ok=True)
    path.write_text(f"<title>News {number}</title><p>The word of the day is news{number}x.</p>")
    return f"news/{number}.html", f'"news{number}x"'


def upkeep(site, data, url):
    """Small jobs on a crawled site."""
    scrapy = [Path(sys.executable).with_name("scrapy"), "crawl", "site"]
    settings = {"SCRAPY_SETTINGS_MODULE": "sitebee.settings.scrapy_settings", "SITEBEE_DATA": str(data)}
    for job, cost in {"recrawl": sitebee(data, "recrawl"), "scrapy crawl site": run(*scrapy, env=settings)}.items():
        assert "Nothing is due" in cost.output, cost.output
        yield f"{job}, nothing due", cost
    paths, queries = zip(*(write_news(site, number) for number in range(6)), strict=True)
    yield "sitebee.refresh, one page", milliseconds(lambda number: refresh(url + paths[number], data=data, delay=0), 4)
    yield "refresh, one page", sitebee(data, "refresh", url + paths[5], env=IMPOLITE)
    assert all(has_hits(data, query) for query in queries)
    searchable, ended = measure.until_searchable(data, "sites", "add", url, "--follow-only", f"/{paths[0]}")
    assert not has_hits(data, queries[0])
    yield "sites add --follow-only, of one page: searchable", searchable
    yield "sites add --follow-only, of one page: ended", ended


def admin(data, url, *, has_clutter):
    """An owner's visit to a crawled site, after `upkeep`. Each request is timed once, as the owner waits for it."""
    with serving(data, env={"SITEBEE_ADMIN_TOKEN": "benchmark"}, kill=True) as (_, client):

        def ask(path, form=None):
            started = time.perf_counter()
            reply = client.request("POST" if form else "GET", path, data=form, timeout=600)
            return Selector(reply.text or "<p>"), 1000 * (time.perf_counter() - started)

        def is_found(query):
            return bool(client.get("/api/search", params={"q": query}).json()["total"])

        def decide(job, query, **form):
            question, cost = ask("/admin", hidden | form)
            assert question.css(".question h2").re(r"This (?:deletes|hides) \d") and is_found(query), question.get()
            yield f"/admin, {job}: the preview", cost
            yield f"/admin, {job}: confirmed", ask("/admin", hidden | form | {"confirmed": "1"})[1]
            assert not is_found(query)

        def options_form():
            page, _ = ask(f"{home}&part=options")
            switches = dict.fromkeys(page.css("#options [checked]::attr(name)").getall(), "on")
            fields = page.css("#options [type=hidden]")
            return switches | {field.attrib["name"]: field.attrib["value"] for field in fields}

        client.post("/admin", data={"token": "benchmark"})
        page, cost = ask(home := "/admin?view=site&id=1")
        assert page.css("#status") and (page.css("#clutter h3") or not has_clutter), page.get()
        yield "/admin, a site's page, as it looks for clutter", cost
        yield "/admin, a site's page again", ask(home)[1]
        hidden = {name: options_form()[name] for name in ("form_token", "site")}
        yield from decide("exclude a page", '"news1x"', action="leave_out", option="exclude", patterns="/news/1.html")
        yield from decide("take down a folder", '"news2x"', action="take_down", url=f"{url}news/")
        private = options_form() | {"option_public": ""}
        yield from decide("make the site private", "editions", action="save_options", **private)


def commands(scratch, editions, pages):
    site, data = scratch / "site", scratch / "data"
    last = make_site(site, editions, pages)
    with nginx(site) as (url, _):
        yield "crawl", sitebee(scratch / "crawled", "crawl", url, env=IMPOLITE)
        yield "recrawl --all", sitebee(scratch / "crawled", "recrawl", "--all", env=IMPOLITE)
        yield from upkeep(site, scratch / "crawled", url)
    yield from admin(scratch / "crawled", url, has_clutter=not pages)
    shutil.rmtree(scratch / "crawled")
    shutil.rmtree(site / "news")
    index = ["index", site, "--base-url", "http://docs.test/"]
    yield "index", sitebee(data, *index)
    yield "index, nothing changed", sitebee(data, *index)
    last.write_text(last.read_text().replace("</main>", '<a href="/">new</a></main>'))
    searchable, ended = measure.until_searchable(data, *index)
    yield "index, one link changed: searchable", searchable
    yield "index, one link changed: ended", ended
    for path in site.rglob("*.html"):
        path.touch()
    last.write_text(last.read_text().replace("</main>", "<p>rebuilt1x</p></main>"))
    yield "index, all files rewritten and one changed", (cost := sitebee(data, *index))
    assert "(0 added, 1 changed, 0 removed)" in cost.output and has_hits(data, '"rebuilt1x"'), cost.output
    for command in (
        "search list",
        "status",
        "sites list",
        "why http://docs.test/index.html",
        "broken",
        "queries",
        "rebuild",
    ):
        yield command.partition(" http")[0], sitebee(data, *command.split())
    yield "export", run("sh", "-c", f'"{SITEBEE}" --data "{data}" export > /dev/null')
    yield "backup", sitebee(data, "backup", scratch / "backup.sqlite")
    yield from endpoints(data)
    yield "sites remove", sitebee(data, "sites", "remove", "1")


def endpoints(data):
    with serving(data, env={"SITEBEE_ADMIN_TOKEN": "benchmark"}) as (_, client):
        client.post("/admin", data={"token": "benchmark"})
        assert client.cookies, "not signed in"
        for path in ENDPOINTS:
            yield f"GET {path}", milliseconds(lambda _, path=path: client.get(path), 9)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=list(SIZES), help="any of 20, 10000 and 100000")
    columns = {}
    for size in parser.parse_args().sizes:
        editions, pages = SIZES[size]
        with tempfile.TemporaryDirectory() as scratch:
            columns[f"{size:,} pages"] = {
                f"`{job}`": cost for job, cost in commands(Path(scratch), EDITIONS[:editions], pages)
            }
    cost_table(columns)


if __name__ == "__main__":
    main()
