"""Faults on our side of the wire cost no page, and are reported."""

import dataclasses
import json

import pytest
from scrapy.exceptions import DropItem

from tests.crawler.state.nights import SIGN_IN
from tests.website import Reply, page, redirect
from tests.zoo import ANIMALS, zoo, zoo_files


class Raises:
    def process_item(self, item):
        raise KeyError("colour")


class ForgetsToReturn:
    def process_item(self, item):
        pass


class Replaces:
    def process_item(self, item):
        if item.title == "Ant":
            raise DropItem("no ants")
        return dataclasses.replace(item, text=f"{item.text} Checked.")


def crawl_through(sitebee, site, stage, **options):
    stages = {f"{__name__}.{stage.__name__}": 100, "sitebee.crawler.pipeline.StorePipeline": 900}
    site.pages = {path: text.replace("All about", f"{stage.__name__} on") for path, text in zoo().items()}
    arguments = ["-a", f"url={site.url}", "-a", "accept=1", "-s", f"ITEM_PIPELINES={json.dumps(stages)}"]
    with sitebee.start("crawl", "site", *arguments, program="scrapy", **options) as process:
        return "".join(process.communicate(timeout=150)), process.returncode


def test_only_a_dropped_item_removes_a_page(sitebee, website, pytestconfig):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    for stage, cause in ((Raises, "KeyError('colour')"), (ForgetsToReturn, "NoneType")):
        printed, status = crawl_through(sitebee, site, stage, cwd=pytestconfig.rootpath)
        assert status == 1 and "An item pipeline failed" in printed and cause in printed
        assert sorted(sitebee.found('"all about"')) == ANIMALS
    printed, status = crawl_through(sitebee, site, Replaces, cwd=pytestconfig.rootpath)
    assert status == 0, printed
    assert sorted(sitebee.found("animal checked")) == sorted(sitebee.found("animal")) == ANIMALS[1:]


WALLS = {
    "a redirect": redirect("/login", 302),
    "a form in place": SIGN_IN,
    "401": Reply(status=401),
    "a link": page("Wiki", "Your session has expired. Sign in with Google"),
}


@pytest.mark.parametrize("wall", WALLS)
def test_a_login_wall_is_never_accepted(sitebee, website, wall):
    def answer(asked):
        return zoo()[asked.path] if asked.headers.get("Cookie") == "id=good" else WALLS[wall]

    site = website(dict.fromkeys(zoo(), answer) | {"/login": SIGN_IN})
    crawl = ("crawl", site.url, "--cookie-env", "COOKIE")
    assert "The login was refused" in sitebee.run(*crawl, env={"COOKIE": "id=bad"}, succeeds=False)
    assert sitebee.exported() == []
    sitebee.run(*crawl, env={"COOKIE": "id=good"})
    for _ in range(2):
        assert "The login was refused" in sitebee.run(*crawl, "--accept", env={"COOKIE": "id=old"}, succeeds=False)
        sitebee.let_days_pass(30)
    assert sorted(sitebee.found("animal")) == ANIMALS and sitebee.found("sign") == []


def test_a_wall_around_one_page_is_reported_and_holds_up_no_other(sitebee, website):
    site, login = website(zoo() | {"/ant": Reply(status=403)}), {"COOKIE": "id=good"}
    sitebee.run("crawl", site.url, "--cookie-env", "COOKIE", env=login, succeeds=False)
    del site.pages["/bee"]
    assert "/ant asks to sign in" in sitebee.run("recrawl", "--all", env=login, succeeds=False)
    assert sorted(sitebee.found("animal")) == ANIMALS[2:] and sitebee.site()["last_indexed"]


def test_a_page_that_always_asks_for_a_long_wait_goes_last(sitebee, website):
    site = website(zoo() | {"/ant": Reply(status=503, headers={"Retry-After": "3600"})})
    sitebee.run("crawl", site.url, succeeds=None)
    site.log.clear()
    sitebee.run("recrawl", "--all", succeeds=None)
    assert site.paths == []  # the wait is honoured
    for edition in ("first", "second"):
        edited = {path: text.replace("<p>", "<p>" + "Edited. " * len(edition)) for path, text in zoo().items()}
        site.pages = edited | {"/ant": site.pages["/ant"], "/hen": page("Hen", f"The {edition} animal.")}
        sitebee.sql("UPDATE sites SET not_before = 0")
        sitebee.let_days_pass(10)
        sitebee.run("recrawl", succeeds=None)
        assert site.paths[-1] == "/ant"
        assert sorted(sitebee.found("animal")) == ANIMALS[1:] and sitebee.found(edition) == ["hen"]


@pytest.mark.parametrize("command", [["recrawl"], ["rebuild"], ["sites", "list"]])
def test_an_emptied_store_does_not_wipe_the_index(sitebee, command):
    sitebee.index(zoo_files())
    for path in sitebee.data.glob("store.sqlite*"):
        path.write_bytes(b"")
    assert "store.sqlite" in sitebee.call(*command, succeeds=False)
    assert len(sitebee.found("animal")) == len(ANIMALS)


def test_a_run_under_a_clock_in_the_future_does_not_stop_recrawls(sitebee, website):
    site = website(zoo())
    sitebee.run("crawl", site.url)
    sitebee.let_days_pass(-3650)
    sitebee.sql("UPDATE sites SET indexed_at = indexed_at + ?", 3650 * 86_400)
    sitebee.sql("UPDATE runs SET started_at = started_at + ?1, finished_at = finished_at + ?1", 3650 * 86_400)
    site.pages["/hen"] = page("Hen", "A revised animal.")
    sitebee.run("recrawl")
    assert sitebee.found("revised") == ["hen"]
