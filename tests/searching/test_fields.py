"""Fields as filters, facets and parts of a hit, and versions, on each engine."""

import random

import pytest

import sitebee as api
from tests.conftest import BASE
from tests.website import page, redirect

ENGINES = pytest.mark.parametrize("engine", ["whoosh", "opensearch"])
TOPICS = ("routing", "lifespan", "testing")


def article(topic, extra="", head=""):
    words = " ".join(f"{topic}{number}x" for number in range(60))
    return page(topic.title(), f"A manual page on {topic}: {words}. {extra}", head=head)


def manual(folder, **extras):
    return {f"{folder}{topic}/index.html": article(topic, extras.get(topic, "")) for topic in TOPICS}


def addresses(results):
    return [hit.url.removeprefix(BASE).removesuffix("index.html") for hit in results.hits]


def random_records(choose):
    for number in range(80):
        host = choose.choice(["example.org", "blog.example.org", "example.org:8080", "other.test"])
        tags = choose.sample(["ops", "Ops", "cache", "x y"], choose.randint(0, 2))
        text = " ".join(choose.choices(["ant", "bee", "cat", "dog"], k=3)) if number % 5 else "ant bee " * 40
        title = f"Item {number}" if number % 5 else "Copy"
        fields = {"tag": tags, "brand": choose.choice(["Elm", "Oak"])} if number % 5 else {}
        yield {
            "url": f"https://{host}/{number}",
            "title": title,
            "text": text,
            "fields": fields,
            "language": choose.choice(["en", "de"]),
        }


@ENGINES
def test_a_facets_count_is_what_choosing_it_gives(sitebee, use, engine):
    use(engine)
    choose, checked = random.Random(1), 0
    sitebee.index(manual("v1/", routing="ant cat") | manual("v2/", testing="ant") | manual("latest/", testing="ant"))
    api.add_records("shop", random_records(choose), data=sitebee.data, workers=1)
    with api.Searcher(sitebee.data) as searcher:
        for _ in range(12):
            query = " ".join(choose.sample(["ant", "bee", "cat", "manual", "-dog", "tag:ops", "lang:en"], 2))
            for name, counts in searcher.search(query, 0, facets=True).facets.items():
                for value, count in counts.items():
                    assert searcher.search(query, 0, filters={name: value}).total == count, (query, name, value)
                    checked += 1
    assert checked > 80


@ENGINES
def test_fields_filter_and_come_with_hits(sitebee, use, engine):
    use(engine)
    files = {
        "docs/a.html": page("A", "Use -Xmx <i class=by>Elm</i>", head='<meta name="keywords" content="heap, JVM">'),
        "docs-old/b.html": page("B", "Use colour:red <i class=by>Oak Tree</i>"),
        "docs.html": page("C", "Use it."),
    }
    sitebee.index(files, "--field", "brand=.by")
    api.add_records(
        "staff", [{"url": f"{BASE}z", "text": "use", "fields": {"secret": "x"}}], public=False, data=sitebee.data
    )

    def found(query, **filters):
        return sorted(addresses(sitebee.search(query, filters=filters)))

    assert sitebee.search("brand:elm").hits[0].fields == {"tag": ["heap", "JVM"], "brand": ["Elm"]}
    assert (
        found("heap")
        == found("use tag:jvm")
        == found("", tag=["jvm", "none"])
        == found("path:/docs")
        == ["docs/a.html"]
    )
    assert found('brand:"oak tree"') == found("colour:red") == found("use", path="/docs-old/") == ["docs-old/b.html"]
    assert found("-Xmx", type="html") == ["docs/a.html"]
    assert found("+=", type="html") == found("use", colour="red") == found("tag:heap tag:none") == []
    assert len(found("path:/docs*")) == 3 and found(f"use path:/{'x' * 1500}") == []
    with api.Searcher(sitebee.data, public_only=True) as searcher:
        assert "secret" not in searcher.search("use", facets=True).facets
        assert [hit.url for hit in searcher.search("use", filters={"secret": "x"}).hits] == []


@ENGINES
def test_a_page_in_several_versions_is_one_hit_and_each_is_found_at_its_own_address(sitebee, use, engine):
    use(engine)
    fallback = {path: text.replace("<html>", '<html lang="de">') for path, text in manual("de/").items()}
    sitebee.index(manual("3.1/", routing="walrus") | manual("3.10/") | manual("stable/") | manual("dev/") | fallback)
    results = sitebee.search("routing", facets=True)
    [hit] = results.hits
    assert (addresses(results), results.total, hit.version) == (["stable/routing/"], 1, "stable")
    assert [other.version for other in hit.other_versions] == ["3.10", "3.1", "dev"]
    assert results.facets["version"] == dict.fromkeys(["3.1", "3.10", "stable", "dev"], 1)
    assert [(hit.version, "walrus" in hit.snippet) for hit in sitebee.search("walrus").hits] == [("3.1", True)]
    for part, query in {
        "3.1": "path:/3.1",
        "3.10": "version:v3.10",
        "dev": "site:docs.test/dev",
        "de": "path:/de/",
    }.items():
        assert addresses(found := sitebee.search(f"lifespan {query}")) == [f"{part}/lifespan/"]
        assert "lifespan" in found.hits[0].snippet
    assert addresses(sitebee.search("lifespan -version:stable")) == ["3.10/lifespan/"]
    with api.Searcher(sitebee.data) as searcher:
        [site] = searcher.sites()
    assert (site.pages, site.versions, site.current_version) == (3, ["stable", "3.10", "3.1", "dev"], "stable")


LIST = '[{"version": "v2", "aliases": []}, {"version": "v1", "aliases": ["latest"]}]'
LAYOUTS = {
    "the highest": (["v9/", "v10/", "v11-beta/"], {}, "v10/"),
    "bare numbers": (["15/", "16/", "devel/"], {}, "16/"),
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
