"""OpenSearch keeps one text for a page and its exact copies, and answers as the local index does."""

import shutil

import pytest

from sitebee import Searcher
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options
from tests import servers
from tests.search.pages import filler

QUERIES = [
    "zebra",
    "zebra version:1.0",
    "zebra -version:3.0",
    "zebra path:/2.0/",
    "zebra version:1.0 path:/2.0/",  # each is true of some address, and both of none
    '"zebra crossing" version:2.0',
    "version:2.0",
    "yak",
]


def manual(version, **changed):
    texts = {name: f"zebra crossing {name}. {filler(name)}" for name in ("one", "two", "three", "four")} | changed
    return {f"{version}/{name}.html": f"<title>Part {name}</title><p>{text}" for name, text in texts.items()}


def answers(options):
    with Searcher(options) as searcher:
        results = [searcher.search(query, facets=True) for query in QUERIES]
        hits = [[(hit.url, hit.snippet, hit.version, hit.other_versions) for hit in each.hits] for each in results]
        counts = [(each.total, each.facets) for each in results]
        return hits, counts, searcher.sites(), searcher.page_count, searcher.pages_with("zebra")


def rebuilt_locally(sitebee):
    copy = sitebee.folder / "local"
    shutil.rmtree(copy, ignore_errors=True)
    local = load_options(data=str(shutil.copytree(sitebee.data, copy)), opensearch_url="")
    with Store(local) as store:
        update_index(store, rebuild=True)
    return local


def test_copies_add_no_text_and_are_followed_as_they_come_change_and_go(sitebee, use):
    use("opensearch")
    options, site = load_options(data=str(sitebee.data)), sitebee.folder / "site"

    def texts_after(pages):
        sitebee.index(pages)
        assert answers(options) == answers(rebuilt_locally(sitebee))
        with_text = {"query": {"exists": {"field": "terms"}}}
        return servers.ask(f"{options.opensearch_url}/{options.opensearch_index}/_count", "POST", with_text)["count"]

    assert texts_after(manual("1.0") | manual("2.0")) == 4
    assert texts_after(manual("3.0")) == 4
    assert sitebee.found("three version:1.0") == ["1.0/three.html"]
    assert texts_after(manual("1.0", one="A yak.") | manual("3.0", two="Another yak, and a zebra.")) == 6
    (site / "2.0/three.html").unlink()
    assert texts_after({}) == 6
    (site / "3.0/four.html").unlink()
    assert texts_after({}) == 6
    assert texts_after(manual("1.0")) == 5


@pytest.mark.parametrize("private", ["1.0", "2.0"])
def test_visitors_find_the_public_one_of_two_copies(sitebee, use, website, private):
    use("opensearch")
    sitebee.index(manual("1.0") | manual("2.0"), base=(site := website()).url)
    sitebee.run("crawl", f"{site.url}{private}/", "--no-public", succeeds=None)
    for options in (rebuilt_locally(sitebee), load_options(data=str(sitebee.data))):
        with Searcher(options, public_only=True) as public, Searcher(options) as owner:
            results = public.search("zebra", facets=True)
            assert results.total == public.page_count == 4
            assert f"/{private}/" not in repr(results)
            assert private not in results.facets.get("version", ())
            assert [owner.search(f"zebra {only}").total for only in ("", "version:1.0", "version:2.0")] == [4] * 3
