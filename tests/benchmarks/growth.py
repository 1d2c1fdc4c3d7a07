"""Every command and endpoint on 20 pages, on jdk, and on ten times jdk. Nothing should grow faster than its job."""

import shutil
import tempfile
from pathlib import Path

from tests.benchmarks import measure
from tests.benchmarks.doc_sites import prepare
from tests.benchmarks.measure import IMPOLITE, SITEBEE, cost_table, milliseconds, nginx, run, serving, sitebee

EDITIONS = ["Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Grove", "Heath", "Islet", "Knoll"]
ENDPOINTS = [
    "/",
    "/?q=string+list",
    "/api/search?q=string+list",
    "/api/search?q=string&page=900",
    '/api/search?q="the+specified"&facets=1',
    "/api/search?q=strnig+path:/Amber/&sort=date",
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


def commands(scratch, editions, pages):
    site, data = scratch / "site", scratch / "data"
    last = make_site(site, editions, pages)
    with nginx(site) as (url, _):
        yield "crawl", sitebee(scratch / "crawled", "crawl", url, env=IMPOLITE)
        yield "recrawl --all", sitebee(scratch / "crawled", "recrawl", "--all", env=IMPOLITE)
    shutil.rmtree(scratch / "crawled")
    index = ["index", site, "--base-url", "http://docs.test/"]
    yield "index", sitebee(data, *index)
    yield "index, nothing changed", sitebee(data, *index)
    last.write_text(last.read_text().replace("</main>", '<a href="/">new</a></main>'))
    searchable, ended = measure.until_searchable(data, *index)
    yield "index, one link changed: searchable", searchable
    yield "index, one link changed: ended", ended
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
    columns = {}
    for size, (editions, pages) in {"20 pages": (1, 19), "10,000": (1, None), "100,000": (10, None)}.items():
        with tempfile.TemporaryDirectory() as scratch:
            columns[size] = {f"`{job}`": cost for job, cost in commands(Path(scratch), EDITIONS[:editions], pages)}
    cost_table(columns)


if __name__ == "__main__":
    main()
