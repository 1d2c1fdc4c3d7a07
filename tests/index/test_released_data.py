"""Data that a release stored opens whole. Each archive holds the demo site, as that release indexed it."""

import json
import os
import tarfile
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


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
        for name in ("sites", "runs"):
            new.execute(sa.text(f"SELECT setval('{name}_id_seq', max(id)) FROM {name}"))
    file.unlink()


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
@pytest.mark.parametrize("archive", RELEASES, ids=lambda path: path.name)
def test_a_released_data_directory_is_searched_exported_and_added_to(sitebee, use, archive, backend):
    with tarfile.open(archive) as files:
        files.extractall(sitebee.folder, filter="data")
    use(backend)
    if backend == "postgres":
        copy_to_postgres(sitebee.data / "store.sqlite", os.environ["SITEBEE_DATABASE_URL"])
    then = json.loads((sitebee.folder / "search.json").read_text("utf-8"))

    def shown(results):
        # The release kept the site's name in a title, and the heading in a snippet.
        return [(hit["url"], hit["title"].partition(" | ")[0], hit["snippet_html"][-30:]) for hit in results["hits"]]

    assert shown(sitebee.json("search", then["query"])) == shown(then) != []
    assert sitebee.run("export") == (sitebee.folder / "export.jsonl").read_text("utf-8")
    swarms = sitebee.json("why", "https://docs.test/swarms.html")
    assert swarms["indexed"]
    assert "https://docs.test/index.html" in swarms["linked_from"]
    assert sitebee.json("why", "https://docs.test/index.html")["indexed"]
    sitebee.index({"new.html": "<title>Zebra</title>"}, base="https://other.test/")
    assert sitebee.found("zebra") == ["new.html"]
    sitebee.run("rebuild")
    assert set(shown(sitebee.json("search", then["query"]))) == set(shown(then))
