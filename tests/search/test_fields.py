"""Fields as filters, facets and parts of a hit, and versions, on each engine."""

import random

import sitebee as api
from tests.conftest import BASE
from tests.search.manuals import addresses, manual
from tests.website import page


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


def test_a_facets_count_is_what_choosing_it_gives(sitebee):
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


def test_fields_filter_and_come_with_hits(sitebee):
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
    assert len(found("path:/docs*")) == 3
    for long in ("x" * 1500, "x" * 5000, "ж" * 1000, "😀" * 400):
        assert found(f"use path:/{long}") == found(f"use site:docs.test/{long}") == []
        assert found(f"use -path:/{long}") == found("use")
    with api.Searcher(sitebee.data, public_only=True) as searcher:
        assert "secret" not in searcher.search("use", facets=True).facets
        assert [hit.url for hit in searcher.search("use", filters={"secret": "x"}).hits] == []


def test_a_page_in_several_versions_is_one_hit_and_each_is_found_at_its_own_address(sitebee):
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
