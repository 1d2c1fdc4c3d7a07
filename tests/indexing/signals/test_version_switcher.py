"""The list of versions of the PyData theme for Sphinx."""

import json

import pytest

from sitebee.crawler.sources.version_lists import read_version_lists
from tests.conftest import BASE
from tests.indexing.signals.test_versions import edition
from tests.search.manuals import addresses
from tests.website import page, redirect


def switcher(*entries, preferred=0):
    listed = [{"version": version, "url": url} for version, url in entries]
    listed[preferred]["preferred"] = True
    return json.dumps(listed)


@pytest.mark.parametrize(
    ("place", "urls", "root", "names"),
    [
        ("en/dev/_static/", [f"{BASE}en/1.0/", f"{BASE}en/dev/"], "en/", ["1.0", "dev"]),
        ("_static/", [f"{BASE}en/1.0", f"{BASE}en/dev/index.html"], "en/", ["1.0", "dev"]),
        ("dev/_static/", ["https://real.test/doc/1.0/", "https://real.test/doc/dev/"], "", ["1.0", "dev"]),
        ("", ["/oak/", "/elm/"], "", ["oak", "elm"]),
        ("v1/html/_static/", [f"{BASE}v1/html/", f"{BASE}v2/html/"], "", ["v1", "v2"]),
        ("docs/_static/", [f"{BASE}docs/1.0/", f"{BASE}docs/"], "docs/", ["1.0"]),
    ],
)
def test_a_version_s_folder_comes_from_its_url(place, urls, root, names):
    body = switcher(*zip(["1.0.3", "2.0.0.dev0"], urls, strict=True)).encode()
    lists = read_version_lists({f"{BASE}{place}switcher.json": body})
    assert lists.defaults == {BASE + root: {name: name == names[0] for name in names}}


def test_the_newest_version_s_list_says_which_is_current(sitebee):
    entries = [(f"{number}.0.4", f"https://real.test/{number}.0/") for number in (1, 2, 3)]
    lists = {
        "1.0/_static/switcher.json": switcher(entries[0]),
        "3.0/_static/switcher.json": switcher(*entries, preferred=1),
    }
    sitebee.index(edition(["1.0/", "2.0/", "3.0/"]) | lists)
    assert addresses(sitebee.search("routing")) == ["2.0/routing/"]


@pytest.mark.parametrize(("newest", "place"), [("3.0", "/3.0/_static/switcher.json"), ("oak", "/all-versions.json")])
def test_a_crawl_finds_the_list_and_the_versions_that_nothing_links_to(sitebee, website, newest, place):
    pages = {"/": redirect(f"/{newest}/", 302), place: switcher(("2.0.4", "/2.0/"), ("3.0.1", f"/{newest}/"))}
    head = f"<script>DOCUMENTATION_OPTIONS.theme_switcher_json_url = '{place}';</script>" * (newest == "oak")
    for folder in (f"{newest}/", "2.0/"):
        own = {f"/{path.removesuffix('index.html')}": text for path, text in edition([folder]).items()}
        pages |= own | {f"/{folder}": page("Start", links=list(own), head=head)}
    site = website(pages)
    for _ in range(2):
        sitebee.run("crawl", site.url)
        assert [hit.url for hit in sitebee.search("routing").hits] == [f"{site.url}2.0/routing/"]
