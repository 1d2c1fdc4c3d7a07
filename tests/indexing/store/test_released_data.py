"""Data that a release stored opens whole. Each archive holds a data directory, and what that release said of it.

0.1.0 indexed the demo site. 0.2.0 has a crawl with a private part, a public and a private folder, a collection of
records, a pin and a synonym from /admin, two removals, and vectors.
"""

import json
import os
import tarfile
import time
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config

from sitebee import Searcher, add_records
from sitebee.indexing.meaning import ENGLISH
from sitebee.indexing.store.database import Store
from sitebee.indexing.store.leases import due_sites
from sitebee.indexing.store.schema import pages, vectors
from sitebee.settings.options import load_options
from tests.indexing.meaning.conftest import loaded

RELEASED = Path(__file__).with_name("released")
SWARMS = "https://docs.test/swarms.html"

pytestmark = pytest.mark.parametrize("backend", ["sqlite", "postgres"])


def copy_to_postgres(file, url):
    """Into the tables that the release made there."""
    source = sa.create_engine(f"sqlite:///{file}", poolclass=sa.NullPool)
    target = sa.create_engine(url.replace(":", "+psycopg:", 1), poolclass=sa.NullPool)
    with source.connect() as old, target.begin() as new:
        settings = config.Config(attributes={"connection": new})
        settings.set_main_option("script_location", "sitebee.indexing.store:migrations")
        command.upgrade(settings, old.scalar(sa.text("SELECT version_num FROM alembic_version")))
        theirs, ours = sa.MetaData(), sa.MetaData()
        theirs.reflect(old)
        ours.reflect(new)
        for name, table in ours.tables.items():
            new.execute(table.delete())
            for row in old.execute(theirs.tables[name].select()).mappings():
                new.execute(table.insert().values(dict(row)))
        for name in ours.tables.keys() & {"sites", "runs", "removals", "steering_rules"}:
            new.execute(sa.text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))
    file.unlink()


@pytest.fixture
def unpack(sitebee, use, backend):
    def unpack(release):
        with tarfile.open(RELEASED / f"{release}.tar.xz") as files:
            files.extractall(sitebee.folder, filter="data")
        use(backend)
        if backend == "postgres":
            copy_to_postgres(sitebee.data / "store.sqlite", os.environ["SITEBEE_DATABASE_URL"])

    return unpack


def assert_same(now, then, but=()):
    """A later release may say more of each thing."""
    keys = then[0].keys() - set(but)
    assert [{key: each[key] for key in keys} for each in now] == [{key: each[key] for key in keys} for each in then]


def titles(searcher, query, **options):
    return sorted(hit.title for hit in searcher.search(query, 100, **options).hits)


@pytest.mark.parametrize("release", sorted(path.name.removesuffix(".tar.xz") for path in RELEASED.iterdir()))
def test_a_released_data_directory_is_searched_exported_and_added_to(sitebee, unpack, release):
    unpack(release)
    then = json.loads((sitebee.folder / "search.json").read_text("utf-8"))

    def shown(results):
        # The release kept the site's name in a title, and the heading in a snippet.
        return [(hit["url"], hit["title"].partition(" | ")[0], hit["snippet_html"][-30:]) for hit in results["hits"]]

    assert shown(sitebee.json("search", then["query"])) == shown(then) != []
    exports = sitebee.run("export"), (sitebee.folder / "export.jsonl").read_text("utf-8")
    now, earlier = (list(map(json.loads, export.splitlines())) for export in exports)
    assert_same(now, list({page["url"]: page for page in earlier}.values()))  # it listed a URL once for each site
    swarms = sitebee.json("why", SWARMS)
    assert swarms["indexed"]
    assert "https://docs.test/index.html" in swarms["linked_from"]
    assert sitebee.json("why", "https://docs.test/index.html")["indexed"]
    sitebee.index({"new.html": "<title>Zebra</title>"}, base="https://other.test/")
    assert sitebee.found("zebra") == ["new.html"]
    sitebee.run("rebuild")
    assert set(shown(sitebee.json("search", then["query"]))) == set(shown(then))


