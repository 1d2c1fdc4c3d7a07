"""Crawling a list of sites for their titles."""

import socket
import threading
import time
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from tests.conftest import Operator
from tests.website import Reply, Website, page, redirect
from tests.zoo import ANIMALS, Gate, wait_until, zoo

TITLES = ["-a", "depth=1", "-a", "titles_only=1"]


def listing(sitebee, addresses):
    return ["-a", f"sites={sitebee.write({'list.txt': chr(10).join(addresses)}) / 'list.txt'}"]


def drip(asked):
    asked.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
    while True:
        asked.connection.wfile.write(b" ")
        time.sleep(0.2)


def endless_body(asked):
    asked.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
    asked.connection.wfile.write(b"<html><head><title>Endless</title></head><body>")
    while True:
        asked.connection.wfile.write(b"<p>more</p>" * 1000)
        time.sleep(0.01)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    sitebee = Operator(tmp_path_factory.mktemp("directory"))
    with ExitStack() as stack:

        def serve(pages):
            return stack.enter_context(closing(Website(pages)))

        unlisted = serve(zoo())
        good = serve({"/": page("Front", "", ["/ant", "/endless", unlisted.url]), "/endless": endless_body})
        good.pages |= {"/ant": page("Ant", "bodytext", ["/deep"]), "/deep": page("Deep")}
        large, dripping, moved = serve(zoo()), serve({"/": drip}), serve({"/": redirect(unlisted.url)})
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        refusing = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        addresses = [dripping.url, refusing, "oops", good.host, large.url, moved.url]
        command = [*listing(sitebee, addresses), *TITLES, "-a", "max_pages=4"]
        printed = sitebee.scrapy(*command, env={"SITEBEE_TIMEOUT": "2"})
        sites = {site["url"]: site for site in sitebee.json("status")["sites"]}
        yield SimpleNamespace(**locals())


def test_dead_sites_and_bad_lines_are_reported_and_do_not_fail_the_run(directory):
    assert "line 3" in directory.printed
    assert [directory.sites[url]["health"] for url in (directory.refusing, directory.dripping.url)] == ["failed"] * 2


def test_titles_are_searchable_and_no_body_is_stored(directory):
    sitebee = directory.sitebee
    assert "ant" in sitebee.found("ant") and sitebee.found("bodytext") == []
    assert sitebee.sql("SELECT count(content) FROM contents") == [(0,)]


def test_a_linked_page_is_only_read_as_far_as_its_head(directory):
    assert directory.sitebee.found("endless") == ["endless"]


def test_only_the_front_pages_own_links_are_followed(directory):
    assert "/deep" not in directory.good.paths and directory.unlisted.log == []


def test_a_bare_domain_falls_back_to_http_and_remembers_it(directory):
    assert directory.sites[directory.good.url]["pages"] == 3


def test_a_moved_domain_is_flagged_with_its_new_address(directory):
    site = directory.sites[directory.moved.url]
    assert site["health"] == "moved" and directory.unlisted.url in site["last_run"]["message"]


def test_each_site_has_a_page_budget(directory):
    site = directory.sites[directory.large.url]
    assert site["pages"] == 4 and "page limit" in site["last_run"]["message"]


def test_retrying_only_the_dead_sites_of_a_list_is_no_failure(directory):
    directory.sitebee.sql("UPDATE sites SET due_at = 0 WHERE url = ?", directory.refusing)
    assert "connection refused" in directory.sitebee.scrapy(*directory.command)


def test_each_site_has_a_time_budget(sitebee, website):
    site = website(zoo([f"p{number}" for number in range(200)]))
    site.pages |= {path: Reply(html, pause=0.1) for path, html in site.pages.items()}
    assert "time limit" in sitebee.scrapy(*listing(sitebee, [site.url]), *TITLES, "-a", "max_time=2s")
    assert 0 < sitebee.site()["pages"] < 100


def test_sites_are_searchable_as_the_run_goes_and_a_stopped_run_goes_on_with_the_rest(sitebee, website):
    done, stalled = website(zoo()), website(zoo(["owl"]))
    stalled.pages["/owl"] = gate = Gate(stalled.pages["/owl"])
    command = [*listing(sitebee, [stalled.url, done.url]), *TITLES]
    settings = {"SCRAPY_SETTINGS_MODULE": "sitebee.settings.scrapy_settings"}
    with sitebee.start("crawl", "site", *command, program="scrapy", env=settings) as process:
        try:
            gate.wait()
            wait_until(lambda: (sitebee.data / "index" / "manifest").exists() and sitebee.sites()[1]["last_indexed"])
            wait_until(lambda: all(map(sitebee.found, ANIMALS)))
        finally:
            process.kill()
            gate.open()
    done.log.clear()
    sitebee.scrapy(*command)
    assert done.log == [] and sitebee.found("owl") == ["owl"]


def test_only_a_window_of_sites_is_in_progress_at_once(sitebee, website):
    leased, lock = [], threading.Lock()

    def front(_):
        with lock:
            leased.append(sitebee.sql("SELECT count(lease_owner) FROM sites")[0][0])
        return page("Front")

    addresses = [website({"/": front}).url for _ in range(6)]
    assert "6 ok" in sitebee.scrapy(*listing(sitebee, addresses), *TITLES, env={"SITEBEE_SITES_AT_ONCE": "2"})
    assert max(leased) == 2


def test_name_servers_that_hang_do_not_hold_up_other_sites(sitebee, website):
    """No lookup leaves the process: each waits until the live site has been crawled, and then fails."""
    crawled = sitebee.folder / "crawled"
    resolver = f"""
import os, socket, time
real = socket.getaddrinfo
def look_up(host, *arguments, **options):
    if not str(host).endswith(".test"):
        return real(host, *arguments, **options)
    while not os.path.exists({str(crawled)!r}):
        time.sleep(0.05)
    raise socket.gaierror(socket.EAI_AGAIN, "no answer")
socket.getaddrinfo = look_up
"""
    live = website({"/": lambda _: crawled.touch() or page("Alive")})
    addresses = [*(f"dead{number}.test" for number in range(40)), f"http://localhost:{live.port}/"]
    env = {"PYTHONPATH": str(sitebee.write({"sitecustomize.py": resolver}, "resolver"))}
    printed = sitebee.scrapy(*listing(sitebee, addresses), *TITLES, env=env)
    assert "40 failed, 1 ok" in printed
    assert "does not resolve" in printed
