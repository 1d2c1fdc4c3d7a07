"""Single pages, read now."""

import os
import signal
from itertools import pairwise

import httpx
import pytest

import sitebee as library
from tests.conftest import BASE
from tests.website import Reply, page, redirect
from tests.zoo import ANIMALS, Gate, wait_until, zoo, zoo_files, zoo_with_gate

TOKEN = {"Authorization": "Bearer a token"}


@pytest.fixture
def site(sitebee, website):
    site = website(zoo() | {"/robots.txt": "User-agent: *\nDisallow: /secret"})
    sitebee.run("crawl", site.url, "--exclude", "/drafts/")
    site.log.clear()
    return site


def test_changed_new_moved_private_and_gone_pages_are_read_and_no_others(sitebee, site):
    site.pages |= {"/ant": page("Ant", "quince", ["/other"]), "/new": page("New", "medlar"), "/bee": Reply(status=404)}
    site.pages |= {"/cat": redirect("/lynx"), "/lynx": page("Lynx", "sloe"), "/dog": Reply(status=403)}
    paths = ["/ant", "/new", "/bee", "/cat", "/dog", "/secret"]
    report = library.refresh([site.origin + path for path in paths], data=sitebee.data, delay=0)
    assert (report.ok, report.added, report.changed, report.removed, report.indexed) == (True, 2, 1, 3, 8)
    assert set(site.paths) == {"/robots.txt", "/", "/lynx", *paths} - {"/secret"}
    assert [sitebee.found(word) for word in ("quince", "medlar", "sloe")] == [["ant"], ["new"], ["lynx"]]
    assert sorted(sitebee.found("animal")) == ANIMALS[4:]
    sitebee.run("recrawl", "--all")
    assert sitebee.found("medlar") == ["new"]


def test_a_url_of_no_registered_site_is_refused_without_a_request(sitebee, site, website):
    other = website(zoo())
    printed = sitebee.call("refresh", f"{other.url}ant", f"{site.url}drafts/a", "ftp://x", succeeds=False)
    assert "no registered site" in printed
    assert "an exclude pattern" in printed
    assert (other.log, site.log, len(sitebee.sites())) == ([], [], 1)
    assert f"sitebee refresh {site.url}ant" in sitebee.call("recrawl", f"{site.url}ant", succeeds=False)


@pytest.mark.parametrize("reply", [Reply(status=404), Reply(status=403), page("Sorry", "Down for maintenance.")])
def test_a_site_that_is_down_loses_no_pages(sitebee, site, reply):
    site.pages, site.fallback = {}, reply
    names = [*ANIMALS[:4], *"123456", "hen"]  # the last is judged apart from the others
    assert "was not refreshed" in sitebee.run("refresh", *(site.url + name for name in names), succeeds=False)
    assert sorted(sitebee.found("animal")) == ANIMALS


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_run_that_is_under_way_puts_no_older_text_back(sitebee, site, is_killed):
    site.pages |= {"/ant": page("Ant", "older", ["/late"]), "/late": page("Late", "older")}
    site.pages["/hen"] = gate = Gate(page("Hen", "older"))
    site.pages["/late"] = late = Gate(page("Late", "older"))
    with sitebee.start("recrawl", "--all", env={"SITEBEE_CONNECTIONS": "4"}) as run:
        gate.wait()
        late.wait()
        wait_until(lambda: sitebee.count("staged"))
        site.pages |= {f"/{name}": page(name, f"newer {name}") for name in ("ant", "hen", "late")}
        site.pages["/bee"] = Reply(status=404)
        sitebee.run("refresh", *(site.url + name for name in ("ant", "hen", "late", "bee")))
        if is_killed:
            run.kill()
        gate.open()
        late.open()
    if is_killed:
        sitebee.run("recrawl")
    assert (sorted(sitebee.found("newer")), sitebee.found("older")) == (["ant", "hen", "late"], [])
    assert "bee" not in sitebee.found("animal")
    assert sitebee.site()["pages"] == sitebee.sql("SELECT count(*) FROM pages WHERE fate = 0")[0][0] == 9


def test_a_login_is_used(sitebee, website):
    site = website()
    texts = zoo()
    site.fallback = lambda asked: (
        texts.get(asked.path, Reply(status=404)) if asked.headers["X-Key"] == "k" else Reply(status=401)
    )
    sitebee.run("crawl", site.url, "--header-env", "X-Key=KEY", env={"KEY": "k"})
    texts["/ant"] = page("Ant", "quince")
    sitebee.run("refresh", f"{site.url}ant", env={"KEY": "k"})
    sitebee.run("refresh", f"{site.url}ant", env={"KEY": "expired"}, succeeds=False)
    assert "KEY" in sitebee.run("refresh", f"{site.url}ant", succeeds=False)
    assert sitebee.found("quince") == ["ant"]