def test_sites_records_privacy_pins_and_removals_are_whole(sitebee, unpack):
    unpack("0.2.0")
    sites = json.loads((sitebee.folder / "sites.json").read_text("utf-8"))
    club, public = sites[0]["url"], ["Beekeeping", "Feeding", "Glass jar", "Meadow club", "Sourdough"]
    with Searcher(sitebee.data, public_only=True) as visitor, Searcher(sitebee.data) as owner:
        assert titles(visitor, "honey") == public
        assert set(titles(owner, "honey")) == {*public, "Members", "Salaries"}
        for word, url in (("okapi", f"{club}members/"), ("axolotl", "https://staff.test/pay.html")):
            assert word in owner.page(url).text and owner.complete(word[:4]) == [word]
            assert not (visitor.page(url) or visitor.complete(word[:4]) or titles(visitor, word))
        assert titles(visitor, "пчела") == ["Ульи"] and titles(visitor, "结晶") == ["蜂蜜的保存"]
        [quiet] = visitor.search("narwhal").hits
        assert "narwhal" not in quiet.snippet_html + visitor.page(SWARMS).markdown

        [jar] = visitor.search("brand:acme").hits
        assert (jar.url, jar.fields["price"]) == ("https://shop.test/jar", ["3.50"])
        assert visitor.page(jar.url).published == "2026-05-01"
        assert "**cool smoke**" in visitor.page("https://shop.test/smoker").markdown

        [pinned] = visitor.search("first steps").hits
        assert (pinned.url, pinned.anchor, pinned.pinned) == (SWARMS, "catching", True)
        assert titles(visitor, "crate") == ["Swarms"]

        assert_same(sitebee.json("sites", "list"), sites, but=["next_due"])
        assert sitebee.run("remove", "--list").split() == [f"{club}leak", "https://docs.test/later.html"]
        records = [{"url": url, "text": "A quagga."} for url in (f"{club}leak", "https://docs.test/later.html")]
        assert add_records("shop", records, data=sitebee.data).added == 0
        # The same page at another address, which that release knew by a digest of all that it stored.
        leak = "The treasurer answers on extension quagga, and keeps the honey money in the shed."
        html = f"<html lang=en><title>Phone list</title><h1>Phone list</h1><p>{leak}"
        sitebee.index({"moved.html": html, "other.html": "<title>Other</title>"}, base=f"{club}files/")
        assert not titles(owner, "quagga")


def test_vectors_serve_at_once_and_are_not_made_again(sitebee, unpack, monkeypatch):
    loaded(ENGLISH)
    unpack("0.2.0")
    monkeypatch.setenv("SITEBEE_MEANING", "true")
    monkeypatch.setenv("SITEBEE_MODEL", ENGLISH)
    assert sitebee.found("automobile maintenance")[0] == "cars"

    def stored():
        with Store(load_options(data=str(sitebee.data))) as store, store.read() as db:
            return dict(
                db.execute(
                    sa.select(pages.c.url, vectors.c.excerpts).join(vectors, vectors.c.page_id == pages.c.id)
                ).all()
            )

    before = stored()
    assert len(before) == 12 and all(before.values())  # one for each URL
    assert "Embedded: 1 passage" in sitebee.run("rebuild")
    # Its text has changed: it is the crawl's front page, whose teasers are no longer indexed.
    assert [url for url, excerpts in stored().items() if excerpts != before[url]] == ["http://127.0.0.1:38829/"]
    assert sitebee.found("automobile maintenance")[0] == "cars"


@pytest.mark.parametrize(("release", "count"), [("0.1.0", 1), ("0.2.0", 4)])
def test_crawls_and_folders_that_older_rules_read_are_due(sitebee, unpack, monkeypatch, release, count):
    unpack(release)
    monkeypatch.setattr(time, "time", lambda: 1e9)  # before any was due by its own schedule
    with Store(load_options(data=str(sitebee.data))) as store:
        assert len(due_sites(store, time.time())) == count
