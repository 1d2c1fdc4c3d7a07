"""An OpenSearch cluster holds other indexes too, and has limits of its own."""

import os

import pytest

from sitebee import Searcher, add_records
from sitebee.cli import main
from sitebee.indexing.engines.opensearch import counting, documents, reader
from tests import servers
from tests.search.manuals import manual
from tests.search.pages import bodies


@pytest.fixture(autouse=True)
def _on_opensearch(use, sitebee, monkeypatch):
    use("opensearch")
    monkeypatch.setenv("SITEBEE_DATA", str(sitebee.data))


@pytest.fixture
def alias():
    return os.environ["SITEBEE_OPENSEARCH_INDEX"]


@pytest.fixture
def ask(opensearch_url):
    return lambda path, *request: servers.ask(f"{opensearch_url}/{path}", *request)


def create(ask, name, mappings, aliases=()):
    settings = {"analysis": documents.ANALYSIS, "similarity": documents.SIMILARITY}
    ask(name, "PUT", {"settings": settings, "mappings": mappings, "aliases": {alias: {} for alias in aliases}})
    return name


def test_a_rebuild_deletes_only_its_own_indexes(sitebee, ask, alias):
    sitebee.index(bodies(p1="zebra"))
    [(first, found)] = ask(alias).items()
    unmarked, copied = documents.MAPPING, found["mappings"]
    others = {
        create(ask, f"{alias}.staging.abcdefabcdef", unmarked, [f"{alias}.staging"]),
        create(ask, f"{alias}.backup", copied),
        create(ask, f"{alias}.0123456789ab", copied),
        create(ask, f"{alias}.aaaaaaaaaaaa", {}),
        create(ask, f"{alias}.202701041200", unmarked),
        create(ask, f"{alias}.bbbbbbbbbbbb", unmarked, [f"{alias}.kept"]),
    }
    create(ask, f"{alias}.cccccccccccc", unmarked)  # from a rebuild by 0.2.0 that was cut off
    assert main(["rebuild"]) == 0
    [current] = ask(alias)
    assert set(ask(f"{alias}.*")) == {*others, current} and current != first


@pytest.mark.parametrize(("ending", "stays"), [("123456789012", False), ("restored", True)])
def test_the_index_that_had_the_alias_goes_only_if_sitebee_named_it(sitebee, ask, alias, ending, stays):
    old = create(ask, f"{alias}.{ending}", documents.MAPPING, [alias])
    sitebee.index(bodies(p1="zebra"))
    assert (old in ask(f"{alias}.*"), old in ask(alias), sitebee.search("zebra").total) == (stays, False, 1)


def test_more_sites_than_one_answer_holds_are_all_listed(sitebee, monkeypatch):
    monkeypatch.setattr(reader, "DEEPEST_HIT", 4)
    monkeypatch.setattr(counting, "_VALUES_AT_ONCE", 4)
    hosts = [f"site{number}.test" for number in range(9)]
    add_records("all", [{"url": f"https://{host}/", "title": host, "text": host} for host in hosts], workers=1)
    with Searcher(sitebee.data) as searcher:
        assert [site.site for site in searcher.sites()] == hosts


def test_more_versions_than_one_answer_holds_are_all_listed(sitebee, monkeypatch):
    sitebee.index({path: text for n in range(1, 6) for path, text in manual(f"v{n}/", routing=f"ant {n}").items()})
    whole = sitebee.search("ant").hits[0].other_versions
    monkeypatch.setattr(reader, "DEEPEST_HIT", 2)
    assert sitebee.search("ant").hits[0].other_versions == whole and len(whole) > 2
