"""What is found but not shown: text that a page withholds, expired pages, local paths and a seed's secrets."""

import asyncio
import json
import time
from datetime import UTC, datetime

from mcp import Client

from sitebee import Searcher
from sitebee.indexing.store.sites import add_sites
from sitebee.indexing.urls.scope import parse_seed
from sitebee.mcp import create_server
from sitebee.reports.why import why
from sitebee.web.admin.submissions import submission_status
from tests.conftest import BASE
from tests.search.pages import filler, marked
from tests.website import Reply, page, redirect

TOKEN = "q7Zx2Lk9Vb4Nw8Rt"


def robots(rules):
    return f'<meta name="robots" content="{rules}">'


def test_text_that_a_page_withholds_is_found_but_never_quoted(sitebee):
    described = '<meta name=description content="The walrus costs forty crowns today">'
    sitebee.index(
        {
            "none.html": page("None", "A walrus sleeps.", head=robots("nosnippet") + described),
            "short.html": page("Short", f"{filler(1)} narwhal {filler(2)}", head=robots("max-snippet:40")),
            "part.html": f"<title>Part</title>{described}"
            "<p>The price is <span data-nosnippet>forty crowns</span> a day."
            "<div data-nosnippet><h2 id=walrus>Walrus otter</h2><a href=none.html>walrus</a></div>"
            f"<p>{filler(3)}<h2 id=river>River</h2><p>An otter swims.",
        }
    )
    with Searcher(sitebee.data) as owner, Searcher(sitebee.data, public_only=True) as public:
        for searcher in (owner, public):
            for query in ("walrus", "crowns", "costs", '"price is forty crowns"'):
                hits = {hit.title: (hit.snippet[:21], hit.anchor) for hit in searcher.search(query).hits}
                assert hits.pop("None", ("", "")) == ("", "")
                assert hits == {"Part": ("The price is … a day.", "")}
            [short], otter = searcher.search("narwhal").hits, searcher.search("walrus otter").hits[0]
            assert len(short.snippet) <= 40 and marked(short) == ["narwhal"]
            assert (otter.snippet, otter.anchor, marked(otter)) == ("An otter swims.", "river", ["otter"])
        none, short, part = (public.page(f"{BASE}{name}.html") for name in ("none", "short", "part"))
        assert (none.text, none.description, short.text) == ("", "", filler(1)[:40])
        assert part.text.startswith("The price is a day.") and [h["text"] for h in part.headings] == ["River"]
        assert "walrus" not in repr(part).lower()

        async def read_page():
            async with Client(create_server(owner)) as client:
                return await client.call_tool("read_page", {"url": part.url})

        assert asyncio.run(read_page()).structured_content["text"] == part.markdown
        assert "crowns" not in part.markdown and part.section("walrus") is None and none.markdown == ""
        assert "forty crowns" in owner.page(part.url).text
    assert "A walrus sleeps." in sitebee.run("export")


def test_a_page_leaves_search_at_its_unavailable_after_date(sitebee, monkeypatch):
    moment = int(time.time()) + 3600
    rule = robots(f"unavailable_after: {datetime.fromtimestamp(moment, UTC):%A, %d-%b-%y %H:%M:%S GMT}")
    past = robots("unavailable_after: 2020-01-01")
    sitebee.index(
        {
            "a.html": page("A", "offer zebra", head=rule),
            "b.html": page("B", "offer"),
            "c.html": page("C", "x", head=past),
        }
    )
    sitebee.index({"a.html": page("Bare offer", head=rule)}, "--titles-only", base="https://bare.test/", name="bare")

    def seen(searcher):
        return (
            searcher.search("offer").total,
            searcher.page_count,
            searcher.complete("zeb"),
            searcher.search("zebrs").suggestion,
            bool(searcher.page(f"{BASE}a.html")),
            why(searcher.store, f"{BASE}a.html").reason,
        )

    with Searcher(sitebee.data, public_only=True) as searcher:
        assert why(searcher.store, f"{BASE}c.html").reason == "past its unavailable_after date"
        monkeypatch.setattr(time, "time", lambda: moment - 1)
        assert seen(searcher) == (3, 3, ["zebra"], "zebra", True, "indexed")
        monkeypatch.setattr(time, "time", lambda: moment)
        assert seen(searcher) == (1, 1, [], None, False, "past its unavailable_after date")