def test_files_of_a_folder_are_read_one_by_one(sitebee):
    files = zoo_files() | {"a/index.html": page("A", "first", head='<link rel="canonical" href="/a/">')}
    sitebee.index(files)
    new = {"ant.html": "quince", "cat.html": "unasked", "new/é x.html": "medlar", ".hidden.html": "hidden"}
    folder = sitebee.write({name: page(word, word) for name, word in (new | {"a/index.html": "sloe"}).items()})
    (folder / "bee.html").unlink()
    urls = [BASE + name for name in ("ant.html", "bee.html", ".hidden.html", "a/", "%2E%2E/x.html")]
    assert "1 added, 2 changed, 1 removed" in sitebee.run("refresh", *urls, folder / "new/é x.html")
    assert [len(sitebee.found(word)) for word in ("quince", "unasked", "medlar", "hidden", "sloe")] == [1, 0, 1, 0, 1]
    assert len(sitebee.found("animal")) == len(ANIMALS) - 2


def test_a_refreshed_file_without_the_sites_body_mark_stays_out(sitebee):
    sitebee.index({"a.html": "<title>A</title><main data-pagefind-body>marked</main>"})
    sitebee.write({"b.html": page("B", "quince")})
    sitebee.run("refresh", f"{BASE}b.html")
    assert not sitebee.found("quince")


def test_a_hosts_delay_holds_across_processes(sitebee, website):
    site = website({f"/{part}{path}": page(path, part, ANIMALS[:5]) for part in "ab" for path in zoo()})
    runs = [sitebee.start("crawl", f"{site.url}{part}/", env={"SITEBEE_DELAY": "0.2"}) for part in "ab"]
    assert [run.communicate() and run.returncode for run in runs] == [0, 0]
    assert min(later.at - earlier.at for earlier, later in pairwise(site.log)) > 0.15


def test_an_accepted_refresh_outlasts_a_kill_and_a_failure(sitebee, site):
    def serving(*flags):
        server = sitebee.start("serve", "--port", 0, *flags, env={"SITEBEE_API_TOKEN": "a token"})
        return server, server.stdout.readline().split()[1]

    site.pages |= {"/new": page("New", "quince"), "/ant": Reply(status=500)}
    server, url = serving()
    with server:
        answer = httpx.post(f"{url}api/refresh", json={"urls": [f"{site.url}new", f"{site.url}ant"]}, headers=TOKEN)
        server.kill()
    assert (answer.status_code, site.log) == (202, [])
    server, url = serving("--recrawl")
    with server:
        try:
            wait_until(lambda: sitebee.found("quince"))
            site.pages["/bee"] = page("Bee", "medlar")
            httpx.post(f"{url}api/refresh", json={"urls": [f"{site.url}bee"]}, headers=TOKEN)
            wait_until(lambda: sitebee.found("medlar"))
        finally:
            os.kill(server.pid, signal.SIGTERM)
        assert "Traceback" not in server.stderr.read()
    site.pages["/ant"] = page("Ant", "sloe")
    sitebee.sql("UPDATE refresh_requests SET not_before = 0")
    sitebee.run("recrawl")
    assert (sitebee.found("sloe"), sitebee.count("refresh_requests")) == (["ant"], 0)


def test_the_name_of_a_file_or_another_spelling_refreshes_the_page_as_it_is_stored(sitebee, website):
    paths = ["/ant/", "/bee/", "/cat", "/dog/", "/dog/index.html", "/eel/", "/fox/"]
    site = website({"/": page("Home", links=paths)} | {path: page(path[1:4], f"old {path[1:4]}") for path in paths})
    sitebee.run("crawl", site.url)
    del site.pages["/bee/"], site.pages["/eel/"]
    for path in ("/ant/", "/ant/index.html", "/cat", "/cat.html", "/dog/", "/dog/index.html", "/fox.html"):
        site.pages[path] = page(path[1:4], f"new {path[1:4]}")
    asked = ["ant/index.html", "bee/index.html", "cat.html", "dog/", "eel", "fox.html"]
    assert library.refresh([site.url + path for path in asked], data=sitebee.data, delay=0).ok
    assert (sitebee.found("old"), sorted(sitebee.found("new"))) == (["fox/"], ["ant/", "cat", "dog/", "fox.html"])


def test_totals_count_the_pages_of_an_unfinished_run(sitebee, website):
    site, gate = zoo_with_gate(website)
    indexed = "SELECT count(*) FROM pages WHERE fate = 0"
    with sitebee.start("crawl", site.url) as run:
        gate.wait()
        wait_until(lambda: sitebee.sql(indexed)[0][0] >= 5)
        run.kill()
    gate.open()
    printed = sitebee.run("refresh", f"{site.url}ant")
    [(count,)] = sitebee.sql(indexed)
    assert f"Indexed: {count} pages" in printed and sitebee.site()["pages"] == count
    status = sitebee.call("status")
    assert f"1 site, {count} pages" in status and f"interrupted, {count} pages" in status
