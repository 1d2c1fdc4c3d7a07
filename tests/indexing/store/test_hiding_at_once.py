"""What sitebee.toml or a command hides is hidden with no run, and takes nothing public with it."""

import subprocess
import sys
from itertools import product

import pytest

from sitebee import Searcher, add_records
from sitebee.indexing.store import database
from sitebee.indexing.store.privacy import PrivateScopes
from sitebee.mcp import create_server
from tests.conftest import BASE
from tests.sitebee.web.search.test_assistants import call_once
from tests.sitebee.web.server import Server, eventually
from tests.website import page

CLUSTER = "postgres and opensearch"
FILES = {"menu.html": page("Menu", "Lunch with honey."), "hr/pay.html": page("Pay", "The quagga bonus is honey.")}
PAY, SITE = f"{BASE}hr/pay.html", f'[[sites]]\nurl = "{BASE}"\nfolder = "site"\n'
EDITS = {
    "private": f"{SITE}public = false",
    "private by folder alone": '[[sites]]\nfolder = "site"\npublic = false',
    "login": f'{SITE}\n[[sites]]\nurl = "{BASE}hr/"\nauth_env = "HR_LOGIN"',
    "inner folder": '[[sites]]\nurl = "https://staff.test/"\nfolder = "site/hr"\npublic = false',
    "exclude": f'{SITE}exclude = ["/hr/"]',
    "include": f'{SITE}include = ["/menu"]',
}


@pytest.fixture
def config(sitebee, monkeypatch):
    """It is not there until a test writes it."""
    monkeypatch.chdir(sitebee.folder)
    return sitebee.folder / "sitebee.toml"


@pytest.fixture
def read_only(monkeypatch):
    """Call it to have the store refuse this process's writes. File modes do not bind root, which tests may run as."""

    def refuse():
        monkeypatch.setattr(database, "_is_read_only", lambda folder: True)
        monkeypatch.setenv("PGOPTIONS", "-c default_transaction_read_only=on")

    return refuse


def outlets(searcher):
    """All that a searcher says of the page on pay."""
    results = searcher.search("honey", facets=True)
    found = [
        [hit.url for hit in results.hits if hit.url == PAY],
        results.total - len(results.hits),
        searcher.page_count - results.total,
        searcher.search("quaga").suggestion,
        searcher.complete("quag"),
        searcher.pages_with("quagga"),
        searcher.page(PAY),
    ]
    return list(filter(None, found))


@pytest.mark.parametrize("may_write", [True, False], ids=["writable", "read-only"])
@pytest.mark.parametrize(("engine", "edit"), [*product(["whoosh"], EDITS), (CLUSTER, "login"), (CLUSTER, "exclude")])
def test_an_edit_hides_pages_from_open_and_new_searchers(sitebee, use, config, read_only, engine, edit, may_write):
    use(engine)
    sitebee.index(FILES)
    sitebee.index({"jar.html": page("Jars", "For honey.")}, base="https://shop.test/", name="shop")
    if not may_write:
        read_only()
    with Searcher(sitebee.data, public_only=True) as visitor, Searcher(sitebee.data) as owner:
        assert len(outlets(visitor)) == len(outlets(owner)) == 5
        config.write_text(EDITS[edit])
        assert visitor.page(PAY) is None
        assert PAY not in sitebee.call("export", "--format", "llms-txt")
        assert (PAY in sitebee.call("export")) == ("clude" not in edit)
        assert outlets(visitor) == []
        assert visitor.search("honey").total == (1 if edit.startswith("private") else 2)
        assert len(outlets(owner)) == (0 if "clude" in edit else 5)
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert outlets(visitor) == []
    # Only what could be stored outlasts the entry.
    config.write_text("")
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert bool(outlets(visitor)) != may_write


def test_a_running_server_drops_a_hidden_page_and_its_popular_query(sitebee, config):
    config.write_text(SITE)
    sitebee.index(FILES)
    server = Server(sitebee.data)
    try:
        for visitor in range(1, 5):
            assert server.get("api/search", visitor=visitor, q="quagga bonus").json()["total"] == 1
        eventually(lambda: "quagga" in server.get("api/popular").text)
        config.write_text(EDITS["private"])
        for path in ("api/popular", "api/suggest?q=qu", "api/search?q=honey", ""):
            assert "quagga" not in server.get(path).text
    finally:
        server.stop()