def test_visitors_learn_nothing_of_where_a_folder_lies(sitebee):
    links = ["../index.html", "../../outside.html", "/etc/x.html", "https://other.test/"]
    first = sitebee.write({"index.html": page("Home", "honey"), "a b/c.html": page("C", "wax", links)}, "zebra/one")
    second = sitebee.write({"index.html": page("Start", "more honey")}, "zebra/two")
    for folder in (first, second):
        sitebee.run("index", folder)
    with Searcher(sitebee.data) as owner, Searcher(sitebee.data, public_only=True) as public:
        homes = {hit.title: hit.url for hit in public.search("honey").hits}
        assert homes == {"Home": "local://folder-1/index.html", "Start": "local://folder-2/index.html"}
        assert {public.page(url).title: url for url in public.pages_with("honey")} == homes
        [hit] = public.search("wax path:/a%20b").hits
        assert [url for url, _ in public.page(hit.url).links] == [homes["Home"], "https://other.test/"]
        assert public.page(hit.url).url == hit.url == "local://folder-1/a%20b/c.html"
        for probe in ("zebra", "zebrs", "folder", f"path:{first}", f"site:{first.as_uri()}", "path:/!"):
            assert public.search(probe).total == 0, probe
        assert public.complete("zeb") == []
        home = (first / "index.html").as_uri()
        assert public.page(home) is public.page("local://folder-1/../one/index.html") is None
        assert [hit.url for hit in owner.search(f"honey path:{first}").hits] == [owner.page(home).url] == [home]


def test_a_seeds_token_is_sent_to_the_site_and_kept_from_visitors(sitebee, website):
    seed = f"/?lang=en&token={TOKEN}"
    site = website(
        {
            seed: page("Home", "honey", [f"/a?token={TOKEN}&n=1", f"/old?token={TOKEN}"]),
            f"/a?token={TOKEN}&n=1": page(f"At {TOKEN}", f"honey from /a?token={TOKEN}"),
            f"/old?token={TOKEN}": redirect("/new?token=renewed"),
            "/new?token=renewed": Reply(page("New", "honey"), headers={"X-Robots-Tag": "nosnippet"}),
        }
    )
    sitebee.run("crawl", site.origin + seed)
    with Searcher(sitebee.data) as owner, Searcher(sitebee.data, public_only=True) as public:
        hits = sorted(public.search("honey").hits, key=lambda hit: hit.url)
        assert [hit.url for hit in hits] == [site.url + path for path in ("?lang=en", "a?n=1", "new")]
        pages = [public.page(hit.url) for hit in hits]
        assert [found.url for found in pages] == sorted(public.pages_with("honey"))
        assert [url for url, _ in pages[0].links] == [f"{site.url}a?n=1", f"{site.url}old"]
        assert hits[2].snippet == pages[2].text == ""
        assert TOKEN not in repr((hits, pages)) and public.complete(TOKEN[:4]) == []
        for probe in ("path:/a?token=q", f"site:{site.host}/a?token=q"):
            assert (public.search(probe).total, owner.search(probe).total) == (0, 1)
        assert site.origin + seed in [json.loads(line)["url"] for line in sitebee.run("export").splitlines()]
        add_sites(owner.store, [parse_seed(f"https://docs.test{seed}")], {})
        assert submission_status(public.store, public, "docs.test").url == "https://docs.test/?lang=en"


def test_hits_can_be_kept_in_a_set(sitebee):
    sitebee.index({"a.html": "<title>Bees</title><meta name=keywords content=hives><p>Honey"})
    assert len({*sitebee.search("honey").hits, *sitebee.search("honey").hits}) == 1
