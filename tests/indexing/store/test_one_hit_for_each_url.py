"""Several sites and collections hold one URL."""

import random

import pytest

from sitebee import Searcher, add_records, remove_records
from sitebee.indexing.indexer import update_index
from sitebee.search.stored import all_pages
from tests.conftest import BASE
from tests.website import page

URL = f"{BASE}kettle.html"
FILES = {"kettle.html": page("Kettle", "Goods: the oldword."), "cup.html": page("Cup", "Goods: a cup.")}


def add(sitebee, text, name="shop", url=URL, **options):
    add_records(name, [{"url": url, "title": "Kettle", "text": f"Goods: {text}."}], data=sitebee.data, **options)


def shown(sitebee, *words, public_only=False):
    """Which of the words the URL is found by. Totals, facets, `page` and the export must all agree."""
    with Searcher(sitebee.data, public_only=public_only) as searcher:
        found = [word for word in words if searcher.search(f'"{word}"').total]
        results, stored = searcher.search("goods", facets=True), searcher.page(URL)
        exported = [each for each in all_pages(searcher.store, public_only=public_only) if "Goods" in each.text]
        urls = [hit.url for hit in results.hits]
        assert results.total == len(set(urls)) == len(exported) == sum(results.facets["type"].values())
    texts = [stored.text if stored else "", *(each.text for each in exported if each.url == URL)]
    assert all([word for word in words if word in text] == found for text in texts)
    return found


@pytest.mark.parametrize("engine", ["", "postgres opensearch"])
def test_a_record_replaces_a_page_until_it_is_removed_and_a_private_one_does_not_for_visitors(sitebee, use, engine):
    use(engine)
    words = "oldword", "newword", "secret"
    sitebee.index(FILES)
    add(sitebee, "newword")
    assert shown(sitebee, *words) == ["newword"]
    sitebee.index({"kettle.html": page("Kettle", "Goods: the oldword, edited.")})
    assert shown(sitebee, *words) == ["newword"]
    add(sitebee, "secret", "staff", public=False)
    assert (shown(sitebee, *words), shown(sitebee, *words, public_only=True)) == (["secret"], ["newword"])
    remove_records("shop", [URL], data=sitebee.data)
    assert (shown(sitebee, *words), shown(sitebee, *words, public_only=True)) == (["secret"], ["oldword"])
    sitebee.call("sites", "remove", "staff")
    assert shown(sitebee, *words) == ["oldword"]


def test_a_public_record_over_a_private_page_shows_visitors_neither(sitebee):
    sitebee.index(FILES, "--no-public")
    add(sitebee, "newword")
    assert shown(sitebee, "oldword", "newword") == ["newword"]
    with Searcher(sitebee.data, public_only=True) as searcher:
        assert (searcher.search("goods").total, searcher.page(URL)) == (0, None)


def test_a_record_replaces_the_index_file_of_its_folder(sitebee):
    sitebee.index({"kettle/index.html": FILES["kettle.html"]})
    add(sitebee, "newword", url=f"{BASE}kettle/")
    assert (sitebee.found("oldword"), sitebee.found("goods")) == ([], ["kettle/"])
    with Searcher(sitebee.data) as searcher:
        assert searcher.page(f"{BASE}kettle/index.html").text == "Goods: newword."


@pytest.mark.parametrize("engine", ["", "opensearch"])
def test_the_copies_of_a_replaced_page_are_still_found(sitebee, use, engine):
    use(engine)
    sitebee.index(dict.fromkeys(["kettle.html", "old/kettle.html", "older/kettle.html"], FILES["kettle.html"]))
    assert sitebee.found("oldword") == ["kettle.html"]
    add(sitebee, "newword")
    assert sitebee.found("oldword") in (["old/kettle.html"], ["older/kettle.html"])
    assert sitebee.search("oldword", filters={"path": "/older/"}).total == 1
    remove_records("shop", [URL], data=sitebee.data)
    assert sitebee.found("oldword") == ["kettle.html"]


def test_between_two_sites_the_newer_reading_is_shown_even_if_it_found_no_change(sitebee, website):
    site = website({"/": page("Home", links=["/a/"]), "/a/": page("Part", "Goods: firstword.")})
    sitebee.run("crawl", site.url)
    site.pages["/a/"] = page("Part", "Goods: secondword.")
    sitebee.run("crawl", f"{site.url}a/")
    assert (sitebee.found("firstword"), sitebee.found("secondword"), sitebee.found("goods")) == ([], ["a/"], ["a/"])
    site.pages["/a/"] = page("Part", "Goods: firstword.")
    sitebee.let_days_pass(30)
    sitebee.run("crawl", site.url)
    assert (sitebee.found("firstword"), sitebee.found("secondword")) == (["a/"], [])


def test_after_any_history_the_last_record_that_may_be_seen_is_shown_and_a_rebuild_agrees(sitebee):
    chance, held = random.Random(0), {}
    sitebee.index(FILES)
    for step in range(14):
        name = chance.choice(["one", "two", "staff"])
        if held.pop(name, None) and chance.random() < 0.5:
            remove_records(name, [URL], data=sitebee.data)
        else:
            held[name] = f"word{chr(ord('a') + step)}"
            add(sitebee, held[name], name, public=name != "staff")
        sitebee.let_days_pass(1)
        if step % 5 == 4:
            with sitebee.store() as store:
                update_index(store, rebuild=True)
        words = ["oldword", *held.values()]
        assert shown(sitebee, *words) == words[-1:]
        assert shown(sitebee, *words, public_only=True) == [word for word in words if word != held.get("staff")][-1:]


def test_why_says_which_reading_outranks_which(sitebee):
    sitebee.index(FILES)
    reading = f"the page as read for {sitebee.json('why', URL)['site']}"
    add(sitebee, "secret", "staff", public=False)
    assert f"the record in staff outranks {reading}, which visitors still find" in sitebee.call("why", URL)
    remove_records("staff", [URL], data=sitebee.data)
    assert sitebee.json("why", URL)["detail"] == ""
    add(sitebee, "newword")
    assert sitebee.json("why", URL)["detail"] == f"the record in shop outranks {reading}"


def test_pages_without_text_at_two_spellings_are_copies_only_under_one_title(sitebee, website):
    titles = {"/a": "Quince", "/a/": "Medlar", "/b": "Sloe", "/b/": "Sloe"}
    site = website({"/": page("Home", "Fruit.", titles)} | {path: page(title) for path, title in titles.items()})
    sitebee.run("crawl", site.url)
    assert [sitebee.found(word) for word in ("quince", "medlar", "sloe")] == [["a"], ["a/"], ["b"]]
