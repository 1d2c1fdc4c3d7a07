import os
import re
import shutil
from pathlib import Path

import huggingface_hub
import pytest
import sqlalchemy as sa

import sitebee as api
from sitebee import Searcher
from sitebee.cli import main
from sitebee.indexing.meaning import ENGLISH, MULTILINGUAL, embedding
from sitebee.indexing.meaning.embedding import default_model
from sitebee.indexing.meaning.excerpts import allowance, excerpts
from sitebee.indexing.store import feed, schema, vectors
from sitebee.indexing.store.database import Store
from sitebee.settings.options import load_options, options_for
from tests.conftest import BASE
from tests.indexing.meaning.conftest import PAGES, page, records, site
from tests.indexing.meaning.test_searching import CARS
from tests.search.pages import filler


@pytest.fixture
def command(sitebee, monkeypatch, capsys):
    """Runs in this process, and returns how many passages were embedded."""
    monkeypatch.setenv("SITEBEE_DATA", str(sitebee.data))
    monkeypatch.setenv("SITEBEE_WORKERS", "1")

    def run(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 0
        return sum(map(int, re.findall(r"Embedded: (\d+)", capsys.readouterr().out)))

    return run


def stored(sitebee):
    with Store(options_for(sitebee.data)) as store, store.read() as db:
        return db.scalar(sa.select(sa.func.count()).select_from(schema.vectors))


def test_vectors_agree_with_the_published_export_of_the_model(model):
    # From Xenova/all-MiniLM-L6-v2, at full precision.
    reference = [0.0047, 0.0049, 0.0043, 0.0596, 0.0488, 0.0475, -0.0308, -0.06]
    assert model.of_query("how do I undo my last commit")[:8] == pytest.approx(reference, abs=0.006)


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_only_text_that_is_new_is_embedded(sitebee, use, backend, command):
    use(backend)
    index = "index", sitebee.write(site()), "--base-url", BASE
    assert command(*index) == len(PAGES) + 3
    assert command(*index) == command("rebuild") == 0
    sitebee.write({"cars.html": page("Sailing", "Hoist the mainsail and steer the yacht out of the harbour.")})
    assert command(*index) == 1
    assert (sitebee.found(CARS), sitebee.found("boat trip at sea")) == ([], ["cars.html"])
    assert command("index", shutil.copytree(index[1], sitebee.folder / "mirror"), "--base-url", "https://m.test/") == 0
    shutil.rmtree(sitebee.data / "index")
    assert command("rebuild") == 0 and sitebee.found("canine") == ["dogs.html"] * 2


def test_a_crawl_embeds_its_pages(sitebee, website):
    served = website({"/": page(*PAGES["cars.html"])})
    assert "Embedded: 1 " in sitebee.run("crawl", served.url)
    assert sitebee.search(CARS).total == 1


def test_a_page_takes_its_vectors_with_it_even_with_the_option_off(sitebee, command, monkeypatch):
    sitebee.index(site())
    with Searcher(sitebee.data) as searcher:
        assert searcher.search(CARS).total == 1
        monkeypatch.setenv("SITEBEE_MEANING", "false")
        command("remove", f"{BASE}cars.html")
        assert (stored(sitebee), searcher.search(CARS).total, searcher.search("canine").total) == (len(PAGES), 0, 1)
    command("sites", "remove", "1")
    assert not stored(sitebee) and not list(sitebee.data.glob("index/vectors*"))


def test_a_run_that_is_cut_off_leaves_words_searchable_and_the_next_goes_on(sitebee, command, monkeypatch):
    def save_once(*arguments):
        patch.setattr(vectors, "save", lambda *_: 1 / 0)
        save(*arguments)

    save = vectors.save
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(embedding, "_BATCH", 2 * embedding.allowance(len(PAGES), 1).with_the_rest)
        patch.setattr(vectors, "save", save_once)
        api.add_records("notes", records())
    assert sitebee.found("revenue") == ["taxes.html"]
    assert command("rebuild") == len(PAGES) - 2
    assert sitebee.found("canine") == ["dogs.html"]


def test_a_change_while_a_page_is_embedded_is_not_lost(sitebee):
    sitebee.index(site())
    with Store(options_for(sitebee.data)) as store, store.write() as db:
        rows = vectors.load(db, [1, 2])
        vectors.claim(db, [1, 2])
        vectors.follow(db, [2])
        vectors.save(db, [1, 2], rows)
        assert vectors.waiting(db, ENGLISH) == [2]


def test_a_backup_and_a_move_keep_the_vectors(sitebee, command, use, monkeypatch):
    sitebee.index(site())
    (restored := sitebee.folder / "restored").mkdir()
    command("backup", restored / "store.sqlite")
    monkeypatch.setenv("SITEBEE_DATA", str(restored))
    use("postgres")
    command("move-to-cluster")
    assert Searcher().search(CARS).total == 1 and command("rebuild") == 0


def test_a_search_needs_only_the_index_folder_and_a_copy_of_the_model(sitebee, monkeypatch):
    sitebee.index(site())
    shutil.copytree(sitebee.data / "index", sitebee.folder / "copy" / "index")
    cached = Path(huggingface_hub.try_to_load_from_cache(ENGLISH, "model.safetensors")).parent
    (sitebee.folder / "mini").symlink_to(cached)
    (sitebee.folder / "sitebee.toml").write_text('data = "copy"\nmodel = "mini"')
    options = load_options(config=sitebee.folder / "sitebee.toml")
    assert options.model == str(sitebee.folder / "mini") and Searcher(options).search(CARS).total == 1


def test_damaged_vectors_are_named_and_a_rebuild_mends_them(sitebee, command, caplog):
    sitebee.index(site())
    [path] = sitebee.data.glob("index/vectors_*")
    path.write_bytes(path.read_bytes()[:-9])
    assert sitebee.found("tyres") == ["cars.html"] and "fails its checksum" in caplog.text
    assert command("rebuild") == 0 and sitebee.found(CARS) == ["cars.html"]


@pytest.mark.parametrize(("name", "cause"), [("/no/such/folder", "neither a folder"), ("site", "no config.json")])
def test_a_missing_model_is_named_and_nothing_is_lost(sitebee, monkeypatch, caplog, name, cause):
    sitebee.index(site())
    monkeypatch.chdir(sitebee.folder)
    monkeypatch.setenv("SITEBEE_MODEL", name)
    report = api.index_folder("site", BASE, workers=1)
    assert report.ok and cause in report.problems[0] and stored(sitebee) == len(site())
    assert sitebee.found("tyres") == ["cars.html"] and cause in caplog.text


def test_a_missing_extra_is_named_and_words_go_on(sitebee):
    blocker = sitebee.write({"sitecustomize.py": "import sys; sys.modules['huggingface_hub'] = None"}, "blocker")
    env = {"PYTHONPATH": os.pathsep.join([str(blocker), os.environ.get("PYTHONPATH", "")])}
    assert "`meaning` extra" in sitebee.run("index", sitebee.write(site()), env=env)
    printed = sitebee.run("search", "tyres", env=env)
    assert "Car care" in printed and "`meaning` extra" in printed


@pytest.mark.parametrize(
    ("languages", "in_use", "chosen"),
    [
        ({"en": 90, "": 7, "de": 3}, None, ENGLISH),
        ({"en": 90, "": 7, "de": 3}, MULTILINGUAL, MULTILINGUAL),
        ({"en": 90, "zh": 10}, ENGLISH, MULTILINGUAL),
        ({"": 10}, None, MULTILINGUAL),
    ],
)
def test_the_default_model_follows_the_languages_and_does_not_waver(languages, in_use, chosen):
    assert default_model(languages, in_use) == chosen


def excerpts_of(sitebee, body, page_count):
    sitebee.index({"a.html": f"<html lang=en><title>Hive</title><h1>Hive</h1><p>{filler(1, 300)}{body}"})
    with Store(options_for(sitebee.data)) as store:
        [stored_page] = feed.load(store, [1], private=False)
    return [excerpt.text for excerpt in excerpts(stored_page, allowance(page_count, 1))]


def test_an_entry_is_read_by_its_first_sentence_and_a_heading_by_more(sitebee):
    text = "Blows smoke, e.g. of pine, at the bees. It raises an error if the fuel is wet."
    read = excerpts_of(sitebee, f"<dl><dt id=smoke>smoke()<dd>{text}</dl><h2 id=use>Use</h2><p>{text}", 1)
    assert {"Hive. smoke(): Blows smoke, e.g. of pine, at the bees.", f"Hive. Use: {text}"} <= set(read)


def test_a_manual_of_some_hundred_pages_has_its_long_sections_read_to_the_end(sitebee):
    options = "".join(f"<p>Option{n} {filler(n, 60)}" for n in range(2, 26))
    read = " ".join(excerpts_of(sitebee, f"<h2 id=options>Options</h2>{options}", 250))
    assert [n for n in range(2, 26) if f"Option{n} " not in read] == []
