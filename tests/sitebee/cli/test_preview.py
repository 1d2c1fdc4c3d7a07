import json

from tests.conftest import BASE
from tests.website import page, redirect

HEAD = '<meta name="keywords" content="bees, wax"><meta property="article:published_time" content="2026-05-01">'
PAGE = page(
    "Hives", "</p><h2>Frames</h2><pre>a:\n  b: 1</pre><p class=advert>Buy now.</p><p><i class=by>Elm</i>", head=HEAD
)


def test_a_url_is_shown_as_it_would_be_stored_and_nothing_is_stored(sitebee, website):
    site = website({"/old": redirect("/guide/hives.html"), "/guide/hives.html": PAGE + '<a href="other">more</a>'})
    printed = sitebee.run("preview", f"{site.url}old", "--drop", ".advert", "--field", "brand=.by")
    for line in ("title: Hives", "date: 2026-05-01", "tag: bees, wax", "brand: Elm", "## Frames", "a:\n  b: 1"):
        assert line in printed
    assert "Buy now" not in printed and not sitebee.data.exists()
    assert set(site.paths) <= {"/robots.txt", "/old", "/guide/hives.html"}
    assert "would not be stored: not found" in sitebee.run("preview", f"{site.url}none", succeeds=False)


def test_a_file_is_read_under_the_options_of_its_site(sitebee):
    sitebee.index({"hives.html": PAGE, "draft.md": "---\ndraft: true\n---\nSoon."}, "--drop", ".advert")
    shown = json.loads(sitebee.call("preview", sitebee.folder / "site/hives.html", "--json"))
    assert shown["url"] == f"{BASE}hives.html" and "Frames" in shown["markdown"] and "Buy" not in shown["markdown"]
    assert "draft: true" in sitebee.call("preview", sitebee.folder / "site/draft.md", succeeds=False)
    assert "is not a file" in sitebee.call("preview", sitebee.folder / "site", succeeds=False)
