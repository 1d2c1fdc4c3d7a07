"""Which folders are versions, and which of them is current."""

import pytest

from tests.conftest import BASE
from tests.search.manuals import addresses, manual
from tests.website import page, redirect

LIST = '[{"version": "v2", "aliases": []}, {"version": "v1", "aliases": ["latest"]}]'
LAYOUTS = {
    "the highest": (["v9/", "v10/", "v11-beta/"], {}, "v10/"),
    "bare numbers": (["15/", "16/", "devel/"], {}, "16/"),
    "dates": (["2023-10-01/", "2024-06-20/"], {}, "2024-06-20/"),
    "stable before latest": (["en/latest/", "en/stable/", "en/1.0/"], {}, "en/stable/"),
    "the front page's": (["1.0/", "2.0/"], {"index.html": '<meta http-equiv="refresh" content="0;url=1.0/">'}, "1.0/"),
    "the list's": (["v1/", "v2/"], {"versions.json": LIST}, "v1/"),
    "the one with no folder": (["docs/", "docs/1.0/", "docs/next/"], {}, "docs/"),
}


def edition(folders):
    return {path: text for folder in folders for path, text in manual(folder, routing=f"Edition {folder}").items()}


@pytest.mark.parametrize("case", LAYOUTS)
def test_the_current_version_of_a_folder(sitebee, case):
    folders, more, current = LAYOUTS[case]
    sitebee.index(edition(folders) | more)
    assert addresses(sitebee.search("routing")) + addresses(sitebee.search("lifespan")) == [
        f"{current}routing/",
        f"{current}lifespan/",
    ]


def test_a_list_that_is_a_link_out_of_the_folder_is_not_read(sitebee):
    outside = sitebee.write({"versions.json": LIST}, "outside") / "versions.json"
    (sitebee.write({"other/versions.json": "[]"}) / "versions.json").symlink_to(outside)
    sitebee.index(edition(["v1/", "v2/"]))
    assert addresses(sitebee.search("routing")) == ["v2/routing/"]


def test_the_current_version_of_a_crawl(sitebee, website):
    sites = {}
    for folders, more, current in LAYOUTS.values():
        pages = {f"/{path.removesuffix('index.html')}": text for path, text in (edition(folders) | more).items()}
        pages = {"/": redirect("/all", 302), "/all": page("All", links=list(pages))} | pages
        sites[website(pages | {"/1.0/": page("Start", links=list(pages))} if "index.html" in more else pages)] = current
    sitebee.run("crawl", *(site.url for site in sites))
    for site, current in sites.items():
        assert [hit.url for hit in sitebee.search("routing", site=site.host).hits] == [f"{site.url}{current}routing/"]


def test_years_pages_and_issues_are_not_versions(sitebee):
    folders = ["2024/", "2025/", "page/2/", "page/3/", "releases/1.1/", "releases/1.2/"]
    files = {f"{folder}index.html": page(f"News {folder}", f"Zebra {folder * 9}") for folder in folders}
    files |= {
        f"issues/{n}/{tab}.html": page(f"{name} {tab}", f"Zebra {name}")
        for n, name in ((12, "Crash"), (13, "Leak"))
        for tab in "abc"
    }
    files |= {
        f"{folder}/{tab}.html": page(
            tab, "Zebra " + " ".join(f"{tab}{len(files)}{folder[-3:]}w{n}".replace(".", "") for n in range(9))
        )
        for folder in ("course/101", "course/205", "volvo/v60", "volvo/v90")
        for tab in ("plan", "dates", "prices")
    }
    sitebee.index(files)
    results = sitebee.search("zebra", facets=True)
    assert results.total == len(files) and "version" not in results.facets


def test_ten_identical_versions_cost_far_less_than_ten_times_the_index(sitebee):
    def index_size(versions):
        text = {name: " ".join(f"{name}{n}w" for n in range(1500)) for name in "abcdefgh"}
        sitebee.index({f"v{v}/{name}.html": page(name, words) for v in range(versions) for name, words in text.items()})
        sitebee.run("rebuild")
        return sum(path.stat().st_size for path in (sitebee.data / "index").iterdir())

    assert index_size(1) * 1.2 > index_size(10)


def test_a_crawl_follows_the_list_to_versions_that_nothing_links_to(sitebee, website):
    pages = {"/": redirect("/latest/", 302), "/versions.json": LIST}
    for folder in ("latest/", "v1/", "v2/"):
        own = {f"/{path.removesuffix('index.html')}": text for path, text in edition([folder]).items()}
        pages |= own | {f"/{folder}": page("Start", links=list(own))}
    sitebee.run("crawl", website(pages).url)
    assert [other.version for other in sitebee.search("routing").hits[0].other_versions] == ["v1", "v2"]


def test_versions_may_be_sites_of_their_own(sitebee):
    for number in ("15", "16"):
        sitebee.index(manual("", routing=f"Edition {number}"), base=f"{BASE}docs/{number}/", name=number)
    assert addresses(sitebee.search("routing")) == ["docs/16/routing/"]


def test_exports_and_removals_know_versions(sitebee):
    fallback = {path: text.replace("<html>", '<html lang="de">') for path, text in manual("de/").items()}
    sitebee.index(edition(["v1/", "v2/"]) | fallback)
    assert [
        line.count("/v2/") for line in sitebee.run("export", "--format", "llms-txt").splitlines() if "](" in line
    ] == [1] * 3
    sitebee.run("export", "--format", "markdown", "--output", "out")
    assert len(list((sitebee.folder / "out/docs.test/v1").rglob("*.md"))) == 3
    sitebee.run("remove", f"{BASE}v1/lifespan/index.html")
    assert sitebee.found("lifespan") == []
