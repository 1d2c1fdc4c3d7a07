"""Bytes that have been read before are not parsed again, and all that can change their reading still does."""

import time
from itertools import count

import pytest

from sitebee.crawler.parsers import Parsers
from sitebee.indexing.extract.extractor import read
from sitebee.indexing.extract.source import Rules, Source
from sitebee.indexing.extract.source_digest import source_digest
from tests.conftest import BASE
from tests.website import Reply, page
from tests.zoo import zoo, zoo_files

STAMPS = [
    "<!-- Built on 2027-01-0{} -->",
    '<script src="/app.{}f3a.js" integrity="sha256-{}"></script>',
    "<link href=/site.css?v={} rel=stylesheet>",
    '<meta name="build-time" content="{}">',
    '<meta name="generator" content="javadoc/Class"><meta name="dc.created" content="2027-01-0{}">',
    "<footer><p>Generated on {} January</p></footer>",
]
CHANGES = [
    "<p>Generated on {} January</p>",
    "<xmp><!-- {} --></xmp>",
    '<meta name="description" content="<!-- {} -->">',
    '<meta name="robots" content="max-snippet:{}">',
    '<meta name="dc.created" content="2027-01-0{}">',
    '<link rel="canonical" href="/{}">',
    "<script>location.replace('/{}')</script>",
    '<footer><a href="/{}">Built by us</a></footer>',
    "<figure><footer>Built in {}</footer></figure>",
    "<footer data-pagefind-body>Built in {}</footer>",
    '<footer><span data-pagefind-filter="tag">Built for {}</span></footer>',
]


def versions(markup, length):
    html = page("Title", "<b>word</b> " * length).replace("</body>", f"{markup}</body>")
    return [html.replace("{}", number).encode() for number in ("4", "5")]


@pytest.mark.parametrize("length", [1, 5000])
@pytest.mark.parametrize("markup", STAMPS + CHANGES)
def test_a_digest_passes_over_stamps_and_only_over_what_is_not_kept(markup, length):
    bodies = versions(markup, length)

    def is_known(rules, is_html=True):
        known = source_digest(bodies[0], rules, is_html=is_html)
        return known == source_digest(bodies[1], rules, is_html=is_html, known=known)

    assert is_known(Rules()) == (markup in STAMPS)
    if markup in STAMPS:
        assert read(Source(BASE, bodies[0], "html")) == read(Source(BASE, bodies[1], "html"))
    assert not (is_known(Rules(fields=(("build", "footer"),))) or is_known(Rules(), is_html=False))


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that are parsed."""
    names, read_files = [], Parsers.read_files

    def noting(self, files, rules):
        names.extend(url.removeprefix(BASE) for _, url, _ in files)
        return read_files(self, files, rules)

    monkeypatch.setattr(Parsers, "read_files", noting)
    return names


def test_of_a_rewritten_build_only_the_page_that_differs_is_parsed(sitebee, parsed):
    def build(number):
        assets = f"<script src=app.{number}.js></script><!-- build {number} --></head>"
        return {name: html.replace("</head>", assets) for name, html in zoo_files().items()} | {"notes.md": "# Notes"}

    sitebee.index(build(9))
    before = sitebee.index_files()
    parsed.clear()
    sitebee.index(build(10))
    assert (parsed, sitebee.index_files()) == ([], before)
    sitebee.index(build(11) | {"ant.html": page("Ant", "A zebra.")})
    assert (parsed, sitebee.found("zebra")) == (["ant.html"], ["ant.html"])
    sitebee.index(build(11), "--titles-only")
    assert sitebee.found("animal") == []


def test_a_rewritten_draft_comes_in_when_its_date_has_passed(sitebee):
    starts = int(time.time()) + 3
    files = zoo_files() | {"soon.md": f"---\npublishDate: {time.strftime('%FT%TZ', time.gmtime(starts))}\n---\nZebra."}
    sitebee.index(files)
    time.sleep(max(starts - time.time(), 0))
    sitebee.index(files)
    assert sitebee.found("zebra") == ["soon.md"]


def serve(website, **headers):
    """A site whose pages have a new ETag at each request."""
    numbers, pages = count(), zoo()
    return website(fallback=lambda asked: (
        Reply(pages[asked.path], headers={"ETag": f'"{next(numbers)}"'} | headers.get(asked.path[1:], {}))
        if asked.path in pages else Reply(status=404)
    )), headers  # fmt: skip


def test_a_server_s_same_bytes_are_not_parsed_but_its_new_headers_count(sitebee, website):
    site, headers = serve(website)
    sitebee.run("crawl", site.url)
    # A parse would put these right.
    sitebee.sql("UPDATE pages SET title = 'Unparsed', etag = 'old' WHERE depth > 0")
    headers["ant"] = {"X-Robots-Tag": "noindex"}
    headers["bee"] = {"Content-Type": "text/html; charset=koi8-r"}
    headers["cat"] = {"Link": "</dog>; rel=canonical"}
    headers["dog"] = {"Link": "</app.1.js>; rel=preload"}
    sitebee.run("recrawl", "--all")
    unparsed = sitebee.sql("SELECT url FROM pages WHERE title = 'Unparsed' AND etag != 'old' ORDER BY url")
    assert [url.removeprefix(site.url) for (url,) in unparsed] == ["dog", "eel", "fox", "gnu", "hen"]
    assert "ant" not in sitebee.found("animal")


def test_a_pipeline_sees_every_page_that_is_sent(sitebee, website):
    site, _ = serve(website)
    sitebee.run("crawl", site.url)
    stage = "class Mark:\n    def process_item(self, item):\n        item.title += ' zebra'\n        return item\n"
    env = {"PYTHONPATH": str(sitebee.write({"marking.py": stage}, "code"))}
    sitebee.let_days_pass(30)
    sitebee.scrapy("-s", 'ITEM_PIPELINES={"marking.Mark": 100, "sitebee.crawler.pipeline.StorePipeline": 900}', env=env)
    assert len(sitebee.found("zebra")) == len(zoo())
    sitebee.run("recrawl", "--all")
    assert sitebee.found("zebra") == []
