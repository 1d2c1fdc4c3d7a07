"""Pages that need JavaScript, in the real Chromium."""

import shutil
from importlib.util import find_spec
from itertools import pairwise

import pytest

from tests.conftest import require
from tests.website import Reply, page

DELAY = 0.05
WRITE = "const write = html => document.getElementById('root').innerHTML = html;"


def shell(script):
    return f"<!doctype html><title>App</title><div id=root></div><script src=/lib.js></script><script>{script}</script>"


@pytest.fixture(scope="module")
def crawl(shared):
    require(find_spec("scrapy_playwright") and shutil.which("chromium"), "the render extra and Chromium")
    other = shared.serve("other", fallback="")
    escapes = f"""fetch('{other.url}fetch'); new Image().src = '{other.url}image'; new WebSocket('ws://{other.host}/');
        window.open('{other.url}popup'); navigator.sendBeacon('{other.url}beacon'); fetch('/forbidden'); fetch('/away');
        fetch('/excluded'); new Worker(URL.createObjectURL(new Blob(["fetch('{other.url}worker')"])));"""
    style = """Object.assign(document.createElement('link'),
        {rel: 'stylesheet', href: '/a.css', onload: () => write('styled')})"""
    pages = {
        "/app/data": shell(
            "fetch('/api', {headers: {Accept: 'text/json'}}).then(r => r.json()).then(data => write(data.text))"
        ),
        "/app/timer": shell("write('Loading...'); setTimeout(() => write('belated'), 1000)"),
        "/app/polling": shell("write('restless'); setInterval(() => fetch('/poll?_=' + Date.now()), 100)"),
        "/app/moving": shell("location.replace('/app/arrived')"),
        "/app/leaving": shell(f"location = '{other.url}'"),
        "/app/escaping": shell(f"write('contained'); alert('hello'); {escapes}"),
        "/app/styled": shell(f"document.head.append({style})"),
        "/app/stuck": shell("while (true);"),
        "/app/legacy": Reply(
            shell(r"write('пчела \u871c\u8702')").encode("cp1251"),
            headers={"Content-Type": "text/html; charset=cp1251"},
        ),
    }
    links = "".join(f"<a href={path}>A link that a script wrote</a> " for path in pages)
    pages |= {
        "/app/": shell(f"write('{links}')"),
        "/app/arrived": page("Arrived", "destination of a redirect that was made by a script"),
        "/lib.js": Reply(WRITE, headers={"Content-Type": "text/javascript"}),
        "/api": lambda asked: '{"text": "fetched"}' if asked.headers["Accept"] == "text/json" else page("API browser"),
        "/away": Reply(status=302, headers={"Location": other.url}),
        "/robots.txt": "User-agent: *\nDisallow: /forbidden",
    }
    site = shared.serve("site", pages)
    env = {"SITEBEE_DELAY": str(DELAY), "SITEBEE_TIMEOUT": "8"}
    shared.crawl(f"{site.url}app/", "--render", "--exclude", "/excluded", env=env)
    return shared


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("fetched", "data"),
        ("belated", "timer"),
        ("restless", "polling"),
        ("styled", "styled"),
        ("пчела 蜜蜂", "legacy"),
    ],
)
def test_text_and_links_that_scripts_write_are_read(crawl, word, path):
    assert f"app/{path}" in crawl.found(f'"{word}"')


def test_a_redirect_by_script_is_followed(crawl):
    assert (crawl.reason("/app/moving"), crawl.found("destination")) == ("redirect", ["app/arrived"])


def test_the_browser_obeys_scope_and_robots_txt(crawl):
    assert crawl.found("contained") == ["app/escaping"]
    assert crawl.sites["other"].log == []
    assert not {"/forbidden", "/excluded"} & set(crawl.sites["site"].paths)


def test_the_browsers_requests_are_ours_and_few(crawl):
    site = crawl.sites["site"]
    assert all(asked.headers["User-Agent"].startswith("sitebee/") for asked in site.log)
    assert site.paths.count("/lib.js") == site.paths.count("/app/") == 1
    assert sum(path.startswith("/poll") for path in site.paths) <= 3


def test_the_browsers_requests_keep_the_delay(crawl):
    assert min(later.at - earlier.at for earlier, later in pairwise(crawl.sites["site"].log)) >= DELAY


def test_a_script_that_never_ends_costs_only_its_page(crawl):
    assert "never finished" in crawl.why("/app/stuck").detail


def test_a_missing_browser_is_named(crawls):
    require(find_spec("scrapy_playwright"), "the render extra")
    printed = crawls.crawl(crawls.serve("site").url, "--render", env={"PATH": str(crawls.folder)}, succeeds=False)
    assert "Rendering needs Chromium on the PATH" in printed


def test_a_browser_that_does_not_start_is_named(crawls):
    require(find_spec("scrapy_playwright"), "the render extra")
    folder = crawls.write({"chromium": "#!/bin/sh\nexit 1\n"}, "bin")
    (folder / "chromium").chmod(0o755)
    site = crawls.serve("site", {"/": shell("")})
    assert "Chromium does not start" in crawls.crawl(site.url, "--render", env={"PATH": str(folder)}, succeeds=False)


def test_a_submitted_site_is_never_rendered(crawls):
    crawls.run("sites", "add", crawls.serve("site").url, "--render")
    crawls.update_sites(submitted=True)
    # With no browser to be found, a site that was to be rendered would stop at that, before the address guard.
    assert "a private address" in crawls.run("recrawl", env={"PATH": str(crawls.folder)}, succeeds=None)
