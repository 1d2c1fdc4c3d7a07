"""[[sites]] in sitebee.toml."""

import signal

import pytest

from sitebee import Searcher
from tests.conftest import BASE
from tests.zoo import ANIMALS, wait_until, zoo, zoo_files


@pytest.fixture
def declare(sitebee):
    """The file is not in the current directory, so its paths must be relative to itself."""
    path = sitebee.write({"sitebee.toml": ""}, "repo") / "sitebee.toml"
    sitebee.env["SITEBEE_CONFIG"] = str(path)
    sitebee.write(zoo_files(), "repo/build")
    return lambda *entries: path.write_text("".join(f"[[sites]]\n{entry}\n" for entry in entries))


def test_a_recrawl_registers_and_updates_what_is_declared_and_deletes_nothing(sitebee, declare, website):
    site, folder = website(zoo()), f'url = "{BASE}"\nfolder = "build"\n'
    declare(f'url = "{site.url}"\nexclude = ["/ant"]\ninterval = "6h"', f'{folder}exclude = ["/ant", "/bee"]')
    assert "Indexed: 14 pages" in sitebee.run("recrawl")
    assert "Nothing is due" in sitebee.run("recrawl")
    sitebee.call("index", sitebee.folder / "repo/build", "--exclude", "/cat")
    assert "would come back" in sitebee.call("sites", "remove", site.url, succeeds=False)
    declare(f'{folder}exclude = ["/ant"]')
    assert f"{site.url} is no longer in sitebee.toml" in sitebee.run("recrawl")
    assert sorted(sitebee.found("ant OR bee OR cat")) == ["bee", "bee.html", "cat"]
    sitebee.call("sites", "remove", site.url)


def test_the_file_binds_the_other_commands_and_never_undoes_their_hiding(sitebee, declare):
    def visible():
        with Searcher(sitebee.data, public_only=True) as searcher:
            return searcher.page_count

    build = sitebee.folder / "repo/build"
    declare('folder = "build"\npublic = false')
    sitebee.call("index", build)
    assert visible() == 0
    declare('folder = "build"\npublic = true')
    sitebee.call("index", build)
    assert visible() == len(ANIMALS)
    sitebee.call("index", build, "--no-public")
    sitebee.call("index", build)
    assert visible() == 0


def test_an_entry_that_gains_a_folder_is_read_from_there(sitebee, declare, website):
    site = website(zoo())
    declare(f'url = "{site.url}"')
    sitebee.run("recrawl")
    site.log.clear()
    declare(f'url = "{site.url}"\nfolder = "build"')
    sitebee.run("recrawl")
    assert sitebee.site()["folder"] and sitebee.found("ant") == ["ant.html"] and not site.log


def test_a_watcher_follows_edits_to_the_file(sitebee, declare):
    with sitebee.start("recrawl", "--watch") as watcher:
        try:
            wait_until((sitebee.data / "store.sqlite").exists)
            declare(f'url = "{BASE}"\nfolder = "build"')
            assert any(line.startswith("Indexed: 8 pages") for line in watcher.stdout)
        finally:
            watcher.send_signal(signal.SIGTERM)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("depth = 2", "needs a url"),
        ('url = "a.test"\ndeepth = 2', "no option `deepth`"),
        ('url = "a b"', "not a web address"),
        ('url = "a.test"\nboost = { "/a/" = -1 }', "Write boost like"),
        ('url = "a.test"\nfields = { brand = "a[" }', "neither a CSS selector"),
        ('folder = "build"', "declared twice"),
    ],
)
def test_a_bad_entry_is_named_and_nothing_is_registered(sitebee, declare, entry, cause):
    declare('folder = "build"', entry)
    printed = sitebee.call("recrawl", "--all", succeeds=False)
    assert "sitebee.toml, site 2" in printed and cause in printed and sitebee.sites() == []
