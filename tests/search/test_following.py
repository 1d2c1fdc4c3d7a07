"""The index follows the store, on every pairing of engine and store."""

import threading

import pytest

from sitebee import IndexUnavailable, Searcher
from sitebee.indexing.indexer import update_index
from sitebee.indexing.store import changes
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.sites import find_site, remove_site
from sitebee.settings.options import load_options
from tests.conftest import BASE
from tests.search.pages import bodies
from tests.website import page


@pytest.fixture(autouse=True, params=["whoosh+sqlite", "whoosh+postgres", "opensearch+sqlite", "opensearch+postgres"])
def backend(request, use):
    use(request.param)


def test_a_missing_index_says_how_to_make_one(sitebee):
    with pytest.raises(IndexUnavailable, match="sitebee"):
        sitebee.search("anything")


def test_an_open_searcher_sees_additions_changes_and_removals(sitebee):
    sitebee.index(bodies(p1="apple", p2="banana", p3="cherry"))
    with Searcher(sitebee.data) as searcher:
        assert searcher.search("banana").total == 1
        (sitebee.folder / "site" / "p3.html").unlink()
        sitebee.index(bodies(p1="apple", p2="blueberry", p4="damson"))
        totals = [searcher.search(word).total for word in ("apple", "banana", "blueberry", "cherry", "damson")]
        assert (totals, searcher.page_count, searcher.complete("b")) == ([1, 0, 1, 0, 1], 3, ["blueberry"])
        with Store(searcher.options) as store:
            update_index(store, rebuild=True)
            assert searcher.search("blueberry").total == 1
            remove_site(store, find_site(store, BASE))
            update_index(store)
        assert (searcher.search("apple").total, searcher.page_count) == (0, 0)


def test_forward_and_inverted_lookup(sitebee):
    sitebee.index(
        {"a.html": "<title>Cats</title><h2 id=x>Running</h2><p>Cats run.", "b.html": "<title>Dogs</title>runs"}
    )
    with Searcher(sitebee.data) as searcher:
        found = searcher.page("HTTPS://www.docs.test:443/a.html#x")
        assert (found.title, found.text, found.terms) == ("Cats", "Running\nCats run.", {"cat": 2, "run": 2})
        assert searcher.pages_with("running") == [f"{BASE}a.html", f"{BASE}b.html"]
        assert searcher.page(f"{BASE}c.html") is None
        assert searcher.pages_with("zebra") == searcher.pages_with("") == []


def test_a_crawl_and_a_recrawl_end_in_the_index(sitebee, website):
    site = website({"/": page("Home", "apple", ["/a", "/b"]), "/a": page("A", "banana"), "/b": page("B", "cherry")})
    sitebee.run("crawl", site.url)
    site.pages["/a"] = page("A", "blueberry")
    del site.pages["/b"]
    assert "1 changed, 1 removed" in sitebee.run("recrawl", "--all")
    assert [sitebee.found(word) for word in ("apple", "banana", "blueberry", "cherry")] == [[""], [], ["a"], []]
    assert sitebee.json("status")["sites"][0]["pages"] == 2
    assert "not found" in sitebee.run("why", f"{site.url}b")


def test_private_pages_leave_no_trace_in_public_searches(sitebee):
    sitebee.index(bodies(p1="shared salaries"), base="https://intranet.test/", name="intranet")
    sitebee.index(bodies(p2="shared news"))
    with Store(load_options(data=str(sitebee.data))) as store:
        site = find_site(store, "https://intranet.test/")
        with store.write() as db:
            db.execute(sites.update().where(sites.c.id == site.id).values(private=True))
            changes.record_site(db, site.id)
        update_index(store)
    with Searcher(sitebee.data, public_only=True) as public:
        shared, typo = public.search("shared", facets=True), public.search("salarys")
        assert (shared.total, shared.facets["site"], typo.total, typo.suggestion) == (1, {"docs.test": 1}, 0, None)
        assert public.complete("sal") == public.pages_with("salaries") == []
        assert public.page("https://intranet.test/p1.html") is None
    assert sitebee.search("shared").total == 2


def test_searches_from_many_threads_go_on_during_commits(sitebee):
    def generation(number):
        return bodies(**{f"p{n}": f"steady round{number} own{n}" for n in range(6)})

    sitebee.index(generation(0))
    totals, done = [], threading.Event()
    with Searcher(sitebee.data) as searcher:

        def search():
            while not done.wait(0.005):
                try:
                    totals.append(searcher.search("steady").total)
                except Exception as error:
                    totals.append(error)

        threads = [threading.Thread(target=search) for _ in range(3)]
        for thread in threads:
            thread.start()
        try:
            for number in range(1, 4):
                sitebee.index(generation(number))
        finally:
            done.set()
        for thread in threads:
            thread.join()
    assert set(totals) == {6}
