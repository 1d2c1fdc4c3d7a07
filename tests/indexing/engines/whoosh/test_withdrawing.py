"""What searches see between a withdrawal and the update that follows it."""

import pytest

from sitebee import Searcher, add_records, index_folder
from sitebee.indexing.indexer import Indexer, update_for_visitors, update_index
from sitebee.indexing.signals import update
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.removals import remove_matching
from sitebee.indexing.store.site_changes import change_options
from sitebee.settings.options import options_for

WORDS = {"shop": "marzipan", "blog": "nasturtium"}
SHOP = 1  # its id


def fill(data, name):
    text = f"Honey and {WORDS[name]}, number"
    add_records(name, [{"url": f"https://{name}.test/{n}", "title": f"{text} {n}"} for n in range(6)], data=data)


def seen(data, *, public_only=True):
    with Searcher(data, public_only=public_only) as searcher:
        return searcher.search("honey").total, searcher.complete("marzi"), searcher.search("marzipen").suggestion


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr("sitebee.indexing.indexer.WORTH_WITHDRAWING", 2)
    fill(tmp_path, "shop")
    assert seen(tmp_path) == (6, ["marzipan"], "marzipan")
    with Store(options_for(tmp_path)) as store:
        yield store


@pytest.mark.parametrize("shares_a_segment", [False, True])
def test_a_site_is_hidden_with_its_words_before_it_is_indexed_again(store, tmp_path, shares_a_segment):
    if shares_a_segment:
        fill(tmp_path, "blog")
    change_options(store, SHOP, {"public": False})
    update_for_visitors(store)
    hidden = seen(tmp_path)
    assert Indexer(store).is_behind() and hidden[0] == 6 * shares_a_segment and not any(hidden[1:])
    assert seen(tmp_path, public_only=False)[0] == 6
    update_index(store)
    assert seen(tmp_path) == hidden and seen(tmp_path, public_only=False)[0] == 6 + 6 * shares_a_segment


def test_erased_pages_leave_the_owners_searches_too(store, tmp_path):
    change_options(store, SHOP, {"public": False})
    remove_matching(store, "https://shop.test/1*")
    update_for_visitors(store)
    assert Indexer(store).is_behind() and seen(tmp_path, public_only=False)[0] == 5


def test_a_removed_page_leaves_before_the_pass_over_its_site(store, tmp_path, tmp_path_factory, monkeypatch):
    folder, totals = tmp_path_factory.mktemp("site"), []
    for number in range(4):
        (folder / f"{number}.html").write_text(f"<title>Honey {number}</title><p>Jar {number} of honey.")
    index_folder(folder, "https://docs.test/", data=tmp_path)
    remove_matching(store, "https://docs.test/1*")
    monkeypatch.setattr(update, "update_idle_signals", lambda *_: totals.append(seen(tmp_path)[0]))
    update_index(store)
    assert totals == [6 + 3]


def test_a_site_that_is_made_public_again_meanwhile_comes_back_at_once(store, tmp_path):
    for public in (False, True):
        change_options(store, SHOP, {"public": public})
        update_for_visitors(store)
    assert not Indexer(store).is_behind() and seen(tmp_path) == (6, ["marzipan"], "marzipan")
