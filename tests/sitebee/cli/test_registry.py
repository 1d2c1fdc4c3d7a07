"""sitebee sites ..., status, and how commands end."""

import json
import os
import pty
from contextlib import suppress

import pytest

from tests.website import Reply, page
from tests.zoo import Gate, zoo, zoo_files


def test_added_sites_are_listed_with_their_options_and_due_now(sitebee):
    sitebee.call("sites", "add", "a.test", "https://b.test/docs", "--interval", "6h", "--depth", "2")
    listed = json.loads(sitebee.call("sites", "list", "--json"))
    assert [(site["url"], site["health"], site["last_indexed"]) for site in listed] == [
        ("https://a.test/", "new", None),
        ("https://b.test/docs", "new", None),
    ]
    assert listed[0]["options"] == {"interval": 21_600, "depth": 2}
    assert sitebee.call("sites", "list").splitlines()[1].split() == ["1", "a.test", "new", "0", "never", "now"]


def test_adding_a_site_again_under_any_spelling_only_changes_the_options_given(sitebee):
    sitebee.call("sites", "add", "https://a.test/docs/", "--depth", "2", "--max-pages", "5")
    sitebee.call("sites", "add", "WWW.A.test/docs/index.html", "--depth", "none")
    assert sitebee.site()["options"] == {"depth": None, "max_pages": 5}


def test_one_bad_address_or_option_registers_nothing(sitebee):
    assert "ftp://b.test" in sitebee.call("sites", "add", "a.test", "ftp://b.test", succeeds=False)
    assert "soon" in sitebee.call("sites", "add", "a.test", "--interval", "soon", succeeds=False)
    assert json.loads(sitebee.call("sites", "list", "--json")) == []


@pytest.mark.parametrize("name", ["1", "docs.test", "https://docs.test", "{folder}"])
def test_removing_a_site_by_any_name_removes_its_pages_and_no_others(sitebee, name):
    sitebee.index(zoo_files())
    sitebee.index({"owl.html": page("Owl", "animal")}, name="other", base="https://other.test/")
    sitebee.call("sites", "remove", name.format(folder=sitebee.folder / "site"))
    assert sitebee.found("animal") == ["owl.html"]
    assert [sitebee.count(table) for table in ("sites", "pages", "contents", "runs")] == [1, 1, 1, 1]


@pytest.mark.parametrize("name", ["b.test", "", "~nobody-at-all", "9" * 30, "http://["])
def test_an_unknown_site_removes_nothing(sitebee, name):
    sitebee.call("sites", "add", "a.test")
    assert "There is no site" in sitebee.call("sites", "remove", "a.test", name, succeeds=False)
    assert sitebee.count("sites") == 1


def test_an_ambiguous_name_lists_the_choices(sitebee):
    sitebee.call("sites", "add", "a.test/one/", "a.test/two/")
    assert "a.test/one (id 1), a.test/two (id 2)" in sitebee.call("sites", "remove", "a.test", succeeds=False)


def test_a_rejected_site_has_no_pages_and_is_not_crawled_until_approved(sitebee):
    sitebee.index(zoo_files())
    sitebee.call("sites", "reject", "1")
    assert sitebee.found("animal") == []
    assert "is rejected" in sitebee.call("recrawl", "1", succeeds=False)
    sitebee.call("sites", "approve", "1")
    assert "8 added" in sitebee.run("recrawl")


def test_only_the_latest_runs_are_kept(sitebee):
    sitebee.index({"a.html": page("A")}, "--titles-only")
    for _ in range(4):
        sitebee.index({})
    assert sitebee.sql("SELECT id FROM runs") == [(3,), (4,), (5,)]


def test_status_of_many_sites_shows_those_in_trouble_first(sitebee):
    sitebee.call("sites", "add", *(f"site{number}.test" for number in range(60)))
    sitebee.sql("UPDATE sites SET failures = 1 WHERE id = 60")
    lines = sitebee.call("status").splitlines()
    assert lines[0].startswith("60 sites, 0 pages; 60 due, 1 failing")
    assert lines[2].startswith("site59.test") and lines[-1].startswith("And 10 more")


@pytest.mark.parametrize("command", ["status", "export", "rebuild", "recrawl", "broken", "why a.test"])
def test_without_data_a_command_says_how_to_start(sitebee, command):
    assert "sitebee crawl URL" in sitebee.call(*command.split(), succeeds=False)
    assert not sitebee.data.exists()


def test_a_damaged_store_is_named(sitebee):
    sitebee.write({"store.sqlite": "not a database " * 100}, "data")
    assert "store.sqlite" in sitebee.call("status", succeeds=False)


def test_output_survives_a_terminal_without_the_script(sitebee):
    sitebee.index(zoo_files(), name="сайт")
    assert "????" in sitebee.run("status", env={"PYTHONIOENCODING": "ascii"})


def test_a_crawl_that_got_nothing_fails_with_the_likely_cause(sitebee, website):
    denied = website(fallback=Reply(status=403))
    closed = website({"/robots.txt": "User-agent: *\nDisallow: /"})
    printed = sitebee.scrapy("-a", f"url={denied.url} {closed.url} {website(zoo()).url}", succeeds=False)
    assert "needs a login" in printed and "must allow the user agent sitebee" in printed
    assert "Sites: 3 (2 failed, 1 ok)" in printed


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["-a", "depth=1"], "need -a url=URL"), (["-a", "url=127.0.0.1:1", "-a", "dept=1"], "no option `dept`")],
)
def test_bad_spider_arguments_fail_with_advice(sitebee, arguments, advice):
    assert advice in sitebee.scrapy(*arguments, succeeds=False)


def test_a_terminal_shows_sites_done_and_time_left(sitebee, website):
    gate = Gate(page("Slow"))
    terminal, theirs = pty.openpty()
    with sitebee.start("crawl", website(zoo()).url, website({"/": gate}).url, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while b" left" not in shown:
                shown += os.read(terminal, 4096)
        gate.open()
        summary = process.communicate(timeout=60)[0]
    os.close(terminal)
    assert b"1 of 2 sites done, about" in shown
    assert summary.startswith("Indexed: 10 pages")
