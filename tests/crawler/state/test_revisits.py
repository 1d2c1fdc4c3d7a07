"""What a recrawl asks for, and what each answer does to a stored page."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.conftest import Operator
from tests.website import Reply, Website, page, redirect
from tests.zoo import ANIMALS, zoo

FILLERS = [f"filler{number}" for number in range(12)]
REMOVALS = {
    "missing": Reply(status=404),
    "gone": Reply(status=410),
    "hidden": page("Hidden", "animal", head='<meta name="robots" content="noindex">'),
    "forbidden": page("Forbidden", "animal"),
    "unlinkedgone": Reply(status=404),
}
HICCUPS = {
    "broken": Reply(status=500),
    "denied": Reply(status=403),
    "limited": Reply(status=429),
    "slow": Reply(pause=3),
    "detoured": redirect("/filler0", 302),
}


@pytest.fixture(scope="module")
def recrawled(tmp_path_factory):
    sitebee = Operator(tmp_path_factory.mktemp("revisits"))
    names = [*FILLERS, *REMOVALS, *HICCUPS, "edited", "moved", "unlinked"]
    with closing(Website(zoo(names))) as site:
        sitebee.run("crawl", site.url)
        site.pages |= {f"/{name}": reply for name, reply in (REMOVALS | HICCUPS).items()} | {
            "/": zoo([name for name in [*names, "added"] if "unlinked" not in name])["/"],
            "/robots.txt": "User-agent: *\nDisallow: /forbidden",
            "/edited": page("Edited", "An animal, revised."),
            "/added": page("Added", "One more animal."),
            "/moved": redirect("/arrived"),
            "/arrived": site.pages["/moved"],
        }
        printed = sitebee.run("crawl", site.url, env={"SITEBEE_TIMEOUT": "1.5", "SITEBEE_CONNECTIONS": "4"})
        return SimpleNamespace(sitebee=sitebee, url=site.url, printed=printed, found=sitebee.found("animal"))


@pytest.fixture
def reports(recrawled, request):
    recrawled.sitebee.request = request
    return recrawled.sitebee


@pytest.mark.parametrize("name", REMOVALS)
def test_evidence_removes_a_page(recrawled, name):
    assert name not in recrawled.found


@pytest.mark.parametrize("name", HICCUPS)
def test_a_failed_visit_keeps_a_page(recrawled, name):
    assert name in recrawled.found


def test_a_permanent_redirect_moves_a_page(recrawled):
    assert "arrived" in recrawled.found and "moved" not in recrawled.found


def test_a_page_that_nothing_links_to_stays_while_it_answers(recrawled):
    assert "unlinked" in recrawled.found


def test_an_edited_page_is_replaced(recrawled):
    assert recrawled.sitebee.found("revised") == ["edited"]
    assert recrawled.found.count("edited") == 1


def test_the_summary_counts_pages_by_reason(recrawled):
    assert "Indexed: 22 pages (2 added, 2 changed, 6 removed)" in recrawled.printed
    for reason in ("3 not found", "1 HTTP 500", "1 HTTP 403", "1 noindex", "1 forbidden by robots.txt"):
        assert reason in recrawled.printed


def test_status_shows_the_last_run_and_the_next(reports):
    site = reports.site()
    counts = {name: site["last_run"][name] for name in ("pages", "added", "changed", "removed", "failed")}
    assert counts == {"pages": 22, "added": 2, "changed": 2, "removed": 6, "failed": 7}
    assert site["last_indexed"] < site["next_due"]
    assert "2 added, 2 changed, 6 removed, 7 failed" in reports.call("status")


def test_why_names_the_rule_and_the_linking_page(recrawled, reports):
    printed = reports.call("why", f"{recrawled.url}forbidden")
    assert "Disallow: /forbidden" in printed and f"linked from {recrawled.url}\n" in printed


def test_broken_lists_dead_links_with_their_sources(recrawled, reports):
    printed = reports.call("broken")
    assert f"{recrawled.url}gone\n  not found: HTTP 410\n  linked from {recrawled.url}\n" in printed
    assert "unlinkedgone" not in printed


def test_an_unchanged_site_sends_no_bodies_and_leaves_the_index_alone(sitebee, website):
    site = website(zoo())
    dated = {"ETag": None, "Last-Modified": "Wed, 13 Mar 2024 15:14:51 GMT"}
    site.pages["/ant"] = lambda asked: (
        Reply(status=304) if asked.headers["If-Modified-Since"] else Reply(zoo()["/ant"], headers=dated)
    )
    site.pages["/bee"] = lambda asked: zoo()["/bee"] + f"<!-- made at {asked.at} -->"
    sitebee.run("crawl", site.url)
    files, site.log[:] = sitebee.index_files(), []
    sitebee.run("recrawl", "--all")
    assert [asked.path for asked in site.log if asked.status == 200] == ["/bee"]
    assert sum(asked.status == 304 for asked in site.log) == 8
    assert sitebee.index_files() == files


def test_a_scheduled_run_skips_quiet_pages_but_follows_their_links(sitebee, website):
    site = website({"/": page("Front", "", ["/quiet"]), "/quiet": page("Quiet", "", ["/busy"]), "/busy": page("Old")})
    sitebee.run("crawl", site.url)
    site.log.clear()
    assert "Nothing is due" in sitebee.scrapy()
    assert site.log == []
    sitebee.sql("UPDATE pages SET revisit = 8 * 86400 WHERE url NOT LIKE '%busy'")
    sitebee.let_days_pass(1)
    site.pages["/busy"] = page("Fresh")
    sitebee.scrapy()
    assert "/" in site.paths and "/quiet" not in site.paths
    assert sitebee.found("fresh") == ["busy"]


def test_bad_news_from_the_due_pages_is_checked_against_the_rest(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    sitebee.sql("UPDATE pages SET revisit = 8 * 86400 WHERE title NOT IN ('Ant', 'Bee', 'Cat')")
    sitebee.let_days_pass(1)
    site.pages = dict.fromkeys(site.pages, Reply(status=404))
    assert "9 of 9 pages" in sitebee.run("recrawl", succeeds=False)


def test_new_extraction_rules_read_unchanged_pages_again(sitebee, website):
    site = website({"/": page("Front", 'Story <span class="ad">advertisement</span>')})
    sitebee.run("crawl", site.url)
    assert sitebee.found("advertisement") == [""]
    sitebee.call("sites", "add", site.url, "--drop", ".ad")
    sitebee.run("recrawl")
    assert (sitebee.found("advertisement"), sitebee.found("story")) == ([], [""])


def test_a_title_under_two_addresses_survives_the_loss_of_the_first(sitebee, website):
    site = website(zoo([*ANIMALS, "owl", "owl/"]))
    site.pages["/owl/"] = site.pages["/owl"]
    sitebee.run("crawl", site.url, "--titles-only")
    [first] = sitebee.found("owl")
    del site.pages[f"/{first}"]
    sitebee.run("crawl", site.url)
    assert sitebee.found("owl") == list({"owl", "owl/"} - {first})