def test_a_pattern_that_another_command_has_stored_hides_before_the_sites_run(sitebee, config):
    sitebee.index(FILES)
    config.write_text(EDITS["exclude"])
    sitebee.index({"jar.html": page("Jars", "For honey.")}, base="https://shop.test/", name="shop")
    assert "0 results" in sitebee.run("search", "quagga")


def test_a_search_needs_no_store_once_the_index_has_followed_the_file(sitebee, config):
    config.write_text(EDITS["exclude"])
    sitebee.index(FILES)
    assert sitebee.found("honey") == ["menu.html"]
    code = "import sys, sitebee; sitebee.Searcher('data').search('honey'); sys.exit('sqlalchemy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def manual(version):
    guide = " ".join(f"Step {n} of the walrus guide takes {n * 3} minutes." for n in range(40))
    return {
        f"{version}/index.html": page("Manual", "Welcome, narwhal.", ["same.html", "near.html", "own.html"]),
        f"{version}/same.html": page("Same", "The okapi setting never changes."),
        f"{version}/near.html": page("Guide", f"{guide} Written for {version}."),
        f"{version}/own.html": page("Limits", f"The axolotl limit is special to {version}."),
    }


@pytest.mark.parametrize(
    ("engine", "way"), [*product(["whoosh", CLUSTER], ["command", "file"]), ("whoosh", "read-only")]
)
@pytest.mark.parametrize(("private", "public"), [("v2", "v1"), ("v1", "v2"), ("a", "public")])
def test_a_public_page_stays_when_its_copy_or_version_becomes_private(
    sitebee, use, config, read_only, engine, way, private, public
):
    use(engine)
    sitebee.index(manual(private) | manual(public))
    if way == "read-only":
        read_only()
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert visitor.search("okapi").total == 1
        if way != "command":
            config.write_text(f'[[sites]]\nurl = "{BASE}{private}/"\npublic = false')
        else:
            sitebee.call("sites", "add", f"{BASE}{private}/", "--no-public")
        listed = sitebee.call("export", "--format", "llms-txt")
        assert (listed.count(f"/{public}/"), listed.count(f"/{private}/")) == (4, 0)
        assert "Wrote 4 pages" in sitebee.call("export", "--format", "markdown")
        for word, name in (("okapi", "same"), ("walrus", "near"), ("axolotl", "own")):
            [hit] = visitor.search(word).hits
            assert (hit.url, list(hit.other_versions)) == (f"{BASE}{public}/{name}.html", [])
            assert word in hit.snippet and word in visitor.page(hit.url).text
            assert visitor.page(f"{BASE}{private}/{name}.html") is None
        assert visitor.complete("okap") == ["okapi"]
        found = call_once(create_server(visitor), "search", query="okapi")
        assert [hit["url"] for hit in found["hits"]] == [f"{BASE}{public}/same.html"]


def test_a_copy_stands_in_while_its_site_is_being_crawled(sitebee):
    sitebee.index(manual("v1") | manual("v2"))
    sitebee.sql("UPDATE sites SET lease_owner = 'another process', lease_until = 1e12, run_started_at = 1")
    sitebee.call("sites", "add", f"{BASE}v2/", "--no-public")
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert [hit.url for hit in visitor.search("okapi").hits] == [f"{BASE}v1/same.html"]


def test_a_search_changes_nothing_for_an_entry_that_hides_nothing(sitebee, config):
    sitebee.index(FILES)
    config.write_text('[[sites]]\nurl = "https://staff.test/"\npublic = false')
    with Searcher(sitebee.data, public_only=True) as visitor:
        assert visitor.page_count == 2 and sitebee.count("sites") == 1
        add_records("notes", [{"url": "https://staff.test/pay", "text": "A narwhal."}], data=sitebee.data)
        assert visitor.search("narwhal").total == 0


def test_a_page_is_held_only_against_the_private_sites_around_it(sitebee, config):
    entries = []
    for n in range(40):
        sitebee.write({"index.html": page(f"Team {n}", "Notes.")}, f"team{n}")
        entries.append(f'[[sites]]\nurl = "{BASE}{n}/"\nfolder = "team{n}"\npublic = {str(n % 2 == 0).lower()}')
    config.write_text("\n".join(entries))
    sitebee.run("recrawl")
    with sitebee.store() as store, store.read() as db:
        scopes = PrivateScopes(db)
        assert [scopes.hide(f"{BASE}{n}/a.html", f"{BASE}2/") for n in (2, 3, 30)] == [False, True, False]
        assert len(scopes._sites) == 1
